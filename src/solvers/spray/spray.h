// Spray: particles of water that fall, bounce off the scene and do not meet each other (Sims 1990).
#pragma once

#include "solvers/rigid/movers.h"
#include "solvers/waves/lake.h"

typedef enum Fate { FATE_FLYING, FATE_LANDED, FATE_LOST } Fate;

// It stands for a cloud of drops.
typedef struct Splash {
    int64_t id;
    double volume; // m3
    Vec3 position, velocity;
    float age;    // s
    float struck; // the speed that it lost on the scene in the last step, m/s
    int32_t fate;
} Splash;
typedef ARRAY(Splash) Splashes;

typedef struct Sprays {
    Splashes list;
    int64_t next_id;
} Sprays;

typedef struct SprayLaw {
    const Rays *rays;
    double volume;    // of a new particle, m3
    float bounce;     // the share of its speed toward a surface with which it leaves
    float friction;   // Coulomb's, on the speed that it loses there
    float scatter;    // the share of that speed with which it flies off at random
    float fall_speed; // that the air allows the mean one, m/s
    Vec3 wind;
    float pool_top; // under this height, gentle ground takes it into the lake
    float abyss;    // under this it is lost
    float lifetime; // s, after which it lands where it is
    uint64_t seed;
    float gentle;   // m/s; the further a blow is below this speed, the less it bounces and scatters
    Movers *movers; // whose step ends when a flight does; NULL if it meets only `rays`
} SprayLaw;

bool spray_add(Context *ctx, Sprays *sprays, Vec3 position, Vec3 velocity, double volume);
// `key` is for the step. It meets the water only of cells that this rank owns. The result grows with the bounces that
// it made before it landed.
int splash_fly(const SprayLaw *law, const Lake *lake, Splash *splash, uint64_t key, float dt);
// Moves them all, and marks those that have landed or are lost.
void spray_fly(Context *ctx, const SprayLaw *law, const Lake *lake, Sprays *sprays, double time, float dt);
double spray_volume(const Sprays *sprays);
