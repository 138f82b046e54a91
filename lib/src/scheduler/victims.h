// The order of eviction: resident cells, the least worth keeping first.
//
// Cover ranks as high as the best detail under it, and a family ranks alike, so detail goes before its cover
// and a family goes together. The order is that of the moment when it was opened, and is worked out only as
// far as it is read.
#ifndef WFI_VICTIMS_H
#define WFI_VICTIMS_H

#include "scheduler/ranking.h"
#include "scheduler/travel_heap.h"

// A cell as it was when the order was opened.
typedef struct victim_record {
    bool resident, shown;
    int32_t residents_below, resident_children;
    int32_t listed_below; // valid only in `opening`
    int64_t opening;
    rank keep; // only while the order is ranked in full
} victim_record;

// A cell moves from `leaves` to `front` once it could be next, and from there to `listed`. One with residents
// below it enters `front` when they have all been listed.
typedef struct victims {
    const ranker *ranker;
    const cell_table *table;
    victim_record *records; // by slot
    int32_t resident_count;
    slot_set stale;     // cells whose record or place in `leaves` is out of date
    travel_heap leaves; // of cells and families with no resident below. A family has its parent's slot.
    order front, listed;
    int32_t first; // of `listed`: those before it have gone
    int64_t opening;
    bool is_open, is_ranked_in_full;
} victims;

void wfi_victims_init(victims *v, cell_table *table, const ranker *r);

// Takes the order as it is now. Every cell that has changed must have been marked.
void wfi_victims_open(victims *v);
// Fixes all ranks of an open order, for when claims are about to change.
void wfi_victims_pin(victims *v);

// Counting from the first that has not been passed; NULL past the end.
const ranked_cell *wfi_victim_at(victims *v, int32_t index);

// Of a resident or waiting cell, on the victims' scale.
rank wfi_victims_rank_of(const victims *v, const node *n);

// For a node that is about to be removed.
void wfi_victims_forget(victims *v, const node *n);

static inline void victims_mark(victims *v, uint32_t slot_index) {
    slot_set_add(&v->stale, slot_index);
}

static inline void victims_mark_all(victims *v) {
    wfi_heap_list(&v->leaves, &v->stale);
}

static inline void victims_pass_first(victims *v) {
    v->first++;
}

static inline void victims_close(victims *v) {
    v->is_open = false;
}

// Whether a cell of this rank and level may take the victim's memory.
static inline bool outranks(const rank *keep, int32_t level, const ranked_cell *victim) {
    int by_rank = rank_compare(keep, &victim->rank);
    return by_rank ? by_rank < 0 : level > victim->node->cell.level;
}

#endif
