// What the files that show an avalanche share.
#pragma once

#include "export/avalanche.h"

// The flow on a fine lattice, which is fixed in the world so that films are steady.
typedef struct Debris {
    Relief lattice; // its ground is the surface that the scene shows
    float *depth;   // vertical, m
    float *smooth;  // the ground without the facets of its triangles, for shading
    float *shade;   // how much dirt and shadow darken it, 0 to 1
} Debris;

// With `has_track`, ground that it has passed over is roughened too. Free it even when this fails.
bool debris_shape(Context *ctx, const World *world, float step, bool has_track, Debris *debris);
void debris_free(Debris *debris);
// Fills `smooth` with its ground, blurred over about so many metres.
bool lattice_blur(Context *ctx, const Relief *lattice, float width, float *smooth);
// Fills a lattice's ground with the top of the scene's ground and of what has been added to it.
void lattice_drape(const World *world, Relief *lattice);
float debris_step(const Snowslide *slide, Quality quality, bool steady); // of the lattice, m
bool debris_add_mesh(Context *ctx, World *world, float step, bool has_track, size_t most_triangles, Appearance *added);
