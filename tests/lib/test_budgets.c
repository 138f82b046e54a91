// The order of work, and each limit on it.
#include "lib/scenes.h"

static host *row_host(int32_t cells, wf_source *source) {
    host *h = host_with(row_of(cells));
    *source = add_source(h, middle_of(0, 0));
    return h;
}

static const wf_vec3 far_away = {50050, 50, 0};

TEST(a_cell_comes_and_goes_within_a_frame) {
    wf_source source;
    host *h = row_host(1, &source);
    h->steps = 7;
    host_run(h, 1);
    assert_true(h->logged == 3 && h->log[0].kind == WF_LOAD && h->log[1].step_count == 7 &&
                h->log[2].kind == WF_SHOW);
    move_to(h, source, far_away);
    assert_true(h->logged == 3 && h->log[0].kind == WF_HIDE && h->log[1].step_count == 7 &&
                h->log[2].kind == WF_UNLOAD);
    host_destroy(h);
}

TEST(releases_come_before_requests) {
    host *h = host_with(window_of(1));
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    move_to(h, source, far_away);
    for (int i = 0; i < 27; i++) assert_true(h->log[i].kind >= WF_HIDE);
    assert_int_equal(h->log[27].kind, WF_LOAD);
    host_destroy(h);
}

TEST(loads_go_by_priority_then_distance_then_coarser_level) {
    host *h = host_with(family_of(WF_SWAP_OVERLAY));
    add_source(h, (wf_vec3){90, 20, 0});
    wf_grid_def other = row_of(1);
    other.group = 1;
    other.space.position.x = 300;
    assert_ok(host_add_grid(h, &other));
    wf_source_def urgent = wf_default_source();
    urgent.priority = 1;
    urgent.groups = 2;
    add_source_as(h, urgent, middle_of(-5, 0));
    host_run(h, 1);
    const wf_cell order[] = {{.grid = 1},  proxy(0, 0),  detail(0, 0),
                             detail(1, 0), detail(0, 1), detail(1, 1)};
    for (int i = 0; i < COUNT_OF(order); i++)
        assert_ptr_equal(ledger_find(&h->cells, nth_of(h, WF_LOAD, i)), ledger_find(&h->cells, order[i]));
    host_destroy(h);
}

TEST(slots_and_starts_limit_loads) {
    wf_source source;
    host *h = row_host(10, &source);
    h->latency = NEVER;
    h->budget.max_loads = 5;
    h->budget.starts_per_frame = 2;
    const int32_t in_flight[] = {2, 4, 5, 5};
    for (int i = 0; i < COUNT_OF(in_flight); i++) {
        host_run(h, 1);
        assert_true(h->in_flight == in_flight[i] && stats_of(h).queued == 10 - in_flight[i]);
    }
    host_destroy(h);
}

TEST(objects_and_completions_limit_activation) {
    wf_source source;
    host *h = row_host(10, &source);
    h->steps = 4;
    h->budget.objects_per_frame = 6;
    host_run(h, 1);
    assert_true(h->steps_in_frame == 6 && stats_of(h).active == 1 && stats_of(h).activating == 9);
    h->budget.objects_per_frame = WF_UNLIMITED;
    h->budget.completions_per_frame = 3;
    host_run(h, 1);
    assert_true(h->steps_in_frame == 10 && h->shown == 4 && seen(h, detail(3, 0)).shown);
    host_destroy(h);
}

TEST(time_is_checked_before_each_batch_but_the_first) {
    const struct {
        double limit_ms;
        int32_t batch, steps;
    } cases[] = {{5, 1, 5}, {5.5, 1, 6}, {5, 4, 8}, {0, 1, 1}, {0, 10, 10}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        wf_source source;
        host *h = row_host(10, &source);
        h->steps = 3;
        h->step_ns = 1000000;
        h->budget.activate_ms = cases[i].limit_ms;
        h->budget.activate_batch = cases[i].batch;
        host_run(h, 2);
        assert_int_equal(h->steps_in_frame, cases[i].steps);
        host_settle(h, 40);
        h->budget.deactivate_ms = cases[i].limit_ms;
        h->budget.deactivate_batch = cases[i].batch;
        move_to(h, source, far_away);
        assert_true(h->shown == 0 && h->undone_in_frame == cases[i].steps);
        assert_int_equal(stats_of(h).deactivating, 10 - cases[i].steps / 3);
        assert_false(wf_is_stable(h->s));
        host_destroy(h);
    }
}

