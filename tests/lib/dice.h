// Seeded draws, the same on every platform.
#ifndef TESTS_LIB_DICE_H
#define TESTS_LIB_DICE_H

#include "wayfar/grid.h"

static inline uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * UINT64_C(0xa3b195354a39b70d) + 1;
    return bits ^ bits >> 29;
}

static inline uint64_t cell_hash(wf_cell c, uint64_t salt) {
    uint64_t kind = (uint64_t)c.grid << 16 | (uint64_t)c.level << 8 | c.promotion;
    uint64_t place = (((uint64_t)c.z * 1000003 + (uint64_t)c.y) * 998244353 + (uint64_t)c.x) * 1000000007;
    return scramble(place + kind * 7919 + salt * UINT64_C(0x8cb92ba72f3d8dd7));
}

typedef struct dice {
    uint64_t state;
} dice;

static inline uint64_t roll(dice *d) {
    return scramble(d->state += UINT64_C(0x8cb92ba72f3d8dd7));
}

static inline int32_t below(dice *d, int32_t count) {
    return (int32_t)(roll(d) % (uint64_t)count);
}

static inline bool one_in(dice *d, int32_t count) {
    return below(d, count) == 0;
}

static inline double between(dice *d, double low, double high) {
    return low + (high - low) * (double)(roll(d) >> 11) * 0x1p-53;
}

static inline wf_vec3 near_to(dice *d, wf_vec3 p, double spread) {
    p.x += between(d, -spread, spread);
    p.y += between(d, -spread, spread);
    p.z += between(d, -spread, spread);
    return p;
}

#endif
