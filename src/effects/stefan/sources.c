// What becomes icework: the chosen objects, a mould's inside or an earlier effect's liquid; and room for a cascade.
#include "effects/stefan/parts.h"
#include "world/coverings.h"
#include "world/mould.h"
#include "world/pouring.h"

// By quality; the second for freezing, and for melting, which seldom conducts.
static const double GRID_CELLS[] = {4e5, 3.2e6, 1.6e7}, FILLED_CELLS[2][3] = {{5e4, 1.1e5, 2.1e6}, {1e5, 7e5, 4e6}};
static const double BYTES_PER_CELL[2] = {32, 34}; // likewise
static const float FEWEST_ACROSS = 3; // voxels; with fewer, the thickness that sheets are given outweighs the shape
static const float HEADROOM = 0.25f;  // of the height of water, for its expansion

typedef struct Sources {
    Scene objects; // a view of the chosen ones
    Model shape;
    const Scene *solid; // either of those, or NULL
    const Liquid *liquid;
    Box bounds; // of all matter
    bool melts;
} Sources;

bool remainder_open(Context *ctx, const World *world, const Indices *hidden, Remainder *remainder) {
    return scene_view_without(ctx, &world->model.scene, hidden, &remainder->scene) &&
           (remainder->rays = rays_build(ctx, &remainder->scene)) != NULL;
}

void remainder_close(Remainder *remainder) {
    rays_free(remainder->rays);
    scene_free_view(&remainder->scene);
}

// A flat sheet under the rest, and nearly as wide as all of it.
static bool is_floor(const World *world, size_t instance) {
    Box own = scene_instance_bounds(&world->model.scene, instance);
    Vec3 size = box_size(own), whole = box_size(world->subject);
    return size.x > 0.7f * whole.x && size.y > 0.7f * whole.y && size.z < 0.02f * minf(size.x, size.y) &&
           own.high.z < world->subject.low.z + 0.3f * whole.z;
}

static bool choose_objects(Context *ctx, World *world, const StageOptions *stage, Sources *sources) {
    const Scene *scene = &world->model.scene;
    Indices *consumed = &world->icework->consumed, *moulds = &world->icework->moulds, others = {0};
    bool *chosen = instances_chosen(ctx, world, stage), ok = chosen != NULL;
    bool keeps_moulds = moulds->count == consumed->count;
    for (size_t k = 0; ok && k < consumed->count; k++)
        chosen[consumed->items[k]] = false;
    for (uint32_t i = 0; ok && i < scene->instances.count; i++) {
        bool taken =
            chosen[i] && scene->instances.items[i].input != NO_INDEX && (stage->only.count || !is_floor(world, i));
        ok = ARRAY_PUSH(ctx, taken ? consumed : &others, i) &&
             (!taken || !keeps_moulds || ARRAY_PUSH(ctx, moulds, scene->instances.items[i].mesh));
    }
    ok = ok && scene_view_without(ctx, scene, &others, &sources->objects);
    sources->solid = ok && scene_triangle_count(&sources->objects) ? &sources->objects : NULL;
    ARRAY_FREE(&others);
    free(chosen);
    return ok;
}

static bool find_sources(Context *ctx, World *world, const StageOptions *stage, const StefanOptions *o, Sources *s) {
    const Icework *ice = world->icework;
    bool ok = true, selects = stage->only.count || stage->keep_clear.count;
    s->liquid = !o->melts && world->waters.liquid.motes.count ? &world->waters.liquid : NULL;
    if (o->fill) {
        Mould mould = {0};
        ok = world_read_mould(ctx, world, o->fill, &s->shape, &mould);
        mould_close(&mould);
        s->solid = &s->shape.scene;
    } else if ((o->melts || !stefan_pours(o)) && (selects || (!ice->level && !s->liquid))) {
        ok = choose_objects(ctx, world, stage, s);
    }
    if (selects && s->solid != &s->objects && (o->fill || stefan_pours(o)))
        context_warn(ctx, "--only and --keep-clear choose the objects that become ice, so they have no effect here");
    s->bounds = ok && s->solid ? scene_bounds(s->solid) : box_empty();
    for (size_t m = 0; s->liquid && m < s->liquid->motes.count; m++) {
        Vec3 centre = s->liquid->motes.items[m].position;
        s->bounds = box_union(s->bounds, box_padded((Box){centre, centre}, s->liquid->spacing));
    }
    return ok;
}

