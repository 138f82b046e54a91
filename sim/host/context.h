// What every part of the host works with: the scenario, the clock, the core, the main thread and the stream.
#ifndef SIM_CONTEXT_H
#define SIM_CONTEXT_H

#include "events/events.h"
#include "scenario/run_def.h"

typedef struct host_context {
    const sim_run_def *def;
    const sim_clock *clock;
    wf_streamer *streamer;
    sim_event_sink sink;
    const char *error;           // the first, or NULL
    int64_t spent_ns[SIM_COSTS]; // of the main thread, in this frame
} host_context;

// `streamer` stays NULL, and `error` is set, if the core refuses `core`.
void sim_context_init(host_context *c, const sim_run_def *def, const sim_clock *clock, sim_event_sink sink,
                      const wf_streamer_def *core);
void sim_context_free(host_context *c);
void sim_context_begin_frame(host_context *c);

// Keeps the first error. NULL and WF_OK are none.
void sim_fail(host_context *c, const char *error);
static inline void sim_check(host_context *c, wf_status status) {
    if (status != WF_OK) sim_fail(c, wf_status_text(status));
}

// Does main-thread work, and returns how long it took.
int64_t sim_spend(host_context *c, sim_cost on, int64_t cost_ns);

static inline void sim_emit(const host_context *c, sim_event event) {
    c->sink.take(c->sink.self, c->clock, &event);
}

static inline double route_time_s(const host_context *c) {
    return (double)c->clock->route_ns / 1e9;
}

#endif
