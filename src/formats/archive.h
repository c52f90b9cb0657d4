// Archives: the container of state files and checkpoints. docs/state.md gives the layout of their bytes.
//
// An archive is a set of named fields, each an array of numbers with its own checksum. The same calls write and read
// one, so that the two cannot drift apart. Errors stay in the context, and later calls then do nothing.
#pragma once

#include <string.h>

#include "base/system.h"

// One member of a record: `width` numbers of one type.
typedef struct Column {
    const char *name;
    uint8_t kind; // 'f' float, 'i' signed, 'u' unsigned, 'b' bool
    uint8_t size;
    size_t offset, width;
} Column;

typedef struct Layout {
    size_t size; // of a record
    const Column *columns;
    size_t count;
} Layout;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KIND_OF(type)                                                                                                  \
    _Generic((type)0, float : 'f', double : 'f', bool : 'b', int32_t : 'i', int64_t : 'i', default : 'u')
// The member's name is its field's name in files. When a member is renamed, keep that through NAMED_COLUMN.
#define NAMED_COLUMN(name, Record, member, type)                                                                       \
    { name, KIND_OF(type), sizeof(type), offsetof(Record, member), sizeof(((Record *)0)->member) / (sizeof(type)) }
#define COLUMN(Record, member, type) NAMED_COLUMN(#member, Record, member, type)
#define LAYOUT(Record, columns) ((Layout){sizeof(Record), columns, COUNT_OF(columns)})
// Records that are `width` numbers of one type.
#define NUMBERS(type, width)                                                                                           \
    ((Layout){sizeof(type) * (width), (const Column[]){{"", KIND_OF(type), sizeof(type), 0, width}}, 1})
// NOLINTEND(bugprone-macro-parentheses)

enum { LONGEST_FIELD_NAME = 127 };

typedef struct Archive {
    Context *ctx;
    const char *path;
    bool reading;
    uint32_t version;
    char scope[LONGEST_FIELD_NAME + 1]; // what the names of fields start with
    OutputFile file;
    uint64_t written; // fields
    FILE *source;     // that is read, a field at a time
    size_t size;      // of that, bytes
    double taken;     // bytes of memory, for the fields that have been read
    // Arrays that ranks divide; or NULL. Writing fetches them from the others, and reading takes this rank's share.
    const struct Portions *portions;
    ARRAY(struct ArchiveField) fields; // by name
} Archive;

// After either, call archive_close even when it fails. Reading refuses versions over `newest`.
bool archive_create(Context *ctx, const char *path, uint32_t version, Archive *archive);
bool archive_open(Context *ctx, const char *path, uint32_t newest, Archive *archive);
// A new file is on the disk, under its name, when this succeeds. Reading fails if a field was never asked for, since
// what it holds would be lost.
bool archive_close(Archive *archive);

// Adds a word to the names of the fields that follow, and a number unless that is SIZE_MAX. The result undoes it.
size_t archive_enter(Archive *archive, const char *word, size_t number);
void archive_leave(Archive *archive, size_t entered);
// Loops over numbered scopes while all is well. Do not leave it early.
#define ARCHIVE_EACH(archive, word, index, count)                                                                      \
    for (size_t index = 0, outer = strlen((archive)->scope); /* NOLINT(bugprone-macro-parentheses) */                  \
         archive_leave(archive, outer),                                                                                \
                (index) < (size_t)(count) && archive_is_sound(archive) && (archive_enter(archive, word, index), true); \
         (index)++)

// Stores whether an optional part exists, and gives that.
bool archive_flag(Archive *archive, const char *name, bool exists);
// The same for a part that some files of this version do not know of. Nothing is stored unless it exists.
bool archive_optional_flag(Archive *archive, const char *name, bool exists);

void archive_record(Archive *archive, const char *name, void *record, Layout layout);
// `items` is the address of a pointer, which may be NULL. Reading allocates it, for free(), with one spare record.
void archive_array(Archive *archive, const char *name, void *items, size_t count, Layout layout);
// The same where the file tells the count.
void archive_list(Archive *archive, const char *name, void *items, size_t *count, size_t *capacity, Layout layout);
#define ARCHIVE_LIST(archive, name, array, layout)                                                                     \
    archive_list(archive, name, &(array)->items, &(array)->count, &(array)->capacity, layout)
// For a list of things that own memory: stores how many there are, and in reading allocates them, zeroed.
void archive_slots(Archive *archive, const char *name, void *items, size_t *count, size_t *capacity, size_t size);
#define ARCHIVE_SLOTS(archive, name, array)                                                                            \
    archive_slots(archive, name, &(array)->items, &(array)->count, &(array)->capacity, sizeof *(array)->items)
// A NULL text stays NULL, but is read as "" if it is `required`.
void archive_text(Archive *archive, const char *name, char **text, bool required);
struct json_t;
void archive_json(Archive *archive, const char *name, struct json_t **json);

// False after a failure, which includes that what was read does not hold together. `name` is the field at fault.
bool archive_expect(Archive *archive, bool holds, const char *name);
static inline bool archive_is_sound(Archive *archive) {
    return context_running(archive->ctx);
}
// Whether all was read well, so that it can be checked and what follows from it be worked out.
static inline bool archive_has_read(Archive *archive) {
    return archive->reading && archive_is_sound(archive);
}
// Expects that indices, which lie `stride` bytes apart, are below a limit; or NO_INDEX if they are `optional`.
bool archive_expect_indices(Archive *archive, const char *name, const uint32_t *first, size_t count, size_t stride,
                            size_t limit, bool optional);
// The same for one member of an array's records.
#define EXPECT_INDICES(archive, name, items, count, member, limit, optional)                                           \
    archive_expect_indices(archive, name, (items) ? &(items)->member : NULL, count, sizeof *(items), limit, optional)
// Expects `count` + 1 offsets that run from 0 up to `total`.
bool archive_expect_offsets(Archive *archive, const char *name, const uint32_t *offsets, size_t count, size_t total);
