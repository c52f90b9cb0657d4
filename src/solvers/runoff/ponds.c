// The run-off's water, heat and cargo in a pond.
#include "solvers/runoff/ponds.h"

BedShape surfel_bed(const void *surfels, uint32_t bed) {
    return (BedShape){bed_area((const Surfel *)surfels + bed)};
}

static Flow gather(Runoff *runoff, const Pond *pond, const Flow *gathered, Holding *holdings) {
    const Drainage *drainage = &runoff->drainage;
    Flow all = {0};
    for (uint32_t h = pond->first; h < pond->end; h++) {
        const Hollow *hollow = &drainage->hollows.items[h];
        flow_add(&all, &gathered[h], 1);
        holdings[h].liquid = gathered[h].water / WATER_DENSITY;
        // Beds rise, so the flooded ones come first.
        for (uint32_t b = hollow_first_own_bed(drainage, hollow);
             b < hollow->end && runoff->floods[drainage->beds.items[b]] > 0; b++) {
            holdings[h].solid += runoff->wettings[drainage->beds.items[b]].ice_volume;
            runoff->floods[drainage->beds.items[b]] = 0;
        }
    }
    return all;
}

static double room_on(const Runoff *runoff, const Surfel *surfels, uint32_t s, double level) {
    return fmax(bed_area(&surfels[s]) * (level - runoff->drainage.heights[s]) - runoff->wettings[s].ice_volume, 0);
}

// `share` is the hollow's of `all`.
static void lay(Runoff *runoff, Skin *skin, const Hollow *hollow, double volume, const Flow *all, double share) {
    const Drainage *drainage = &runoff->drainage;
    const Surfel *surfels = skin->surfels.list.items;
    const uint32_t *beds = drainage->beds.items;
    Waterline line = hollow_waterline(drainage, &(Floor){.shape = surfel_bed, .beds = surfels}, hollow, volume);
    double room = 0;
    for (uint32_t b = hollow->first; b < line.end; b++)
        room += room_on(runoff, surfels, beds[b], line.level);
    for (uint32_t b = hollow->first; b < line.end; b++) {
        uint32_t s = beds[b];
        runoff->floods[s] = (float)fmax(line.level - drainage->heights[s], 0);
        if (room > 0)
            flow_put(all, share * room_on(runoff, surfels, s, line.level) / room, &runoff->wettings[s],
                     &skin->loose[s]);
    }
    if (!(room > 0))
        flow_put(all, share, &runoff->wettings[beds[hollow->first]], &skin->loose[beds[hollow->first]]);
}

Flow pond_settle(Runoff *runoff, Skin *skin, const Pond *pond, const Flow *gathered, Holding *holdings) {
    Flow all = gather(runoff, pond, gathered, holdings), overflow = {0};
    double excess = pond_fill(&runoff->drainage, pond, holdings), total = holdings[pond->end - 1].liquid + excess;
    double per_volume = total > 0 ? 1 / total : 0;
    flow_add(&overflow, &all, total > 0 ? excess * per_volume : 1);
    for (uint32_t h = pond->end; h-- > pond->first;)
        if (holdings[h].is_body)
            lay(runoff, skin, &runoff->drainage.hollows.items[h], holdings[h].liquid + holdings[h].solid, &all,
                holdings[h].liquid * per_volume);
    return overflow;
}
