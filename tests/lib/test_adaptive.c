// The adaptive policy's hooks, called as the core calls them.
#include "lib/testing.h"

#include "wayfar/adaptive.h"

static wf_adaptive all_on(void) {
    return (wf_adaptive){.sight = {.seen_from = 120, .full_within_m = 50, .distance_m = 4000},
                         .content_ranges = true,
                         .margin_m = 10,
                         .lookahead_s = 2,
                         .max_speed_m_s = 100,
                         .by_deadline = true,
                         .cover_first = true};
}

// Full detail under a proxy of 1 m, and so needed within 120 m.
static wf_candidate detail_at(double distance_m) {
    return (wf_candidate){.width_m = 40,
                          .bytes = 1000000,
                          .largest_m = 10,
                          .cover_error_m = 1,
                          .shown_error_m = 1,
                          .distance_m = distance_m,
                          .score = distance_m,
                          .wanted = true};
}

TEST(a_range_follows_the_largest_object_between_full_detail_and_the_view) {
    wf_adaptive settings = all_on();
    wf_candidate cells[] = {detail_at(0), detail_at(0), detail_at(0), detail_at(0)};
    cells[1].largest_m = 0.5;
    cells[2].largest_m = 0.1;
    cells[3] = (wf_candidate){.cell.level = 2, .largest_m = 100, .cover_error_m = INFINITY};
    wf_adaptive_policy(&settings).ranges(&settings, cells, COUNT_OF(cells));
    const double expected_m[] = {130, 70, 60, 4010};
    for (int i = 0; i < COUNT_OF(cells); i++) assert_near(cells[i].range_m, expected_m[i], 0);
}

TEST(a_jump_predicts_nothing_and_predictions_keep_to_their_room) {
    wf_adaptive settings = all_on();
    const wf_viewer viewers[] = {{.velocity.x = 30}, {.position.x = 5, .velocity.x = 101}, {.velocity.y = 1}};
    wf_prediction made[2];
    assert_int_equal(wf_adaptive_policy(&settings).predict(&settings, 0, viewers, 3, made, 2), 2);
    assert_true(made[0].position.x == 60 && made[0].lead_s == 2);
    assert_true(made[1].position.x == 5 && made[1].lead_s == 0 && made[1].viewer == 1);
}

TEST(near_detail_loads_first_then_cover_for_a_hole_then_the_earliest_deadline) {
    wf_adaptive settings = all_on();
    wf_candidate cells[] = {detail_at(40), detail_at(300), detail_at(100), detail_at(200), detail_at(150)};
    cells[1].cell.level = 1;
    cells[1].width_m = 160;
    cells[1].cover_error_m = cells[1].shown_error_m = INFINITY;
    cells[3].closing_m_s = 40;
    wf_adaptive_policy(&settings).rank(&settings, cells, COUNT_OF(cells));
    for (int i = 1; i < COUNT_OF(cells); i++) assert_true(cells[i - 1].score < cells[i].score);
}

TEST(eviction_heeds_neither_velocity_nor_what_shows) {
    wf_adaptive settings = all_on();
    wf_candidate cells[] = {detail_at(100), detail_at(100), detail_at(200), detail_at(200), detail_at(7)};
    cells[1].shown_error_m = INFINITY;
    cells[3].closing_m_s = 40;
    cells[4].wanted = false;
    wf_adaptive_policy(&settings).evict(&settings, cells, COUNT_OF(cells));
    assert_true(cells[0].score == cells[1].score && cells[1].score < cells[2].score);
    assert_true(cells[2].score == cells[3].score && cells[4].score == 7);
}

TEST(an_idea_that_is_off_costs_no_hook) {
    wf_adaptive settings = {0};
    wf_policy policy = wf_adaptive_policy(&settings);
    assert_true(!policy.predict && !policy.ranges && !policy.rank && !policy.evict);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_follows_the_largest_object_between_full_detail_and_the_view),
        cmocka_unit_test(a_jump_predicts_nothing_and_predictions_keep_to_their_room),
        cmocka_unit_test(near_detail_loads_first_then_cover_for_a_hole_then_the_earliest_deadline),
        cmocka_unit_test(eviction_heeds_neither_velocity_nor_what_shows),
        cmocka_unit_test(an_idea_that_is_off_costs_no_hook),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
