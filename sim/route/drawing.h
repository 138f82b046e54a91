// What legs use to draw on from a route's end.
#ifndef SIM_DRAWING_H
#define SIM_DRAWING_H

#include "route/route.h"
#include "support/numeric.h"

void sim_route_append(sim_route *route, sim_sample sample);

// Refuses at once a leg that would pass the limit on samples.
static inline bool has_room(sim_route *route, double samples) {
    route->too_long |= route->count + samples > SIM_MAX_SAMPLES;
    return !route->too_long;
}

static inline sim_sample route_end(const sim_route *route) {
    return route->items[route->count - 1];
}

static inline void arrive(sim_route *route, wf_vec3 to, double after_s) {
    sim_route_append(route, (sim_sample){route_end(route).time_s + after_s, to, NAN, NAN});
}

static inline void travel(sim_route *route, wf_vec3 to, double speed_m_s) {
    arrive(route, to, length(minus(to, route_end(route).position)) / speed_m_s);
}

#endif
