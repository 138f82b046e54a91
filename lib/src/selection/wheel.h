// A timing wheel whose time is a source's travel. Waking early is always correct, so a far deadline is
// rounded down to a coarse bucket, by at most 1/32 of it, and nothing ever moves between rings.
#ifndef WFI_WHEEL_H
#define WFI_WHEEL_H

#include "support/vec.h"

enum { WHEEL_RINGS = 32, WHEEL_BUCKETS = 64, WHEEL_TICKS_PER_M = 64 };

typedef struct sleeper {
    struct sleeper *next;
} sleeper;

typedef struct wheel {
    uint64_t odometer; // in ticks, rounded up at each move
    uint64_t occupied[WHEEL_RINGS];
    sleeper *buckets[WHEEL_RINGS][WHEEL_BUCKETS];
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

// It wakes a whole tick before `safe_m` is travelled, which absorbs rounding errors, or else at the next
// move.
static inline void wheel_add(wheel *w, sleeper *item, double safe_m) {
    const double longest = (double)((uint64_t)(WHEEL_BUCKETS - 1) << (WHEEL_RINGS - 1));
    uint64_t ticks = (uint64_t)(int64_t)greatest(least(safe_m * WHEEL_TICKS_PER_M, longest), 1);
    int ring = highest_bit(ticks | (WHEEL_BUCKETS / 2)) - 5;
    uint64_t bucket = ((w->odometer + ticks) >> ring) % WHEEL_BUCKETS;
    item->next = w->buckets[ring][bucket];
    w->buckets[ring][bucket] = item;
    w->occupied[ring] |= UINT64_C(1) << bucket;
}

// Moves whatever this travel wakes onto the list `due`. INFINITY wakes everything.
static inline void wheel_advance(wheel *w, double travel_m, sleeper **due) {
    const double all = (double)((uint64_t)WHEEL_BUCKETS << WHEEL_RINGS);
    uint64_t ticks = (uint64_t)(int64_t)least(travel_m * WHEEL_TICKS_PER_M, all) + 1, before = w->odometer;
    w->odometer += ticks;
    for (int ring = 0; ring < WHEEL_RINGS; ring++) {
        uint64_t passed = ((before & ((UINT64_C(1) << ring) - 1)) + ticks) >> ring;
        if (!passed) break;
        uint64_t first = ((before >> ring) + 1) % WHEEL_BUCKETS;
        uint64_t run = passed < WHEEL_BUCKETS ? (UINT64_C(1) << passed) - 1 : UINT64_MAX;
        uint64_t woken =
            w->occupied[ring] & (run << first | run >> ((WHEEL_BUCKETS - first) % WHEEL_BUCKETS));
        w->occupied[ring] &= ~woken;
        while (woken) {
            int bucket = highest_bit(woken);
            woken ^= UINT64_C(1) << bucket;
            sleeper *head = w->buckets[ring][bucket], *tail = head;
            while (tail->next) tail = tail->next;
            tail->next = *due;
            *due = head;
            w->buckets[ring][bucket] = NULL;
        }
    }
}

#endif
