// Moving the level set. Speeds are smooth along the surface and equal across the band, so no voxel shows in it.
#include <string.h>

#include "solvers/stefan/parts.h"

static const float KEPT = 1.5f; // nearer levels are only ever shifted

static const float EDGE_REACH = 1.2f; // cells: how strongly curvature thins the boundary layer

static bool is_in_band(const Stefan *s, size_t i, size_t north, size_t up) {
    const float *l = s->ice->level + i;
    float v = l[0];
    return fabsf(v) < LEVEL_BAND || s->work[0][i] != 0 || l[-1] != v || l[1] != v || *(l - north) != v ||
           l[north] != v || *(l - up) != v || l[up] != v;
}

// Counts a layer's band, and lists it if there is room.
static size_t scan_layer(const Stefan *s, int z, uint32_t *list) {
    const Voxels *grid = &s->ice->grid;
    size_t count = 0, north = voxels_stride(grid, 1), up = voxels_stride(grid, 2);
    for (int y = 2; y < grid->size[1] - 2; y++)
        for (size_t i = voxels_index(grid, 2, y, z), end = i + north - 4; i < end; i++)
            if (is_in_band(s, i, north, up))
                list[count++] = (uint32_t)i;
    return count;
}

// Each layer is listed in its own part of `rows`.
bool surface_find_band(Context *ctx, Stefan *s) {
    const Voxels *grid = &s->ice->grid;
    size_t layer = voxels_stride(grid, 2), total = 0;
    PARALLEL_FOR(ctx, 1)
    for (int z = 2; z < grid->size[2] - 2; z++)
        s->rows[(size_t)z * layer] = (uint32_t)scan_layer(s, z, s->rows + (size_t)z * layer + 1);
    for (int z = 2; z < grid->size[2] - 2; z++)
        total += s->rows[(size_t)z * layer];
    if (!ARRAY_RESERVE(ctx, &s->band, total) || !ARRAY_RESERVE(ctx, &s->shifts, total) ||
        !ARRAY_RESERVE(ctx, &s->spare, total))
        return false;
    s->band.count = total;
    PARALLEL_STINTS (ctx, own, 8192, total)
        for (size_t z = 2, first = 0; first < own.end; first += s->rows[z++ * layer])
            for (size_t b = first > own.first ? first : own.first; b < own.end && b < first + s->rows[z * layer]; b++)
                s->shifts.items[b] = 0, s->band.items[b] = s->rows[z * layer + 1 + b - first];
    return true;
}

// Steps in the fill, each weighted by the normal's part along it, add up to the true area of any plane.
static IceFace face_at(const Icework *ice, size_t i) {
    IceFace face = {(uint32_t)i};
    float fill = level_fill(ice->level[i]), steps[3] = {0};
    for (int side = 0; side < 6; side++)
        steps[side >> 1] += maxf(fill - level_fill(ice->level[voxels_beside(&ice->grid, i, side)]), 0);
    Vec3 step = vec3(steps[0], steps[1], steps[2]), slope = voxels_slope(&ice->grid, ice->level, i);
    if (largest3(step) == 0)
        return face;
    face.normal = unit3(slope);
    Vec3 lean = length3(slope) > 0.4f ? face.normal : unit3(step);
    face.area = maxf(step.x * fabsf(lean.x) + step.y * fabsf(lean.y) + step.z * fabsf(lean.z), 1e-4f);
    return face;
}

static bool may_be_face(float level) {
    return level > -2 && level_fill(level) > 0;
}

double icework_area(const Icework *ice) {
    double area = 0;
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        area += may_be_face(ice->level[i]) ? face_at(ice, i).area : 0;
    return area * square(ice->grid.spacing);
}

float icework_lid_share(const Icework *ice) {
    const Voxels *grid = &ice->grid;
    Box bounds = icework_bounds(ice);
    double lid = 0, filled = 0, height = box_size(bounds).z / grid->spacing + 1;
    for (size_t i = 0, count = voxels_count(grid); i < count; i++) {
        IceFace face = may_be_face(ice->level[i]) ? face_at(ice, i) : (IceFace){0};
        bool is_high = voxels_to_world(grid, voxels_place(grid, i)).z > bounds.high.z - 2.5f * grid->spacing;
        lid += is_high && face.normal.z > 0.97f ? face.area : 0, filled += level_fill(ice->level[i]);
    }
    return filled > 0 ? (float)(lid * height / filled) : 1;
}

