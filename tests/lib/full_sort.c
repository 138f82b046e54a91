#include "lib/full_sort.h"

#include "scheduler/admission.h"

#include <stdlib.h>

typedef struct full_sort {
    bool is_on;
    order loads, victims;
    int32_t next_load;
    rank *keep, *keep_below; // by slot
} full_sort;

static full_sort plain;

void full_sort_begin(void) {
    plain = (full_sort){.is_on = true};
}

void full_sort_end(void) {
    free(plain.loads.cells);
    free(plain.victims.cells);
    free(plain.keep);
    free(plain.keep_below);
    plain = (full_sort){0};
}

// Room for every cell, in place of `old`.
static void *renew(const admission *a, void *old, size_t item_bytes) {
    free(old);
    void *items = malloc((size_t)a->life->table->capacity * item_bytes);
    if (!items) abort();
    return items;
}

static int by_rank(const void *a, const void *b) {
    return is_better(b, a) - is_better(a, b);
}

static void sort(order *o) {
    qsort(o->cells, (size_t)o->count, sizeof(ranked_cell), by_rank);
}

static void append_waiting(order *o, const list *waiting, bool even_if_resident) {
    LIST_EACH (link, waiting)
        if (even_if_resident || !is_resident(STATE_NODE(link, waiting)))
            order_append(o, STATE_NODE(link, waiting));
}

// ---- Eviction

static rank better(rank a, rank b) {
    return rank_compare(&a, &b) <= 0 ? a : b;
}

// Cover ranks as high as the best detail under it, and a family ranks alike.
static void sort_victims(admission *a) {
    order *o = &plain.victims;
    *o = (order){.cells = renew(a, o->cells, sizeof(ranked_cell))};
    rank *keep = plain.keep = renew(a, plain.keep, sizeof(rank));
    rank *below = plain.keep_below = renew(a, plain.keep_below, sizeof(rank));
    LIST_EACH (link, &a->life->resident) order_append(o, STATE_NODE(link, resident));
    append_waiting(o, &a->life->queued, false);
    append_waiting(o, &a->life->starved, false);
    wfi_rank(&a->ranker, o, FOR_KEEPING);
    for (const ranked_cell *e = o->cells; e < o->cells + o->count; e++) {
        keep[e->node->slot.index] = e->rank;
        for (const node *n = e->node; n; n = n->parent) below[n->slot.index] = (rank){INT64_MAX, 0, 0};
    }

    o->count = a->life->resident.count;
    for (const ranked_cell *e = o->cells; e < o->cells + o->count; e++)
        for (const node *n = e->node->parent; n; n = n->parent)
            below[n->slot.index] = better(below[n->slot.index], e->rank);
    for (ranked_cell *e = o->cells; e < o->cells + o->count; e++)
        e->rank = is_in_family(e->node) ? below[e->node->parent->slot.index]
                                        : better(e->rank, below[e->node->slot.index]);
    sort(o);
    // The core closes it, and has nothing to pin.
    a->victims.is_open = a->victims.is_ranked_in_full = true;
}

static void evict(admission *a, node *n) {
    if (!is_resident(n)) return;
    a->family.count = 0;
    for (node *member = first_member(n); member; member = next_member(member))
        cell_list_add(&a->family, member);
    wfi_cell_list_sort(&a->family);
    for (int32_t i = 0; i < a->family.count; i++) wfi_evict(a->life, a->family.nodes[i]);
}

static bool relies_on(const node *n, const node *other) {
    return n &&
           (n == other || (is_in_family(n) && n->parent == other->parent) || relies_on(n->parent, other));
}

static bool evict_for(admission *a, const node *n, int64_t bytes) {
    order *o = &plain.victims;
    if (!a->victims.is_open) sort_victims(a);
    while (o->count && !is_resident(o->cells[o->count - 1].node)) o->count--;
    int32_t first = o->count;
    for (int64_t missing = bytes - a->life->orphan_bytes; missing > 0;) {
        if (first-- == 0) return false;
        const ranked_cell *victim = &o->cells[first];
        int ahead = rank_compare(&victim->rank, &plain.keep[n->slot.index]);
        if (ahead < 0 || (ahead == 0 && victim->node->cell.level >= n->cell.level)) return false;
        if (!relies_on(n, victim->node)) missing -= resident_bytes(victim->node);
    }
    wfi_evict_orphans(a->life, bytes);
    for (int32_t i = o->count; i-- > first;)
        if (!relies_on(n, o->cells[i].node)) evict(a, o->cells[i].node);
    return true;
}

