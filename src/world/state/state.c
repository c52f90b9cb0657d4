// The order of a state's fields.
#include "base/text.h"
#include "formats/model_archive.h"
#include "solvers/stefan/icework.h"
#include "world/landscape.h"
#include "world/state/parts.h"

static const Column matter_columns[] = {COLUMN(Matter, water, double), COLUMN(Matter, enthalpy, double),
                                        COLUMN(Matter, mineral, double), COLUMN(Matter, solute, double),
                                        COLUMN(Matter, volume, double)};
const Layout matter_layout = {sizeof(Matter), matter_columns, COUNT_OF(matter_columns)};

static const Column world_columns[] = {COLUMN(World, subject, float),         COLUMN(World, clock.runs, bool),
                                       COLUMN(World, clock.dated, bool),      COLUMN(World, clock.now, double),
                                       COLUMN(World, clock.elapsed, double),  COLUMN(World, place.known, bool),
                                       COLUMN(World, place.latitude, double), COLUMN(World, place.longitude, double),
                                       COLUMN(World, quality, int32_t),       COLUMN(World, snowy, bool)};

bool state_is_file(const char *path) {
    return text_equal_nocase(text_extension(path), "sastrugi");
}

static void archive_field(Archive *a, Field *field) {
    size_t cells = grid_cells(&field->terrain->grid);
    archive_record(a, "typical_depth", &field->typical_depth, NUMBERS(float, 1));
    archive_array(a, "loose", &field->loose, cells, matter_layout);
    archive_array(a, "cover", &field->cover, cells, NUMBERS(float, 1));
    archive_array(a, "liquid", &field->liquid, cells, matter_layout);
    archive_snowpack(a, cells, &field->pack);
    archive_expect(a, !field->loose || field->cover, "cover");
    if (archive_optional_flag(a, "has_strata", field->strata.profiles) && archive_expect(a, field->loose, "has_strata"))
        archive_strata(a, cells, &field->strata);
}

void archive_matter(Archive *a, World *world) {
    Coat *coat = &world->coat;
    if (archive_has_read(a)) {
        world_free_stores(world);
        fields_open(a->ctx, &world->model, &world->fields);
    }
    archive_record(a, "", world, LAYOUT(World, world_columns));
    archive_expect(a, world->quality >= 0 && world->quality <= 2, "quality");
    archive_record(a, "ledger.in", &world->ledger.in, matter_layout);
    archive_record(a, "ledger.out", &world->ledger.out, matter_layout);
    if (archive_optional_flag(a, "has_cast", world->icework && world->icework->cast.exists))
        archive_cast(a, world);
    ARCHIVE_EACH (a, "field", f, world->fields.count)
        archive_field(a, &world->fields.items[f]);
    archive_sites(a, &world->model.scene, coat);
    if (archive_flag(a, "has_skin", coat->skin.coverings))
        archive_skin(a, &world->model.scene, &coat->skin);
    if (archive_flag(a, "has_runoff", coat->runoff.wettings) && archive_expect(a, coat->skin.coverings, "has_runoff"))
        archive_runoff(a, coat->skin.surfels.list.count, &coat->runoff);
    archive_icicles(a, coat->skin.surfels.list.count, coat->runoff.drainage.drips.count, &coat->icicles);
    double before_bulk = a->taken;
    if (archive_flag(a, "has_sand", sand_is_planned(&world->sand)))
        archive_sand(a, &world->granular, &world->sand);
    if (archive_flag(a, "has_waters", world->waters.plan.exists))
        archive_waters(a, &world->waters);
    archive_droplets(a, world->model.scene.instances.count, &world->droplets);
    if (archive_flag(a, "has_churn", churn_exists(&world->churn)))
        archive_churn(a, world->model.scene.instances.count, &world->churn);
    archive_wind(a, world);
    if (archive_optional_flag(a, "has_glacier", glacier_exists(&world->glacier)))
        archive_glacier(a, world);
    if (archive_has_read(a))
        landscape_raise(a->ctx, world);
    if (archive_optional_flag(a, "has_avalanche", snowslide_exists(&world->slide)))
        archive_snowslide(a, world);
    if (archive_optional_flag(a, "has_snowflakes", world->snowflakes.flakes.count))
        archive_snowflakes(a, &world->snowflakes);
    if (archive_optional_flag(a, "has_frost", frost_exists(&world->frost)))
        archive_frost(a, &world->frost);
    if (archive_optional_flag(a, "has_icework", world->icework))
        archive_icework(a, world);
    archive_expect(a, !world->icework || world->icework->level, "has_icework");
    if (archive_optional_flag(a, "has_flurry", flurry_exists(&world->flurry)))
        archive_flurry(a, &world->flurry);
    archive_bodies(a, world->model.scene.instances.count, &world->bodies);
    if (a->reading)
        coat_expect_memory(a->ctx, coat, &world->model.scene),
            context_expect(a->ctx, FOR_LOADED, a->taken - before_bulk);
    if (archive_has_read(a))
        world_place_bodies(world);
}

bool state_write(Context *ctx, const World *world, const struct Portions *divided, const char *path) {
    Archive archive;
    if (archive_create(ctx, path, STATE_VERSION, &archive)) { // writing changes nothing
        archive.portions = divided;
        archive_model(&archive, (Model *)&world->model);
        archive_matter(&archive, (World *)world);
    }
    return archive_close(&archive);
}

bool state_read(Context *ctx, const char *path, World *world) {
    Archive archive;
    if (archive_open(ctx, path, STATE_VERSION, &archive)) {
        archive_model(&archive, &world->model);
        archive_matter(&archive, world);
    }
    char *listed = archive_close(&archive) ? text_copy(ctx, path) : NULL;
    if (listed && ARRAY_PUSH(ctx, &world->model.files, listed))
        return true;
    free(listed);
    return false;
}
