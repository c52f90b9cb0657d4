// The fields of the icework.
#include "world/icework/icework.h"
#include "base/text.h"
#include "formats/model_archive.h"
#include "world/state/parts.h"

static const Column columns[] = {
    COLUMN(Icework, density, float),      COLUMN(Icework, is_bonded, bool),      COLUMN(Icework, floor, float),
    COLUMN(Icework, region, float),       COLUMN(Icework, thickness, float),     COLUMN(Icework, film, double),
    COLUMN(Icework, dissolved, double),   COLUMN(Icework, pace, double),         COLUMN(Icework, duration, double),
    COLUMN(Icework, heater, float),       COLUMN(Icework, heater_radius, float), COLUMN(Icework, tally, double),
    COLUMN(Icework, puddle.held, double), COLUMN(Icework, view, float),          COLUMN(Icework, haze, float)};
static const Column cast_columns[] = {COLUMN(Cast, is_current, bool), COLUMN(Cast, instance, uint32_t),
                                      COLUMN(Cast, hidden, uint32_t)};
static const Column count_columns[] = {COLUMN(Mesh, vertex_count, size_t), COLUMN(Mesh, triangle_count, size_t)};
static const Column grid_columns[] = {COLUMN(Voxels, origin, float), COLUMN(Voxels, spacing, float),
                                      COLUMN(Voxels, size, int32_t)};

// Returns how many voxels it has, or 0 if it is unsound.
static size_t archive_grid(Archive *a, const char *name, Voxels *grid, int least, int least_layers) {
    archive_record(a, name, grid, LAYOUT(Voxels, grid_columns));
    bool sound = is_bounded(grid->origin) && is_size(grid->spacing) && grid->size[0] >= least &&
                 grid->size[1] >= least && grid->size[2] >= least_layers &&
                 (double)grid->size[0] * grid->size[1] * grid->size[2] < 2e9;
    return archive_expect(a, sound, name) && archive_is_sound(a) ? voxels_count(grid) : 0;
}

static void archive_values(Archive *a, const char *name, float **values, size_t count, float least, float most) {
    archive_array(a, name, values, count, NUMBERS(float, 1));
    bool sound = *values != NULL;
    for (size_t i = 0; sound && archive_has_read(a) && i < count; i++)
        sound = (*values)[i] >= least && (*values)[i] <= most;
    archive_expect(a, sound, name);
}

// Solvers look at the neighbours of whatever is filled.
static void expect_sound_matter(Archive *a, const Icework *ice) {
    bool sound = ice->heat != NULL;
    for (size_t i = 0, count = voxels_count(&ice->grid); sound && i < count; i++)
        sound = level_fill(ice->level[i]) == 0 ? ice->heat[i] == 0
                                               : fabs(ice->heat[i]) < 1e6 * icework_latent(ice) &&
                                                     voxels_hold(&ice->grid, voxels_place(&ice->grid, i), 2);
    archive_expect(a, sound, "heat");
    for (const Flaw *flaw = ice->flaws.items; flaw < ice->flaws.items + ice->flaws.count; flaw++)
        archive_expect(a, is_bounded(flaw->from) && is_bounded(flaw->to) && fabsf(flaw->radius) < 1e5f, "flaws");
    for (const IceDrop *drop = ice->drops.items; drop < ice->drops.items + ice->drops.count; drop++)
        archive_expect(a, is_bounded(drop->position) && is_bounded(drop->normal) && fabsf(drop->radius) < 1, "drops");
}

static void archive_draught(Archive *a, Draught *d) {
    static const char *const names[] = {"air.u", "air.v", "air.w", "air.warmth", "air.felt_warmth", "air.felt_speed"};
    float **arrays[] = {&d->velocity[0], &d->velocity[1], &d->velocity[2], &d->warmth, &d->felt[0], &d->felt[1]};
    size_t count = archive_grid(a, "air", &d->grid, 3, 3);
    for (size_t k = 0; count && k < COUNT_OF(arrays); k++)
        archive_values(a, names[k], arrays[k], count, -1e4f, 1e4f);
    if (count && archive_optional_flag(a, "air.has_pressure", d->pressure))
        archive_values(a, "air.pressure", &d->pressure, count, -1e12f, 1e12f);
}

static void archive_puddle(Archive *a, Puddle *puddle) {
    size_t count = archive_grid(a, "puddle", &puddle->grid, 3, 1);
    if (!count || !archive_expect(a, puddle->grid.size[2] <= 2, "puddle"))
        return;
    archive_values(a, "puddle.depth", &puddle->depth, count, 0, 1e12f);
    archive_values(a, "puddle.frozen", &puddle->frozen, count, 0, 1e12f);
    if (archive_optional_flag(a, "puddle.has_trickles", puddle->trickles))
        archive_array(a, "puddle.trickles", &puddle->trickles, count, NUMBERS(bool, 1));
}

