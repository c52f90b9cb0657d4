// Stomakhin's semi-implicit step: (M + dt^2 K) v = M v*, by conjugate gradients without a matrix.
//
// K is Hooke's, with each point's hardened moduli. Every tile has its own copy of the vectors, and weighs its nodes by
// the mass that it gave them, so that sums count each node once.
#include "solvers/mpm/parts.h"
#include "solvers/rigid/resistance.h"

static const double TOLERANCE = 0.03; // of the first residual
enum { MOST_ITERATIONS = 40 };

// The last lane of a solution is the node's mass, and that of a residual the tile's share of it.
#define FOR_SLOTS(tile, slot)                                                                                          \
    for (size_t slot = 0; (slot) < tile_fields(tile) * NODES; (slot)++) // NOLINT(bugprone-macro-parentheses)

static float dot_quads(Quad a, Quad b) {
    return dot3(quad_xyz(a), quad_xyz(b));
}

static double total(const Mpm *mpm) {
    double sum = 0;
    for (size_t a = 0; a < mpm->active.count; a++)
        sum += active_tile(mpm, a)->sum;
    return sum;
}

static void begin(const Mpm *mpm, Tile *tile) {
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++) {
        uint32_t point = mpm->order.items[rank];
        mpm->hardness.items[point] = solid_hardness(mpm->setup.solid, mpm->points[point].memory);
    }
    FOR_SLOTS(tile, slot) {
        tile_plane(tile, PLANE_TRIAL)[slot] = tile_plane(tile, PLANE_SOLUTION)[slot] = tile->taken[slot];
        tile_plane(tile, PLANE_RESIDUAL)[slot] = (Quad){0, 0, 0, tile->given[slot][3]};
        if (tile_is_pinned(tile, slot) || !(tile->given[slot][3] > LEAST_MASS))
            tile_plane(tile, PLANE_FILTER)[slot] = (Quad){0, 0, 0, 1};
    }
    PICK_KERNEL(mpm_probe, mpm->isa)(mpm, tile);
}

// Leaves in `taken` the system's product with the trial, or at first the residual.
static void multiply(const Mpm *mpm, Tile *tile, bool is_first) {
    const Quad *trial = tile_plane(tile, PLANE_TRIAL), *filter = tile_plane(tile, PLANE_FILTER);
    const Quad *solution = tile_plane(tile, PLANE_SOLUTION), *residual = tile_plane(tile, PLANE_RESIDUAL);
    float sum = 0;
    PICK_KERNEL(mpm_sum_shares, mpm->isa)(mpm, tile);
    FOR_SLOTS(tile, slot) {
        Quad change = filter[slot][3] > 0 ? (Quad){0} : filtered(tile->taken[slot] / solution[slot][3], filter[slot]);
        tile->taken[slot] = is_first ? change : trial[slot] - change;
        sum += residual[slot][3] * dot_quads(trial[slot], tile->taken[slot]);
    }
    tile->sum = sum;
}

static void descend(Tile *tile, float along_trial, float along_product) {
    Quad *solution = tile_plane(tile, PLANE_SOLUTION), *residual = tile_plane(tile, PLANE_RESIDUAL);
    const Quad xyz = {1, 1, 1, 0};
    float sum = 0;
    FOR_SLOTS(tile, slot) {
        solution[slot] += along_trial * xyz * tile_plane(tile, PLANE_TRIAL)[slot];
        residual[slot] += along_product * xyz * tile->taken[slot];
        sum += residual[slot][3] * dot_quads(residual[slot], residual[slot]);
    }
    tile->sum = sum;
}

static void turn(const Mpm *mpm, Tile *tile, float kept) {
    Quad *trial = tile_plane(tile, PLANE_TRIAL);
    FOR_SLOTS(tile, slot)
    trial[slot] = (tile_plane(tile, PLANE_RESIDUAL)[slot] + kept * trial[slot]) * (Quad){1, 1, 1, 0};
    PICK_KERNEL(mpm_probe, mpm->isa)(mpm, tile);
}

static void finish(Tile *tile) {
    float fastest = 0;
    FOR_SLOTS(tile, slot) {
        Quad velocity = tile->taken[slot] = tile_plane(tile, PLANE_SOLUTION)[slot];
        tile->given[slot][3] = tile_plane(tile, PLANE_RESIDUAL)[slot][3];
        fastest = dot_quads(velocity, velocity) < INFINITY ? maxf(fastest, dot_quads(velocity, velocity)) : INFINITY;
    }
    tile->fastest = sqrtf(fastest);
}

bool mpm_solve_implicit(Context *ctx, Mpm *mpm) {
    if (!ARRAY_RESERVE(ctx, &mpm->hardness, mpm->count))
        return false;
    FOR_TILES(ctx, mpm, a)
    begin(mpm, active_tile(mpm, a));
    FOR_TILES(ctx, mpm, a) {
        multiply(mpm, active_tile(mpm, a), true);
        descend(active_tile(mpm, a), 0, 1);
    }
    double error = total(mpm), enough = TOLERANCE * TOLERANCE * error, before = INFINITY;
    for (int k = 0; k < MOST_ITERATIONS && error > enough && error > 1e-20; k++, mpm->tally.iterations++) {
        FOR_TILES(ctx, mpm, a)
        turn(mpm, active_tile(mpm, a), (float)(error / before));
        FOR_TILES(ctx, mpm, a)
        multiply(mpm, active_tile(mpm, a), false);
        float length = (float)(error / total(mpm));
        FOR_TILES(ctx, mpm, a)
        descend(active_tile(mpm, a), length, -length);
        before = error, error = total(mpm);
    }
    FOR_TILES(ctx, mpm, a)
    finish(active_tile(mpm, a));
    return true;
}
