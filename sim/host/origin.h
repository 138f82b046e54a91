// The floating origin, its listeners, and what a shift costs.
#ifndef SIM_ORIGIN_H
#define SIM_ORIGIN_H

#include "host/context.h"
#include "wayfar/origin.h"

typedef struct floating_origin {
    host_context *context;
    wf_origin core;
    wf_listener *listeners;
    wf_vec3 *believed; // where each listener takes the origin to be
} floating_origin;

void sim_origin_init(floating_origin *o, host_context *context);
void sim_origin_free(floating_origin *o);

// Shifts the origin, and so many objects with it, if a position has come too far from it.
void sim_origin_follow(floating_origin *o, wf_vec3 position, int64_t objects);

#endif
