// One walk over everything, for tests. It restates the rules, and shares no code with what enforces them.
#include "cells.h"

typedef struct totals {
    int64_t held, reserved, starved, cached;
    int32_t shown, outdated;
} totals;

static bool counts_match(const demand *d) {
    int32_t inside[THRESHOLDS] = {0};
    for (const probe *p = d->probes; p; p = p->next_on_node)
        for (int i = 0; i < THRESHOLDS; i++) inside[i] += p->inside >> i & 1;
    for (int i = 0; i < THRESHOLDS; i++)
        if (inside[i] != d->inside[i]) return false;
    return true;
}

// An empty, evicted, reset or starved cell draws nothing, and that is no hole. A starved one may get, later
// in the frame, the very memory that was freed by not waiting for it.
static bool is_excused(const wf_streamer *s, const node *n) {
    return !n->info.exists || n->waiting.owner == &s->starved || n->excused_frame == s->frame;
}

static bool is_drawn(const wf_streamer *s, const node *n) {
    if (n->shown || is_excused(s, n)) return true;
    if (!n->first_child) return false;
    EACH_CHILD (child, n)
        if (!is_drawn(s, child)) return false;
    return true;
}

// For a cell that the cover rule hid in this frame.
static bool left_a_hole(const wf_streamer *s, const node *n) {
    bool replace = n->grid->def.swap == WF_SWAP_REPLACE, awaited = false;
    if (replace && is_drawn(s, n)) return false;
    for (const node *above = replace ? n : n->parent; above; above = above->parent) {
        if (above->shown || (above != n && above->lost_frame == s->frame) ||
            (replace && above->wanted.screen && !awaited && is_excused(s, above)))
            return false;
        awaited |= above->wanted.screen && !is_excused(s, above);
    }
    return awaited;
}

static const char *check_cover(const wf_streamer *s, const node *n) {
    int32_t shown_below = 0;
    EACH_CHILD (child, n) shown_below += child->shown_below + (child->shown != NULL);
    if (shown_below != n->shown_below) return "a cell miscounts what shows under it";
    if (n->shown && !is_in(n->shown, &s->active)) return "a cell shows without being active";
    if (n->shown && n->shown->shown != n->shown->host_shows) return "the host was not told to show a cell";
    if (n->old && n->old != n->shown) return "outdated content is kept though it does not show";
    if (n->hidden_frame == s->frame && left_a_hole(s, n))
        return "a hole: a cell hid before its stand-in showed";
    if (n->grid->def.swap == WF_SWAP_REPLACE)
        return n->shown && shown_below ? "a double draw: a cell shows with its children" : NULL;
    bool due = n->wanted.screen && is_in(n->current, &s->active);
    if (!n->cover.owner && (due ? !n->shown : n->shown && !n->wanted.screen))
        return "a cell's showing or hiding is overdue";
    return NULL;
}

static const char *check_node(const wf_streamer *s, const node *n, totals *sum) {
    sum->reserved += n->reserved_bytes;
    sum->starved += n->starved_bytes;
    sum->cached += n->cached_bytes;
    sum->shown += n->shown != NULL;
    if (wfi_cell_find(s, n->cell) != n) return "a cell is not in the table";
    if (!counts_match(&n->own) || !counts_match(&n->family)) return "a cell miscounts its sources";
    if (n->wanted.screen && !n->wanted.memory) return "a cell is wanted on screen but not in memory";
    if ((n->wanted.memory && n->info.exists && !n->current) != (n->waiting.owner != NULL))
        return "a wanted cell is neither loaded nor waiting";
    if (n->edit.owner &&
        (n->edit.owner == &s->reloads ? !n->waiting.owner : !n->current || !n->current->outdated))
        return "an edit is pending on a cell that needs none";
    if (n->current && n->current->node != n) return "a cell holds another's content";
    if (n->current && !n->info.exists) return "an empty cell is loaded";
    if (is_in(n->current, &s->loading) && !n->wanted.memory) return "an unwanted load was not cancelled";
    if (is_in(n->current, &s->loaded) && (n->wanted.screen || !(n->wanted.memory || n->idle.owner)))
        return "a loaded cell is stuck";
    return check_cover(s, n);
}

static const char *check_budgets(const wf_streamer *s) {
    const wf_budget *budget = &s->def.budget;
    const frame_use *use = &s->use;
    if (use->starts && s->loading.count > budget->max_loads) return "too many loads are in flight";
    if (use->starts > budget->starts_per_frame) return "too many loads started";
    if (use->completions > budget->completions_per_frame) return "too many cells finished activating";
    if (budget->objects_per_frame != WF_UNLIMITED && use->activation.steps > budget->objects_per_frame)
        return "too many objects were activated";
    if (use->activation.steps && use->activation.batch_start_ns >= use->activation.limit_ns)
        return "activation passed its time";
    if (use->deactivation.steps && use->deactivation.batch_start_ns >= use->deactivation.limit_ns)
        return "deactivation passed its time";
    if (s->held_bytes > 0 && s->held_bytes + s->external_bytes > s->cap_bytes)
        return "memory is over the cap";
    return s->cached_bytes > s->cache_bytes ? "the cache is over its size" : NULL;
}

const char *wf_validate(const wf_streamer *s) {
    totals sum = {0};
    LIST_EACH (link, &s->known) {
        const char *broken = check_node(s, LIST_ITEM(link, node, known), &sum);
        if (broken) return broken;
    }
    const list *holding[] = {&s->loading, &s->loaded, &s->activating, &s->active, &s->deactivating};
    int32_t contents = 0;
    for (size_t i = 0; i < sizeof holding / sizeof(list *); i++) {
        LIST_EACH (link, holding[i]) {
            const content *c = LIST_ITEM(link, content, state);
            if (c->steps_done < 0 || c->steps_done > c->steps) return "a cell's steps are miscounted";
            sum.held += c->bytes;
            sum.outdated += c->outdated && c->node;
            contents++;
        }
    }
    if (contents != s->contents.used) return "a ticket is lost, or a command was not taken";
    if (sum.held != s->held_bytes || sum.reserved != s->reserved_bytes || sum.starved != s->starved_bytes ||
        sum.cached != s->cached_bytes)
        return "bytes are miscounted";
    if (sum.shown != s->shown || sum.outdated != s->outdated) return "cells are miscounted";
    return check_budgets(s);
}
