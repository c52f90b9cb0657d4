// The phase field's band: which tiles are stepped, and where nuclei are planted.
#include "solvers/frost/phase.h"

#include <string.h>

#include "solvers/frost/front_physics.h"

enum { RADIUS = 3 }; // of a nucleus

static void plant(PhaseField *field, const Nucleus *nucleus) {
    for (int dy = -RADIUS - 1; dy <= RADIUS + 1; dy++)
        for (int dx = -RADIUS - 1; dx <= RADIUS + 1; dx++) {
            int x = (int)nucleus->at.x + dx, y = (int)nucleus->at.y + dy;
            if (pane_cell_at(field->pane, vec2((float)x, (float)y)) == SIZE_MAX)
                continue;
            ptrdiff_t i = phase_index(field, x, y);
            phase_set_heading(phase_grid(field), i, nucleus->heading);
            field->reached[i] = (float)field->steps;
            if (dx * dx + dy * dy < RADIUS * RADIUS)
                field->phase[i] = 1;
            field->stirring[y / PHASE_TILE * field->columns + x / PHASE_TILE] = STIRS_ALL;
        }
}

// Plants the nuclei whose time falls in this round, unless other ice has warmed their place.
static void plant_those_due(PhaseField *field) {
    const Pane *pane = field->pane;
    field->waiting = 0;
    for (size_t n = 0; n < pane->nuclei.count; n++) {
        const Nucleus *nucleus = &pane->nuclei.items[n];
        uint32_t due = (uint32_t)(nucleus->delay * field->law.longest_delay / PHASE_ROUND) * PHASE_ROUND;
        field->waiting += due > field->steps;
        if (due == field->steps && field->device)
            phase_device_edit(field, (int)nucleus->at.x, (int)nucleus->at.y, RADIUS + 1, false);
        if (due == field->steps && field->heat[phase_index(field, (int)nucleus->at.x, (int)nucleus->at.y)] < 0.2f)
            plant(field, nucleus);
    }
}

bool phase_open(Context *ctx, PhaseField *field, Pane *pane, PhaseLaw law) {
    int columns = (pane->width + PHASE_TILE - 1) / PHASE_TILE, rows = (pane->height + PHASE_TILE - 1) / PHASE_TILE;
    *field = (PhaseField){law, pane, columns, rows, columns * PHASE_TILE + 16, .pool = {ctx}};
    size_t cells = (size_t)field->stride * ((size_t)rows * PHASE_TILE + 2), tiles = (size_t)columns * (size_t)rows;
    float **arrays[] = {&field->phase,  &field->heat, &field->next_phase, &field->next_heat, &field->freezing,
                        &field->cosine, &field->sine, &field->heading,    &field->aside,     &field->reached};
    cells += 1024 - cells % 1024 + 144; // so that the arrays fall in different sets of the cache
    float *block = POOL_NEW(&field->pool, float, cells *COUNT_OF(arrays));
    for (size_t a = 0; block && a < COUNT_OF(arrays); a++)
        *arrays[a] = block + a * cells;
    field->flow = POOL_NEW(&field->pool, Vec2, tiles);
    field->stirring = POOL_NEW(&field->pool, uint8_t, tiles);
    field->awake = POOL_NEW(&field->pool, uint8_t, tiles);
    if (field->pool.failed || !ARRAY_RESERVE(ctx, &field->band, tiles))
        return false;
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++)
            field->freezing[phase_index(field, x, y)] = maxf(pane->freezing[pane_cell(pane, x, y)], 0);
    plant_those_due(field);
    return !ctx->device || phase_device_open(ctx, field);
}

void phase_free(PhaseField *field) {
    phase_device_close(field);
    pool_free(&field->pool);
    ARRAY_FREE(&field->band);
}

static ptrdiff_t first_of(const PhaseField *field, uint32_t tile) {
    return phase_index(field, (int)tile % field->columns * PHASE_TILE, (int)tile / field->columns * PHASE_TILE);
}