static bool evict_excess(admission *a) {
    bool evicted = wfi_evict_orphans(a->life, bytes_over_cap(a));
    if (bytes_over_cap(a) <= 0 || !a->life->resident.count) return evicted;
    sort_victims(a);
    for (int32_t i = plain.victims.count; i-- > 0 && bytes_over_cap(a) > 0;)
        evict(a, plain.victims.cells[i].node);
    return true;
}

// ---- Loading

static void sort_loads(admission *a) {
    order *o = &plain.loads;
    *o = (order){.cells = renew(a, o->cells, sizeof(ranked_cell))};
    append_waiting(o, &a->life->queued, true);
    if (starved_deserve_a_try(a)) append_waiting(o, &a->life->starved, true);
    a->room_may_differ = false;
    a->memory_changes_seen = a->life->memory_changes;
    a->loads.is_open = true;
    plain.next_load = 0;
    wfi_rank(&a->ranker, o, FOR_LOADING);
    sort(o);
    if (!a->fair_share) return;

    source_turn *turns = a->loads.turns;
    for (int32_t i = 0; i < a->loads.turn_capacity; i++)
        turns[i].next = greatest(turns[i].taken, a->loads.turn);
    for (ranked_cell *e = o->cells; e < o->cells + o->count; e++) {
        if (!e->nearest) continue;
        e->rank.score = turns[e->nearest->index].next;
        turns[e->nearest->index].next += 1 / e->nearest->share;
    }
    sort(o);
}

static bool make_room(admission *a, node *n) {
    if (state_of(n)->reserved || a->memory_mb == INFINITY) return true;
    int64_t over = bytes_over_cap(a) + bytes_to_load(n);
    bool fits = !awaits_parent(a->life, n) && (over <= 0 || evict_for(a, n, over));
    for (node *member = first_member(n); member; member = next_member(member)) {
        if (lacks_room(member) && fits) wfi_reserve(a->life, member);
        if (lacks_room(member) && is_queued(a->life, member)) wfi_starve(a->life, member);
    }
    return fits;
}

// The next ranked cell that is not in line to reload, unless it is the turn of those that are.
static const ranked_cell *next_ranked(admission *a) {
    if (!a->reloaded_last && a->life->reloads.count) return NULL;
    if (!a->loads.is_open) sort_loads(a);
    while (plain.next_load < plain.loads.count) {
        const ranked_cell *next = &plain.loads.cells[plain.next_load++];
        if (!state_of(next->node)->edit.owner) return next;
    }
    return NULL;
}

static bool admit_next(admission *a) {
    for (;;) {
        const ranked_cell *ranked = next_ranked(a);
        if (!ranked && !a->life->reloads.count) return false;
        node *n = ranked ? ranked->node : wfi_take_reload(a->life);
        if (!(is_queued(a->life, n) || is_starved(a->life, n)) || !make_room(a, n)) continue;
        a->room_may_differ = true;
        if (!wfi_request(a->life, n)) return false;
        a->reloaded_last = !ranked;
        if (a->fair_share && ranked && ranked->nearest) wfi_turns_charge(&a->loads, ranked->nearest);
        return true;
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
bool __real_wfi_admit_next(admission *a, int32_t starts_left);
bool __real_wfi_evict_excess(admission *a);

bool __wrap_wfi_admit_next(admission *a, int32_t starts_left) {
    return plain.is_on ? admit_next(a) : __real_wfi_admit_next(a, starts_left);
}

bool __wrap_wfi_evict_excess(admission *a) {
    return plain.is_on ? evict_excess(a) : __real_wfi_evict_excess(a);
}
// NOLINTEND(bugprone-reserved-identifier)