// How far along a way the ground has made most of its fall from a source. `drop` rises to that fall.
static float run_out(const World *world, Vec3 source, Vec3 way, float height, float *drop) {
    enum { MARKS = 24 };
    float depths[MARKS];
    for (int k = 0; k < MARKS; k++) {
        Vec3 point = along3(raised(source, 0.05f * height), way, height * (float)k / MARKS);
        *drop = maxf(*drop, depths[k] = clampf(source.z - world_ground_under(world, point), 0, height));
    }
    int k = 0;
    while (k + 1 < MARKS && depths[k] < 0.85f * *drop)
        k++;
    return height * (float)k / MARKS;
}

// The lip runs across the way in which the ground falls. Returns the room that the cascade needs.
static Box plan_spring(World *world, StefanOptions *o) {
    Vec3 source = model_point_to_world(&world->model, o->pour), way = {0};
    Box scene = scene_bounds(&world->model.scene);
    float size = largest3(box_size(world->subject)), height = clampf(source.z - scene.low.z, 0.05f * size, 2 * size);
    float drop = 0.05f * size;
    for (int k = 0; k < 48; k++) {
        Vec3 offset =
            scale3(vec3(cosf(PI_F * (float)k / 8), sinf(PI_F * (float)k / 8), 0), 0.14f * (float)((k >> 4) + 1));
        Vec3 eye = raised(source, 0.05f * height);
        bool is_uphill = rays_blocked(world->rays, eye, offset, height);
        float depth =
            is_uphill ? 0 : clampf(source.z - world_ground_under(world, along3(eye, offset, height)), 0, height);
        way = along3(way, offset, depth), drop = maxf(drop, depth);
    }
    bool is_peak = length3(way) < 0.5f * drop;
    way = is_peak ? vec3(0, -1, 0) : unit3(way);
    float reach = is_peak ? 0 : run_out(world, source, way, height, &drop);
    reach += 0.2f * drop;
    o->stream_width = isnan(o->stream_width) ? drop / 10 : o->stream_width;
    o->spring = (Seep){source, scale3(vec3(-way.y, way.x, 0), (float)o->stream_width / 2)};
    Box box = box_with((Box){sub3(source, o->spring.span), sub3(source, o->spring.span)}, add3(source, o->spring.span));
    box = box_union(box, (Box){along3(box.low, way, reach), along3(box.high, way, reach)});
    box = box_padded(box, (is_peak ? 0.25f : 0.16f) * drop);
    box.low.z = source.z - 1.02f * drop, box.high.z = source.z + 0.06f * drop;
    return box;
}

static double spacing_for(Box box, double cells) {
    double spacing = fmax(largest3(box_size(box)), 1e-4);
    while (icework_cells_for(box, spacing / 1.01) < cells && spacing > 1e-5 * (1 + largest3(box.high)))
        spacing /= 1.01;
    return spacing;
}

// A massive body gets fewer voxels than its box could hold, since heat is conducted through all of them.
static bool choose_spacing(Context *ctx, const Sources *s, Box box, int quality, double *spacing) {
    Voxels coarse = icework_grid_for(box, (float)spacing_for(box, GRID_CELLS[0] / 2));
    float *level = NULL;
    bool ok = !s->solid || shape_of_scene(ctx, s->solid, &coarse, &level);
    double volume = 0;
    for (size_t i = 0; ok && level && i < voxels_count(&coarse); i++)
        volume += level_fill(level[i]) * coarse.spacing * square(coarse.spacing);
    free(level);
    volume += s->liquid ? (double)s->liquid->motes.count * mote_volume(s->liquid) : 0;
    double cells = GRID_CELLS[quality] * (volume > 0 ? 1 : 3); // a cascade fills little of its room
    *spacing = fmax(spacing_for(box, fmin(cells, fmax(ctx->memory_limit / BYTES_PER_CELL[s->melts] / 2, 8000))),
                    cbrt(volume / FILLED_CELLS[s->melts][quality]));
    return ok;
}

