// The coat: matter that lies on the scene's surfaces.
#pragma once

#include "geometry/sites/sites.h"
#include "solvers/drift/carving.h"
#include "solvers/icicles/icicles.h"
#include "solvers/runoff/runoff.h"
#include "solvers/snowpack/snowpack.h"

// Snow that the wind has pressed onto walls and trunks.
typedef struct Plaster {
    Mesh mesh; // closed, with normals; its vertices' alpha is the share that grains hide
    Matter matter;
} Plaster;

typedef struct Coat {
    Sites sites;
    bool *bears;         // for each instance, whether it has sites
    Matter *loose;       // on each site; NULL until an effect puts some there
    float *cover;        // below 1 the share of the surface that grains of it hide; from 1 up, a blanket
    Vec2 *slope;         // the gradient of the ground under it, less the detail that it hides
    float typical_depth; // of the loose matter, m; it sets the scale of its texture
    float grain;         // how coarse its surface looks, 0 to 1
    Snowpack pack;       // the layers of the loose matter, and the heat under it
    Matter *liquid; // on each site: free water, which lies on the snow until an effect or the run-off takes it; or NULL
    Skin skin;      // stains and decay, on sites of every orientation; empty until something ages or gets wet
    Runoff runoff;  // water and ice on the skin
    Icicles icicles;
    Carving carving; // of the loose matter, by the last wind that moved it
    Plaster plaster;
} Coat;

// Dirt is mineral; rust and copper salts are solutes.
static inline Matter matter_of_cargo(Cargo cargo) {
    return (Matter){.mineral = cargo.kg[CARGO_DIRT], .solute = cargo.kg[CARGO_RUST] + cargo.kg[CARGO_COPPER]};
}

Matter coat_total(const Coat *coat); // of its loose matter
Matter coat_total_of_all(const Coat *coat);
// The vertical depth of loose matter, m.
static inline float coat_depth(const Coat *coat, size_t site) {
    return coat->loose ? (float)(coat->loose[site].volume / coat->sites.list.items[site].area) : 0;
}
enum { SITE_BYTES = 620 }; // peak use, measured, from reading to writing
void coat_expect_memory(Context *ctx, const Coat *coat, const Scene *scene); // of the sites and surfels that it has
void coat_free(Coat *coat);
