// Performs the core's commands on the platform, and reports finished loads back.
#ifndef SIM_LOADS_H
#define SIM_LOADS_H

#include "host/store.h"

typedef struct loader {
    host_context *context;
    const catalog *catalog;
    store *store;
    ARRAY(struct load) loads;    // by ticket slot
    ARRAY(wf_ticket) for_assets; // loads whose own jobs are done
    int64_t active_steps;
    wf_cell costliest; // in this frame, if `costliest_ns` is above 0
    int64_t costliest_ns;
} loader;

void sim_loader_init(loader *ld, host_context *context, const catalog *contents, store *s);
void sim_loader_free(loader *ld);

// Delivers the jobs that the platform has ended.
void sim_loader_begin_frame(loader *ld);
void sim_loader_perform(loader *ld, const wf_command *command);
// Why a cell does not show.
sim_cause sim_loader_cause(const loader *ld, wf_cell cell);

#endif
