// Flakes of many crystals, and sums over the store.
#include "base/random.h"
#include "solvers/crystal/crystal.h"

// As Moeslund and others (2005) lay out their triangles: in shells, each piece touching one of the shell within, and
// four times as many in wet snow.
enum { SHELLS = 4, DRY_PIECES = 10, WET_PIECES = 40 };

bool snowflakes_aggregate(Context *ctx, Snowflakes *store, uint32_t flake, uint32_t first, uint32_t kinds, bool is_wet,
                          uint64_t key) {
    size_t inner = store->members.count, count = 1;
    for (int shell = 0; shell <= SHELLS; shell++) {
        size_t start = store->members.count, pieces = shell == 0 ? 1 : is_wet ? WET_PIECES : DRY_PIECES;
        for (size_t k = 0; k < pieces; k++) {
            uint64_t own = random_key(key, store->members.count - inner + 1000 * (uint64_t)shell);
            Vec3 base = shell ? store->members.items[inner + k % count].position : vec3(0, 0, 0);
            Vec3 out = shell > 1 ? unit3(along3(random_way(own, 0), unit3(base), 1.1f)) : random_way(own, 0);
            Vec3 axis = unit3(cross3(out, random_way(own, 2)));
            uint32_t kind = first + (uint32_t)(random_key(own, 21) % kinds);
            float size = lerpf(0.18f, 0.3f, random_unit(own, 22));
            // It reaches back to the middle of that piece, with an arm or along its column.
            Member member = {flake,
                             kind,
                             along3(base, out, shell ? 0.85f * size : 0),
                             {scale3(out, size), scale3(cross3(axis, out), size), scale3(axis, size)}};
            if (!store->crystals.items[kind].radius)
                member.axes[2] = member.axes[0], member.axes[0] = scale3(axis, -size);
            if (!ARRAY_PUSH(ctx, &store->members, member))
                return false;
        }
        inner = start, count = pieces;
    }
    return true;
}

double snowflakes_volume(const Snowflakes *store) {
    double volume = 0;
    for (uint32_t c = 0; c < store->crystals.count; c++) {
        double cubes = 0;
        for (size_t k = 0; k < store->members.count; k++) {
            const Member *m = &store->members.items[k];
            cubes += m->crystal == c
                         ? pow((double)length3(m->axes[0]) * length3(store->flakes.items[m->flake].axes[0]), 3)
                         : 0;
        }
        volume += cubes * crystal_volume(&store->crystals.items[c]);
    }
    return volume;
}

void snowflakes_free(Snowflakes *store) {
    for (size_t c = 0; c < store->crystals.count; c++)
        free(store->crystals.items[c].heights);
    ARRAY_FREE(&store->crystals);
    ARRAY_FREE(&store->members);
    ARRAY_FREE(&store->flakes);
    *store = (Snowflakes){0};
}
