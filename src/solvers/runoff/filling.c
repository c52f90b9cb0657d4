// Fill, spill and merge (Barnes, Callaghan and Wickert). Ice that lies in a pond counts toward its level.
#include "solvers/runoff/hollows.h"

static double capacity_of(const Hollow *hollow) {
    return fmax(hollow->area * hollow->brim - hollow->moment, 0);
}

static double excess_of(const Hollow *hollow, const Holding *holding) {
    return fmin(fmax(holding->liquid + holding->solid - capacity_of(hollow), 0), holding->liquid);
}

static void spill_between(const Hollow *hollows, const Hollow *whole, Holding *holdings) {
    for (int k = 0; k < 2; k++) {
        double excess = excess_of(&hollows[whole->parts[k]], &holdings[whole->parts[k]]);
        holdings[whole->parts[k]].liquid -= excess;
        for (uint32_t h = whole->entries[!k]; excess > 0 && &hollows[h] != whole; h = hollows[h].whole)
            holdings[h].liquid += excess;
        if (excess > 0)
            return;
    }
}

// Water that was taken from a whole is still counted in its parts, which are then full.
static bool has_one_level(const Hollow *hollows, uint32_t h, const Holding *holdings) {
    const uint32_t *parts = hollows[h].parts;
    return parts[0] == NO_INDEX ||
           holdings[h].liquid + holdings[h].solid >=
               (1 - 1e-9) * (capacity_of(&hollows[parts[0]]) + capacity_of(&hollows[parts[1]])) ||
           holdings[parts[0]].liquid + holdings[parts[1]].liquid > (1 + 1e-12) * holdings[h].liquid;
}

double pond_fill(const Drainage *drainage, const Pond *pond, Holding *holdings) {
    const Hollow *hollows = drainage->hollows.items;
    for (uint32_t h = pond->first; h + 1 < pond->end; h++) {
        holdings[hollows[h].whole].liquid += holdings[h].liquid;
        holdings[hollows[h].whole].solid += holdings[h].solid;
    }
    double excess = excess_of(&hollows[pond->end - 1], &holdings[pond->end - 1]);
    holdings[pond->end - 1].liquid -= excess;
    for (uint32_t h = pond->end; h-- > pond->first;) {
        Holding *holding = &holdings[h];
        // The parts of a hollow that has spilled all it had must not lay that water again.
        holding->is_covered = !(holding->liquid + holding->solid > 0) ||
                              (hollows[h].whole != NO_INDEX && holdings[hollows[h].whole].is_covered);
        if (holding->is_covered)
            continue;
        holding->is_covered = holding->is_body = has_one_level(hollows, h, holdings);
        if (!holding->is_body)
            spill_between(hollows, &hollows[h], holdings);
    }
    return excess;
}

Waterline hollow_waterline(const Drainage *drainage, const Floor *floor, const Hollow *hollow, double volume) {
    double area = 0, moment = 0;
    for (int k = 0; k < 2 && hollow->parts[0] != NO_INDEX; k++) {
        area += drainage->hollows.items[hollow->parts[k]].area;
        moment += drainage->hollows.items[hollow->parts[k]].moment;
    }
    uint32_t end = hollow_first_own_bed(drainage, hollow);
    for (; end < hollow->end; end++) {
        uint32_t s = drainage->beds.items[end];
        if (area * drainage->heights[s] - moment >= volume)
            break;
        BedShape bed = floor->shape(floor->beds, s);
        area += bed.area, moment += bed.area * (drainage->heights[s] - bed.cling);
    }
    return (Waterline){area > 0 ? fmin((volume + moment) / area, hollow->brim) : -INFINITY, end};
}