TEST(a_cell_that_is_wanted_again_resumes_where_it_was) {
    wf_source source;
    host *h = row_host(1, &source);
    h->steps = 10;
    h->step_ns = 1000000;
    h->budget.deactivate_ms = 3;
    host_run(h, 1);
    move_to(h, source, far_away);
    move_to(h, source, middle_of(0, 0));
    assert_true(h->steps_in_frame == 3 && h->shown == 1 && h->total[WF_LOAD] == 1);
    host_destroy(h);
}

TEST(fair_shares_split_the_loads_by_weight) {
    host *h = host_with(plane_of(600));
    h->budget.fair_share = true;
    h->budget.starts_per_frame = 1;
    wf_source_def def = wf_default_source();
    def.share = 3;
    add_source(h, middle_of(0, 0));
    add_source_as(h, def, middle_of(100, 0));
    int32_t for_second = 0;
    for (int frame = 0; frame < 40; frame++) {
        host_run(h, 1);
        for_second += nth_of(h, WF_LOAD, 0).x > 50;
    }
    assert_in_range(for_second, 29, 31);
    host_destroy(h);
}

static void always_fail(host *h, wf_cell cell, answer *a) {
    (void)h, (void)cell;
    a->result = WF_FAILED;
}

TEST(back_off_levels_off_for_several_cells_at_once) {
    wf_source source;
    host *h = row_host(3, &source);
    h->plan = always_fail;
    h->budget.starts_per_frame = 1;
    h->budget.retry_s = 0.5;
    h->budget.max_retry_s = 2;
    host_run(h, 100);
    // At 0, 0.5, 1.5, 3.5, 5.5, 7.5 and 9.5 s, each a frame after the last cell.
    assert_int_equal(h->total[WF_LOAD], 3 * 7);
    assert_true(stats_of(h).retrying == 3 && !wf_is_settled(h->s));
    host_destroy(h);
}

TEST(the_cache_keeps_the_most_recently_wanted) {
    host *h = host_with(window_of(0));
    h->budget.cache_mb = 2;
    wf_source source = add_source(h, middle_of(0, 0));
    for (int x = 0; x < 5; x++) move_to(h, source, middle_of(x, 0));
    for (int x = 0; x < 5; x++) assert_int_equal(seen(h, detail(x, 0)).held, x >= 2);
    move_to(h, source, middle_of(2, 0));
    assert_true(h->in_frame[WF_LOAD] == 0 && seen(h, detail(2, 0)).shown);
    h->budget.cache_mb = 0;
    host_run(h, 1);
    assert_int_equal(h->held_bytes, MB);
    host_destroy(h);
}

TEST(linger_keeps_a_cell_in_memory_and_off_screen) {
    wf_grid_def grid = row_of(1);
    grid.linger_s = 1;
    host *h = host_with(grid);
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    for (int frame = 0; frame <= 10; frame++) {
        move_to(h, source, far_away);
        assert_true(h->shown == 0 && h->held_bytes == (frame < 10 ? MB : 0));
    }
    host_destroy(h);
}

TEST(the_cap_evicts_the_longest_unwanted_first) {
    host *h = host_with(window_of(0));
    h->budget.cache_mb = INFINITY;
    h->budget.memory_mb = 3;
    wf_source source = add_source(h, middle_of(0, 0));
    const int visits[] = {3, 9, 1, 2};
    for (int i = 0; i < COUNT_OF(visits); i++) move_to(h, source, middle_of(visits[i], 0));
    assert_true(h->evictions == 1 && nth_of(h, WF_UNLOAD, 0).x == 3);
    host_destroy(h);
}

