// An ice field's volume, and its changes of level.
#include "solvers/glacier/icefield.h"

double icefield_volume(const Icefield *ice) {
    double sum = 0;
    for (size_t i = 0, cells = ice->thickness ? icefield_cells(ice) : 0; i < cells; i++)
        sum += ice->thickness[i];
    return ldexp(sum * relief_cell_area(&ice->bed), 2 * ice->level);
}

void icefield_free(Icefield *ice) {
    relief_free(&ice->bed);
    free(ice->shift);
    free(ice->extra);
    free(ice->thickness);
    free(ice->greatest);
    *ice = (Icefield){0};
}

// The greatest ice moves as the present one does, so that on a finer level it too has a smooth surface.
bool icefield_on_level(Context *ctx, const Icefield *ice, const Levels *levels, int level, Icefield *moved) {
    *moved = *ice;
    moved->level = level;
    double *greatest = NEW(ctx, double, icefield_cells(ice));
    for (size_t i = 0, cells = greatest ? icefield_cells(ice) : 0; i < cells; i++)
        greatest[i] = ice->greatest[i];
    double *there = greatest ? levels_move_ice(ctx, levels, greatest, ice->level, level) : NULL;
    free(greatest);
    moved->greatest = NEW(ctx, float, icefield_cells(moved));
    for (size_t i = 0, cells = there && moved->greatest ? icefield_cells(moved) : 0; i < cells; i++)
        moved->greatest[i] = (float)there[i];
    free(there);
    moved->thickness = levels_move_ice(ctx, levels, ice->thickness, ice->level, level);
    for (size_t i = 0, cells = moved->thickness && moved->greatest ? icefield_cells(moved) : 0; i < cells; i++)
        moved->greatest[i] = maxf(moved->greatest[i], (float)moved->thickness[i]);
    return context_running(ctx);
}

bool icefield_change_level(Context *ctx, Icefield *ice, const Levels *levels, int level) {
    if (level == ice->level)
        return true;
    Icefield moved;
    bool ok = icefield_on_level(ctx, ice, levels, level, &moved);
    free(ok ? ice->thickness : moved.thickness);
    free(ok ? ice->greatest : moved.greatest);
    if (ok)
        *ice = moved;
    return ok;
}
