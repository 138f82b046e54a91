// Faults that other streamers have shipped. Those of geometry and of the origin are in their own files.
#include "lib/scenes.h"

static const wf_vec3 far_away = {50050, 50, 0}, outside_detail = {2000, 50, 0};

static host *swing_across_a_border(double hysteresis_m) {
    wf_grid_def grid = plane_of(200);
    grid.levels[0].hysteresis_m = hysteresis_m;
    host *h = host_with(grid);
    wf_source source = add_source(h, (wf_vec3){95, 50, 0});
    for (int frame = 0; frame < 1000; frame++) move_to(h, source, (wf_vec3){frame % 2 ? 105 : 95, 50, 0});
    return h;
}

TEST(hysteresis_stops_thrash_on_a_border) {
    host *calm = swing_across_a_border(25), *thrashing = swing_across_a_border(0);
    for (const record *r = calm->cells.first; r; r = r->next) assert_int_equal(r->loads, 1);
    assert_int_equal(calm->total[WF_UNLOAD], 0);
    assert_int_equal(seen(thrashing, detail(3, 0)).loads, 500);
    host_destroy(calm);
    host_destroy(thrashing);
}

TEST(a_stale_result_is_never_applied) {
    host *h = host_with(row_of(1));
    h->budget.max_loads = 1;
    h->latency = NEVER;
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    wf_ticket old = ticket_of(h, detail(0, 0));
    move_to(h, source, far_away);
    assert_int_equal(h->total[WF_CANCEL], 1);
    h->latency = 3;
    move_to(h, source, middle_of(0, 0));
    wf_ticket fresh = ticket_of(h, detail(0, 0));
    assert_true(fresh.id && fresh.id != old.id);

    assert_int_equal(wf_load_done(h->s, old, WF_OK, MB), WF_STALE);
    assert_int_equal(wf_load_done(h->s, old, WF_FAILED, 0), WF_STALE);
    assert_int_equal(wf_load_done(h->s, old, WF_STALE, 0), WF_INVALID);
    host_run(h, 2);
    assert_int_equal(wf_why(h->s, detail(0, 0), NULL), WF_REASON_LOADING);
    host_run(h, 1);
    assert_int_equal(h->shown, 1);
    assert_int_equal(ticket_of(h, detail(0, 0)).id, fresh.id);
    assert_int_equal(stats_of(h).in_flight, 0);
    host_wind_down(h);
    host_destroy(h);
}

typedef struct tries {
    int64_t at_ms[16];
    int32_t count;
} tries;

static void fail_one_child_for_a_minute(host *h, wf_cell cell, answer *a) {
    tries *made = h->user;
    if (cell.level || cell.x || cell.y || h->now_ns >= 60000000000) return;
    a->result = WF_FAILED;
    assert_true(made->count < COUNT_OF(made->at_ms));
    made->at_ms[made->count++] = h->now_ns / 1000000;
}

TEST(a_failure_is_retried_with_doubling_back_off) {
    host *h = host_with(family_of(WF_SWAP_REPLACE));
    tries made = {0};
    h->user = &made;
    h->plan = fail_one_child_for_a_minute;
    add_source(h, middle_of(0, 0));
    host_run(h, 600);
    const int64_t expected_ms[] = {0, 1000, 3000, 7000, 15000, 31000};
    assert_int_equal(made.count, COUNT_OF(expected_ms));
    assert_memory_equal(made.at_ms, expected_ms, sizeof expected_ms);
    assert_true(h->shown == 1 && seen(h, proxy(0, 0)).shown);
    assert_int_equal(h->held_bytes, 4 * MB);
    host_run(h, 31);
    assert_int_equal(h->shown, 4);
    host_destroy(h);
}

static void children_straggle(host *h, wf_cell cell, answer *a) {
    const int32_t ready_at[] = {5, 6, 7, 32};
    if (cell.level == 0) a->frames = ready_at[cell.x + 2 * cell.y] - (int32_t)h->frame;
}

TEST(refining_leaves_no_hole) {
    host *h = host_with(family_of(WF_SWAP_REPLACE));
    h->plan = children_straggle;
    add_source(h, middle_of(0, 0));
    for (int frame = 1; frame <= 32; frame++) {
        host_run(h, 1);
        assert_int_equal(seen(h, proxy(0, 0)).shown, frame < 32);
        assert_int_equal(h->shown, frame < 32 ? 1 : 4);
    }
    host_destroy(h);
}

static void parent_is_slow(host *h, wf_cell cell, answer *a) {
    (void)h;
    a->frames = cell.level ? 60 : 0;
}

TEST(coarsening_leaves_no_hole) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        host *h = host_with(family_of(swap));
        h->plan = parent_is_slow;
        wf_source source = add_source(h, middle_of(0, 0));
        host_run(h, 1);
        while (h->frame < 60) {
            move_to(h, source, outside_detail);
            assert_int_equal(h->shown, 4);
        }
        host_run(h, 1);
        assert_true(h->in_frame[WF_SHOW] == 1 && h->in_frame[WF_HIDE] == 4 && h->in_frame[WF_UNLOAD] == 4);
        host_destroy(h);
    }
}

