// What each setting of a grid or a source does to the wanted cells.
#include "lib/oracle.h"
#include "lib/scenes.h"

static int32_t shown_with(wf_grid_def grid, wf_source_def def, wf_vec3 at) {
    host *h = host_with(grid);
    add_source_as(h, def, at);
    host_run(h, 1);
    int32_t shown = h->shown;
    host_destroy(h);
    return shown;
}

static wf_vec3 at_x(double x) {
    return (wf_vec3){x, 50, 0};
}

TEST(each_band_includes_its_threshold) {
    wf_grid_def grid = row_of(1);
    grid.levels[0] = (wf_level_def){.range_m = 200, .preload_m = 50, .hysteresis_m = 20, .promotions = 1};
    host *h = host_with(grid);
    wf_source source = add_source(h, at_x(-1000));
    const struct {
        double distance_m;
        bool held, shown;
    } steps[] = {{250.001, 0, 0}, {250, 1, 0},     {200.001, 1, 0}, {200, 1, 1},
                 {220, 1, 1},     {220.001, 1, 0}, {270, 1, 0},     {270.001, 0, 0}};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        move_to(h, source, at_x(-steps[i].distance_m));
        assert_true(seen(h, detail(0, 0)).held == steps[i].held && h->shown == steps[i].shown);
    }
    host_destroy(h);
}

static void content_in_the_far_corner(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h, (void)cell;
    info->content.low.x += 90;
}

TEST(each_kind_of_distance_measures_to_its_own_place) {
    const double enters_at_x[] = {-100, -50, -10, -100};
    for (wf_distance kind = WF_DISTANCE_NEAREST; kind <= WF_DISTANCE_RING; kind++) {
        wf_grid_def grid = row_of(1);
        grid.levels[0].range_m = kind == WF_DISTANCE_RING ? 199 : 100;
        grid.distance = kind;
        host *h = host_with(grid);
        h->describe = content_in_the_far_corner;
        wf_source source = add_source(h, at_x(enters_at_x[kind] - 0.01));
        host_run(h, 1);
        assert_int_equal(h->shown, 0);
        move_to(h, source, at_x(enters_at_x[kind]));
        assert_int_equal(h->shown, 1);
        host_destroy(h);
    }
}

TEST(height_counts_in_a_volume_and_not_on_a_plane) {
    wf_grid_def grid = window_of(1);
    assert_int_equal(shown_with(grid, wf_default_source(), (wf_vec3){50, 50, 1e6}), 9);
    grid.space.kind = WF_SPACE_VOLUME;
    assert_int_equal(shown_with(grid, wf_default_source(), (wf_vec3){50, 50, 1e6}), 27);
}

TEST(an_endless_range_covers_small_bounds_from_anywhere) {
    wf_grid_def grid = plane_of(INFINITY);
    grid.space.cell_size_m = 1e-3;
    grid.bounds = (wf_box){{-5e-4, -5e-4, -INFINITY}, {5e-4, 15e-4, INFINITY}};
    assert_int_equal(shown_with(grid, wf_default_source(), (wf_vec3){-1e10, 1e10, 0}), 6);
}

TEST(promoted_cells_are_wider_and_share_their_levels_range) {
    wf_grid_def grid = plane_of(60);
    grid.levels[0].promotions = 1 | 1 << 2;
    assert_int_equal(shown_with(grid, wf_default_source(), middle_of(0, 0)), 5 + 3);
}

TEST(a_source_scales_and_caps_the_range) {
    wf_grid_def grid = row_of(30);
    grid.levels[0].range_m = 1000;
    wf_source_def def = wf_default_source();
    assert_int_equal(shown_with(grid, def, at_x(0)), 11);
    def.distance_multiplier = 2;
    assert_int_equal(shown_with(grid, def, at_x(0)), 21);
    def.lod_threshold_m = 400;
    def.lod_falloff = 4;
    assert_int_equal(shown_with(grid, def, at_x(0)), 9);
    def.max_distance_m = 250;
    assert_int_equal(shown_with(grid, def, at_x(0)), 3);
}

TEST(a_source_streams_only_its_groups_while_it_is_on) {
    wf_grid_def grid = window_of(1);
    grid.group = 63;
    wf_source_def def = wf_default_source();
    def.groups = UINT64_MAX >> 1;
    assert_int_equal(shown_with(grid, def, middle_of(0, 0)), 0);
    def.groups = ~def.groups;
    assert_int_equal(shown_with(grid, def, middle_of(0, 0)), 9);
    def.enabled = false;
    assert_int_equal(shown_with(grid, def, middle_of(0, 0)), 0);
}

TEST(a_loaded_only_source_prepares_cells_for_a_cut) {
    host *h = host_with(window_of(1));
    wf_source_def def = wf_default_source();
    def.target = WF_TARGET_LOADED;
    wf_source source = add_source_as(h, def, middle_of(0, 0));
    host_run(h, 1);
    assert_true(h->held_bytes == 9 * MB && h->total[WF_ACTIVATE] == 0);
    def.target = WF_TARGET_SHOWN;
    assert_ok(wf_source_set(h->s, source, &def));
    host_run(h, 1);
    assert_true(h->shown == 9 && h->total[WF_LOAD] == 9);
    host_destroy(h);
}

