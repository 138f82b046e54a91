#include "sim/fixtures.h"

#include "judge/footing.h"
#include "judge/ground.h"
#include "judge/histogram.h"
#include "judge/judge.h"
#include "judge/objects.h"
#include "sim/plain_judge.h"

#include <string.h>

static const sim_view view = {1920, 90, 900, 8, 50, true, 1, 128, 25};

typedef struct reported {
    double pops, late;
} reported;

static void popped(void *self, const sim_pop *pop) {
    assert_true(pop->px > view.tolerance_px);
    ((reported *)self)->pops += pop->count;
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
    for (int32_t i = 0; i < world->count; i += 7) world->flags[i] |= SIM_NO_PROXY;
    sim_grid grid = plain_grid(cell_size_m, 3);
    sim_partition *p = sim_partition_create(world, &grid, 1);
    eye e = sim_eye_create(&view, 0);
    object_judge *judge = sim_objects_create(p, &grid, &e);
    bool *before = NEW(bool, p->cell_count), *shown = NEW(bool, p->cell_count);
    bool *wanted = NEW(bool, p->cell_count), *asked = NEW(bool, p->cell_count);
    sim_random random = random_stream(seed, 0);
    int64_t pops = 0, unready = 0;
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
        for (int32_t leaf = 0; frame % 50 == 0 && leaf < p->leaf_count; leaf++) {
            if (!shown[leaf]) sim_objects_flip(judge, leaf);
            shown[leaf] = asked[leaf] = true;
        }
        wander(&random, &e);
        reported seen = {0};
        reporter w = {&seen, popped, late};
        sim_objects_settle(judge, &w);
        tally counted = sim_objects_missing(judge, &w);
        plain_counts plain = plain_judge(p, &grid, before, shown, &e, true);
        assert_int_equal(seen.pops, plain.pops);
        assert_int_equal(counted.missing, plain.missing);
        assert_int_equal(sim_objects_unready(judge), plain.near > 0);
        unready += plain.near > 0;
        assert_int_equal(seen.late, plain.missing - plain_judge(p, &grid, asked, asked, &e, true).missing);
        pops += plain.pops;
    }
    assert_true(pops > 100 && unready > 10 && unready < 390);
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
    reporter w = {seen, popped, late};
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
        assert_near(sim_ground_missing(judge, &(reporter){&(reported){0}, popped, late}).missing * 128 * 128 /
                        cap_m2,
                    1, 0.001);
    }
    sim_ground_destroy(judge);
}

enum { SIDE = 12 };

// A block of voxels, or a sheet of ground, in which cells come and go around a wandering camera.
static void compare_footing_with_plain(wf_space_kind kind, double depth_m) {
    const double width_m = 20, half_m = SIDE * width_m / 2;
    const sim_terrain terrain = {.size_m = 2 * half_m, .depth_m = depth_m};
    wf_space space = wf_default_grid().space;
    space.kind = kind;
    space.cell_size_m = width_m;
    eye e = sim_eye_create(&view, 0);
    footing judge = sim_footing_create(&terrain, &space, &e);
    int32_t layers = 1 + (int32_t)ceil(depth_m / width_m), count = SIDE * SIDE * layers, unready = 0;
    bool *shown = NEW(bool, count);
    sim_random random = random_stream(1, 0);
    for (int frame = 0; frame < 2000; frame++) {
        wf_vec3 at = plus(e.position, times(sim_direction(frame * 0.7, frame * 1.9), 3));
        sim_eye_move(&e, length(at) < 1.5 * half_m ? at : (wf_vec3){0, 0, -depth_m / 2}, (wf_vec3){1, 0, 0});
        bool expected = false;
        for (int32_t i = 0; i < count; i++) {
            wf_cell cell = {i % SIDE - SIDE / 2, i / SIDE % SIDE - SIDE / 2, -(i / SIDE / SIDE), 0, 0, 0};
            if (random_share(&random) < (shown[i] ? 0.003 / layers : 0.2))
                sim_footing_flip(&judge, cell, shown[i] ^= true);
            wf_box box = {times((wf_vec3){(double)cell.x, (double)cell.y, (double)cell.z}, width_m),
                          {0, 0, 0}};
            box.high = plus(box.low, (wf_vec3){width_m, width_m, cell.z ? width_m : 0});
            box.low.z = greater(box.low.z, -depth_m);
            expected |= !shown[i] && distance_to(&box, e.position) <= view.full_within_m;
        }
        assert_int_equal(sim_footing_unready(&judge), expected);
        unready += expected;
    }
    assert_true(unready > 50 && unready < 1900);
    free(shown);
    sim_footing_free(&judge);
}

