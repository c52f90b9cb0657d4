// Avalanches, against answers that are known.
#include "solvers/avalanche/runout.h"
#include "support/testing.h"

#define G 9.81f

// An avalanche with its solver. Its relief's first cell is at the origin.
typedef struct Trial {
    Context ctx;
    Avalanche flow;
    DescentSetup setup;
    Descent *descent;
    DescentAccount account;
} Trial;

static void lay(Trial *t, int width, int height, Vec2 cell, float (*ground)(Vec2)) {
    *t = (Trial){.flow = {{width, height, {0}, {cell.x, 0}, {0, cell.y}}, 200}, .setup = {&descent_depth_averaged}};
    context_open(&t->ctx);
    Relief *relief = &t->flow.relief;
    relief->ground = NEW(&t->ctx, float, relief_cells(relief));
    assert_ok(&t->ctx, avalanche_open(&t->ctx, &t->flow));
    for (size_t c = 0; c < relief_cells(relief); c++)
        relief->ground[c] = ground(relief_to_world(relief, relief_place(relief, c)));
}

// A slab of one thickness on the cells within a rectangle, or on those of an ellipse within it.
static void release(Trial *t, Vec2 low, Vec2 high, bool round, float thickness, double count) {
    const Relief *relief = &t->flow.relief;
    Loads slab = {0};
    for (uint32_t c = 0; c < relief_cells(relief); c++) {
        Vec2 at = sub2(plan(relief_point(relief, c)), lerp2(low, high, 0.5f)), rise = relief_gradient(relief, c);
        at = vec2(2 * at.x / (high.x - low.x), 2 * at.y / (high.y - low.y));
        if (round ? length2(at) < 1 : maxf(fabsf(at.x), fabsf(at.y)) < 1)
            ARRAY_PUSH(&t->ctx, &slab,
                       (Load){c, thickness * t->flow.density * relief_cell_area(relief) * sqrtf(1 + dot2(rise, rise))});
    }
    bool thin = t->setup.method == &descent_depth_averaged;
    assert_ok(&t->ctx, thin ? avalanche_sow_layer(&t->ctx, &t->flow, &slab, count, 2, 1)
                            : avalanche_sow_volume(&t->ctx, &t->flow, &slab, count, NAN, 1));
    ARRAY_FREE(&slab);
}

static void run(Trial *t, double seconds) {
    if (!t->descent)
        t->descent = descent_open(&t->ctx, &t->setup, &t->flow, true);
    assert_ok(&t->ctx, t->descent && descent_advance(&t->ctx, t->descent, seconds, &t->account));
}

static void finish(Trial *t) {
    descent_close(t->descent);
    avalanche_free(&t->flow);
    ARRAY_FREE(&t->account.eroded);
    context_close(&t->ctx);
}

static Vec3 centre_of_mass(const Avalanche *flow) {
    Vec3 mean = {0};
    double mass = 0;
    for (const Parcel *p = flow->parcels.items; p < flow->parcels.items + flow->parcels.count; p++)
        mass += p->mass, mean = lerp3(mean, p->position, (float)(p->mass / mass));
    return mean;
}

static const Parcel *nearest_parcel(const Avalanche *flow, Vec2 point) {
    const Parcel *nearest = flow->parcels.items;
    for (const Parcel *p = nearest; p < flow->parcels.items + flow->parcels.count; p++)
        nearest = length2(sub2(plan(p->position), point)) < length2(sub2(plan(nearest->position), point)) ? p : nearest;
    return nearest;
}

// Of the parcels within 400 m of their centre, which the edges of a wide slab do not reach.
static Vec3 inner_velocity(const Avalanche *flow) {
    Vec3 centre = centre_of_mass(flow), mean = {0};
    float count = 0;
    for (const Parcel *p = flow->parcels.items; p < flow->parcels.items + flow->parcels.count; p++)
        if (length3(sub3(p->position, centre)) < 400)
            mean = lerp3(mean, p->velocity, 1 / ++count);
    return mean;
}

static float level(Vec2 point) {
    (void)point;
    return 0;
}

