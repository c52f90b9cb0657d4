// The nonlinear shallow-water equations, by finite volumes.
#include "solvers/waves/shallow.h"

static float longest_step(Context *ctx, Waves *w) {
    (void)ctx;
    return 0.48f * w->lake->cell / waves_fastest(w);
}

static void step(Context *ctx, Waves *w, float dt) {
    WaveRow *const kernels[MOST_SWEPT_KERNELS] = {
        PICK_KERNEL(shallow_predict, w->isa), PICK_KERNEL(shallow_solve_faces, w->isa),
        PICK_KERNEL(waves_allow, w->isa),     PICK_KERNEL(waves_cut_back, w->isa),
        PICK_KERNEL(waves_move, w->isa),      PICK_KERNEL(shallow_correct, w->isa)};
    waves_sweep_rows(ctx, w, kernels, COUNT_OF(kernels), dt);
}

const WaveMethod waves_shallow = {0, SHALLOW_SCRATCH, false, 0.28f, NULL, NULL, longest_step, NULL, step};
