// Edits and resets: cells are described anew, and their content is replaced.
#include "cells.h"
#include "lifecycle/lifecycle.h"
#include "scheduler/candidates.h"
#include "scheduler/order.h"
#include "selection/selection.h"

static void describe_again(wf_streamer *s, node *n) {
    bool existed = n->info.exists;
    uint64_t user = n->info.user;
    n->info = wfi_cell_describe(s, n->grid, n->cell);
    n->has_range = false;
    n->range_m = n->grid->def.levels[n->cell.level].range_m;
    n->failures = 0;
    n->retry_ns = 0;
    if (existed == n->info.exists) return;
    wfi_cover_touch(s, n);
    if (!s->def.wanted || !n->wanted.memory) return;
    if (existed)
        s->def.wanted(s->def.user, n->cell, user, false, false);
    else
        s->def.wanted(s->def.user, n->cell, n->info.user, true, n->wanted.screen);
}

static void outdate(wf_streamer *s, content *c) {
    s->outdated += !c->outdated;
    c->outdated = true;
}

// Whether the current content is loading, or is about to show.
static bool is_on_its_way(const wf_streamer *s, const node *n) {
    const content *c = n->current;
    if (is_in(c, &s->requested) || is_in(c, &s->loading)) return true;
    bool children_show = n->grid->def.swap == WF_SWAP_REPLACE && n->shown_below && n->below.screen;
    return n->wanted.screen && !c->shown && !(is_in(c, &s->active) && children_show);
}

// Content on its way arrives first. Were it dropped, a stream of edits would let no load end.
static void reload(wf_streamer *s, node *n) {
    content *c = n->current;
    if (!c) return;
    outdate(s, c);
    if (is_on_its_way(s, n)) {
        list_move(&s->overtaken, &n->edit);
        return;
    }
    if (c->shown) {
        n->old = c;
        n->current = NULL;
        // Only content that is current lingers.
        list_remove(&n->idle);
    } else {
        wfi_drop(s, c, false);
    }
    list_move(&s->reloads, &n->edit);
}

void wfi_reload_overtaken(wf_streamer *s) {
    LIST_EACH (link, &s->overtaken) {
        node *n = LIST_ITEM(link, node, edit);
        reload(s, n);
        wfi_reconcile(s, n);
    }
}

// Lists the grid's cells that touch a box, or all of them, and has the sources look at the grid afresh.
static order *cells_in(wf_streamer *s, const grid *g, const wf_box *local) {
    order *found = &s->scratch;
    found->count = 0;
    LIST_EACH (link, &s->known) {
        node *n = LIST_ITEM(link, node, known);
        if (n->grid != g) continue;
        // Selection lists each family again, with any new member.
        if (n->has_family) list_move(&s->touched, &n->touched);
        EACH_CHILD (child, n)
            if (n->has_family) list_move(&s->touched, &child->touched);
        n->has_family = false;
        if (!local || wfi_site_touches(&g->def.space, node_site(n), local)) order_add(found, n);
    }
    wfi_scans_restart(s, g);
    s->room_may_differ = true;
    orders_expire(s);
    return found;
}

wf_status wf_invalidate(wf_streamer *s, int32_t index, wf_box box, int32_t reload_levels) {
    if (index < 0 || index >= s->grid_count || !is_position(box.low) || !is_position(box.high) ||
        box.low.x > box.high.x || box.low.y > box.high.y || box.low.z > box.high.z)
        return WF_INVALID;
    wf_box local = wf_space_box(&s->grids[index]->def.space, box);
    order *touched = cells_in(s, s->grids[index], &local);
    wfi_rank(s, touched, false);
    wfi_order_sort(touched);
    for (int32_t i = 0; i < touched->count; i++) {
        node *n = touched->entries[i].node;
        describe_again(s, n);
        if (!n->info.exists || (!n->current && !n->old))
            wfi_clear(s, n, false);
        else if (n->cell.level < reload_levels)
            reload(s, n);
        else if (n->current)
            outdate(s, n->current);
        wfi_reconcile(s, n);
    }
    return WF_OK;
}

wf_status wf_grid_reset(wf_streamer *s, int32_t index) {
    if (index < 0 || index >= s->grid_count) return WF_INVALID;
    order *all = cells_in(s, s->grids[index], NULL);
    wfi_order_sort(all);
    for (int32_t i = 0; i < all->count; i++) {
        node *n = all->entries[i].node;
        n->excused_frame = s->frame;
        describe_again(s, n);
        wfi_clear(s, n, false);
    }
    return WF_OK;
}
