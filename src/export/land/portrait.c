// Making a terrain's portrait: its invented relief, its colours, and the order in which snow covers it.
#include "export/land/parts.h"
#include "formats/picture.h"
#include "formats/terrain/ground.h"
#include "solvers/upland/upland.h"

enum { BAND_ROWS = 32, SCORE_BINS = 2048 };
static const float SCORE_RANGE = 8;

// A plane of samples: the texels, or the vertices.
typedef struct Samples {
    int size[2];
    float *cells[2], *steps[2]; // for each column and row: where it is among the terrain's, and its width in metres
} Samples;

typedef struct Study {
    const Relief *relief;
    Portrait *portrait;
    const Image *drape; // or NULL
    float altitude;     // of the world's zero, m
    float *rise[2];     // of the terrain along the world's x and y, by cell
    float *steep;       // likewise, as in Crags
    Samples texels, vertices;
    Relief frame;     // the size of the next
    float *tilt[2];   // the rise of the mesh, at its vertices
    uint16_t *scores; // by texel: how late snow comes to it
} Study;

static bool lay_samples(Pool *pool, const Study *s, bool at_vertices, Samples *samples) {
    Vec2 size = relief_cell_size(s->relief);
    for (int k = 0; k < 2; k++) {
        const Axis *axis = &s->portrait->axes[k];
        int count = samples->size[k] = at_vertices ? axis->vertices : axis->texels;
        float *cells = samples->cells[k] = POOL_NEW(pool, float, (size_t)count);
        float *steps = samples->steps[k] = POOL_NEW(pool, float, (size_t)count);
        float step = 1 / (float)(count - at_vertices);
        for (int i = 0; i < count && !pool->failed; i++) {
            float u = ((float)i + (at_vertices ? 0 : 0.5f)) * step;
            cells[i] = axis_cell(axis, u);
            steps[i] = (axis_cell(axis, u + step / 2) - axis_cell(axis, u - step / 2)) * (k ? size.y : size.x);
        }
    }
    return !pool->failed;
}

static float or_zero(float value) {
    return isnan(value) ? 0 : value;
}

// For a run of samples from a column on. Any past the row's end repeat its last.
static void invent(const Study *s, const Samples *samples, int first, int row, Crags *c) {
    const Relief *relief = s->relief;
    for (int i = 0; i < CRAG_LANES; i++) {
        int column = first + i < samples->size[0] ? first + i : samples->size[0] - 1;
        Vec2 at = vec2(samples->cells[0][column], samples->cells[1][row]), point = relief_to_world(relief, at);
        c->x[i] = point.x, c->y[i] = point.y, c->z[i] = or_zero(relief_sample_smooth(relief, relief->ground, at));
        for (int k = 0; k < 2; k++)
            c->rise[k][i] = or_zero(relief_sample(relief, s->rise[k], at));
        c->steep[i] = or_zero(relief_sample(relief, s->steep, at));
        c->footprint[i] = maxf(samples->steps[0][column], samples->steps[1][row]);
    }
    c->longest = 3.2f * sqrtf(relief_cell_area(relief)), c->strength = s->portrait->crags;
    PICK_KERNEL(crags_invent, instruction_set())(c);
}

// Near the eye the ground stays the user's, so that a camera just over it is not buried.
static void raise_vertices(Context *ctx, const Study *s) {
    const Samples *v = &s->vertices;
    PARALLEL_FOR(ctx, 8)
    for (int y = 0; y < v->size[1]; y++)
        for (int first = 0; first < v->size[0]; first += CRAG_LANES) {
            Crags c;
            invent(s, v, first, y, &c);
            for (int i = 0; i < CRAG_LANES && first + i < v->size[0]; i++) {
                float plain = relief_sample(s->relief, s->relief->ground, vec2(v->cells[0][first + i], v->cells[1][y]));
                float room = 0.25f * length3(sub3(vec3(c.x[i], c.y[i], plain), s->portrait->eye)) + 1e-3f;
                size_t vertex = (size_t)y * (size_t)v->size[0] + (size_t)(first + i);
                s->portrait->fills[vertex] = c.snow[i] - c.rock[i];
                s->portrait->heights[vertex] = relief_cell_at(s->relief, vec2(c.x[i], c.y[i])) == NO_INDEX
                                                   ? NAN
                                                   : plain + room * tanhf((c.z[i] + c.rock[i] - plain) / room);
            }
        }
}

