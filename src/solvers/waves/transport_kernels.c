// Moving water by the flows over the faces, without overdrawing a cell.
#include "solvers/waves/parts.h"

void KERNEL(waves_allow)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    VECTOR_LOOP
    for (size_t c = reach->first; c < reach->end; c++)
        water_allow(grid, c, dt);
}

void KERNEL(waves_cut_back)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    (void)dt;
    VECTOR_LOOP
    for (size_t c = reach->first; c < reach->end; c++)
        water_cut_back(grid, c);
}

void KERNEL(waves_move)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    const double rain = w->setup.rain * dt;
    const uint8_t *voids = (const uint8_t *)w->lake->voids;
    const size_t first = reach->first, end = reach->end;
    VECTOR_LOOP
    for (size_t c = first; c < end; c++)
        water_move(grid, c, dt, rain);
    for (const uint8_t *at = voids + first; (at = memchr(at, 1, (size_t)(voids + end - at))); at++)
        reach->lost += water_lose(grid, (size_t)(at - voids), rain);
}

void KERNEL(waves_centre)(const Waves *w, Reach *reach, float dt) {
    const float *east = w->flows[0], *north = w->flows[1], *south = north - w->columns, *depth = w->depth;
    float *u = w->lake->velocity[0], *v = w->lake->velocity[1], most = w->lake->cell / dt, fastest = 0, flowing = 0;
    PRAGMA(omp simd reduction(max : fastest, flowing))
    for (size_t c = reach->first; c < reach->end; c++) {
        float half = depth[c] > 0 ? 0.5f / (depth[c] + 1e-30f) : 0, wave = sqrtf(G * depth[c]);
        float limit = minf(most, 8 * wave); // a cell that is nearly dry says little of its speed
        u[c] = clampf((east[c - 1] + east[c]) * half, -limit, limit);
        v[c] = clampf((south[c] + north[c]) * half, -limit, limit);
        float speed = maxf(fabsf(u[c]), fabsf(v[c]));
        flowing = maxf(flowing, speed), fastest = maxf(fastest, speed + wave);
    }
    reach->fastest = fastest, reach->flowing = flowing;
}
