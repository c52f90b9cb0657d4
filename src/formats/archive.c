// Reading and writing the fields of an archive.
#include "formats/archive.h"

#include <jansson.h>

#include "base/text.h"
#include "compute/parallel.h"
#include "formats/archive_fields.h"
#include "formats/binary.h"

static const char MAGIC[8] = {'S', 'A', 'S', 'T', 'R', 'U', 'G', 'I'};
enum { FILE_HEADER = sizeof MAGIC + sizeof(uint32_t) };

static bool damaged(const Archive *archive, const char *how, const char *name) {
    char shown[LONGEST_FIELD_NAME + 1];
    snprintf(shown, sizeof shown, "%s", name);
    text_make_printable(shown);
    return bad_input(archive->ctx, "%s: is damaged: %s%s; use another copy, or make it again", archive->path, how,
                     shown);
}

bool archive_create(Context *ctx, const char *path, uint32_t version, Archive *archive) {
    *archive = (Archive){ctx, path, false, version};
    if (!output_open(ctx, &archive->file, path))
        return false;
    fwrite(MAGIC, sizeof MAGIC, 1, archive->file.stream);
    fwrite(&version, sizeof version, 1, archive->file.stream);
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ArchiveField *)a)->name, ((const ArchiveField *)b)->name);
}

static bool list_fields(Archive *archive) {
    for (size_t at = FILE_HEADER;;) {
        ArchiveField field = {0};
        const FieldHeader *header = &field.header;
        if (archive->size - at < sizeof *header || fseek(archive->source, (long)at, SEEK_SET) != 0 ||
            fread(&field.header, sizeof *header, 1, archive->source) != 1)
            return damaged(archive, "it is cut short", "");
        at += sizeof *header;
        size_t left = archive->size - at;
        if (header->name_length > LONGEST_FIELD_NAME || header->name_length > left ||
            header->stored > left - header->name_length ||
            fread(field.name, 1, header->name_length, archive->source) != header->name_length)
            return damaged(archive, "it is cut short", "");
        field.place = at + header->name_length;
        at = field.place + header->stored;
        if (!field_check(archive, &field))
            return damaged(archive, "the checksum is wrong in the field ", field.name);
        if (!header->name_length)
            return (at == archive->size && header->count == archive->fields.count) ||
                   damaged(archive, "fields are missing, or something follows them", "");
        if (!ARRAY_PUSH(archive->ctx, &archive->fields, field))
            return false;
    }
}

bool archive_open(Context *ctx, const char *path, uint32_t newest, Archive *archive) {
    *archive = (Archive){ctx, path, true};
    uint8_t start[FILE_HEADER];
    if (!(archive->source = file_open(ctx, path, &archive->size)))
        return false;
    if (archive->size < FILE_HEADER || fread(start, sizeof start, 1, archive->source) != 1 ||
        memcmp(start, MAGIC, sizeof MAGIC) != 0)
        return bad_input(ctx, "%s: is not a state file; write one with -o NAME.sastrugi", path);
    archive->version = uint32_load(start + sizeof MAGIC);
    if (archive->version == 0 || archive->version > newest)
        return bad_input(ctx,
                         "%s: has format version %u, and this program reads versions up to %u; install a newer one",
                         path, archive->version, newest);
    if (!list_fields(archive))
        return false;
    if (archive->fields.count)
        qsort(archive->fields.items, archive->fields.count, sizeof(ArchiveField), by_name);
    return true;
}

bool archive_close(Archive *archive) {
    if (archive->file.stream) {
        field_put(archive, &(ArchiveField){.header.count = archive->written});
        output_flush(archive->ctx, &archive->file);
        output_close(archive->ctx, &archive->file);
    }
    for (size_t f = 0; f < archive->fields.count; f++)
        if (!archive->fields.items[f].used)
            damaged(archive, "nothing accounts for the field ", archive->fields.items[f].name);
    if (archive->source)
        fclose(archive->source);
    archive->source = NULL;
    ARRAY_FREE(&archive->fields);
    return archive_is_sound(archive);
}

size_t archive_enter(Archive *archive, const char *word, size_t number) {
    size_t length = strlen(archive->scope), room = sizeof archive->scope - length;
    if (number == SIZE_MAX)
        snprintf(archive->scope + length, room, "%s.", word);
    else
        snprintf(archive->scope + length, room, "%s.%zu.", word, number);
    return length;
}

void archive_leave(Archive *archive, size_t entered) {
    archive->scope[entered] = '\0';
}

static ArchiveField field_named(const Archive *archive, const char *name, const char *column) {
    ArchiveField field = {0};
    const char *parts[] = {archive->scope, name, name[0] && column[0] ? "." : "", column};
    for (size_t p = 0; p < COUNT_OF(parts); p++)
        for (const char *c = parts[p]; *c && field.header.name_length < LONGEST_FIELD_NAME; c++)
            field.name[field.header.name_length++] = *c;
    return field;
}

