// Where crystals start: along a pane's edge, in its scratches, and where a picture says.
#include "base/random.h"
#include "compute/parallel.h"
#include "solvers/frost/pane.h"

static const float EDGE_GAP = 0.11f, SCRATCH_GAP = 0.012f, PICTURE_GAP = 0.03f; // between nuclei, in lengths of a fern

static float inset_at(const Pane *pane, Vec2 at) {
    size_t cell = pane_cell_at(pane, at);
    return cell == SIZE_MAX ? 0 : pane->inset[cell];
}

static float inward_heading(const Pane *pane, Vec2 at) {
    return atan2f(inset_at(pane, vec2(at.x, at.y + 3)) - inset_at(pane, vec2(at.x, at.y - 3)),
                  inset_at(pane, vec2(at.x + 3, at.y)) - inset_at(pane, vec2(at.x - 3, at.y)));
}

// The edge is that of the ground on which ice can grow, so a painted shape starts from its outline. Cold air sinks
// along a window, so its foot has the strongest ferns.
static bool sow_cells(Context *ctx, Pane *pane, Sowing sowing) {
    float length = pane->habit.length, spacing = maxf(PICTURE_GAP * length, 3);
    for (int y = 0; y < pane->height; y++)
        for (int x = 0; x < pane->width; x++) {
            size_t cell = pane_cell(pane, x, y);
            bool on_edge = pane->inset[cell] > 1.5f && pane->inset[cell] <= 2.5f;
            float by_edge = on_edge ? sowing.edges / (EDGE_GAP * length) : 0;
            float by_picture = sowing.picture && pane->inset[cell] > 0 ? sowing.picture[cell] / square(spacing) : 0;
            if (by_edge + by_picture == 0)
                continue;
            uint64_t key = random_key(pane->key, cell);
            Vec2 at = vec2((float)x + 0.5f, (float)y + 0.5f);
            float luck = random_unit(key, 0), turn = 2 * random_unit(key, 1) - 1, low = at.y / (float)pane->height;
            if (luck >= by_edge + by_picture)
                continue;
            Nucleus nucleus = {at, luck < by_edge ? inward_heading(pane, at) + 1.1f * turn : PI_F * turn,
                               lerpf(0.1f, 0.65f + 0.55f * low, random_unit(key, 2))};
            nucleus.delay = luck < by_edge ? saturate(1 - nucleus.vigour) : 0;
            if (!ARRAY_PUSH(ctx, &pane->nuclei, nucleus))
                return false;
        }
    return true;
}

// An arc, from which short ferns leave on both sides.
static bool scratch(Context *ctx, Pane *pane, uint64_t key) {
    float length = pane->habit.length, gap = maxf(SCRATCH_GAP * length, 3);
    float heading = 2 * PI_F * random_unit(key, 0), bend = (random_unit(key, 1) - 0.5f) * 2 * gap / length;
    Vec2 at = vec2(random_unit(key, 2) * (float)pane->width, random_unit(key, 3) * (float)pane->height);
    for (int k = (int)((0.15f + 0.3f * random_unit(key, 4)) * length / gap); k >= 0; k--) {
        uint64_t own = random_key(key, 5 + (uint64_t)k);
        Nucleus nucleus = {at, heading + (k % 2 ? 1.0f : -1.0f) * (0.8f + 0.4f * random_unit(own, 0)),
                           0.1f + 0.5f * powf(random_unit(own, 1), 6)};
        nucleus.delay = 1 - nucleus.vigour;
        if (inset_at(pane, at) > 1 && !ARRAY_PUSH(ctx, &pane->nuclei, nucleus))
            return false;
        at = add2(at, scale2(heading_vector(heading), gap));
        heading += bend;
    }
    return true;
}

float pane_measure(const Context *ctx, Pane *pane) {
    PARALLEL_FOR_MANY(ctx, PANE_STINT, pane_cells(pane))
    for (size_t c = 0; c < pane_cells(pane); c++)
        pane->inset[c] = pane->freezing[c] > 0 ? NEVER : 0;
    pane_spread_distances(pane, pane->inset);
    return pane_greatest(ctx, pane, pane->inset);
}

bool pane_sow(Context *ctx, Pane *pane, Sowing sowing) {
    bool ok = sow_cells(ctx, pane, sowing);
    for (int s = 0; ok && s < sowing.scratches; s++)
        ok = scratch(ctx, pane, random_key(~pane->key, (uint64_t)s));
    return ok;
}
