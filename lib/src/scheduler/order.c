#include "scheduler/order.h"

void wfi_order_init(order *o, cell_table *table, bool worst_first) {
    o->worst_first = worst_first;
    TABLE_ADD_STACK(table, o->cells, ranked_cell, o->count);
}

// From both ends at once, since each step waits on memory.
void wfi_order_append_list(order *o, const list *cells, size_t link_offset) {
    list_link *ahead = cells->ends.next, *behind = cells->ends.previous;
    for (int32_t first = o->count, last = first + cells->count - 1; first <= last; first++, last--) {
        o->cells[first].node = (node *)(void *)((char *)ahead - link_offset);
        o->cells[last].node = (node *)(void *)((char *)behind - link_offset);
        ahead = ahead->next;
        behind = behind->previous;
    }
    o->count += cells->count;
}

static bool goes_before(const order *o, const ranked_cell *a, const ranked_cell *b) {
    return is_better(a, b) != o->worst_first;
}

static void sift_down(order *o, int32_t at) {
    ranked_cell *cells = o->cells, moving = cells[at];
    for (int32_t child = 2 * at + 1; child < o->count; at = child, child = 2 * at + 1) {
        if (child + 1 < o->count && goes_before(o, &cells[child + 1], &cells[child])) child++;
        if (!goes_before(o, &cells[child], &moving)) break;
        cells[at] = cells[child];
    }
    cells[at] = moving;
}

void wfi_order_heapify(order *o) {
    for (int32_t i = o->count / 2; i-- > 0;) sift_down(o, i);
}

void wfi_order_push(order *o, const ranked_cell *cell) {
    int32_t at = o->count++;
    for (; at > 0 && goes_before(o, cell, &o->cells[(at - 1) / 2]); at = (at - 1) / 2)
        o->cells[at] = o->cells[(at - 1) / 2];
    o->cells[at] = *cell;
}

ranked_cell wfi_order_pop(order *o) {
    assert(o->count > 0);
    ranked_cell first = o->cells[0];
    if (--o->count) {
        o->cells[0] = o->cells[o->count];
        sift_down(o, 0);
    }
    return first;
}
