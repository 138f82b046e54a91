#include "lifecycle/states.h"

static void report_change(lifecycle *life, const node *n) {
    slot_set_add(&life->changes, n->slot.index);
}

static void stop_waiting(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    if (is_starved(life, n)) cell->excused_frame = life->frame;
    life->starved_bytes -= cell->starved_bytes;
    cell->starved_bytes = 0;
    list_remove(&cell->waiting);
    if (cell->edit.owner == &life->reloads) list_remove(&cell->edit);
}

static void stop_idling(lifecycle *life, cell_state *cell) {
    life->cached_bytes -= cell->cached_bytes;
    cell->cached_bytes = 0;
    list_remove(&cell->idle);
}

static void unreserve(lifecycle *life, cell_state *cell) {
    life->reserved_bytes -= cell->reserved_bytes;
    cell->reserved_bytes = 0;
    cell->reserved = false;
}

// ---- Showing

void wfi_dirty_cover(lifecycle *life, node *n) {
    life->cover_due = true;
    if (swaps_by_replace(n)) {
        // A tree is decided from its root, along the paths that changed.
        for (; n->parent; n = n->parent) {
            if (state_of(n)->cover.on_dirty_path) return;
            state_of(n)->cover.on_dirty_path = true;
        }
        state_of(n)->cover.on_dirty_path = true;
    }
    list_move(&life->cover_dirty, &state_of(n)->cover.link);
}

static void flip(lifecycle *life, content *c, bool shown) {
    if (!c) return;
    c->shown = shown;
    list_move(&life->flips, &c->flip);
}

// Shows this content of the cell's, or none.
static void set_shown(lifecycle *life, node *n, content *c) {
    cell_state *cell = state_of(n);
    if (cell->shown == c) return;
    int32_t change = (c != NULL) - (cell->shown != NULL);
    life->shown += change;
    for (node *above = n->parent; above; above = above->parent) state_of(above)->shown_below += change;
    flip(life, c, true);
    flip(life, cell->shown, false);
    cell->shown = c;
}

void wfi_present(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    set_shown(life, n, cell->cover.visible ? ready_content(life, n) : NULL);
    if (cell->old && !cell->old->shown) wfi_drop(life, cell->old, false);
    wfi_reconcile(life, n);
}

// ---- Leaving

void wfi_end_ticket(lifecycle *life, content *c) {
    assert(!c->node && !c->flip.owner);
    list_remove(&c->state);
    wfi_pool_give(&life->contents, c);
}

// Makes an orphan of a content.
static void detach(lifecycle *life, content *c) {
    node *n = c->node;
    cell_state *cell = state_of(n);
    assert(c == cell->current || c == cell->old);
    if (c->shown) {
        cell->lost_frame = life->frame;
        set_shown(life, n, NULL);
    }
    if (c->steps_done == c->steps) wfi_dirty_cover(life, n);
    if (c == cell->current) {
        cell->current = NULL;
        stop_idling(life, cell);
        list_remove(&cell->edit);
    } else {
        cell->old = NULL;
    }
    life->outdated -= c->outdated;
    life->orphan_bytes += c->bytes;
    c->node = NULL;
}

void wfi_drop(lifecycle *life, content *c, bool evicted) {
    if (c->node) detach(life, c);
    c->evicted = evicted;
    if (c->steps_done && !evicted) {
        list_move(&life->deactivating, &c->state);
        return;
    }
    life->orphan_bytes -= c->bytes;
    life->held_bytes -= c->bytes;
    life->memory_changes++;
    assert(life->orphan_bytes >= 0 && life->held_bytes >= 0);
    if (is_in(c, &life->requested))
        wfi_end_ticket(life, c); // the host has not heard of it
    else if (is_in(c, &life->loading))
        list_move(&life->cancelled, &c->state);
    else
        list_move(c->steps_done ? &life->evicting : &life->unloading, &c->state);
}

