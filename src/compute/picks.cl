// Copying listed elements of a buffer to and from a packed one. An element is `size` words.
#include "compute/dialect.h"

kernel void pick(global const uint *whole, global uint *packed, global const uint *indices, uint count, uint size,
                 uint first) {
    size_t k = get_global_id(0);
    for (uint word = 0; k < count && word < size; word++)
        packed[first + k * size + word] = whole[(size_t)indices[k] * size + word];
}

kernel void place(global uint *whole, global const uint *packed, global const uint *indices, uint count, uint size,
                  uint first) {
    size_t k = get_global_id(0);
    for (uint word = 0; k < count && word < size; word++)
        whole[(size_t)indices[k] * size + word] = packed[first + k * size + word];
}
