#include "lib/scenes.h"

static wf_origin origin_of(double threshold_m, double quantum_m) {
    wf_origin origin;
    assert_ok(wf_origin_init(&origin, threshold_m, quantum_m));
    return origin;
}

static bool follow(wf_origin *origin, double x) {
    bool shifted = false;
    assert_ok(wf_origin_follow(origin, (wf_vec3){x, 0, 0}, &shifted));
    return shifted;
}

// Something that keeps a local position.
typedef struct body {
    wf_listener listener;
    double x;
    int32_t shifts, heard_as;
    int32_t *hearings;
} body;

static void move_body(void *user, wf_vec3 shift) {
    body *b = user;
    b->x += shift.x;
    b->shifts++;
    if (b->hearings) b->heard_as = ++*b->hearings;
}

static void attach(wf_origin *origin, body *b) {
    b->listener.shifted = move_body;
    b->listener.user = b;
    wf_origin_listen(origin, &b->listener);
}

TEST(shifts_remove_jitter_far_out) {
    wf_origin floating = origin_of(2048, 1024), fixed = origin_of(INFINITY, 1024);
    double largest_step = 0, before = 6371000;
    for (int mm = 0; mm < 2000; mm++) {
        wf_vec3 at = {6371000 + mm * 1e-3, 0, 0};
        follow(&floating, at.x);
        assert_false(follow(&fixed, at.x));
        wf_vec3 drawn = {(float)wf_origin_to_local(&floating, at).x, 0, 0};
        assert_near(wf_origin_to_world(&floating, drawn).x, at.x, 0.25e-3);
        double unshifted = (float)wf_origin_to_local(&fixed, at).x;
        largest_step = fmax(largest_step, unshifted - before);
        before = unshifted;
    }
    assert_true(largest_step == 0.5);
}

TEST(a_shift_moves_nothing_apart) {
    wf_origin origin = origin_of(200, 200);
    body object = {.x = 205};
    attach(&origin, &object);
    assert_false(follow(&origin, 199.9));
    assert_near(object.x - wf_origin_to_local(&origin, (wf_vec3){199.9, 0, 0}).x, 5.1, 1e-9);
    assert_true(follow(&origin, 200.1));
    assert_near(object.x - wf_origin_to_local(&origin, (wf_vec3){200.1, 0, 0}).x, 4.9, 1e-9);
}

TEST(a_shift_reaches_each_listener_once_and_a_late_cell_lands_right) {
    wf_origin origin = origin_of(1024, 1024);
    int32_t hearings = 0;
    body bodies[3] = {0};
    for (int i = 0; i < 6; i++) {
        bodies[i % 3].hearings = &hearings;
        attach(&origin, &bodies[i % 3]);
    }
    host *h = host_with(plane_of(0));
    h->latency = 1;
    wf_source source = add_source(h, (wf_vec3){1020, 50, 0});
    host_run(h, 1);
    assert_true(follow(&origin, 1030));
    move_to(h, source, (wf_vec3){1030, 50, 0});
    for (int i = 0; i < 3; i++)
        assert_true(bodies[i].shifts == 1 && bodies[i].heard_as == i + 1 && bodies[i].x == -1024);
    wf_site late = wf_cell_site(&h->grids[0], nth_of(h, WF_SHOW, 0));
    assert_true(wf_origin_to_local(&origin, wf_site_point(&h->grids[0].space, late, 0, 0)).x == -24);
    host_destroy(h);
}

TEST(a_listener_can_leave) {
    wf_origin origin = origin_of(10, 10);
    body stays = {0}, leaves = {0};
    attach(&origin, &leaves);
    attach(&origin, &stays);
    wf_origin_unlisten(&origin, &leaves.listener);
    wf_origin_unlisten(&origin, &leaves.listener);
    follow(&origin, 10);
    assert_true(stays.shifts == 1 && leaves.shifts == 0);
}

static void remove_the_next(void *user, wf_vec3 shift) {
    (void)shift;
    wf_origin *origin = user;
    wf_origin_unlisten(origin, origin->listeners->next);
}

TEST(a_listener_that_is_removed_during_a_shift_does_not_hear_it) {
    wf_origin origin = origin_of(10, 10);
    wf_listener owner = {remove_the_next, &origin, NULL};
    body removed = {0}, last = {0};
    wf_origin_listen(&origin, &owner);
    attach(&origin, &removed);
    attach(&origin, &last);
    follow(&origin, 10);
    assert_true(removed.shifts == 0 && last.shifts == 1);
}

static void remove_the_first(void *user, wf_vec3 shift) {
    (void)shift;
    wf_origin *origin = user;
    wf_origin_unlisten(origin, origin->listeners);
}

TEST(a_listener_can_remove_itself_during_a_shift) {
    wf_origin origin = origin_of(10, 10);
    wf_listener once = {remove_the_first, &origin, NULL};
    body last = {0};
    wf_origin_listen(&origin, &once);
    attach(&origin, &last);
    follow(&origin, 10);
    assert_true(last.shifts == 1 && origin.listeners == &last.listener);
}

TEST(each_axis_shifts_by_itself_to_the_nearest_quantum) {
    wf_origin origin = origin_of(2048, 1024);
    assert_ok(wf_origin_follow(&origin, (wf_vec3){2047, -2048, 2600}, NULL));
    assert_true(origin.position.x == 0 && origin.position.y == -2048 && origin.position.z == 3072);
}

TEST(bad_settings_and_positions_are_refused) {
    wf_origin origin = origin_of(10, 10);
    assert_int_equal(wf_origin_init(&origin, 0, 1), WF_INVALID);
    assert_int_equal(wf_origin_init(&origin, 1, NAN), WF_INVALID);
    assert_int_equal(wf_origin_follow(&origin, (wf_vec3){50, NAN, 0}, NULL), WF_INVALID);
    assert_true(origin.threshold_m == 10 && origin.position.x == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifts_remove_jitter_far_out),
        cmocka_unit_test(a_shift_moves_nothing_apart),
        cmocka_unit_test(a_shift_reaches_each_listener_once_and_a_late_cell_lands_right),
        cmocka_unit_test(a_listener_can_leave),
        cmocka_unit_test(a_listener_that_is_removed_during_a_shift_does_not_hear_it),
        cmocka_unit_test(a_listener_can_remove_itself_during_a_shift),
        cmocka_unit_test(each_axis_shifts_by_itself_to_the_nearest_quantum),
        cmocka_unit_test(bad_settings_and_positions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
