// Filling a mould with snow. Solids that stand in it are left out.
#include "effects/churn/snow_sim.h"
#include "solvers/sources/room.h"

static const float CLEARANCE = 0.2f; // between a new point and a wall, in spacings

typedef struct Filling {
    const World *world;
    const Mould *mould;
    ARRAY(Vec3) centres; // of its objects
    Vec3 velocity, spin; // the second in rad/s
    float collide;
    uint32_t container;
} Filling;

static bool holds(const void *mould, Vec3 point) {
    return mould_holds(mould, point);
}

// Pieces that fly exactly at each other would leave a flat disc, so they miss by a little.
static Vec3 velocity_at(const Filling *f, Vec3 point) {
    Vec3 own = f->centres.items[0], middle = {0};
    for (const Vec3 *c = f->centres.items; c < f->centres.items + f->centres.count; c++) {
        own = length3(sub3(*c, point)) < length3(sub3(own, point)) ? *c : own;
        middle = along3(middle, *c, 1 / (float)f->centres.count);
    }
    Vec3 inward = unit3(sub3(middle, own));
    return along3(add3(f->velocity, cross3(f->spin, sub3(point, own))),
                  along3(inward, cross3(inward, vec3(0, 0.6f, 0.8f)), 0.03f), f->collide);
}

static bool wants(const void *shape, Vec3 point, Vec3 *velocity) {
    const Filling *f = shape;
    if (!mould_holds(f->mould, point) ||
        wall_is_within(f->world->rays, point, CLEARANCE * f->world->churn.clods.spacing))
        return false;
    uint32_t solid = solid_round(f->world->rays, point);
    *velocity = velocity_at(f, point);
    return solid == NO_INDEX || solid == f->container;
}

bool snow_sim_fill(Context *ctx, World *world, const SnowSimOptions *o, SnowSolver *solver, const Scene *shape,
                   const Mould *mould) {
    const Model *model = &world->model;
    Filling f = {world, mould, .collide = (float)o->collide,
                 .container = solid_container(world->rays, mould->bounds, holds, mould)};
    f.velocity = isnan(o->velocity[0]) ? f.velocity : model_vector_to_world(model, o->velocity);
    f.spin = isnan(o->spin[0]) ? f.spin : scale3(model_vector_to_world(model, o->spin), 2 * PI_F);
    bool ok =
        o->collide == 0 || shape->instances.count > 1 ||
        bad_input(ctx, "--collide: %s has only one object; give each piece a name of its own there, or use --velocity",
                  o->fill);
    for (size_t i = 0; ok && i < shape->instances.count; i++)
        ok = ARRAY_PUSH(ctx, &f.centres, box_centre(scene_instance_bounds(shape, i)));
    uint32_t before = world->churn.clods.next_id;
    ok = ok && context_progress(ctx, "filling", 0.2) &&
         snow_fill(ctx, solver, mould->bounds, wants, &f, (float)o->firmness) &&
         (world->churn.clods.next_id > before ||
          bad_input(ctx,
                    "--fill %s: has no room for a particle of %.3g mm; give a smaller --spacing, or check its units",
                    o->fill, 1e3 * world->churn.clods.spacing));
    ARRAY_FREE(&f.centres);
    return ok;
}
