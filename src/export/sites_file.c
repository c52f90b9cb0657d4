// Writing sites as CSV and PLY.
#include "export/sites_file.h"

#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "export/aged/aged.h"
#include "world/contacts.h"
#include "world/snowfall/shelter.h"

enum { POSITION_COLUMNS = 3, MOST_COLUMNS = 32 + SHELTER_WINDS };

// One walk gives both the names of the columns and a row's values.
typedef struct Row {
    const char *names[MOST_COLUMNS];
    double values[MOST_COLUMNS];
    size_t count;
} Row;

// The rows are surfels once surfaces have aged or got wet or icy, and else the places of the snow.
typedef struct Table {
    World *world;
    Affine to_file;
    Contacts contacts;
    double *icicles; // by surfel: what hangs from it, kg
    float *shelter;  // by wind and site; may be NULL
    char winds[SHELTER_WINDS][16];
} Table;

bool sites_file_can_write(const char *extension) {
    return text_equal_nocase(extension, "csv") || text_equal_nocase(extension, "ply");
}

static void add(Row *row, const char *name, double value) {
    row->names[row->count] = name;
    row->values[row->count++] = value;
}

static void add_place(Row *row, const Table *table, Vec3 position, Vec3 normal, double area) {
    double at[3];
    affine_apply(&table->to_file, (const double[]){position.x, position.y, position.z}, at);
    normal = affine_normal(&table->to_file, normal);
    row->count = 0;
    add(row, "x", at[0]), add(row, "y", at[1]), add(row, "z", at[2]);
    add(row, "nx", normal.x), add(row, "ny", normal.y), add(row, "nz", normal.z), add(row, "area", area);
}

// `loose` is per square metre of ground plan.
static void add_snow(Row *row, Matter loose, double cover) {
    add(row, "snow_depth", loose.volume), add(row, "swe", loose.water), add(row, "snow_cover", cover);
}

static void fill_place_row(const Table *table, const Places *places, size_t i, Row *row) {
    double area = place_area(places, i);
    Vec3 position = places->field ? field_point(places->field, i) : places->sites->list.items[i].position;
    Vec3 normal = places->field ? field_normal(places->field, i) : places->sites->list.items[i].normal;
    add_place(row, table, position, normal, area / normal.z);
    add_snow(row, matter_scaled(places->loose[i], 1 / area), minf(places->cover[i], 1));
    for (size_t k = 0; table->shelter && k < SHELTER_WINDS; k++)
        add(row, table->winds[k], table->shelter[k * places->count + i]);
}

static bool find_shelter(Context *ctx, Table *table, bool of_surfels) {
    if (of_surfels || table->world->fields.count) {
        context_warn(ctx, "--shelter has no effect on terrains, on wet or aged surfaces, or where no snow lies");
        return true;
    }
    for (int k = 0; k < SHELTER_WINDS; k++)
        snprintf(table->winds[k], sizeof table->winds[k], "sky_%.0f_%.0f", shelter_wind(k).wind,
                 shelter_wind(k).wind_from);
    return (table->shelter = shelter_find(ctx, table->world)) != NULL;
}

static void add_snow_over(Row *row, const Contacts *contacts, size_t s) {
    Matter loose = {0};
    double cover = 0;
    FOR_CONTACTS (contacts->of_surfel, c, s) {
        const Places *places = contacts_store_of(contacts, c->other);
        size_t i = c->other - places->first;
        loose = matter_sum(loose, matter_scaled(places->loose[i], c->share / place_area(places, i)));
        cover += c->share * minf(places->cover[i], 1);
    }
    add_snow(row, loose, cover);
}

static void fill_surfel_row(const Table *table, size_t s, Row *row) {
    const Coat *coat = &table->world->coat;
    const Surfel *surfel = &coat->skin.surfels.list.items[s];
    const float *is = coat->skin.conditions[s].of;
    add_place(row, table, surfel->position, surfel->normal, surfel->area);
    if (table->contacts.count)
        add_snow_over(row, &table->contacts, s);
    if (coat->runoff.wettings) {
        const Wetting *w = &coat->runoff.wettings[s];
        add(row, "water", (w->water + w->absorbed) / surfel->area);
        add(row, "ice", (w->ice + table->icicles[s]) / surfel->area);
    }
    Aged finish = aged_finish_at(&coat->skin, s);
    for (int b = 0; b < BLEMISHES; b++)
        if (blemish_is_possible(&coat->skin.weathering, b))
            add(row, blemish_names[b], finish.blemishes[b]);
    if (coat->skin.weathering.aged) {
        add(row, "rain", is[CHANNEL_RAIN]), add(row, "runoff", is[CHANNEL_RUNOFF]);
        add(row, "corrosion_depth", 1e-6 * is[CHANNEL_CORROSION]),
            add(row, "erosion_depth", 1e-6 * is[CHANNEL_EROSION]);
    }
}

