// Choosing each particle's kernel, and carrying what particles know over to the surface.
#include "meshing/metaballs.h"

#include "meshing/moments.h"

static const float REACH = 2.5f;         // spacings, within which neighbours shape a kernel
static const float FULL_WEIGHT = 14.96f; // of those in the bulk; a sheet one thick has 0.44 of it, and the top 0.72
static const size_t CROWD = 260;         // of the 422 that fill 27 cells
// A kernel's squared radii are STRETCH times its neighbours' variance, and its least.
static const float STRETCH = 5.5f;

// What the particles of a cell have on average, and their number.
typedef struct CellMean {
    Vec3 velocity;
    float foam, count;
} CellMean;

typedef struct Surfacer {
    const Metaballs *balls;
    Census census;
    Vec3 *points;    // in its order
    Blob *blobs;     // likewise, until they are listed; without volume for most
    bool *is_thin;   // likewise
    CellMean *means; // by cell
    Bulk bulk;
} Surfacer;

static Quadric inverse_of(Quadric m, float *determinant) {
    Vec3 s = m.squares, p = m.products;
    Vec3 squares = {s.y * s.z - p.x * p.x, s.z * s.x - p.y * p.y, s.x * s.y - p.z * p.z};
    Vec3 products = {p.y * p.z - s.x * p.x, p.z * p.x - s.y * p.y, p.x * p.y - s.z * p.z};
    *determinant = s.x * squares.x + p.z * products.z + p.y * products.y;
    return (Quadric){scale3(squares, 1 / *determinant), scale3(products, 1 / *determinant)};
}

// From 0 on a wall to 1 where none is within `reach`.
static float clearance(const Rays *walls, Vec3 point, float reach) {
    float least = 1;
    Hit hit;
    for (int side = 0; side < 6; side++)
        if (rays_hit(walls, point, axis_vector(side >> 1, side & 1 ? reach : -reach), least, &hit))
            least = hit.distance;
    return smoothstep(0.55f, 1, least);
}

// A thin particle shares its volume between the two kernels, and a lone one has neither. Its centre moves toward its
// neighbours' mean, but only across the sheet or thread.
static void shape_kernel(const Surfacer *s, size_t i, const Moments *m) {
    float spacing = s->balls->spacing, volume = spacing * spacing * spacing;
    float thin = smoothstep(0.62f * FULL_WEIGHT, 0.46f * FULL_WEIGHT, m->weight);
    s->bulk.particles.items[i] = (Vec4){s->points[i].x, s->points[i].y, s->points[i].z, volume};
    if (!(s->is_thin[i] = thin > 0))
        return;
    volume *= smoothstep(1.3f, 2.3f, m->weight);
    thin *= volume > 0 ? clearance(s->balls->walls, s->points[i], 2 * spacing) : 0;
    s->bulk.particles.items[i].w = (1 - thin) * volume;
    float least = square(maxf(spacing, 1.3f * s->bulk.spacing)), scale = STRETCH * square(s->census.cell), determinant;
    Quadric radii = {along3(vec3(least, least, least), m->squares, scale), scale3(m->products, scale)};
    Quadric shape =
        inverse_of((Quadric){scale3(radii.squares, 1 / least), scale3(radii.products, 1 / least)}, &determinant);
    s->blobs[i] = (Blob){along3(s->points[i], quadric_apply(&shape, m->mean), 0.9f * s->census.cell),
                         {sqrtf(radii.squares.x), sqrtf(radii.squares.y), sqrtf(radii.squares.z)},
                         {scale3(shape.squares, 1 / least), scale3(shape.products, 1 / least)},
                         thin * volume,
                         thin * volume * 315 / (64 * PI_F * least * sqrtf(least * determinant))};
}

static void shape_brick(Context *ctx, const Surfacer *s, size_t brick, InstructionSet isa) {
    const uint32_t *starts = s->census.starts.items + brick * BRICK_NODES;
    Moments *moments = NEW(ctx, Moments, starts[BRICK_NODES] - starts[0]);
    if (!moments)
        return;
    PICK_KERNEL(find_moments, isa)(&s->census, brick, s->points, CROWD, moments);
    for (size_t n = 0; n < BRICK_NODES; n++) {
        CellMean *mean = &s->means[brick * BRICK_NODES + n];
        for (uint32_t i = starts[n]; i < starts[n + 1]; i++) {
            const Metaball *ball = &s->balls->items[s->census.order.items[i]];
            shape_kernel(s, i, &moments[i - starts[0]]);
            *mean = (CellMean){add3(mean->velocity, ball->velocity), mean->foam + ball->foam, mean->count + 1};
        }
    }
    free(moments);
}

static bool shape_kernels(Context *ctx, Surfacer *s) {
    size_t count = s->balls->count;
    if (!census_take(ctx, &s->census, s->balls->items, sizeof(Metaball), count) ||
        !(s->points = NEW(ctx, Vec3, count)) || !(s->blobs = NEW(ctx, Blob, count)) ||
        !(s->is_thin = NEW(ctx, bool, count)) || !(s->means = NEW(ctx, CellMean, s->census.peopled * BRICK_NODES)) ||
        !ARRAY_RESERVE(ctx, &s->bulk.particles, count))
        return false;
    PARALLEL_FOR_MANY(ctx, 4096, count)
    for (size_t i = 0; i < count; i++)
        s->points[i] = s->balls->items[s->census.order.items[i]].position;
    InstructionSet isa = instruction_set();
    PARALLEL_FOR(ctx, 1)
    for (size_t b = 0; b < s->census.peopled; b++)
        shape_brick(ctx, s, b, isa);
    s->bulk.particles.count = count;
    for (size_t i = 0; i < count && context_running(ctx); i++)
        if (s->is_thin[i] && s->blobs[i].volume > 0)
            (void)ARRAY_PUSH(ctx, &s->bulk.blobs, s->blobs[i]);
    free(s->blobs), s->blobs = NULL;
    return context_running(ctx);
}

