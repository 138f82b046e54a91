#include "scheduler/room.h"

#include "lifecycle/lifecycle.h"
#include "scheduler/candidates.h"
#include "scheduler/order.h"

static const rank last_rank = {INT64_MAX, INFINITY, INFINITY};

static rank better(rank a, rank b) {
    return rank_compare(&a, &b) <= 0 ? a : b;
}

static void add_waiting(order *o, const list *waiting) {
    LIST_EACH (link, waiting) {
        node *n = LIST_ITEM(link, node, waiting);
        if (!n->resident.owner) order_add(o, n);
    }
}

// Sorts the resident cells, and ranks the waiting ones on the same scale. Cover ranks as high as the best
// detail under it, and siblings rank alike, so detail goes before its cover and a family goes together.
static void rank_victims(wf_streamer *s) {
    order *o = &s->victims;
    o->count = 0;
    LIST_EACH (link, &s->resident) order_add(o, LIST_ITEM(link, node, resident));
    int32_t residents = o->count;
    add_waiting(o, &s->queued);
    add_waiting(o, &s->starved);
    wfi_rank(s, o, true);

    for (int32_t i = 0; i < o->count; i++) {
        o->entries[i].node->keep = o->entries[i].rank;
        for (node *n = o->entries[i].node; n; n = n->parent) n->keep_below = last_rank;
    }
    o->count = residents;
    for (int32_t i = 0; i < residents; i++)
        for (node *n = o->entries[i].node->parent; n; n = n->parent)
            n->keep_below = better(n->keep_below, o->entries[i].rank);
    for (entry *e = o->entries; e < o->entries + residents; e++)
        e->rank = has_siblings(e->node) ? e->node->parent->keep_below : better(e->rank, e->node->keep_below);
    wfi_order_sort(o);
    o->built = true;
}

static int64_t bytes_of(const node *n) {
    return n->reserved_bytes + (n->current ? n->current->bytes : 0) + (n->old ? n->old->bytes : 0);
}

static void evict_one(wf_streamer *s, node *n) {
    n->excused_frame = s->frame;
    wfi_clear(s, n, true);
    if (n->waiting.owner == &s->queued) wfi_starve(s, n);
}

static void evict(wf_streamer *s, node *n) {
    if (!n->resident.owner) return;
    if (!has_siblings(n)) {
        evict_one(s, n);
        return;
    }
    // In order of identity, since the order of the children is that in which they were found.
    order *family = &s->scratch;
    family->count = 0;
    EACH_CHILD (sibling, n->parent) order_add(family, sibling);
    wfi_order_sort(family);
    for (int32_t i = 0; i < family->count; i++) evict_one(s, family->entries[i].node);
}

// Whether `n` needs `other` in order to show, or as its cover.
static bool relies_on(const node *n, const node *other) {
    for (; n; n = n->parent)
        if (n == other || (has_siblings(n) && n->parent == other->parent)) return true;
    return false;
}

static bool may_evict(const node *n, const entry *victim) {
    int by_rank = rank_compare(&n->keep, &victim->rank);
    return by_rank ? by_rank < 0 : n->cell.level > victim->node->cell.level;
}

// Content that has left its cell holds memory until it is deactivated. It is the first to go.
static bool expel_leavers(wf_streamer *s, int64_t bytes) {
    bool expelled = false;
    LIST_EACH (link, &s->deactivating) {
        content *leaving = LIST_ITEM(link, content, state);
        if (leaving->node || bytes <= 0) continue;
        bytes -= leaving->bytes;
        wfi_drop(s, leaving, true);
        expelled = true;
    }
    return expelled;
}

static int64_t bytes_of_leavers(const wf_streamer *s) {
    int64_t bytes = 0;
    LIST_EACH (link, &s->deactivating) {
        const content *leaving = LIST_ITEM(link, content, state);
        if (!leaving->node) bytes += leaving->bytes;
    }
    return bytes;
}

static bool evict_for(wf_streamer *s, const node *n, int64_t needed) {
    order *o = &s->victims;
    int64_t bytes = needed - bytes_of_leavers(s);
    if (!o->built) rank_victims(s);
    while (o->count && !o->entries[o->count - 1].node->resident.owner) o->count--;
    int32_t first = o->count;
    while (bytes > 0) {
        if (first == 0 || !may_evict(n, &o->entries[--first])) return false;
        if (!relies_on(n, o->entries[first].node)) bytes -= bytes_of(o->entries[first].node);
    }
    expel_leavers(s, needed);
    for (int32_t i = o->count; i-- > first;)
        if (!relies_on(n, o->entries[i].node)) evict(s, o->entries[i].node);
    return true;
}

static bool lacks_room(const node *n) {
    return n->waiting.owner && !n->reserved;
}

bool wfi_make_room(wf_streamer *s, node *n) {
    if (n->reserved || s->def.budget.memory_mb == INFINITY) return true;
    node *first = has_siblings(n) ? n->parent->first_child : n,
         *end = has_siblings(n) ? NULL : n->next_sibling;
    int64_t over = bytes_over_cap(s);
    for (const node *member = first; member != end; member = member->next_sibling)
        if (lacks_room(member)) over += member->info.bytes + member->info.shared_bytes;

    // Children cannot show before their parent's family can.
    bool useless = has_siblings(n) && has_siblings(n->parent) && n->parent->waiting.owner == &s->starved;
    bool fits = !useless && (over <= 0 || evict_for(s, n, over));
    for (node *member = first; member != end; member = member->next_sibling) {
        if (!lacks_room(member)) continue;
        if (fits)
            wfi_reserve(s, member);
        else if (member->waiting.owner == &s->queued)
            wfi_starve(s, member);
    }
    return fits;
}

bool wfi_evict_excess(wf_streamer *s) {
    bool evicted = expel_leavers(s, bytes_over_cap(s));
    if (bytes_over_cap(s) <= 0 || !s->resident.count) return evicted;
    rank_victims(s);
    for (int32_t i = s->victims.count; i-- > 0 && bytes_over_cap(s) > 0;)
        evict(s, s->victims.entries[i].node);
    return true;
}
