#include "selection/demand.h"

static void touch(selection *sel, node *n) {
    list_move(&sel->touched, &demand_of(n)->touched);
}

static void touch_with_children(selection *sel, node *n) {
    touch(sel, n);
    EACH_CHILD (child, n) touch(sel, child);
}

node *wfi_find_or_add(selection *sel, const grid *g, wf_cell cell, bool even_if_empty) {
    node *n = wfi_table_find(sel->table, cell);
    if (n) return n->info.exists || even_if_empty ? n : NULL;
    wf_cell_info info = wfi_table_describe(sel->table, g, cell);
    if (!info.exists && !even_if_empty) return NULL;

    n = wfi_table_add(sel->table, g, cell, &info);
    if (cell.level + 1 < g->def.level_count)
        wfi_node_attach(n, wfi_find_or_add(sel, g, wf_cell_parent(&g->def, cell), true));
    // A new member is wanted as its family is.
    if (is_in_family(n)) touch(sel, n);
    return n;
}

// Adds the children of every promotion that lie in a site.
static bool add_children(selection *sel, const node *n, wf_site site) {
    const grid *g = n->grid;
    int32_t level = n->cell.level - 1, promotion = site.scale - g->scales[level];
    if (!wfi_grid_holds(&g->def, site)) return true;
    if (promotion <= WF_MAX_PROMOTION && g->def.levels[level].promotions >> promotion & 1) {
        if (!wfi_table_reserve(sel->table, g, 1)) return false;
        wf_cell child = {site.x, site.y, site.z, g->index, (uint8_t)level, (uint8_t)promotion};
        wfi_find_or_add(sel, g, child, false);
    }
    // Narrower cells belong to the unpromoted parent.
    for (int32_t i = 0; !n->cell.promotion && promotion > 0 && i < site_part_count(&g->def.space); i++)
        if (!add_children(sel, n, wf_site_part(&g->def.space, site, i))) return false;
    return true;
}

bool wfi_family_add(selection *sel, node *n) {
    if (!n || demand_of(n)->has_family) return true;
    touch(sel, n);
    demand_of(n)->has_family = wfi_family_add(sel, n->parent) && add_children(sel, n, node_site(n));
    return demand_of(n)->has_family;
}

void wfi_family_forget(selection *sel, node *n) {
    if (demand_of(n)->has_family) touch_with_children(sel, n);
    demand_of(n)->has_family = false;
}

static void report_claim(selection *sel, const probe *leaf) {
    if (leaf->scan->for_children) {
        EACH_CHILD (child, leaf->node) slot_set_add(&sel->claims.cells, child->slot.index);
    } else {
        slot_set_add(&sel->claims.cells, leaf->node->slot.index);
    }
}

void wfi_set_inside(selection *sel, probe *leaf, uint8_t inside) {
    if (inside == leaf->inside) return;
    demand *d = probe_demand(leaf);
    for (int i = 0; i < THRESHOLDS; i++) d->inside[i] += (inside >> i & 1) - (leaf->inside >> i & 1);
    assert(d->inside[STAY_MEMORY] >= 0);
    if (!inside || !leaf->inside) report_claim(sel, leaf);
    leaf->inside = inside;
    touch(sel, leaf->node);
}

static void apply_hysteresis(demand *d) {
    d->want.screen = d->inside[d->want.screen ? STAY_SCREEN : ENTER_SCREEN] > 0;
    d->want.memory = d->inside[d->want.memory ? STAY_MEMORY : ENTER_MEMORY] > 0;
}

static want want_union(want a, want b) {
    return (want){a.memory || b.memory, a.screen || b.screen};
}

static bool want_equal(want a, want b) {
    return a.memory == b.memory && a.screen == b.screen;
}

// A parent is wanted whenever its children are, so what a family is wanted for passes up the tree.
static void update_families(selection *sel, node *n) {
    for (; n; n = n->parent) {
        cell_demand *cell = demand_of(n);
        want below = cell->family.want;
        bool needs_family = cell->family.inside[STAY_MEMORY] > 0;
        EACH_CHILD (child, n) {
            below = want_union(below, demand_of(child)->below);
            needs_family |= demand_of(child)->has_family;
        }
        if (want_equal(below, cell->below) && (needs_family || !cell->has_family)) return;
        cell->below = below;
        cell->has_family &= needs_family;
        touch_with_children(sel, n);
    }
}

void wfi_resolve_demands(selection *sel) {
    // Nodes join the list while it is walked.
    for (list_link *link = sel->touched.ends.next; link != &sel->touched.ends; link = link->next) {
        node *n = DEMAND_NODE(link, touched);
        apply_hysteresis(&demand_of(n)->own);
        if (!swaps_by_replace(n)) continue;
        apply_hysteresis(&demand_of(n)->family);
        update_families(sel, n);
    }

    LIST_EACH (link, &sel->touched) {
        node *n = DEMAND_NODE(link, touched);
        cell_demand *cell = demand_of(n);
        list_remove(link);
        want wanted = is_in_family(n) ? demand_of(n->parent)->below : want_union(cell->own.want, cell->below);
        bool is_as_before = want_equal(wanted, cell->wanted);
        if (is_as_before && !wanted.memory) table_release(sel->table, n);
        if (is_as_before && cell->finer_on_screen == cell->below.screen) continue;
        cell->wanted = wanted;
        cell->finer_on_screen = cell->below.screen;
        cell_list_add(&sel->wants, n);
    }
    if (sel->wants.count > 1) wfi_cell_list_sort(&sel->wants);
}

double wfi_cell_range(const node *n) {
    return demand_of(n)->has_range ? demand_of(n)->range_m : n->grid->def.levels[n->cell.level].range_m;
}

void wfi_set_ranges(selection *sel) {
    wf_candidate *batch = sel->hooks->batch;
    while (sel->unranged.count) {
        int32_t count = batch_size(sel->unranged.count);
        const list_link *link = sel->unranged.ends.next;
        for (int32_t i = 0; i < count; i++, link = link->next) {
            const node *n = DEMAND_NODE(link, unranged);
            wfi_describe_candidate(n, wfi_cell_range(n), &batch[i]);
        }
        wfi_hooks_ranges(sel->hooks, count);
        for (int32_t i = 0; i < count; i++) {
            node *n = DEMAND_NODE(sel->unranged.ends.next, unranged);
            cell_demand *cell = demand_of(n);
            // In this order, NaN leaves the range as it was.
            cell->range_m = greatest(least(batch[i].range_m, wfi_cell_range(n)), 0);
            cell->has_range = true;
            list_remove(&cell->unranged);
        }
    }
}
