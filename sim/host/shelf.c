#include "host/shelf.h"

#include <string.h>

// Takes a thing off by its index. False if it has gone already.
static bool take(shelf *s, int64_t index) {
    if (index < s->first || s->things.items[index].bytes < 0) return false;
    shelved *thing = &s->things.items[index];
    s->count--;
    s->bytes -= thing->bytes;
    s->objects -= thing->objects;
    thing->bytes = -1;
    while (s->first < s->things.count && s->things.items[s->first].bytes < 0) s->first++;
    return true;
}

void sim_shelf_put(shelf *s, const wf_cell *cell, int64_t bytes, int32_t objects) {
    if (cell) sim_shelf_take(s, *cell);
    if (s->first > s->things.count / 2) {
        s->things.count -= s->first;
        memmove(s->things.items, s->things.items + s->first, (size_t)s->things.count * sizeof(shelved));
        s->discarded += s->first;
        s->first = 0;
    }
    if (cell) {
        sim_map_expire(&s->by_cell, s->discarded + s->first);
        sim_map_set(&s->by_cell, *cell, s->discarded + s->things.count);
    }
    APPEND(s->things) = (shelved){bytes, objects};
    s->count++;
    s->bytes += bytes;
    s->objects += objects;
}

bool sim_shelf_take(shelf *s, wf_cell cell) {
    return take(s, sim_map_get(&s->by_cell, cell, -1) - s->discarded);
}

bool sim_shelf_take_oldest(shelf *s) {
    return s->count && take(s, s->first);
}

void sim_shelf_free(shelf *s) {
    free(s->things.items);
    sim_map_free(&s->by_cell);
}
