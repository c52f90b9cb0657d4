// The fields of the glaciers.
#include "world/state/parts.h"

#define ICE(name, member, type) NAMED_COLUMN(name, Glacier, ice.member, type)
static const Column columns[] = {
    COLUMN(Glacier, datum, double), COLUMN(Glacier, base, double),      ICE("level", level, int32_t),
    ICE("flow_law", law, float),    ICE("balance_law", balance, float), ICE("walled", walled, bool),
    ICE("line", line, double),      ICE("years", years, double),        ICE("crevassing", crevassing, float),
    ICE("debris", debris, float),   ICE("seed", seed, uint64_t)};

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

static bool are_within(const float *values, size_t count, double least, double most) {
    bool sound = values != NULL;
    for (size_t i = 0; sound && i < count; i++)
        sound = is_within(values[i], least, most);
    return sound;
}

static void expect_sound_cells(Archive *a, const Icefield *ice) {
    const double deepest = 1e3 * THICKEST_ICE; // refining can heap it up
    size_t cells = icefield_cells(ice);
    bool sound = ice->thickness != NULL;
    for (size_t i = 0; sound && i < cells; i++)
        sound = is_within(ice->thickness[i], 0, deepest);
    archive_expect(a, sound, "thickness");
    archive_expect(a, are_within(ice->greatest, cells, 0, deepest), "greatest");
    archive_expect(a, are_within(ice->shift, relief_cells(&ice->bed), -1e6, 1e6), "shift");
    archive_expect(a, !ice->extra || are_within(ice->extra, relief_cells(&ice->bed), -1e3, 1e3), "extra");
}

void archive_glacier(Archive *a, World *world) {
    Icefield *ice = &world->glacier.ice;
    size_t entered = archive_enter(a, "glacier", SIZE_MAX);
    archive_relief(a, world, &ice->bed);
    archive_record(a, "", &world->glacier, LAYOUT(Glacier, columns));
    archive_expect(a,
                   is_within(ice->law.deformation, 0, 1) && is_within(ice->law.sliding, 0, 1e4) &&
                       is_within(ice->law.fastest, 1e-9, 1e9),
                   "flow_law");
    archive_expect(a, is_within(ice->balance.gradient, 0, 1) && is_within(ice->balance.most, 0, 1e3), "balance_law");
    archive_expect(a, is_within(ice->crevassing, 0, 100) && is_within(ice->debris, 0, 100), "debris");
    archive_expect(a,
                   fabs(ice->line) < 1e10 && fabs(world->glacier.datum) + fabs(world->glacier.base) < 1e10 &&
                       is_within(ice->years, 0, 1e12),
                   "line");
    if (archive_expect(a, is_within(ice->level, 0, MOST_ICE_LEVELS - 1), "level") && archive_is_sound(a)) {
        archive_array(a, "shift", &ice->shift, relief_cells(&ice->bed), NUMBERS(float, 1));
        archive_array(a, "extra", &ice->extra, relief_cells(&ice->bed), NUMBERS(float, 1));
        archive_array(a, "thickness", &ice->thickness, icefield_cells(ice), NUMBERS(double, 1));
        archive_array(a, "greatest", &ice->greatest, icefield_cells(ice), NUMBERS(float, 1));
    }
    if (archive_has_read(a))
        expect_sound_cells(a, ice);
    archive_leave(a, entered);
}
