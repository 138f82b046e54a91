// From counts of sources to what each cell is wanted for.
#include "cells.h"
#include "lifecycle/lifecycle.h"
#include "scheduler/order.h"
#include "selection/selection.h"

// Adds the children of every promotion that lie in a site.
static bool add_children(wf_streamer *s, const node *n, wf_site site) {
    grid *g = n->grid;
    int32_t level = n->cell.level - 1, promotion = site.scale - g->scales[level];
    if (!wfi_grid_holds(&g->def, site)) return true;
    if (promotion <= WF_MAX_PROMOTION && g->def.levels[level].promotions >> promotion & 1) {
        if (!wfi_cells_reserve(s, g, 1)) return false;
        wfi_cell_get(s, g, (wf_cell){site.x, site.y, site.z, g->index, (uint8_t)level, (uint8_t)promotion},
                     false);
    }
    // Narrower cells belong to the unpromoted parent.
    for (int32_t i = 0; !n->cell.promotion && promotion > 0 && i < site_part_count(&g->def.space); i++)
        if (!add_children(s, n, wf_site_part(&g->def.space, site, i))) return false;
    return true;
}

bool wfi_family_add(wf_streamer *s, node *n) {
    if (!n || n->has_family) return true;
    list_move(&s->touched, &n->touched);
    n->has_family = wfi_family_add(s, n->parent) && add_children(s, n, node_site(n));
    return n->has_family;
}

static void update(demand *d) {
    d->wish.screen = d->inside[d->wish.screen ? STAY_SCREEN : ENTER_SCREEN] > 0;
    d->wish.memory = d->inside[d->wish.memory ? STAY_MEMORY : ENTER_MEMORY] > 0;
}

static wish either(wish a, wish b) {
    return (wish){a.memory || b.memory, a.screen || b.screen};
}

static bool same(wish a, wish b) {
    return a.memory == b.memory && a.screen == b.screen;
}

// A parent is wanted whenever its children are, so a family's wish passes up the tree.
static void update_families(wf_streamer *s, node *n) {
    for (; n; n = n->parent) {
        wish below = n->family.wish;
        bool needed = n->family.inside[STAY_MEMORY] > 0;
        EACH_CHILD (child, n) {
            below = either(below, child->below);
            needed |= child->has_family;
        }
        if (same(below, n->below) && (needed || !n->has_family)) return;
        n->below = below;
        n->has_family &= needed;
        list_move(&s->touched, &n->touched);
        EACH_CHILD (child, n) list_move(&s->touched, &child->touched);
    }
}

static wish wish_for(const node *n) {
    return has_siblings(n) ? n->parent->below : either(n->own.wish, n->below);
}

void wfi_demands_resolve(wf_streamer *s) {
    // Nodes join the list while it is walked.
    for (list_link *link = s->touched.ends.next; link != &s->touched.ends; link = link->next) {
        node *n = LIST_ITEM(link, node, touched);
        update(&n->own);
        if (n->grid->def.swap != WF_SWAP_REPLACE) continue;
        update(&n->family);
        update_families(s, n);
    }

    order *changed = &s->scratch;
    changed->count = 0;
    LIST_EACH (link, &s->touched) {
        node *n = LIST_ITEM(link, node, touched);
        list_remove(link);
        if (!same(wish_for(n), n->wanted))
            order_add(changed, n);
        else if (!n->wanted.memory)
            cell_loosen(s, n);
    }
    wfi_order_sort(changed);
    for (int32_t i = 0; i < changed->count; i++)
        wfi_set_wanted(s, changed->entries[i].node, wish_for(changed->entries[i].node));
}
