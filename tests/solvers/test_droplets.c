// Drops against cases with known answers, through droplets_advance, and the shapes that they are given.
#include "export/droplets/parts.h"
#include "scenes/builder.h"
#include "support/stages.h"

#define MG 1e-6

typedef struct Bench {
    Context ctx;
    World world;
    Droplets *store;
    Shower shower;
    DropletAccount account;
} Bench;

static int open_bench(void **state) {
    Bench *b = *state = calloc(1, sizeof(Bench));
    context_open(&b->ctx);
    b->store = &b->world.droplets;
    b->store->law = (DropletLaw){1, 70 * DEGREE, 20 * DEGREE, .affinity_size = 0.009f, .trail_life = 1};
    b->store->region = (Box){{-0.25f, -0.25f, -0.25f}, {0.25f, 0.25f, 0.25f}};
    b->shower = (Shower){.typical = 15e-3 / 3600, .smallest = 5e-4f, .seed = 1};
    return scene_add_material(&b->ctx, &b->world.model.scene, "glass", material_plain(vec3(1, 1, 1), 0)) == NO_INDEX;
}

static int close_bench(void **state) {
    Bench *b = *state;
    world_free(&b->world);
    context_close(&b->ctx);
    free(b);
    return 0;
}

static void add_sheet(Bench *b, Vec3 centre, Vec3 right, Vec3 up) {
    Builder builder = {&b->ctx, &b->world.model.scene};
    builder_paint(&builder, 0, 0);
    builder_panel(&builder, centre, right, up);
    builder_finish(&builder, "sheet");
    assert_ok(&b->ctx, builder_close(&builder) && ARRAY_PUSH(&b->ctx, &b->store->holds, true));
}

static const Vec3 SOUTH = {0, -1, 0}, UP = {0, 0, 1};

static void add_pane(Bench *b) {
    add_sheet(b, vec3(0, 0, 0), vec3(0.2f, 0, 0), vec3(0, 0, 0.2f));
}

static void add_floor(Bench *b, float level) {
    add_sheet(b, vec3(0, 0, level), vec3(0.2f, 0, 0), vec3(0, 0.2f, 0));
}

// It is let go of, and stays or runs as the solver finds.
static void place(Bench *b, double mass, Vec3 position, Vec3 normal) {
    Droplet drop = {.mass = mass, .position = position, .normal = normal, .motion = DROPLET_RUNS};
    assert_ok(&b->ctx, droplets_add(&b->ctx, b->store, drop));
    b->account.in += mass;
}

static const Droplet *pass(Bench *b, double seconds) {
    assert_ok(&b->ctx, world_index(&b->ctx, &b->world) &&
                           droplets_advance(&b->ctx, b->store, b->world.rays, &b->shower, seconds, &b->account));
    assert_near(droplets_mass(b->store), b->account.in - b->account.out, 1e-9 * b->account.in);
    return b->store->list.items;
}

static void wipe(Bench *b) {
    b->store->list.count = b->store->knots.count = 0;
    b->account = (DropletAccount){0};
}

static double critical_mass(Bench *b, Vec3 normal) {
    double stays = 1 * MG, slides = 60 * MG;
    for (int k = 0; k < 14; k++) {
        wipe(b);
        place(b, (stays + slides) / 2, vec3(0, 0, 0), normal);
        *(length3(pass(b, 0.2)->position) > 1e-6f ? &slides : &stays) = (stays + slides) / 2;
    }
    return stays;
}

static void furmidge_gives_ten_milligrams_on_an_upright_pane(void **state) {
    Bench *b = *state;
    add_pane(b);
    double mass = critical_mass(b, SOUTH), width = 2 * b->store->list.items->radius;
    print_message("%.3f mg, %.3f mm wide\n", mass / MG, 1000 * width);
    assert_near(mass, 10 * MG, 0.5 * MG);
    assert_near(width, 0.004, 0.0002);
}

