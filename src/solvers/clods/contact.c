// Motes against walls and free bodies.
#include "solvers/clods/motes.h"
#include "solvers/rigid/resistance.h"

static const float RADIUS = 0.45f;  // of a mote against a wall, over its size
static const float CLINGING = 0.2f; // spacings farther off, it still adheres

// Its velocity relative to the wall, less what the gap between them allows.
static Vec3 slip_on(const LiquidSolver *s, const Touch *touch, size_t mote, Vec3 relative, float dt, float *stick) {
    float spacing = s->liquid->spacing, gap = touch->distance - RADIUS * spacing * point_size(point_of(s, mote));
    *stick = gap < CLINGING * spacing ? traits_of(s)->adhesion * dt / spacing : 0;
    return along3(relative, touch->normal,
                  gap < CLINGING * spacing ? 0.02f * gap / dt : (gap - 0.5f * CLINGING * spacing) / dt);
}

Vec3 motes_meet_walls(const LiquidSolver *s, size_t brick, size_t mote, Vec3 velocity, float dt, float weight,
                      Quad *filter) {
    for (int k = s->ties.items[mote].touches; k-- > 0;) {
        const Touch *touch = touches_of(s, brick, mote) + k;
        float stick;
        if (is_free(s, touch->part))
            continue;
        Vec3 slip = slip_on(s, touch, mote, sub3(velocity, touch->velocity), dt, &stick);
        Vec3 change = wall_resistance(slip, touch->normal, traits_of(s)->wall_friction, weight * stick);
        velocity = add3(velocity, change);
        if (filter && dot3(change, change) > 0)
            *filter = wall_filter(slip, change, touch->normal);
    }
    return velocity;
}

// A body's mass is shared among the motes that touch it, so that together they cannot throw it.
void motes_meet_bodies(LiquidSolver *s, Quad *velocities, float dt) {
    float *shares = engine_of(s)->shares.items, stick;
    bool any = false;
    for (uint32_t p = 0; p < s->floaters.count; p++)
        shares[p] = 1, any |= is_free(s, p);
    for (int pass = 0; any && pass < 2; pass++)
        for (size_t b = 0; b < s->census.peopled; b++)
            FOR_POINTS(&s->census, b, i)
    for (int k = 0; k < s->ties.items[i].touches; k++) {
        const Touch *touch = touches_of(s, b, i) + k;
        if (!is_free(s, touch->part))
            continue;
        Floater *body = &s->floaters.items[touch->part];
        Vec3 at = s->liquid->motes.items[i].position;
        Vec3 slip = slip_on(s, touch, i, sub3(quad_xyz(velocities[i]), floater_course(body, at)), dt, &stick);
        Vec3 change = wall_resistance(slip, touch->normal, traits_of(s)->wall_friction, stick);
        if (!pass) {
            shares[touch->part] += dot3(change, change) > 0 ? (float)(1.5 * mote_mass(s) / body->view.mass) : 0;
            continue;
        }
        change = scale3(change, 1 / shares[touch->part]);
        velocities[i] += quad(change, 0);
        floater_push(body, at, scale3(change, -mote_mass(s)));
    }
    if (any)
        floaters_shove(s);
}

void motes_finish(Context *ctx, LiquidSolver *s, Quad *velocities, float dt) {
    motes_meet_bodies(s, velocities, dt);
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i) {
        Vec3 velocity =
            is_pinned(s, i) ? vec3(0, 0, 0) : motes_meet_walls(s, b, i, quad_xyz(velocities[i]), dt, 0, NULL);
        velocities[i] = quad(s->liquid->motes.items[i].velocity = velocity, velocities[i][3]);
        s->moves.items[i] = scale3(velocity, dt);
    }
}
