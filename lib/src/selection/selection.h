// Selection: which cells are wanted. Sources go in. Out come `wants` and `claims`, the two lists of changes.
#ifndef WFI_SELECTION_H
#define WFI_SELECTION_H

#include "selection/sources.h"

void wfi_selection_init(selection *sel, cell_table *table, const policy_hooks *hooks, int32_t max_sites);
void wfi_selection_free(selection *sel);

// After an error no want has changed, and a later tick catches up.
wf_status wfi_selection_tick(selection *sel, int64_t now_ns);

// Has every source look at a grid afresh at the next tick.
void wfi_selection_rescan(selection *sel, const grid *g);
// The same for a grid whose cells may have come, gone or moved.
void wfi_selection_edit_grid(selection *sel, const grid *g);
// Has the policies asked again for the range of an edited cell.
void wfi_selection_edit_cell(node *n);

claim_reader wfi_selection_claims(const selection *sel);

// Whether a source of the host's wants a cell on screen, and is nearer than this share of its range.
bool wfi_is_within_share_of_range(const node *n, double share);

// NULL, or the first broken rule.
const char *wfi_selection_validate(const selection *sel);

// For once `claims` has been handed on.
static inline void selection_clear_claims(selection *sel) {
    claim_changes *claims = &sel->claims;
    while (claims->cells.count) slot_set_pop(&claims->cells);
    claims->travel_m = 0;
    claims->all = claims->reshuffled = claims->claimant_ended = false;
}

static inline bool selection_uses(const node *n) {
    const cell_demand *cell = demand_of(n);
    if (cell->own.probes || cell->family.probes || cell->has_family || cell->touched.owner) return true;
    return n->info.exists && (cell->wanted.memory || (is_in_family(n) && demand_of(n->parent)->has_family));
}

// For a node that is about to be removed.
static inline void selection_forget(node *n) {
    list_remove(&demand_of(n)->unranged);
}

#endif