static void furmidge_holds_on_a_slope_and_at_a_larger_scale(void **state) {
    Bench *b = *state;
    add_sheet(b, vec3(0, 0, 0), vec3(0.2f, 0, 0), vec3(0, 0.1732f, 0.1f));
    double mass = critical_mass(b, vec3(0, -0.5f, 0.866f)), width = 2 * b->store->list.items->radius;
    assert_near(mass * GRAVITY * 0.5, 0.072 * width * cos(70 * DEGREE), 0.05 * 0.5 * mass * GRAVITY);
    b->store->law.scale = 1.2f;
    assert_near(critical_mass(b, vec3(0, -0.5f, 0.866f)), 1.728 * mass, 0.02 * mass);
}

static void merging_keeps_mass_and_momentum(void **state) {
    Bench *b = *state;
    add_floor(b, 0);
    place(b, 2 * MG, vec3(0, 0, 0), UP);
    place(b, 6 * MG, vec3(0.002f, 0, 0), UP);
    b->store->list.items[0].velocity = vec3(0.2f, 0, 0), b->store->list.items[1].velocity = vec3(0, 0.1f, 0);
    const Droplet *drop = pass(b, 1e-5);
    assert_int_equal(b->store->list.count, 1);
    assert_near(drop->mass, 8 * MG, 1e-9 * MG);
    assert_near(drop->velocity.x, 0.05, 5e-4);
    assert_near(drop->velocity.y, 0.075, 5e-4);
    assert_near(drop->position.x, 0.0015, 2e-5);
}

static void drops_do_not_merge_through_a_sheet(void **state) {
    Bench *b = *state;
    add_pane(b);
    place(b, 30 * MG, vec3(0, 0, 0.01f), SOUTH);
    place(b, 5 * MG, vec3(0, 0, 0), vec3(0, 1, 0));
    assert_true(pass(b, 0.3)->position.z < -0.005f);
    assert_int_equal(b->store->list.count, 2);
}

static void a_trail_slows_its_drop_and_breaks_into_beads(void **state) {
    Bench *b = *state;
    add_pane(b);
    b->store->law.trail = 1;
    place(b, 20 * MG, vec3(0, 0, 0.15f), SOUTH);
    pass(b, 0.3);
    assert_int_equal(b->store->list.count, 1);
    assert_true(b->store->knots.count > 5);
    pass(b, 20);
    assert_true(b->store->list.count > 5 && b->account.out == 0 && b->store->knots.count <= 2);
    // The head may still inch on at its critical mass, since it takes its last bead back.
    for (const Droplet *drop = b->store->list.items; drop < b->store->list.items + b->store->list.count; drop++)
        assert_true(drop->mass < 10.5 * MG && (drop->motion == DROPLET_RESTS || length3(drop->velocity) < 0.005f));
}

static float sideways_run(Bench *b, float from) {
    place(b, 25 * MG, vec3(from, 0, 0.15f), SOUTH);
    float x = pass(b, 0.6)->position.x;
    b->account.out += b->store->list.items->mass, b->store->list.count = 0;
    return x;
}

static void drops_meander_by_affinity_and_follow_wet_paths(void **state) {
    Bench *b = *state;
    add_pane(b);
    b->store->law.wet_time = 100;
    assert_near(sideways_run(b, 0), 0, 1e-6);
    assert_near(sideways_run(b, 0.002f), 0, 5e-4);
    assert_near(sideways_run(b, 0.02f), 0.02, 1e-6);
    b->store->law.affinity = 0.6f;
    float strayed = 0;
    for (int k = 1; k <= 4; k++)
        strayed += fabsf(sideways_run(b, -0.03f * (float)k) + 0.03f * (float)k);
    assert_true(strayed > 0.008f);
}

static void wind_moves_the_drops_that_it_reaches(void **state) {
    Bench *b = *state;
    add_floor(b, 0);
    add_sheet(b, vec3(-0.02f, 0.1f, 0.02f), vec3(0, 0.03f, 0), vec3(0, 0, 0.02f));
    place(b, 10 * MG, vec3(0, 0, 0), UP);
    place(b, 10 * MG, vec3(0, 0.1f, 0), UP);
    b->shower.wind = vec3(16, 0, 0);
    const Droplet *drops = pass(b, 0.3);
    assert_true(drops[0].position.x > 0.01f && drops[1].position.x == 0);
}

