// A seed draws a world, its settings, its routes and its faults. The strict host and the oracle check every
// frame. Then the faults stop, and everything must settle and be returned. A faulty run is played
// again with the full sort as its scheduler, and every command must be the same.
#ifndef TESTS_LIB_SWARM_H
#define TESTS_LIB_SWARM_H

#include <stdint.h>

typedef enum swarm_host {
    SWARM_INSTANT, // no budget, delay or fault, so that the events must be the oracle's too
    SWARM_FAULTY,
    SWARM_CROWDED // faulty, with more cells than a cap allows, and sources that mostly creep
} swarm_host;

// Returns a digest of every command.
uint64_t swarm_run(uint64_t seed, swarm_host kind);

#endif
