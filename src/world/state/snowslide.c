// The fields of the avalanche and of its cloud.
#include "world/state/parts.h"

enum { MOST_ALONG = 2048 };

static const Column slide_columns[] = {COLUMN(Snowslide, flow.density, float),
                                       COLUMN(Snowslide, flow.spacing, float),
                                       COLUMN(Snowslide, flow.scale, float),
                                       COLUMN(Snowslide, flow.next_id, uint32_t),
                                       COLUMN(Snowslide, flow.most_parcels, uint32_t),
                                       COLUMN(Snowslide, flow.time, double),
                                       COLUMN(Snowslide, flow.peak_energy, double),
                                       COLUMN(Snowslide, flow.stopped, bool),
                                       COLUMN(Snowslide, method, int32_t),
                                       COLUMN(Snowslide, friction.law, int32_t),
                                       COLUMN(Snowslide, friction.mu, float),
                                       COLUMN(Snowslide, friction.xi, float),
                                       COLUMN(Snowslide, friction.cohesion, float),
                                       COLUMN(Snowslide, wetness, float),
                                       COLUMN(Snowslide, trigger, float),
                                       COLUMN(Snowslide, duration, double),
                                       COLUMN(Snowslide, reach, double),
                                       COLUMN(Snowslide, region, float),
                                       COLUMN(Snowslide, outline, float),
                                       COLUMN(Snowslide, released, double),
                                       COLUMN(Snowslide, eroded, double),
                                       COLUMN(Snowslide, lifted, double),
                                       COLUMN(Snowslide, held_by_forest, double),
                                       COLUMN(Snowslide, lost, double),
                                       COLUMN(Snowslide, steps, double),
                                       COLUMN(Snowslide, parcel_steps, double)};
static const Column parcel_columns[] = {COLUMN(Parcel, position, float), COLUMN(Parcel, id, uint32_t),
                                        COLUMN(Parcel, velocity, float), COLUMN(Parcel, born, float),
                                        COLUMN(Parcel, mass, double)};
static const Column load_columns[] = {COLUMN(Load, cell, uint32_t), COLUMN(Load, mass, double)};
static const Column cloud_columns[] = {COLUMN(PowderCloud, origin, float),   COLUMN(PowderCloud, along, float),
                                       COLUMN(PowderCloud, cell, float),     COLUMN(PowderCloud, size, int32_t),
                                       COLUMN(PowderCloud, low, int32_t),    COLUMN(PowderCloud, high, int32_t),
                                       COLUMN(PowderCloud, steps, uint32_t), COLUMN(PowderCloud, next_id, uint32_t)};
static const Column billow_columns[] = {COLUMN(Billow, at, float), COLUMN(Billow, age, float),
                                        COLUMN(Billow, id, uint32_t)};

// Reading expects every number to be there, and of a size that the solvers can bear.
static void archive_floats(Archive *a, const char *name, float **values, size_t count, float most) {
    archive_array(a, name, values, count, NUMBERS(float, 1));
    bool sound = *values != NULL;
    for (size_t i = 0; archive_has_read(a) && sound && i < count; i++)
        sound = fabsf((*values)[i]) < most;
    archive_expect(a, sound, name);
}

static bool has_sound_frame(const PowderCloud *cloud) {
    for (int k = 0; k < 3; k++)
        if (cloud->size[k] < 2 || cloud->size[k] > MOST_ALONG ||
            (k < 2 && (cloud->low[k] < 0 || cloud->high[k] < cloud->low[k] || cloud->high[k] > cloud->size[k] ||
                       (cloud->high[k] > cloud->low[k]) != (cloud->high[0] > 0))))
            return false;
    return is_size(cloud->cell) && is_bounded(at_height(cloud->origin, 0)) && fabsf(length2(cloud->along) - 1) < 1e-3f;
}

