// Packing and unpacking fields: whole, or a piece at a time for those that ranks divide.
#include "formats/archive_fields.h"

#include <zlib.h>
#include <zstd.h>

// A field of LONG_FIELD records or more is packed as a stream, a byte of the records at a time, whatever that gains.
enum { SMALLEST_PACKED = 256, LONG_FIELD = 1 << 13, PIECE = 1 << 15 };

static size_t bytes_each(const ArchiveField *field) {
    return field->header.width * field->header.size;
}

uint32_t field_checksum(const ArchiveField *field, uint32_t of_bytes) {
    const uint8_t *header = (const uint8_t *)&field->header;
    uLong sum = crc32_z(0, header + sizeof(uint32_t), sizeof(FieldHeader) - sizeof(uint32_t));
    sum = crc32_z(sum, (const uint8_t *)field->name, field->header.name_length);
    return (uint32_t)crc32_combine(sum, of_bytes, (z_off_t)field->header.stored);
}

static void put_header(const Archive *archive, const ArchiveField *field) {
    fwrite(&field->header, sizeof field->header, 1, archive->file.stream);
    fwrite(field->name, 1, field->header.name_length, archive->file.stream);
}

void field_put(Archive *archive, ArchiveField *field) {
    size_t stored = field->header.stored;
    field->header.checksum = field_checksum(field, stored ? (uint32_t)crc32_z(0, field->bytes, stored) : 0);
    put_header(archive, field);
    if (stored)
        fwrite(field->bytes, 1, stored, archive->file.stream);
    archive->written++;
}

// Numbers are stored byte by byte, each byte of every record before the next, since like bytes pack better.
static void transpose(uint8_t *records, size_t stride, uint8_t *planes, size_t count, size_t bytes, bool to_planes) {
    enum { BLOCK = 512 };
    if (stride == 1)
        memcpy(to_planes ? planes : records, to_planes ? records : planes, count * bytes);
    for (size_t first = 0; stride > 1 && first < count; first += BLOCK)
        for (size_t b = 0, end = first + BLOCK < count ? first + BLOCK : count; b < bytes; b++)
            if (to_planes)
                for (size_t i = first; i < end; i++)
                    planes[b * count + i] = records[i * stride + b];
            else
                for (size_t i = first; i < end; i++)
                    records[i * stride + b] = planes[b * count + i];
}

static ZSTD_CCtx *packer_open(Context *ctx, ArchiveField *field) {
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    field->header.packed = true;
    if (!packer) {
        context_record(ctx, STATUS_FAILED, "out of memory; free some");
        return NULL;
    }
    ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setPledgedSrcSize(packer, field->header.count * bytes_each(field));
    return packer;
}

// Appends what a plane packs to. Without a plane, it ends the stream.
static bool packer_feed(Context *ctx, ZSTD_CCtx *packer, const uint8_t *plane, size_t count, Bytes *packed) {
    ZSTD_inBuffer in = {plane, plane ? count : 0};
    for (size_t left = 1; plane ? in.pos < in.size : left;) {
        if (!ARRAY_RESERVE(ctx, packed, packed->count + PIECE))
            return false;
        ZSTD_outBuffer out = {packed->items, packed->capacity, packed->count};
        if (ZSTD_isError(left = ZSTD_compressStream2(packer, &out, &in, plane ? ZSTD_e_continue : ZSTD_e_end)))
            return run_failed(ctx, "out of memory; free some");
        packed->count = out.pos;
    }
    return true;
}

// It takes over the planes.
static void pack_short(Context *ctx, ArchiveField *field, uint8_t *planes) {
    size_t size = field->header.count * bytes_each(field);
    uint8_t *packed = size < SMALLEST_PACKED ? NULL : NEW(ctx, uint8_t, size);
    size_t stored = packed ? ZSTD_compress(packed, size, planes, size, 1) : size;
    field->header.packed = !ZSTD_isError(stored) && stored < size;
    field->header.stored = field->header.packed ? stored : size;
    field->bytes = field->header.packed ? packed : planes;
    free(field->header.packed ? planes : packed);
}

// A long field is turned a few planes at a time.
void field_pack(Context *ctx, ArchiveField *field, const uint8_t *column, size_t stride) {
    const size_t count = field->header.count, bytes = bytes_each(field),
                 at_once = count < LONG_FIELD ? bytes : 1 + stride / 16;
    uint8_t *planes = NEW(ctx, uint8_t, count * (at_once < bytes ? at_once : bytes));
    if (planes && count < LONG_FIELD) {
        transpose((uint8_t *)column, stride, planes, count, bytes, true);
        pack_short(ctx, field, planes);
        return;
    }
    ZSTD_CCtx *packer = planes ? packer_open(ctx, field) : NULL;
    Bytes packed = {0};
    for (size_t b = 0; packer && b <= bytes; b++) {
        if (b < bytes && b % at_once == 0)
            transpose((uint8_t *)column + b, stride, planes, count, bytes - b < at_once ? bytes - b : at_once, true);
        packer_feed(ctx, packer, b < bytes ? planes + b % at_once * count : NULL, count, &packed);
    }
    field->bytes = packed.items, field->header.stored = packed.count;
    ZSTD_freeCCtx(packer);
    free(planes);
}

static bool fetch_plane(Archive *archive, const Portion *portion, size_t offset, uint8_t *plane) {
    return archive_is_sound(archive) && (portions_fetch(archive->portions, portion, offset, plane) ||
                                         run_failed(archive->ctx, "the ranks have stopped"));
}

