#include "support/cell_map.h"

#include "support/allocation.h"
#include "support/random.h"

static cell_entry *place_of(const cell_map *map, const wf_cell *cell) {
    uint64_t kind = (uint64_t)cell->grid << 16 | (uint64_t)cell->level << 8 | cell->promotion;
    uint64_t at =
        scramble(scramble((uint64_t)cell->x + (kind << 32)) + (uint64_t)cell->y + ((uint64_t)cell->z << 32));
    for (;; at++) {
        cell_entry *entry = &map->entries[at & (uint64_t)(map->capacity - 1)];
        if (!entry->used || same_cell(&entry->cell, cell)) return entry;
    }
}

static bool is_full(const cell_map *map) {
    return map->count >= map->capacity / 2;
}

static void rebuild(cell_map *map, int64_t least) {
    cell_map fresh = {.capacity = 16};
    for (int32_t i = 0; i < map->capacity; i++)
        fresh.count += map->entries[i].used && map->entries[i].value >= least;
    while (fresh.capacity / 4 < fresh.count) fresh.capacity *= 2;
    fresh.entries = NEW(cell_entry, fresh.capacity);
    for (const cell_entry *entry = map->entries; map->capacity && entry < map->entries + map->capacity;
         entry++)
        if (entry->used && entry->value >= least) *place_of(&fresh, &entry->cell) = *entry;
    free(map->entries);
    *map = fresh;
}

int64_t sim_map_get(const cell_map *map, wf_cell cell, int64_t absent) {
    const cell_entry *entry = map->count ? place_of(map, &cell) : NULL;
    return entry && entry->used ? entry->value : absent;
}

void sim_map_set(cell_map *map, wf_cell cell, int64_t value) {
    sim_map_expire(map, INT64_MIN);
    cell_entry *entry = place_of(map, &cell);
    map->count += !entry->used;
    *entry = (cell_entry){cell, value, true};
}

void sim_map_add(cell_map *map, wf_cell cell, int64_t change) {
    sim_map_expire(map, 1);
    cell_entry *entry = place_of(map, &cell);
    map->count += !entry->used;
    *entry = (cell_entry){cell, entry->value + change, true};
}

void sim_map_expire(cell_map *map, int64_t least) {
    if (is_full(map)) rebuild(map, least);
}

void sim_map_free(cell_map *map) {
    free(map->entries);
    *map = (cell_map){0};
}
