// Memory that outlives its cell. A cache, a pool and the garbage are each a shelf: things are put on it, may
// be taken back, and are otherwise freed later, the oldest first. A zeroed shelf is empty.
#ifndef SIM_SHELF_H
#define SIM_SHELF_H

#include "support/allocation.h"
#include "support/cell_map.h"

typedef struct shelved {
    int64_t bytes; // negative once taken back
    int32_t objects;
} shelved;

typedef struct shelf {
    ARRAY(shelved) things;
    int32_t first;     // those before it are gone
    int64_t discarded; // how many have left the array, which keeps each thing's number fixed
    cell_map by_cell;
    int32_t count;
    int64_t bytes, objects;
} shelf;

// `cell` is NULL for something that need not be found again.
void sim_shelf_put(shelf *s, const wf_cell *cell, int64_t bytes, int32_t objects);
// Takes back what was put for this cell, if it is still there.
bool sim_shelf_take(shelf *s, wf_cell cell);
// False if the shelf is empty.
bool sim_shelf_take_oldest(shelf *s);
void sim_shelf_free(shelf *s);

#endif