static ArchiveField *find_field(const Archive *archive, const char *name, const char *column) {
    ArchiveField key = field_named(archive, name, column);
    return archive->fields.count ? bsearch(&key, archive->fields.items, archive->fields.count, sizeof key, by_name)
                                 : NULL;
}

bool archive_expect(Archive *archive, bool holds, const char *name) {
    if (!holds && archive->reading)
        return damaged(archive, "the rest does not agree with the field ", field_named(archive, name, "").name);
    return archive_is_sound(archive);
}

// A large list is taken column by column, or it would need twice its memory.
static size_t columns_at_once(size_t count, Layout layout) {
    enum { MOST_BYTES = 1 << 27 };
    return count * layout.size > MOST_BYTES ? 1 : layout.count;
}

static ArchiveField new_field(const Archive *archive, const char *name, const Column *column, size_t count) {
    ArchiveField field = field_named(archive, name, column->name);
    field.header.kind = column->kind, field.header.size = column->size;
    field.header.width = column->width, field.header.count = count;
    return field;
}

static void write_columns(Archive *archive, const char *name, const uint8_t *records, size_t count, Layout layout) {
    ArchiveField *fields = NEW(archive->ctx, ArchiveField, layout.count);
    if (!fields)
        return;
    size_t together = columns_at_once(count, layout);
    for (size_t first = 0; first < layout.count; first += together) {
        PARALLEL_FOR(archive->ctx, count > 4096 ? 1 : layout.count)
        for (size_t c = first; c < first + together; c++) {
            fields[c] = new_field(archive, name, &layout.columns[c], count);
            field_pack(archive->ctx, &fields[c], records + layout.columns[c].offset, layout.size);
        }
        for (size_t c = first; c < first + together; c++) {
            if (archive_is_sound(archive))
                field_put(archive, &fields[c]);
            free(fields[c].bytes);
        }
    }
    free(fields);
}

// A field may be narrower than its column, which has grown since. The rest then stays zero. NULL on failure.
static ArchiveField *claim_field(Archive *archive, const char *name, const Column *column, size_t count) {
    ArchiveField *field = find_field(archive, name, column->name);
    const FieldHeader *header = field ? &field->header : NULL;
    if (!header || header->kind != column->kind || header->size != column->size || header->width > column->width ||
        header->count != count) {
        damaged(archive, "it lacks, or has in the wrong shape, the field ",
                field_named(archive, name, column->name).name);
        return NULL;
    }
    field->used = true;
    return field;
}

static void expect_length(const Archive *archive, bool holds, const ArchiveField *field) {
    if (!holds)
        damaged(archive, "it has the wrong length in the field ", field->name);
}

static void read_columns(Archive *archive, const char *name, uint8_t *records, size_t count, Layout layout) {
    size_t together = columns_at_once(count, layout);
    for (size_t first = 0; first < layout.count && archive_is_sound(archive); first += together) {
        for (size_t c = first; c < first + together; c++) {
            ArchiveField *field = claim_field(archive, name, &layout.columns[c], count);
            expect_length(archive, !field || field_load(archive, field), field);
        }
        bool is_loaded = archive_is_sound(archive);
        PARALLEL_FOR(archive->ctx, count > 4096 ? 1 : layout.count)
        for (size_t c = first; c < first + together; c++) {
            ArchiveField *field = find_field(archive, name, layout.columns[c].name);
            if (!field)
                continue;
            expect_length(archive,
                          !is_loaded ||
                              field_unpack(archive->ctx, field, records + layout.columns[c].offset, layout.size),
                          field);
            free(field->bytes), field->bytes = NULL;
        }
    }
}

static void transfer(Archive *archive, const char *name, void *records, size_t count, Layout layout) {
    if (archive_has_read(archive))
        read_columns(archive, name, records, count, layout);
    else if (archive_is_sound(archive))
        write_columns(archive, name, records, count, layout);
}

void archive_record(Archive *archive, const char *name, void *record, Layout layout) {
    transfer(archive, name, record, 1, layout);
}

bool archive_flag(Archive *archive, const char *name, bool exists) {
    archive_record(archive, name, &exists, NUMBERS(bool, 1));
    return exists && archive_is_sound(archive);
}

bool archive_optional_flag(Archive *archive, const char *name, bool exists) {
    return (archive->reading ? archive_is_sound(archive) && find_field(archive, name, "") : exists) &&
           archive_flag(archive, name, exists);
}

static void *allocate(Archive *archive, uint64_t count, size_t size) {
    archive->taken += (double)count * (double)size;
    if (count < UINT32_MAX && (double)count * (double)size < archive->ctx->memory_limit)
        return memory_new(archive->ctx, count + 1, size);
    context_record(archive->ctx, STATUS_BAD_INPUT, "%s: needs over %.0f MB for one field; raise --memory-limit",
                   archive->path, (double)count * (double)size / 1e6);
    return NULL;
}

// The portion that an array is, if only a share of it is here or is wanted.
static const Portion *divided(const Archive *archive, const void *items) {
    const Portion *portion = portions_find(archive->portions, items);
    return portion && (archive->reading || portion->share->is_divided) ? portion : NULL;
}

