// Ranks cells, by the default key and then through the policies' hooks.
#ifndef WFI_CANDIDATES_H
#define WFI_CANDIDATES_H

#include "state.h"

// Who wants a cell.
typedef struct claim {
    source *source; // the nearest, or NULL if there is no source
    double distance_m, lead_s;
    int32_t priority; // the highest
} claim;

claim wfi_claim_on(const wf_streamer *s, const node *n);

// Fills in each entry's rank and source: for loading and activating, or for keeping at the memory cap.
void wfi_rank(wf_streamer *s, order *o, bool for_keeping);

bool wfi_policies_set_ranges(const wf_streamer *s);

// Asks the policies for the range of every cell that awaits one.
void wfi_set_ranges(wf_streamer *s);

#endif