static bool lay_grid(Context *ctx, World *world, StageOptions *stage, int quality, const Sources *s, Box box) {
    Icework *ice = world->icework;
    if (ice->level && fabs(stage->spacing / ice->grid.spacing - 1) > 0.01)
        context_warn(ctx, "--spacing: the ice keeps its voxels of %.3g m", ice->grid.spacing);
    if (!ice->level && stage->spacing > largest3(box_size(box)) / FEWEST_ACROSS)
        return bad_input(ctx, "--spacing: %.3g m is too coarse for ice that is %.3g m across; give %.3g m or less",
                         stage->spacing, largest3(box_size(box)), 0.99 * largest3(box_size(box)) / FEWEST_ACROSS);
    if (ice->level)
        stage->spacing = ice->grid.spacing;
    else if (isnan(stage->spacing) && !choose_spacing(ctx, s, box, quality, &stage->spacing))
        return false;
    double most = fmin(ctx->memory_limit / BYTES_PER_CELL[s->melts], 1e9),
           cells = icework_cells_for(box, stage->spacing);
    context_expect(ctx, FOR_GRID, cells * BYTES_PER_CELL[s->melts]);
    if (cells > most)
        return bad_input(ctx,
                         "--spacing: %.3g m makes %.3g voxels, more than --memory-limit holds; give %.3g m or more",
                         stage->spacing, cells, 1.01 * spacing_for(box, most));
    ice->grid.spacing = (float)stage->spacing;
    return icework_regrid(ctx, ice, box);
}

// Each particle is a ball that just closes the gaps between them; blurring then levels the surface.
static bool shape_of_liquid(Context *ctx, const Liquid *liquid, const Voxels *grid, float **level) {
    size_t count = voxels_count(grid);
    if (!(*level = NEW(ctx, float, count)))
        return false;
    float radius = maxf(2 * liquid->spacing / grid->spacing, 2), own = liquid->spacing / grid->spacing / radius;
    float peak = own * own * own / 0.9574f; // (1 - r^2)^2 holds 32 pi / 105
    Voxels stamp = {.size = {2 * (int)radius + 3, 2 * (int)radius + 3, 2 * (int)radius + 3}};
    for (const Mote *mote = liquid->motes.items; mote < liquid->motes.items + liquid->motes.count; mote++) {
        Vec3 centre = voxels_from_world(grid, mote->position);
        Vec3 first = sub3(vec3(rintf(centre.x), rintf(centre.y), rintf(centre.z)), scale3(voxels_last(&stamp), 0.5f));
        for (size_t k = 0; k < voxels_count(&stamp); k++) {
            Vec3 place = add3(first, voxels_place(&stamp, k)), offset = scale3(sub3(place, centre), 1 / radius);
            if (voxels_hold(grid, place, ICE_MARGIN - 1))
                (*level)[voxels_nearest(grid, place)] += peak * square(maxf(1 - dot3(offset, offset), 0));
        }
    }
    for (size_t i = 0; i < count; i++) {
        float fill = (*level)[i];
        (*level)[i] = fill < 0.1f ? LEVEL_BAND : fill > 0.8f ? -LEVEL_BAND : clampf((0.5f - fill) * radius, -2, 2);
    }
    return shape_redistance(ctx, grid, 1.5f, *level);
}

static bool add_matter(Context *ctx, World *world, const StefanOptions *o, const Sources *s) {
    Icework *ice = world->icework;
    float *level = NULL;
    bool ok = !s->solid || shape_of_scene(ctx, s->solid, &ice->grid, &level);
    double liquid = icework_sums(ice).liquid;
    if (ok && level) {
        Matter added = icework_add(ice, level, o->melts ? o->ice_temperature : o->water_temperature, !o->melts);
        world->ledger.in = matter_sum(world->ledger.in, added);
        ice->haze = maxf(ice->haze, (float)o->cloudiness);
    }
    free(level), level = NULL;
    if (ok && s->liquid && (ok = shape_of_liquid(ctx, s->liquid, &ice->grid, &level))) {
        Matter added = icework_add(ice, level, o->water_temperature, true); // what it misses raises the top later
        ice->film.water += WATER_DENSITY * mote_volume(s->liquid) * (double)s->liquid->motes.count - added.water;
        ledger_add_heat(&world->ledger, added.enthalpy);
        world->waters.liquid.motes.count = world->waters.liquid.flecks.count = 0;
    }
    free(level);
    IceSums sums = icework_sums(ice);
    double area = icework_area(ice);
    ice->dissolved += o->aeration * SATURATED_AIR * fmax(sums.liquid - liquid, 0);
    if (s->solid || s->liquid || !(ice->thickness > 0))
        ice->thickness = maxf(area > 0 ? (float)(6 * (sums.solid + sums.liquid) / area) : 0, 6 * ice->grid.spacing);
    if (ok && !o->melts && (s->solid || s->liquid)) // the walls of a vessel do not give
        ice->swelling = s->solid == &s->objects ? smoothstep(0.3f, 0.15f, icework_lid_share(ice)) : 0;
    if (ok && (s->solid || s->liquid) && area == 0)
        context_warn(ctx, "nothing is left of the shape in voxels of %.3g m; give a smaller --spacing",
                     ice->grid.spacing);
    return ok;
}

