// The order of a frame's commands, and the budgets on activation and deactivation.
#include "lifecycle/lifecycle.h"
#include "scheduler/candidates.h"
#include "scheduler/order.h"
#include "scheduler/requests.h"
#include "scheduler/room.h"

static content *first_of(const list *state) {
    return LIST_FIRST(state, content, state);
}

static bool issue(wf_streamer *s, wf_command *command, wf_command_kind kind, const content *c) {
    *command = (wf_command){.kind = kind,
                            .ticket = {slot_id(c->slot)},
                            .cell = c->cell,
                            .user = c->user,
                            .bytes = c->bytes,
                            .evicted = c->evicted};
    s->use.changed = true;
    return true;
}

static bool issue_steps(wf_streamer *s, wf_command *command, content *c, int32_t change) {
    issue(s, command, change > 0 ? WF_ACTIVATE : WF_DEACTIVATE, c);
    command->first_step = change > 0 ? c->steps_done : c->steps_done + change;
    command->step_count = change > 0 ? change : -change;
    c->steps_done += change;
    return true;
}

static bool issue_last(wf_streamer *s, wf_command *command, wf_command_kind kind, content *c) {
    issue(s, command, kind, c);
    list_remove(&c->state);
    wfi_pool_give(&s->contents, c);
    return true;
}

// Commands that are already decided, and that no budget holds back.
static bool next_decided(wf_streamer *s, wf_command *command) {
    while (s->flips.count) {
        content *c = LIST_FIRST(&s->flips, content, flip);
        list_remove(&c->flip);
        if (c->shown == c->host_shows) continue;
        c->host_shows = c->shown;
        return issue(s, command, c->shown ? WF_SHOW : WF_HIDE, c);
    }
    if (s->cancelled.count) return issue_last(s, command, WF_CANCEL, first_of(&s->cancelled));
    if (s->expelled.count) {
        content *c = first_of(&s->expelled);
        list_move(&s->unloading, &c->state);
        return issue_steps(s, command, c, -c->steps_done);
    }
    if (s->unloading.count) return issue_last(s, command, WF_UNLOAD, first_of(&s->unloading));
    if (s->requested.count) {
        content *c = first_of(&s->requested);
        list_move(&s->loading, &c->state);
        return issue(s, command, WF_LOAD, c);
    }
    if (!s->forced.count) return false;
    content *c = first_of(&s->forced);
    issue_steps(s, command, c, c->steps - c->steps_done);
    wfi_reconcile(s, c->node);
    return true;
}

static bool has_time(const step_budget *budget) {
    return budget->batch_left > 0 || budget->steps == 0 || budget->spent_ns < budget->limit_ns;
}

// Takes up to `wanted` steps from the batch. With no time limit, a cell's steps come in one command.
static int32_t take_steps(wf_streamer *s, step_budget *budget, int32_t batch, int32_t wanted) {
    if (budget->batch_left == 0) {
        budget->batch_left = budget->limit_ns == INT64_MAX ? wanted : batch;
        budget->batch_start_ns = budget->steps ? budget->spent_ns : -1;
    }
    int32_t count = wanted < budget->batch_left ? wanted : budget->batch_left;
    budget->batch_left -= count;
    budget->steps += count;
    s->use.charged = budget;
    return count;
}

static content *best_activating(wf_streamer *s) {
    order *o = &s->activation_order;
    if (s->activating.count == 1) return first_of(&s->activating);
    if (!o->built) {
        o->count = 0;
        LIST_EACH (link, &s->activating) order_add(o, LIST_ITEM(link, content, state)->node);
        wfi_rank(s, o, false);
        // Reloads go first and last in alternate frames, and among themselves in order of arrival.
        for (int32_t i = 0; i < o->count; i++)
            if (o->entries[i].node->old)
                o->entries[i].rank = (rank){s->frame % 2 ? INT64_MIN : INT64_MAX, i, 0};
        wfi_order_heapify(o);
        o->built = true;
    }
    while (!is_in(o->entries[0].node->current, &s->activating)) wfi_order_pop(o);
    return o->entries[0].node->current;
}

static bool next_activation(wf_streamer *s, wf_command *command) {
    const wf_budget *budget = &s->def.budget;
    step_budget *use = &s->use.activation;
    int64_t allowed =
        budget->objects_per_frame == WF_UNLIMITED ? INT32_MAX : budget->objects_per_frame - use->steps;
    if (!s->activating.count || allowed <= 0 || !has_time(use) ||
        s->use.completions >= budget->completions_per_frame)
        return false;
    content *c = best_activating(s);
    int32_t left = c->steps - c->steps_done;
    issue_steps(s, command, c,
                take_steps(s, use, budget->activate_batch, left < allowed ? left : (int32_t)allowed));
    if (c->steps_done < c->steps) return true;
    s->use.completions++;
    wfi_reconcile(s, c->node);
    return true;
}

static bool next_deactivation(wf_streamer *s, wf_command *command) {
    if (!s->deactivating.count || !has_time(&s->use.deactivation)) return false;
    content *c = first_of(&s->deactivating);
    issue_steps(s, command, c,
                -take_steps(s, &s->use.deactivation, s->def.budget.deactivate_batch, c->steps_done));
    if (c->steps_done == 0) wfi_deactivated(s, c);
    return true;
}

bool wf_next(wf_streamer *s, wf_command *command) {
    s->use.charged = NULL;
    for (;;) {
        if (next_decided(s, command)) return true;
        if (s->cached_bytes > s->cache_bytes) {
            wfi_trim_cache(s);
            continue;
        }
        if (bytes_over_cap(s) > 0 && wfi_evict_excess(s)) continue;
        if (next_activation(s, command)) return true;
        if (s->cover_due) {
            wfi_cover(s);
            continue;
        }
        if (next_deactivation(s, command)) return true;
        if (!s->queued.count && !s->starved.count) return false;
        if (!wfi_request_next(s) && !s->cover_due) return next_decided(s, command);
    }
}

void wf_spent(wf_streamer *s, int64_t cost_ns) {
    step_budget *budget = s->use.charged;
    if (!budget || cost_ns <= 0) return;
    budget->spent_ns =
        cost_ns < INT64_MAX - 1 - budget->spent_ns ? budget->spent_ns + cost_ns : INT64_MAX - 1;
}

wf_status wf_force(wf_streamer *s, wf_ticket ticket) {
    content *c = wfi_pool_find(&s->contents, ticket.id);
    if (!c || !c->node) return WF_STALE;
    if (!is_in(c, &s->activating) && !is_in(c, &s->forced)) return WF_INVALID;
    list_move(&s->forced, &c->state);
    return WF_OK;
}
