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
    Traits *cells;      // the terrain's height, its rise along the world's x and y, and `steep` as in Crags
    Samples texels, vertices;
    Relief frame;      // the size of the next
    Traits *normals;   // of the mesh, at its vertices
    uint16_t *scores;  // by texel: how late snow comes to it
    Vec2 across, down; // unit, along the terrain's columns and rows
    Gamma gamma;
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

// For a run of samples from a column on. Any past the row's end repeat its last.
static void invent(const Study *s, const Samples *samples, int first, int row, Crags *c) {
    const Relief *relief = s->relief;
    for (int i = 0; i < CRAG_LANES; i++) {
        int column = first + i < samples->size[0] ? first + i : samples->size[0] - 1;
        Vec2 at = vec2(samples->cells[0][column], samples->cells[1][row]), point = relief_to_world(relief, at);
        Traits here = traits_at(relief, s->cells, at);
        c->x[i] = point.x, c->y[i] = point.y, c->z[i] = here.of[0];
        c->rise[0][i] = here.of[1], c->rise[1][i] = here.of[2], c->steep[i] = here.of[3];
        float across = samples->steps[0][column], down = samples->steps[1][row];
        c->footprint[i] = maxf(minf(across, down), 0.7f * maxf(across, down));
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
                float plain = c.z[i], smooth = relief_sample_smooth(s->relief, s->relief->ground,
                                                                    vec2(v->cells[0][first + i], v->cells[1][y]));
                float room = 0.25f * length3(sub3(vec3(c.x[i], c.y[i], plain), s->portrait->eye)) + 1e-3f;
                size_t vertex = (size_t)y * (size_t)v->size[0] + (size_t)(first + i);
                s->portrait->fills[vertex] = c.snow[i] - c.rock[i];
                s->portrait->heights[vertex] = relief_cell_at(s->relief, vec2(c.x[i], c.y[i])) == NO_INDEX
                                                   ? NAN
                                                   : plain + room * tanhf((smooth + c.rock[i] - plain) / room);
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
static bool find_normals(Pool *pool, const Scene *scene, const Field *field, Study *s) {
    const Portrait *p = s->portrait;
    s->frame = p->heights ? (Relief){p->axes[0].vertices, p->axes[1].vertices} : *s->relief;
    s->normals = POOL_NEW(pool, Traits, relief_cells(&s->frame));
    Mesh mesh = {0};
    bool ok = !pool->failed && portrait_mesh(pool->ctx, scene, field, s->relief, p, &mesh);
    for (size_t v = 0; ok && v < mesh.vertex_count; v++) {
        Vec2 at = frame_place(s, mesh.uvs[0][v]);
        size_t i = (size_t)lrintf(clampf(at.y, 0, (float)s->frame.height - 1)) * (size_t)s->frame.width +
                   (size_t)lrintf(clampf(at.x, 0, (float)s->frame.width - 1));
        s->normals[i] = (Traits){{mesh.normals[v].x, mesh.normals[v].y, mesh.normals[v].z, [TRAIT_COUNT - 1] = 1}};
    }
    mesh_free(&mesh);
    return ok;
}

// `frame` is the tangent, the way up the picture, and the mesh's normal.
static inline void encode_normal(const Vec3 frame[3], Vec2 rise, int8_t code[2]) {
    Vec3 up = vec3(-rise.x, -rise.y, 1);
    Vec2 lean = vec2(dot3(up, frame[0]), dot3(up, frame[1]));
    lean = scale2(lean, 127 / sqrtf(dot2(lean, lean) + square(maxf(dot3(up, frame[2]), 0.3f))));
    code[0] = (int8_t)((int)(lean.x + 128.5f) - 128), code[1] = (int8_t)((int)(lean.y + 128.5f) - 128);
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

static inline Vec2 rise_of(const Study *s, const Rows *rows, int x, float (*height)(const Crags *, int)) {
    int left = x - (x > 0), right = x + (x + 1 < s->texels.size[0]);
    float across = (height(rows->here, right) - height(rows->here, left)) / (2 * s->texels.steps[0][x]);
    float down = (height(rows->below, x) - height(rows->above, x)) / (2 * s->texels.steps[1][rows->y]);
    return add2(scale2(s->across, across), scale2(s->down, down));
}

static void shade_texel(const Study *s, const Rows *rows, int x) {
    const Crags *c = &rows->here[x / CRAG_LANES];
    int i = x % CRAG_LANES;
    size_t index = (size_t)rows->y * (size_t)s->texels.size[0] + (size_t)x;
    Texel *texel = &s->portrait->texels[index];
    Vec2 uv = vec2(((float)x + 0.5f) / (float)s->texels.size[0], ((float)rows->y + 0.5f) / (float)s->texels.size[1]);
    Vec2 broad = vec2(c->rise[0][i], c->rise[1][i]), rock = add2(broad, rise_of(s, rows, x, rock_of)),
         at = frame_place(s, uv);
    Traits normal = traits_at(&s->frame, s->normals, at);
    Vec3 base = unit3(vec3(normal.of[0], normal.of[1], normal.of[2])), tangent = tangent_along(base, s->across);
    const Vec3 frame[3] = {tangent, scale3(cross3(base, tangent), cross2(s->across, s->down) < 0 ? 1 : -1), base};
    encode_normal(frame, rock, texel->rock);
    encode_normal(frame, add2(broad, rise_of(s, rows, x, snow_of)), texel->snow);
    // Snow comes last to ribs, and to what is steeper than the face round it.
    float steeper = (length2(rock) - length2(broad)) / (0.25f + 0.35f * length2(broad));
    float score = 0.8f * c->rib[i] + 1.1f * clampf(steeper, -2, 2.5f);
    s->scores[index] = (uint16_t)clampf((0.5f + 0.5f * score / SCORE_RANGE) * SCORE_BINS, 0, SCORE_BINS - 1);
    if (s->drape) {
        Vec4 seen = image_sample(s->drape,
                                 vec2((s->texels.cells[0][x] + 0.5f) / (float)s->relief->width,
                                      (s->texels.cells[1][rows->y] + 0.5f) / (float)s->relief->height),
                                 (const Wrap[]){WRAP_CLAMP, WRAP_CLAMP});
        for (int k = 0; k < 3; k++)
            texel->ground[k] = (uint8_t)(255 * component(vec3(seen.x, seen.y, seen.z), k) + 0.5f);
    } else {
        GroundTraits ground = {c->z[i] + s->altitude,
                               lerpf(c->steep[i], length2(rock), 0.5f),
                               c->rib[i],
                               c->band[i],
                               c->mottle[i],
                               c->grain[i]};
        gamma_put(&s->gamma, terrain_ground_colour(&ground), texel->ground);
    }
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
static void rank_scores(const Context *ctx, const Study *s) {
    size_t count = (size_t)s->texels.size[0] * (size_t)s->texels.size[1], lower[SCORE_BINS + 1] = {0};
    for (size_t t = 0; t < count; t++)
        lower[s->scores[t] + 1]++;
    for (int bin = 0; bin < SCORE_BINS; bin++)
        lower[bin + 1] += lower[bin];
    PARALLEL_FOR_MANY(ctx, 4096, count)
    for (size_t t = 0; t < count; t++)
        s->portrait->texels[t].order = (uint8_t)(255 * (lower[s->scores[t]] + lower[s->scores[t] + 1]) / (2 * count));
}

static bool draw(Context *ctx, const Scene *scene, const Field *field, Study *s) {
    Pool pool = {ctx};
    const Relief *relief = s->relief;
    s->across = unit2(relief->across), s->down = unit2(relief->down);
    gamma_fill(&s->gamma);
    s->cells = POOL_NEW(&pool, Traits, relief_cells(relief));
    s->scores = POOL_NEW(&pool, uint16_t, (size_t)s->portrait->axes[0].texels * (size_t)s->portrait->axes[1].texels);
    bool ok = lay_samples(&pool, s, false, &s->texels) && lay_samples(&pool, s, true, &s->vertices);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < (ok ? relief_cells(relief) : 0); i++)
        if (!isnan(relief->ground[i])) {
            Vec2 rise = relief_gradient(relief, i);
            float steep = length2(rise) + 2.2f * clampf(upland_crest(relief, i), -0.08f, 0.25f);
            s->cells[i] = (Traits){{relief->ground[i], rise.x, rise.y, steep, [TRAIT_COUNT - 1] = 1}};
        }
    if (ok && s->portrait->heights)
        raise_vertices(ctx, s);
    ok = ok && find_normals(&pool, scene, field, s);
    PARALLEL_FOR(ctx, 1)
    for (int top = 0; top < (ok ? s->texels.size[1] : 0); top += BAND_ROWS)
        if (context_running(ctx))
            shade_band(ctx, s, top);
    if (ok)
        rank_scores(ctx, s);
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
    Portrait wanted = {.eye = isnan(sitting->eye.x) ? vec3(0, 0, 1e7f) : sitting->eye,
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
