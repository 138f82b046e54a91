#include "sim/fixtures.h"

#include "support/cell_map.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_functions_agree_with_libm),
        cmocka_unit_test(right_angles_are_exact),
        cmocka_unit_test(a_map_of_timestamps_levels_off),
    };
    return cmocka_run_group_tests_name("support", tests, NULL, NULL);
}