TEST(switching_a_grid_back_on_draws_one_level) {
    host *h = host_with(family_of(WF_SWAP_REPLACE));
    h->budget.cache_mb = 5;
    add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_ok(wf_grid_enable(h->s, 0, false));
    host_run(h, 1);
    assert_true(h->shown == 0 && h->held_bytes == 5 * MB);
    assert_ok(wf_grid_enable(h->s, 0, true));
    host_run(h, 1);
    assert_true(h->in_frame[WF_SHOW] == 4 && h->in_frame[WF_LOAD] == 0 && !seen(h, proxy(0, 0)).shown);
    host_destroy(h);
}

TEST(siblings_do_not_evict_each_other) {
    for (int cap_mb = 4; cap_mb <= 5; cap_mb++) {
        host *h = host_with(family_of(WF_SWAP_REPLACE));
        h->budget.max_loads = h->latency = 1;
        h->budget.memory_mb = cap_mb;
        add_source(h, middle_of(0, 0));
        host_run(h, 100);
        assert_int_equal(h->shown, cap_mb == 5 ? 4 : 1);
        assert_int_equal(h->total[WF_LOAD], cap_mb == 5 ? 5 : 1);
        assert_true(h->evictions == 0 && wf_is_stable(h->s));
        host_destroy(h);
    }
}

static void detail_is_heavy(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h;
    info->bytes = cell.level ? MB : 3 * MB;
}

TEST(a_full_memory_keeps_cover_and_reports_the_shortfall) {
    wf_grid_def grid = window_of(2);
    grid.level_count = 2;
    grid.levels[1].range_m = 400;
    host *h = host_with(grid);
    h->describe = detail_is_heavy;
    h->budget.memory_mb = 60;
    h->latency = 2;
    wf_source source = add_source(h, middle_of(0, 0));
    for (int x = 0; x <= 2; x += 2) {
        move_to(h, source, middle_of(x, 0));
        host_settle(h, 20);
        for (int i = 0; i < 25; i++) assert_true(seen(h, proxy(x / 2 - 2 + i % 5, i / 5 - 2)).shown);
        assert_true(wf_is_ready(h->s, middle_of(x, 0), 100, UINT64_MAX));
        assert_int_equal(h->held_bytes, 58 * MB);
        assert_int_equal(stats_of(h).starved_bytes, 42 * MB);
        assert_int_equal(stats_of(h).starved, 14);
    }
    host_destroy(h);
}

static void last_four_look_light(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h;
    if (cell.x >= 9) info->bytes = MB / 4;
}

static void true_sizes(host *h, wf_cell cell, answer *a) {
    (void)h;
    a->bytes = cell.x == 9 ? 0 : MB;
}

TEST(wrong_estimates_cause_no_endless_reload_at_the_cap) {
    host *h = host_with(row_of(13));
    h->describe = last_four_look_light;
    h->plan = true_sizes;
    h->budget.memory_mb = 10;
    h->latency = 1;
    add_source(h, middle_of(0, 0));
    host_settle(h, 10);
    host_run(h, 200);
    assert_int_equal(h->total[WF_LOAD], 13);
    assert_true(h->held_bytes == 10 * MB && stats_of(h).starved_bytes == 2 * MB);
    host_destroy(h);
}

TEST(wanted_cells_never_expire) {
    for (int setting = 0; setting < 4; setting++) {
        wf_grid_def grid = plane_of(INFINITY);
        grid.bounds = (wf_box){{1, 1, 0}, {4999, 3999, 0}};
        grid.linger_s = setting % 2 ? 5 : 0;
        host *h = host_with(grid);
        h->budget.cache_mb = setting / 2 ? 10 : 0;
        h->frame_ns = 20000000000;
        add_source(h, middle_of(0, 0));
        host_run(h, 16);
        assert_true(h->total[WF_LOAD] == 2000 && h->total[WF_UNLOAD] == 0);
        host_destroy(h);
    }
}

TEST(bookkeeping_levels_off_and_is_freed) {
    wf_grid_def grid = window_of(1);
    grid.level_count = 2;
    host *h = host_with(grid);
    wf_source source = add_source(h, middle_of(0, 0));
    int64_t early_bytes = 0;
    for (int km = 0; km < 1000; km++) {
        move_to(h, source, middle_of(10 * km, 0));
        move_to(h, source, middle_of(10 * km + 1, 0));
        if (km == 100) early_bytes = stats_of(h).core_bytes;
    }
    assert_int_equal(stats_of(h).core_bytes, early_bytes);
    assert_ok(wf_source_remove(h->s, source));
    host_run(h, 2);
    assert_int_equal(stats_of(h).known_cells, 0);
    host_destroy(h);
}

