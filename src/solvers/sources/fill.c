// A periodic packing is cut to the mould, and then eased off the walls.
#include "solvers/sources/fill.h"

#include "compute/parallel.h"
#include "geometry/closest.h"
#include "solvers/sources/packing.h"
#include "solvers/sources/room.h"

typedef ARRAY(Vec4) Spheres;

// The inside of a mould, less the solids that stand in it.
typedef struct Cavity {
    const Mould *mould;
    const Rays *solids;
    uint32_t container; // a closed object that is meant to be full, or NO_INDEX
} Cavity;

static bool is_in_mould(const void *mould, Vec3 point) {
    return mould_holds(mould, point);
}

static bool cavity_holds(const Cavity *cavity, Vec3 point) {
    if (!mould_holds(cavity->mould, point))
        return false;
    uint32_t solid = solid_round(cavity->solids, point);
    return solid == NO_INDEX || solid == cavity->container;
}

static bool cut_tile(Context *ctx, const Cavity *cavity, const PackingTemplate *tile, Vec3 corner, Spheres *spheres) {
    bool inside[TEMPLATE_GRAINS];
    PARALLEL_FOR(ctx, 256)
    for (int i = 0; i < TEMPLATE_GRAINS; i++) {
        Vec3 p = add3(corner, vec3(tile->spheres[i].x, tile->spheres[i].y, tile->spheres[i].z));
        inside[i] = cavity_holds(cavity, p);
    }
    for (int i = 0; i < TEMPLATE_GRAINS; i++) {
        Vec4 s = tile->spheres[i];
        if (inside[i] && !ARRAY_PUSH(ctx, spheres, (Vec4){corner.x + s.x, corner.y + s.y, corner.z + s.z, s.w}))
            return false;
    }
    return context_running(ctx);
}

static bool cut(Context *ctx, const Mould *mould, const Rays *solids, const PackingTemplate *tile, Spheres *spheres) {
    Cavity cavity = {mould, solids, solid_container(solids, mould->bounds, is_in_mould, mould)};
    Vec3 tiles = scale3(box_size(mould->bounds), 1 / tile->side);
    for (int z = 0; (float)z < tiles.z; z++)
        for (int y = 0; (float)y < tiles.y; y++)
            for (int x = 0; (float)x < tiles.x; x++)
                if (!cut_tile(ctx, &cavity, tile,
                              along3(mould->bounds.low, vec3((float)x, (float)y, (float)z), tile->side), spheres))
                    return false;
    return true;
}

// The nearest barrier gives a fence, then the nearest that is not behind that one, and so on.
static Fences fences_round(Vec3 centre, float reach, const Barriers *barriers) {
    Fences fences = {0};
    while (fences.count < MOST_FENCES) {
        Vec3 nearest = centre;
        float least = reach;
        for (size_t b = 0; b < barriers->count; b++) {
            Vec3 point = triangle_closest(barriers->items[b].corners, centre);
            float distance = length3(sub3(centre, point));
            for (int k = 0; k < fences.count; k++) {
                Vec4 plane = fences.planes[k];
                Vec3 normal = vec3(plane.x, plane.y, plane.z);
                bool behind = dot3(point, normal) - plane.w <= 0.3f * (dot3(centre, normal) - plane.w);
                distance = behind ? reach : distance;
            }
            if (distance < least)
                least = distance, nearest = point;
        }
        if (least == reach)
            break;
        Vec3 normal = unit3(sub3(centre, nearest));
        fences.planes[fences.count++] = (Vec4){normal.x, normal.y, normal.z, dot3(normal, nearest)};
    }
    return fences;
}

// A sphere that ends behind or deep in a barrier, as in a crack, gets no radius.
static bool ease_off_walls(Context *ctx, const Obstacles *obstacles, Spheres *spheres) {
    Fences *fences = NEW(ctx, Fences, spheres->count);
    Vec3 *origins = NEW(ctx, Vec3, spheres->count);
    bool ok = fences && origins;
    PARALLEL_STINTS (ctx, own, 256, ok ? spheres->count : 0) {
        Barriers barriers = {0};
        for (size_t i = own.first; i < own.end && context_running(ctx); i++) {
            Vec4 s = spheres->items[i];
            float reach = (1 + PACKING_REACH) * s.w;
            origins[i] = vec3(s.x, s.y, s.z);
            barriers.count = 0;
            if (obstacles_gather(ctx, obstacles, box_padded((Box){origins[i], origins[i]}, reach), GATHER_ALL, SIZE_MAX,
                                 &barriers))
                fences[i] = fences_round(origins[i], reach, &barriers);
        }
        ARRAY_FREE(&barriers);
    }
    ok = ok && context_running(ctx) && packing_relax(ctx, spheres->items, fences, spheres->count);
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < (ok ? spheres->count : 0); i++) {
        Vec4 *s = &spheres->items[i];
        Vec3 centre = vec3(s->x, s->y, s->z);
        bool stuck = fences[i].count && obstacles_between(obstacles, origins[i], centre, GATHER_ALL);
        for (int k = 0; k < fences[i].count; k++) {
            Vec4 plane = fences[i].planes[k];
            stuck |= dot3(centre, vec3(plane.x, plane.y, plane.z)) - plane.w < 0.98f * s->w;
        }
        s->w = stuck ? 0 : s->w;
    }
    free(fences);
    free(origins);
    return ok;
}

bool mould_fill(Context *ctx, const Mould *mould, const GrainRecipe *recipe, double packing, const Obstacles *obstacles,
                const Rays *solids, Granules *grains) {
    PackingTemplate *tile = NEW(ctx, PackingTemplate, 1);
    Spheres spheres = {0};
    bool ok = tile && packing_make_template(ctx, recipe, packing, tile) && cut(ctx, mould, solids, tile, &spheres) &&
              (!spheres.count || ease_off_walls(ctx, obstacles, &spheres));
    for (size_t i = 0; ok && i < spheres.count; i++) {
        Vec4 s = spheres.items[i];
        ok = s.w == 0 || ARRAY_PUSH(ctx, grains, recipe_grain(recipe, s.w, vec3(s.x, s.y, s.z), vec3(0, 0, 0)));
    }
    free(tile);
    ARRAY_FREE(&spheres);
    return ok;
}