static float incline(Vec2 point) { // of 30 degrees, toward +x
    return -0.57735f * point.x;
}

static float skew_incline(Vec2 point) { // the same, 25 degrees off the grid
    return -0.57735f * (0.90631f * point.x + 0.42262f * point.y);
}

static void a_voellmy_flow_nears_its_terminal_speed_straight_down_any_slope(void **state) {
    (void)state;
    const float pull = G * (0.5f - 0.2f * 0.86603f), terminal = sqrtf(2000 * pull / G);
    Trial t;
    lay(&t, 36, 32, vec2(100, 100), skew_incline);
    t.setup.friction = (Friction){FRICTION_VOELLMY, 0.2f, 2000}, t.setup.curvature = 1;
    release(&t, vec2(150, 150), vec2(2350, 2350), false, 1, 0);
    for (int k = 1; k <= 6; k++) {
        for (int frame = 0; frame < 25; frame++)
            run(&t, 0.2);
        assert_near(length3(inner_velocity(&t.flow)), terminal * tanhf(pull * 5 * (float)k / terminal),
                    0.01 * terminal);
    }
    assert_near(terminal, 25.57, 0.01);
    Vec3 velocity = inner_velocity(&t.flow);
    print_message("%.3f m/s\n", length3(velocity));
    assert_near(atan2f(velocity.y, velocity.x) / DEGREE, 25, 0.1);
    finish(&t);
}

static void samos_friction_is_the_published_law(void **state) {
    (void)state;
    Trial t;
    lay(&t, 44, 26, vec2(100, 100), incline);
    t.setup.friction = (Friction){FRICTION_SAMOS, 0.22f};
    release(&t, vec2(150, 150), vec2(2350, 2350), false, 1, 0);
    run(&t, 35);
    double speed = length3(inner_velocity(&t.flow)), normal = 200 * G * 0.86603, ratio = 200 * speed * speed / normal;
    double stress =
        0.22 * (1 + 0.222 / (0.222 + ratio)) * normal + 200 * speed * speed / pow(log(1 / 0.05) / 0.43 + 4.13, 2);
    assert_near(stress, 200 * G * 0.5, 0.02 * stress);
    finish(&t);
}

static float slope_onto_a_plain(Vec2 point) {
    float ahead = 0.8f * point.x + 0.6f * point.y - 400;
    return 0.35f * (sqrtf(square(ahead) + square(60)) - ahead);
}

static double energy_line(float curvature) {
    Trial t;
    lay(&t, 150, 130, vec2(5, 5), slope_onto_a_plain);
    t.setup.friction = (Friction){FRICTION_COULOMB, 0.4f}, t.setup.curvature = curvature, t.setup.stop = 1e-4f;
    release(&t, vec2(50, 40), vec2(110, 100), true, 1, 0);
    Vec3 start = centre_of_mass(&t.flow);
    run(&t, 100);
    assert_true(t.flow.stopped && t.account.lost == 0);
    Vec3 travel = sub3(centre_of_mass(&t.flow), start);
    finish(&t);
    return -travel.z / length2(plan(travel));
}

static void a_coulomb_flow_stops_on_the_energy_line_and_sooner_with_curvature(void **state) {
    (void)state;
    double straight = energy_line(0), curved = energy_line(1);
    print_message("drop over travel: %.4f, and %.4f with curvature\n", straight, curved);
    assert_near(straight, 0.4, 0.05 * 0.4);
    assert_true(curved > 1.05 * straight);
}

static void a_dam_breaks_on_an_incline_as_ritter_found(void **state) {
    (void)state;
    const float cosine = 0.86603f, pull = G * (0.5f - 0.2f * cosine), wave = sqrtf(G * cosine * 2), seconds = 4;
    Trial t;
    lay(&t, 300, 7, vec2(0.5f, 40), incline);
    t.setup.friction = (Friction){FRICTION_COULOMB, 0.2f};
    release(&t, vec2(5.25f, 20), vec2(65.25f, 220), false, 2, 40000);
    run(&t, seconds);
    double mass[300 * 7] = {0}, error = 0, sum = 0;
    avalanche_spread(&t.flow, mass);
    for (int x = 0; x < 300; x++) {
        float along = (0.5f * (float)x - 65.25f) / cosine - pull * square(seconds) / 2;
        float exact = square(clampf(2 * wave - along / seconds, 0, 3 * wave)) / (9 * G * cosine);
        if (along > -wave * seconds) // only the part that has moved
            error += fabs(mass[3 * 300 + x] * cosine / (200 * 0.5 * 40) - exact), sum += exact;
    }
    print_message("L1 error: %.4f\n", error / sum);
    assert_between(error / sum, 0, 0.05);
    finish(&t);
}

