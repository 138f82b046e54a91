// Bad arguments, stated limits, and the core's own memory.
#include "lib/scenes.h"

#define assert_grid_refused(change) \
    do { \
        wf_grid_def grid = family_of(WF_SWAP_REPLACE); \
        change; \
        assert_int_equal(host_add_grid(h, &grid), WF_INVALID); \
    } while (0)

TEST(a_bad_grid_is_refused) {
    host *h = host_create();
    assert_grid_refused(grid.space.cell_size_m = 1e-4);
    assert_grid_refused(grid.space.kind = WF_SPACE_SPHERE);
    assert_grid_refused(grid.space.x_axis.y = 0.1);
    assert_grid_refused(grid.space.position.z = NAN);
    assert_grid_refused(grid.bounds.high.x = 0);
    assert_grid_refused(grid.linger_s = -1);
    assert_grid_refused(grid.warmup_frames = -1);
    assert_grid_refused(grid.group = 64);
    assert_grid_refused(grid.level_count = WF_MAX_LEVELS + 1);
    assert_grid_refused(grid.levels[1].cell_factor = 3);
    assert_grid_refused(grid.levels[1].cell_factor = 16);
    assert_grid_refused(grid.levels[0].preload_m = NAN);
    assert_grid_refused(grid = plane_of(INFINITY));
    assert_int_equal(wf_grid_enable(h->s, 0, true), WF_INVALID);
    assert_int_equal(wf_grid_reset(h->s, -1), WF_INVALID);
    assert_int_equal(wf_invalidate(h->s, 0, (wf_box){0}, 1), WF_INVALID);
    host_destroy(h);
}

TEST(bad_arguments_are_refused) {
    host *h = host_with(row_of(1));
    h->latency = NEVER;
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 2);
    wf_source_def def = wf_default_source();
    def.sector_cos = 2;
    assert_int_equal(wf_source_set(h->s, source, &def), WF_INVALID);
    assert_int_equal(wf_source_face(h->s, source, (wf_vec3){0}), WF_INVALID);
    assert_int_equal(wf_tick(h->s, h->now_ns - 1), WF_INVALID);
    assert_int_equal(wf_set_external_bytes(h->s, -1), WF_INVALID);
    assert_int_equal(wf_invalidate(h->s, 0, (wf_box){.low = {1, 0, 0}}, 1), WF_INVALID);
    assert_int_equal(wf_load_done(h->s, ticket_of(h, detail(0, 0)), WF_OK, -1), WF_INVALID);
    assert_int_equal(wf_load_done(h->s, (wf_ticket){0}, WF_OK, 1), WF_STALE);
    assert_int_equal(wf_add_policy(h->s, &(wf_policy){.version = WF_POLICY_VERSION}), WF_INVALID);
    wf_streamer_def broken = wf_default_streamer();
    broken.budget.max_loads = 0;
    wf_streamer *never = NULL;
    assert_int_equal(wf_create(&broken, &never), WF_INVALID);
    assert_int_equal(wf_set_budget(h->s, &broken.budget), WF_INVALID);
    wf_destroy(never);
    host_run(h, 1);
    assert_true(h->in_flight == 1 && h->logged == 0);
    host_destroy(h);
}

TEST(a_removed_source_stays_stale_when_its_slot_is_used_again) {
    host *h = host_create();
    wf_source old = add_source(h, middle_of(0, 0));
    assert_ok(wf_source_remove(h->s, old));
    add_source(h, middle_of(0, 0));
    wf_source_def def = wf_default_source();
    assert_int_equal(wf_source_move(h->s, old, middle_of(1, 0)), WF_STALE);
    assert_int_equal(wf_source_face(h->s, old, middle_of(1, 0)), WF_STALE);
    assert_int_equal(wf_source_set(h->s, old, &def), WF_STALE);
    assert_int_equal(wf_source_remove(h->s, old), WF_STALE);
    assert_int_equal(wf_source_remove(h->s, (wf_source){0}), WF_STALE);
    host_destroy(h);
}

TEST(grids_sources_and_policies_have_limits) {
    host *h = host_create();
    wf_grid_def grid = wf_default_grid();
    wf_source_def def = wf_default_source();
    wf_source source;
    assert_int_equal(wf_add_policy(h->s, &(wf_policy){.version = WF_POLICY_VERSION + 1}), WF_INVALID);
    for (int i = 0; i <= WF_MAX_POLICIES; i++)
        assert_int_equal(wf_add_policy(h->s, &(wf_policy){.version = WF_POLICY_VERSION}),
                         i < WF_MAX_POLICIES ? WF_OK : WF_TOO_MANY);
    for (int i = 0; i <= WF_MAX_GRIDS; i++)
        assert_int_equal(wf_grid_add(h->s, &grid, NULL), i < WF_MAX_GRIDS ? WF_OK : WF_TOO_MANY);
    for (int i = 0; i <= WF_MAX_SOURCES; i++)
        assert_int_equal(wf_source_add(h->s, &def, (wf_vec3){0}, &source),
                         i < WF_MAX_SOURCES ? WF_OK : WF_TOO_MANY);
    host_destroy(h);
}

