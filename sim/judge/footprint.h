// How much of a site's ground lies within a distance of the camera.
#ifndef SIM_FOOTPRINT_H
#define SIM_FOOTPRINT_H

#include "judge/eye.h"
#include "world/terrain.h"

// A site's ground on a flat map whose origin is under the camera. On a planet the map keeps areas true, and
// turns the ground within any distance into a disc; there a site must be narrow for its sides to stay
// straight.
typedef struct footprint {
    sim_outline outline;
    double area_m2, nearest_m, farthest_m; // distances are from the camera
    double height_m, stretch;              // distance^2 = height^2 + stretch * (distance on the map)^2
} footprint;

// On a planet, a site must be this many splits below a face to be flat enough for a footprint.
static inline bool is_curved(const wf_space *space, wf_site site) {
    enum { FLAT_DEPTH = 5 };
    return space->kind == WF_SPACE_SPHERE && site.scale > space->depth - FLAT_DEPTH && site.scale > 0;
}

footprint sim_footprint(const sim_terrain *terrain, const wf_space *space, wf_site site, const eye *e);
double sim_footprint_within(const footprint *f, double distance_m);

#endif
