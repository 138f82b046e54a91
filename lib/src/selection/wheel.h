// A timing wheel whose time is a source's travel. Waking early is always correct, so a far deadline is
// rounded down to a coarse bucket, by at most 1/32 of it, and nothing ever moves between rings.
#ifndef WFI_WHEEL_H
#define WFI_WHEEL_H

#include "support/vec.h"

enum { WHEEL_RINGS = 20, WHEEL_BUCKETS = 64, WHEEL_TICKS_PER_M = 4 };

typedef struct timer {
    struct timer *next;
} timer;

// With the place of its last link, so that neither adding to it nor waking it takes a walk or a branch.
typedef struct wheel_bucket {
    timer *first, **end;
} wheel_bucket;

typedef struct wheel {
    uint64_t odometer; // in ticks
    double part_tick;  // travelled beyond that
    wheel_bucket buckets[WHEEL_RINGS][WHEEL_BUCKETS];
} wheel;

static inline void wheel_init(wheel *w) {
    for (int ring = 0; ring < WHEEL_RINGS; ring++)
        for (int i = 0; i < WHEEL_BUCKETS; i++) w->buckets[ring][i].end = &w->buckets[ring][i].first;
}

// Each ring is half a bucket out of step, so that no two coarse rings wake at the same tick.
static inline uint64_t wheel_turns(int ring, uint64_t tick) {
    return ((tick << 1 >> ring) + 1) >> 1;
}

// It wakes a millimetre before `safe_m` is travelled, which absorbs rounding errors, or else at the next
// move.
static inline void wheel_add(wheel *w, timer *item, double safe_m) {
    const double longest = (double)((uint64_t)(WHEEL_BUCKETS - 1) << (WHEEL_RINGS - 1));
    double unrounded = safe_m * WHEEL_TICKS_PER_M + (w->part_tick - 1e-3 * WHEEL_TICKS_PER_M);
    uint64_t ticks = (uint64_t)(int64_t)clamp(unrounded, 0, longest);
    int ring = highest_bit(ticks | (WHEEL_BUCKETS / 2)) - 5;
    wheel_bucket *b = &w->buckets[ring][wheel_turns(ring, w->odometer + ticks) % WHEEL_BUCKETS];
    *b->end = item;
    b->end = &item->next;
}

// Moves whatever this travel wakes onto the list `due`. INFINITY wakes everything.
static inline timer *wheel_advance(wheel *w, double travel_m, timer *due) {
    const double all = (double)((uint64_t)WHEEL_BUCKETS << WHEEL_RINGS);
    double travelled = least(w->part_tick + travel_m * WHEEL_TICKS_PER_M, all);
    uint64_t ticks = (uint64_t)(int64_t)travelled, before = w->odometer, after = before + ticks;
    w->part_tick = travelled - (double)(int64_t)ticks;
    w->odometer = after;
    for (int ring = 0; ring < WHEEL_RINGS && (before ^ after) * 2 + 1 >= UINT64_C(1) << ring; ring++) {
        // The finest ring's current bucket holds those that any move wakes.
        uint64_t first = wheel_turns(ring, before) + (ring > 0), end = wheel_turns(ring, after) + 1;
        for (uint64_t turn = end - first > WHEEL_BUCKETS ? end - WHEEL_BUCKETS : first; turn != end; turn++) {
            wheel_bucket *b = &w->buckets[ring][turn % WHEEL_BUCKETS];
            *b->end = due;
            due = b->first;
            *b = (wheel_bucket){NULL, &b->first};
        }
    }
    return due;
}

#endif
