// Edits: snow that the user adds, removes, releases or packs within painted areas, at given times.
#include <string.h>

#include "base/text.h"
#include "effects/season/parts.h"
#include "world/landscape.h"

static const char *const ACTIONS[] = {
    [EDIT_ADD] = "add", [EDIT_REMOVE] = "remove", [EDIT_RELEASE] = "release", [EDIT_PACK] = "pack"};

// In a typical year, any year stands for the series' own.
static bool parse_time(Context *ctx, const World *world, const Span *span, const char *given, const char *text,
                       double *time) {
    const Series *series = &world->climate.series;
    Date date;
    if (date_parse(text, &date)) {
        if (!world->clock.dated && !series->dated && isnan(world->climate.moment))
            return bad_input(ctx, "--edit '%s': this run has no dates; give --date, or a time after the start like 30d",
                             given);
        date.seconds = date.has_clock ? date.seconds : 12 * HOUR;
        date.year = series->typical ? date_at(series->times[0]).year : date.year;
        *time = date_seconds(date) + (series->count && !isnan(series->zone + date.zone) ? series->zone - date.zone : 0);
        if (date.in_doubt || isnan(*time))
            return bad_input(ctx, "--edit '%s': '%s' is not a date; write it like 2024-01-15", given, text);
    } else if (quantity_parse(ctx, "edit", text, QUANTITY_TIME, time)) {
        *time += span->start;
    } else {
        return false;
    }
    double end = span->start + span->step * (double)span->steps;
    return (span->steps && *time >= span->start - (date_parse(text, &date) ? 12 * HOUR : 0) && *time <= end + 1e-3) ||
           bad_input(ctx, "--edit '%s': the season runs for %.6g d, from %s to %s; choose a time within it", given,
                     (end - span->start) / DAY, date_text(span->start).text, date_text(end).text);
}

static bool parse_action(Context *ctx, const char *given, char *text, Edit *edit) {
    char *equals = strchr(text, '=');
    if (equals)
        *equals = '\0';
    Suggestion suggestion = {.wrong = text};
    for (edit->action = 0; edit->action < COUNT_OF(ACTIONS) && !text_equal_nocase(text, ACTIONS[edit->action]);
         edit->action++)
        suggestion_offer(&suggestion, ACTIONS[edit->action]);
    if (edit->action == COUNT_OF(ACTIONS))
        return bad_input(ctx, "--edit '%s': '%s' is not add, remove, release or pack; did you mean %s?", given, text,
                         suggestion.nearest);
    edit->depth = INFINITY;
    if (equals && !quantity_parse(ctx, "edit", equals + 1, QUANTITY_LENGTH, &edit->depth))
        return false;
    if (equals && edit->action == EDIT_PACK)
        return bad_input(ctx, "--edit '%s': pack takes no depth; leave it out", given);
    if (!equals && edit->action == EDIT_ADD)
        return bad_input(ctx, "--edit '%s': say how much, like add=50cm", given);
    return !equals || (edit->depth > 0 && edit->depth <= 100) ||
           bad_input(ctx, "--edit '%s': give a depth above 0 and up to 100 m", given);
}

bool territory_read_area(Context *ctx, const World *world, const Relief *relief, const char *option, const char *path,
                         Portions *portions) {
    if (world->fields.count > 1)
        return bad_input(ctx, "--%s: needs a single terrain; join them with gdalwarp", option);
    float *share = NEW(ctx, float, relief_cells(relief));
    bool ok = share && landscape_read_area(ctx, world, relief, option, path, share);
    for (uint32_t i = 0; ok && i < relief_cells(relief); i++)
        ok = !(share[i] > 0) || ARRAY_PUSH(ctx, portions, (Portion){i, minf(share[i], 1)});
    free(share);
    return ok;
}

static bool read_edit(Context *ctx, const World *world, const Span *span, const Relief *relief, const char *given,
                      Edit *edit) {
    char *when = text_copy(ctx, given), *action = when ? strchr(when, ',') : NULL,
         *path = action ? strchr(action + 1, ',') : NULL;
    bool ok =
        when &&
        ((path && path[1]) ||
         bad_input(ctx, "--edit '%s': write it like 2024-01-15,add=50cm,area.shp or 30d,release,slope.png", given));
    double time = 0;
    if (ok) {
        *action++ = *path++ = '\0';
        ok = parse_time(ctx, world, span, given, when, &time) && parse_action(ctx, given, action, edit) &&
             territory_read_area(ctx, world, relief, "edit", path, &edit->area);
    }
    if (ok) // the end of the step in which it falls
        edit->step = (size_t)fmin(fmax(ceil((time - span->start) / span->step - 1e-9) - 1, 0), (double)span->steps - 1);
    free(when);
    return ok;
}

bool edits_read(Context *ctx, const World *world, const StageOptions *stage, const SeasonOptions *options,
                Territory *territory) {
    for (size_t e = 0; e < options->edits.count; e++)
        if (!ARRAY_PUSH(ctx, &territory->edits, (Edit){0}) ||
            !read_edit(ctx, world, &stage->span, &territory->upland.relief, options->edits.items[e],
                       &territory->edits.items[e]))
            return false;
    return true;
}

static bool apply(Context *ctx, Upland *upland, const Edit *edit, const Moments *moments, Ledger *ledger) {
    double density = upland->thaw.law.fresh_density,
           temperature = fmin(moments->at[moments->count - 1].temperature, -1);
    Matter fresh = {density, density * (ICE_HEAT_CAPACITY * temperature - FUSION_HEAT), .volume = 1};
    Slide slide = {0};
    for (const Portion *p = edit->area.items; p < edit->area.items + edit->area.count; p++)
        if (edit->action == EDIT_ADD) {
            Matter snow = matter_scaled(fresh, edit->depth * p->share * upland->area);
            ledger->in = matter_sum(ledger->in, snow);
            upland_put(upland, p->cell, snow, STRATUM_POWDER, ledger);
        } else if (edit->action == EDIT_PACK) {
            upland_tread(upland, p->cell, p->share);
        } else {
            double mass = p->share * upland_mass_above(upland, p->cell, (float)edit->depth);
            if (edit->action == EDIT_REMOVE)
                ledger->out = matter_sum(ledger->out, upland_take(upland, p->cell, mass));
            else if (!upland_loosen(ctx, upland, p->cell, mass, &slide))
                break;
        }
    return upland_run_out(ctx, upland, &slide, moments->key, ledger);
}

bool edits_apply(Context *ctx, Territory *territory, size_t step, const Moments *moments, Ledger *ledger) {
    for (size_t e = 0; e < territory->edits.count; e++)
        if (territory->edits.items[e].step == step &&
            !apply(ctx, &territory->upland, &territory->edits.items[e], moments, ledger))
            return false;
    return true;
}
