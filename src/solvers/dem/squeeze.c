// Grains that closing walls leave no room.
//
// A real grain would be crushed or shot out, and a soft sphere would be overtaken by a wall. So it is led along the gap
// to the nearest place that has room for it, by a way that crosses no triangle.
#include "solvers/dem/parts.h"

#include "geometry/closest.h"

#define ROOM 0.95f // radii from a wall, and of the distance at which two grains touch
enum { WAYS = 8, MOST_STRIDES = 4000 };

typedef struct Seeker {
    Context *ctx;
    const Dem *dem;
    Chunk *scratch;
    uint32_t ball;
    float radius;
} Seeker;

typedef struct Way {
    Vec3 place, heading, course; // where it is; where it set out for; and where it last went
    bool climbs, ended;
} Way;

// The distance to the nearest barrier, up to a radius, and the direction from that.
static float clearance(const Seeker *s, Vec3 place, Vec3 *away) {
    Barriers *near = &s->scratch->gathered;
    float least = s->radius;
    near->count = 0;
    *away = vec3(0, 0, 0);
    obstacles_gather(s->ctx, s->dem->obstacles, box_padded((Box){place, place}, least), GATHER_ALL, SIZE_MAX, near);
    for (size_t k = 0; k < near->count; k++) {
        Vec3 gap = sub3(place, triangle_closest(near->items[k].corners, place));
        if (length3(gap) < least)
            least = length3(gap), *away = unit3(gap);
    }
    return least;
}

static bool try_move(const Seeker *s, Vec3 *place, Vec3 direction, float distance) {
    Vec3 beyond = along3(*place, direction, distance + 0.1f * s->radius);
    bool open = !obstacles_between(s->dem->obstacles, *place, beyond, GATHER_ALL);
    *place = open ? along3(*place, direction, distance) : *place;
    return open;
}

static bool is_crowded(const Seeker *s, Vec3 place) {
    Indices *found = &s->scratch->found;
    PICK_KERNEL(dem_search, instruction_set())(s->ctx, &s->dem->grid, quad(place, s->radius), found);
    for (size_t k = 0; k < found->count; k++) {
        Quad other = s->dem->now.items[found->items[k]].place;
        if (found->items[k] != s->ball &&
            gap_squared(quad(place, 0), other, s->dem->law.period) < square(ROOM * (s->radius + other[3])))
            return true;
    }
    return false;
}

// Goes a radius further, sliding along walls, and upward once it is out of the gap. True where there is room.
static bool stride(const Seeker *s, Way *way) {
    Vec3 away, wanted = way->climbs ? unit3(along3(vec3(0, 0, 1), way->heading, 0.2f)) : way->course;
    clearance(s, way->place, &away);
    Vec3 along = dot3(wanted, away) < 0 ? in_plane3(wanted, away) : wanted;
    way->course = unit3(along);
    way->ended =
        length3(along) < 0.15f || dot3(way->course, way->heading) < -0.5f ||
        !(try_move(s, &way->place, way->course, s->radius) || try_move(s, &way->place, way->course, s->radius / 4));
    float room = clearance(s, way->place, &away);
    Vec3 eased = way->place, other;
    if (room < ROOM * s->radius && try_move(s, &eased, away, s->radius - room) &&
        clearance(s, eased, &other) >= ROOM * s->radius)
        way->place = eased, room = s->radius;
    way->climbs |= room >= ROOM * s->radius;
    return room >= ROOM * s->radius && !is_crowded(s, way->place);
}

static bool find_room(const Seeker *s, Vec3 axis, Vec3 *place) {
    Vec3 first = perpendicular3(axis), second = cross3(axis, first);
    Way ways[WAYS];
    for (int k = 0; k < WAYS; k++) {
        float angle = 2 * PI_F * (float)k / WAYS + (float)s->dem->grain_of.items[s->ball];
        Vec3 heading = along3(scale3(first, cosf(angle)), second, sinf(angle));
        ways[k] = (Way){*place, heading, heading};
    }
    for (int n = 0, open = WAYS; open && n < MOST_STRIDES; n++)
        for (Way *way = ways; way < ways + WAYS; way++) {
            if (way->ended)
                continue;
            if (stride(s, way))
                return *place = way->place, true;
            open -= way->ended;
        }
    return false;
}

bool squeeze_out(Context *ctx, Dem *dem) {
    for (Chunk *chunk = dem->chunks.items; chunk < dem->chunks.items + dem->chunk_count; chunk++)
        for (size_t k = 0; k < chunk->pinches.count; k++) {
            Pinch pinch = chunk->pinches.items[k];
            Ball *ball = dem->now.items + pinch.ball;
            Vec3 place = pinch.from;
            if (!find_room(&(Seeker){ctx, dem, chunk, pinch.ball, ball->place[3]}, pinch.axis, &place)) {
                chunk->hugs.items[chunk->hug_of[pinch.ball - chunk->start]].trapped = true;
                continue;
            }
            const Vec3 still = {0, 0, 0};
            *ball = (Ball){quad(place, ball->place[3]), quad(still, ball->motion[3]), quad(still, ball->spin[3])};
            dem->leashes.items[pinch.ball] = leash_of(dem, ball, true);
            if (!pairs_file_leash(ctx, dem, pinch.ball) || !ARRAY_PUSH(ctx, &chunk->strays, pinch.ball))
                return false;
        }
    return context_running(ctx);
}
