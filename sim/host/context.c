#include "host/context.h"

#include <assert.h>

// Keeps a frame's sum of costs from overflowing.
static const int64_t most_spent_ns = INT64_C(1000000000000000000);

void sim_context_init(host_context *c, const sim_run_def *def, const sim_clock *clock, sim_event_sink sink,
                      const wf_streamer_def *core) {
    *c = (host_context){.def = def, .clock = clock, .sink = sink};
    sim_check(c, wf_create(core, &c->streamer));
}

void sim_context_free(host_context *c) {
    wf_destroy(c->streamer);
}

void sim_context_begin_frame(host_context *c) {
    for (int on = 0; on < SIM_COSTS; on++) c->spent_ns[on] = 0;
}

void sim_fail(host_context *c, const char *error) {
    if (!c->error) c->error = error;
}

int64_t sim_spend(host_context *c, sim_cost on, int64_t cost_ns) {
    assert(on < SIM_COSTS);
    if (cost_ns == 0) return 0;
    int64_t spent_ns = c->def->platform.spend(c->def->platform.self, cost_ns);
    c->spent_ns[on] += spent_ns;
    if (c->spent_ns[on] > most_spent_ns) c->spent_ns[on] = most_spent_ns;
    return spent_ns;
}
