// From a release, in kilograms on cells, to parcels.
#include "base/random.h"
#include "solvers/avalanche/avalanche.h"

enum { MOST_ALONG_A_CELL = 12, MOST_GROWTH = 5 };

static float slope_cosine(const Relief *relief, uint32_t cell) {
    Vec2 rise = relief_gradient(relief, cell);
    return 1 / sqrtf(1 + dot2(rise, rise));
}

// Sets the scale and the spacing, and returns the volume.
static double measure(Avalanche *a, const Loads *release, double count) {
    double volume = 0, weighted = 0;
    for (const Load *load = release->items; load < release->items + release->count; load++) {
        double own = load->mass / a->density;
        volume += own, weighted += own * own * slope_cosine(&a->relief, load->cell) / relief_cell_area(&a->relief);
    }
    a->scale = volume > 0 ? (float)(weighted / volume) : 1;
    a->spacing = (float)fmax(cbrt(volume / count), 1e-4);
    a->most_parcels = (uint32_t)fmin(MOST_GROWTH * fmax(count, 1000), 1e9);
    a->stopped = false, a->peak_energy = 0;
    return volume;
}

static Vec3 on_ground(const Relief *relief, Vec2 at) {
    return at_height(relief_to_world(relief, at), relief_sample(relief, relief->ground, at));
}

bool avalanche_sow_layer(Context *ctx, Avalanche *a, const Loads *release, double count, int fewest, uint64_t key) {
    int side = (int)fmin(fmax(round(sqrt(count / fmax((double)release->count, 1))), fewest), MOST_ALONG_A_CELL);
    size_t each = (size_t)side * (size_t)side;
    measure(a, release, fmax((double)(each * release->count), 1));
    if (!ARRAY_RESERVE(ctx, &a->parcels, a->parcels.count + each * release->count))
        return false;
    for (const Load *load = release->items; load < release->items + release->count; load++)
        for (int row = 0; row < side; row++)
            for (int column = 0; column < side; column++) {
                uint64_t own = random_key(key, a->next_id);
                Vec2 within = vec2((float)column + 0.35f + 0.3f * random_unit(own, 0),
                                   (float)row + 0.35f + 0.3f * random_unit(own, 1));
                Vec2 at =
                    add2(relief_place(&a->relief, load->cell), sub2(scale2(within, 1 / (float)side), vec2(0.5f, 0.5f)));
                double mass = load->mass / (double)each;
                a->parcels.items[a->parcels.count++] =
                    (Parcel){on_ground(&a->relief, at), a->next_id++, .born = (float)mass, mass};
            }
    return true;
}

// The lattice is shortened along the mean fall line, so that it is cubic on the slope.
typedef struct Lattice {
    Vec2 origin, along, across; // the last two are its steps
    int reach[2];               // either way from the origin
} Lattice;

static Lattice lay_lattice(const Avalanche *a, const Loads *release, float spacing) {
    const Relief *relief = &a->relief;
    Vec2 rise = {0}, centre = {0};
    for (size_t i = 0; i < release->count; i++) {
        rise = lerp2(rise, relief_gradient(relief, release->items[i].cell), 1 / (float)(i + 1));
        centre = lerp2(centre, plan(relief_point(relief, release->items[i].cell)), 1 / (float)(i + 1));
    }
    Vec2 way = length2(rise) > 1e-3f ? unit2(rise) : vec2(1, 0);
    Lattice lattice = {centre, scale2(way, spacing / sqrtf(1 + dot2(rise, rise))),
                       scale2(vec2(-way.y, way.x), spacing)};
    float margin = length2(relief_cell_size(relief));
    for (size_t i = 0; i < release->count; i++) {
        Vec2 offset = sub2(plan(relief_point(relief, release->items[i].cell)), centre);
        lattice.reach[0] = (int)fmax(lattice.reach[0], (fabsf(dot2(offset, way)) + margin) / length2(lattice.along));
        lattice.reach[1] = (int)fmax(lattice.reach[1], (fabsf(cross2(offset, way)) + margin) / spacing);
    }
    return lattice;
}

// `depth` is the release's vertical depth on each cell.
static bool sow_column(Context *ctx, Avalanche *a, const float *depth, Vec2 point, float plan_area, uint64_t key) {
    const Relief *relief = &a->relief;
    uint32_t cell = relief_cell_at(relief, point);
    if (cell == NO_INDEX)
        return true;
    Vec2 at = relief_from_world(relief, point);
    Vec3 normal = unit3(at_height(scale2(relief_gradient(relief, cell), -1), 1));
    float layers = relief_sample(relief, depth, at) * plan_area / (a->spacing * square(a->spacing));
    // A thick slab ends in a clean edge. A thin one has gaps, in the measure that it lacks a whole layer.
    float chance = random_unit(key, 0), rounding = a->scale < 0.9f * a->spacing ? chance : 0.5f;
    for (int k = 0; k < (int)(layers + rounding); k++) {
        Vec3 jitter =
            vec3(random_unit(key, 1 + 2 * (uint64_t)k) - 0.5f, random_unit(key, 2 + 2 * (uint64_t)k) - 0.5f, 0);
        Vec3 position = along3(along3(on_ground(relief, at), normal, a->spacing * ((float)k + 0.5f)),
                               in_plane3(jitter, normal), 0.04f * a->spacing);
        if (relief_cell_at(relief, plan(position)) != NO_INDEX &&
            !ARRAY_PUSH(ctx, &a->parcels, (Parcel){position, a->next_id++}))
            return false;
    }
    return true;
}

bool avalanche_sow_volume(Context *ctx, Avalanche *a, const Loads *release, double count, double spacing,
                          uint64_t key) {
    double volume = measure(a, release, count);
    a->spacing = maxf(a->spacing, a->scale / (float)cbrt(fmax(count / 1000, 1))); // a small slab needs fewer
    if (!isnan(spacing))
        measure(a, release, fmax(volume, 1e-12) / pow(spacing, 3));
    if (a->scale > 0.9f * a->spacing) // whole layers
        a->spacing = a->scale / floorf(a->scale / a->spacing + 0.15f);
    float *depth = NEW(ctx, float, relief_cells(&a->relief));
    for (const Load *load = release->items; depth && load < release->items + release->count; load++)
        depth[load->cell] = (float)(load->mass / a->density / relief_cell_area(&a->relief));
    Lattice lattice = lay_lattice(a, release, a->spacing);
    float plan_area = fabsf(cross2(lattice.along, lattice.across));
    bool ok = depth != NULL;
    for (int u = -lattice.reach[0] - 1; ok && u <= lattice.reach[0]; u++)
        for (int v = -lattice.reach[1] - 1; ok && v <= lattice.reach[1]; v++)
            ok = sow_column(ctx, a, depth,
                            add2(lattice.origin,
                                 add2(scale2(lattice.along, (float)u + 0.5f), scale2(lattice.across, (float)v + 0.5f))),
                            plan_area, random_key(random_key(key, (uint64_t)u), (uint64_t)v));
    free(depth);
    if (ok && release->count && !a->parcels.count)
        ok = ARRAY_PUSH(ctx, &a->parcels,
                        (Parcel){raised(relief_point(&a->relief, release->items[0].cell), a->spacing), a->next_id++});
    for (Parcel *p = a->parcels.items; ok && p < a->parcels.items + a->parcels.count; p++) {
        p->mass = volume * a->density / (double)a->parcels.count, p->born = (float)p->mass;
        ok = ARRAY_PUSH(ctx, &a->points, mpm_point(p->position, p->velocity, p->born));
    }
    return ok;
}
