// A hash map from cells to numbers. A zeroed one is empty.
#ifndef SIM_CELL_MAP_H
#define SIM_CELL_MAP_H

#include "wayfar/grid.h"

typedef struct cell_entry {
    wf_cell cell;
    int64_t value;
    bool used;
} cell_entry;

typedef struct cell_map {
    cell_entry *entries;
    int32_t count, capacity;
} cell_map;

static inline bool same_cell(const wf_cell *a, const wf_cell *b) {
    return a->x == b->x && a->y == b->y && a->z == b->z && a->grid == b->grid && a->level == b->level &&
           a->promotion == b->promotion;
}

// The cell's value, or `absent`.
int64_t sim_map_get(const cell_map *map, wf_cell cell, int64_t absent);
void sim_map_set(cell_map *map, wf_cell cell, int64_t value);
// For counts. Those that have fallen to 0 are forgotten when the map is about to grow.
void sim_map_add(cell_map *map, wf_cell cell, int64_t change);
// Forgets the values below `least` if the map is about to grow, so that one of timestamps levels off.
void sim_map_expire(cell_map *map, int64_t least);
void sim_map_free(cell_map *map);

#endif
