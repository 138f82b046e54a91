// What a cell holds, in bytes and in activation steps: its objects, its terrain and its parts.
#ifndef SIM_CATALOG_H
#define SIM_CATALOG_H

#include "run/run.h"

// Steps come in this order: objects (one step for a proxy), terrain, then each part.
typedef struct manifest {
    const sim_cell *placed; // NULL if the partition has no such cell
    const sim_action *interior;
    int32_t object_steps, steps;
    bool has_terrain, has_surface;
    int64_t object_bytes, terrain_bytes;
    int64_t bytes; // all told, with the cell's overhead but not its assets
    int32_t part_steps[SIM_MAX_PARTS];
    int64_t part_bytes[SIM_MAX_PARTS];
} manifest;

// The streamer's grids: the partition's, and then one for each action, of which only interiors hold anything.
static inline int32_t open_grid_count(const sim_run_def *def) {
    return def->partition->grid_count * (def->partition->layer_count + 1);
}

wf_grid_def sim_streamer_grid(const sim_run_def *def, int32_t index);

// It has no steps if the cell holds nothing.
manifest sim_manifest(const sim_run_def *def, wf_cell cell);
void sim_describe(const sim_run_def *def, wf_cell cell, wf_cell_info *info);

// What a description's `user` says.
static inline int32_t placed_index(uint64_t user) {
    return (int32_t)(user >> 2) - 1;
}

static inline bool holds_terrain(uint64_t user) {
    return user >> 1 & 1;
}

static inline bool holds_surface(uint64_t user) {
    return user & 1;
}

#endif
