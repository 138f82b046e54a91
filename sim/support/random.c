#include "support/random.h"

#include <math.h>

double sim_random_bell(sim_random *random) {
    double sum = 0;
    for (int i = 0; i < 4; i++) sum += random_share(random);
    return (sum - 2) * sqrt(3);
}

static double height_at(uint64_t seed, int64_t x, int64_t y, int64_t z) {
    uint64_t key = seed + (uint64_t)x * UINT64_C(0x9e3779b97f4a7c15) +
                   (uint64_t)y * UINT64_C(0xc2b2ae3d27d4eb4f) + (uint64_t)z * UINT64_C(0x165667b19e3779f9);
    return (double)(int64_t)(scramble(key) >> 11) * 0x1p-53;
}

static double blend(double from, double to, double share) {
    return from + (to - from) * share * share * (3 - 2 * share);
}

static double layer(uint64_t seed, wf_vec3 at, int64_t z) {
    int64_t x = (int64_t)floor(at.x), y = (int64_t)floor(at.y);
    double near = blend(height_at(seed, x, y, z), height_at(seed, x + 1, y, z), at.x - (double)x);
    double far = blend(height_at(seed, x, y + 1, z), height_at(seed, x + 1, y + 1, z), at.x - (double)x);
    return blend(near, far, at.y - (double)y);
}

double sim_noise(uint64_t seed, wf_vec3 at) {
    int64_t z = (int64_t)floor(at.z);
    double below = layer(seed, at, z);
    return at.z == (double)z ? below : blend(below, layer(seed, at, z + 1), at.z - (double)z);
}
