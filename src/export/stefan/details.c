// Threads of air, drops and the heater, each made of spindles.
#include "export/stefan/parts.h"
#include "meshing/lathe.h"

// An ellipsoid about a line, or a rod. A positive `taper` narrows it toward `from`.
typedef struct Spindle {
    Vec3 from, to;
    float radius, taper;
    bool is_rod;
} Spindle;
typedef ARRAY(Spindle) Spindles;

static void shape_spindle(const Spindle *spindle, const Lathe *lathe, Mesh *mesh) {
    Vec3 axis = unit3(sub3(spindle->from, spindle->to)), first = perpendicular3(axis), second = cross3(axis, first);
    *lathe_pole(lathe, mesh, false) = spindle->from, *lathe_pole(lathe, mesh, true) = spindle->to;
    for (uint32_t row = 0; row < lathe->rows; row++) {
        float angle = PI_F * (float)(row + 1) / (float)(lathe->rows + 1);
        Vec3 centre = lerp3(spindle->from, spindle->to, (1 - cosf(angle)) / 2);
        float radius = spindle->radius * (spindle->is_rod ? 1 : sinf(angle) * (1 - spindle->taper * cosf(angle)));
        for (uint32_t side = 0; side < lathe->sides; side++) {
            float turn = 2 * PI_F * (float)side / (float)lathe->sides;
            lathe_ring(lathe, mesh, row)[side] =
                along3(along3(centre, first, radius * cosf(turn)), second, radius * sinf(turn));
        }
    }
    lathe_find_normals(lathe, mesh);
}

// It frees the spindles.
static bool spindles_mesh(Context *ctx, Spindles *spindles, Lathe form, Mesh *mesh) {
    Lathe *lathes = NEW(ctx, Lathe, spindles->count);
    for (size_t k = 0; lathes && k < spindles->count; k++)
        lathes[k] = form;
    bool ok = lathes && context_running(ctx) && lathes_lay_out(ctx, lathes, spindles->count, mesh);
    for (size_t k = 0; ok && k < spindles->count; k++)
        shape_spindle(&spindles->items[k], &lathes[k], mesh);
    free(lathes);
    ARRAY_FREE(spindles);
    return ok;
}

static bool is_in_ice(const Icework *ice, Vec3 point) {
    return voxels_sample(&ice->grid, ice->level, voxels_from_world(&ice->grid, point)) < -0.01f;
}

// Where melting has reached a thread, only its inner part is left.
bool flaws_mesh(Context *ctx, const Icework *ice, size_t most_triangles, Mesh *mesh) {
    enum { MARKS = 8 };
    Lathe form = {2, 4};
    Spindles spindles = {0};
    for (size_t k = 0; k < ice->flaws.count && spindles.count < most_triangles / lathe_triangles(&form); k++) {
        const Flaw *flaw = &ice->flaws.items[k];
        int first = 0, last = MARKS;
        while (first < last && !is_in_ice(ice, lerp3(flaw->from, flaw->to, (float)first / MARKS)))
            first++;
        while (first < last && !is_in_ice(ice, lerp3(flaw->from, flaw->to, (float)last / MARKS)))
            last--;
        if (first < last)
            (void)ARRAY_PUSH(ctx, &spindles,
                             (Spindle){lerp3(flaw->from, flaw->to, (float)first / MARKS),
                                       lerp3(flaw->from, flaw->to, (float)last / MARKS), flaw->radius, 0.3f});
    }
    return spindles_mesh(ctx, &spindles, form, mesh);
}

// One that hangs is pear-shaped, and one on a side lies half in the ice and sags.
bool ice_drops_mesh(Context *ctx, const Icework *ice, Mesh *mesh) {
    Spindles spindles = {0};
    for (const IceDrop *drop = ice->drops.items; drop < ice->drops.items + ice->drops.count; drop++) {
        float r = drop->radius, stretch = length3(drop->normal) > 0 ? 1.5f : 1.1f;
        Vec3 centre = along3(drop->position, drop->normal, drop->normal.z < -0.9f ? 0.1f * r : -0.35f * r);
        (void)ARRAY_PUSH(ctx, &spindles,
                         (Spindle){raised(centre, stretch * r), raised(centre, -stretch * r), r, 0.5f * (stretch - 1)});
    }
    return spindles_mesh(ctx, &spindles, (Lathe){7, 10}, mesh);
}

bool heater_mesh(Context *ctx, const Icework *ice, bool glowing, Mesh *mesh) {
    Spindles spindles = {0};
    float r = ice->heater_radius;
    Vec3 foot = at_height(plan(ice->heater), minf(ice->floor, ice->heater.z - 3 * r));
    for (int k = 0; glowing && k < 6; k++) {
        Vec3 centre = along3(ice->heater, vec3(cosf(PI_F * (float)k / 3), sinf(PI_F * (float)k / 3), 0), 0.6f * r);
        (void)ARRAY_PUSH(ctx, &spindles, (Spindle){raised(centre, 2 * r), raised(centre, -2 * r), 0.1f * r, 0, true});
    }
    const Spindle stand[] = {{raised(ice->heater, 2.3f * r), raised(ice->heater, 1.9f * r), r, 0, true},
                             {raised(ice->heater, -1.9f * r), raised(ice->heater, -2.3f * r), r, 0, true},
                             {raised(ice->heater, -2 * r), foot, 0.16f * r, 0, true},
                             {raised(foot, 0.4f * r), foot, 2 * r, 0, true}};
    for (size_t k = 0; !glowing && k < COUNT_OF(stand); k++)
        (void)ARRAY_PUSH(ctx, &spindles, stand[k]);
    return spindles_mesh(ctx, &spindles, (Lathe){12, glowing ? 6 : 20}, mesh);
}
