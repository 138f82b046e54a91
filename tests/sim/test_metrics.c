#include "sim/fixtures.h"

#include "metrics/ground.h"
#include "metrics/objects.h"
#include "sim/plain_judge.h"

#include <string.h>

static const sim_view view = {1920, 90, 900, 8, 50, true, 1, 128, 25};

typedef struct reported {
    double pops, late;
} reported;

static void popped(void *self, sim_pop_row *row, double px, double count) {
    (void)row;
    assert_true(px > view.tolerance_px);
    ((reported *)self)->pops += count;
}

static void late(void *self, wf_cell cell, double count) {
    (void)cell;
    ((reported *)self)->late += count;
}

static void wander(sim_random *random, eye *e) {
    double step_m = random_share(random) < 0.02 ? 600 : random_share(random) < 0.2 ? 0 : 4;
    wf_vec3 heading = sim_heading(random_share(random)), at = plus(e->position, times(heading, step_m));
    sim_eye_move(e, length(at) < 1200 ? (wf_vec3){at.x, at.y, 2} : (wf_vec3){0, 0, 90}, heading);
}

static void compare_with_plain(uint64_t seed, double cell_size_m) {
    sim_world *world = sim_world_generate(SIM_GENERATE_CITY, 2000, 8000, seed, 4000);
    sim_grid grid = plain_grid(cell_size_m, 3);
    sim_partition *p = sim_partition_create(world, &grid, 1);
    eye e = sim_eye_create(&view, 0);
    object_judge *judge = sim_objects_create(p, &grid, &e);
    bool *before = NEW(bool, p->cell_count), *shown = NEW(bool, p->cell_count);
    bool *wanted = NEW(bool, p->cell_count), *asked = NEW(bool, p->cell_count);
    sim_random random = random_stream(seed, 0);
    int64_t pops = 0;
    for (int frame = 0; frame < 400; frame++) {
        memcpy(before, shown, (size_t)p->cell_count);
        for (int32_t change = 0; change <= p->cell_count / 100; change++) {
            int32_t cell = (int32_t)(random_share(&random) * p->cell_count);
            bool flips = random_share(&random) < 0.6, *flag = flips ? &shown[cell] : &wanted[cell];
            *flag = !*flag;
            if (flips)
                sim_objects_flip(judge, cell);
            else
                sim_objects_want(judge, cell, *flag);
            asked[cell] = shown[cell] || wanted[cell];
        }
        wander(&random, &e);
        reported seen = {0};
        witness w = {&seen, popped, late};
        sim_objects_settle(judge, &w);
        tally counted = sim_objects_missing(judge, &w);
        plain_counts plain = plain_judge(p, &grid, before, shown, &e, true);
        assert_int_equal(seen.pops, plain.pops);
        assert_int_equal(counted.missing, plain.missing);
        assert_int_equal(counted.near, plain.near);
        assert_int_equal(seen.late, plain.missing - plain_judge(p, &grid, asked, asked, &e, true).missing);
        pops += plain.pops;
    }
    assert_true(pops > 100);
    free(before);
    free(shown);
    free(wanted);
    free(asked);
    sim_objects_destroy(judge);
    sim_partition_destroy(p);
    sim_world_destroy(world);
}

TEST(the_index_counts_what_testing_every_object_does) {
    compare_with_plain(1, 12);
    compare_with_plain(2, 100);
    compare_with_plain(3, 700);
}

TEST(the_gap_is_to_the_cones_side_or_its_apex) {
    eye e = sim_eye_create(&view, 0);
    sim_eye_move(&e, (wf_vec3){0}, (wf_vec3){1, 0, 0});
    assert_near(sim_eye_gap(&e, (wf_vec3){0, 10, 0}), sqrt(50), 1e-12);
    assert_near(sim_eye_gap(&e, (wf_vec3){-10, 0, 0}), 10, 1e-12);
    assert_true(sim_eye_gap(&e, (wf_vec3){10, 0, 9}) < 0);
}

