// Between particles and the staggered grid, by way of a tile that holds one brick and a cell all round it.
//
// A particle near a wall leaves out the faces behind it, and takes a wall that cuts a face to be slippery.
#include "solvers/liquid/grid.h"

#include <string.h>

enum { TILE = BRICK_SIDE + 2, TILE_NODES = TILE * TILE * TILE, CENTRES = 3 };
static const int CORNERS[8] = {
    0, 1, TILE, TILE + 1, TILE *TILE, TILE *TILE + 1, TILE *TILE + TILE, TILE *TILE + TILE + 1};
static const float THIN_KEPT = 0.6f; // sheets keep less of their particles' own motion, or they would fray at once
#define CORNER_X ((Wide){0, 1, 0, 1, 0, 1, 0, 1})
#define CORNER_Y ((Wide){0, 0, 1, 1, 0, 0, 1, 1})
#define CORNER_Z ((Wide){0, 0, 0, 0, 1, 1, 1, 1})

// The eight faces of one axis round a particle, or the eight centres.
typedef struct Octet {
    int first;
    Vec3 share; // of the way from the first to the last
} Octet;

// `at` is in cells from the brick's corner.
WIDE_INLINE Octet octet_at(Vec3 at, int axis) {
    Vec3 p = add3(at, vec3(axis == 0 ? 1 : 0.5f, axis == 1 ? 1 : 0.5f, axis == 2 ? 1 : 0.5f));
    int x = (int)p.x, y = (int)p.y, z = (int)p.z;
    return (Octet){x + TILE * (y + TILE * z), sub3(p, vec3((float)x, (float)y, (float)z))};
}

WIDE_INLINE Vec3 place_in(const Census *census, size_t brick, Vec3 position) {
    Vec3 at = sub3(census_in_cells(census, position), brick_origin(census->bricks.items[brick].at));
    return min3(at, vec3(7.99999f, 7.99999f, 7.99999f));
}

// The same for a batch of particles.
typedef struct WideOctets {
    WideMask cells, firsts[CENTRES + 1];
    Wide shares[2][3]; // between centres, and between faces, along each axis
} WideOctets;

WIDE_INLINE WideOctets octets_at(const Census *census, size_t brick, const Mote *motes, uint32_t count) {
#define PLACE(k) (*(const Quad *)&motes[(k) < count ? (k) : 0].position)
    Wide3 places = WIDE_GATHER(PLACE).xyz;
    const Wide along[3] = {places.x, places.y, places.z};
    Vec3 origin = brick_origin(census->bricks.items[brick].at);
    WideOctets o = {0};
    WideMask steps[3];
    for (int axis = 0, stride = 1; axis < 3; axis++, stride *= TILE) {
        Wide at = wide_min(along[axis] * (1 / census->cell) - CENSUS_OFFSET - component(origin, axis), wide(7.99999f));
        WideMask cell = __builtin_convertvector(at, WideMask), centre = __builtin_convertvector(at + 0.5f, WideMask);
        o.shares[0][axis] = at + 0.5f - __builtin_convertvector(centre, Wide);
        o.shares[1][axis] = at - __builtin_convertvector(cell, Wide);
        o.cells += cell << 3 * axis, o.firsts[CENTRES] += centre * stride, steps[axis] = (cell + 1 - centre) * stride;
    }
    for (int axis = 0; axis < 3; axis++)
        o.firsts[axis] = o.firsts[CENTRES] + steps[axis];
    return o;
}

WIDE_INLINE Octet octet_of_lane(const WideOctets *o, uint32_t k, int axis) {
    return (Octet){o->firsts[axis][k],
                   {o->shares[axis == 0][0][k], o->shares[axis == 1][1][k], o->shares[axis == 2][2][k]}};
}

WIDE_INLINE Wide3 offsets_of(Octet o) {
    return (Wide3){CORNER_X - o.share.x, CORNER_Y - o.share.y, CORNER_Z - o.share.z};
}

WIDE_INLINE Wide wide_abs(Wide a) {
    return (Wide)((WideMask)a & INT32_MAX);
}

WIDE_INLINE Wide weights_of(Wide3 offsets, const Touch *touches, int count, float cell) {
    Wide weights = (1 - wide_abs(offsets.x)) * (1 - wide_abs(offsets.y)) * (1 - wide_abs(offsets.z));
    for (int k = 0; k < count; k++) {
        Vec3 n = touches[k].normal;
        weights =
            wide_where(offsets.x * n.x + offsets.y * n.y + offsets.z * n.z > -touches[k].distance / cell, weights);
    }
    return weights;
}

