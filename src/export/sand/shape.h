// What the sand's meshes and its drawing share: its surface, and the grains that stand for what that leaves out.
#pragma once

#include "export/sand.h"
#include "export/sand/lining.h"

typedef struct SandShape {
    const Rays *walls;
    BulkField field;
    Lining lining;
    Mesh mesh;        // of both
    float *tolerance; // by vertex
} SandShape;

// Of the bed, and of the particles too if they are wanted. Free it even when this fails.
bool sand_shape_build(Context *ctx, const World *world, const Rays *walls, Quality quality, bool with_particles,
                      SandShape *shape);
void sand_shape_free(SandShape *shape);

// Its colour, which is darker when it is damp.
Vec3 sand_shown_colour(const SandPlan *plan);
uint32_t sand_add_textured_material(Context *ctx, Scene *scene, Vec3 colour);
enum { GRAINS_ACROSS_TEXTURE = 128 };

typedef struct Scatter {
    uint32_t most_each;  // specks for one particle; fewer than it has grains are larger, to keep its volume
    size_t most;         // in all; beyond it they are thinned out
    bool covers_surface; // too, and not only where the mesh leaves sand out
} Scatter;

bool sand_scatter(Context *ctx, const World *world, const SandShape *shape, Scatter scatter, Specks *specks);
// Moves specks off the walls, for shapes that reach this many radii and would show through a thin one.
void sand_clear_walls(Context *ctx, const Rays *walls, float extent, Specks *specks);