// A proxy shows over the square from -600 to 600 m, and full detail over its north-east quarter.
static tally judge_square(double cell_size_m, reported *seen) {
    const sim_terrain terrain = {.size_m = INFINITY};
    sim_grid grid = plain_grid(cell_size_m, 2);
    eye e = sim_eye_create(&view, 0);
    ground_judge *judge = sim_ground_create(&terrain, &grid.def, 0, &e);
    int64_t across = (int64_t)(600 / cell_size_m);
    for (int64_t i = 0; i < across * across; i++) {
        sim_ground_flip(judge, (wf_cell){.x = i % across, .y = i / across});
        sim_ground_flip(judge,
                        (wf_cell){.x = i % across - across / 2, .y = i / across - across / 2, .level = 1});
    }
    sim_eye_move(&e, (wf_vec3){0, 0, 30}, (wf_vec3){1, 0, 0});
    witness w = {seen, popped, late};
    sim_ground_settle(judge, &w);
    tally counted = sim_ground_missing(judge, &w);
    sim_ground_destroy(judge);
    return counted;
}

TEST(equal_ground_cover_scores_equally_under_any_cell_size) {
    const double sizes_m[] = {15, 50, 300}, patch_m2 = 128 * 128;
    double absent_m2 = SIM_PI * (900 * 900 - 30 * 30) - 1200 * 1200,
           coarse_m2 = 0.75 * SIM_PI * (120 * 120 - 30 * 30);
    // The wedge ahead, widened by the radius of a patch on both sides.
    double popping_m2 = 1200 * 600 - (600 - 128) * (600 - 128) + 128 * 128;
    for (int32_t i = 0; i < COUNT(sizes_m); i++) {
        reported seen = {0};
        tally counted = judge_square(sizes_m[i], &seen);
        assert_near(counted.missing, (absent_m2 + coarse_m2) / patch_m2, 1e-6);
        assert_near(counted.near, 0.75 * SIM_PI * (50 * 50 - 30 * 30) / patch_m2, 1e-6);
        assert_near(seen.pops / (popping_m2 / patch_m2), 1, 0.02);
    }
}

TEST(absent_ground_on_a_planet_is_missing_to_the_horizon) {
    const double radius_m = 6371000, heights_m[] = {2, 3000, 400000, 36000000};
    const sim_terrain terrain = {.size_m = INFINITY, .planet_radius_m = radius_m};
    sim_grid grid = plain_grid(64, 1);
    grid.def.space.kind = WF_SPACE_SPHERE;
    grid.def.space.radius_m = radius_m;
    grid.def.space.depth = 17;
    eye e = sim_eye_create(&view, radius_m);
    ground_judge *judge = sim_ground_create(&terrain, &grid.def, 0, &e);
    for (int32_t i = 0; i < COUNT(heights_m); i++) {
        // Over a corner of the cube, where three faces meet.
        sim_eye_move(&e, times((wf_vec3){1, 1, 1}, (radius_m + heights_m[i]) / sqrt(3)), (wf_vec3){1, 0, 0});
        double cap_m2 = 2 * SIM_PI * radius_m * radius_m * heights_m[i] / (radius_m + heights_m[i]);
        assert_near(sim_ground_missing(judge, &(witness){&(reported){0}, popped, late}).missing * 128 * 128 /
                        cap_m2,
                    1, 0.001);
    }
    sim_ground_destroy(judge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_counts_what_testing_every_object_does),
        cmocka_unit_test(the_gap_is_to_the_cones_side_or_its_apex),
        cmocka_unit_test(equal_ground_cover_scores_equally_under_any_cell_size),
        cmocka_unit_test(absent_ground_on_a_planet_is_missing_to_the_horizon),
    };
    return cmocka_run_group_tests_name("metrics", tests, NULL, NULL);
}