static void a_heap_spreads_in_a_circle(void **state) {
    (void)state;
    Trial t;
    lay(&t, 81, 81, vec2(1, 1), level);
    t.setup.friction = (Friction){FRICTION_COULOMB, 0.1f};
    release(&t, vec2(30, 30), vec2(50, 50), true, 3, 8000);
    run(&t, 3);
    double reach[2] = {0}, count[2] = {0}; // along the axes, and along the diagonals
    for (const Parcel *p = t.flow.parcels.items; p < t.flow.parcels.items + t.flow.parcels.count; p++) {
        Vec2 out = sub2(plan(p->position), vec2(40, 40));
        int diagonal = cosf(4 * atan2f(out.y, out.x)) < 0;
        reach[diagonal] += length2(out), count[diagonal]++;
    }
    assert_true(reach[0] / count[0] > 10);
    assert_near(reach[0] / count[0], reach[1] / count[1], 0.03 * reach[0] / count[0]);
    assert_near(count[0], count[1], 0.08 * count[0]);
    finish(&t);
}

// The flow is thin and heavy, so that the step in its thickness does not change its speed.
static void a_belt_of_forest_takes_what_feistl_says(void **state) {
    (void)state;
    Trial t;
    lay(&t, 70, 24, vec2(10, 10), level);
    static float forest[70 * 24];
    for (int c = 0; c < 70 * 24; c++)
        forest[c] = c % 70 >= 30 && c % 70 < 40 ? 30 : 0;
    t.flow.density = 900, t.setup.friction = (Friction){FRICTION_COULOMB}, t.setup.forest = forest;
    release(&t, vec2(15, 15), vec2(265, 215), false, 0.1f, 0);
    for (size_t i = 0; i < t.flow.parcels.count; i++)
        t.flow.parcels.items[i].velocity = vec3(10, 0, 0);
    const Parcel *middle = nearest_parcel(&t.flow, vec2(150, 115));
    double before = avalanche_mass(&t.flow);
    run(&t, 29);
    print_message("%.2f kg/m2\n", 90 * (1 - middle->mass / middle->born));
    assert_near(90 * (1 - middle->mass / middle->born), 30, 0.02 * 30);
    assert_near(avalanche_mass(&t.flow), before, 1e-6 * before);
    finish(&t);
}

static void lying_snow_is_taken_up_and_what_leaves_is_counted(void **state) {
    (void)state;
    Trial t;
    lay(&t, 60, 30, vec2(5, 5), incline);
    t.flow.erodible = NEW(&t.ctx, double, 60 * 30);
    for (int c = 0; c < 60 * 30; c++)
        t.flow.erodible[c] = 1000, t.flow.relief.ground[c] = c % 60 > 50 && c / 60 > 15 ? NAN : t.flow.relief.ground[c];
    t.setup.friction = (Friction){FRICTION_VOELLMY, 0.2f, 2000}, t.setup.erosion = 0.02f;
    release(&t, vec2(12, 52), vec2(52, 92), false, 1, 0);
    double start = avalanche_mass(&t.flow), eroded = 0, left = 0;
    size_t sown = t.flow.parcels.count;
    run(&t, 11);
    assert_true(t.flow.parcels.count > sown);
    run(&t, 14);
    for (size_t i = 0; i < t.account.eroded.count; i++)
        eroded += t.account.eroded.items[i].mass;
    for (int c = 0; c < 60 * 30; c++)
        assert_true(t.flow.erodible[c] >= 0), left += t.flow.erodible[c];
    assert_true(eroded > start && t.account.lost > start);
    assert_near(left + eroded, 60 * 30 * 1000, 1e-3);
    assert_near(avalanche_mass(&t.flow) + t.account.lost, start + eroded, 1e-6 * start);
    finish(&t);
}

