#include "scheduler/requests.h"

#include "lifecycle/lifecycle.h"
#include "scheduler/backlog.h"
#include "scheduler/candidates.h"
#include "scheduler/order.h"
#include "scheduler/room.h"

// Fair queueing: a source's cells take turns 1 / share apart, from its last turn or from now if it was idle.
static void take_turns(wf_streamer *s, order *o) {
    wfi_order_sort(o);
    LIST_EACH (link, &s->host_sources) {
        source *from = LIST_ITEM(link, source, link);
        from->next_turn = greatest(from->turn, s->turn);
    }
    for (entry *e = o->entries; e < o->entries + o->count; e++) {
        if (!e->source) continue;
        e->rank.score = e->source->next_turn;
        e->source->next_turn += 1 / e->source->def.share;
    }
}

static void build_order(wf_streamer *s) {
    order *o = &s->load_order;
    o->count = 0;
    bool may_set_aside = wfi_backlog_is_possible(s);
    if (!may_set_aside) backlog_end(s);
    for (list_link *link = s->queued.ends.previous; link != &s->queued.ends; link = link->previous) {
        if (is_backlog(s, LIST_ITEM(link, node, waiting))) break;
        order_add(o, LIST_ITEM(link, node, waiting));
    }
    s->load_order_is_whole = o->count == s->queued.count;
    if (s->room_may_differ)
        LIST_EACH (link, &s->starved) order_add(o, LIST_ITEM(link, node, waiting));
    s->room_may_differ = false;
    wfi_rank(s, o, false);
    if (s->def.budget.fair_share) take_turns(s, o);
    wfi_order_heapify(o);
    o->built = true;
    if (may_set_aside && s->load_order_is_whole) wfi_backlog_start(s, o);
}

static bool has_best(wf_streamer *s) {
    const order *o = &s->load_order;
    if (!o->built) build_order(s);
    if (!s->load_order_is_whole && !(o->count && wfi_is_ahead_of_backlog(s, &o->entries[0].rank))) {
        backlog_end(s);
        build_order(s);
    }
    return o->count > 0;
}

// Edited cells reload in the order of their edits, by turns with the ranked cells, so that neither kind
// can keep the other waiting for ever.
static bool take_next(wf_streamer *s, entry *next, bool *is_reload) {
    order *o = &s->load_order;
    *is_reload = false;
    while ((s->reloaded_last || !s->reloads.count) && has_best(s)) {
        *next = o->entries[0];
        wfi_order_pop(o);
        if (!next->node->edit.owner) return true;
    }
    if (!s->reloads.count) return false;
    *next = (entry){.node = LIST_FIRST(&s->reloads, node, edit)};
    *is_reload = true;
    list_remove(&next->node->edit);
    return true;
}

bool wfi_request_next(wf_streamer *s) {
    const wf_budget *budget = &s->def.budget;
    if (s->loading.count >= budget->max_loads || s->use.starts >= budget->starts_per_frame) return false;
    entry best;
    for (bool is_reload; take_next(s, &best, &is_reload);) {
        const list *waiting = best.node->waiting.owner;
        if ((waiting != &s->queued && waiting != &s->starved) || !wfi_make_room(s, best.node)) continue;
        // The starved that are left in the order get their look in the next frame.
        s->room_may_differ = true;
        if (!wfi_request(s, best.node)) return false;
        s->use.starts++;
        s->reloaded_last = is_reload;
        if (budget->fair_share && best.source) {
            s->turn = greatest(best.source->turn, s->turn);
            best.source->turn = s->turn + 1 / best.source->def.share;
        }
        return true;
    }
    return false;
}