void wfi_clear(lifecycle *life, node *n, bool evicted) {
    cell_state *cell = state_of(n);
    if (cell->current) wfi_drop(life, cell->current, evicted);
    if (cell->old) wfi_drop(life, cell->old, evicted);
    unreserve(life, cell);
    stop_waiting(life, n);
    wfi_reconcile(life, n);
}

void wfi_evict(lifecycle *life, node *n) {
    state_of(n)->excused_frame = life->frame;
    wfi_clear(life, n, true);
    if (is_queued(life, n)) wfi_starve(life, n);
}

bool wfi_evict_orphans(lifecycle *life, int64_t bytes) {
    bool evicted = false;
    LIST_EACH (link, &life->deactivating) {
        content *c = LIST_ITEM(link, content, state);
        if (bytes <= 0) break;
        if (c->node) continue;
        bytes -= c->bytes;
        wfi_drop(life, c, true);
        evicted = true;
    }
    return evicted;
}

// ---- Following what is wanted

// Caches the loaded content of a cell that nothing wants, or drops it.
static void retire(lifecycle *life, cell_state *cell, content *c) {
    if (life->cache_bytes == 0 || c->outdated) {
        wfi_drop(life, c, false);
        return;
    }
    list_move(&life->cached, &cell->idle);
    cell->cached_bytes = c->bytes ? c->bytes : 1; // or weightless cells would stay for ever
    life->cached_bytes += cell->cached_bytes;
}

static void reconcile_content(lifecycle *life, node *n, content *c) {
    cell_state *cell = state_of(n);
    if (is_loading(life, c)) {
        if (!cell->wanted.memory) wfi_drop(life, c, false);
        return;
    }
    bool was_active = is_in(c, &life->active);
    if (!cell->wanted.screen && !c->shown) {
        list_move(c->steps_done ? &life->deactivating : &life->loaded, &c->state);
    } else if (c->steps_done == c->steps) {
        list_move(&life->active, &c->state);
    } else if (!is_in(c, &life->forced) && !is_in(c, &life->activating)) {
        list_move(&life->activating, &c->state);
        life->activations++;
    }
    if (was_active != is_in(c, &life->active)) wfi_dirty_cover(life, n);
    if (is_in(c, &life->loaded) && !cell->wanted.memory && !cell->idle.owner) retire(life, cell, c);
}

void wfi_reconcile(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    report_change(life, n);
    if (cell->current) reconcile_content(life, n, cell->current);
    if (cell->current || !cell->wanted.memory || !n->info.exists) {
        if (cell->waiting.owner || cell->edit.owner) stop_waiting(life, n);
        if (cell->reserved) unreserve(life, cell);
    } else if (cell->retry_ns > life->now_ns) {
        // One that is retrying keeps its place, as wfi_run_timers is walking that list.
        if (is_starved(life, n)) stop_waiting(life, n);
        list_move(&life->retrying, &cell->waiting);
        if (cell->retry_ns < life->next_retry_ns) life->next_retry_ns = cell->retry_ns;
    } else if (!is_starved(life, n)) {
        list_move(&life->queued, &cell->waiting);
    }
    if (cell->current || cell->old || cell->reserved) {
        list_move(&life->resident, &cell->resident);
    } else {
        list_remove(&cell->resident);
        if (!cell->waiting.owner) table_release(life->table, n);
    }
}

void wfi_set_wanted(lifecycle *life, node *n, want wanted, bool finer_on_screen) {
    assert(wanted.memory || !wanted.screen);
    cell_state *cell = state_of(n);
    want before = cell->wanted;
    cell->finer_on_screen = finer_on_screen;
    if (wanted.memory == before.memory && wanted.screen == before.screen) return;
    cell->wanted = wanted;
    life->memory_changes++;
    if (wanted.memory) {
        stop_idling(life, cell);
    } else {
        linger_queue *lingering = life->lingering[n->cell.grid];
        cell->unwanted_ns = life->now_ns;
        if (lingering->linger_ns && cell->current) list_move(&lingering->cells, &cell->idle);
    }
    if (wanted.screen != before.screen) wfi_dirty_cover(life, n);
    if (n->info.exists) {
        life->wanted_frame = life->frame;
        const wf_streamer_def *host = life->host;
        if (host->wanted) host->wanted(host->user, n->cell, n->info.user, wanted.memory, wanted.screen);
    }
    wfi_reconcile(life, n);
}