static void cohesion_holds_a_slab_that_would_slide(void **state) {
    (void)state;
    for (int cohesive = 0; cohesive < 2; cohesive++) {
        Trial t;
        lay(&t, 40, 20, vec2(10, 10), incline);
        t.setup.friction = (Friction){FRICTION_COULOMB, 0.45f, .cohesion = cohesive ? 1000 : 0};
        release(&t, vec2(25, 25), vec2(165, 165), false, 1, 0);
        const Parcel *middle = nearest_parcel(&t.flow, vec2(95, 95));
        run(&t, 4);
        assert_near(length3(middle->velocity), cohesive ? 0 : 4 * G * (0.5 - 0.45 * 0.86603), 0.05);
        finish(&t);
    }
}

// Eight copies round one tile of the film stand for an endless one. They are made anew after each slice.
enum { LAYERS = 8, TILE_SIDE = 5, TILE = LAYERS * TILE_SIDE * TILE_SIDE };
static void tile_film(Avalanche *flow, Vec3 corner, Vec3 down) {
    const float side = TILE_SIDE * flow->spacing;
    for (size_t i = 0; i < 9 * (size_t)TILE; i++) {
        Parcel *p = &flow->parcels.items[i];
        *p = flow->parcels.items[i % TILE], flow->points.items[i] = flow->points.items[i % TILE];
        size_t column = (i / TILE + 4) % 9 % 3, row = (i / TILE + 4) % 9 / 3;
        Vec3 offset = sub3(p->position, corner);
        p->position = along3(p->position, down, side * ((float)column - 1 - floorf(dot3(offset, down) / side)));
        p->position.y += side * ((float)row - 1 - floorf(offset.y / side));
    }
}

static float speed_of_plug(float thickness, double seconds) {
    const Vec3 down = {0.86603f, 0, -0.5f}, up = {0.5f, 0, 0.86603f}, corner = {5, 5, -5 * 0.57735f};
    Trial t;
    lay(&t, 11, 11, vec2(1, 1), incline);
    t.setup = (DescentSetup){&descent_particles, {FRICTION_COULOMB, .cohesion = 500}, .viscosity = 100};
    t.flow.density = 300, t.flow.scale = thickness, t.flow.spacing = thickness / LAYERS;
    for (uint32_t i = 0; i < 9 * TILE; i++) {
        uint32_t layer = i % LAYERS, column = i / LAYERS % TILE_SIDE, row = i / LAYERS / TILE_SIDE % TILE_SIDE;
        Vec3 at = along3(along3(vec3(0, (float)row + 0.5f, 0), down, (float)column + 0.5f), up, (float)layer + 0.5f);
        float mass = 300 * powf(t.flow.spacing, 3);
        ARRAY_PUSH(&t.ctx, &t.flow.parcels, (Parcel){along3(corner, at, t.flow.spacing), i, .born = mass, mass});
        ARRAY_PUSH(&t.ctx, &t.flow.points, mpm_point(at, vec3(0, 0, 0), mass));
    }
    while (t.flow.time < seconds) {
        tile_film(&t.flow, corner, down);
        run(&t, 0.11 * t.flow.spacing / sqrtf(G * thickness));
    }
    float speed = 0;
    for (size_t i = LAYERS - 1; i < TILE; i += LAYERS)
        speed += dot3(t.flow.parcels.items[i].velocity, down) * LAYERS / TILE;
    finish(&t);
    return speed;
}

static void a_bingham_film_has_its_plug_speed(void **state) {
    (void)state;
    skip_if_sanitized();
    float speed = speed_of_plug(1, 5);
    print_message("%.3f m/s\n", speed);
    assert_near(speed, 3.21, 0.1 * 3.21);
}

static void a_bingham_film_thinner_than_its_plug_stays(void **state) {
    (void)state;
    skip_if_sanitized();
    assert_near(speed_of_plug(0.28f, 1.2), 0, 0.01);
}

