#include "scheduler/admission.h"

// So few waiting cells cost less to rank than to keep in heaps.
enum { FEW_WAITING = 8 };
// After so many in a row, the rest are likely to be refused too.
enum { FEW_REFUSALS = 8 };

// The odometer starts again here, so that its rounding stays far below a key's slack.
static const double longest_odometer_m = 1e9;

void wfi_admission_init(admission *a, lifecycle *life, const policy_hooks *hooks, claim_reader claims) {
    a->life = life;
    a->ranker = (ranker){.life = life, .hooks = hooks, .claims = claims};
    wfi_load_order_init(&a->loads, life->table, &a->ranker);
    wfi_victims_init(&a->victims, life->table, &a->ranker);
    wfi_cell_list_init(&a->family, life->table);
}

void wfi_admission_set_budget(admission *a, const wf_budget *budget) {
    a->room_may_differ |= budget->memory_mb != a->memory_mb;
    a->memory_mb = budget->memory_mb;
    a->cap_bytes = round_saturated(budget->memory_mb * 1e6);
    a->fair_share = budget->fair_share;
}

void wfi_admission_set_external_bytes(admission *a, int64_t bytes) {
    a->room_may_differ |= bytes < a->external_bytes;
    a->external_bytes = bytes;
}

// ---- Keeping the orders up to date

void wfi_admission_take_claims(admission *a, const claim_changes *changes) {
    a->room_may_differ |= changes->reshuffled;
    for (int32_t i = 0; i < changes->cells.count; i++) {
        load_order_mark(&a->loads, changes->cells.slots[i]);
        victims_mark(&a->victims, changes->cells.slots[i]);
    }
    // The margins cover a grid's axes stretching a move, and the rounding of this sum.
    if (changes->travel_m > 0) a->ranker.odometer_m += changes->travel_m * (1 + 1e-5) + 1e-6;
    if (changes->all || a->ranker.odometer_m > longest_odometer_m) {
        a->ranker.odometer_m = 0;
        load_order_mark_all(&a->loads);
        victims_mark_all(&a->victims);
    }
}

// The changes wait in the lifecycle's list until an order needs them, so a frame with no shortage skips this.
static void take_state_changes(admission *a) {
    while (a->life->changes.count) {
        uint32_t index = lifecycle_take_change(a->life);
        wfi_load_order_mark_state(&a->loads, index);
        victims_mark(&a->victims, index);
    }
}

static void open_victims(admission *a) {
    take_state_changes(a);
    wfi_victims_open(&a->victims);
}

static void open_loads(admission *a, int32_t starts_left) {
    bool has_starved = starved_deserve_a_try(a);
    a->room_may_differ = false;
    a->memory_changes_seen = a->life->memory_changes;
    int32_t starved = has_starved ? a->life->starved.count : 0, count = a->life->queued.count + starved;
    bool will_all_be_read = !starved && count <= starts_left;
    if (count <= FEW_WAITING || will_all_be_read || a->fair_share || a->ranker.hooks->has_rank) {
        wfi_load_order_open_ranked(&a->loads, has_starved, a->fair_share);
    } else {
        take_state_changes(a);
        wfi_load_order_open_heaps(&a->loads, has_starved);
    }
}

// ---- Eviction

// Evicts a cell with its family.
static void evict(admission *a, node *n) {
    if (!is_resident(n)) return;
    // In order of identity, since the order of the children is that in which they were found.
    a->family.count = 0;
    for (node *member = first_member(n); member; member = next_member(member))
        cell_list_add(&a->family, member);
    wfi_cell_list_sort(&a->family);
    for (int32_t i = 0; i < a->family.count; i++) wfi_evict(a->life, a->family.nodes[i]);
}

// Whether `n` needs `other` in order to show, or as its cover.
static bool relies_on(const node *n, const node *other) {
    for (; n; n = n->parent)
        if (n == other || (is_in_family(n) && n->parent == other->parent)) return true;
    return false;
}

// The first victim if it has gone already, or else NULL.
static node *gone_victim(admission *a) {
    const ranked_cell *first = wfi_victim_at(&a->victims, 0);
    return first && !is_resident(first->node) ? first->node : NULL;
}

// Frees that much for a cell, from orphans and then from what it outranks. It evicts nothing if that would
// not be enough.
static bool evict_for(admission *a, const node *n, int64_t bytes) {
    victims *v = &a->victims;
    if (!v->is_open) open_victims(a);
    while (gone_victim(a)) victims_pass_first(v);

    rank keep = wfi_victims_rank_of(v, n);
    int32_t count = 0;
    for (int64_t missing = bytes - a->life->orphan_bytes; missing > 0; count++) {
        const ranked_cell *victim = wfi_victim_at(v, count);
        if (!victim || !outranks(&keep, n->cell.level, victim)) return false;
        if (!relies_on(n, victim->node)) missing -= resident_bytes(victim->node);
    }
    wfi_evict_orphans(a->life, bytes);
    for (int32_t i = 0; i < count; i++) {
        node *victim = wfi_victim_at(v, i)->node;
        if (!relies_on(n, victim)) evict(a, victim);
    }
    return true;
}