// A quadratic spline over the cells' sums. A flat surface has a count of about 8.
static CellMean mean_at(const Surfacer *s, Vec3 point) {
    Vec3 p = census_in_cells(&s->census, point);
    int32_t at[3] = {cell_of(p.x), cell_of(p.y), cell_of(p.z)};
    uint32_t home = bricks_node_at(&s->census.bricks, at[0], at[1], at[2]);
    float weights[3][3];
    for (int axis = 0; axis < 3; axis++) {
        float t = component(p, axis) - (float)at[axis];
        weights[axis][0] = square(1 - t), weights[axis][1] = 1 + 2 * t * (1 - t), weights[axis][2] = t * t;
    }
    CellMean sum = {.count = 1e-20f};
    for (int k = 0; k < 27 && home != NO_INDEX; k++) {
        uint32_t cell = bricks_beside(&s->census.bricks, home, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1);
        if (cell >= s->census.peopled * BRICK_NODES)
            continue;
        float w = weights[0][k % 3] * weights[1][k / 3 % 3] * weights[2][k / 9];
        const CellMean *mean = &s->means[cell];
        sum =
            (CellMean){along3(sum.velocity, mean->velocity, w), sum.foam + w * mean->foam, sum.count + w * mean->count};
    }
    return (CellMean){scale3(sum.velocity, 1 / sum.count), sum.foam / sum.count, sum.count / 8};
}

// Small lumps carry no foam.
static bool dress_vertices(Context *ctx, const Surfacer *s, BulkSurface *body) {
    Mesh *mesh = &body->mesh;
    if (!(mesh->velocities = NEW(ctx, Vec3, mesh->vertex_count)) ||
        !(mesh->colours = NEW(ctx, Vec4, mesh->vertex_count)))
        return false;
    PARALLEL_FOR(ctx, 2048)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        CellMean mean = mean_at(s, mesh->positions[v]);
        mesh->velocities[v] = mean.velocity,
        mesh->colours[v] = (Vec4){1, 1, 1, 1 - saturate(mean.foam) * smoothstep(1.5f, 5, mean.count)};
    }
    return true;
}

// A bead grows as the surface withdraws from its particle, so that neither appears at once.
static bool find_beads(Context *ctx, const Surfacer *s, const BulkField *field, LiquidSurface *surface) {
    for (size_t i = 0; i < s->balls->count; i++) {
        float share = s->is_thin[i] ? smoothstep(0.52f, 0.3f, bulk_field_at(field, s->points[i])) : 0;
        const Metaball *ball = &s->balls->items[s->census.order.items[i]];
        if (share > 0.01f &&
            !ARRAY_PUSH(ctx, &surface->beads,
                        (Bead){ball->position, ball->velocity,
                               0.62035f * s->balls->spacing * cbrtf(share * (0.1f + 2.7f * square(ball->luck))),
                               ball->luck}))
            return false;
    }
    return true;
}

static double body_volume(const Metaballs *balls, const LiquidSurface *surface) {
    double volume = (double)balls->count * pow(balls->spacing, 3);
    for (size_t b = 0; b < surface->beads.count; b++)
        volume -= 4 * PI / 3 * pow(surface->beads.items[b].radius, 3);
    return volume;
}

// Where much of the liquid is a film or spray, the body cannot swell enough, and the beads take what it lacks.
static void fatten_beads(const Metaballs *balls, LiquidSurface *surface) {
    double all = (double)balls->count * pow(balls->spacing, 3), beaded = all - body_volume(balls, surface);
    float share = smoothstep(0.01f, 0.04f, (float)(beaded / all));
    if (!(share > 0))
        return;
    float growth = cbrtf(lerpf(1, clampf((float)((all - mesh_volume(&surface->body.mesh)) / beaded), 1, 2.5f), share));
    for (size_t b = 0; b < surface->beads.count; b++)
        surface->beads.items[b].radius *= growth;
}

bool metaballs_surface(Context *ctx, const Metaballs *balls, LiquidSurface *surface) {
    Surfacer s = {balls,
                  {REACH * balls->spacing},
                  .bulk = {.walls = balls->walls,
                           .spacing = balls->spacing / balls->detail,
                           .liquid_rounds = (int)lrintf(square(balls->detail))}};
    BulkField field = {0};
    *surface = (LiquidSurface){0};
    bool ok = shape_kernels(ctx, &s) && bulk_field_build(ctx, &s.bulk, &field) &&
              bulk_march(ctx, &field, balls->walls, &surface->body) && find_beads(ctx, &s, &field, surface) &&
              bulk_finish(ctx, &field, balls->walls, body_volume(balls, surface), &surface->body) &&
              dress_vertices(ctx, &s, &surface->body);
    if (ok)
        fatten_beads(balls, surface);
    bulk_field_free(&field);
    census_free(&s.census);
    ARRAY_FREE(&s.bulk.particles);
    ARRAY_FREE(&s.bulk.blobs);
    free(s.points);
    free(s.blobs);
    free(s.is_thin);
    free(s.means);
    return ok;
}

void liquid_surface_free(LiquidSurface *surface) {
    bulk_surface_free(&surface->body);
    ARRAY_FREE(&surface->beads);
}