static void heavy_drops_drip_from_edges_and_ceilings_and_land_again(void **state) {
    Bench *b = *state;
    add_sheet(b, vec3(0, 0, 0.05f), vec3(0.2f, 0, 0), vec3(0, 0, 0.05f));
    add_floor(b, -0.1f);
    add_floor(b, 0.2f);
    for (int heavy = 0; heavy < 2; heavy++) {
        place(b, (heavy ? 120 : 30) * MG, vec3(0.05f * (float)heavy, 0, 0.02f), SOUTH);
        place(b, (heavy ? 120 : 30) * MG, vec3(0.05f * (float)heavy, 0.1f, 0.2f), vec3(0, 0, -1));
    }
    const Droplet *drops = pass(b, 2);
    assert_int_equal(b->store->list.count, 4);
    assert_between(drops[0].position.z, 0, 0.004);
    assert_near(drops[1].position.z, 0.2, 1e-6);
    assert_near(drops[2].position.z, -0.1, 1e-6);
    assert_near(drops[3].position.z, -0.1, 1e-6);
}

static void an_impact_flattens_a_drop_which_recoils_and_a_hard_one_splashes(void **state) {
    Bench *b = *state;
    add_floor(b, 0);
    b->store->law.splash = 0.5f;
    for (int hard = 0; hard < 2; hard++) {
        wipe(b);
        place(b, 4 * MG, vec3(0, 0, 1e-4f), UP);
        b->store->list.items->motion = DROPLET_FLIES, b->store->list.items->velocity.z = hard ? -6 : -1.2f;
        const Droplet *drop = pass(b, 1e-3);
        float spread = droplet_radius_at(&b->store->law, drop, b->store->time) / droplet_ball_radius(4 * MG);
        assert_between(spread, hard ? 4 : 2.5, hard ? 6 : 3.5);
        assert_near(droplet_radius_at(&b->store->law, drop, b->store->time + 0.15), drop->radius, 1e-5);
        assert_true((b->store->list.count > 1) == hard);
    }
}

static double mass_within(const Bench *b, Box box) {
    double mass = 0;
    for (size_t i = 0; i < b->store->list.count; i++)
        if (boxes_meet(box, (Box){b->store->list.items[i].position, b->store->list.items[i].position}))
            mass += b->store->list.items[i].mass;
    return mass;
}

static void rain_arrives_at_its_rate_but_not_under_a_roof(void **state) {
    Bench *b = *state;
    add_floor(b, 0);
    b->store->region.low.z = -0.01f, b->store->region.high.z = 0.01f;
    add_sheet(b, vec3(0.125f, 0, 0.02f), vec3(0.125f, 0, 0), vec3(0, 0.25f, 0)); // outside the region
    b->shower.rate = b->shower.typical;
    pass(b, 30);
    double expected = WATER_DENSITY * b->shower.rate * 30 * 0.2 * 0.4;
    print_message("%.4f of the rate\n", b->account.in / expected);
    assert_near(b->account.in, expected, 0.05 * expected);
    assert_true(mass_within(b, (Box){{0.02f, -1, -1}, {1, 1, 1}}) == 0);
}

static void wind_drives_rain_onto_one_side_of_a_pane(void **state) {
    Bench *b = *state;
    add_pane(b);
    b->store->region.low.y = -0.01f, b->store->region.high.y = 0.01f;
    b->shower.rate = b->shower.typical, b->shower.wind = vec3(0, 5, 0);
    pass(b, 5);
    double lacy = 0.222 * 5 * pow(15, 0.88) / 3600 * 5 * 0.16; // Lacy's driving rain, kg
    print_message("%.4f of Lacy's\n", b->account.in / lacy);
    assert_near(b->account.in, lacy, 0.15 * lacy);
    for (size_t i = 0; i < b->store->list.count; i++)
        assert_true(b->store->list.items[i].normal.y < 0);
}

static size_t count_touching(const Droplets *store) {
    size_t count = 0;
    for (const Droplet *a = store->list.items; a < store->list.items + store->list.count; a++)
        for (const Droplet *b = store->list.items; b < a && a->motion == DROPLET_RESTS; b++)
            count += b->motion == DROPLET_RESTS && length3(sub3(a->position, b->position)) < a->radius + b->radius;
    return count;
}

