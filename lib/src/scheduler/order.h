// Cells in exact order: by rank, and then by identity.
#ifndef WFI_ORDER_H
#define WFI_ORDER_H

#include "policies/claims.h"

// Lower is better, field by field.
typedef struct rank {
    int64_t tier;
    double score, distance_m;
} rank;

static const rank worst_rank = {INT64_MAX, INFINITY, INFINITY};

typedef struct ranked_cell {
    rank rank;
    node *node;
    const claimant *nearest;
} ranked_cell;

// An array with room for every cell, which can serve as a binary heap.
typedef struct order {
    ranked_cell *cells;
    int32_t count;
    bool worst_first;
} order;

// Negative if `a` is better, and zero for a tie.
static inline int rank_compare(const rank *a, const rank *b) {
    if (a->tier != b->tier) return a->tier < b->tier ? -1 : 1;
    if (a->score != b->score) return a->score < b->score ? -1 : 1;
    return (a->distance_m > b->distance_m) - (a->distance_m < b->distance_m);
}

static inline bool is_better(const ranked_cell *a, const ranked_cell *b) {
    int by_rank = rank_compare(&a->rank, &b->rank);
    return by_rank ? by_rank < 0 : cell_precedes(&a->node->cell, &b->node->cell);
}

// Appends the cells of a list, which are yet to be ranked, given the offset of its links in a node.
void wfi_order_append_list(order *o, const list *cells, size_t link_offset);

// Appends a cell that is yet to be ranked.
static inline void order_append(order *o, node *n) {
    o->cells[o->count++].node = n;
}

void wfi_order_init(order *o, cell_table *table, bool worst_first);
void wfi_order_heapify(order *o);
void wfi_order_push(order *o, const ranked_cell *cell);
ranked_cell wfi_order_pop(order *o);

#endif
