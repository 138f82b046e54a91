#include "lib/scenes.h"

static void odd_cells_are_empty(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h;
    info->exists = cell.x % 2 == 0;
}

TEST(why_follows_a_cell_from_out_of_range_to_showing) {
    host *h = host_with(row_of(3));
    h->describe = odd_cells_are_empty;
    h->steps = 2;
    h->latency = h->budget.max_loads = h->budget.objects_per_frame = 1;
    assert_int_equal(wf_why(h->s, detail(2, 0), NULL), WF_REASON_RANGE);
    add_source(h, middle_of(0, 0));
    const wf_reason reasons[] = {WF_REASON_QUEUE, WF_REASON_LOADING, WF_REASON_ACTIVATION,
                                 WF_REASON_ACTIVATION, WF_REASON_SHOWING};
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        host_run(h, 1);
        wf_ticket ticket;
        assert_int_equal(wf_why(h->s, detail(2, 0), &ticket), reasons[i]);
        assert_int_equal(ticket.id != 0, i > 0);
        assert_int_equal(wf_is_settled(h->s), reasons[i] == WF_REASON_SHOWING);
    }
    h->budget.memory_mb = 1;
    host_run(h, 1);
    assert_int_equal(wf_why(h->s, detail(2, 0), NULL), WF_REASON_MEMORY);
    assert_int_equal(wf_why(h->s, detail(1, 0), NULL), WF_REASON_EMPTY);
    assert_true(wf_is_settled(h->s));
    host_destroy(h);
}

TEST(a_cell_that_no_grid_can_have_is_empty) {
    host *h = host_with(row_of(3));
    wf_grid_def planet = wf_default_grid();
    planet.space.kind = WF_SPACE_SPHERE;
    planet.space.radius_m = 100;
    planet.space.depth = 2;
    assert_ok(host_add_grid(h, &planet));
    const wf_cell impossible[] = {{.x = 3},           {.x = INT64_MAX},    {.z = 1},
                                  {.level = 1},       {.promotion = 1},    {.promotion = 200},
                                  {.grid = 2},        {.x = 4, .grid = 1}, {.y = -1, .grid = 1},
                                  {.z = 6, .grid = 1}};
    for (int i = 0; i < COUNT_OF(impossible); i++)
        assert_int_equal(wf_why(h->s, impossible[i], NULL), WF_REASON_EMPTY);
    assert_int_equal(wf_why(h->s, (wf_cell){3, 3, 5, .grid = 1}, NULL), WF_REASON_RANGE);
    host_destroy(h);
}

TEST(ready_means_that_all_detail_around_a_point_shows) {
    wf_grid_def grid = window_of(2);
    grid.group = 1;
    grid.levels[0].promotions = 5;
    host *h = host_with(grid);
    h->describe = odd_cells_are_empty;
    h->latency = 1;
    add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_false(wf_is_ready(h->s, middle_of(1, 0), 0, 2));
    host_run(h, 1);
    assert_true(wf_is_ready(h->s, middle_of(0, 0), 49, 2));
    assert_true(wf_is_ready(h->s, middle_of(0, 1), 149, 2));
    assert_false(wf_is_ready(h->s, middle_of(0, 1), 150, 2));
    assert_true(wf_is_ready(h->s, middle_of(5, 0), 0, 2));
    assert_false(wf_is_ready(h->s, middle_of(0, 90), 0, 2));
    assert_true(wf_is_ready(h->s, middle_of(0, 90), 0, 1));
    assert_false(wf_is_ready(h->s, middle_of(0, 0), NAN, 1));
    assert_ok(wf_grid_enable(h->s, 0, false));
    assert_true(wf_is_ready(h->s, middle_of(0, 90), 0, 2));
    host_destroy(h);
}

static void all_are_empty(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h, (void)cell;
    info->exists = false;
}

TEST(an_enormous_radius_is_not_ready) {
    host *h = host_create_limited(1000);
    wf_grid_def grid = plane_of(100);
    assert_ok(host_add_grid(h, &grid));
    h->describe = all_are_empty;
    assert_true(wf_is_ready(h->s, middle_of(0, 0), 500, 1));
    assert_false(wf_is_ready(h->s, middle_of(0, 0), 1e10, 1));
    host_destroy(h);
}

TEST(stable_needs_a_frame_that_changed_nothing) {
    host *h = host_with(window_of(1));
    assert_false(wf_is_stable(h->s));
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_true(wf_is_settled(h->s) && !wf_is_stable(h->s));
    move_to(h, source, middle_of(0.1, 0));
    assert_true(wf_is_stable(h->s));
    move_to(h, source, middle_of(1, 0));
    assert_false(wf_is_stable(h->s));
    host_destroy(h);
}

TEST(a_still_viewer_at_the_cap_is_stable) {
    host *h = host_with(plane_of(500));
    h->budget.memory_mb = 10.5;
    add_source(h, middle_of(0, 0));
    host_settle(h, 2);
    for (int frame = 0; frame < 10; frame++) host_settle(h, 1);
    assert_true(stats_of(h).starved > 0);
    host_destroy(h);
}

TEST(only_near_detail_blocks) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        host *h = host_with(family_of(swap));
        h->latency = 3;
        h->budget.block_ratio = 0.25;
        wf_source source = add_source(h, (wf_vec3){-75, 50, 0});
        host_run(h, 1);
        assert_false(wf_should_block(h->s));
        move_to(h, source, (wf_vec3){-74, 50, 0});
        assert_true(wf_should_block(h->s));
        h->budget.block_ratio = 0;
        host_run(h, 1);
        assert_false(wf_should_block(h->s));
        h->budget.block_ratio = 1;
        host_run(h, 1);
        assert_false(wf_should_block(h->s));
        host_destroy(h);
    }
}

TEST(the_validator_reports_a_command_that_was_not_taken) {
    host *h = host_with(row_of(1));
    add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_ok(host_reset(h, 0));
    wf_command hide, deactivate;
    assert_true(wf_next(h->s, &hide) && wf_next(h->s, &deactivate));
    assert_string_equal(wf_validate(h->s), "a ticket is lost, or a command was not taken");
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(why_follows_a_cell_from_out_of_range_to_showing),
        cmocka_unit_test(a_cell_that_no_grid_can_have_is_empty),
        cmocka_unit_test(ready_means_that_all_detail_around_a_point_shows),
        cmocka_unit_test(an_enormous_radius_is_not_ready),
        cmocka_unit_test(stable_needs_a_frame_that_changed_nothing),
        cmocka_unit_test(a_still_viewer_at_the_cap_is_stable),
        cmocka_unit_test(only_near_detail_blocks),
        cmocka_unit_test(the_validator_reports_a_command_that_was_not_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
