// Whether all the terrain within full_within_m shows in full detail: its surface, and the voxels under it.
#ifndef SIM_FOOTING_H
#define SIM_FOOTING_H

#include "judge/eye.h"
#include "support/cell_map.h"
#include "world/terrain.h"

typedef struct footing {
    const sim_terrain *terrain;
    const wf_space *space;
    const eye *eye;
    int32_t top_scale; // of the widest sites that are counted
    cell_map shown;    // for each site, how many level 0 cells show within it
    readiness readiness;
    wf_site lacking; // while unready, a level 0 site that is to blame
} footing;

footing sim_footing_create(const sim_terrain *terrain, const wf_space *space, const eye *e);
void sim_footing_free(footing *f);

// For each show and each hide of a level 0 cell that holds terrain.
void sim_footing_flip(footing *f, wf_cell cell, bool shows);
bool sim_footing_unready(footing *f);

#endif
