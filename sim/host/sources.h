// The sources: where each is along its route, and which of them stream.
#ifndef SIM_SOURCES_H
#define SIM_SOURCES_H

#include "host/context.h"

typedef struct source_set {
    host_context *context;
    struct source_state *states;
    sim_pose *poses;
    int32_t followed; // the source that the origin follows
} source_set;

// Adds the scenario's sources to the core.
void sim_sources_init(source_set *set, host_context *context);
void sim_sources_free(source_set *set);

void sim_source_switch(source_set *set, int32_t index, bool on);
// Moves them to the clock's route time. The camera stands at `cut_to` instead, unless that is NULL, and
// `cuts` makes its move a teleport.
void sim_sources_move(source_set *set, const wf_vec3 *cut_to, bool cuts);

// A yardstick that no game has: a policy that reads the routes ahead.
wf_policy sim_foresight(source_set *set);

#endif