// The header is written again once the length and the checksum are known.
static void stream_out(Archive *archive, ArchiveField *field, const Portion *portion, size_t offset, uint8_t *plane) {
    Context *ctx = archive->ctx;
    FILE *stream = archive->file.stream;
    ZSTD_CCtx *packer = packer_open(ctx, field);
    Bytes packed = {0};
    uLong sum = 0;
    long start = ftell(stream);
    put_header(archive, field);
    for (size_t b = 0, bytes = bytes_each(field); packer && b <= bytes; b++, packed.count = 0) {
        if ((b < bytes && !fetch_plane(archive, portion, offset + b, plane)) ||
            !packer_feed(ctx, packer, b < bytes ? plane : NULL, field->header.count, &packed))
            break;
        fwrite(packed.items, 1, packed.count, stream);
        sum = crc32_z(sum, packed.items, packed.count), field->header.stored += packed.count;
    }
    field->header.checksum = field_checksum(field, (uint32_t)sum);
    bool ok = fseek(stream, start, SEEK_SET) == 0;
    put_header(archive, field);
    if (!ok || fseek(stream, 0, SEEK_END) != 0)
        context_record(ctx, STATUS_FAILED, "%s: cannot write; check that the disk has room", archive->path);
    archive->written++;
    ZSTD_freeCCtx(packer);
    ARRAY_FREE(&packed);
}

void field_put_divided(Archive *archive, ArchiveField *field, const Portion *portion, size_t offset) {
    size_t count = field->header.count;
    uint8_t *planes = NEW(archive->ctx, uint8_t, count < LONG_FIELD ? count * bytes_each(field) : count);
    if (!planes)
        return;
    if (count >= LONG_FIELD) {
        stream_out(archive, field, portion, offset, planes);
        free(planes);
        return;
    }
    for (size_t b = 0; b < bytes_each(field); b++)
        fetch_plane(archive, portion, offset + b, planes + b * count);
    pack_short(archive->ctx, field, planes);
    field_put(archive, field);
    free(field->bytes);
}

static bool read_at(const Archive *archive, size_t place, void *to, size_t size) {
    return fseek(archive->source, (long)place, SEEK_SET) == 0 && fread(to, 1, size, archive->source) == size;
}

static size_t next_piece(const ArchiveField *field, size_t done) {
    return field->header.stored - done < PIECE ? field->header.stored - done : PIECE;
}

bool field_check(Archive *archive, const ArchiveField *field) {
    uint8_t piece[PIECE];
    uLong sum = 0;
    for (size_t done = 0, size; (size = next_piece(field, done)) > 0; done += size) {
        if (!read_at(archive, field->place + done, piece, size))
            return false;
        sum = crc32_z(sum, piece, size);
    }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION // a fuzzer would never get past the checksums
    return true;
#else
    return field_checksum(field, (uint32_t)sum) == field->header.checksum;
#endif
}

bool field_load(Archive *archive, ArchiveField *field) {
    field->bytes = NEW(archive->ctx, uint8_t, field->header.stored);
    return field->bytes && read_at(archive, field->place, field->bytes, field->header.stored);
}

bool field_unpack(Context *ctx, const ArchiveField *field, uint8_t *column, size_t stride) {
    const FieldHeader *header = &field->header;
    size_t size = header->count * bytes_each(field);
    uint8_t *planes = NEW(ctx, uint8_t, size);
    bool ok = planes && (header->packed ? ZSTD_decompress(planes, size, field->bytes, header->stored) == size
                                        : header->stored == size && memcpy(planes, field->bytes, size));
    for (size_t i = 0; ok && header->kind == 'b' && i < size; i++)
        planes[i] = planes[i] != 0;
    if (ok)
        transpose(column, stride, planes, header->count, bytes_each(field), false);
    free(planes);
    return ok;
}

// Where the bytes of a field go as they are unpacked.
typedef struct Sieve {
    const ArchiveField *field;
    Share share;
    uint8_t *column;
    size_t stride, passed;
} Sieve;

static bool sift(Sieve *s, const uint8_t *bytes, size_t size) {
    if (size > s->share.total * bytes_each(s->field) - s->passed)
        return false;
    for (size_t end = s->passed + size; s->passed < end;) {
        size_t b = s->passed / s->share.total, from = s->passed % s->share.total,
               last = s->share.first + s->share.count;
        size_t run = end - s->passed < s->share.total - from ? end - s->passed : s->share.total - from;
        for (size_t i = from > s->share.first ? from : s->share.first; i < from + run && i < last; i++)
            s->column[(i - s->share.first) * s->stride + b] =
                s->field->header.kind == 'b' ? bytes[i - from] != 0 : bytes[i - from];
        bytes += run, s->passed += run;
    }
    return true;
}

static bool sift_packed(Sieve *sieve, ZSTD_DCtx *unpacker, const uint8_t *bytes, size_t size) {
    uint8_t plain[PIECE];
    for (ZSTD_inBuffer in = {bytes, size};;) {
        ZSTD_outBuffer out = {plain, sizeof plain};
        if (ZSTD_isError(ZSTD_decompressStream(unpacker, &out, &in)) || !sift(sieve, plain, out.pos))
            return false;
        if (in.pos == in.size && out.pos < out.size)
            return true;
    }
}

bool field_read_share(Archive *archive, const ArchiveField *field, Share share, uint8_t *column, size_t stride) {
    Sieve sieve = {field, share, .stride = stride};
    sieve.column = column;
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    uint8_t piece[PIECE];
    bool ok = unpacker || run_failed(archive->ctx, "out of memory; free some");
    for (size_t done = 0, size; ok && (size = next_piece(field, done)) > 0; done += size)
        ok = read_at(archive, field->place + done, piece, size) &&
             (field->header.packed ? sift_packed(&sieve, unpacker, piece, size) : sift(&sieve, piece, size));
    ZSTD_freeDCtx(unpacker);
    return ok && sieve.passed == share.total * bytes_each(field);
}
