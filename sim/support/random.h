// Seeded randomness. Each use has a stream of its own, so that one draw never moves another.
#ifndef SIM_RANDOM_H
#define SIM_RANDOM_H

#include "wayfar/base.h"

typedef struct sim_random {
    uint64_t state;
} sim_random;

static inline uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static inline sim_random random_stream(uint64_t seed, uint64_t stream) {
    return (sim_random){scramble(scramble(seed + 1) + stream)};
}

// From 0 up to but not including 1. C leaves the order of arguments open: draw once per statement.
static inline double random_share(sim_random *random) {
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    return (double)(int64_t)(scramble(random->state) >> 11) * 0x1p-53;
}

static inline double random_between(sim_random *random, double low, double high) {
    return low + (high - low) * random_share(random);
}

// Bell-shaped, with mean 0 and deviation 1, and never beyond 3.5.
double sim_random_bell(sim_random *random);

// Smooth hills from 0 to 1, about one unit apart.
double sim_noise(uint64_t seed, wf_vec3 at);

#endif