bool surface_find_faces(Context *ctx, Stefan *s) {
    s->faces.count = 0;
    if (!ARRAY_RESERVE(ctx, &s->faces, s->band.count))
        return false;
    Stint kept[MOST_STINTS];
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < MOST_STINTS; k++) {
        Stint part = stint_part(s->band.count, k);
        size_t end = part.first;
        for (size_t b = part.first; b < part.end; b++)
            if (may_be_face(s->ice->level[s->band.items[b]]))
                s->faces.items[end] = face_at(s->ice, s->band.items[b]), end += s->faces.items[end].area > 0;
        kept[k] = (Stint){part.first, end};
    }
    s->faces.count = stints_close_up(kept, s->faces.items, sizeof(IceFace));
    return true;
}

Vec3 surface_foot(const Stefan *s, size_t cell) {
    const Icework *ice = s->ice;
    Vec3 slope = voxels_slope(&ice->grid, ice->level, cell);
    return along3(voxels_place(&ice->grid, cell), slope, -ice->level[cell] / maxf(length3(slope), 0.5f));
}

// Edges and thin parts stand out of the boundary layer, and hollows lie deep in it. Curvature is measured over a cell,
// and by how far the surface falls away from its tangent plane over a tenth of the body.
float surface_prominence(const Icework *ice, Vec3 place, Vec3 normal) {
    const Voxels *grid = &ice->grid;
    Octet at = voxels_inner_octet(grid, place);
    float own = octet_sample(grid, ice->level, at), fine = 0, broad = 0;
    float reach = maxf(0.1f * ice->thickness / grid->spacing, 3);
    for (int side = 0; side < 6; side++) {
        Vec3 aside = in_plane3(axis_vector(side >> 1, side & 1 ? reach : -reach), normal);
        fine += octet_sample(grid, ice->level, (Octet){voxels_beside(grid, at.first, side), at.share}) - own;
        broad += voxels_sample(grid, ice->level, add3(place, aside)) - own;
    }
    return clampf(1 + EDGE_REACH * fine + 0.8f * broad / reach, 0.3f, 3);
}

static float shifted(const Stefan *s, size_t b, float factor) {
    float level = s->ice->level[s->band.items[b]];
    return clampf(level + factor * s->shifts.items[b], -LEVEL_BAND, LEVEL_BAND);
}

typedef struct Trial {
    const Stefan *s;
    float factor;
} Trial;

static double change_in(const void *trial, Stint part) {
    const Stefan *s = ((const Trial *)trial)->s;
    float factor = ((const Trial *)trial)->factor;
    double change = 0;
    for (size_t b = part.first; b < part.end; b++)
        if (s->shifts.items[b] != 0)
            change += level_fill(shifted(s, b, factor)) - level_fill(s->ice->level[s->band.items[b]]);
    return change;
}

float surface_fit_shifts(Context *ctx, const Stefan *s, double voxels, float most) {
    float factor = minf(1, most);
    for (int round = 0; round < 4; round++) {
        double ratio = voxels / parallel_sum(ctx, 2048, s->band.count, change_in, &(Trial){s, factor});
        if (round > 0 && isinf(ratio)) // too small a shift to change any voxel
            return factor;
        if (!(ratio > 0))
            return 0;
        float next = (float)fmin(factor * ratio, most);
        if (fabsf(next - factor) < 2e-3f * factor)
            return next;
        factor = next;
    }
    return factor;
}

static size_t fullest_neighbour(const Icework *ice, size_t i) {
    size_t best = i;
    for (int side = 0; side < 6; side++) {
        size_t other = voxels_beside(&ice->grid, i, side);
        best = ice->level[other] < ice->level[best] ? other : best;
    }
    return best;
}

