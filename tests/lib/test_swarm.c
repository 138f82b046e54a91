// The swarm's quick, fixed set. `make soak` runs more.
#include "lib/swarm.h"
#include "lib/testing.h"

TEST(an_instant_host_gets_the_oracles_events) {
    for (uint64_t seed = 0; seed < 200; seed++) swarm_run(seed, SWARM_INSTANT);
}

TEST(the_core_survives_faults_and_settles) {
    for (uint64_t seed = 0; seed < 500; seed++) swarm_run(seed, SWARM_FAULTY);
}

TEST(a_crowded_world_loads_and_evicts_as_the_full_sort_does) {
    for (uint64_t seed = 0; seed < 30; seed++) swarm_run(seed, SWARM_CROWDED);
    // These reach rare cases: a new source under stale keys, an evicted cell that returns, room from orphans.
    const uint64_t seeds[] = {70, 75, 1398};
    for (int i = 0; i < COUNT_OF(seeds); i++) swarm_run(seeds[i], SWARM_CROWDED);
}

// A change to what the swarm draws gives these seeds other worlds.
TEST(seeds_that_once_failed_pass) {
    const uint64_t seeds[] = {4, 1204, 3882, 4720, 4953, 6057, 8995, 9231, 23380, 221594, 309984, 335126};
    for (int i = 0; i < COUNT_OF(seeds); i++) swarm_run(seeds[i], SWARM_FAULTY);
}

TEST(the_same_calls_give_the_same_commands) {
    for (uint64_t seed = 0; seed < 20; seed++)
        assert_int_equal(swarm_run(seed, SWARM_FAULTY), swarm_run(seed, SWARM_FAULTY));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instant_host_gets_the_oracles_events),
        cmocka_unit_test(the_core_survives_faults_and_settles),
        cmocka_unit_test(a_crowded_world_loads_and_evicts_as_the_full_sort_does),
        cmocka_unit_test(seeds_that_once_failed_pass),
        cmocka_unit_test(the_same_calls_give_the_same_commands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
