// The simulated game: it drives the core through one playthrough, and emits what happens. It measures
// nothing.
#ifndef SIM_HOST_H
#define SIM_HOST_H

#include "events/events.h"
#include "scenario/run_def.h"

typedef struct sim_host sim_host;

// `def` and `clock` must outlive it. Events may come before this returns.
sim_host *sim_host_create(const sim_run_def *def, const sim_clock *clock, sim_event_sink sink);
void sim_host_destroy(sim_host *host);

// NULL, or why it cannot go on.
const char *sim_host_error(const sim_host *host);

// A frame's first half: deliveries, actions and movement. True if an action calls for a loading screen.
bool sim_host_update(sim_host *host);
// Its second half: the core's commands, and the wait for the next frame. NULL if an error cut it short.
const sim_frame *sim_host_stream(sim_host *host);

// Whether a wait may end, and whether a stall should begin.
bool sim_host_is_settled(const sim_host *host);
bool sim_host_should_block(const sim_host *host);

#endif