#define FOR_TILE(s, brick, t, node)                                                                                    \
    for (int z = (s)->census.occupied.items[brick].low[2] - 1; z <= (s)->census.occupied.items[brick].high[2] + 1;     \
         z++)                                                                                                          \
        for (int y = (s)->census.occupied.items[brick].low[1] - 1; y <= (s)->census.occupied.items[brick].high[1] + 1; \
             y++)                                                                                                      \
            for (int x = (s)->census.occupied.items[brick].low[0] - 1;                                                 \
                 x <= (s)->census.occupied.items[brick].high[0] + 1 &&                                                 \
                 ((t) = x + 1 + TILE * (y + 1 + TILE * (z + 1)),                                                       \
                 (node) = &(s)->grid->nodes.items[bricks_node(&(s)->census.bricks, brick, x, y, z)], true);            \
                 x++)

static void spread_batch(const LiquidSolver *s, size_t brick, uint32_t first, uint32_t count,
                         float (*tile)[TILE_NODES][2]) {
    float cell = s->census.cell;
    WideOctets octets = octets_at(&s->census, brick, s->liquid->motes.items + first, count);
    for (uint32_t i = first; i < first + count; i++) {
        const Mote *mote = &s->liquid->motes.items[i];
        const Touch *touches = touches_of(s, brick, i);
#pragma GCC unroll 4
        for (int axis = 0; axis <= CENTRES; axis++) {
            Octet o = octet_of_lane(&octets, i - first, axis);
            Wide3 offsets = offsets_of(o);
            Wide weights = weights_of(offsets, touches, touches ? s->ties.items[i].touches : 0, cell), values = {0};
            if (axis == CENTRES && touches)
                weights /= 1e-6f + (weights[0] + weights[1] + weights[2] + weights[3]) +
                           (weights[4] + weights[5] + weights[6] + weights[7]);
            if (axis < CENTRES) {
                Vec3 slope = scale3(mote->affine[axis], cell);
                values = weights * (component(mote->velocity, axis) + offsets.x * slope.x + offsets.y * slope.y +
                                    offsets.z * slope.z);
            }
            for (int k = 0; k < 8; k += 2)
                *(Quad *)tile[axis][o.first + CORNERS[k]] +=
                    (Quad){values[k], weights[k], values[k + 1], weights[k + 1]};
        }
    }
}

void KERNEL(flip_spread)(const LiquidSolver *s, size_t brick, float dt) {
    float tile[CENTRES + 1][TILE_NODES][2];
    GridNode *node;
    int t;
    (void)dt;
    memset(tile, 0, sizeof tile);
    uint32_t end = s->census.starts.items[(brick + 1) * BRICK_NODES];
    for (uint32_t first = s->census.starts.items[brick * BRICK_NODES]; first < end; first += WIDTH)
        spread_batch(s, brick, first, end - first < WIDTH ? end - first : WIDTH, tile);
    FOR_TILE(s, brick, t, node) {
        for (int axis = 0; axis < 3; axis++)
            node->faces[axis] += (Quad){tile[axis][t][0], 0, 0, tile[axis][t][1]};
        node->fill += 0.125f * tile[CENTRES][t][1];
    }
}

// In a tile, the last lane of a face is 1 if it is a wall, and 0 if not.
typedef Quad Faces[3][8];