// Where a point of the pictures is among the mesh's vertices.
static Vec2 frame_place(const Study *s, Vec2 uv) {
    float width = (float)s->frame.width, height = (float)s->frame.height;
    return s->portrait->heights ? vec2(uv.x * (width - 1), uv.y * (height - 1))
                                : vec2(uv.x * width - 0.5f, uv.y * height - 0.5f);
}

// A normal map leans from the mesh's normals, so those are found again at each texel.
static bool find_tilts(Pool *pool, const Scene *scene, const Field *field, Study *s) {
    const Portrait *p = s->portrait;
    s->frame = p->heights ? (Relief){p->axes[0].vertices, p->axes[1].vertices} : *s->relief;
    size_t count = relief_cells(&s->frame);
    for (int k = 0; k < 2; k++)
        s->tilt[k] = POOL_NEW(pool, float, count);
    Mesh mesh = {0};
    bool ok = !pool->failed && portrait_mesh(pool->ctx, scene, field, s->relief, p, &mesh);
    for (size_t i = 0; ok && i < count; i++)
        s->tilt[0][i] = s->tilt[1][i] = NAN;
    for (size_t v = 0; ok && v < mesh.vertex_count; v++) {
        Vec2 at = frame_place(s, mesh.uvs[0][v]);
        size_t i = (size_t)lrintf(clampf(at.y, 0, (float)s->frame.height - 1)) * (size_t)s->frame.width +
                   (size_t)lrintf(clampf(at.x, 0, (float)s->frame.width - 1));
        s->tilt[0][i] = -mesh.normals[v].x / maxf(mesh.normals[v].z, 0.01f);
        s->tilt[1][i] = -mesh.normals[v].y / maxf(mesh.normals[v].z, 0.01f);
    }
    mesh_free(&mesh);
    return ok;
}

static void encode_normal(const Study *s, Vec3 base, Vec2 rise, int8_t code[2]) {
    Vec3 normal = unit3(vec3(-rise.x, -rise.y, 1)), tangent = tangent_along(base, unit2(s->relief->across));
    normal = unit3(along3(normal, base, maxf(0.3f - dot3(normal, base), 0)));
    float handedness = cross2(s->relief->across, s->relief->down) < 0 ? 1 : -1;
    code[0] = (int8_t)lrintf(127 * dot3(normal, tangent));
    code[1] = (int8_t)lrintf(127 * handedness * dot3(normal, cross3(base, tangent)));
}

// Three rows of invented relief, of which the middle one is being shaded.
typedef struct Rows {
    const Crags *above, *here, *below;
    int y;
} Rows;

static float rock_of(const Crags *row, int x) {
    return row[x / CRAG_LANES].rock[x % CRAG_LANES];
}
static float snow_of(const Crags *row, int x) {
    return row[x / CRAG_LANES].snow[x % CRAG_LANES];
}

static Vec2 rise_of(const Study *s, const Rows *rows, int x, float (*height)(const Crags *, int)) {
    int left = x - (x > 0), right = x + (x + 1 < s->texels.size[0]);
    float across = (height(rows->here, right) - height(rows->here, left)) / (2 * s->texels.steps[0][x]);
    float down = (height(rows->below, x) - height(rows->above, x)) / (2 * s->texels.steps[1][rows->y]);
    return add2(scale2(unit2(s->relief->across), across), scale2(unit2(s->relief->down), down));
}

