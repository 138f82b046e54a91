// Overlay swaps: the cover rule applied to each cell.
#include "lifecycle/lifecycle.h"

// A starved cell is not waited for: it may be waiting for this very memory.
static bool is_stand_in(const wf_streamer *s, const node *n) {
    return n->wanted.screen && n->info.exists && (n->shown || n->waiting.owner != &s->starved);
}

static bool awaits_finer(const wf_streamer *s, const node *n) {
    EACH_CHILD (child, n)
        if (is_stand_in(s, child) ? !child->shown : awaits_finer(s, child)) return true;
    return false;
}

void wfi_overlay_show(wf_streamer *s, node *n) {
    if (ready_content(s, n) && (n->shown || wfi_host_allows(s, n, true))) wfi_set_visible(s, n, true);
}

void wfi_overlay_hide(wf_streamer *s, node *n) {
    const node *coarser = n->parent;
    while (coarser && !is_stand_in(s, coarser)) coarser = coarser->parent;
    if (coarser ? !coarser->shown : awaits_finer(s, n)) {
        list_move(&s->cover_held, &n->cover);
    } else if ((!coarser || wfi_is_warm(s, n)) && wfi_host_allows(s, n, false)) {
        wfi_set_visible(s, n, false);
    }
}
