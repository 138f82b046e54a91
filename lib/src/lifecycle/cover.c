#include "lifecycle/cover.h"

static cell_cover *cover_of(const node *n) {
    return &state_of(n)->cover;
}

// Keeps a cell for the next pass.
static void hold(lifecycle *life, node *n) {
    list_move(&life->cover_held, &cover_of(n)->link);
}

// Holds the cell if the host refuses.
static bool host_allows(lifecycle *life, node *n, bool show) {
    const wf_streamer_def *host = life->host;
    if (!host->allow) return true;
    cell_cover *cover = cover_of(n);
    // One answer holds for the frame, or a swap could be agreed to and then half refused.
    if (cover->asked_frame[show] != life->frame) {
        cover->asked_frame[show] = life->frame;
        cover->allowed[show] = host->allow(host->user, n->cell, n->info.user, show);
    }
    if (!cover->allowed[show]) hold(life, n);
    return cover->allowed[show];
}

// Whether a swap has been ready for the grid's warm-up, in frames on end. Holds the cell if not.
static bool is_warmed_up(lifecycle *life, node *n) {
    cell_cover *cover = cover_of(n);
    if (!cover->hold_seen || cover->hold_seen < life->frame - 1) cover->hold_start = life->frame;
    cover->hold_seen = life->frame;
    bool is_warm = life->frame - cover->hold_start >= n->grid->def.warmup_frames;
    if (!is_warm) hold(life, n);
    return is_warm;
}

static bool may_show(lifecycle *life, node *n) {
    return ready_content(life, n) && (state_of(n)->shown || host_allows(life, n, true));
}

// Notes a decision, which present_changes carries out.
static void set_visible(lifecycle *life, node *n, bool visible) {
    cell_state *cell = state_of(n);
    cell->cover.visible = visible;
    if (cell->shown == (visible ? ready_content(life, n) : NULL)) return;
    if (!visible) cell->hidden_frame = life->frame;
    cell_list_add(&life->cover_changes, n);
}

static void present_changes(lifecycle *life) {
    cell_list *changes = &life->cover_changes;
    if (changes->count > 1) wfi_cell_list_sort(changes);
    for (int32_t i = 0; i < changes->count; i++) wfi_present(life, changes->nodes[i]);
    changes->count = 0;
}

// ---- Overlay: the rule applied to each cell

// A starved cell is not waited for: it may be waiting for this very memory.
static bool is_stand_in(const lifecycle *life, const node *n) {
    return state_of(n)->wanted.screen && n->info.exists && (state_of(n)->shown || !is_starved(life, n));
}

static bool awaits_finer(const lifecycle *life, const node *n) {
    EACH_CHILD (child, n)
        if (is_stand_in(life, child) ? !state_of(child)->shown : awaits_finer(life, child)) return true;
    return false;
}

// Hides a cell once its coarser stand-in shows or, if it has none, its finer ones.
static void hide_overlaid(lifecycle *life, node *n) {
    const node *coarser = n->parent;
    while (coarser && !is_stand_in(life, coarser)) coarser = coarser->parent;
    if (coarser ? !state_of(coarser)->shown : awaits_finer(life, n))
        hold(life, n);
    else if ((!coarser || is_warmed_up(life, n)) && host_allows(life, n, false))
        set_visible(life, n, false);
}

// ---- Replace: the rule applied to families
//
// What shows is a cut through each tree. A cell is split if the cut passes below it, covered if its whole
// site can be drawn, and exposed if every cell above it is split.

static bool is_covered(const node *n) {
    return cover_of(n)->decided ? cover_of(n)->covered : !n->info.exists;
}

static bool may_hide_tree(lifecycle *life, node *n) {
    if (state_of(n)->shown) return host_allows(life, n, false);
    if (!state_of(n)->shown_below) return true;
    EACH_CHILD (child, n)
        if (!may_hide_tree(life, child)) return false;
    return true;
}

