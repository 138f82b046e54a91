// The height of the ground, as the bases of a world's objects show it. It carries routes that state no
// height.
#ifndef SIM_RELIEF_H
#define SIM_RELIEF_H

#include "world/world.h"

typedef struct sim_relief {
    wf_vec3 corner;
    double step_m; // between heights; INFINITY if the ground is level
    int32_t columns, rows;
    double *heights_m;
} sim_relief;

sim_relief *sim_relief_create(const sim_world *world);
void sim_relief_destroy(sim_relief *relief);

// Beyond the world, the ground goes on as it is at the edge.
double sim_relief_height(const sim_relief *relief, double x, double y);

#endif
