// Replace swaps: the cover rule applied to sets of siblings. What shows is a cut through each tree. A cell
// is split if the cut passes below it, covered if its whole site can be drawn, and exposed if every cell
// above it is split.
#include "cells.h"
#include "lifecycle/lifecycle.h"

static bool may_hide_all(wf_streamer *s, node *n) {
    if (n->shown) return wfi_host_allows(s, n, false);
    if (!n->shown_below) return true;
    EACH_CHILD (child, n)
        if (!may_hide_all(s, child)) return false;
    return true;
}

static bool may_show_cut(wf_streamer *s, node *n, bool split) {
    if (!split) return !n->info.exists || wfi_host_allows(s, n, true);
    EACH_CHILD (child, n)
        if (!may_show_cut(s, child, child->split)) return false;
    return true;
}

// A gap among the children is not left open for a warm-up.
static bool may_swap(wf_streamer *s, node *n, bool split, bool children_cover) {
    if (!n->shown && !n->shown_below) return true;
    if (!split && children_cover && n->info.exists && !wfi_is_warm(s, n)) return false;
    return !s->def.allow || (may_show_cut(s, n, split) && may_hide_all(s, n));
}

static void decide(wf_streamer *s, node *n) {
    bool children_cover = true, any_child = false;
    EACH_CHILD (child, n) {
        if (child->on_dirty_path) decide(s, child);
        children_cover &= child->covered;
        any_child |= child->info.exists || child->split;
    }
    // An empty cell is ready, unless its parent would hide before the wanted content under it can show.
    bool drawn_already = n->parent && n->parent->exposed && n->parent->split;
    bool ready =
        n->info.exists ? ready_content(s, n) != NULL : !n->below.screen || children_cover || drawn_already;
    // A cell with nothing under it is the finest that there is, and stays.
    children_cover &= any_child;
    bool can_merge = n->info.exists ? ready : n->wanted.screen && !n->below.screen;

    bool split = (n->below.screen && children_cover) || (n->split && n->shown_below && !can_merge);
    if (split != n->split && !may_swap(s, n, split, children_cover)) split = n->split;
    n->split = split;
    n->covered = split ? children_cover : ready;
}

static void expose(wf_streamer *s, node *n, bool exposed) {
    if (!n->on_dirty_path && exposed == n->exposed) return;
    if (!n->wanted.memory || !n->info.exists) cell_loosen(s, n);
    n->on_dirty_path = false;
    n->exposed = exposed;
    wfi_set_visible(s, n,
                    exposed && !n->split && ready_content(s, n) && (n->shown || wfi_host_allows(s, n, true)));
    EACH_CHILD (child, n) expose(s, child, exposed && n->split);
}

void wfi_replace(wf_streamer *s, node *root) {
    decide(s, root);
    expose(s, root, root->wanted.screen || !may_hide_all(s, root));
}
