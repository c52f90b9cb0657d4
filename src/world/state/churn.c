// The fields of trodden ground and moving snow.
#include "world/state/parts.h"

static const Column point_columns[] = {COLUMN(MpmPoint, id, uint32_t),
                                       COLUMN(MpmPoint, position, float),
                                       COLUMN(MpmPoint, velocity, float),
                                       COLUMN(MpmPoint, mass, float),
                                       COLUMN(MpmPoint, memory, float),
                                       NAMED_COLUMN("gradient.x", MpmPoint, gradient[0], float),
                                       NAMED_COLUMN("gradient.y", MpmPoint, gradient[1], float),
                                       NAMED_COLUMN("gradient.z", MpmPoint, gradient[2], float),
                                       COLUMN(MpmPoint, strain.diagonal, float),
                                       COLUMN(MpmPoint, strain.across, float),
                                       COLUMN(MpmPoint, stress.diagonal, float),
                                       COLUMN(MpmPoint, stress.across, float),
                                       COLUMN(MpmPoint, strength, float),
                                       COLUMN(MpmPoint, flags, uint8_t),
                                       COLUMN(MpmPoint, calm, uint8_t),
                                       COLUMN(MpmPoint, heat, float)};
const Layout point_layout = {sizeof(MpmPoint), point_columns, COUNT_OF(point_columns)};

static const Column churn_columns[] = {COLUMN(Churn, kind, int32_t),
                                       COLUMN(Churn, spread.low, float),
                                       COLUMN(Churn, spread.high, float),
                                       COLUMN(Churn, spread.depth, float),
                                       COLUMN(Churn, plots.cell, float),
                                       COLUMN(Churn, litter.next_id, uint32_t),
                                       COLUMN(Churn, clods.spacing, float),
                                       COLUMN(Churn, clods.density, float),
                                       COLUMN(Churn, clods.next_id, uint32_t),
                                       COLUMN(Churn, chute.position, float),
                                       COLUMN(Churn, chute.velocity, float),
                                       COLUMN(Churn, chute.width, float),
                                       COLUMN(Churn, chute.seconds, double),
                                       COLUMN(Churn, chute.points, int64_t),
                                       COLUMN(Churn, chute.poured, int64_t),
                                       COLUMN(Churn, region, float),
                                       COLUMN(Churn, lump_size, float),
                                       COLUMN(Churn, wetness, float),
                                       COLUMN(Churn, colour, float),
                                       COLUMN(Churn, account.lost, double),
                                       COLUMN(Churn, account.melted, double),
                                       COLUMN(Churn, account.point_steps, double),
                                       COLUMN(Churn, account.steps, size_t),
                                       COLUMN(Churn, account.iterations, size_t),
                                       COLUMN(Churn, account.most_awake, size_t)};
static const Column plot_columns[] = {COLUMN(Plot, at, int32_t),       COLUMN(Plot, low, float),
                                      COLUMN(Plot, high, float),       COLUMN(Plot, is_changed, bool),
                                      COLUMN(Plot, is_restless, bool), COLUMN(Plot, is_sown, bool)};
static const Column post_columns[] = {COLUMN(Post, load, double), COLUMN(Post, floor, float), COLUMN(Post, rest, float),
                                      COLUMN(Post, top, float), COLUMN(Post, loose, float)};
static const Column tuft_columns[] = {
    COLUMN(Tuft, volume, double),  COLUMN(Tuft, part, uint32_t), COLUMN(Tuft, barrier, uint32_t),
    COLUMN(Tuft, at, float),       COLUMN(Tuft, area, float),    COLUMN(Tuft, side, float),
    COLUMN(Tuft, position, float), COLUMN(Tuft, normal, float),  COLUMN(Tuft, velocity, float)};
static const Column crumb_columns[] = {COLUMN(Crumb, volume, double), COLUMN(Crumb, position, float),
                                       COLUMN(Crumb, velocity, float), COLUMN(Crumb, id, uint32_t)};
// A tie is four words: an id, and the bits of three floats.
static const Column tangle_columns[] = {COLUMN(Tangle, count, uint32_t), COLUMN(Tangle, ties, uint32_t)};

