// Drops on a surface: the forces on them, and running, stopping and letting go.
#include "solvers/droplets/parts.h"

static const float LINE_FRICTION = 130; // the drag of a moving rim, in viscosities times its width and speed
static const float AIR_DRAG = 0.25f;    // kg/m3: half the air's density, times a drag coefficient, in slowed wind
static const float WET_HOLD = 0.45f;    // the share of the retention that is left on a wet path
static const float FASTEST = 0.6f;      // m/s at true size, at which the drag has doubled
static const float STRIDE = 0.6f;       // the longest step, in the drop's radii
enum { MOST_STRIDES = 24 };             // in a tick

static float weight_of(const Droplet *drop) {
    return (float)(drop->mass * GRAVITY);
}

// It blows along the surface, where nothing stands upwind. Drops on the lee side are in still air.
static Vec3 wind_on(const Wetter *w, const Droplet *drop) {
    Vec3 wind = scale3(w->shower->wind, droplet_pace(w->law));
    if (dot3(wind, wind) == 0 ||
        rays_blocked(w->rays, wetter_above(w, drop), along3(scale3(unit3(wind), -1), drop->normal, 0.2f), INFINITY))
        return vec3(0, 0, 0);
    return in_plane3(wind, drop->normal);
}

// Weight and wind, along the surface or the crease that the drop is in.
static Vec3 drive_on(const Droplet *drop, Vec3 wind) {
    float frontal_area = 0.85f * droplet_volume(drop->mass) / drop->radius;
    Vec3 force =
        in_plane3(along3(vec3(0, 0, -weight_of(drop)), wind, AIR_DRAG * frontal_area * length3(wind)), drop->normal);
    if (dot3(force, drop->crease) >= 0)
        return force;
    Vec3 line = unit3(cross3(drop->normal, drop->crease));
    return scale3(line, dot3(line, force));
}

// Kaneda's affinity, from about -1 to 1 times the law's.
static float affinity_at(const Wetter *w, Vec3 point) {
    Vec3 place = scale3(point, 1 / (w->law->affinity_size * w->law->scale));
    place = add3(place, vec3(0.37f, 0.29f, 0.41f)); // gradient noise vanishes on its lattice
    return w->law->affinity *
           (noise3(w->shower->seed, place) + 0.8f * noise3(w->shower->seed + 1, scale3(place, 0.31f)));
}

static float hold_on(const Wetter *w, const Droplet *drop) {
    return droplet_retention(w->law, drop->radius) * maxf(1 + affinity_at(w, drop->position), 0.3f);
}

static bool is_too_heavy(const Wetter *w, const Droplet *drop, float hanging_share) {
    return hanging_share * weight_of(drop) > droplet_bearing(w->law, drop->radius);
}

static void let_go(Droplet *drop, Vec3 from) {
    drop->position = from;
    drop->motion = DROPLET_FLIES;
    drop->knot = NO_INDEX;
    drop->crease = vec3(0, 0, 0);
}

// Tries a step in any direction: the push cancels the pull that drop_run adds.
static bool probe(const Wetter *w, const Droplet *drop, Vec3 way, float length, Drop *walker) {
    *walker = (Drop){{drop->position, drop->normal}, wetter_above(w, drop), way, drop->crease};
    return drop_run(walker, w->rays, raised(way, 1), length, wetter_lift(w, drop->position));
}

// Round an edge a drop keeps its speed, and in a corner it loses what it had toward the new face.
static void move_to(Wetter *w, Droplet *drop, const Drop *walker) {
    bool cornered = dot3(walker->crease, walker->crease) > 0;
    drop->position = walker->spot.position, drop->normal = walker->spot.normal, drop->crease = walker->crease;
    drop->velocity =
        in_plane3(cornered ? drop->velocity : scale3(walker->heading, length3(drop->velocity)), drop->normal);
    if (!wetter_holds(w, walker->spot.instance, drop->position))
        wetter_lose(w, drop);
}

// A puddle on level ground has no pull, but it pours over an edge that it has grown to reach.
static void spill(Wetter *w, Droplet *drop) {
    Vec3 way = direction_about(drop->normal, 1, random_unit(wetter_key(w, drop->id), 0));
    Drop walker;
    if (!probe(w, drop, way, drop->radius, &walker)) {
        let_go(drop, walker.position);
    } else if (walker.spot.normal.z < 0.7f && walker.spot.position.z < drop->position.z) {
        move_to(w, drop, &walker);
        drop->radius = droplet_rest_radius(w->law, drop->mass, drop->normal);
    }
}

