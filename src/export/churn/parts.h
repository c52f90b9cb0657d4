// The pieces that the churn is shown in.
#pragma once

#include "export/churn.h"
#include "export/specks.h"
#include "meshing/bulk.h"

// look.c

// Gives a mesh of the churn's matter its name, UVs and material, and adds it. `added` may be NULL.
bool churn_add_object(Context *ctx, World *world, Mesh *mesh, const char *suffix, Appearance *added);
Material churn_plain_material(const Churn *churn);

// carve.c: how far a post lies within the ground that has become points, in posts, up to PLOT_SIDE.
float sown_within(const Plots *plots, uint32_t post);

// The surface of the points and the tufts.
typedef struct Lumps {
    BulkField field;
    BulkSurface surface;
} Lumps;

// lumps.c. Free them even when this fails.
bool lumps_build(Context *ctx, const World *world, Lumps *lumps);
void lumps_free(Lumps *lumps);

// crumbs.c: what that surface leaves out, in `coarse` and as dust in `fine`, which may be NULL. There are about so
// many.
bool crumbs_list(Context *ctx, const Churn *churn, const Lumps *lumps, size_t most, Specks *coarse, Specks *fine);
