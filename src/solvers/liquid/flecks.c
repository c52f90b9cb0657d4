// White water after Ihmsen and others: spray flies, foam rides the surface, and bubbles rise.
#include "solvers/liquid/grid.h"

static const float RISE = 0.22f; // m/s, of the largest bubbles

typedef struct Sample {
    Vec3 velocity, inward; // the fill's gradient, for each cell
    float fill;
} Sample;

static Sample sample_at(const LiquidSolver *s, Vec3 point) {
    Vec3 p = sub3(census_in_cells(&s->census, point), vec3(0.5f, 0.5f, 0.5f));
    int32_t x = cell_of(p.x), y = cell_of(p.y), z = cell_of(p.z);
    uint32_t first = bricks_node_at(&s->census.bricks, x, y, z);
    Vec3 t = sub3(p, vec3((float)x, (float)y, (float)z));
    Sample sample = {0};
    bool within = (first & 7) < 7 && (first >> 3 & 7) < 7 && (first >> 6 & 7) < 7;
    for (int k = 0; k < 8 && first != NO_INDEX; k++) {
        uint32_t n = within ? first + (uint32_t)((k & 1) + 4 * (k & 2) + 16 * (k & 4))
                            : bricks_beside(&s->census.bricks, first, k & 1, k >> 1 & 1, k >> 2);
        const GridNode *node = n == NO_INDEX || !s->grid->uses.items[n / BRICK_NODES] ? NULL : &s->grid->nodes.items[n];
        if (!node || node->fill == 0)
            continue;
        Vec3 w = vec3(k & 1 ? t.x : 1 - t.x, k & 2 ? t.y : 1 - t.y, k & 4 ? t.z : 1 - t.z);
        Vec3 slope = vec3((k & 1 ? w.y : -w.y) * w.z, (k & 2 ? w.x : -w.x) * w.z, (k & 4 ? w.x : -w.x) * w.y);
        float fill = minf(node->fill, 1);
        sample.fill += fill * w.x * w.y * w.z, sample.inward = along3(sample.inward, slope, fill);
        sample.velocity = along3(sample.velocity, vec3(node->faces[0][NOW], node->faces[1][NOW], node->faces[2][NOW]),
                                 fill * w.x * w.y * w.z);
    }
    sample.velocity = scale3(sample.velocity, 1 / (sample.fill + 1e-9f));
    return sample;
}

static void move_fleck(const LiquidSolver *s, Fleck *fleck, float dt) {
    Sample here = sample_at(s, fleck->position);
    Vec3 settling = {0};
    fleck->kind = here.fill < 0.15f ? FLECK_SPRAY : here.fill < 0.75f ? FLECK_FOAM : FLECK_BUBBLE;
    if (fleck->kind == FLECK_SPRAY)
        fleck->velocity =
            scale3(along3(fleck->velocity, s->setup.gravity, dt), 1 / (1 + 0.4f * dt * length3(fleck->velocity)));
    else
        fleck->velocity =
            lerp3(fleck->velocity,
                  raised(here.velocity, fleck->kind == FLECK_BUBBLE ? RISE * (0.4f + 0.6f * fleck->size) : 0),
                  dt / (dt + 0.02f));
    if (fleck->kind == FLECK_FOAM)
        settling = scale3(here.inward, (0.45f - here.fill) * s->census.cell * minf(30 * dt, 1));
    Vec3 move = along3(settling, fleck->velocity, dt);
    fleck->life -= fleck->kind == FLECK_BUBBLE ? 0.3f * dt : dt;
    if (s->setup.scenery && rays_blocked(s->setup.scenery, fleck->position, move, 1.1f))
        fleck->life = 0;
    fleck->position = add3(fleck->position, move);
}

bool flecks_advance(Context *ctx, LiquidSolver *s, float dt) {
    Liquid *liquid = s->liquid;
    PARALLEL_FOR_MANY(ctx, 256, liquid->flecks.count)
    for (size_t i = 0; i < liquid->flecks.count; i++)
        move_fleck(s, &liquid->flecks.items[i], dt);
    size_t kept = 0, most = liquid->motes.count + 20000;
    for (size_t i = 0; i < liquid->flecks.count; i++)
        if (liquid->flecks.items[i].life > 0)
            liquid->flecks.items[kept++] = liquid->flecks.items[i];
    liquid->flecks.count = kept;
    for (size_t i = 0; i < liquid->motes.count; i++)
        for (uint64_t k = 0; k < s->grid->fizz.items[i] && liquid->flecks.count < most; k++) {
            const Mote *mote = &liquid->motes.items[i];
            uint64_t key = random_key(random_key(s->moment, (uint64_t)mote->id), k);
            Vec3 way = vec3(random_unit(key, 0) - 0.5f, random_unit(key, 1) - 0.5f, random_unit(key, 2) - 0.5f);
            float luck = random_unit(key, 3), reach = s->ties.items[i].touches ? SKIN : 1.5f;
            if (!ARRAY_PUSH(ctx, &liquid->flecks,
                            (Fleck){along3(mote->position, way, reach * liquid->spacing),
                                    along3(mote->velocity, way, 0.4f * length3(mote->velocity)),
                                    0.15f + 1.5f * luck * luck, square(random_unit(key, 4)), FLECK_FOAM}))
                return false;
        }
    return true;
}
