// Cells in order of rank, then coarser level, then identity. Nothing else ever decides an order.
#ifndef WFI_ORDER_H
#define WFI_ORDER_H

#include "state.h"

bool wfi_orders_reserve(wf_streamer *s, int32_t nodes);
void wfi_orders_free(wf_streamer *s);

// They are built again when next needed.
static inline void orders_expire(wf_streamer *s) {
    s->load_order.built = s->activation_order.built = s->victims.built = false;
}

// With no rank, so that level and identity decide.
static inline void order_add(order *o, node *n) {
    o->entries[o->count++] = (entry){.node = n};
}

// Negative if `a` goes first, and zero for a tie.
static inline int rank_compare(const rank *a, const rank *b) {
    if (a->tier != b->tier) return a->tier < b->tier ? -1 : 1;
    if (a->score != b->score) return a->score < b->score ? -1 : 1;
    return (a->distance_m > b->distance_m) - (a->distance_m < b->distance_m);
}

void wfi_order_sort(order *o);

// As a heap, for when only the first few are needed.
void wfi_order_heapify(order *o);
void wfi_order_pop(order *o);

#endif
