// The lifecycle: each cell's state, and the swaps between levels.
#ifndef WFI_LIFECYCLE_H
#define WFI_LIFECYCLE_H

#include "state.h"

// ---- states.c

void wfi_set_wanted(wf_streamer *s, node *n, wish wanted);

// Moves a cell as far towards what is wanted as it can go without the scheduler.
void wfi_reconcile(wf_streamer *s, node *n);

// Gives a queued or starved cell a ticket. False if memory ran out.
bool wfi_request(wf_streamer *s, node *n);
void wfi_starve(wf_streamer *s, node *n);
void wfi_reserve(wf_streamer *s, node *n);

// The last step of a content's deactivation has been issued.
void wfi_deactivated(wf_streamer *s, content *c);

// Shows the cell's newest active content if it is visible, and nothing otherwise.
void wfi_present(wf_streamer *s, node *n);

// Parts a content from its cell and sends it on its way out. An evicted one frees its memory at once.
void wfi_drop(wf_streamer *s, content *c, bool evicted);
// Drops all that a cell holds or has reserved.
void wfi_clear(wf_streamer *s, node *n, bool evicted);

// Ends lingering and back-off that have run out, and trims the cache.
void wfi_run_timers(wf_streamer *s);
void wfi_trim_cache(wf_streamer *s);

// The content that could show.
static inline content *ready_content(const wf_streamer *s, const node *n) {
    return is_in(n->current, &s->active) ? n->current : n->old;
}

// ---- invalidate.c

// Reloads the cells whose content an edit overtook on its way, once that has arrived.
void wfi_reload_overtaken(wf_streamer *s);

// ---- cover.c

// Something that the cover rule reads has changed.
void wfi_cover_touch(wf_streamer *s, node *n);
// Shows and hides all that the rule allows.
void wfi_cover(wf_streamer *s);

// For the two kinds of swap. Each of the first two holds the cell for another look if it says no.
bool wfi_host_allows(wf_streamer *s, node *n, bool show);
bool wfi_is_warm(wf_streamer *s, node *n);
void wfi_set_visible(wf_streamer *s, node *n, bool visible);

// ---- overlay.c

void wfi_overlay_show(wf_streamer *s, node *n);
void wfi_overlay_hide(wf_streamer *s, node *n);

// ---- replace.c

void wfi_replace(wf_streamer *s, node *root);

#endif
