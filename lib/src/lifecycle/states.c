// unloaded -> queued -> loading -> loaded -> activating -> active, and back through deactivating.
#include "cells.h"
#include "lifecycle/lifecycle.h"

static void stop_waiting(wf_streamer *s, node *n) {
    if (n->waiting.owner == &s->starved) n->excused_frame = s->frame;
    s->starved_bytes -= n->starved_bytes;
    n->starved_bytes = 0;
    n->backlog_number = 0;
    list_remove(&n->waiting);
    if (n->edit.owner == &s->reloads) list_remove(&n->edit);
}

static void stop_idling(wf_streamer *s, node *n) {
    s->cached_bytes -= n->cached_bytes;
    n->cached_bytes = 0;
    list_remove(&n->idle);
}

static void unreserve(wf_streamer *s, node *n) {
    s->reserved_bytes -= n->reserved_bytes;
    n->reserved_bytes = 0;
    n->reserved = false;
}

void wfi_reserve(wf_streamer *s, node *n) {
    n->reserved = true;
    n->reserved_bytes = n->info.bytes;
    s->reserved_bytes += n->reserved_bytes;
    if (n->waiting.owner == &s->starved) stop_waiting(s, n);
    wfi_reconcile(s, n);
}

void wfi_starve(wf_streamer *s, node *n) {
    if (n->waiting.owner == &s->starved) return;
    list_move(&s->starved, &n->waiting);
    n->starved_bytes = n->info.bytes;
    s->starved_bytes += n->starved_bytes;
    // What was held for this cell's sake can go.
    s->cover_due |= s->cover_held.count > 0;
}

static void set_shown(wf_streamer *s, node *n, content *c) {
    if (n->shown == c) return;
    int32_t change = (c != NULL) - (n->shown != NULL);
    s->shown += change;
    for (node *above = n->parent; above; above = above->parent) above->shown_below += change;
    content *flipped[] = {c, n->shown};
    for (int i = 0; i < 2; i++) {
        if (!flipped[i]) continue;
        flipped[i]->shown = flipped[i] == c;
        list_move(&s->flips, &flipped[i]->flip);
    }
    n->shown = c;
}

static void release(wf_streamer *s, content *c, list *next) {
    s->held_bytes -= c->bytes;
    s->room_may_differ = true;
    list_move(next, &c->state);
}

void wfi_drop(wf_streamer *s, content *c, bool evicted) {
    node *n = c->node;
    if (n) {
        if (c->shown) {
            n->lost_frame = s->frame;
            set_shown(s, n, NULL);
        }
        if (c->steps_done == c->steps) wfi_cover_touch(s, n);
        if (n->current == c) {
            n->current = NULL;
            stop_idling(s, n);
            list_remove(&n->edit);
        }
        if (n->old == c) n->old = NULL;
        s->outdated -= c->outdated;
        c->node = NULL;
    }
    c->evicted = evicted;
    if (is_in(c, &s->requested)) {
        // The host has not heard of it.
        release(s, c, &s->cancelled);
        list_remove(&c->state);
        wfi_pool_give(&s->contents, c);
    } else if (is_in(c, &s->loading)) {
        release(s, c, &s->cancelled);
    } else if (!c->steps_done || evicted) {
        release(s, c, c->steps_done ? &s->expelled : &s->unloading);
    } else {
        list_move(&s->deactivating, &c->state);
    }
}

void wfi_clear(wf_streamer *s, node *n, bool evicted) {
    if (n->current) wfi_drop(s, n->current, evicted);
    if (n->old) wfi_drop(s, n->old, evicted);
    unreserve(s, n);
    stop_waiting(s, n);
    wfi_reconcile(s, n);
}

static void reconcile_content(wf_streamer *s, node *n, content *c) {
    if (is_in(c, &s->requested) || is_in(c, &s->loading)) {
        if (!n->wanted.memory) wfi_drop(s, c, false);
        return;
    }
    bool was_active = is_in(c, &s->active);
    if (n->wanted.screen || c->shown) {
        if (c->steps_done == c->steps) {
            list_move(&s->active, &c->state);
        } else if (!is_in(c, &s->forced) && !is_in(c, &s->activating)) {
            list_move(&s->activating, &c->state);
            s->activation_order.built = false;
        }
    } else {
        list_move(c->steps_done ? &s->deactivating : &s->loaded, &c->state);
    }
    if (was_active != is_in(c, &s->active)) wfi_cover_touch(s, n);
    if (!is_in(c, &s->loaded) || n->wanted.memory || n->idle.owner) return;
    if (s->cache_bytes == 0 || c->outdated) {
        wfi_drop(s, c, false);
        return;
    }
    list_move(&s->cached, &n->idle);
    n->cached_bytes = c->bytes ? c->bytes : 1; // or weightless cells would stay for ever
    s->cached_bytes += n->cached_bytes;
}