static void archive_cloud(Archive *a, PowderCloud *cloud) {
    static const char *const names[] = {"along", "across", "up"};
    size_t entered = archive_enter(a, "cloud", SIZE_MAX);
    archive_record(a, "grid", cloud, LAYOUT(PowderCloud, cloud_columns));
    if (archive_expect(a, has_sound_frame(cloud), "grid.size")) {
        archive_floats(a, "ground", &cloud->ground, cloud_layer(cloud), 1e9f);
        archive_floats(a, "snow", &cloud->snow, cloud_length(cloud), 1e6f);
        archive_floats(a, "pressure", &cloud->pressure, cloud_length(cloud), 1e12f);
        for (int k = 0; k < 3; k++)
            archive_floats(a, names[k], &cloud->velocity[k], cloud_length(cloud), 1e4f);
    }
    ARCHIVE_LIST(a, "billow", &cloud->billows, LAYOUT(Billow, billow_columns));
    for (size_t b = 0; archive_has_read(a) && b < cloud->billows.count; b++)
        archive_expect(a,
                       length3(cloud->billows.items[b].at) < 2 * MOST_ALONG && cloud->billows.items[b].age < 1e9f &&
                           cloud->billows.items[b].age >= 0,
                       "billow.at");
    archive_leave(a, entered);
}

static void check_flow(Archive *a, const Snowslide *slide) {
    const Avalanche *flow = &slide->flow;
    archive_expect(a, slide->method >= 0 && slide->method < SLIDE_METHODS, "method");
    const Friction *friction = &slide->friction;
    archive_expect(a,
                   (unsigned)friction->law <= FRICTION_COULOMB && friction->mu >= 0 && friction->xi >= 1 &&
                       friction->cohesion >= 0,
                   "friction.law");
    archive_expect(a, is_size(flow->density) && is_size(flow->spacing) && is_size(flow->scale), "flow.spacing");
    archive_expect(a,
                   slide->reach >= 0 && slide->duration >= 0 && slide->duration < 1e9 && flow->time >= 0 &&
                       is_bounded(slide->region.low) && is_bounded(slide->region.high),
                   "region");
    archive_expect(a, flow->points.count == (slide->method == SLIDE_DEPTH_AVERAGED ? 0 : flow->parcels.count), "point");
    archive_expect(a, flow->stranded, "stranded");
    for (const Parcel *p = flow->parcels.items; p < flow->parcels.items + flow->parcels.count; p++)
        archive_expect(a,
                       is_bounded(p->position) && relief_cell_at(&flow->relief, plan(p->position)) != NO_INDEX &&
                           is_bounded(p->velocity) && p->mass > 0 && p->mass < 1e18 &&
                           p->mass < (flow->points.count ? 1e3 : 1e9) * p->born,
                       "parcel.position");
    EXPECT_INDICES(a, "slab.cell", slide->slab.items, slide->slab.count, cell, relief_cells(&flow->relief), false);
}

void archive_snowslide(Archive *a, World *world) {
    Snowslide *slide = &world->slide;
    Avalanche *flow = &slide->flow;
    size_t entered = archive_enter(a, "avalanche", SIZE_MAX);
    archive_record(a, "", slide, LAYOUT(Snowslide, slide_columns));
    archive_record(a, "carried", &slide->carried, matter_layout);
    archive_relief(a, world, &flow->relief);
    size_t cells = relief_cells(&flow->relief);
    archive_floats(a, "peak_thickness", &flow->peak_thickness, cells, 1e9f);
    archive_floats(a, "peak_speed", &flow->peak_speed, cells, 1e9f);
    archive_array(a, "stranded", &flow->stranded, cells, NUMBERS(double, 1));
    archive_array(a, "erodible", &flow->erodible, cells, NUMBERS(double, 1));
    ARCHIVE_LIST(a, "parcel", &flow->parcels, LAYOUT(Parcel, parcel_columns));
    ARCHIVE_LIST(a, "point", &flow->points, point_layout);
    ARCHIVE_LIST(a, "slab", &slide->slab, LAYOUT(Load, load_columns));
    if (archive_has_read(a))
        check_flow(a, slide);
    if (archive_flag(a, "has_cloud", slide->cloud.snow))
        archive_cloud(a, &slide->cloud);
    archive_leave(a, entered);
}
