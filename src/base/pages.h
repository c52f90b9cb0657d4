// Large zeroed arrays take memory only where they are written. This gives that back; it is in system.c.
#pragma once

#include <stddef.h>

// Zeroes all of an array from malloc but the bytes from `first` to `end`.
void pages_keep(void *array, size_t size, size_t first, size_t end);