static bool may_show_cut(lifecycle *life, node *n, bool split) {
    if (!split) return !n->info.exists || host_allows(life, n, true);
    EACH_CHILD (child, n)
        if (!may_show_cut(life, child, cover_of(child)->split)) return false;
    return true;
}

// Whether the warm-up and the host let a cell split or merge. A gap among the children is not left open for
// a warm-up.
static bool may_swap(lifecycle *life, node *n, bool split, bool children_cover) {
    if (!state_of(n)->shown && !state_of(n)->shown_below) return true;
    if (!split && children_cover && n->info.exists && !is_warmed_up(life, n)) return false;
    return !life->host->allow || (may_show_cut(life, n, split) && may_hide_tree(life, n));
}

// Whether a cell could stand in the cut. An empty one can, unless its parent would then hide before the
// wanted content under it can show.
static bool is_ready(const lifecycle *life, const node *n, bool children_covered) {
    if (n->info.exists) return ready_content(life, n) != NULL;
    bool parent_is_hidden = n->parent && cover_of(n->parent)->exposed && cover_of(n->parent)->split;
    return !state_of(n)->finer_on_screen || children_covered || parent_is_hidden;
}

// Works out `split` and `covered` along the dirty paths, from the leaves up.
static void decide_cut(lifecycle *life, node *n) {
    cell_state *cell = state_of(n);
    bool children_covered = true, has_finer_content = false;
    EACH_CHILD (child, n) {
        if (cover_of(child)->on_dirty_path) decide_cut(life, child);
        children_covered &= is_covered(child);
        has_finer_content |= child->info.exists || cover_of(child)->split;
    }
    bool ready = is_ready(life, n, children_covered);
    // A cell with nothing under it is the finest that there is, and stays.
    bool children_cover = children_covered && has_finer_content;

    bool can_split = cell->finer_on_screen && children_cover;
    bool can_merge = n->info.exists ? ready : cell->wanted.screen && !cell->finer_on_screen;
    bool must_stay_split = cell->cover.split && cell->shown_below && !can_merge;
    bool split = can_split || must_stay_split;
    if (split != cell->cover.split && may_swap(life, n, split, children_cover)) cell->cover.split = split;
    cell->cover.covered = cell->cover.split ? children_cover : ready;
    cell->cover.decided = true;
}

// Makes visible the cells in the cut, from the root down.
static void expose(lifecycle *life, node *n, bool exposed) {
    cell_cover *cover = cover_of(n);
    if (!cover->on_dirty_path && exposed == cover->exposed) return;
    if (!state_of(n)->wanted.memory || !n->info.exists) table_release(life->table, n);
    cover->on_dirty_path = false;
    cover->exposed = exposed;
    set_visible(life, n, exposed && !cover->split && may_show(life, n));
    EACH_CHILD (child, n) expose(life, child, exposed && cover->split);
}

// ---- The pass

void wfi_update_cover(lifecycle *life) {
    // Dirtying a cell can take its root out of this list too.
    while (life->cover_held.count) {
        node *n = STATE_NODE(life->cover_held.ends.next, cover.link);
        list_remove(&cover_of(n)->link);
        wfi_dirty_cover(life, n);
    }
    life->cover_due = false;

    // Under overlay, showing goes first, so that hiding can count on it.
    list leaving;
    list_init(&leaving);
    LIST_EACH (link, &life->cover_dirty) {
        node *n = STATE_NODE(link, cover.link);
        const cell_state *cell = state_of(n);
        list_remove(link);
        if (!cell->wanted.memory) table_release(life->table, n);
        if (swaps_by_replace(n)) {
            assert(!n->parent);
            decide_cut(life, n);
            expose(life, n, cell->wanted.screen || !may_hide_tree(life, n));
        } else if (cell->wanted.screen) {
            if (may_show(life, n)) set_visible(life, n, true);
        } else if (cell->shown) {
            list_move(&leaving, link);
        }
    }
    present_changes(life);
    LIST_EACH (link, &leaving) {
        list_remove(link);
        hide_overlaid(life, STATE_NODE(link, cover.link));
    }
    present_changes(life);
}
