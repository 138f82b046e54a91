// Judges terrain by area, in patches, so that the size of cells cannot change its score.
#ifndef SIM_GROUND_H
#define SIM_GROUND_H

#include "judge/eye.h"
#include "world/terrain.h"

typedef struct ground_judge ground_judge;

// `grid` is the one that holds the terrain, and `index` its number.
ground_judge *sim_ground_create(const sim_terrain *terrain, const wf_grid_def *grid, int32_t index,
                                const eye *e);
void sim_ground_destroy(ground_judge *judge);

// As for objects. Only cells that hold the surface are passed.
void sim_ground_flip(ground_judge *judge, wf_cell cell);
void sim_ground_want(ground_judge *judge, wf_cell cell, bool wanted);
void sim_ground_settle(ground_judge *judge, const reporter *out);
tally sim_ground_missing(ground_judge *judge, const reporter *out);

#endif
