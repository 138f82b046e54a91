// All that there is to see: objects in their cells, and the terrain. It never changes.
#ifndef SIM_SCENE_H
#define SIM_SCENE_H

#include "partition/partition.h"
#include "world/terrain.h"

typedef struct sim_scene {
    const sim_partition *partition;
    const sim_grid *grids;      // the policy's
    const sim_terrain *terrain; // may be NULL
    int32_t terrain_grid;
} sim_scene;

#endif