static void write_divided(Archive *archive, const char *name, const Portion *portion, Layout layout) {
    for (size_t c = 0; portion->share->total && c < layout.count && archive_is_sound(archive); c++) {
        ArchiveField field = new_field(archive, name, &layout.columns[c], portion->share->total);
        field_put_divided(archive, &field, portion, layout.columns[c].offset);
    }
}

static void read_divided(Archive *archive, const char *name, const Portion *portion, size_t count, Layout layout) {
    if (!archive_expect(archive, count < UINT32_MAX, name))
        return;
    size_t skipped, room = portion_plan(archive->portions, portion, count, &skipped);
    uint8_t *records =
        portion->columns ? memory_new(archive->ctx, room + 1, layout.size) : allocate(archive, room, layout.size);
    memcpy(portion->records.home, &records, sizeof records);
    if (records && !portion->columns)
        *portion->records.count = *portion->records.capacity = room;
    for (const Column *column = layout.columns; records && column < layout.columns + layout.count; column++) {
        const ArchiveField *field = claim_field(archive, name, column, count);
        expect_length(archive,
                      !field || field_read_share(archive, field, *portion->share,
                                                 records + skipped * layout.size + column->offset, layout.size),
                      field);
    }
}

void archive_array(Archive *archive, const char *name, void *items, size_t count, Layout layout) {
    void *records;
    const Portion *portion = divided(archive, items);
    if (portion && !archive->reading)
        write_divided(archive, name, portion, layout);
    else if (portion && archive_is_sound(archive) && find_field(archive, name, layout.columns[0].name))
        read_divided(archive, name, portion, count, layout);
    if (portion)
        return;
    if (archive_has_read(archive) && find_field(archive, name, layout.columns[0].name)) {
        records =
            archive_expect(archive, find_field(archive, name, layout.columns[0].name)->header.count == count, name)
                ? allocate(archive, count, layout.size)
                : NULL;
        memcpy(items, &records, sizeof records);
    }
    memcpy(&records, items, sizeof records);
    if (records)
        transfer(archive, name, records, count, layout);
}

void archive_list(Archive *archive, const char *name, void *items, size_t *count, size_t *capacity, Layout layout) {
    const ArchiveField *field = archive_has_read(archive) ? find_field(archive, name, layout.columns[0].name) : NULL;
    if (field || (!archive->reading && (*count || divided(archive, items))))
        archive_array(archive, name, items, field ? field->header.count : *count, layout);
    if (field && archive_is_sound(archive) && !divided(archive, items))
        *count = *capacity = field->header.count;
}

void archive_slots(Archive *archive, const char *name, void *items, size_t *count, size_t *capacity, size_t size) {
    uint64_t slots = *count;
    archive_record(archive, name, &slots, NUMBERS(uint64_t, 1));
    // Each has a field or more, or lies in one.
    if (!archive_has_read(archive) || !slots || !archive_expect(archive, slots <= archive->size, name))
        return;
    void *records = allocate(archive, slots, size);
    memcpy(items, &records, sizeof records);
    *count = *capacity = records ? slots : 0;
}

void archive_text(Archive *archive, const char *name, char **text, bool required) {
    size_t length = *text ? strlen(*text) : 0, capacity;
    if (archive->reading)
        archive_list(archive, name, text, &length, &capacity, NUMBERS(uint8_t, 1));
    else if (length || !required)
        archive_array(archive, name, text, length, NUMBERS(uint8_t, 1));
    if (archive_has_read(archive) && required && !*text)
        *text = text_copy(archive->ctx, "");
}

void archive_json(Archive *archive, const char *name, json_t **json) {
    char *text = !archive->reading && *json ? json_dumps(*json, JSON_COMPACT) : NULL;
    if (!archive->reading && *json && !text)
        context_record(archive->ctx, STATUS_FAILED, "out of memory; free some");
    archive_text(archive, name, &text, false);
    if (archive->reading && text)
        archive_expect(archive, (*json = json_loads(text, 0, NULL)) != NULL, name);
    free(text);
}

bool archive_expect_indices(Archive *archive, const char *name, const uint32_t *first, size_t count, size_t stride,
                            size_t limit, bool optional) {
    bool holds = first || !count, checks = archive_has_read(archive);
    for (size_t i = 0; checks && holds && i < count; i++) {
        uint32_t index = uint32_load((const uint8_t *)first + i * stride);
        holds = index < limit || (optional && index == NO_INDEX);
    }
    return archive_expect(archive, holds, name);
}

bool archive_expect_offsets(Archive *archive, const char *name, const uint32_t *offsets, size_t count, size_t total) {
    if (!archive_has_read(archive))
        return archive_is_sound(archive);
    bool holds = offsets && offsets[0] == 0 && offsets[count] == total;
    for (size_t i = 0; holds && i < count; i++)
        holds = offsets[i] <= offsets[i + 1];
    return archive_expect(archive, holds, name);
}
