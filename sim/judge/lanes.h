// A block of objects, laid out column by column, and the count of its missing ones in vector instructions.
#ifndef SIM_LANES_H
#define SIM_LANES_H

#include "judge/eye.h"
#include "world/world.h"

enum { LANES = 16 };

typedef struct lanes {
    double low[3][LANES], high[3][LANES], size_m[LANES];
    double proxyless_m[LANES]; // its size if it has no proxy, and otherwise 0
} lanes;

// Lanes past `count` get an object that is never in view.
void sim_lanes_fill(lanes *l, const sim_world *world, const int32_t *members, int32_t count);

// Of the objects under a proxy with this error, or under none. `expiry_m` is by the eye's odometer, and
// `late` is 0.
tally sim_lanes_missing(const lanes *l, const eye *e, double error_m);

#endif
