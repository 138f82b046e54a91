#include "lifecycle/lifecycle.h"

void wfi_lifecycle_init(lifecycle *life, cell_table *table, const wf_streamer_def *host) {
    *life = (lifecycle){.memory = table->memory,
                        .table = table,
                        .host = host,
                        .next_retry_ns = INT64_MAX,
                        .contents.item_bytes = sizeof(content)};
    list *lists[] = {&life->queued,     &life->starved,   &life->retrying,  &life->cached,
                     &life->resident,   &life->overtaken, &life->reloads,   &life->cover_dirty,
                     &life->cover_held, &life->requested, &life->loading,   &life->loaded,
                     &life->activating, &life->forced,    &life->active,    &life->deactivating,
                     &life->cancelled,  &life->evicting,  &life->unloading, &life->flips};
    for (size_t i = 0; i < sizeof lists / sizeof(list *); i++) list_init(lists[i]);
    wfi_cell_list_init(&life->cover_changes, table);
    wfi_slot_set_init(&life->changes, table);
}

void wfi_lifecycle_free(lifecycle *life) {
    for (int32_t i = 0; i < life->grid_count; i++)
        wfi_release(life->memory, life->lingering[i], sizeof(linger_queue));
    wfi_release(life->memory, life->lingering, (size_t)life->grid_capacity * sizeof(linger_queue *));
    wfi_pool_free(life->memory, &life->contents);
}

void wfi_lifecycle_set_budget(lifecycle *life, const wf_budget *budget) {
    life->cache_bytes = round_saturated(budget->cache_mb * 1e6);
    life->retry_s = budget->retry_s;
    life->max_retry_s = budget->max_retry_s;
}

bool wfi_lifecycle_prepare_grid(lifecycle *life, const wf_grid_def *def) {
    int32_t index = life->table->grid_count;
    // The queue is there already if the table failed to add the last grid.
    if (life->grid_count == index) {
        linger_queue **queues =
            wfi_grow(life->memory, life->lingering, &life->grid_capacity, index + 1, sizeof(linger_queue *));
        if (!queues) return false;
        life->lingering = queues;
        queues[index] = wfi_allocate(life->memory, sizeof(linger_queue));
        if (!queues[index]) return false;
        list_init(&queues[index]->cells);
        life->grid_count++;
    }
    life->lingering[index]->linger_ns = round_saturated(def->linger_s * 1e9);
    return true;
}

// ---- Edits

// Takes the host's new description, and tells the host if a wanted cell has come or gone with it.
static void describe_again(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    const wf_streamer_def *host = life->host;
    bool existed = n->info.exists;
    uint64_t old_user = n->info.user;
    wfi_table_describe_again(life->table, n);
    cell->failures = 0;
    cell->retry_ns = 0;
    if (existed == n->info.exists) return;
    cell->excused_frame = life->frame;
    wfi_dirty_cover(life, n);
    if (!host->wanted || !cell->wanted.memory) return;
    if (existed)
        host->wanted(host->user, n->cell, old_user, false, false);
    else
        host->wanted(host->user, n->cell, n->info.user, true, cell->wanted.screen);
}

static void outdate(lifecycle *life, content *c) {
    life->outdated += !c->outdated;
    c->outdated = true;
}

// Whether the current content is loading, or is about to show.
static bool is_on_its_way(const lifecycle *life, const node *n) {
    const cell_state *cell = state_of(n);
    const content *c = cell->current;
    if (is_loading(life, c)) return true;
    bool children_show = swaps_by_replace(n) && cell->shown_below && cell->finer_on_screen;
    bool has_given_way = is_in(c, &life->active) && children_show;
    return cell->wanted.screen && !c->shown && !has_given_way;
}

// Content on its way arrives first. Were it dropped, a stream of edits would let no load end.
static void reload(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    content *c = cell->current;
    if (!c) return;
    outdate(life, c);
    if (is_on_its_way(life, n)) {
        list_move(&life->overtaken, &cell->edit);
        return;
    }
    if (c->shown) {
        cell->old = c;
        cell->current = NULL;
        // Only content that is current lingers.
        list_remove(&cell->idle);
    } else {
        wfi_drop(life, c, false);
    }
    list_move(&life->reloads, &cell->edit);
}

void wfi_invalidate_cell(lifecycle *life, node *n, bool reloads) {
    const cell_state *cell = state_of(n);
    describe_again(life, n);
    if (!n->info.exists || (!cell->current && !cell->old))
        wfi_clear(life, n, false);
    else if (reloads)
        reload(life, n);
    else if (cell->current)
        outdate(life, cell->current);
    wfi_reconcile(life, n);
}

void wfi_reset_cell(lifecycle *life, node *n) {
    state_of(n)->excused_frame = life->frame;
    describe_again(life, n);
    wfi_clear(life, n, false);
}