static bool has_sound_numbers(const Icework *ice) {
    return ice->density >= 1 && ice->density <= (float)ICE_DENSITY && fabsf(ice->floor) < 1e8f &&
           is_bounded(ice->region.low) && is_bounded(ice->region.high) && !box_is_empty(ice->region) &&
           is_bounded(ice->view.low) && is_bounded(ice->view.high) && ice->haze >= 0 && ice->haze < 1e3f &&
           is_size(ice->thickness) && is_bounded(ice->heater) && fabsf(ice->heater_radius) < 1e8f &&
           isfinite(ice->film.water + ice->film.enthalpy + ice->dissolved) && ice->pace >= 0 && ice->duration >= 0 &&
           ice->duration < 1e9 && ice->tally.substeps >= 0 && ice->tally.substeps < 1e15;
}

// A scene that has it already has an empty mesh before it.
static bool suits_scene(const Cast *cast, const Scene *scene) {
    if (cast->instance >= scene->instances.count)
        return cast->instance == scene->instances.count;
    const Instance *instance = &scene->instances.items[cast->instance];
    return instance->input == NO_INDEX && instance->mesh > 0 && !scene->meshes.items[instance->mesh - 1].triangle_count;
}

// A checkpoint has no scene, so the mesh is stored here.
void archive_cast(Archive *a, World *world) {
    if (!world->icework && !(world->icework = NEW(a->ctx, Icework, 1)))
        return;
    Cast *cast = &world->icework->cast;
    size_t entered = archive_enter(a, "cast", SIZE_MAX);
    archive_record(a, "", cast, LAYOUT(Cast, cast_columns));
    Mesh mesh =
        a->reading ? (Mesh){.name = text_copy(a->ctx, CAST_NAME)} : *scene_mesh_of(&world->model.scene, cast->instance);
    archive_record(a, "", &mesh, LAYOUT(Mesh, count_columns));
    archive_mesh_arrays(a, &mesh);
    for (size_t v = 0; archive_has_read(a) && v < mesh.vertex_count; v++)
        archive_expect(a, is_bounded(mesh.positions[v]), "positions");
    if (archive_has_read(a) && archive_expect(a, suits_scene(cast, &world->model.scene), "instance"))
        cast->exists = world_place_cast(a->ctx, world, &mesh);
    if (a->reading)
        mesh_free(&mesh);
    archive_leave(a, entered);
}

void archive_icework(Archive *a, World *world) {
    if (!world->icework && !(world->icework = NEW(a->ctx, Icework, 1)))
        return;
    Icework *ice = world->icework;
    size_t entered = archive_enter(a, "icework", SIZE_MAX);
    archive_record(a, "", ice, LAYOUT(Icework, columns));
    archive_expect(a, has_sound_numbers(ice), "density");
    size_t count = archive_grid(a, "grid", &ice->grid, 2 * ICE_MARGIN - 1, 2 * ICE_MARGIN - 1);
    if (count) {
        archive_values(a, "level", &ice->level, count, -LEVEL_BAND, LEVEL_BAND);
        archive_values(a, "cloud", &ice->cloud, count, 0, 1.01f);
        archive_array(a, "heat", &ice->heat, count, NUMBERS(double, 1));
    }
    ARCHIVE_LIST(a, "consumed", &ice->consumed, NUMBERS(uint32_t, 1));
    archive_expect_indices(a, "consumed", ice->consumed.items, ice->consumed.count, sizeof(uint32_t),
                           world->model.scene.instances.count, false);
    if (archive_optional_flag(a, "has_moulds", ice->moulds.count > 0))
        ARCHIVE_LIST(a, "moulds", &ice->moulds, NUMBERS(uint32_t, 1));
    archive_expect_indices(a, "moulds", ice->moulds.items, ice->moulds.count, sizeof(uint32_t),
                           world->model.scene.meshes.count, false);
    archive_expect(a, ice->moulds.count <= ice->consumed.count, "moulds");
    if (archive_optional_flag(a, "swells", ice->swelling > 0))
        archive_record(a, "swelling", &ice->swelling, NUMBERS(float, 1));
    archive_expect(a, ice->swelling >= 0 && ice->swelling <= 1, "swelling");
    ARCHIVE_LIST(a, "flaws", &ice->flaws, NUMBERS(float, 7));
    ARCHIVE_LIST(a, "drops", &ice->drops, NUMBERS(float, 7));
    if (archive_flag(a, "has_air", ice->draught.warmth))
        archive_draught(a, &ice->draught);
    if (archive_flag(a, "has_puddle", ice->puddle.depth))
        archive_puddle(a, &ice->puddle);
    if (archive_has_read(a))
        expect_sound_matter(a, ice);
    if (archive_has_read(a) && ice->cast.exists &&
        archive_expect(a, ice->cast.hidden <= ice->consumed.count, "consumed"))
        world_hide_consumed(world);
    archive_leave(a, entered);
}
