// The cover rule: nothing is drawn twice, and content is not hidden before a wanted stand-in can show.
// This file runs the pass and its holds. overlay.c and replace.c decide.
#include "cells.h"
#include "lifecycle/lifecycle.h"
#include "scheduler/order.h"

void wfi_cover_touch(wf_streamer *s, node *n) {
    s->cover_due = true;
    if (n->grid->def.swap == WF_SWAP_REPLACE) {
        // A tree is decided from its root, along the paths that changed.
        for (; n->parent; n = n->parent) {
            if (n->on_dirty_path) return;
            n->on_dirty_path = true;
        }
        n->on_dirty_path = true;
    }
    list_move(&s->cover_dirty, &n->cover);
}

bool wfi_host_allows(wf_streamer *s, node *n, bool show) {
    if (!s->def.allow) return true;
    // One answer holds for the frame, or a swap could be agreed to and then half refused.
    if (n->asked_frame[show] != s->frame) {
        n->asked_frame[show] = s->frame;
        n->allowed[show] = s->def.allow(s->def.user, n->cell, n->info.user, show);
    }
    if (n->allowed[show]) return true;
    list_move(&s->cover_held, &n->cover);
    return false;
}

bool wfi_is_warm(wf_streamer *s, node *n) {
    if (!n->hold_seen || n->hold_seen < s->frame - 1) n->hold_start = s->frame;
    n->hold_seen = s->frame;
    if (s->frame - n->hold_start >= n->grid->def.warmup_frames) return true;
    list_move(&s->cover_held, &n->cover);
    return false;
}

void wfi_set_visible(wf_streamer *s, node *n, bool visible) {
    n->visible = visible;
    if (n->shown == (visible ? ready_content(s, n) : NULL)) return;
    if (!visible) n->hidden_frame = s->frame;
    order_add(&s->scratch, n);
}

static void present_changes(wf_streamer *s) {
    wfi_order_sort(&s->scratch);
    for (int32_t i = 0; i < s->scratch.count; i++) wfi_present(s, s->scratch.entries[i].node);
    s->scratch.count = 0;
}

void wfi_cover(wf_streamer *s) {
    // Touching a cell can take its root out of this list too.
    while (s->cover_held.count) {
        node *n = LIST_FIRST(&s->cover_held, node, cover);
        list_remove(&n->cover);
        wfi_cover_touch(s, n);
    }
    s->cover_due = false;
    s->scratch.count = 0;

    // Under overlay, showing goes first, so that hiding can count on it.
    list leaving;
    list_init(&leaving);
    LIST_EACH (link, &s->cover_dirty) {
        node *n = LIST_ITEM(link, node, cover);
        list_remove(link);
        if (!n->wanted.memory) cell_loosen(s, n);
        if (n->grid->def.swap == WF_SWAP_REPLACE)
            wfi_replace(s, n);
        else if (n->wanted.screen)
            wfi_overlay_show(s, n);
        else if (n->shown)
            list_move(&leaving, link);
    }
    present_changes(s);
    LIST_EACH (link, &leaving) {
        list_remove(link);
        wfi_overlay_hide(s, LIST_ITEM(link, node, cover));
    }
    present_changes(s);
}
