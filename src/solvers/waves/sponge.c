// The open sea at a lake's edges: a band in which the water is drawn toward the sea's, so that the sea's waves come in
// and others leave.
#include "solvers/waves/parts.h"

static const float BAND_SHARE = 0.09f, NARROWEST_BAND = 4; // of the lake's longer side; cells
enum { MOST_WAVES = WIND_WAVES + SWELL_WAVES };

static float deepest_edge(const Waves *w) {
    const Lake *lake = w->lake;
    float deepest = 0;
    for (size_t c = 0; c < w->cells; c++)
        if (!lake->voids[c] && !(lake_is_inner(lake, c - 1 - w->columns) && lake_is_inner(lake, c + 1 + w->columns)))
            deepest = maxf(deepest, lake->sea_level - lake->bed[c]);
    return deepest;
}

// The sea's waves are those of its own depth, so they are not imposed on the shallows.
static float trust_at(const Waves *w, size_t c, float deepest) {
    float depth = w->lake->voids[c] ? 0 : w->lake->sea_level - w->lake->bed[c];
    return w->setup.sea.count ? smoothstep(0.55f * deepest, 0.9f * deepest, depth) : (float)(depth > 0);
}

bool sponge_open(Waves *w) {
    const Lake *lake = w->lake;
    float deepest = w->deepest = deepest_edge(w),
          longer = (float)(lake->columns > lake->rows ? lake->columns : lake->rows);
    float shorter = (float)(lake->columns + lake->rows) - longer;
    float band = maxf(minf(BAND_SHARE * longer, 0.15f * shorter), NARROWEST_BAND), width = band * lake->cell;
    float speed = sqrtf(G * (w->setup.method == &waves_ocean ? minf(deepest, 0.3f * width) : deepest));
    w->sponge = POOL_NEW(&w->pool, float, w->cells);
    w->gains = POOL_NEW(&w->pool, double, 2 * (size_t)lake->rows);
    w->phasors = POOL_NEW(&w->pool, float, 2 * w->columns * MOST_WAVES);
    for (size_t c = first_cell(w, w->held); !w->pool.failed && c < end_cell(w, w->held); c++) {
        int column = (int)(c % w->columns), row = (int)(c / w->columns);
        float inset = minf(minf((float)column, (float)(lake->columns - 1 - column)),
                           minf((float)row, (float)(lake->rows - 1 - row))) -
                      LAKE_RING;
        w->sponge[c] = 10 * speed / width * square(saturate(1 - inset / band)) * trust_at(w, c, deepest + 1e-9f);
    }
    for (size_t k = 0; !w->pool.failed && k < w->setup.sea.count; k++)
        for (size_t column = 0; column < w->columns; column++) {
            float angle = w->setup.sea.waves[k].number.x * lake_centre(lake, column).x;
            w->phasors[2 * k * w->columns + column] = cosf(angle);
            w->phasors[(2 * k + 1) * w->columns + column] = sinf(angle);
        }
    return !w->pool.failed;
}

// Adds the sea's height and its discharges on the faces to a run of cells.
static void add_waves(const Waves *w, size_t first, size_t count, double time) {
    const Lake *lake = w->lake;
    float *height = w->spare + first, *east = w->aim[0] + first, *north = w->aim[1] + first;
    for (size_t k = 0; k < w->setup.sea.count; k++) {
        const struct SeaWave *wave = &w->setup.sea.waves[k];
        const float *c = w->phasors + 2 * k * w->columns + first % w->columns, *s = c + w->columns;
        float angle = wave->number.y * lake_centre(lake, first).y + sea_phase(wave, time), a = wave->amplitude;
        Vec2 flow = scale2(wave->number, a * wave->frequency / dot2(wave->number, wave->number));
        Vec2 shift = scale2(wave->number, 0.5f * lake->cell), h = vec2(a * cosf(angle), a * sinf(angle));
        Vec2 x = scale2(vec2(cosf(angle + shift.x), sinf(angle + shift.x)), flow.x);
        Vec2 y = scale2(vec2(cosf(angle + shift.y), sinf(angle + shift.y)), flow.y);
        VECTOR_LOOP
        for (size_t i = 0; i < count; i++) {
            height[i] += c[i] * h.x - s[i] * h.y;
            east[i] += c[i] * x.x - s[i] * x.y, north[i] += c[i] * y.x - s[i] * y.y;
        }
    }
}

static void relax_run(const Waves *w, size_t first, size_t end, double time, float dt, double gains[2]) {
    Lake *lake = w->lake;
    for (size_t c = first; c < end; c++)
        w->spare[c] = w->aim[0][c] = w->aim[1][c] = 0;
    add_waves(w, first, end - first, time);
    for (size_t c = first; c < end; c++) {
        float share = isinf(dt) ? trust_at(w, c, w->deepest) : w->sponge[c] * dt / (1 + w->sponge[c] * dt);
        float still = maxf(lake->sea_level - w->base[c], 0);
        double change = share * (fmax((double)still + w->spare[c], 0) - lake->depth[c]);
        float depth = (float)(lake->depth[c] += change), inverse = still > 0 ? 1 / still : 0;
        gains[change < 0] += fabs(change);
        w->depth[c] = depth > w->dry ? depth : 0;
        w->pull[c] = share, w->aim[0][c] *= inverse, w->aim[1][c] *= inverse;
    }
}

void sponge_relax(Context *ctx, Waves *w, double time, float dt) {
    FOR_ROWS(ctx, w, reach)
    for (size_t first = reach->first, end; first < reach->end; first = end + 1) {
        for (end = first; end < reach->end && (isinf(dt) || w->sponge[end] > 0);)
            end++;
        if (first < end)
            relax_run(w, first, end, time, dt, w->gains + 2 * (reach - w->reaches));
    }
}

void sponge_settle(Waves *w, WaveAccount *account) {
    double net = 0;
    for (size_t k = 0; k < 2 * (size_t)w->lake->rows; w->gains[k++] = 0)
        net += (k % 2 ? -w->gains[k] : w->gains[k]) * w->lake->cell * w->lake->cell;
    *(net > 0 ? &account->in : &account->out) += fabs(net);
}