static void shade_texel(const Study *s, const Rows *rows, int x) {
    const Crags *c = &rows->here[x / CRAG_LANES];
    int i = x % CRAG_LANES;
    size_t index = (size_t)rows->y * (size_t)s->texels.size[0] + (size_t)x;
    Texel *texel = &s->portrait->texels[index];
    Vec2 uv = vec2(((float)x + 0.5f) / (float)s->texels.size[0], ((float)rows->y + 0.5f) / (float)s->texels.size[1]);
    Vec2 broad = vec2(c->rise[0][i], c->rise[1][i]), rock = add2(broad, rise_of(s, rows, x, rock_of)),
         at = frame_place(s, uv);
    Vec3 base = unit3(vec3(-or_zero(relief_sample(&s->frame, s->tilt[0], at)),
                           -or_zero(relief_sample(&s->frame, s->tilt[1], at)), 1));
    encode_normal(s, base, rock, texel->rock);
    encode_normal(s, base, add2(broad, rise_of(s, rows, x, snow_of)), texel->snow);
    // Snow comes last to ribs, and to what is steeper than the face round it.
    float steeper = (length2(rock) - length2(broad)) / (0.25f + 0.35f * length2(broad));
    float score = 0.8f * c->rib[i] + 1.1f * clampf(steeper, -2, 2.5f);
    s->scores[index] = (uint16_t)clampf((0.5f + 0.5f * score / SCORE_RANGE) * SCORE_BINS, 0, SCORE_BINS - 1);
    Vec3 colour;
    if (s->drape) {
        Vec4 seen = image_sample(s->drape,
                                 vec2((s->texels.cells[0][x] + 0.5f) / (float)s->relief->width,
                                      (s->texels.cells[1][rows->y] + 0.5f) / (float)s->relief->height),
                                 (const Wrap[]){WRAP_CLAMP, WRAP_CLAMP});
        colour = vec3(seen.x, seen.y, seen.z);
    } else {
        colour = terrain_ground_colour(&(GroundTraits){c->z[i] + s->altitude, lerpf(c->steep[i], length2(rock), 0.5f),
                                                       c->rib[i], c->band[i], c->mottle[i], c->grain[i]});
        colour = vec3(linear_to_srgb(colour.x), linear_to_srgb(colour.y), linear_to_srgb(colour.z));
    }
    for (int k = 0; k < 3; k++)
        texel->ground[k] = (uint8_t)(255 * saturate(component(colour, k)) + 0.5f);
}

static void shade_band(Context *ctx, const Study *s, int top) {
    int width = s->texels.size[0], height = s->texels.size[1], runs = (width + CRAG_LANES - 1) / CRAG_LANES;
    Crags *ring = aligned_alloc(_Alignof(Crags), 3 * (size_t)runs * sizeof *ring);
    if (!ring) {
        (void)run_failed(ctx, "out of memory for a terrain's pictures; lower --texture-size");
        return;
    }
    for (int y = top - 1; y <= top + BAND_ROWS && y <= height; y++) {
        Crags *newest = ring + (ptrdiff_t)((y + 3) % 3) * runs;
        for (int r = 0; r < runs; r++)
            invent(s, &s->texels, r * CRAG_LANES, y < 0 ? 0 : y < height ? y : height - 1, &newest[r]);
        Rows rows = {ring + (ptrdiff_t)((y + 4) % 3) * runs, ring + (ptrdiff_t)((y + 5) % 3) * runs, newest, y - 1};
        for (int x = 0; y > top && x < width; x++)
            shade_texel(s, &rows, x);
    }
    free(ring);
}

// Ranking the scores makes snow hide about the share of texels that a cell's cover tells.
static void rank_scores(const Study *s) {
    size_t count = (size_t)s->texels.size[0] * (size_t)s->texels.size[1], lower[SCORE_BINS + 1] = {0};
    for (size_t t = 0; t < count; t++)
        lower[s->scores[t] + 1]++;
    for (int bin = 0; bin < SCORE_BINS; bin++)
        lower[bin + 1] += lower[bin];
    for (size_t t = 0; t < count; t++)
        s->portrait->texels[t].order = (uint8_t)(255 * (lower[s->scores[t]] + lower[s->scores[t] + 1]) / (2 * count));
}

