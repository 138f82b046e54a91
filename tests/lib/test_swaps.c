// Holds on the cover rule, empty cells, and content that changes while it shows.
#include "lib/scenes.h"

static const wf_vec3 outside_detail = {2000, 50, 0};
static const wf_box first_cell = {{40, 40, 0}, {60, 60, 0}};

TEST(detail_shows_on_while_its_proxy_warms_up) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        wf_grid_def grid = family_of(swap);
        grid.warmup_frames = 5;
        host *h = host_with(grid);
        wf_source source = add_source(h, middle_of(0, 0));
        host_run(h, 1);
        for (int frame = 0; frame <= 5; frame++) {
            move_to(h, source, outside_detail);
            assert_int_equal(seen(h, detail(0, 0)).shown, frame < 5);
            assert_false(wf_is_stable(h->s));
        }
        host_destroy(h);
    }
}

static bool hold_the_first_cell(const host *h, wf_cell cell, bool show) {
    return cell.level || cell.x || cell.y || h->frame >= (show ? 4 : 8);
}

TEST(a_veto_holds_one_cell_under_overlay_and_its_family_under_replace) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        host *h = host_with(family_of(swap));
        h->allow = hold_the_first_cell;
        wf_source source = add_source(h, middle_of(0, 0));
        for (int frame = 1; frame <= 8; frame++) {
            move_to(h, source, frame <= 4 ? middle_of(0, 0) : outside_detail);
            bool first = frame >= 4 && frame < 8;
            assert_int_equal(seen(h, detail(0, 0)).shown, first);
            assert_int_equal(seen(h, detail(1, 1)).shown, swap == WF_SWAP_REPLACE ? first : frame <= 4);
            if (frame < 4) assert_int_equal(wf_why(h->s, detail(0, 0), NULL), WF_REASON_SWAP);
        }
        host_destroy(h);
    }
}

static bool waver(void *user, wf_cell cell, uint64_t cell_user, bool show) {
    (void)cell, (void)cell_user, (void)show;
    return ++*(int32_t *)user % 7;
}

TEST(a_veto_that_changes_its_mind_within_a_frame_leaves_no_hole) {
    int32_t asked = 0;
    wf_streamer_def def = wf_default_streamer();
    def.user = &asked;
    def.allow = waver;
    wf_streamer *s;
    assert_ok(wf_create(&def, &s));
    wf_grid_def grid = family_of(WF_SWAP_REPLACE);
    assert_ok(wf_grid_add(s, &grid, NULL));
    wf_source source;
    wf_source_def plain = wf_default_source();
    assert_ok(wf_source_add(s, &plain, outside_detail, &source));
    for (int frame = 0; frame < 60; frame++) {
        assert_ok(wf_source_move(s, source, frame / 3 % 2 ? middle_of(0, 0) : outside_detail));
        assert_ok(wf_tick(s, frame));
        for (wf_command c; wf_next(s, &c);)
            if (c.kind == WF_LOAD) assert_ok(wf_load_done(s, c.ticket, WF_OK, 0));
        assert_true(wf_get_stats(s).shown == 1 || wf_get_stats(s).shown == 4);
    }
    wf_destroy(s);
}

TEST(a_hidden_parent_stays_active_so_that_coarsening_is_free) {
    host *h = host_with(family_of(WF_SWAP_REPLACE));
    wf_source source = add_source(h, middle_of(0, 0));
    host_run(h, 1);
    assert_true(stats_of(h).active == 5 && h->shown == 4);
    move_to(h, source, outside_detail);
    assert_true(h->shown == 1 && h->in_frame[WF_ACTIVATE] == 0);
    host_destroy(h);
}

static void middle_level_is_empty(const host *h, wf_cell cell, wf_cell_info *info) {
    (void)h;
    info->exists = cell.level != 1;
}

static void detail_is_slow(host *h, wf_cell cell, answer *a) {
    (void)h;
    a->frames = cell.level ? 0 : 3;
}

TEST(detail_under_an_empty_level_replaces_the_level_above_it) {
    wf_grid_def grid = family_of(WF_SWAP_REPLACE);
    grid.level_count = 3;
    host *h = host_with(grid);
    h->describe = middle_level_is_empty;
    h->plan = detail_is_slow;
    add_source(h, middle_of(0, 0));
    for (int frame = 1; frame <= 4; frame++) {
        host_run(h, 1);
        assert_int_equal(h->shown, frame < 4 ? 1 : 4);
    }
    host_destroy(h);
}

static host *settled_family(wf_swap swap, void (*describe)(const host *, wf_cell, wf_cell_info *)) {
    host *h = host_with(family_of(swap));
    h->describe = describe;
    add_source(h, middle_of(0, 0));
    host_settle(h, 3);
    h->latency = 3;
    return h;
}

TEST(old_content_shows_until_its_reload_is_active) {
    for (wf_swap swap = WF_SWAP_OVERLAY; swap <= WF_SWAP_REPLACE; swap++) {
        host *h = settled_family(swap, NULL);
        h->bytes = 2 * MB;
        assert_ok(wf_invalidate(h->s, 0, first_cell, 1));
        assert_int_equal(stats_of(h).outdated, 2);
        for (int frame = 0; frame < 4; frame++) {
            host_run(h, 1);
            assert_true(seen(h, detail(0, 0)).shown);
        }
        assert_true(h->in_frame[WF_SHOW] == 1 && h->in_frame[WF_UNLOAD] == 1 && h->held_bytes == 6 * MB);
        assert_true(stats_of(h).outdated == 1 && seen(h, proxy(0, 0)).loads == 1);
        assert_ok(wf_invalidate(h->s, 0, first_cell, 2));
        host_settle(h, 6);
        assert_true(stats_of(h).outdated == 0 && seen(h, proxy(0, 0)).loads == 2);
        host_destroy(h);
    }
}

