// soak FIRST COUNT runs the swarm on those seeds. It goes on after a failure, with the next block of seeds.
#include "lib/swarm.h"
#include "lib/testing.h"

enum { BLOCKS = 100 };

typedef struct block {
    uint64_t first, end;
} block;

static void seeds_survive(void **state) {
    const block *seeds = *state;
    for (uint64_t seed = seeds->first; seed < seeds->end; seed++) {
        swarm_run(seed, SWARM_FAULTY);
        if (seed % 8 == 0) swarm_run(seed, SWARM_INSTANT);
        if (seed % 32 == 1) swarm_run(seed, SWARM_CROWDED);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) return EXIT_FAILURE;
    uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
    block blocks[BLOCKS];
    struct CMUnitTest tests[BLOCKS];
    for (uint64_t i = 0; i < BLOCKS; i++) {
        blocks[i] = (block){first + count * i / BLOCKS, first + count * (i + 1) / BLOCKS};
        tests[i] = (struct CMUnitTest)cmocka_unit_test_prestate(seeds_survive, &blocks[i]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
