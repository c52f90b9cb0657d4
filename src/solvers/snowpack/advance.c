// A step of the snowpack: its blocks, each through the kernels in turn.
#include <string.h>

#include "solvers/snowpack/columns.h"

enum { GROUP = 16 };                                                     // blocks that share their books
static const double COLD_AGEING = 1000 * 3600, MELT_AGEING = 100 * 3600; // s

Air columns_air(const Thaw *thaw, const Forcing *f, double seconds) {
    const ThawLaw *law = &thaw->law;
    return (Air){(float)seconds,
                 (float)f->temperature,
                 (float)f->humidity,
                 (float)f->pressure,
                 (float)f->wind,
                 (float)(f->snowfall * seconds),
                 (float)(f->rainfall * seconds),
                 f->sun,
                 (float)f->direct,
                 (float)f->diffuse,
                 (float)f->longwave,
                 (float)-expm1(-seconds / law->compaction_time),
                 (float)(seconds / COLD_AGEING),
                 (float)(seconds / MELT_AGEING),
                 thaw->thinnest,
                 thaw->dusting,
                 *law};
}

void columns_advance(Columns *c, bool ahead) {
    InstructionSet isa = instruction_set();
    for (int i = 0; i < PACK_LANES && !c->snowy; i++)
        c->snowy = c->fresh[i] + lane_mass(c->pack, i) > 0;
    if (c->snowy) {
        prefetch(c->liquid, (size_t)c->count * sizeof *c->liquid);
        PICK_KERNEL(columns_stack, isa)(c);
        PICK_KERNEL(columns_soak, isa)(c);
        prefetch(c->loose, (size_t)c->count * sizeof *c->loose);
    }
    (c->air->law.method == THAW_DEGREE_DAY ? PICK_KERNEL(columns_degree_day, isa)
                                           : PICK_KERNEL(columns_balance, isa))(c);
    if (ahead)
        prefetch(c->pack + 1, sizeof *c->pack);
    if (c->snowy)
        PICK_KERNEL(columns_ripen, isa)(c);
    if (ahead)
        prefetch(c->aspect + 1, sizeof *c->aspect);
    PICK_KERNEL(columns_hand_back, isa)(c);
}

static void advance_block(const Thaw *thaw, const ThawStep *step, const Air *air, size_t b, Books *books) {
    InstructionSet isa = instruction_set();
    size_t first = b * PACK_LANES, left = thaw->pack->count - first;
    Columns c = {&thaw->pack->blocks[b],
                 &thaw->aspects[b],
                 air,
                 books,
                 thaw->pack->landings + first,
                 thaw->loose + first,
                 step->liquid + first,
                 thaw->cover + first,
                 left < PACK_LANES ? (int)left : PACK_LANES};
    if (step->sunlit)
        memcpy(c.sunlit, step->sunlit + first, sizeof c.sunlit);
    for (int i = 0; !step->sunlit && i < PACK_LANES; i++)
        c.sunlit[i] = 1;
    if (step->beside)
        memcpy(c.beside, step->beside + first, sizeof c.beside);
    if (air->snowfall + air->rainfall > 0)
        PICK_KERNEL(columns_land, isa)(&c);
    columns_advance(&c, left > PACK_LANES);
}

Ledger books_close(const Books *books) {
    Ledger ledger = books->ledger;
    double gained = 0;
    for (int i = 0; i < PACK_LANES; i++) {
        ledger.in.water += books->came[i], ledger.out.water += books->went[i];
        ledger.in.enthalpy += books->came_heat[i], gained += books->gained[i];
    }
    ledger_add_heat(&ledger, gained);
    return ledger;
}

void thaw_advance(Context *ctx, Thaw *thaw, const ThawStep *step, Ledger *ledger) {
    Air air = columns_air(thaw, step->forcing, step->seconds);
    size_t blocks = snowpack_block_count(thaw->pack);
    PARALLEL_FOR(ctx, 2)
    for (size_t first = 0; first < blocks; first += GROUP) {
        Books books = {0};
        for (size_t b = first; b < blocks && b < first + GROUP; b++)
            advance_block(thaw, step, &air, b, &books);
        thaw->ledgers[first / GROUP] = books_close(&books);
    }
    for (size_t group = 0; group * GROUP < blocks; group++)
        ledger_add(ledger, &thaw->ledgers[group]);
}

bool thaw_find_bare_warmth(Context *ctx, const Thaw *thaw, float *warmth) {
    const float warmest = 15; // K; hotter ground sends its air straight up
    atomic_bool any_warm = false, any_snow = false;
    PARALLEL_FOR(ctx, 256)
    for (size_t b = 0; b < snowpack_block_count(thaw->pack); b++) {
        const PackBlock *p = &thaw->pack->blocks[b];
        int warm = 0;
        FOR_LANES_SUMMING (i, warm) {
            float above = minf(clampf(p->surface[i], 0, warmest), p->area[i] > 0 ? warmest : 0);
            warmth[b * PACK_LANES + (size_t)i] = above;
            warm += above > 0;
        }
        if (warm && !any_warm)
            any_warm = true;
        for (int i = 0; i < PACK_LANES && !any_snow; i++)
            if (lane_mass(p, i) > 0)
                any_snow = true;
    }
    return any_warm && any_snow;
}
