#include "lifecycle/validate.h"

typedef struct totals {
    int64_t held, reserved, starved, cached, orphaned;
    int32_t shown, outdated;
} totals;

// An empty, new, evicted, reset or starved cell draws nothing, and that is no hole. A starved one may get,
// later in the frame, the very memory that was freed by not waiting for it.
static bool is_excused(const lifecycle *life, const node *n) {
    return !n->info.exists || state_of(n)->waiting.owner == &life->starved ||
           state_of(n)->excused_frame == life->frame;
}

static bool is_drawn(const lifecycle *life, const node *n) {
    if (state_of(n)->shown || is_excused(life, n)) return true;
    if (!n->first_child) return false;
    EACH_CHILD (child, n)
        if (!is_drawn(life, child)) return false;
    return true;
}

// For a cell that the cover rule hid in this frame.
static bool left_a_hole(const lifecycle *life, const node *n) {
    bool replace = swaps_by_replace(n), awaited = false;
    if (replace && is_drawn(life, n)) return false;
    for (const node *above = replace ? n : n->parent; above; above = above->parent) {
        if (state_of(above)->shown || (above != n && state_of(above)->lost_frame == life->frame) ||
            (replace && state_of(above)->wanted.screen && !awaited && is_excused(life, above)))
            return false;
        awaited |= state_of(above)->wanted.screen && !is_excused(life, above);
    }
    return awaited;
}

static const char *check_cover(const lifecycle *life, const node *n) {
    const cell_state *cell = state_of(n);
    int32_t shown_below = 0;
    EACH_CHILD (child, n) shown_below += state_of(child)->shown_below + (state_of(child)->shown != NULL);
    if (shown_below != cell->shown_below) return "a cell miscounts what shows under it";
    if (cell->shown && !is_in(cell->shown, &life->active)) return "a cell shows without being active";
    if (cell->shown && cell->shown->shown != cell->shown->host_shows)
        return "the host was not told to show a cell";
    if (cell->old && cell->old != cell->shown) return "outdated content is kept though it does not show";
    if (cell->hidden_frame == life->frame && left_a_hole(life, n))
        return "a hole: a cell hid before its stand-in showed";
    if (swaps_by_replace(n))
        return cell->shown && shown_below ? "a double draw: a cell shows with its children" : NULL;
    bool due = cell->wanted.screen && is_in(cell->current, &life->active);
    if (!cell->cover.link.owner && (due ? !cell->shown : cell->shown && !cell->wanted.screen))
        return "a cell's showing or hiding is overdue";
    return NULL;
}

static const char *check_node(const lifecycle *life, const node *n, totals *sum) {
    const cell_state *cell = state_of(n);
    sum->reserved += cell->reserved_bytes;
    sum->starved += cell->starved_bytes;
    sum->cached += cell->cached_bytes;
    sum->shown += cell->shown != NULL;
    if ((cell->wanted.memory && n->info.exists && !cell->current) != (cell->waiting.owner != NULL))
        return "a wanted cell is neither loaded nor waiting";
    if (cell->edit.owner && (cell->edit.owner == &life->reloads ? !cell->waiting.owner
                                                                : !cell->current || !cell->current->outdated))
        return "an edit is pending on a cell that needs none";
    if (cell->current && cell->current->node != n) return "a cell holds another's content";
    if (cell->current && !n->info.exists) return "an empty cell is loaded";
    if (is_in(cell->current, &life->loading) && !cell->wanted.memory)
        return "an unwanted load was not cancelled";
    if (is_in(cell->current, &life->loaded) &&
        (cell->wanted.screen || !(cell->wanted.memory || cell->idle.owner)))
        return "a loaded cell is stuck";
    return check_cover(life, n);
}

const char *wfi_lifecycle_validate(const lifecycle *life) {
    totals sum = {0};
    LIST_EACH (link, &life->table->known) {
        const char *broken = check_node(life, LIST_ITEM(link, node, known), &sum);
        if (broken) return broken;
    }
    const list *holding[] = {&life->loading, &life->loaded, &life->activating, &life->active,
                             &life->deactivating};
    int32_t contents = 0;
    for (size_t i = 0; i < sizeof holding / sizeof(list *); i++) {
        LIST_EACH (link, holding[i]) {
            const content *c = LIST_ITEM(link, content, state);
            if (c->steps_done < 0 || c->steps_done > c->steps) return "a cell's steps are miscounted";
            sum.held += c->bytes;
            sum.orphaned += c->node ? 0 : c->bytes;
            sum.outdated += c->outdated && c->node;
            contents++;
        }
    }
    if (contents != life->contents.used) return "a ticket is lost, or a command was not taken";
    if (sum.held != life->held_bytes || sum.reserved != life->reserved_bytes ||
        sum.starved != life->starved_bytes || sum.cached != life->cached_bytes ||
        sum.orphaned != life->orphan_bytes)
        return "bytes are miscounted";
    if (sum.shown != life->shown || sum.outdated != life->outdated) return "cells are miscounted";
    return life->cached_bytes > life->cache_bytes ? "the cache is over its size" : NULL;
}