static bool never_hide(const host *h, wf_cell cell, bool show) {
    (void)h, (void)cell;
    return show;
}

TEST(eviction_takes_the_farthest_and_waits_for_nothing) {
    wf_source source;
    host *h = row_host(5, &source);
    h->steps = 9;
    h->step_ns = 1;
    h->allow = never_hide;
    h->budget.deactivate_ms = 0;
    h->budget.memory_mb = 5;
    host_run(h, 1);
    assert_ok(wf_set_external_bytes(h->s, 2 * MB));
    host_run(h, 1);
    assert_true(h->evictions == 2 && nth_of(h, WF_UNLOAD, 0).x == 4 && nth_of(h, WF_UNLOAD, 1).x == 3);
    host_settle(h, 2);
    assert_ok(wf_set_external_bytes(h->s, 0));
    host_run(h, 1);
    assert_int_equal(h->shown, 5);
    host_destroy(h);
}

TEST(content_on_its_way_out_is_evicted_before_wanted_cells) {
    wf_source source;
    host *h = row_host(3, &source);
    h->steps = 9;
    h->step_ns = 1;
    h->budget.deactivate_ms = 0;
    h->budget.memory_mb = 4;
    host_run(h, 1);
    assert_ok(wf_invalidate(h->s, 0, (wf_box){middle_of(0, 0), middle_of(0, 0)}, 1));
    host_run(h, 1);
    assert_int_equal(stats_of(h).deactivating, 1);
    assert_ok(wf_invalidate(h->s, 0, (wf_box){middle_of(1, 0), middle_of(1, 0)}, 1));
    host_run(h, 1);
    assert_true(h->shown == 3 && h->evictions == 1 && nth_of(h, WF_UNLOAD, 0).x == 0);
    host_destroy(h);
}

static void shares_assets(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h, (void)cell;
    info->shared_bytes = 2 * MB;
}

TEST(a_load_needs_room_for_what_it_may_share) {
    wf_source source;
    host *h = row_host(5, &source);
    h->describe = shares_assets;
    h->budget.memory_mb = 5;
    host_settle(h, 3);
    assert_int_equal(h->shown, 3);
    host_destroy(h);
}

TEST(detail_follows_a_viewer_who_moves_among_the_same_cells_at_the_cap) {
    wf_source source;
    host *h = row_host(10, &source);
    h->budget.memory_mb = 3;
    for (int x = 0; x < 9; x++) move_to(h, source, middle_of(x, 0));
    host_settle(h, 3);
    assert_true(h->shown == 3 && wf_is_ready(h->s, middle_of(8, 0), 100, UINT64_MAX));
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_comes_and_goes_within_a_frame),
        cmocka_unit_test(releases_come_before_requests),
        cmocka_unit_test(loads_go_by_priority_then_distance_then_coarser_level),
        cmocka_unit_test(slots_and_starts_limit_loads),
        cmocka_unit_test(objects_and_completions_limit_activation),
        cmocka_unit_test(time_is_checked_before_each_batch_but_the_first),
        cmocka_unit_test(a_cell_that_is_wanted_again_resumes_where_it_was),
        cmocka_unit_test(fair_shares_split_the_loads_by_weight),
        cmocka_unit_test(back_off_levels_off_for_several_cells_at_once),
        cmocka_unit_test(the_cache_keeps_the_most_recently_wanted),
        cmocka_unit_test(linger_keeps_a_cell_in_memory_and_off_screen),
        cmocka_unit_test(the_cap_evicts_the_longest_unwanted_first),
        cmocka_unit_test(eviction_takes_the_farthest_and_waits_for_nothing),
        cmocka_unit_test(content_on_its_way_out_is_evicted_before_wanted_cells),
        cmocka_unit_test(a_load_needs_room_for_what_it_may_share),
        cmocka_unit_test(detail_follows_a_viewer_who_moves_among_the_same_cells_at_the_cap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
