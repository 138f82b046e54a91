// The lifecycle: each cell's state, the swaps between levels, and edits. Changes in what is wanted go in. Out
// come commands, and the list `changes`. It does nothing that a budget limits until the scheduler says so.
#ifndef WFI_LIFECYCLE_H
#define WFI_LIFECYCLE_H

#include "lifecycle/cover.h"
#include "lifecycle/states.h"

void wfi_lifecycle_init(lifecycle *life, cell_table *table, const wf_streamer_def *host);
void wfi_lifecycle_free(lifecycle *life);
void wfi_lifecycle_set_budget(lifecycle *life, const wf_budget *budget);

// Makes ready for the grid that the table will add next. False if memory ran out.
bool wfi_lifecycle_prepare_grid(lifecycle *life, const wf_grid_def *def);

// Comes before a frame's wfi_set_wanted.
static inline void lifecycle_begin_frame(lifecycle *life, int64_t now_ns) {
    life->now_ns = now_ns;
    life->frame++;
}

// Comes after them, and takes up what was waiting for time to pass.
void wfi_lifecycle_resume(lifecycle *life);

static inline bool lifecycle_uses(const node *n) {
    const cell_state *cell = state_of(n);
    return cell->resident.owner || cell->waiting.owner || cell->cover.link.owner || cell->cover.on_dirty_path;
}

// ---- Edits. Each has the cell described anew.

// Its content becomes outdated, and loads again if `reloads`.
void wfi_invalidate_cell(lifecycle *life, node *n, bool reloads);
// Its content goes at once.
void wfi_reset_cell(lifecycle *life, node *n);
// Takes the first cell from the line of those that are to reload.
node *wfi_take_reload(lifecycle *life);

// ---- Commands

static inline bool has_due_command(const lifecycle *life) {
    return life->flips.count | life->cancelled.count | life->evicting.count | life->unloading.count |
           life->requested.count | life->forced.count;
}

// The next of the commands that are already decided, and that no budget holds back.
bool wfi_next_due_command(lifecycle *life, wf_command *command);

// Each issues that many steps.
void wfi_activate(lifecycle *life, content *c, int32_t steps, wf_command *command);
void wfi_deactivate(lifecycle *life, content *c, int32_t steps, wf_command *command);

// As wf_force.
wf_status wfi_force(lifecycle *life, wf_ticket ticket);

// ---- Questions

// As wf_why, for a known cell.
wf_reason wfi_why(const lifecycle *life, const node *n, wf_ticket *ticket);

// Whether the test holds for any cell that is queued, retrying, loading or activating.
bool wfi_any_pending(const lifecycle *life, bool (*test)(const void *user, const node *n), const void *user);

#endif