void droplet_settle(Wetter *w, uint32_t index) {
    Droplet *drop = wetter_drop(w, index);
    drop->motion = DROPLET_RESTS;
    drop->radius = droplet_rest_radius(w->law, drop->mass, drop->normal);
    droplet_coalesce(w, drop);
    if (drop->normal.z > 0.9f && is_too_heavy(w, drop, 1))
        spill(w, drop);
    if (drop->mass == 0 || drop->motion == DROPLET_FLIES)
        return;
    if (length3(drop->velocity) > 0 || is_too_heavy(w, drop, -drop->normal.z) ||
        length3(drive_on(drop, wind_on(w, drop))) > hold_on(w, drop))
        drop->motion = DROPLET_RUNS;
    finder_file_drop(w, index);
}

// The side of its front that finds more affinity draws it over, and so do the grain of the dirt and a wet path. In
// shares of the force that drives it.
static Vec3 steering(const Wetter *w, const Droplet *drop, Vec3 way, WetPath path) {
    Vec3 side = cross3(drop->normal, way), front = along3(drop->position, way, 0.7f * drop->radius);
    float lean = affinity_at(w, along3(front, side, 0.7f * drop->radius)) -
                 affinity_at(w, along3(front, side, -0.7f * drop->radius));
    float grain = affinity_at(w, along3(scale3(front, 0.6f), drop->normal, 3 * w->law->affinity_size * w->law->scale));
    return scale3(side, (lean + 1.8f * grain) * (1 - 0.4f * path.wetness) + path.wetness * dot3(path.toward, side));
}

// Viscous drag is implicit, and retention acts as dry friction does.
static void accelerate(Wetter *w, Droplet *drop, Vec3 wind, float seconds) {
    Vec3 drive = drive_on(drop, wind);
    float speed = length3(drop->velocity);
    Vec3 way = unit3(along3(scale3(drop->velocity, 1 / maxf(speed, 1e-9f)), unit3(drive), length3(drive) > 0 ? 2 : 0));
    WetPath path = trails_meet(w, drop, way);
    float hold = hold_on(w, drop) * lerpf(1, WET_HOLD, path.wetness), per_force = seconds / (float)drop->mass;
    Vec3 force = scale3(unit3(add3(unit3(drive), steering(w, drop, way, path))), length3(drive)); // it only turns
    Vec3 free = along3(drop->velocity, force, per_force);
    float drag = LINE_FRICTION * droplet_viscosity(w->law) * 2 * drop->radius *
                 (1 + square(speed / (FASTEST * droplet_pace(w->law))));
    float left = maxf(length3(free) - hold * per_force, 0) / (1 + drag * per_force);
    drop->velocity = scale3(unit3(free), left);
}

// In a pit or a corner it is turned back again and again.
static bool gets_anywhere(Droplet *drop, float length) {
    drop->travelled += length;
    if (drop->travelled < 5 * drop->radius)
        return true;
    bool far = length3(sub3(drop->position, drop->waymark)) > 0.35f * drop->travelled;
    drop->waymark = drop->position, drop->travelled = 0;
    return far;
}

// False when it has stopped, or left the surface.
static bool stride(Wetter *w, Droplet *drop, float length) {
    Vec3 way = unit3(drop->velocity);
    Drop walker;
    if (!probe(w, drop, way, length, &walker)) { // it hangs from a thin edge until it is heavy enough
        if (is_too_heavy(w, drop, 1) || way.z > -0.02f)
            let_go(drop, walker.position);
        return false;
    }
    move_to(w, drop, &walker);
    if (drop->mass == 0)
        return false;
    trails_lay(w, drop);
    drop->radius = droplet_rest_radius(w->law, drop->mass, drop->normal);
    droplet_coalesce(w, drop);
    return gets_anywhere(drop, length);
}

void droplet_run(Wetter *w, uint32_t index, float seconds) {
    Droplet *drop = wetter_drop(w, index);
    Vec3 wind = wind_on(w, drop);
    float least = 1e-3f * droplet_pace(w->law); // m/s: slower drops are pinned again
    bool goes_on = true;
    for (int k = 0; goes_on && seconds > 0 && k < MOST_STRIDES; k++) {
        if (is_too_heavy(w, drop, -drop->normal.z)) {
            drop->velocity = scale3(drop->velocity, 0.3f);
            let_go(drop, wetter_above(w, drop));
            return;
        }
        float step = minf(seconds, STRIDE * drop->radius / maxf(length3(drop->velocity), least));
        accelerate(w, drop, wind, step);
        float speed = length3(drop->velocity);
        goes_on = speed > least && stride(w, drop, minf(speed * step, 2 * STRIDE * drop->radius));
        seconds -= step;
    }
    if (!goes_on && drop->motion == DROPLET_RUNS)
        drop->motion = DROPLET_RESTS, drop->velocity = vec3(0, 0, 0);
    finder_file_drop(w, index);
}