node *wfi_take_reload(lifecycle *life) {
    assert(life->reloads.count > 0);
    node *n = STATE_NODE(life->reloads.ends.next, edit);
    list_remove(&state_of(n)->edit);
    return n;
}

void wfi_lifecycle_resume(lifecycle *life) {
    wfi_run_timers(life);
    LIST_EACH (link, &life->overtaken) {
        node *n = STATE_NODE(link, edit);
        reload(life, n);
        wfi_reconcile(life, n);
    }
    life->cover_due |= life->cover_held.count > 0;
}

// ---- Commands

static bool issue(wf_command_kind kind, const content *c, wf_command *command) {
    *command = (wf_command){.kind = kind,
                            .ticket = {slot_id(c->slot)},
                            .cell = c->cell,
                            .user = c->user,
                            .bytes = c->bytes,
                            .evicted = c->evicted};
    return true;
}

// Issues the command that ends a ticket.
static bool issue_last(lifecycle *life, wf_command_kind kind, content *c, wf_command *command) {
    issue(kind, c, command);
    wfi_end_ticket(life, c);
    return true;
}

static bool issue_undo(content *c, int32_t steps, wf_command *command) {
    assert(steps > 0 && steps <= c->steps_done && !c->host_shows);
    issue(WF_DEACTIVATE, c, command);
    c->steps_done -= steps;
    command->first_step = c->steps_done;
    command->step_count = steps;
    return true;
}

void wfi_activate(lifecycle *life, content *c, int32_t steps, wf_command *command) {
    assert(steps > 0 && steps <= c->steps - c->steps_done);
    issue(WF_ACTIVATE, c, command);
    command->first_step = c->steps_done;
    command->step_count = steps;
    c->steps_done += steps;
    if (c->steps_done == c->steps) wfi_reconcile(life, c->node);
}

void wfi_deactivate(lifecycle *life, content *c, int32_t steps, wf_command *command) {
    issue_undo(c, steps, command);
    if (c->steps_done) return;
    if (c->node)
        wfi_reconcile(life, c->node);
    else
        wfi_drop(life, c, false);
}

static content *first_of(const list *state) {
    return LIST_FIRST(state, content, state);
}

bool wfi_next_due_command(lifecycle *life, wf_command *command) {
    while (life->flips.count) {
        content *c = LIST_FIRST(&life->flips, content, flip);
        list_remove(&c->flip);
        if (c->shown == c->host_shows) continue;
        c->host_shows = c->shown;
        return issue(c->shown ? WF_SHOW : WF_HIDE, c, command);
    }
    if (life->cancelled.count) return issue_last(life, WF_CANCEL, first_of(&life->cancelled), command);
    if (life->evicting.count) {
        content *c = first_of(&life->evicting);
        list_move(&life->unloading, &c->state);
        return issue_undo(c, c->steps_done, command);
    }
    if (life->unloading.count) return issue_last(life, WF_UNLOAD, first_of(&life->unloading), command);
    if (life->requested.count) {
        content *c = first_of(&life->requested);
        list_move(&life->loading, &c->state);
        return issue(WF_LOAD, c, command);
    }
    if (!life->forced.count) return false;
    content *c = first_of(&life->forced);
    wfi_activate(life, c, c->steps - c->steps_done, command);
    return true;
}

wf_status wfi_force(lifecycle *life, wf_ticket ticket) {
    content *c = wfi_pool_find(&life->contents, ticket.id);
    if (!c || !c->node) return WF_STALE;
    if (!is_in(c, &life->activating) && !is_in(c, &life->forced)) return WF_INVALID;
    list_move(&life->forced, &c->state);
    return WF_OK;
}

// ---- Questions

wf_reason wfi_why(const lifecycle *life, const node *n, wf_ticket *ticket) {
    const cell_state *cell = state_of(n);
    if (ticket && cell->current) ticket->id = slot_id(cell->current->slot);
    if (cell->shown) return WF_REASON_SHOWING;
    if (!n->info.exists) return WF_REASON_EMPTY;
    if (!cell->wanted.screen) return WF_REASON_RANGE;
    if (is_starved(life, n)) return WF_REASON_MEMORY;
    if (cell->waiting.owner == &life->retrying) return WF_REASON_RETRY;
    if (!cell->current) return WF_REASON_QUEUE;
    if (is_loading(life, cell->current)) return WF_REASON_LOADING;
    return is_in(cell->current, &life->active) ? WF_REASON_SWAP : WF_REASON_ACTIVATION;
}

bool wfi_any_pending(const lifecycle *life, bool (*test)(const void *user, const node *n), const void *user) {
    const list *waiting[] = {&life->queued, &life->retrying}, *coming[] = {&life->loading, &life->activating};
    for (int i = 0; i < 2; i++) {
        LIST_EACH (link, waiting[i])
            if (test(user, STATE_NODE(link, waiting))) return true;
        LIST_EACH (link, coming[i])
            if (test(user, LIST_ITEM(link, content, state)->node)) return true;
    }
    return false;
}
