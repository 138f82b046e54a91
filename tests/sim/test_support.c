#include "sim/fixtures.h"

#include "content/shelf.h"
#include "metrics/histogram.h"
#include "support/orientation.h"

TEST(our_functions_agree_with_libm) {
    sim_random random = random_stream(1, 0);
    for (int i = 0; i < 20000; i++) {
        double x = random_between(&random, -20, 20), y = random_between(&random, -20, 20);
        assert_near(sim_heading(x).x, cos(2 * SIM_PI * x), 1e-13);
        assert_near(sim_heading(x).y, sin(2 * SIM_PI * x), 1e-13);
        assert_near(sim_atan2(y, x), atan2(y, x), 1e-14);
        assert_near(sim_exp(x) / exp(x), 1, 1e-14);
        assert_near(sim_log(exp(y)), y, 1e-13);
    }
}

TEST(right_angles_are_exact) {
    wf_space space;
    sim_orient(&space, 90, 0, 0);
    assert_true(space.x_axis.x == 0 && space.x_axis.y == 1 && space.y_axis.x == -1 && space.z_axis.z == 1);
    assert_true(sim_cosine(180) == -1);
}

TEST(percentiles_are_within_a_thousandth) {
    histogram h = {0};
    assert_int_equal(sim_histogram_percentile(&h, 99), 0);
    for (int64_t i = 1; i <= 100000; i++) sim_histogram_add(&h, i * 777);
    assert_in_range(sim_histogram_percentile(&h, 99), 99000 * 777, 99099 * 777);
    assert_in_range(sim_histogram_percentile(&h, 50), 50000 * 777, 50050 * 777);
    sim_histogram_free(&h);
}

TEST(a_map_of_timestamps_levels_off) {
    cell_map map = {0};
    for (int64_t i = 0; i < 100000; i++) {
        sim_map_expire(&map, i - 100);
        sim_map_set(&map, (wf_cell){.x = i}, i);
        assert_int_equal(sim_map_get(&map, (wf_cell){.x = i - 100}, -1), i < 100 ? -1 : i - 100);
    }
    assert_in_range(map.capacity, 1, 1024);
    sim_map_free(&map);
}

TEST(a_shelf_gives_back_by_cell_and_frees_the_oldest) {
    shelf s = {0};
    for (int64_t i = 0; i < 1000; i++) {
        sim_shelf_put(&s, &(wf_cell){.x = i}, 10, 1);
        if (s.count > 3) sim_shelf_take_oldest(&s);
    }
    assert_false(sim_shelf_take(&s, (wf_cell){.x = 996}));
    assert_true(sim_shelf_take(&s, (wf_cell){.x = 998}));
    assert_false(sim_shelf_take(&s, (wf_cell){.x = 998}));
    assert_int_equal(s.bytes, 20);
    assert_in_range(s.things.capacity, 1, 32);
    sim_shelf_free(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_functions_agree_with_libm),
        cmocka_unit_test(right_angles_are_exact),
        cmocka_unit_test(percentiles_are_within_a_thousandth),
        cmocka_unit_test(a_map_of_timestamps_levels_off),
        cmocka_unit_test(a_shelf_gives_back_by_cell_and_frees_the_oldest),
    };
    return cmocka_run_group_tests_name("support", tests, NULL, NULL);
}
