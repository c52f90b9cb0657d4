// Grows crystals from the edge of a 2048 x 2048 pane with the phase field, in its band or with any argument on the
// whole grid, and prints the frozen cells and the time taken.
#include <stdio.h>

#include "base/system.h"
#include "solvers/frost/phase.h"

enum { SIDE = 2048, STEPS = 2000 };

int main(int argc, char **argv) {
    Context ctx;
    Pane pane;
    PhaseField field = {0};
    (void)argv;
    context_open(&ctx);
    bool ok = pane_create(&ctx, &pane, SIDE, SIDE);
    for (size_t c = 0; ok && c < pane_cells(&pane); c++)
        pane.freezing[c] = 1;
    pane.habit = (Habit){ok ? 1.45f * pane_measure(&ctx, &pane) : 1, 1.2f};
    ok = ok && pane_sow(&ctx, &pane, (Sowing){1, 1}) && phase_open(&ctx, &field, &pane, phase_of_frost(&pane.habit));
    field.whole = argc > 1;
    double start = system_seconds();
    while (ok && field.steps < STEPS)
        phase_advance(&ctx, &field);
    if (ok)
        printf("%zu %.4f\n", phase_frozen_cells(&field), system_seconds() - start);
    else
        fprintf(stderr, "%s\n", ctx.message);
    phase_free(&field);
    pane_free(&pane);
    context_close(&ctx);
    return !ok;
}