// Empty voxels are filled first, from neighbours that are still as they were.
static void fill_empty_voxels(Context *ctx, Stefan *s, float factor, const float *fresh) {
    Icework *ice = s->ice;
    double latent = icework_latent(ice);
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++) {
        size_t i = s->band.items[b];
        float fill = level_fill(shifted(s, b, factor));
        if (fill == 0 || level_fill(ice->level[i]) > 0)
            continue;
        size_t other = fullest_neighbour(ice, i);
        float like = fresh ? 0 : level_fill(ice->level[other]);
        ice->heat[i] = fill * (like > 0 ? ice->heat[other] / like : -latent);
        ice->cloud[i] = like > 0 ? ice->cloud[other] : fresh ? *fresh : 0;
    }
}

void surface_shift(Context *ctx, Stefan *s, float factor, const float *fresh) {
    Icework *ice = s->ice;
    double latent = icework_latent(ice);
    fill_empty_voxels(ctx, s, factor, fresh);
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++) {
        size_t i = s->band.items[b];
        double was = level_fill(ice->level[i]), fill = level_fill(ice->level[i] = shifted(s, b, factor));
        if (was > 0 && fill != was)
            ice->heat[i] = fresh && fill > was ? ice->heat[i] - latent * (fill - was) : ice->heat[i] * fill / was;
        ice->cloud[i] = fill > 0 ? ice->cloud[i] : 0;
    }
}

// Where ice has gone, the levels that it leaves behind are raised too. No voxel's fill changes.
void surface_redistance(Context *ctx, Stefan *s, int rounds) {
    Icework *ice = s->ice;
    for (int round = 0; round < rounds; round++) {
        PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
        for (size_t b = 0; b < s->band.count; b++) {
            size_t i = s->band.items[b];
            float level = ice->level[i];
            bool is_stale = level > 0.5f && level <= KEPT && ice->level[fullest_neighbour(ice, i)] > 0.85f * level;
            s->spare.items[b] = fabsf(level) > KEPT ? level_from_neighbours(&ice->grid, ice->level, i)
                                : is_stale          ? level + 0.5f
                                                    : level;
        }
        PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
        for (size_t b = 0; b < s->band.count; b++)
            ice->level[s->band.items[b]] = s->spare.items[b];
    }
}

// Takes the heat that has melted each face, and leaves it ice again. Returns that in voxels.
static double gather_thaw(Stefan *s) {
    Icework *ice = s->ice;
    double latent = icework_latent(ice), sum = 0;
    for (IceFace *f = s->faces.items; f < s->faces.items + s->faces.count; f++) {
        double thawed = fmin(ice->heat[f->cell] / latent + level_fill(ice->level[f->cell]), 2.0 * f->area);
        thawed = thawed > 1e-9 ? thawed : 0;
        ice->heat[f->cell] -= thawed * latent, sum += thawed;
        f->thawed = (float)thawed;
        s->work[0][f->cell] = f->thawed, s->work[1][f->cell] = f->area;
    }
    return sum;
}

bool surface_recede(Context *ctx, Stefan *s) {
    Icework *ice = s->ice;
    double thawed = gather_thaw(s);
    PARALLEL_FOR(ctx, 4096)
    for (size_t b = 0; b < (thawed > 0 ? s->band.count : 0); b++) {
        size_t i = s->band.items[b];
        if (fabsf(ice->level[i]) >= LEVEL_BAND)
            continue;
        Vec3 inward = scale3(voxels_slope(&ice->grid, ice->level, i), -0.3f);
        Octet at = voxels_octet(&ice->grid, add3(surface_foot(s, i), inward));
        float area = octet_sample(&ice->grid, s->work[1], at);
        s->shifts.items[b] = area > 1e-6f ? minf(octet_sample(&ice->grid, s->work[0], at) / area, FARTHEST_SHIFT) : 0;
    }
    for (size_t f = 0; f < s->faces.count; f++)
        s->work[0][s->faces.items[f].cell] = s->work[1][s->faces.items[f].cell] = 0;
    if (thawed > 0) { // the film makes up for what earlier steps have missed
        double owed = fmin(fmax(ice->film.enthalpy / icework_latent(ice), -0.2 * thawed), 0.2 * thawed);
        surface_shift(ctx, s, surface_fit_shifts(ctx, s, -(thawed + owed), 1.5f), NULL);
        surface_redistance(ctx, s, 1);
    }
    return context_running(ctx);
}

