// Writing PNG. Strips of rows are deflated side by side, and join as one stream.
#include <string.h>
#include <zlib.h>

#include "compute/parallel.h"
#include "formats/picture.h"

enum { STRIP_BYTES = 1 << 18, FILTER_UP = 2, GREY = 0, RGB = 2, RGBA = 6 };

// Rows from the top.
typedef struct Pixels {
    const uint8_t *first;
    int width, height, colour_type; // grey has 16 bits, in the machine's order, and the others 8 with alpha
} Pixels;

typedef struct Strip {
    uint8_t *packed; // NULL on failure
    size_t size, plain_size;
    uLong checksum;
} Strip;

static size_t row_size(const Pixels *pixels) {
    return (size_t)pixels->width * (pixels->colour_type == GREY ? 2 : pixels->colour_type == RGB ? 3 : 4) + 1;
}

// Each byte less the one above it, which is 0 over the first row.
static void filter_row(const Pixels *pixels, size_t y, uint8_t *out) {
    size_t width = (size_t)pixels->width, stride = width * (pixels->colour_type == GREY ? 2 : 4);
    const uint8_t *row = pixels->first + y * stride, *above = y ? row - stride : row, mask = y ? 255 : 0;
    *out++ = FILTER_UP;
    if (pixels->colour_type == GREY)
        for (size_t k = 0; k < stride; k++) // the machine is little-endian
            out[k ^ 1] = (uint8_t)(row[k] - (above[k] & mask));
    else if (pixels->colour_type == RGBA)
        for (size_t k = 0; k < stride; k++)
            out[k] = (uint8_t)(row[k] - (above[k] & mask));
    else
        for (size_t x = 0; x < width; x++)
            for (size_t c = 0; c < 3; c++)
                out[3 * x + c] = (uint8_t)(row[4 * x + c] - (above[4 * x + c] & mask));
}

// Looking only for runs is faster than zlib's first level, and on filtered pictures no larger.
static Strip pack_strip(const Pixels *pixels, size_t first, size_t end) {
    Strip strip = {.plain_size = (end - first) * row_size(pixels)};
    size_t room = strip.plain_size + strip.plain_size / 4 + 256;
    uint8_t *plain = malloc(strip.plain_size + 1), *packed = malloc(room);
    z_stream stream = {
        .next_in = plain, .avail_in = (uInt)strip.plain_size, .next_out = packed, .avail_out = (uInt)room};
    if (plain && packed && deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) == Z_OK) {
        for (size_t y = first; y < end; y++)
            filter_row(pixels, y, plain + (y - first) * row_size(pixels));
        bool is_last = end == (size_t)pixels->height;
        if (deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) == (is_last ? Z_STREAM_END : Z_OK) && stream.avail_out)
            strip.packed = packed, packed = NULL, strip.size = stream.total_out;
        strip.checksum = adler32(1, plain, (uInt)strip.plain_size);
        deflateEnd(&stream);
    }
    free(plain), free(packed);
    return strip;
}

static void put_word(uint8_t *bytes, uLong word) {
    for (int k = 0; k < 4; k++)
        bytes[k] = (uint8_t)(word >> (24 - 8 * k));
}

static bool put_chunk(Context *ctx, Bytes *file, const char *kind, const uint8_t *data, size_t size) {
    uint8_t head[8], tail[4];
    put_word(head, size);
    memcpy(head + 4, kind, 4); // NOLINT(bugprone-not-null-terminated-result)
    put_word(tail, crc32(crc32(0, head + 4, 4), data, (uInt)size));
    return bytes_append(ctx, file, head, 8) && bytes_append(ctx, file, data, size) && bytes_append(ctx, file, tail, 4);
}

static bool put_start(Context *ctx, const Pixels *pixels, Bytes *file) {
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'}, stream_start[] = {0x78, 0x01};
    uint8_t header[13] = {[8] = pixels->colour_type == GREY ? 16 : 8, (uint8_t)pixels->colour_type};
    put_word(header, (uLong)pixels->width), put_word(header + 4, (uLong)pixels->height);
    return bytes_append(ctx, file, signature, sizeof signature) &&
           put_chunk(ctx, file, "IHDR", header, sizeof header) &&
           put_chunk(ctx, file, "IDAT", stream_start, sizeof stream_start);
}

static bool encode(Context *ctx, Pixels pixels, Bytes *file) {
    size_t height = (size_t)pixels.height, rows = STRIP_BYTES / row_size(&pixels) + 1,
           count = (height + rows - 1) / rows;
    Strip *strips = NEW(ctx, Strip, count);
    if (!strips)
        return false;
    PARALLEL_FOR(ctx, 1)
    for (size_t k = 0; k < count; k++)
        strips[k] = pack_strip(&pixels, k * rows, k + 1 < count ? (k + 1) * rows : height);
    bool ok = pixels.width > 0 && count > 0 && put_start(ctx, &pixels, file);
    uLong checksum = 1;
    for (size_t k = 0; k < count; k++) {
        ok = ok && strips[k].packed && put_chunk(ctx, file, "IDAT", strips[k].packed, strips[k].size);
        checksum = adler32_combine(checksum, strips[k].checksum, (z_off_t)strips[k].plain_size);
        free(strips[k].packed);
    }
    free(strips);
    uint8_t stream_end[4];
    put_word(stream_end, checksum);
    return (ok && put_chunk(ctx, file, "IDAT", stream_end, 4) && put_chunk(ctx, file, "IEND", stream_end, 0)) ||
           run_failed(ctx, "cannot encode a PNG of %d x %d pixels; ask for a smaller picture", pixels.width,
                      pixels.height);
}

bool picture_encode_png(Context *ctx, const Image *image, Bytes *file) {
    return encode(ctx, (Pixels){image->rgba, image->width, image->height, image->has_alpha ? RGBA : RGB}, file);
}

bool picture_encode_png16(Context *ctx, const uint16_t *grey, int width, int height, Bytes *out) {
    return encode(ctx, (Pixels){(const uint8_t *)grey, width, height, GREY}, out);
}