static void write_little_endian(FILE *stream, const double *row, size_t columns) {
    uint8_t bytes[8 * MOST_COLUMNS];
    size_t size = 0;
    for (size_t c = 0; c < columns; c++) {
        uint64_t wide;
        uint32_t narrow;
        float single = (float)row[c];
        memcpy(&wide, &row[c], sizeof wide);
        memcpy(&narrow, &single, sizeof narrow);
        for (size_t b = 0; b < (c < POSITION_COLUMNS ? sizeof wide : sizeof narrow); b++)
            bytes[size++] = (uint8_t)((c < POSITION_COLUMNS ? wide : narrow) >> 8 * b);
    }
    fwrite(bytes, 1, size, stream);
}

// The first row brings the header.
static void write_row(FILE *stream, bool ply, const Row *row, size_t index, size_t rows) {
    if (ply && index == 0)
        fprintf(stream, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", rows);
    for (size_t c = 0; index == 0 && c < row->count; c++)
        if (ply) // doubles keep map coordinates
            fprintf(stream, "property %s %s\n%s", c < POSITION_COLUMNS ? "double" : "float", row->names[c],
                    c + 1 < row->count ? "" : "end_header\n");
        else
            fprintf(stream, "%s%c", row->names[c], c + 1 < row->count ? ',' : '\n');
    if (ply && rows)
        write_little_endian(stream, row->values, row->count);
    for (size_t c = 0; !ply && rows && c < row->count; c++)
        fprintf(stream, "%.*g%c", c < POSITION_COLUMNS ? 11 : 7, row->values[c] + 0.0, c + 1 < row->count ? ',' : '\n');
}

// Each cell of a terrain that is no void counts as a site.
static size_t write_places(Context *ctx, FILE *stream, bool ply, const Table *table) {
    const Contacts *contacts = &table->contacts;
    size_t rows = contacts->count, done = 0;
    for (size_t k = 0; k < contacts->stores.count; k++)
        rows -= contacts->stores.items[k].field ? contacts->stores.items[k].field->terrain->voids : 0;
    Row row;
    for (size_t k = 0; k < contacts->stores.count; k++) {
        const Places *places = &contacts->stores.items[k];
        for (size_t i = 0; i < places->count && context_running(ctx); i++)
            if (!places->field || !isnan(places->field->terrain->grid.values[i])) {
                fill_place_row(table, places, i, &row);
                write_row(stream, ply, &row, done++, rows);
            }
    }
    return done;
}

static size_t write_surfels(Context *ctx, FILE *stream, bool ply, Table *table) {
    Coat *coat = &table->world->coat;
    size_t rows = coat->skin.surfels.list.count;
    if (!(table->icicles = NEW(ctx, double, rows)))
        return 0;
    for (size_t i = 0; i < coat->icicles.list.count; i++) {
        const Icicle *icicle = &coat->icicles.list.items[i];
        const Drip *drip = &coat->runoff.drainage.drips.items[icicle->drip];
        table->icicles[drip->source] += icicle_mass(icicle, icicle_rings(&coat->icicles, i));
        table->icicles[drip->target == NO_INDEX ? drip->source : drip->target] += icicle->mound;
    }
    runoff_show(ctx, &coat->runoff, &coat->skin);
    Row row;
    for (size_t s = 0; s < rows && context_running(ctx); s++) {
        fill_surfel_row(table, s, &row);
        write_row(stream, ply, &row, s, rows);
    }
    free(table->icicles);
    return rows;
}

static size_t write_frost(FILE *stream, bool ply, const Table *table) {
    const FrostSheet *sheets = table->world->frost.sheets;
    size_t rows = 0, written = 0;
    for (int writing = 0; writing < 2; writing++)
        for (const FrostSheet *sheet = sheets; sheet < sheets + FROST_KINDS; sheet++)
            for (size_t p = 0; p < sheet->patches.count; p++) {
                const FrostPatch *patch = &sheet->patches.items[p];
                rows += !writing && patch->area > 0;
                if (!writing || patch->area == 0)
                    continue;
                Row row;
                add_place(&row, table, patch->lookout.position, patch->lookout.normal, patch->area);
                add(&row, "frost", patch->water / patch->area), add(&row, "temperature", patch->temperature);
                write_row(stream, ply, &row, written++, rows);
            }
    return rows;
}

bool sites_file_write(Context *ctx, World *world, const char *path, bool with_shelter) {
    Table table = {world, affine_inverse(&world->model.inputs.items[0].to_world)};
    OutputFile file;
    bool ply = text_equal_nocase(text_extension(path), "ply");
    bool ok = world_index(ctx, world) && contacts_find(ctx, world, &table.contacts);
    bool of_surfels = world_retextures(world) || world->coat.icicles.list.count || !table.contacts.count;
    ok = ok && (!with_shelter || find_shelter(ctx, &table, of_surfels)) && output_open(ctx, &file, path);
    bool of_frost = !world->coat.skin.coverings && world_snow(world).volume == 0;
    if (ok && !(of_frost && write_frost(file.stream, ply, &table)) &&
        !(of_surfels ? write_surfels(ctx, file.stream, ply, &table) : write_places(ctx, file.stream, ply, &table))) {
        Row header;
        add_place(&header, &table, vec3(0, 0, 0), vec3(0, 0, 1), 0);
        add_snow(&header, (Matter){0}, 0);
        write_row(file.stream, ply, &header, 0, 0);
    }
    contacts_free(&table.contacts);
    free(table.shelter);
    return ok && output_close(ctx, &file);
}