TEST(a_forced_cell_is_not_finished_twice) {
    host *h = host_with(row_of(10));
    h->budget.completions_per_frame = 1;
    add_source(h, middle_of(0, 0));
    host_run(h, 1);
    wf_ticket seventh = ticket_of(h, detail(6, 0));
    assert_ok(host_force(h, seventh));
    assert_ok(host_force(h, seventh));
    host_run(h, 1);
    assert_true(seen(h, detail(6, 0)).shown && h->shown == 3);
    assert_int_equal(host_force(h, seventh), WF_INVALID);
    host_settle(h, 10);
    assert_int_equal(h->total[WF_ACTIVATE], 10);
    host_wind_down(h);
    assert_int_equal(host_force(h, seventh), WF_STALE);
    host_destroy(h);
}

TEST(two_sources_share_cells_without_miscounting) {
    host *h = host_with(window_of(1));
    wf_source first = add_source(h, middle_of(0, 0)), second = add_source(h, middle_of(1, 0));
    host_run(h, 1);
    assert_int_equal(h->in_frame[WF_LOAD], 12);
    assert_ok(wf_source_remove(h->s, first));
    host_run(h, 1);
    assert_int_equal(h->in_frame[WF_UNLOAD], 3);
    assert_ok(wf_source_remove(h->s, second));
    host_run(h, 1);
    assert_int_equal(h->in_frame[WF_UNLOAD], 9);
    host_destroy(h);
}

TEST(a_second_source_is_not_starved) {
    for (int fair = 0; fair < 2; fair++) {
        host *h = host_with(plane_of(600));
        h->budget.max_loads = 4;
        h->budget.fair_share = fair;
        h->latency = 1;
        add_source(h, middle_of(0, 0));
        add_source(h, middle_of(100, 0));
        host_run(h, 10);
        int32_t for_second = 0;
        for (const record *r = h->cells.first; r; r = r->next) for_second += r->cell.x > 50 ? r->loads : 0;
        assert_int_equal(h->total[WF_LOAD], 40);
        assert_in_range(for_second, 18, 22);
        host_destroy(h);
    }
}

static int32_t a_second_ahead(void *user, double now_s, const wf_viewer *viewers, int32_t count,
                              wf_prediction *out, int32_t room) {
    (void)user, (void)now_s, (void)count, (void)room;
    *out = (wf_prediction){viewers->position, 1, 0, false};
    out->position.x += viewers->velocity.x;
    return 1;
}

TEST(a_teleport_serves_the_destination_at_once) {
    host *h = host_with(window_of(7));
    assert_ok(wf_add_policy(h->s, &(wf_policy){WF_POLICY_VERSION, .predict = a_second_ahead}));
    h->budget.max_loads = 4;
    h->latency = 5;
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_true(stats_of(h).queued >= 200);
    assert_ok(wf_source_teleport(h->s, source, far_away));
    host_run(h, 1);
    assert_true(h->in_frame[WF_CANCEL] == 4 && h->in_frame[WF_LOAD] == 4);
    assert_int_equal(nth_of(h, WF_LOAD, 0).x, 500);
    for (const record *r = h->cells.first; r; r = r->next)
        assert_int_equal(r->wanted.memory, r->cell.x >= 493 && r->cell.x <= 507);
    assert_int_equal(stats_of(h).queued, 221);
    host_destroy(h);
}

TEST(a_bad_position_is_refused_and_changes_nothing) {
    host *h = host_with(window_of(1));
    wf_source source = add_source(h, middle_of(0, 0)), other;
    wf_source_def def = wf_default_source();
    host_settle(h, 3);
    const wf_vec3 bad[] = {{NAN, 0, 0}, {0, 1e300, 0}, {0, 0, -INFINITY}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(wf_source_move(h->s, source, bad[i]), WF_INVALID);
        assert_int_equal(wf_source_teleport(h->s, source, bad[i]), WF_INVALID);
        assert_int_equal(wf_source_face(h->s, source, bad[i]), WF_INVALID);
        assert_int_equal(wf_source_add(h->s, &def, bad[i], &other), WF_INVALID);
        host_run(h, 1);
        assert_true(wf_is_stable(h->s));
    }
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hysteresis_stops_thrash_on_a_border),
        cmocka_unit_test(a_stale_result_is_never_applied),
        cmocka_unit_test(a_failure_is_retried_with_doubling_back_off),
        cmocka_unit_test(refining_leaves_no_hole),
        cmocka_unit_test(coarsening_leaves_no_hole),
        cmocka_unit_test(switching_a_grid_back_on_draws_one_level),
        cmocka_unit_test(siblings_do_not_evict_each_other),
        cmocka_unit_test(a_full_memory_keeps_cover_and_reports_the_shortfall),
        cmocka_unit_test(wrong_estimates_cause_no_endless_reload_at_the_cap),
        cmocka_unit_test(wanted_cells_never_expire),
        cmocka_unit_test(bookkeeping_levels_off_and_is_freed),
        cmocka_unit_test(a_forced_cell_is_not_finished_twice),
        cmocka_unit_test(two_sources_share_cells_without_miscounting),
        cmocka_unit_test(a_second_source_is_not_starved),
        cmocka_unit_test(a_teleport_serves_the_destination_at_once),
        cmocka_unit_test(a_bad_position_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