TEST(an_edit_on_an_edge_reloads_both_sides_after_the_loads_in_flight) {
    host *h = settled_family(WF_SWAP_OVERLAY, NULL);
    wf_box edge = {{100, 50, 0}, {100, 50, 0}};
    for (int edits = 0; edits < 3; edits++) {
        assert_ok(wf_invalidate(h->s, 0, edge, 1));
        host_run(h, 1);
        assert_int_equal(h->in_frame[WF_LOAD], edits ? 0 : 2);
    }
    host_run(h, 12);
    assert_true(seen(h, detail(0, 0)).loads == 3 && seen(h, detail(1, 0)).loads == 3 && !h->total[WF_CANCEL]);
    host_destroy(h);
}

// All is edited in every frame, from before anything has loaded.
TEST(steady_edits_starve_no_cell) {
    for (int variant = 0; variant < 6; variant++) {
        host *h = host_with(family_of(variant % 2 ? WF_SWAP_REPLACE : WF_SWAP_OVERLAY));
        add_source(h, middle_of(0, 0));
        h->latency = 3;
        h->steps = 5;
        h->budget.max_loads = variant / 2 == 1 ? 1 : WF_UNLIMITED;
        h->budget.objects_per_frame = variant / 2 == 2 ? 1 : WF_UNLIMITED;
        for (int frame = 0; frame < 200; frame++) {
            assert_ok(wf_invalidate(h->s, 0, (wf_box){{0, 0, 0}, {199, 199, 0}}, 2));
            host_run(h, 1);
        }
        for (int i = 0; i < 4; i++)
            assert_true(seen(h, detail(i % 2, i / 2)).shown && seen(h, detail(i % 2, i / 2)).loads > 4);
        host_settle(h, 100);
        assert_true(!h->total[WF_CANCEL] && !stats_of(h).outdated);
        host_destroy(h);
    }
}

static void first_cell_exists_once_built(const host *h, wf_cell cell, wf_cell_info *info) {
    info->exists = cell.level || cell.x || cell.y || h->user;
}

TEST(a_sibling_can_appear_and_vanish) {
    host *h = settled_family(WF_SWAP_REPLACE, first_cell_exists_once_built);
    assert_int_equal(h->shown, 3);
    h->user = h;
    assert_ok(wf_invalidate(h->s, 0, first_cell, 1));
    host_take_commands(h);
    host_run(h, 1);
    assert_true(h->shown == 1 && seen(h, proxy(0, 0)).shown);
    host_settle(h, 6);
    assert_int_equal(h->shown, 4);
    h->user = NULL;
    assert_ok(wf_invalidate(h->s, 0, first_cell, 0));
    host_take_commands(h);
    assert_true(h->shown == 3 && h->held_bytes == 4 * MB);
    host_destroy(h);
}

TEST(a_reset_releases_everything_with_or_without_a_tick) {
    for (int ticks = 0; ticks < 2; ticks++) {
        host *h = settled_family(WF_SWAP_REPLACE, NULL);
        h->budget.cache_mb = 100;
        h->bytes = 3;
        assert_ok(host_reset(h, 0));
        host_run(h, ticks);
        host_take_commands(h);
        assert_true(h->shown == 0 && h->total[WF_UNLOAD] == 5);
        host_settle(h, 6);
        assert_true(h->shown == 4 && h->held_bytes == 15);
        host_destroy(h);
    }
}

static void fail_at_first(host *h, wf_cell cell, answer *a) {
    (void)cell;
    if (h->frame == 1) a->result = WF_FAILED;
}

TEST(a_reset_forgets_failures) {
    host *h = host_with(row_of(1));
    h->plan = fail_at_first;
    add_source(h, middle_of(0, 0));
    host_run(h, 2);
    assert_int_equal(wf_why(h->s, detail(0, 0), NULL), WF_REASON_RETRY);
    assert_ok(host_reset(h, 0));
    host_run(h, 1);
    assert_int_equal(h->shown, 1);
    host_destroy(h);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(detail_shows_on_while_its_proxy_warms_up),
        cmocka_unit_test(a_veto_holds_one_cell_under_overlay_and_its_family_under_replace),
        cmocka_unit_test(a_veto_that_changes_its_mind_within_a_frame_leaves_no_hole),
        cmocka_unit_test(a_hidden_parent_stays_active_so_that_coarsening_is_free),
        cmocka_unit_test(detail_under_an_empty_level_replaces_the_level_above_it),
        cmocka_unit_test(old_content_shows_until_its_reload_is_active),
        cmocka_unit_test(an_edit_on_an_edge_reloads_both_sides_after_the_loads_in_flight),
        cmocka_unit_test(steady_edits_starve_no_cell),
        cmocka_unit_test(a_sibling_can_appear_and_vanish),
        cmocka_unit_test(a_reset_releases_everything_with_or_without_a_tick),
        cmocka_unit_test(a_reset_forgets_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
