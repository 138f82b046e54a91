#include "scheduler/victims.h"

void wfi_victims_init(victims *v, cell_table *table, const ranker *r) {
    v->ranker = r;
    v->table = table;
    TABLE_ADD_COLUMN(table, v->records, victim_record);
    wfi_slot_set_init(&v->stale, table);
    wfi_heap_init(&v->leaves, table);
    wfi_order_init(&v->front, table, true);
    wfi_order_init(&v->listed, table, true);
}

static victim_record *record_of(const victims *v, const node *n) {
    return &v->records[n->slot.index];
}

static rank better_rank(rank a, rank b) {
    return rank_compare(&a, &b) <= 0 ? a : b;
}

rank wfi_victims_rank_of(const victims *v, const node *n) {
    if (v->is_ranked_in_full) return record_of(v, n)->keep;
    claim by = claim_on(v->ranker, n);
    return wfi_plain_keep_rank(n, &by, record_of(v, n)->shown);
}

// The best of a cell's resident children's, which share one claim.
static rank family_rank(const victims *v, const node *parent) {
    claim by = v->is_ranked_in_full ? (claim){0} : claim_on(v->ranker, parent->first_child);
    rank best = worst_rank;
    EACH_CHILD (child, parent) {
        const victim_record *record = record_of(v, child);
        if (!record->resident) continue;
        best = better_rank(best, v->is_ranked_in_full ? record->keep
                                                      : wfi_plain_keep_rank(child, &by, record->shown));
    }
    return best;
}

// ---- Leaves

// Whether a cell's slot stands for a leaf: the cell itself, or the family of its children.
static bool is_leaf(const victims *v, const node *n) {
    const victim_record *record = record_of(v, n);
    if (!record->residents_below) return record->resident && !is_in_family(n);
    return swaps_by_replace(n) && record->residents_below == record->resident_children;
}

static rank leaf_rank(const victims *v, const node *n) {
    return record_of(v, n)->residents_below ? family_rank(v, n) : wfi_victims_rank_of(v, n);
}

// A cell that has the leaf's claim.
static const node *leaf_member(const victims *v, const node *n) {
    return record_of(v, n)->residents_below ? n->first_child : n;
}

// The heap puts the lowest first, so it has distances and tiers negated.
static double leaf_key(const victims *v, const node *n, double distance_m) {
    return travel_key(v->ranker, leaf_member(v, n), -distance_m);
}

static void push_cell(victims *v, node *n, rank keep) {
    wfi_order_push(&v->front, &(ranked_cell){keep, n, NULL});
}

static void push_family(victims *v, const node *parent, rank keep) {
    EACH_CHILD (child, parent)
        if (record_of(v, child)->resident) push_cell(v, child, keep);
}

static void push_leaf(victims *v, node *n, rank keep) {
    if (record_of(v, n)->residents_below)
        push_family(v, n, keep);
    else
        push_cell(v, n, keep);
}

// ---- Opening

static void set_resident(victims *v, const node *n, bool resident) {
    int32_t change = resident - record_of(v, n)->resident;
    if (!change) return;
    record_of(v, n)->resident = resident;
    v->resident_count += change;
    if (n->parent) record_of(v, n->parent)->resident_children += change;
    for (const node *above = n->parent; above; above = above->parent)
        record_of(v, above)->residents_below += change;
}

void wfi_victims_forget(victims *v, const node *n) {
    assert(!record_of(v, n)->residents_below);
    if (!record_of(v, n)->resident) return;
    set_resident(v, n, false);
    // Every ancestor now, since the next opening may find the parent removed too.
    for (; n; n = n->parent) victims_mark(v, n->slot.index);
}

// Brings the stale records up to date. Their ancestors become stale too, as they may now be leaves or not.
static void update_records(victims *v) {
    for (int32_t i = 0; i < v->stale.count; i++) {
        const node *n = table_node_at(v->table, v->stale.slots[i]);
        if (!n) continue;
        set_resident(v, n, is_resident(n));
        record_of(v, n)->shown = state_of(n)->shown != NULL;
        if (n->parent) victims_mark(v, n->parent->slot.index);
    }
    assert(v->resident_count == v->ranker->life->resident.count);
}

static void update_leaves(victims *v) {
    while (v->stale.count) {
        uint32_t index = slot_set_pop(&v->stale);
        const node *n = table_node_at(v->table, index);
        if (n && is_leaf(v, n)) {
            rank keep = leaf_rank(v, n);
            heap_item leaf = {.tier = -keep.tier, .key_m = leaf_key(v, n, keep.distance_m), .slot = index};
            wfi_heap_put(&v->leaves, leaf);
        } else {
            wfi_heap_remove(&v->leaves, index);
        }
    }
}

// Whether a resident cell is the one through which its leaf is found: itself, or the first of its family.
static bool speaks_for_leaf(const victims *v, const node *n) {
    if (!is_in_family(n)) return !record_of(v, n)->residents_below;
    const node *member = n->parent->first_child;
    while (!record_of(v, member)->resident) member = member->next_sibling;
    return member == n && is_leaf(v, n->parent);
}