void wfi_reconcile(wf_streamer *s, node *n) {
    if (n->current) reconcile_content(s, n, n->current);
    if (n->current || !n->wanted.memory || !n->info.exists) {
        stop_waiting(s, n);
        unreserve(s, n);
    } else if (n->retry_ns > s->now_ns) {
        // One that is retrying keeps its place, as wfi_run_timers is walking that list.
        if (n->waiting.owner == &s->starved) stop_waiting(s, n);
        list_move(&s->retrying, &n->waiting);
        if (n->retry_ns < s->next_retry_ns) s->next_retry_ns = n->retry_ns;
    } else if (n->waiting.owner != &s->starved) {
        list_move(&s->queued, &n->waiting);
    }
    if (n->current || n->old || n->reserved) {
        list_move(&s->resident, &n->resident);
    } else {
        list_remove(&n->resident);
        if (!n->waiting.owner) cell_loosen(s, n);
    }
}

void wfi_set_wanted(wf_streamer *s, node *n, wish wanted) {
    wish before = n->wanted;
    n->wanted = wanted;
    s->room_may_differ = true;
    if (wanted.memory) {
        stop_idling(s, n);
    } else if (before.memory) {
        n->unwanted_ns = s->now_ns;
        if (n->grid->linger_ns && n->current) list_move(&n->grid->lingering, &n->idle);
    }
    if (wanted.screen != before.screen) wfi_cover_touch(s, n);
    if (n->info.exists) {
        s->use.changed = true;
        if (s->def.wanted) s->def.wanted(s->def.user, n->cell, n->info.user, wanted.memory, wanted.screen);
    }
    wfi_reconcile(s, n);
}

bool wfi_request(wf_streamer *s, node *n) {
    if (!pool_reserve(&s->heap, &s->contents, 1)) return false;
    content *c = wfi_pool_take(&s->contents);
    c->node = n;
    c->cell = n->cell;
    c->user = n->info.user;
    c->bytes = n->info.bytes;
    c->steps = n->info.steps;
    s->held_bytes += c->bytes;
    list_move(&s->requested, &c->state);
    n->current = c;
    wfi_reconcile(s, n);
    return true;
}

static void back_off(wf_streamer *s, node *n) {
    const wf_budget *budget = &s->def.budget;
    n->retry_ns =
        s->now_ns + whole_or_huge(least(ldexp(budget->retry_s, n->failures), budget->max_retry_s) * 1e9);
    if (n->failures < 64) n->failures++;
}

wf_status wf_load_done(wf_streamer *s, wf_ticket ticket, wf_status result, int64_t bytes) {
    if (result == WF_OK ? bytes < 0 || bytes > MAX_CELL_BYTES : result != WF_FAILED) return WF_INVALID;
    content *c = wfi_pool_find(&s->contents, ticket.id);
    if (!is_in(c, &s->loading)) return WF_STALE;
    node *n = c->node;
    if (result == WF_OK) {
        s->room_may_differ |= bytes != c->bytes;
        s->held_bytes += bytes - c->bytes;
        c->bytes = bytes;
        if (!c->outdated) n->info.bytes = bytes;
        n->failures = 0;
        list_move(&s->loaded, &c->state);
    } else {
        wfi_drop(s, c, false);
        list_remove(&c->state);
        wfi_pool_give(&s->contents, c);
        back_off(s, n);
    }
    wfi_reconcile(s, n);
    return WF_OK;
}

void wfi_deactivated(wf_streamer *s, content *c) {
    if (c->node)
        wfi_reconcile(s, c->node);
    else
        wfi_drop(s, c, false);
}

void wfi_present(wf_streamer *s, node *n) {
    set_shown(s, n, n->visible ? ready_content(s, n) : NULL);
    if (n->old && !n->old->shown) wfi_drop(s, n->old, false);
    wfi_reconcile(s, n);
}

void wfi_trim_cache(wf_streamer *s) {
    while (s->cached_bytes > s->cache_bytes) {
        // Older content may still show, and that is for the cover rule to hide.
        node *n = LIST_FIRST(&s->cached, node, idle);
        wfi_drop(s, n->current, false);
        wfi_reconcile(s, n);
    }
}

void wfi_run_timers(wf_streamer *s) {
    for (int32_t i = 0; i < s->grid_count; i++) {
        grid *g = s->grids[i];
        while (g->lingering.count) {
            node *n = LIST_FIRST(&g->lingering, node, idle);
            if (s->now_ns - n->unwanted_ns < g->linger_ns) break;
            stop_idling(s, n);
            wfi_reconcile(s, n);
        }
    }
    if (s->now_ns < s->next_retry_ns) return;
    s->next_retry_ns = INT64_MAX;
    LIST_EACH (link, &s->retrying) wfi_reconcile(s, LIST_ITEM(link, node, waiting));
}