// Only thin liquid leaves a wall freely. In the bulk that would be a ratchet, which empties the layer beside it.
static void slip_along(const LiquidSolver *s, const Mote *mote, const Touch *touches, int count, const Octet octets[3],
                       float fill, float dt, Faces faces) {
    Quad means[3];
    Wide weights[3];
    for (int axis = 0; axis < 3; axis++) {
        float own = component(mote->velocity, axis);
        Quad sum = 1e-4f * (Quad){own + dt * component(s->setup.gravity, axis), own, 0, 1};
        Wide3 offsets = offsets_of(octets[axis]);
        weights[axis] = weights_of(offsets, touches, count, s->census.cell);
        for (int k = 0; k < 8; k++)
            sum += weights[axis][k] * (1 - faces[axis][k][MASS]) * (faces[axis][k] + (Quad){0, 0, 0, 1});
        means[axis] = sum / sum[MASS];
    }
    Quad slid[3] = {means[0], means[1], means[2]};
    for (const Touch *t = touches; t < touches + count; t++) {
        Quad into = slid[0] * t->normal.x + slid[1] * t->normal.y + slid[2] * t->normal.z;
        float held = smoothstep(0.6f, 0.9f, fill);
        into -= (Quad){1, 1, 0, 0} * dot3(t->velocity, t->normal);
        into = (Quad){minf(into[NOW], held * into[NOW]), minf(into[BEFORE], held * into[BEFORE]),
                      minf(into[SHIFT], held * into[SHIFT]), 0};
        for (int axis = 0; axis < 3; axis++)
            slid[axis] -= into * component(t->normal, axis);
    }
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < 8; k++)
            faces[axis][k] = faces[axis][k][MASS] > 0 ? slid[axis]
                             : weights[axis][k] > 0   ? faces[axis][k]
                                                      : means[axis];
}

// What a particle reads from the grid: for each axis the lanes of a face, and the gradient of NOW for each cell.
typedef struct Reading {
    Quad got[3], slopes[3];
    float fill;
} Reading;

WIDE_INLINE Quad half_of(Wide a, int half) {
    return half ? (Quad){a[4], a[5], a[6], a[7]} : (Quad){a[0], a[1], a[2], a[3]};
}

// Trilinear. Faces lie side by side along x, and a stride apart along y and z.
WIDE_INLINE Quad blend(const Quad *faces, ptrdiff_t y_stride, ptrdiff_t z_stride, Vec3 t, Quad *slope) {
#define PAIR(k) (*(const Wide *)(faces + (k)))
    Wide near_rise = PAIR(z_stride) - PAIR(0), far_rise = PAIR(y_stride + z_stride) - PAIR(y_stride);
    Wide near = PAIR(0) + t.z * near_rise, across = PAIR(y_stride) + t.z * far_rise - near;
#undef PAIR
    Wide ends = near + t.y * across, rise = near_rise + t.y * (far_rise - near_rise);
    Wide others = {across[0], rise[0], across[1], rise[1], across[4], rise[4], across[5], rise[5]};
    Quad along = half_of(ends, 1) - half_of(ends, 0);
    Quad other = half_of(others, 0) + t.x * (half_of(others, 1) - half_of(others, 0));
    *slope = (Quad){along[0], other[0], other[1], other[1]};
    return half_of(ends, 0) + t.x * along;
}

static void read_by_wall(const LiquidSolver *s, size_t brick, uint32_t i, const Quad (*tile)[TILE_NODES], float dt,
                         Reading *reading) {
    const Mote *mote = &s->liquid->motes.items[i];
    Vec3 at = place_in(&s->census, brick, mote->position);
    const Octet octets[3] = {octet_at(at, 0), octet_at(at, 1), octet_at(at, 2)};
    Faces faces;
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < 8; k++)
            faces[axis][k] = tile[axis][octets[axis].first + CORNERS[k]];
    slip_along(s, mote, touches_of(s, brick, i), s->ties.items[i].touches, octets, reading->fill, dt, faces);
    for (int axis = 0; axis < 3; axis++)
        reading->got[axis] = blend(faces[axis], 2, 4, octets[axis].share, &reading->slopes[axis]);
}

// Air is drawn under where the surface is sheared fast, as in Ihmsen and others' trapped-air potential.
static uint8_t aerate(const LiquidSolver *s, Mote *mote, float fill, float speed, float dt) {
    const Vec3 *g = mote->affine;
    float shear =
        s->census.cell * sqrtf(square(g[0].x) + square(g[1].y) + square(g[2].z) +
                               0.5f * (square(g[0].y + g[1].x) + square(g[0].z + g[2].x) + square(g[1].z + g[2].y)));
    float stir = s->setup.white_water * smoothstep(0.35f, 1.4f, shear) * smoothstep(0.5f, 2, speed) *
                 smoothstep(0.9f, 0.6f, fill) * smoothstep(0.15f, 0.4f, fill);
    mote->froth = minf(mote->froth + 6 * stir * dt, 1);
    return stir > 0 ? (uint8_t)minf(60 * stir * dt + random_unit(s->moment, (uint64_t)mote->id), 20) : 0;
}