TEST(each_status_has_a_text_of_its_own) {
    for (int a = WF_OK; a <= WF_TOO_MANY + 1; a++)
        for (int b = WF_OK; b < a; b++)
            assert_string_not_equal(wf_status_text((wf_status)a), wf_status_text((wf_status)b));
}

TEST(a_mistyped_range_is_refused_and_can_be_put_right) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        host *h = host_create_limited(10000);
        wf_grid_def grid = plane_of(1e7);
        grid.space.kind = WF_SPACE_VOLUME;
        grid.swap = swap;
        grid.level_count = 2;
        grid.levels[1].cell_factor = 4;
        assert_ok(host_add_grid(h, &grid));
        wf_source source = add_source(h, middle_of(0, 0));
        for (int frame = 0; frame < 10; frame++) {
            assert_ok(wf_source_move(h->s, source, middle_of(frame, 0)));
            assert_int_equal(host_try_frame(h), WF_TOO_MANY);
        }
        assert_true(h->total[WF_LOAD] == 0 && stats_of(h).known_cells < 11000 && !wf_is_stable(h->s));
        wf_source_def def = wf_default_source();
        def.max_distance_m = 0;
        assert_ok(wf_source_set(h->s, source, &def));
        host_run(h, 1);
        assert_true(wf_is_ready(h->s, middle_of(9, 0), 0, 1));
        host_destroy(h);
    }
}

TEST(the_streamer_catches_up_once_a_source_leaves_a_crowded_place) {
    host *h = host_create_limited(200);
    wf_grid_def grid = plane_of(1000);
    grid.bounds = (wf_box){{1, 1, 0}, {9999, 9999, 0}};
    assert_ok(host_add_grid(h, &grid));
    wf_source source = add_source(h, middle_of(10, 10));
    assert_int_equal(host_try_frame(h), WF_TOO_MANY);
    for (int x = 10; x >= -10; x--) {
        assert_ok(wf_source_move(h->s, source, middle_of(x, 10)));
        host_try_frame(h);
    }
    host_run(h, 1);
    assert_int_equal(h->shown, 7);
    host_destroy(h);
}

// Returns how many allocations were asked for.
static int64_t fly_with_a_refusal(int64_t refused, int32_t *shown) {
    host *h = host_create();
    h->refused_allocation = refused;
    wf_grid_def grid = plane_of(200);
    grid.swap = WF_SWAP_REPLACE;
    grid.level_count = 3;
    grid.levels[2].range_m = 900;
    wf_source_def def = wf_default_source();
    wf_source source;
    double weight = 0.5;
    wf_policy policy = wf_view_angle_policy(&weight);
    while (wf_add_policy(h->s, &policy) == WF_OUT_OF_MEMORY) continue;
    while (host_add_grid(h, &grid) == WF_OUT_OF_MEMORY) continue;
    while (wf_source_add(h->s, &def, middle_of(0, 0), &source) == WF_OUT_OF_MEMORY) continue;
    for (int x = 0; x < 4; x++) {
        assert_ok(wf_source_move(h->s, source, middle_of(2 * x, 0)));
        host_try_frame(h);
    }
    h->refused_allocation = 0;
    host_settle(h, 4);
    *shown = h->shown;
    int64_t allocations = h->allocations;
    host_wind_down(h);
    host_destroy(h);
    return allocations;
}

TEST(any_one_allocation_can_fail_without_changing_the_outcome) {
    int32_t expected, shown;
    int64_t allocations = fly_with_a_refusal(0, &expected);
    for (int64_t refused = 2; refused <= allocations; refused++) {
        fly_with_a_refusal(refused, &shown);
        assert_int_equal(shown, expected);
    }
}

TEST(a_steady_frame_allocates_nothing) {
    wf_grid_def grid = plane_of(200);
    grid.level_count = 2;
    grid.levels[1].range_m = 400;
    host *h = host_with(grid);
    h->latency = 2;
    h->budget.memory_mb = 40;
    wf_source source = add_source(h, middle_of(0, 0));
    int64_t warmed_up = 0;
    for (int frame = 0; frame < 600; frame++) {
        move_to(h, source, middle_of(frame * 0.125, 0));
        if (frame == 200) warmed_up = h->allocations;
    }
    assert_int_equal(h->allocations, warmed_up);
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_grid_is_refused),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(a_removed_source_stays_stale_when_its_slot_is_used_again),
        cmocka_unit_test(grids_sources_and_policies_have_limits),
        cmocka_unit_test(each_status_has_a_text_of_its_own),
        cmocka_unit_test(a_mistyped_range_is_refused_and_can_be_put_right),
        cmocka_unit_test(the_streamer_catches_up_once_a_source_leaves_a_crowded_place),
        cmocka_unit_test(any_one_allocation_can_fail_without_changing_the_outcome),
        cmocka_unit_test(a_steady_frame_allocates_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
