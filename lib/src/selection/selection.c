#include "selection/selection.h"

#include "selection/demand.h"
#include "selection/measure.h"
#include "selection/probes.h"
#include "selection/scans.h"

void wfi_selection_init(selection *sel, cell_table *table, const policy_hooks *hooks, int32_t max_sites) {
    *sel = (selection){.memory = table->memory,
                       .table = table,
                       .hooks = hooks,
                       .max_sites = max_sites,
                       .sources.item_bytes = sizeof(source),
                       .scans.item_bytes = sizeof(scan),
                       .probes.item_bytes = sizeof(probe)};
    list_init(&sel->host_sources);
    list_init(&sel->predictions);
    list_init(&sel->touched);
    list_init(&sel->unranged);
    wfi_cell_list_init(&sel->wants, table);
    wfi_slot_set_init(&sel->claims.cells, table);
}

void wfi_selection_free(selection *sel) {
    allocator *memory = sel->memory;
    LIST_EACH (link, &sel->host_sources)
        wfi_release(memory, LIST_ITEM(link, source, link)->wheel, sizeof(wheel));
    LIST_EACH (link, &sel->predictions)
        wfi_release(memory, LIST_ITEM(link, source, link)->wheel, sizeof(wheel));
    wfi_release(memory, sel->viewers, (size_t)sel->viewer_capacity * sizeof(wf_viewer));
    wfi_pool_free(memory, &sel->sources);
    wfi_pool_free(memory, &sel->scans);
    wfi_pool_free(memory, &sel->probes);
}

// ---- The tick

static wf_status test_sources(selection *sel, list *sources, wf_status status) {
    LIST_EACH (link, sources) {
        source *src = LIST_ITEM(link, source, link);
        // Dead probes would pile up under a source that stands still.
        if (src->dead_probes > 2 * src->live_probes + 64)
            src->due = wheel_advance(src->wheel, INFINITY, src->due);
        if (src->lacks_scans && !wfi_scans_create(sel, src)) status = WF_OUT_OF_MEMORY;
        if (src->due) status = wfi_run_due_probes(sel, src, status);
    }
    return status;
}

// Runs every due test, in rounds: a leaf that needs a range from the policies waits for the next.
static wf_status test_all_sources(selection *sel) {
    for (;;) {
        wf_status status = test_sources(sel, &sel->host_sources, WF_OK);
        status = test_sources(sel, &sel->predictions, status);
        if (status != WF_OK || !sel->unranged.count) return status;
        wfi_set_ranges(sel);
    }
}

wf_status wfi_selection_tick(selection *sel, int64_t now_ns) {
    int64_t elapsed_ns = now_ns - sel->now_ns;
    sel->now_ns = now_ns;
    sel->wants.count = 0;
    wf_status status = wfi_sources_update(sel, elapsed_ns);
    if (status == WF_OK) status = test_all_sources(sel);
    // Counts that are only part done must not change what is wanted.
    if (status == WF_OK && sel->touched.count) wfi_resolve_demands(sel);
    if (sel->drift_m >= sel->table->narrowest_m / 8) {
        sel->drift_m = 0;
        sel->claims.reshuffled = true;
    }
    return status;
}

// ---- Changes to grids

void wfi_selection_rescan(selection *sel, const grid *g) {
    LIST_EACH (link, &sel->host_sources) wfi_scans_end(sel, LIST_ITEM(link, source, link), g);
    LIST_EACH (link, &sel->predictions) wfi_scans_end(sel, LIST_ITEM(link, source, link), g);
}

void wfi_selection_edit_grid(selection *sel, const grid *g) {
    LIST_EACH (link, &sel->table->known) {
        node *n = LIST_ITEM(link, node, known);
        if (n->grid == g) wfi_family_forget(sel, n);
    }
    wfi_selection_rescan(sel, g);
    sel->claims.all = sel->claims.reshuffled = true;
}

void wfi_selection_edit_cell(node *n) {
    demand_of(n)->has_range = false;
}

// ---- Questions

// The leaves that decide on a cell. A family is measured at its parent.
static const probe *leaves_of(const node *n) {
    return is_in_family(n) ? demand_of(n->parent)->family.probes : demand_of(n)->own.probes;
}

static void add_to_claim(claim *best, const source *src, double distance_m) {
    const claimant *viewer = &src->viewer->seen;
    if (!best->nearest || src->def.priority > best->priority) best->priority = src->def.priority;
    best->lead_s = least(best->lead_s, src->lead_s);
    if (!best->nearest || distance_m < best->distance_m ||
        (distance_m == best->distance_m && viewer->index < best->nearest->index)) {
        best->distance_m = distance_m;
        best->nearest = viewer;
    }
}

// A prediction's claim is measured from its viewer.
static double viewer_distance(const node *measured, const source *src) {
    wf_vec3 local = wf_space_from_world(&measured->grid->def.space, src->viewer->seen.pose.position);
    return wfi_cell_distance(measured, &local);
}

static claim claim_on(const void *user, const node *n) {
    const selection *sel = user;
    const node *measured = is_in_family(n) ? n->parent : n;
    claim best = {.distance_m = INFINITY, .lead_s = INFINITY};
    for (const probe *p = leaves_of(n); p; p = p->next_on_node) {
        if (!p->inside) continue;
        const source *src = p->scan->source;
        add_to_claim(&best, src,
                     src->viewer == src ? wfi_cell_distance(measured, &p->scan->pose->position)
                                        : viewer_distance(measured, src));
    }
    if (best.nearest) return best;

    // It is unwanted, or wanted only as its children are.
    LIST_EACH (link, &sel->host_sources) {
        const source *src = LIST_ITEM(link, source, link);
        if (streams(src, n->grid)) add_to_claim(&best, src, viewer_distance(measured, src));
    }
    return best;
}

static void prefetch_claim(const node *n) {
    const probe *p = leaves_of(n);
    if (p) prefetch(&p->scan, sizeof(probe) - offsetof(probe, scan));
}

claim_reader wfi_selection_claims(const selection *sel) {
    return (claim_reader){sel, claim_on, prefetch_claim, wfi_cell_range};
}

bool wfi_is_within_share_of_range(const node *n, double share) {
    for (const probe *p = leaves_of(n); p; p = p->next_on_node) {
        const source *src = p->scan->source;
        if (!(p->inside >> STAY_SCREEN & 1) || src->viewer != src) continue;
        if (wfi_cell_distance(n, &p->scan->pose->position) < share * p->range_m) return true;
    }
    return false;
}

static bool counts_match(const demand *d) {
    for (int i = 0; i < THRESHOLDS; i++) {
        int32_t inside = 0;
        for (const probe *p = d->probes; p; p = p->next_on_node) inside += p->inside >> i & 1;
        if (inside != d->inside[i]) return false;
    }
    return true;
}

const char *wfi_selection_validate(const selection *sel) {
    LIST_EACH (link, &sel->table->known) {
        const node *n = LIST_ITEM(link, node, known);
        const cell_demand *cell = demand_of(n);
        if (wfi_table_find(sel->table, n->cell) != n) return "a cell is not in the table";
        if (!counts_match(&cell->own) || !counts_match(&cell->family)) return "a cell miscounts its sources";
        if (cell->wanted.screen && !cell->wanted.memory)
            return "a cell is wanted on screen but not in memory";
    }
    return NULL;
}