// A tile that falls asleep must be the same in both copies of the arrays.
static void choose_band(PhaseField *field) {
    int columns = field->columns;
    field->band.count = 0;
    for (int tile = 0; tile < columns * field->rows; tile++) {
        const uint8_t *s = &field->stirring[tile];
        int x = tile % columns, y = tile / columns;
        bool awake = field->whole || *s || (x > 0 && s[-1] & STIRS_RIGHT) || (x + 1 < columns && s[1] & STIRS_LEFT) ||
                     (y > 0 && s[-columns] & STIRS_DOWN) || (y + 1 < field->rows && s[columns] & STIRS_UP);
        if (!awake && field->awake[tile] && field->device)
            phase_device_rest(field, (uint32_t)tile);
        for (int j = 0; !awake && field->awake[tile] && !field->device && j < PHASE_TILE; j++) {
            ptrdiff_t i = first_of(field, (uint32_t)tile) + j * field->stride;
            memcpy(field->next_phase + i, field->phase + i, PHASE_TILE * sizeof(float));
            memcpy(field->next_heat + i, field->heat + i, PHASE_TILE * sizeof(float));
        }
        if ((field->awake[tile] = awake))
            field->band.items[field->band.count++] = (uint32_t)tile;
    }
}

static void mirror_border(const PhaseField *field, float *values) {
    int width = field->columns * PHASE_TILE, height = field->rows * PHASE_TILE;
    for (int y = 0; y < height; y++) {
        float *row = values + phase_index(field, 0, y);
        row[-1] = row[0], row[width] = row[width - 1];
    }
    size_t bytes = (size_t)field->stride * sizeof(float);
    memcpy(values, values + field->stride, bytes);
    memcpy(values + (height + 1) * field->stride, values + height * field->stride, bytes);
}

void phase_freeze(PhaseField *field, int x, int y) {
    ptrdiff_t i = phase_index(field, x, y);
    if (field->device)
        phase_device_edit(field, x, y, 0, true);
    field->heat[i] += field->law.latent_heat * (1 - field->phase[i]);
    field->phase[i] = 1;
    field->stirring[y / PHASE_TILE * field->columns + x / PHASE_TILE] |= STIRS_ITSELF;
}

// Returns how many of its cells have newly frozen.
static size_t review(PhaseField *field, uint32_t tile) {
    const PhaseGrid grid = phase_grid(field);
    int left = (int)tile % field->columns * PHASE_TILE, top = (int)tile / field->columns * PHASE_TILE;
    size_t frozen = 0;
    unsigned stirring = 0;
    for (int j = 0; j < PHASE_TILE && top + j < grid.rules.height; j++)
        for (int k = 0; k < PHASE_TILE && left + k < grid.rules.width; k++) {
            unsigned found = phase_review_cell(grid, left, top, k, j);
            stirring |= found, frozen += (found & HAS_FROZEN) != 0;
        }
    field->stirring[tile] = (uint8_t)(stirring & ~(unsigned)HAS_FROZEN);
    return frozen;
}

static size_t advance_band(Context *ctx, PhaseField *field) {
    PhaseKernel *step_tile = PICK_KERNEL(phase_step_tile, instruction_set());
    const Indices *band = &field->band;
    for (int s = 0; s < PHASE_ROUND; s++, field->steps++) {
        mirror_border(field, field->phase);
        mirror_border(field, field->heat);
        PARALLEL_FOR_MANY(ctx, 8, band->count)
        for (size_t b = 0; b < band->count; b++)
            step_tile(field, first_of(field, band->items[b]), field->flow[band->items[b]]);
        float *phase = field->phase, *heat = field->heat;
        field->phase = field->next_phase, field->heat = field->next_heat;
        field->next_phase = phase, field->next_heat = heat;
    }
    atomic_size_t frozen = 0;
    PARALLEL_FOR_MANY(ctx, 8, band->count)
    for (size_t b = 0; b < band->count; b++)
        frozen += review(field, band->items[b]);
    for (size_t b = 0; b < band->count; b++) {
        if (field->stirring[band->items[b]] & HAS_STRAYS)
            phase_orient_strays(phase_grid(field), (int)band->items[b]);
        field->stirring[band->items[b]] &= STIRS_ALL;
    }
    return frozen;
}

size_t phase_advance(Context *ctx, PhaseField *field) {
    choose_band(field);
    size_t frozen = field->device ? phase_device_advance(ctx, field) : advance_band(ctx, field);
    if (field->waiting)
        plant_those_due(field);
    return frozen;
}

size_t phase_frozen_cells(const PhaseField *field) {
    size_t frozen = 0;
    for (int y = 0; y < field->pane->height; y++)
        for (int x = 0; x < field->pane->width; x++)
            frozen += field->phase[phase_index(field, x, y)] > 0.5f;
    return frozen;
}