bool wfi_evict_excess(admission *a) {
    bool evicted = wfi_evict_orphans(a->life, bytes_over_cap(a));
    if (bytes_over_cap(a) <= 0 || !a->life->resident.count) return evicted;
    open_victims(a);
    for (int32_t i = 0; bytes_over_cap(a) > 0 && a->life->resident.count; i++) {
        const ranked_cell *victim = wfi_victim_at(&a->victims, i);
        assert(victim);
        evict(a, victim->node);
    }
    return true;
}

// ---- Admission

// Reserves memory for a cell and its family, evicting what ranks lower, or else starves them.
static bool make_room(admission *a, node *n) {
    if (state_of(n)->reserved || a->memory_mb == INFINITY) return true;
    int64_t over = bytes_over_cap(a) + bytes_to_load(n);
    bool fits = !awaits_parent(a->life, n) && (over <= 0 || evict_for(a, n, over));
    for (node *member = first_member(n); member; member = next_member(member)) {
        if (!lacks_room(member)) continue;
        if (fits)
            wfi_reserve(a->life, member);
        else if (is_queued(a->life, member))
            wfi_starve(a->life, member);
    }
    return fits;
}

// What can be had without evicting a cell.
static int64_t spare_bytes(const admission *a) {
    return a->life->orphan_bytes - bytes_over_cap(a);
}

// Whether an evicted cell could get room again while the orders are open.
static bool may_return(const admission *a, node *n) {
    for (node *member = first_member(n); member; member = next_member(member))
        if (a->loads.is_pending[member->slot.index] || state_of(member)->edit.owner) return true;
    return false;
}

// A failed offer opens the victims, and passes those at their head that have gone. So offers that are sure to
// fail can be left out only once neither would make a difference.
static bool may_pass_over_starved(admission *a) {
    if (!a->victims.is_open || a->victims.is_ranked_in_full || a->memory_mb == INFINITY) return false;
    for (node *gone; (gone = gone_victim(a)); victims_pass_first(&a->victims))
        if (may_return(a, gone)) return false;
    return true;
}

// Edited cells reload in the order of their edits, by turns with the ranked cells, so that neither kind can
// keep the other waiting for ever.
static bool is_turn_of_ranked(const admission *a) {
    return a->reloaded_last || !a->life->reloads.count;
}

// Leaves out the offers that are sure to fail, from an order that has no heaps to search.
static void end_futile_offers(admission *a) {
    bool is_reading_order = a->loads.is_open && is_turn_of_ranked(a);
    if (is_reading_order && !a->loads.uses_heaps && a->victims.is_open && !gone_victim(a))
        wfi_load_order_end_if_futile(&a->loads, &a->victims, spare_bytes(a));
}

static bool next_ranked(admission *a, room_bounds *room, ranked_cell *next) {
    if (a->loads.uses_heaps && !room->victims && may_pass_over_starved(a)) {
        take_state_changes(a);
        room->victims = &a->victims;
        room->spare_bytes = spare_bytes(a);
    }
    return wfi_load_order_next(&a->loads, room, next);
}

static bool next_offer(admission *a, int32_t starts_left, room_bounds *room, ranked_cell *next,
                       bool *is_reload) {
    *is_reload = false;
    if (is_turn_of_ranked(a) && !a->loads.is_open) open_loads(a, starts_left);
    while (is_turn_of_ranked(a) && next_ranked(a, room, next))
        if (!state_of(next->node)->edit.owner) return true;
    if (!a->life->reloads.count) return false;
    *next = (ranked_cell){.node = wfi_take_reload(a->life)};
    *is_reload = true;
    return true;
}

bool wfi_admit_next(admission *a, int32_t starts_left) {
    room_bounds room = unknown_room();
    ranked_cell best;
    int32_t refusals = 0;
    for (bool is_reload; next_offer(a, starts_left, &room, &best, &is_reload);) {
        bool is_waiting = is_queued(a->life, best.node) || is_starved(a->life, best.node);
        if (!is_waiting) continue;
        if (!make_room(a, best.node)) {
            if (++refusals == FEW_REFUSALS) end_futile_offers(a);
            continue;
        }
        // The starved that are left in the order get their try in the next frame.
        a->room_may_differ = true;
        if (!wfi_request(a->life, best.node)) return false;
        a->reloaded_last = is_reload;
        if (a->fair_share && best.nearest) wfi_turns_charge(&a->loads, best.nearest);
        return true;
    }
    return false;
}