// The shares of a particle's own motion, and of its froth, that last for a step.
typedef struct Lasting {
    float motion, froth;
} Lasting;

WIDE_INLINE void follow(const LiquidSolver *s, size_t brick, uint32_t i, const Reading *reading, Lasting kept,
                        float dt) {
    Mote *mote = &s->liquid->motes.items[i];
    const Touch *touches = touches_of(s, brick, i);
    const Quad *got = reading->got;
    float cell = s->census.cell, fill = reading->fill;
    Quad slopes[3] = {reading->slopes[0] * (1 / cell), reading->slopes[1] * (1 / cell),
                      reading->slopes[2] * (1 / cell)};
    for (int axis = 0; axis < 3; axis++)
        mote->affine[axis] = quad_xyz(slopes[axis]);
    Vec3 now = vec3(got[0][NOW], got[1][NOW], got[2][NOW]),
         before = vec3(got[0][BEFORE], got[1][BEFORE], got[2][BEFORE]);
    float own = fill < 0.8f ? kept.motion * lerpf(THIN_KEPT, 1, smoothstep(0.3f, 0.8f, fill)) : kept.motion;
    mote->velocity = along3(now, sub3(mote->velocity, before), touches ? minf(own, THIN_KEPT) : own);
    // A step of second order, unless the flow turns too fast for that.
    Vec3 turn = vec3(dot3(quad_xyz(slopes[0]), now), dot3(quad_xyz(slopes[1]), now), dot3(quad_xyz(slopes[2]), now));
    turn = scale3(turn, 0.5f * dt);
    Vec3 course = add3(now, turn);
    if (__builtin_expect(dot3(turn, turn) > 0.16f * dot3(now, now), 0))
        course = along3(now, unit3(turn), 0.4f * length3(now));
    if (touches && fill < 0.8f) {
        Vec3 change = sub3(clung(s, touches, mote->velocity, smoothstep(0.8f, 0.4f, fill), dt), mote->velocity);
        mote->velocity = add3(mote->velocity, change), course = add3(course, change);
    }
    s->moves.items[i] = along3(scale3(course, dt), vec3(got[0][SHIFT], got[1][SHIFT], got[2][SHIFT]), cell);
    mote->froth = mote->froth > 1e-3f ? mote->froth * (fill < 0.3f ? square(square(kept.froth)) : kept.froth) : 0;
    s->grid->fizz.items[i] = fill < 0.9f && s->setup.white_water > 0 ? aerate(s, mote, fill, length3(now), dt) : 0;
}

// Particles go through each stage in a batch, so that the processor works on several at once.
void KERNEL(flip_gather)(const LiquidSolver *s, size_t brick, float dt) {
    Quad tile[3][TILE_NODES];
    const GridNode *node, *own = s->grid->nodes.items + brick * BRICK_NODES;
    const Mote *motes = s->liquid->motes.items;
    int t;
    FOR_TILE(s, brick, t, node)
    for (int axis = 0; axis < 3; axis++)
        tile[axis][t] = (Quad){node->faces[axis][NOW], node->faces[axis][BEFORE], node->faces[axis][SHIFT],
                               (float)(node->cuts >> axis & 1)};
    Lasting kept = {powf(s->setup.liveliness, dt / 0.1f) / (1 + 20 * s->setup.viscosity * dt / square(s->census.cell)),
                    expf(-dt / 0.8f)};
    uint32_t end = s->census.starts.items[(brick + 1) * BRICK_NODES];
    for (uint32_t first = s->census.starts.items[brick * BRICK_NODES]; first < end; first += WIDTH) {
        uint32_t count = end - first < WIDTH ? end - first : WIDTH;
        WideOctets octets = octets_at(&s->census, brick, motes + first, count);
        Reading readings[WIDTH];
        for (uint32_t k = 0; k < count; k++) {
            readings[k].fill = own[octets.cells[k]].fill;
            if (s->ties.items[first + k].touches) {
                read_by_wall(s, brick, first + k, (const Quad(*)[TILE_NODES])tile, dt, readings + k);
                continue;
            }
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                Octet o = octet_of_lane(&octets, k, axis);
                readings[k].got[axis] =
                    blend(tile[axis] + o.first, TILE, TILE * TILE, o.share, &readings[k].slopes[axis]);
            }
        }
        for (uint32_t k = 0; k < count; k++)
            follow(s, brick, first + k, readings + k, kept, dt);
    }
}
