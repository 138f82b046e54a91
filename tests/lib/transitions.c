// The cover rule as a player would see it: from the commands and the reported wants alone.
#include "lib/host.h"

static bool exists(const host *h, const record *r) {
    return host_describe(h, r->cell).exists;
}

static void note_starved(host *h, record *r, bool and_finer) {
    if (r->wanted.screen && wf_why(h->s, r->cell, NULL) == WF_REASON_MEMORY) r->starved_pass = h->pass;
    for (record *child = r->first_child; child && and_finer; child = child->next_sibling)
        note_starved(h, child, true);
}

void host_note_starved(host *h, record *hidden) {
    for (record *r = hidden; r; r = r->parent) note_starved(h, r, r == hidden);
}

static bool is_awaited(const host *h, const record *r) {
    return r->wanted.screen && r->dropped_pass != h->pass && r->starved_pass != h->pass;
}

static bool finer_is_missing(const host *h, const record *r) {
    for (const record *child = r->first_child; child; child = child->next_sibling)
        if (!child->shown && (child->wanted.screen ? is_awaited(h, child) : finer_is_missing(h, child)))
            return true;
    return false;
}

static bool overlay_has_hole(const host *h, const record *hidden) {
    bool awaited = false;
    for (const record *above = hidden->parent; above; above = above->parent) {
        if (above->shown || (above->flipped && above->dropped_pass == h->pass)) return false;
        awaited |= is_awaited(h, above);
    }
    return awaited || hidden->wanted.screen || finer_is_missing(h, hidden);
}

static bool shows_within(const record *r) {
    for (const record *child = r->first_child; child; child = child->next_sibling)
        if (shows_within(child)) return true;
    return r->shown;
}

static bool is_drawn(const host *h, const record *r) {
    if (r->shown || !exists(h, r)) return true;
    for (const record *child = r->first_child; child; child = child->next_sibling)
        if (child->wanted.screen && !is_drawn(h, child)) return false;
    return shows_within(r);
}

static bool replace_has_hole(const host *h, const record *hidden) {
    bool awaited = hidden->wanted.screen, merged_into_nothing = false;
    const record *root = hidden;
    for (const record *above = hidden->parent; above; root = above, above = above->parent) {
        if (above->shown) return false;
        merged_into_nothing |= !awaited && !exists(h, above);
        awaited |= above->wanted.screen;
    }
    return awaited && !merged_into_nothing && root->evicted_pass != h->pass && !is_drawn(h, hidden);
}

static void check_cell(const host *h, const record *r) {
    bool replace = h->grids[r->cell.grid].swap == WF_SWAP_REPLACE;
    host_require(h, r->shown <= 1, "two contents of one cell show");
    for (const record *above = r->parent; replace && r->shown && above; above = above->parent)
        host_require(h, !above->shown, "the host saw a cell drawn with its ancestor");
    if (r->shown == r->was_shown || (!r->shown && (r->dropped_pass == h->pass || !exists(h, r)))) return;
    host_require(h, !h->allow || h->allow(h, r->cell, r->shown), "the veto was ignored");
    if (!r->shown)
        host_require(h, !(replace ? replace_has_hole(h, r) : overlay_has_hole(h, r)), "the host saw a hole");
}

void host_check_transitions(host *h) {
    if (!h->flipped) return;
    h->flipped = false;
    for (record *r = h->cells.first; r; r = r->next) {
        if (r->shown || r->flipped) check_cell(h, r);
        r->was_shown = r->shown;
        r->flipped = false;
    }
}