// All of a small planet shows but one cell, which the camera nears from every side of every edge.
TEST(footing_on_a_planet_finds_any_cell) {
    const sim_terrain terrain = {.size_m = INFINITY, .planet_radius_m = 2000};
    wf_space space = wf_default_grid().space;
    space.kind = WF_SPACE_SPHERE;
    space.radius_m = terrain.planet_radius_m;
    space.depth = 7;
    eye e = sim_eye_create(&view, space.radius_m);
    footing judge = sim_footing_create(&terrain, &space, &e);
    for (int64_t i = 0; i < 6 << 14; i++)
        sim_footing_flip(&judge, (wf_cell){i & 127, i >> 7 & 127, i >> 14, 0, 0, 0}, true);
    sim_random random = random_stream(2, 0);
    for (int trial = 0; trial < 300; trial++) {
        wf_vec3 hole = sim_direction(random_between(&random, 0, 360), random_between(&random, -90, 90));
        wf_site site = wf_site_at(&space, times(hole, space.radius_m), 0);
        wf_cell cell = {site.x, site.y, site.z, 0, 0, 0};
        sim_footing_flip(&judge, cell, false);
        wf_vec3 aside = sim_direction(random_between(&random, 0, 360), random_between(&random, -90, 90));
        for (int step = 40; step >= 0; step--) {
            wf_vec3 at = times(unit_or(plus(hole, times(aside, step * 0.003)), hole), space.radius_m + 10);
            sim_eye_move(&e, at, aside);
            double beyond_m = wf_site_distance(&space, site, at) - view.full_within_m;
            assert_true(sim_footing_unready(&judge) == (beyond_m < 0) || fabs(beyond_m) < 0.1);
        }
        sim_footing_flip(&judge, cell, true);
    }
    sim_footing_free(&judge);
}

TEST(footing_is_what_testing_every_cell_finds) {
    compare_footing_with_plain(WF_SPACE_PLANE, 0);
    compare_footing_with_plain(WF_SPACE_VOLUME, 0);
    compare_footing_with_plain(WF_SPACE_VOLUME, 130);
}

TEST(percentiles_are_within_a_thousandth) {
    histogram h = {0};
    assert_int_equal(sim_histogram_percentile(&h, 99), 0);
    for (int64_t i = 1; i <= 100000; i++) sim_histogram_add(&h, i * 777);
    assert_in_range(sim_histogram_percentile(&h, 99), 99000 * 777, 99099 * 777);
    assert_in_range(sim_histogram_percentile(&h, 50), 50000 * 777, 50050 * 777);
    sim_histogram_free(&h);
}

static sim_cause always_queued(const void *host, wf_cell cell) {
    (void)host;
    (void)cell;
    return SIM_CAUSE_QUEUE;
}

// One house ahead of the camera is wanted for two frames of 10 ms, and shows in a third of 40 ms.
TEST(a_stream_is_judged_with_no_host) {
    sim_table table = {
        .count = 1, .low = &(wf_vec3){20, 1, 0}, .high = &(wf_vec3){30, 9, 8}, .bytes = &(int64_t){1}};
    sim_world *world = sim_world_from_table(&table, INFINITY);
    sim_grid grid = plain_grid(100, 1);
    sim_partition *p = sim_partition_create(world, &grid, 1);
    sim_judge *judge =
        sim_judge_create(&(sim_scene){.partition = p, .grids = &grid}, &view, false, (sim_pop_sink){0});
    const sim_event_kind kinds[] = {SIM_EVENT_WANT, SIM_EVENT_LOAD, SIM_EVENT_SHOW};
    const sim_pose camera = {.direction = {1, 0, 0}};
    sim_clock clock = {.period_ns = 10000000, .spawned = true};
    for (; clock.frame < COUNT(kinds); clock.frame++) {
        bool shows = kinds[clock.frame] == SIM_EVENT_SHOW;
        sim_judge_event(judge, &clock, &(sim_event){.kind = kinds[clock.frame], .cell = &p->cells[0].cell});
        sim_frame frame = {.length_ns = (shows ? 4 : 1) * clock.period_ns,
                           .poses = &camera,
                           .pose_count = 1,
                           .cause_of = always_queued};
        sim_verdict verdict = sim_judge_frame(judge, &clock, &frame);
        assert_true(verdict.pops == shows && verdict.hitch == shows && verdict.unready != shows);
        clock.now_ns += frame.length_ns;
    }
    sim_summary summary = sim_judge_summary(judge);
    assert_true(summary.frames == 3 && summary.loads == 1 && summary.pops == 1 && summary.hitches == 1);
    assert_near(summary.missing_object_s, 0.02, 1e-12);
    assert_near(summary.missing_by_cause[SIM_CAUSE_QUEUE], 0.02, 1e-12);
    sim_judge_destroy(judge);
    sim_partition_destroy(p);
    sim_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_counts_what_testing_every_object_does),
        cmocka_unit_test(the_gap_is_to_the_cones_side_or_its_apex),
        cmocka_unit_test(equal_ground_cover_scores_equally_under_any_cell_size),
        cmocka_unit_test(absent_ground_on_a_planet_is_missing_to_the_horizon),
        cmocka_unit_test(footing_on_a_planet_finds_any_cell),
        cmocka_unit_test(footing_is_what_testing_every_cell_finds),
        cmocka_unit_test(percentiles_are_within_a_thousandth),
        cmocka_unit_test(a_stream_is_judged_with_no_host),
    };
    return cmocka_run_group_tests_name("judge", tests, NULL, NULL);
}