// So many drops are shared among lanes, and the wind drives them and their trails over the edges.
static void lanes_leave_no_seam(void **state) {
    Bench *b = *state;
    add_pane(b);
    b->store->region.low.y = -0.01f, b->store->region.high.y = 0.01f;
    b->store->law.trail = 1, b->store->law.wet_time = 3;
    b->shower.rate = 3e-5, b->shower.wind = vec3(12, 5, 0);
    pass(b, 6);
    assert_true(b->store->list.count > 5000 && b->store->knots.count > 1000);
    assert_int_equal(count_touching(b->store), 0);
    for (const Knot *knots = b->store->knots.items, *knot = knots; knot < knots + b->store->knots.count; knot++)
        if (knot->next != NO_INDEX)
            assert_true(knot < knots + knot->next && knot->next < b->store->knots.count &&
                        length3(sub3(knot->position, knots[knot->next].position)) < 0.02f);
}

static void check_mesh(Bench *b, Mesh *mesh) {
    assert_ok(&b->ctx, droplets_mesh(&b->ctx, &b->world, b->world.rays, QUALITY_NORMAL, false, SIZE_MAX, mesh));
    assert_closed(mesh);
    double volume = droplets_mass(b->store) / WATER_DENSITY;
    assert_near(mesh_volume(mesh), volume, 0.01 * volume);
}

static void a_cap_has_its_contact_angle_and_no_gap(void **state) {
    Bench *b = *state;
    add_floor(b, 0);
    for (int degrees = 30; degrees <= 120; degrees += 45) {
        wipe(b);
        b->store->law.contact_angle = (float)(degrees * DEGREE);
        place(b, 1 * MG, vec3(0, 0, 0), UP);
        float radius = pass(b, 0.1)->radius, top = 0, bottom = 1;
        Mesh mesh = {0};
        check_mesh(b, &mesh);
        for (size_t v = 0; v < mesh.vertex_count; v++)
            top = maxf(top, mesh.positions[v].z), bottom = minf(bottom, mesh.positions[v].z);
        assert_between(bottom, -5e-5, -1e-5);
        assert_near(2 * atanf((top - bottom) / radius) / DEGREE, degrees, 3);
        mesh_free(&mesh);
    }
}

static void a_wet_pane_is_closed_and_holds_its_water(void **state) {
    Bench *b = *state;
    add_sheet(b, vec3(0, 0, 0), vec3(0.03f, 0, 0), vec3(0, 0, 0.1f));
    b->store->region = (Box){{-0.04f, -0.01f, -0.11f}, {0.04f, 0.01f, 0.11f}};
    b->store->law.trail = 1, b->store->law.splash = b->store->law.affinity = 0.4f;
    b->shower.rate = 5e-5, b->shower.wind = vec3(0, 5, 0);
    pass(b, 12);
    assert_true(b->store->knots.count > 0 && b->account.out > 0);
    Mesh mesh = {0};
    check_mesh(b, &mesh);
    mesh_free(&mesh);
}

#define bench_test(test) cmocka_unit_test_setup_teardown(test, open_bench, close_bench)

int main(void) {
    const struct CMUnitTest tests[] = {bench_test(furmidge_gives_ten_milligrams_on_an_upright_pane),
                                       bench_test(furmidge_holds_on_a_slope_and_at_a_larger_scale),
                                       bench_test(merging_keeps_mass_and_momentum),
                                       bench_test(drops_do_not_merge_through_a_sheet),
                                       bench_test(a_trail_slows_its_drop_and_breaks_into_beads),
                                       bench_test(drops_meander_by_affinity_and_follow_wet_paths),
                                       bench_test(wind_moves_the_drops_that_it_reaches),
                                       bench_test(heavy_drops_drip_from_edges_and_ceilings_and_land_again),
                                       bench_test(an_impact_flattens_a_drop_which_recoils_and_a_hard_one_splashes),
                                       bench_test(rain_arrives_at_its_rate_but_not_under_a_roof),
                                       bench_test(wind_drives_rain_onto_one_side_of_a_pane),
                                       bench_test(lanes_leave_no_seam),
                                       bench_test(a_cap_has_its_contact_angle_and_no_gap),
                                       bench_test(a_wet_pane_is_closed_and_holds_its_water)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
