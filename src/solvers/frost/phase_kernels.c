// A step of one tile of the phase field.
#include <string.h>

#include "solvers/frost/phase.h"

enum { CORNERS = PHASE_TILE + 1, CORNER_ROW = PHASE_TILE + 8 };

// At the corners above a row of cells. Short loops keep the processor's pipelines full.
PHYSICS void corner_fluxes(const PhaseGrid grid, ptrdiff_t first, float *restrict flux_x, float *restrict flux_y) {
    float cosines[CORNER_ROW], sines[CORNER_ROW];
    VECTOR_LOOP
    for (int i = 0; i < CORNER_ROW; i++) {
        Vec4 gradient = corner_gradient(grid, first + i);
        flux_x[i] = gradient.x, flux_y[i] = gradient.y, cosines[i] = gradient.z, sines[i] = gradient.w;
    }
    VECTOR_LOOP
    for (int i = 0; i < CORNER_ROW; i++) {
        Vec2 flux = corner_flux(grid, first + i, (Vec4){flux_x[i], flux_y[i], cosines[i], sines[i]});
        flux_x[i] = flux.x, flux_y[i] = flux.y;
    }
}

typedef struct Fluxes {
    float x[CORNER_ROW], y[CORNER_ROW];
} Fluxes;

static inline bool has_ice(const float *phase) {
    uint32_t any = 0;
    for (int i = 0; i < PHASE_TILE; i++)
        any |= phase[i] != 0;
    return any || phase[-1] != 0 || phase[PHASE_TILE] != 0;
}

PHYSICS void step_phase(const PhaseGrid grid, ptrdiff_t first, const Fluxes *above, const Fluxes *below) {
    float drive[PHASE_TILE];
    VECTOR_LOOP
    for (int i = 0; i < PHASE_TILE; i++)
        drive[i] = phase_drive(grid, first + i, (uint32_t)first + (uint32_t)i);
    VECTOR_LOOP
    for (int i = 0; i < PHASE_TILE; i++)
        phase_step_cell(grid, first + i, drive[i], vec2(above->x[i], above->y[i]),
                        vec2(above->x[i + 1], above->y[i + 1]), vec2(below->x[i], below->y[i]),
                        vec2(below->x[i + 1], below->y[i + 1]));
}

PHYSICS void step_heat(const PhaseGrid grid, ptrdiff_t first, Vec2 flow) {
    VECTOR_LOOP
    for (int i = 0; i < PHASE_TILE; i++)
        heat_step_cell(grid, first + i, flow);
}

// In the band, rows with no ice in or beside them only pass heat on.
void KERNEL(phase_step_tile)(const PhaseField *field, ptrdiff_t first, Vec2 flow) {
    const ptrdiff_t row = field->stride;
    const PhaseGrid grid = phase_grid(field);
    bool icy[PHASE_TILE + 2];
    for (int j = 0; j < PHASE_TILE + 2; j++)
        icy[j] = field->whole || has_ice(field->phase + first + (j - 1) * row);
    Fluxes fluxes[CORNERS];
    for (int j = 0; j < CORNERS; j++)
        if (icy[j] || icy[j + 1])
            corner_fluxes(grid, first + j * row, fluxes[j].x, fluxes[j].y);
        else
            fluxes[j] = (Fluxes){0};
    for (int j = 0; j < PHASE_TILE; j++)
        if (icy[j] || icy[j + 1] || icy[j + 2])
            step_phase(grid, first + j * row, &fluxes[j], &fluxes[j + 1]);
        else
            memset(field->next_phase + first + j * row, 0, PHASE_TILE * sizeof(float));
    for (int j = 0; j < PHASE_TILE; j++)
        step_heat(grid, first + j * row, flow);
}
