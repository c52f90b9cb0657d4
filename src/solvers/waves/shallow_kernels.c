// The method `shallow` over a row's reach.
#include "solvers/waves/shallow.h"

void KERNEL(shallow_predict)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    VECTOR_LOOP
    for (size_t c = reach->first; c < reach->end; c++)
        shallow_predict_cell(grid, c, dt);
}

void KERNEL(shallow_solve_faces)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    (void)dt;
    VECTOR_LOOP
    for (size_t c = reach->first; c < reach->end; c++)
        shallow_solve_face(grid, c, 0);
    VECTOR_LOOP
    for (size_t c = reach->first; c < reach->end; c++)
        shallow_solve_face(grid, c, 1);
}

void KERNEL(shallow_correct)(const Waves *w, Reach *reach, float dt) {
    const WaveGrid grid = waves_grid(w);
    float fastest = 0, flowing = 0;
    PRAGMA(omp simd reduction(max : fastest, flowing))
    for (size_t c = reach->first; c < reach->end; c++) {
        float speed = shallow_correct_cell(grid, c, dt);
        flowing = maxf(flowing, speed), fastest = maxf(fastest, speed + sqrtf(G * grid.depth[c]));
    }
    reach->fastest = fastest, reach->flowing = flowing;
}
