// Finding the orientation tag, and applying it.
#include "formats/exif.h"

#include <string.h>

enum { APP1 = 0xe1, START_OF_SCAN = 0xda, ORIENTATION_TAG = 0x112, ENTRY_BYTES = 12 };

// 0 beyond the end.
static uint32_t number_at(const uint8_t *tiff, size_t size, size_t at, size_t bytes) {
    uint32_t number = 0;
    for (size_t k = 0; at < size && bytes <= size - at && k < bytes; k++)
        number = number << 8 | tiff[at + (tiff[0] == 'I' ? bytes - 1 - k : k)];
    return number;
}

static uint32_t orientation_in(const uint8_t *tiff, size_t size) {
    size_t folder = number_at(tiff, size, 4, 4);
    for (size_t k = 0, count = number_at(tiff, size, folder, 2); k < count; k++)
        if (number_at(tiff, size, folder + 2 + ENTRY_BYTES * k, 2) == ORIENTATION_TAG)
            return number_at(tiff, size, folder + 2 + ENTRY_BYTES * k + 8, 2);
    return 1;
}

static uint32_t orientation_of(const Bytes *file) {
    const uint8_t *b = file->items;
    if (file->count < 2 || b[0] != 0xff || b[1] != 0xd8)
        return 1;
    for (size_t at = 2, length; at + 4 <= file->count && b[at] == 0xff && b[at + 1] != START_OF_SCAN;
         at += 2 + length) {
        length = (size_t)b[at + 2] << 8 | b[at + 3];
        if (b[at + 1] == APP1 && length > 8 && length <= file->count - at - 2 && memcmp(b + at + 4, "Exif\0", 6) == 0)
            return orientation_in(b + at + 10, length - 8);
    }
    return 1;
}

bool exif_set_upright(Context *ctx, Image *image) {
    uint32_t code = orientation_of(&image->encoded);
    if (code < 2 || code > 8)
        return true;
    bool swaps = code > 4, from_right = code == 2 || code == 3 || code == 7 || code == 8;
    bool from_bottom = code == 3 || code == 4 || code == 6 || code == 7;
    size_t width = (size_t)image->width, height = (size_t)image->height;
    uint8_t *stored = memory_copy(ctx, image->rgba, width * height, 4);
    for (size_t y = 0; stored && y < height; y++)
        for (size_t x = 0; x < width; x++) {
            size_t u = from_right ? width - 1 - x : x, v = from_bottom ? height - 1 - y : y;
            memcpy(image->rgba + 4 * (swaps ? u * height + v : v * width + u), stored + 4 * (y * width + x), 4);
        }
    if (stored && swaps)
        image->width = (int)height, image->height = (int)width;
    free(stored);
    return stored != NULL;
}
