#include "scheduler/backlog.h"

#include "scheduler/order.h"

#include <string.h>

enum { LEAST_FRONT = 16, QUEUED_FOR_EACH_IN_FRONT = 32 };

bool wfi_backlog_is_possible(const wf_streamer *s) {
    return !s->candidates && !s->def.budget.fair_share && s->def.budget.memory_mb == INFINITY &&
           !s->starved.count;
}

// A ring distance jumps, and siblings can be wanted for their children's sake.
static bool moves_with_travel(const node *n) {
    return n->grid->def.distance != WF_DISTANCE_RING && n->grid->def.swap == WF_SWAP_OVERLAY;
}

void wfi_backlog_start(wf_streamer *s, const order *whole) {
    int32_t front = LEAST_FRONT + whole->count / QUEUED_FOR_EACH_IN_FRONT;
    if (whole->count < 2 * front) return;
    order *rest = &s->scratch;
    memcpy(rest->entries, whole->entries, (size_t)whole->count * sizeof(entry));
    rest->count = whole->count;
    for (int32_t i = 0; i < front; i++) wfi_order_pop(rest);

    s->backlog = (backlog){.number = s->backlog.number + 1, .best = rest->entries[0].rank};
    for (int32_t i = 0; i < whole->count; i++) {
        node *n = rest->entries[i].node;
        n->backlog_number = s->backlog.number;
        if (i >= rest->count || !moves_with_travel(n)) backlog_leave(s, n);
    }
}

bool wfi_is_ahead_of_backlog(const wf_streamer *s, const rank *r) {
    const rank *best = &s->backlog.best;
    // The margin covers rounding, and a grid's axes stretching a move.
    return r->tier != best->tier ? r->tier < best->tier
                                 : r->score < best->score - s->backlog.travel_m * 1.001 - 1e-3;
}
