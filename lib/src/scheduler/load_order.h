// The order in which waiting cells are offered a load: the best first.
//
// The order is that of the moment when it was opened. A long one is worked out only as far as it is read, and
// passes over the starved cells that are sure to find no room.
#ifndef WFI_LOAD_ORDER_H
#define WFI_LOAD_ORDER_H

#include "scheduler/victims.h"

// Detail and last cover have a heap each. Within one, the order for loading is also that for keeping.
enum { LOAD_HEAPS = 2 };

// An item's bytes, where they are not a size.
#define QUEUED INT64_C(-1)
#define NO_ROOM_WILL_DO (INT64_MAX - 1)

// A source's place under fair sharing.
typedef struct source_turn {
    double taken, next;
} source_turn;

// A cell moves from a heap to `front` once it could be next. A short order has them all there.
typedef struct load_order {
    const ranker *ranker;
    const cell_table *table;
    slot_set stale;                // cells whose place in the heaps is out of date
    travel_heap heaps[LOAD_HEAPS]; // an item's bytes are the room without which an offer does nothing
    double *far_keys_m;            // by slot: with the odometer added, the farthest that the cell can be
    bool *is_pending; // by slot: the cell was in the heaps at the opening, and has not been taken
    order front;
    ranked_cell last; // that was taken
    bool is_open, uses_heaps, has_starved;

    source_turn *turns; // by claimant
    int32_t turn_capacity;
    double turn;
} load_order;

// What is known of the room that a starved cell could get. It holds until a load starts or the host acts.
typedef struct room_bounds {
    victims *victims;    // NULL if no cell may be passed over
    int64_t spare_bytes; // that can be had without a victim
    int64_t most_bytes[LOAD_HEAPS];
} room_bounds;

static inline room_bounds unknown_room(void) {
    return (room_bounds){.most_bytes = {NO_ROOM_WILL_DO, NO_ROOM_WILL_DO}};
}

void wfi_load_order_init(load_order *loads, cell_table *table, const ranker *r);
void wfi_load_order_free(load_order *loads);

// Each opens the order, of the queued cells and perhaps the starved. The first ranks them all now. The second
// allows no hook or fair sharing, and every cell that has changed must have been marked.
void wfi_load_order_open_ranked(load_order *loads, bool has_starved, bool fair_share);
void wfi_load_order_open_heaps(load_order *loads, bool has_starved);

// Fixes all ranks of an open order, for when claims are about to change.
void wfi_load_order_pin(load_order *loads);

// False when the order is at its end.
bool wfi_load_order_next(load_order *loads, room_bounds *room, ranked_cell *next);

// Ends an order that is ranked in full if no offer could do anything, which costs less than making them all.
// The first victim must not have gone.
void wfi_load_order_end_if_futile(load_order *loads, victims *v, int64_t spare_bytes);

// For a cell whose state has changed, which also changes the room that its family and its children need.
void wfi_load_order_mark_state(load_order *loads, uint32_t slot_index);

static inline void load_order_mark(load_order *loads, uint32_t slot_index) {
    slot_set_add(&loads->stale, slot_index);
}

static inline void load_order_mark_all(load_order *loads) {
    for (int i = 0; i < LOAD_HEAPS; i++) wfi_heap_list(&loads->heaps[i], &loads->stale);
}

static inline void load_order_close(load_order *loads) {
    loads->is_open = loads->uses_heaps = false;
}

// ---- Fair sharing

// Makes room for claimants with an index below `count`. False if memory ran out.
bool wfi_turns_reserve(load_order *loads, int32_t count);
void wfi_turns_reset(load_order *loads, uint32_t claimant_index);
// A load has started for this source.
void wfi_turns_charge(load_order *loads, const claimant *source);

// ---- The room that a cell needs

static inline bool lacks_room(const node *n) {
    return state_of(n)->waiting.owner && !state_of(n)->reserved;
}

// For the cell and the rest of its family.
static inline int64_t bytes_to_load(node *n) {
    int64_t bytes = 0;
    for (node *member = first_member(n); member; member = next_member(member))
        if (lacks_room(member)) bytes += member->info.bytes + member->info.shared_bytes;
    return bytes;
}

// A family cannot show before its parent's can, so it gets no room while that is starved.
static inline bool awaits_parent(const lifecycle *life, const node *n) {
    return is_in_family(n) && is_in_family(n->parent) && is_starved(life, n->parent);
}

#endif
