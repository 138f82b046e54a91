#include "scheduler/travel_heap.h"

void wfi_heap_init(travel_heap *heap, cell_table *table) {
    TABLE_ADD_STACK(table, heap->items, heap_item, heap->count);
    TABLE_ADD_COLUMN(table, heap->places, int32_t);
}

// Without branches, since in a heap the answer is a toss-up.
static bool goes_before(const heap_item *a, const heap_item *b) {
    return (a->tier < b->tier) | ((a->tier == b->tier) & (a->key_m < b->key_m));
}

static int32_t parent_of(int32_t at) {
    return (at - 1) / 2;
}

static void place(travel_heap *heap, int32_t at, const heap_item *item) {
    heap->items[at] = *item;
    heap->places[item->slot] = at + 1;
}

static int64_t least_bytes_at(const travel_heap *heap, int32_t at) {
    const heap_item *items = heap->items;
    int64_t bytes = items[at].hidden ? INT64_MAX : items[at].bytes;
    for (int32_t child = 2 * at + 1; child <= 2 * at + 2 && child < heap->count; child++)
        bytes = items[child].least_bytes < bytes ? items[child].least_bytes : bytes;
    return bytes;
}

// Mends least_bytes upwards from `at`. No item has moved above `highest`, so it may stop early there.
static void update_least_bytes(travel_heap *heap, int32_t at, int32_t highest) {
    heap_item *items = heap->items;
    for (;; at = parent_of(at)) {
        int64_t bytes = least_bytes_at(heap, at);
        if (at < highest && bytes == items[at].least_bytes) return;
        items[at].least_bytes = bytes;
        if (at == 0) return;
    }
}

// Puts an item in the hole at `start`, and moves it up or down to where it belongs.
static void sift(travel_heap *heap, int32_t start, const heap_item *item) {
    const heap_item *items = heap->items;
    int32_t at = start;
    for (; at > 0 && goes_before(item, &items[parent_of(at)]); at = parent_of(at))
        place(heap, at, &items[parent_of(at)]);
    for (int32_t child = 2 * at + 1; at >= start && child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count) child += goes_before(&items[child + 1], &items[child]);
        if (!goes_before(&items[child], item)) break;
        place(heap, at, &items[child]);
    }
    place(heap, at, item);
    update_least_bytes(heap, at > start ? at : start, at < start ? at : start);
}

void wfi_heap_put(travel_heap *heap, heap_item item) {
    int32_t at = heap->places[item.slot] ? heap->places[item.slot] - 1 : heap->count++;
    sift(heap, at, &item);
}

void wfi_heap_remove(travel_heap *heap, uint32_t slot_index) {
    int32_t at = heap->places[slot_index] - 1;
    if (at < 0) return;
    heap->places[slot_index] = 0;
    heap_item last = heap->items[--heap->count];
    if (heap->count) update_least_bytes(heap, parent_of(heap->count), heap->count);
    if (at < heap->count) sift(heap, at, &last);
}

// The first item that is sought at or below `at`, unless `best` goes before it. A raised key sinks within
// this subtree, so the search goes on where it was.
static const heap_item *find_first(travel_heap *heap, const heap_search *search, int32_t at,
                                   const heap_item *best) {
    const heap_item *item = &heap->items[at];
    for (;;) {
        if (item->least_bytes > search->most_bytes || goes_before(best, item)) return best;
        if (item->bytes > search->most_bytes || item->hidden) break;
        heap_item fresh = *item;
        fresh.key_m = search->fresh_key(search->user, item->slot);
        if (fresh.key_m <= item->key_m) return item;
        sift(heap, at, &fresh);
    }
    int32_t left = 2 * at + 1, right = left + 1;
    if (right >= heap->count) return left < heap->count ? find_first(heap, search, left, best) : best;
    // The earlier child is likelier to hold an item that cuts the other's search short.
    bool right_first = goes_before(&heap->items[right], &heap->items[left]);
    best = find_first(heap, search, left + right_first, best);
    return find_first(heap, search, right - right_first, best);
}

const heap_item *wfi_heap_first(travel_heap *heap, const heap_search *search) {
    assert(search->most_bytes < INT64_MAX);
    heap_item last = {.tier = search->last_tier, .key_m = search->last_key_m};
    const heap_item *first = heap->count ? find_first(heap, search, 0, &last) : &last;
    return first == &last ? NULL : first;
}

void wfi_heap_hide(travel_heap *heap, bool (*test)(const void *user, const heap_item *item),
                   const void *user) {
    heap->has_hidden = test != NULL;
    for (int32_t at = heap->count; at-- > 0;) {
        heap->items[at].hidden = test && test(user, &heap->items[at]);
        heap->items[at].least_bytes = least_bytes_at(heap, at);
    }
}

void wfi_heap_list(const travel_heap *heap, slot_set *slots) {
    for (int32_t i = 0; i < heap->count; i++) slot_set_add(slots, heap->items[i].slot);
}