// A hook's score has no bound, so it is asked about every resident cell, and every one that may want its
// room.
static void rank_through_hooks(victims *v) {
    const lifecycle *life = v->ranker->life;
    order *all = &v->listed;
    while (v->stale.count) slot_set_pop(&v->stale);
    wfi_order_append_list(all, &life->resident, STATE_OFFSET(resident));
    LIST_EACH (link, &life->queued)
        if (!is_resident(STATE_NODE(link, waiting))) order_append(all, STATE_NODE(link, waiting));
    // A starved cell is resident only while old content shows.
    if (life->outdated) {
        LIST_EACH (link, &life->starved)
            if (!is_resident(STATE_NODE(link, waiting))) order_append(all, STATE_NODE(link, waiting));
    } else {
        wfi_order_append_list(all, &life->starved, STATE_OFFSET(waiting));
    }
    wfi_rank(v->ranker, all, FOR_KEEPING);
    for (int32_t i = 0; i < all->count; i++) record_of(v, all->cells[i].node)->keep = all->cells[i].rank;

    for (int32_t i = 0; i < life->resident.count; i++) {
        node *n = all->cells[i].node, *leaf = is_in_family(n) ? n->parent : n;
        if (speaks_for_leaf(v, n)) push_leaf(v, leaf, leaf_rank(v, leaf));
    }
    all->count = 0;
}

void wfi_victims_open(victims *v) {
    v->opening++;
    v->front.count = v->listed.count = v->first = 0;
    v->is_open = true;
    v->is_ranked_in_full = v->ranker->hooks->has_rank || v->ranker->hooks->has_evict;
    update_records(v);
    if (v->is_ranked_in_full)
        rank_through_hooks(v);
    else
        update_leaves(v);
}

void wfi_victims_pin(victims *v) {
    if (!v->is_open || v->is_ranked_in_full) return;
    LIST_EACH (link, &v->table->known) {
        const node *n = LIST_ITEM(link, node, known);
        record_of(v, n)->keep = wfi_victims_rank_of(v, n);
    }
    v->is_ranked_in_full = true;
    for (int32_t i = 0; i < v->leaves.count; i++) {
        node *n = table_node_at(v->table, v->leaves.items[i].slot);
        push_leaf(v, n, leaf_rank(v, n));
    }
}

// ---- Reading

static double fresh_key(void *user, uint32_t slot_index) {
    const victims *v = user;
    const node *n = table_node_at(v->table, slot_index);
    return leaf_key(v, n, claim_on(v->ranker, leaf_member(v, n)).distance_m);
}

// The first leaf that could go before the front's first cell.
static const heap_item *first_rival(victims *v) {
    heap_search search = {.last_tier = INT64_MAX, .fresh_key = fresh_key, .user = v};
    if (v->front.count) {
        search.last_tier = -v->front.cells[0].rank.tier;
        search.last_key_m = v->ranker->odometer_m - v->front.cells[0].rank.distance_m;
    }
    return wfi_heap_first(&v->leaves, &search);
}

// Moves to the front every leaf that could be next.
static void fill_front(victims *v) {
    for (const heap_item *leaf; (leaf = first_rival(v));) {
        node *n = table_node_at(v->table, leaf->slot);
        rank keep = leaf_rank(v, n);
        assert(keep.tier == -leaf->tier);
        wfi_heap_remove(&v->leaves, n->slot.index);
        victims_mark(v, n->slot.index);
        push_leaf(v, n, keep);
    }
}

// Moves to the front the cover that waited only for this victim, which is the best of all that it covered.
static void release_cover(victims *v, const ranked_cell *victim) {
    for (node *above = victim->node->parent; above; above = above->parent) {
        victim_record *record = record_of(v, above);
        if (record->opening != v->opening) record->listed_below = 0;
        record->opening = v->opening;
        int32_t unlisted = record->residents_below - ++record->listed_below;
        assert(unlisted >= 0);
        bool only_children_are_left = unlisted > 0 && unlisted == record->resident_children;
        if (swaps_by_replace(above) && only_children_are_left)
            push_family(v, above, better_rank(family_rank(v, above), victim->rank));
        if (unlisted == 0 && record->resident && !is_in_family(above))
            push_cell(v, above, better_rank(wfi_victims_rank_of(v, above), victim->rank));
    }
}

const ranked_cell *wfi_victim_at(victims *v, int32_t index) {
    assert(v->is_open);
    while (v->listed.count <= v->first + index) {
        if (!v->is_ranked_in_full) fill_front(v);
        if (!v->front.count) return NULL;
        ranked_cell *victim = &v->listed.cells[v->listed.count++];
        *victim = wfi_order_pop(&v->front);
        release_cover(v, victim);
    }
    return &v->listed.cells[v->first + index];
}
