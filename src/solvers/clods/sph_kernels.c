// Straining SPH particles by their neighbours' velocities.
#define NARROWER
#include "solvers/clods/sph.h"
#include "solvers/mpm/strain.h"

void KERNEL(snow_sph_strain)(const LiquidSolver *s, size_t brick, const Quad *velocities, float dt) {
    const Solid *solid = &engine_of(s)->snow->solid.solid;
    uint32_t end = s->census.starts.items[(brick + 1) * BRICK_NODES];
    for (uint32_t first = s->census.starts.items[brick * BRICK_NODES]; first < end; first += BATCH) {
        Set sets[SETS];
        uint32_t count = end - first < BATCH ? end - first : BATCH;
        for (uint32_t k = 0; k < count; k++) {
            Quad *found = sets[k / WIDTH].found[k % WIDTH];
            sets[k / WIDTH].points[k % WIDTH] = point_of(s, first + k);
            sph_slopes(s, brick, first + k, velocities, found + 1);
            found[0] = work_array(s, CORRECTION)[(size_t)3 * (first + k)];
            for (int axis = 1; axis <= 3; axis++)
                found[axis] *= is_pinned(s, first + k) ? (Quad){0} : (Quad){1, 1, 1, 0};
            for (int axis = 0; axis < 3; axis++)
                s->liquid->motes.items[first + k].affine[axis] =
                    scale3(vec3(found[1][axis], found[2][axis], found[3][axis]), 1 / s->liquid->spacing);
        }
        strain_batch(solid, sets, count, dt, 1 / s->liquid->spacing);
    }
}