static bool draw(Context *ctx, const Scene *scene, const Field *field, Study *s) {
    Pool pool = {ctx};
    const Relief *relief = s->relief;
    for (int k = 0; k < 2; k++)
        s->rise[k] = POOL_NEW(&pool, float, relief_cells(relief));
    s->steep = POOL_NEW(&pool, float, relief_cells(relief));
    s->scores = POOL_NEW(&pool, uint16_t, (size_t)s->portrait->axes[0].texels * (size_t)s->portrait->axes[1].texels);
    bool ok = lay_samples(&pool, s, false, &s->texels) && lay_samples(&pool, s, true, &s->vertices);
    for (size_t i = 0; ok && i < relief_cells(relief); i++) {
        Vec2 rise = isnan(relief->ground[i]) ? vec2(NAN, NAN) : relief_gradient(relief, i);
        s->rise[0][i] = rise.x, s->rise[1][i] = rise.y;
        s->steep[i] = length2(rise) + 2.2f * clampf(upland_crest(relief, i), -0.08f, 0.25f);
    }
    if (ok && s->portrait->heights)
        raise_vertices(ctx, s);
    ok = ok && find_tilts(&pool, scene, field, s);
    PARALLEL_FOR(ctx, 1)
    for (int top = 0; top < (ok ? s->texels.size[1] : 0); top += BAND_ROWS)
        if (context_running(ctx))
            shade_band(ctx, s, top);
    if (ok)
        rank_scores(s);
    pool_free(&pool);
    return ok && context_running(ctx);
}

static bool is_same(const Portrait *a, const Portrait *b) {
    bool same = a->crags == b->crags && (!a->axes[0].vertices || length3(sub3(a->eye, b->eye)) == 0);
    for (int k = 0; k < 2; k++)
        same &= a->axes[k].texels == b->axes[k].texels && a->axes[k].vertices == b->axes[k].vertices;
    for (int k = 0; k <= AXIS_SPANS; k++)
        same &= a->axes[0].knots[k] == b->axes[0].knots[k] && a->axes[1].knots[k] == b->axes[1].knots[k];
    return same;
}

const Portrait *portrait_of(Context *ctx, Scene *scene, Field *field, const Relief *relief, const Sitting *sitting) {
    uint32_t instance = field->terrain->instance, image = scene_material_of(scene, instance)->colour_map.image;
    if (image != NO_INDEX && !picture_decode_all(ctx, scene))
        return NULL;
    const Image *drape = image == NO_INDEX ? NULL : &scene->images.items[image];
    Portrait wanted = {.eye = sitting->eye,
                       .crags = field->strata.profiles ? field->strata.crags : 1,
                       .own_mesh = scene->instances.items[instance].mesh};
    axes_plan(relief, sitting, !drape ? 0 : drape->width > drape->height ? drape->width : drape->height, wanted.axes);
    if (field->portrait && is_same(field->portrait, &wanted))
        return field->portrait;
    size_t texels = (size_t)wanted.axes[0].texels * (size_t)wanted.axes[1].texels,
           vertices = (size_t)wanted.axes[0].vertices * (size_t)wanted.axes[1].vertices;
    free(field->portrait);
    Portrait *portrait = field->portrait =
        memory_new(ctx, 1, sizeof wanted + texels * sizeof(Texel) + 2 * vertices * sizeof(float));
    if (!portrait)
        return NULL;
    *portrait = wanted;
    portrait->heights = vertices ? (float *)(portrait + 1) : NULL;
    portrait->fills = (float *)(portrait + 1) + vertices;
    portrait->texels = (Texel *)(portrait->fills + vertices);
    if (draw(ctx, scene, field, &(Study){relief, portrait, drape, (float)-field->to_world.m[2][3]}))
        return portrait;
    free(portrait);
    return field->portrait = NULL;
}