// ---- Loading

void wfi_reserve(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    assert(cell->waiting.owner && !cell->reserved);
    cell->reserved = true;
    cell->reserved_bytes = n->info.bytes;
    life->reserved_bytes += cell->reserved_bytes;
    if (is_starved(life, n)) stop_waiting(life, n);
    wfi_reconcile(life, n);
}

void wfi_starve(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    assert(is_queued(life, n) && !cell->reserved);
    report_change(life, n);
    list_move(&life->starved, &cell->waiting);
    cell->starved_bytes = n->info.bytes;
    life->starved_bytes += cell->starved_bytes;
    // What was held for this cell's sake can go.
    life->cover_due |= life->cover_held.count > 0;
}

bool wfi_request(lifecycle *life, node *n) {
    assert(is_queued(life, n) || is_starved(life, n));
    if (!pool_reserve(life->memory, &life->contents, 1)) return false;
    content *c = wfi_pool_take(&life->contents);
    c->node = n;
    c->cell = n->cell;
    c->user = n->info.user;
    c->bytes = n->info.bytes;
    c->steps = n->info.steps;
    life->held_bytes += c->bytes;
    list_move(&life->requested, &c->state);
    state_of(n)->current = c;
    wfi_reconcile(life, n);
    return true;
}

static void back_off(lifecycle *life, cell_state *cell) {
    double wait_s = least(ldexp(life->retry_s, cell->failures), life->max_retry_s);
    cell->retry_ns = life->now_ns + round_saturated(wait_s * 1e9);
    if (cell->failures < 64) cell->failures++;
}

wf_status wfi_load_done(lifecycle *life, wf_ticket ticket, wf_status result, int64_t bytes) {
    if (result == WF_OK ? bytes < 0 || bytes > MAX_CELL_BYTES : result != WF_FAILED) return WF_INVALID;
    content *c = wfi_pool_find(&life->contents, ticket.id);
    if (!is_in(c, &life->loading)) return WF_STALE;
    node *n = c->node;
    if (result == WF_OK) {
        life->memory_changes += bytes != c->bytes;
        life->held_bytes += bytes - c->bytes;
        c->bytes = bytes;
        if (!c->outdated) node_correct_bytes(n, bytes);
        state_of(n)->failures = 0;
        list_move(&life->loaded, &c->state);
    } else {
        wfi_drop(life, c, false);
        wfi_end_ticket(life, c);
        back_off(life, state_of(n));
    }
    wfi_reconcile(life, n);
    return WF_OK;
}

// ---- Time

void wfi_trim_cache(lifecycle *life) {
    while (life->cached_bytes > life->cache_bytes) {
        // Older content may still show, and that is for the cover rule to hide.
        node *n = STATE_NODE(life->cached.ends.next, idle);
        wfi_drop(life, state_of(n)->current, false);
        wfi_reconcile(life, n);
    }
}

void wfi_run_timers(lifecycle *life) {
    for (int32_t i = 0; i < life->grid_count; i++) {
        linger_queue *lingering = life->lingering[i];
        while (lingering->cells.count) {
            node *n = STATE_NODE(lingering->cells.ends.next, idle);
            if (life->now_ns - state_of(n)->unwanted_ns < lingering->linger_ns) break;
            stop_idling(life, state_of(n));
            wfi_reconcile(life, n);
        }
    }
    if (life->now_ns < life->next_retry_ns) return;
    life->next_retry_ns = INT64_MAX;
    LIST_EACH (link, &life->retrying) wfi_reconcile(life, STATE_NODE(link, waiting));
}
