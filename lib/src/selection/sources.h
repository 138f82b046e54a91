// The host's sources and the predicted ones, and how their movement becomes travel.
#ifndef WFI_SOURCES_H
#define WFI_SOURCES_H

#include "selection/types.h"

// Whether a source may be added.
wf_status wfi_source_check(const selection *sel, const wf_source_def *def, wf_vec3 position);
// Adds one that may be. NULL if memory ran out.
const claimant *wfi_source_add(selection *sel, const wf_source_def *def, wf_vec3 position, wf_source *id);

// The index of the next source will be below this.
static inline int32_t next_claimant_limit(const selection *sel) {
    return sel->sources.used + sel->sources.spare + 1;
}

// Each has the contract of the public function of its name.
wf_status wfi_source_remove(selection *sel, wf_source id);
wf_status wfi_source_set(selection *sel, wf_source id, const wf_source_def *def);
wf_status wfi_source_move(selection *sel, wf_source id, wf_vec3 position, bool teleported);
wf_status wfi_source_face(selection *sel, wf_source id, wf_vec3 direction);

// Brings every pose up to date, has the policies predict, and wakes the probes that travel may have changed.
wf_status wfi_sources_update(selection *sel, int64_t elapsed_ns);

#endif