static bool plots_are_sound(Context *ctx, Plots *plots) {
    enum { FARTHEST = 1 << 26, TALLEST = 100000 };
    bool sound = is_size(plots->cell) && plots->posts.count == PLOT_POSTS * plots->list.count;
    for (const Plot *p = plots->list.items; sound && p < plots->list.items + plots->list.count; p++)
        sound = llabs(p->at[0]) < FARTHEST && llabs(p->at[1]) < FARTHEST && p->at[2] >= 0;
    for (const Post *p = plots->posts.items; sound && p < plots->posts.items + plots->posts.count; p++)
        sound = is_bounded(vec3(p->floor, p->rest, p->top)) && is_bounded(vec3((float)p->load, p->loose, 0)) &&
                p->top - p->floor < TALLEST * plots->cell;
    return sound && plots_index(ctx, plots) && plots->index.count == plots->list.count;
}

static bool litter_is_sound(const Litter *litter) {
    bool sound = true;
    for (const Tuft *t = litter->tufts.items; sound && t < litter->tufts.items + litter->tufts.count; t++)
        sound = t->volume >= 0 && t->area > 0 && t->volume < 1e3 * t->area && is_bounded(t->position) &&
                is_bounded(t->normal) && is_bounded(t->velocity);
    for (const Crumb *c = litter->crumbs.items; sound && c < litter->crumbs.items + litter->crumbs.count; c++)
        sound = c->volume >= 0 && c->volume < 1e15 && is_bounded(c->position) && is_bounded(c->velocity);
    return sound;
}

static bool clods_are_sound(const Clods *clods) {
    bool sound = (!clods->points.count && clods->spacing == 0) ||
                 (is_size(clods->spacing) && clods->density > 0 && clods->density < 1e4f);
    for (const MpmPoint *p = clods->points.items; sound && p < clods->points.items + clods->points.count; p++)
        sound = p->id < clods->next_id && p->mass > 0 && is_bounded(vec3(p->mass, p->memory, p->heat)) &&
                isfinite(p->strength) && is_bounded(scale3(p->position, 100 / clods->spacing)) &&
                is_bounded(p->velocity);
    for (size_t k = 0; sound && k < clods->tangles.count; k++)
        sound = clods->tangles.items[k].count <= MOST_TIES;
    return sound;
}

void archive_churn(Archive *a, size_t instances, Churn *churn) {
    size_t entered = archive_enter(a, "churn", SIZE_MAX);
    archive_record(a, "", churn, LAYOUT(Churn, churn_columns));
    archive_record(a, "unit", &churn->unit, matter_layout);
    ARCHIVE_LIST(a, "floors", &churn->spread.floors, NUMBERS(float, 1));
    ARCHIVE_LIST(a, "movers", &churn->movers, NUMBERS(uint32_t, 1));
    ARCHIVE_LIST(a, "plots", &churn->plots.list, LAYOUT(Plot, plot_columns));
    ARCHIVE_LIST(a, "posts", &churn->plots.posts, LAYOUT(Post, post_columns));
    ARCHIVE_LIST(a, "tufts", &churn->litter.tufts, LAYOUT(Tuft, tuft_columns));
    ARCHIVE_LIST(a, "crumbs", &churn->litter.crumbs, LAYOUT(Crumb, crumb_columns));
    ARCHIVE_LIST(a, "points", &churn->clods.points, point_layout);
    ARCHIVE_LIST(a, "tangles", &churn->clods.tangles, LAYOUT(Tangle, tangle_columns));
    archive_plume(a, &churn->clods.mist);
    if (archive_has_read(a)) {
        size_t floors = churn->spread.floors.count;
        archive_expect(a,
                       churn->kind >= GROUND_SNOW && churn->kind <= GROUND_MUD && churn->unit.volume == 1 &&
                           churn->unit.water + churn->unit.mineral > 0,
                       "kind");
        archive_expect(a, floors == (churn->kind == GROUND_SNOW ? 0 : (size_t)SPREAD_SIDE * SPREAD_SIDE), "floors");
        archive_expect_indices(a, "movers", churn->movers.items, churn->movers.count, sizeof(uint32_t), instances,
                               false);
        archive_expect(a, plots_are_sound(a->ctx, &churn->plots), "plots");
        archive_expect(a, litter_is_sound(&churn->litter), "tufts");
        archive_expect(a, clods_are_sound(&churn->clods), "points");
    }
    archive_leave(a, entered);
}