static float fastest_far_from_the_trigger(float stability) {
    Trial t;
    Scene scene = {0};
    Mesh mesh;
    lay(&t, 50, 14, vec2(1, 1), incline);
    assert_true(mesh_create(&t.ctx, &mesh, "slope", 3, 1, 0));
    for (uint32_t k = 0; k < 3; k++) {
        Vec2 corner = (Vec2[]){{-10, -60}, {150, 6}, {-10, 72}}[k];
        mesh.positions[k] = at_height(corner, incline(corner)), mesh.triangles[0][k] = k;
    }
    mesh.material = scene_add_material(&t.ctx, &scene, "", material_plain(vec3(1, 1, 1), 1));
    assert_true(scene_add_object(&t.ctx, &scene, &mesh));
    t.setup = (DescentSetup){&descent_mpm,
                             {FRICTION_COULOMB, 0.2f},
                             .obstacles = obstacles_open_still(&t.ctx, &scene),
                             .strength = 4e3f,
                             stability,
                             {6, 6.5f, 0}};
    release(&t, vec2(2.5f, 3.5f), vec2(36.5f, 9.5f), false, 0.5f, 1000);
    run(&t, 0.1);
    assert_true(length3(nearest_parcel(&t.flow, vec2(35, 6.5f))->velocity) < 0.01); // the crack takes time
    run(&t, 1.6);
    float speed = length3(nearest_parcel(&t.flow, vec2(45, 6.5f))->velocity);
    obstacles_close(t.setup.obstacles);
    finish(&t);
    scene_free(&scene);
    return speed;
}

static void a_crack_runs_under_the_whole_slab_unless_the_layer_is_strong(void **state) {
    (void)state;
    assert_between(fastest_far_from_the_trigger(1.2f), 1.5, 1.7 * G * (0.5 - 0.2 * 0.866));
    assert_between(fastest_far_from_the_trigger(20), 0, 0.2);
}

static void a_whole_run_ends_on_the_plain_with_all_its_mass(void **state) {
    (void)state;
    Trial t;
    lay(&t, 80, 70, vec2(10, 10), slope_onto_a_plain);
    Runout *runout = runout_open(&t.ctx, &t.flow.relief);
    Load slab[] = {{10 * 80 + 10, 3e4}, {10 * 80 + 11, 3e4}};
    Loads deposit = {0};
    for (int again = 0; again < 2; again++) {
        double lost = 0, mass = 0, height = 0;
        assert_ok(&t.ctx, runout_run(&t.ctx, runout, &(Friction){FRICTION_COULOMB, 0.4f}, 200, &(Loads){slab, 2}, 3,
                                     &deposit, &lost));
        for (size_t i = 0; i < deposit.count; i++)
            mass += deposit.items[i].mass,
                height += deposit.items[i].mass * t.flow.relief.ground[deposit.items[i].cell];
        assert_near(mass, 6e4, 1e-6);
        assert_between(height / mass, 0, 15);
    }
    ARRAY_FREE(&deposit);
    runout_close(runout);
    finish(&t);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_voellmy_flow_nears_its_terminal_speed_straight_down_any_slope),
        cmocka_unit_test(samos_friction_is_the_published_law),
        cmocka_unit_test(a_coulomb_flow_stops_on_the_energy_line_and_sooner_with_curvature),
        cmocka_unit_test(a_dam_breaks_on_an_incline_as_ritter_found),
        cmocka_unit_test(a_heap_spreads_in_a_circle),
        cmocka_unit_test(a_belt_of_forest_takes_what_feistl_says),
        cmocka_unit_test(lying_snow_is_taken_up_and_what_leaves_is_counted),
        cmocka_unit_test(cohesion_holds_a_slab_that_would_slide),
        cmocka_unit_test(a_bingham_film_has_its_plug_speed),
        cmocka_unit_test(a_bingham_film_thinner_than_its_plug_stays),
        cmocka_unit_test(a_crack_runs_under_the_whole_slab_unless_the_layer_is_strong),
        cmocka_unit_test(a_whole_run_ends_on_the_plain_with_all_its_mass),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