static void smooth_layer(const float *restrict from, float *restrict to, size_t north, size_t layer) {
    for (size_t c = north; c < layer - north; c++)
        to[c] = (from[c - 1] + from[c + 1] + from[c - north] + from[c + north] + 2 * from[c]) * (1.0f / 6);
}

// The lid rises most over the deepest water, and bends smoothly. The result is in the first layer of `work[1]`.
static void find_lift(Context *ctx, Stefan *s) {
    const Icework *ice = s->ice;
    const Voxels *grid = &ice->grid;
    size_t layer = voxels_stride(grid, 2), north = voxels_stride(grid, 1);
    float *lift = s->work[1], most = 1e-3f;
    PARALLEL_FOR(ctx, 4)
    for (size_t row = 0; row < layer; row += north)
        for (size_t first = row, count = voxels_count(grid); first < count; first += layer)
            for (size_t x = 0; x < north; x++)
                if (ice->level[first + x] < 0)
                    lift[row + x] += level_fill(ice->level[first + x]) - icework_solid(ice, first + x);
    int rounds = (int)minf(square(0.16f * ice->thickness / grid->spacing), 400) / 2 + 1;
    for (int round = 0; round < rounds; round++)
        smooth_layer(lift, lift + layer, north, layer), smooth_layer(lift + layer, lift, north, layer);
    memset(lift + layer, 0, layer * sizeof *lift);
    for (size_t c = 0; c < layer; c++)
        most = maxf(most, lift[c]);
    for (size_t c = 0; c < layer; c++)
        lift[c] = 0.4f + 0.6f * lift[c] / most;
}

// The lid's new ice is really the old, pushed up by the water under it; so the front gets the heat that it seems to
// have lost. Where there is no front, all the ice does.
static void return_heat(Stefan *s) {
    Icework *ice = s->ice;
    double latent = icework_latent(ice), room = 0, owed = ice->film.enthalpy;
    for (size_t k = 0; k < s->front.count; k++)
        room += icework_solid(ice, s->front.items[k]);
    if (room > 0 && s->sums.liquid > icework_cell_volume(ice)) {
        double share = fmin(fmax(owed / (room * latent), -0.3), 0.3);
        for (size_t k = 0; k < s->front.count; k++)
            ice->heat[s->front.items[k]] += share * latent * icework_solid(ice, s->front.items[k]);
        return;
    }
    double each = owed * icework_cell_volume(ice) / (s->sums.solid + s->sums.liquid);
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        ice->heat[i] += each * level_fill(ice->level[i]);
}

bool surface_heave(Context *ctx, Stefan *s) {
    Icework *ice = s->ice;
    const Voxels *grid = &ice->grid;
    double voxels = ice->film.water / (ice->density * icework_cell_volume(ice));
    if (fabs(ice->film.water) + fabs(ice->film.enthalpy) / FUSION_HEAT < 1e-5 * s->sums.water || s->sums.water == 0)
        return true;
    find_lift(ctx, s);
    size_t layer = voxels_stride(grid, 2), ceiling = voxels_index(grid, 0, 0, grid->size[2] - ICE_MARGIN + 1);
    PARALLEL_FOR_MANY(ctx, 1024, s->band.count)
    for (size_t b = 0; b < s->band.count; b++) {
        size_t i = s->band.items[b];
        float upward = voxels_slope(grid, ice->level, i).z;
        float rise = lerpf(maxf(upward, 0) * s->work[1][i % layer], smoothstep(-0.95f, -0.7f, upward), ice->swelling);
        if (fabsf(ice->level[i]) < LEVEL_BAND && i < ceiling && voxels_hold(grid, voxels_place(grid, i), 3))
            s->shifts.items[b] = (voxels > 0 ? -FARTHEST_SHIFT : FARTHEST_SHIFT) * rise;
    }
    for (size_t c = 0; c < layer; c++)
        s->work[1][c] = 0;
    surface_shift(ctx, s, surface_fit_shifts(ctx, s, voxels, 1), NULL);
    surface_redistance(ctx, s, 1);
    stefan_settle_books(ctx, s, 0);
    return_heat(s);
    stefan_settle_books(ctx, s, 0);
    return context_running(ctx);
}