static bool extend(Context *ctx, World *world, StageOptions *stage, StefanOptions *o, const Sources *s, Box cascade) {
    Icework *ice = world->icework;
    Box matter = box_union(s->bounds, ice->level ? icework_bounds(ice) : box_empty());
    Box region = box_union(matter, cascade), box = region;
    if (box_is_empty(box) && !ice->level)
        return bad_input(ctx, "nothing is there to %s; choose objects with --only, or give --fill%s",
                         o->melts ? "melt" : "freeze", o->melts ? "" : " or --pour");
    if (box_is_empty(box))
        return true;
    if (!ice->level) {
        ice->density = o->made_of == MADE_OF_SNOW ? (float)o->snow_density : (float)ICE_DENSITY;
        ice->floor = minf(scene_bounds(&world->model.scene).low.z, box.low.z);
        ice->region = box_empty();
    }
    ice->region = box_union(ice->region, region);
    ice->is_bonded |= !box_is_empty(cascade);
    if (!o->melts && !box_is_empty(matter))
        box.high.z = maxf(box.high.z, matter.high.z + HEADROOM * box_size(matter).z);
    if (o->melts && stefan_pours(o))
        box = box_with(box, min3(max3(o->spring.position, box_padded(box, largest3(box_size(box)) / 4).low),
                                 box_padded(box, largest3(box_size(box)) / 4).high));
    int quality = stage->quality - (o->method == BY_MORPHOLOGY && stage->quality > QUALITY_DRAFT);
    return lay_grid(ctx, world, stage, quality, s, box) && add_matter(ctx, world, o, s);
}

static void warn_of_old_ice(Context *ctx, const World *world, const Sources *s) {
    static const char *const names[] = {"made-of", "snow-density", "ice-temperature", "cloudiness"};
    size_t idle = s->solid ? 2 : COUNT_OF(names); // more ice is of the same stuff, but may differ in the rest
    for (size_t k = 0; s->melts && world->icework->level && k < idle; k++)
        if (climate_states(&world->climate, names[k]))
            context_warn(ctx, "--%s has no effect on the ice that is already there", names[k]);
}

bool stefan_take_sources(Context *ctx, World *world, StageOptions *stage, StefanOptions *o) {
    bool chooses = o->fill || stage->only.count || stage->keep_clear.count;
    if (o->melts && !world->icework && (stage->resumed || (!chooses && world_has_lying_ice(world)))) {
        context_note(ctx, "melting the snow and ice that lie on the scene; --only turns objects to ice as well");
        return true;
    }
    if (!o->melts && !chooses && !world->icework && !stage->resumed && !stefan_pours(o) &&
        !world->waters.liquid.motes.count && (world->coat.runoff.wettings || world_has_had_snow(world)))
        return bad_input(ctx, "freeze would turn the objects themselves to water, and not freeze what lies on them; "
                              "use `icicles` or `season` in frost for that, or choose objects with --only");
    if (!world_index(ctx, world) || (!world->icework && !(world->icework = NEW(ctx, Icework, 1))))
        return false;
    Box room = stefan_pours(o) ? plan_spring(world, o) : box_empty();
    if (stage->resumed)
        return stage->spacing = world->icework->grid.spacing, true;
    Sources sources = {.melts = o->melts};
    bool ok = context_progress(ctx, "making voxels", 0) && find_sources(ctx, world, stage, o, &sources);
    if (ok)
        warn_of_old_ice(ctx, world, &sources);
    ok = ok && extend(ctx, world, stage, o, &sources, o->melts ? box_empty() : room);
    scene_free_view(&sources.objects);
    model_free(&sources.shape);
    return ok;
}
