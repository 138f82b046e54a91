// A long queue is ranked in part. A hook that does nothing has it ranked whole, and the loads must agree.
#include "lib/scenes.h"

static void leave_as_is(void *user, wf_candidate *cells, int32_t count) {
    (void)user;
    (void)cells;
    (void)count;
}

// Two sources of different priority, which crawl, dash and jump.
static wf_vec3 place(int32_t source, int32_t frame) {
    double along_m = frame * (frame / 40 % 2 ? 45 : 1.5) + (frame > 200 ? 9000 : 0);
    return source ? (wf_vec3){2500 - along_m / 8, 300, 0} : (wf_vec3){along_m, along_m / 3, 0};
}

static host *overloaded(wf_distance distance, bool hooked, wf_source *sources) {
    wf_grid_def grid = plane_of(1100);
    grid.distance = distance;
    grid.levels[0].hysteresis_m = 150;
    host *h = host_with(grid);
    wf_policy idle = {.version = WF_POLICY_VERSION, .rank = leave_as_is};
    if (hooked) assert_ok(wf_add_policy(h->s, &idle));
    h->latency = 2;
    h->budget.max_loads = 3;
    wf_source_def urgent = wf_default_source();
    urgent.priority = 1;
    urgent.distance_multiplier = 0.3;
    sources[0] = add_source(h, place(0, 0));
    sources[1] = add_source_as(h, urgent, place(1, 0));
    return h;
}

TEST(a_backlog_changes_no_command) {
    for (wf_distance distance = WF_DISTANCE_NEAREST; distance <= WF_DISTANCE_RING; distance++) {
        wf_source sources[2][2];
        host *hosts[] = {overloaded(distance, false, sources[0]), overloaded(distance, true, sources[1])};
        for (int32_t frame = 0; frame < 260; frame++) {
            for (int i = 0; i < 2; i++) {
                assert_ok(wf_source_move(hosts[i]->s, sources[i][1], place(1, frame)));
                move_to(hosts[i], sources[i][0], place(0, frame));
            }
            assert_int_equal(hosts[0]->logged, hosts[1]->logged);
            for (int32_t i = 0; i < hosts[0]->logged; i++)
                assert_true(hosts[0]->log[i].cell.x == hosts[1]->log[i].cell.x &&
                            hosts[0]->log[i].cell.y == hosts[1]->log[i].cell.y);
        }
        assert_true(stats_of(hosts[0]).queued > 200);
        host_destroy(hosts[0]);
        host_destroy(hosts[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_backlog_changes_no_command)};
    return cmocka_run_group_tests_name("backlog", tests, NULL, NULL);
}
