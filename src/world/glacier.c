// The glaciers' store.
#include "world/glacier.h"

Matter glacier_total(const Glacier *glacier) {
    (void)glacier;
    return (Matter){0};
}

void glacier_free(Glacier *glacier) {
    relief_free(&glacier->bed);
}

size_t glacier_bands(Pool *pool, const Glacier *glacier, Band *bands) {
    (void)pool, (void)glacier, (void)bands;
    return 0;
}
