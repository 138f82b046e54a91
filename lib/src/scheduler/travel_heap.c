#include "scheduler/travel_heap.h"

void wfi_heap_init(travel_heap *heap, cell_table *table) {
    TABLE_ADD_COLUMN(table, heap->items, heap_item);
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
    assert(!isnan(item.key_m));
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

// The first such item at or below `at`, unless `best` goes before it.
static const heap_item *search(const travel_heap *heap, int32_t at, int64_t bytes, const heap_item *best) {
    if (at >= heap->count) return best;
    const heap_item *item = &heap->items[at];
    if (item->least_bytes > bytes || (best && !goes_before(item, best))) return best;
    if (item->bytes <= bytes && !item->hidden) return item;
    return search(heap, 2 * at + 2, bytes, search(heap, 2 * at + 1, bytes, best));
}

const heap_item *wfi_heap_first_within(const travel_heap *heap, int64_t bytes) {
    assert(bytes < INT64_MAX);
    return search(heap, 0, bytes, NULL);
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
