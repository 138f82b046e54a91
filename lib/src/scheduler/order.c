#include "scheduler/order.h"

enum { ORDERS = 4, FEW = 24 };

static order *order_at(wf_streamer *s, int index) {
    order *all[ORDERS] = {&s->load_order, &s->activation_order, &s->victims, &s->scratch};
    return all[index];
}

bool wfi_orders_reserve(wf_streamer *s, int32_t nodes) {
    for (int i = 0; i < ORDERS; i++) {
        order *o = order_at(s, i);
        entry *entries = wfi_grow(&s->heap, o->entries, &o->capacity, nodes, sizeof(entry));
        if (!entries) return false;
        o->entries = entries;
    }
    return true;
}

void wfi_orders_free(wf_streamer *s) {
    for (int i = 0; i < ORDERS; i++)
        wfi_release(&s->heap, order_at(s, i)->entries, (size_t)order_at(s, i)->capacity * sizeof(entry));
}

static bool goes_before(const entry *first, const entry *second) {
    int by_rank = rank_compare(&first->rank, &second->rank);
    if (by_rank) return by_rank < 0;
    const wf_cell *a = &first->node->cell, *b = &second->node->cell;
    if (a->level != b->level) return a->level > b->level;
    if (a->grid != b->grid) return a->grid < b->grid;
    if (a->promotion != b->promotion) return a->promotion < b->promotion;
    if (a->x != b->x) return a->x < b->x;
    return a->y != b->y ? a->y < b->y : a->z < b->z;
}

static void sift_down(entry *entries, int32_t count, int32_t at) {
    entry moving = entries[at];
    for (int32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && goes_before(&entries[child + 1], &entries[child])) child++;
        if (!goes_before(&entries[child], &moving)) break;
        entries[at] = entries[child];
    }
    entries[at] = moving;
}

void wfi_order_heapify(order *o) {
    for (int32_t i = o->count / 2; i-- > 0;) sift_down(o->entries, o->count, i);
}

// The first entry ends up just past the heap's end.
void wfi_order_pop(order *o) {
    entry first = o->entries[0];
    o->entries[0] = o->entries[--o->count];
    sift_down(o->entries, o->count, 0);
    o->entries[o->count] = first;
}

static void insertion_sort(entry *entries, int32_t count) {
    for (int32_t i = 1; i < count; i++) {
        entry moving = entries[i];
        int32_t at = i;
        for (; at > 0 && goes_before(&moving, &entries[at - 1]); at--) entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

// A heapsort, since qsort may allocate.
void wfi_order_sort(order *o) {
    int32_t count = o->count;
    if (count <= FEW) {
        insertion_sort(o->entries, count);
        return;
    }
    wfi_order_heapify(o);
    while (o->count > 1) wfi_order_pop(o);
    o->count = count;
    for (int32_t i = 0, j = count - 1; i < j; i++, j--) {
        entry swapped = o->entries[i];
        o->entries[i] = o->entries[j];
        o->entries[j] = swapped;
    }
}