TEST(a_sector_on_a_plane_follows_the_heading_whatever_the_pitch) {
    host *h = host_with(plane_of(1000));
    wf_source_def def = wf_default_source();
    def.sector_cos = 0.9;
    wf_source source = add_source_as(h, def, middle_of(0, 0));
    const struct {
        wf_vec3 direction;
        bool east, west;
    } looks[] = {{{1, 0, 0}, 1, 0},      {{1, 0, -5}, 1, 0}, {{1e-3, 0, -5}, 1, 0},
                 {{-1e-3, 0, -5}, 0, 1}, {{0, 0, -1}, 1, 1}, {{0, 7, 0}, 0, 0}};
    for (int i = 0; i < COUNT_OF(looks); i++) {
        assert_ok(wf_source_face(h->s, source, looks[i].direction));
        host_run(h, 1);
        assert_true(seen(h, detail(9, 0)).shown == looks[i].east &&
                    seen(h, detail(-9, 0)).shown == looks[i].west);
    }
    host_destroy(h);
}

// The swarm's ranges are too short for a sector's rim to move much faster than its cells are wide.
TEST(a_long_sector_that_turns_slowly_wants_what_the_oracle_does) {
    host *h = host_with(plane_of(1500));
    watcher eye = {.def = wf_default_source(), .position = {13, 29, 0}, .teleported = true};
    eye.def.sector_cos = 0.8;
    wf_source source = add_source_as(h, eye.def, eye.position);
    oracle o = {0};
    for (int frame = 0; frame < 60; frame++) {
        eye.direction = (wf_vec3){cos(frame * 0.02), sin(frame * 0.02), 0};
        assert_ok(wf_source_face(h->s, source, eye.direction));
        host_run(h, 1);
        watcher_look(&eye, h->now_ns);
        oracle_rescan(&o, h, &eye, 1);
        oracle_check_wanted(&o, h);
    }
    ledger_free(&o.cells);
    host_destroy(h);
}

TEST(a_rounded_position_changes_cells_in_steps) {
    wf_source_def def = wf_default_source();
    def.rounding_m = 4;
    wf_grid_def grid = row_of(1);
    grid.levels[0].range_m = 100;
    assert_int_equal(shown_with(grid, def, at_x(-101.9)), 1);
    assert_int_equal(shown_with(grid, def, at_x(-102.1)), 0);
}

TEST(a_source_is_looked_at_after_a_distance_a_time_or_a_teleport) {
    host *h = host_with(window_of(0));
    wf_source_def def = wf_default_source();
    def.update_distance_m = 250;
    def.update_interval_s = 1;
    host_run(h, 20);
    wf_source source = add_source_as(h, def, middle_of(0, 0));
    host_run(h, 1);
    move_to(h, source, middle_of(2, 0));
    assert_true(seen(h, detail(0, 0)).shown);
    move_to(h, source, middle_of(3, 0));
    assert_true(seen(h, detail(3, 0)).shown);
    for (int frame = 1; frame <= 10; frame++) {
        move_to(h, source, middle_of(4, 0));
        assert_int_equal(seen(h, detail(4, 0)).shown, frame == 10);
    }
    assert_ok(wf_source_teleport(h->s, source, middle_of(5, 0)));
    host_run(h, 1);
    assert_true(seen(h, detail(5, 0)).shown);
    host_destroy(h);
}

TEST(the_number_of_tests_follows_travel_and_not_size) {
    host *h = host_with(plane_of(1200));
    wf_source source = add_source(h, at_x(0));
    host_run(h, 1);
    int64_t first = stats_of(h).tests;
    host_run(h, 10);
    assert_int_equal(stats_of(h).tests, first);
    for (int frame = 0; frame < 200; frame++) move_to(h, source, at_x(frame * 0.5));
    assert_in_range(stats_of(h).tests - first, 1, 200 * h->shown / 20);
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_band_includes_its_threshold),
        cmocka_unit_test(each_kind_of_distance_measures_to_its_own_place),
        cmocka_unit_test(height_counts_in_a_volume_and_not_on_a_plane),
        cmocka_unit_test(an_endless_range_covers_small_bounds_from_anywhere),
        cmocka_unit_test(promoted_cells_are_wider_and_share_their_levels_range),
        cmocka_unit_test(a_source_scales_and_caps_the_range),
        cmocka_unit_test(a_source_streams_only_its_groups_while_it_is_on),
        cmocka_unit_test(a_loaded_only_source_prepares_cells_for_a_cut),
        cmocka_unit_test(a_sector_on_a_plane_follows_the_heading_whatever_the_pitch),
        cmocka_unit_test(a_long_sector_that_turns_slowly_wants_what_the_oracle_does),
        cmocka_unit_test(a_rounded_position_changes_cells_in_steps),
        cmocka_unit_test(a_source_is_looked_at_after_a_distance_a_time_or_a_teleport),
        cmocka_unit_test(the_number_of_tests_follows_travel_and_not_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
