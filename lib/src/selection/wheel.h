// A timing wheel whose time is a source's travel. Waking early is always correct, so a far deadline is
// rounded down to a coarse bucket, by at most 1/32 of it, and nothing ever moves between rings.
#ifndef WFI_WHEEL_H
#define WFI_WHEEL_H

#include "support/vec.h"

enum { WHEEL_RINGS = 20, WHEEL_BUCKETS = 64, WHEEL_TICKS_PER_M = 4 };

typedef struct sleeper {
    struct sleeper *next;
} sleeper;

typedef struct wheel_bucket {
    sleeper *first, *last;
} wheel_bucket;

typedef struct wheel {
    uint64_t odometer; // in ticks
    double part_tick;  // travelled beyond that
    uint64_t occupied[WHEEL_RINGS];
    wheel_bucket restless; // those that any move wakes
    wheel_bucket buckets[WHEEL_RINGS][WHEEL_BUCKETS];
} wheel;

static inline int highest_bit(uint64_t bits) {
#ifdef __GNUC__
    return 63 - __builtin_clzll(bits);
#else
    int bit = 0;
    while (bits >>= 1) bit++;
    return bit;
#endif
}

// It wakes a millimetre before `safe_m` is travelled, which absorbs rounding errors, or else at the next
// move.
static inline void wheel_add(wheel *w, sleeper *item, double safe_m) {
    const double longest = (double)((uint64_t)(WHEEL_BUCKETS - 1) << (WHEEL_RINGS - 1));
    uint64_t ticks =
        (uint64_t)(int64_t)greatest(least(w->part_tick + (safe_m - 1e-3) * WHEEL_TICKS_PER_M, longest), 0);
    int ring = highest_bit(ticks | (WHEEL_BUCKETS / 2)) - 5;
    uint64_t index = ((w->odometer + ticks) >> ring) % WHEEL_BUCKETS;
    w->occupied[ring] |= (uint64_t)(ticks > 0) << index;
    // Chosen by index, as a branch here would often be mispredicted.
    wheel_bucket *choices[] = {&w->restless, &w->buckets[ring][index]}, *b = choices[ticks > 0];
    sleeper *lasts[] = {item, b->last};
    b->last = lasts[b->first != NULL];
    item->next = b->first;
    b->first = item;
}

static inline void bucket_wake(wheel_bucket *b, sleeper **due) {
    b->last->next = *due;
    *due = b->first;
    b->first = NULL;
}

// Moves whatever this travel wakes onto the list `due`. INFINITY wakes everything.
static inline void wheel_advance(wheel *w, double travel_m, sleeper **due) {
    const double all = (double)((uint64_t)WHEEL_BUCKETS << WHEEL_RINGS);
    double travelled = least(w->part_tick + travel_m * WHEEL_TICKS_PER_M, all);
    uint64_t ticks = (uint64_t)(int64_t)travelled, before = w->odometer;
    w->part_tick = travelled - (double)(int64_t)ticks;
    w->odometer += ticks;
    if (w->restless.first) bucket_wake(&w->restless, due);
    for (int ring = 0; ring < WHEEL_RINGS; ring++) {
        uint64_t passed = ((before & ((UINT64_C(1) << ring) - 1)) + ticks) >> ring;
        if (!passed) break;
        uint64_t first = ((before >> ring) + 1) % WHEEL_BUCKETS;
        uint64_t run = passed < WHEEL_BUCKETS ? (UINT64_C(1) << passed) - 1 : UINT64_MAX;
        uint64_t woken =
            w->occupied[ring] & (run << first | run >> ((WHEEL_BUCKETS - first) % WHEEL_BUCKETS));
        w->occupied[ring] &= ~woken;
        while (woken) {
            int index = highest_bit(woken);
            woken ^= UINT64_C(1) << index;
            bucket_wake(&w->buckets[ring][index], due);
        }
    }
}

#endif
