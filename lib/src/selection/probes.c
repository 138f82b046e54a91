// The tree of probes under each scan. It finds new cells in the same way in every space: a wide site opens
// into its parts when it comes within reach, and closes when it has left.
#include "cells.h"
#include "scheduler/backlog.h"
#include "scheduler/candidates.h"
#include "selection/selection.h"

static void make_due(source *from, probe *p) {
    p->sleeper.next = from->due;
    from->due = &p->sleeper;
}

static void set_inside(wf_streamer *s, probe *p, uint8_t inside) {
    if (inside == p->inside) return;
    demand *d = demand_of(p);
    for (int i = 0; i < THRESHOLDS; i++) d->inside[i] += (inside >> i & 1) - (p->inside >> i & 1);
    if (!inside || !p->inside) backlog_leave(s, p->node);
    p->inside = inside;
    list_move(&s->touched, &p->node->touched);
}

static int32_t sites_of(const probe *p) {
    return p->role == PROBE_LEAF ? p->scan->leaf_sites : 1;
}

static probe *start(wf_streamer *s, scan *sc, probe_role role, wf_site site) {
    probe *p = wfi_pool_take(&s->probes);
    p->scan = sc;
    p->at = &sc->pose->position;
    p->role = role;
    p->site = site;
    p->range_m = sc->range_m;
    s->watched_sites += sites_of(p);
    sc->source->live_probes++;
    make_due(sc->source, p);
    return p;
}

void wfi_probe_start_root(wf_streamer *s, scan *sc) {
    sc->root = start(s, sc, PROBE_ROOT, (wf_site){0});
}

static void add_part(wf_streamer *s, probe *whole, wf_site site) {
    scan *sc = whole->scan;
    if (!wfi_grid_holds(&sc->grid->def, site)) return;
    node *n = NULL;
    if (site.scale == sc->scale) {
        wf_cell cell = {site.x, site.y, site.z, sc->grid->index, sc->level, sc->promotion};
        n = wfi_cell_get(s, sc->grid, cell, sc->for_children);
        if (!n) return;
    }
    probe *p = start(s, sc, n ? PROBE_LEAF : PROBE_BRANCH, site);
    p->next_part = whole->first_part;
    whole->first_part = p;
    p->node = n;
    p->box = wfi_measured_box(p);
    if (!n) return;
    p->next_on_node = demand_of(p)->probes;
    demand_of(p)->probes = p;
}

static void end_parts(wf_streamer *s, probe *p) {
    for (probe *part = p->first_part; part; part = part->next_part) wfi_probe_end(s, part);
    p->first_part = NULL;
}

// The probe stays in the wheel, and is freed when it wakes.
void wfi_probe_end(wf_streamer *s, probe *p) {
    end_parts(s, p);
    if (p->role == PROBE_LEAF) {
        set_inside(s, p, 0);
        probe **link = &demand_of(p)->probes;
        while (*link != p) link = &(*link)->next_on_node;
        *link = p->next_on_node;
        cell_loosen(s, p->node);
    }
    s->watched_sites -= sites_of(p);
    p->role = PROBE_DEAD;
    p->at = &p->scan->source->pose.position;
    p->steady = (interval){0, 0};
    p->scan->source->live_probes--;
    p->scan->source->dead_probes++;
}

static wf_status reserve_parts(wf_streamer *s, const probe *p, int32_t count) {
    if (s->watched_sites >= s->def.max_cells) return WF_TOO_MANY;
    bool reserved = pool_reserve(&s->heap, &s->probes, count) && wfi_cells_reserve(s, p->scan->grid, count);
    return reserved ? WF_OK : WF_OUT_OF_MEMORY;
}

static bool has_part(const probe *p, wf_site site) {
    for (const probe *part = p->first_part; part; part = part->next_part)
        if (part->site.x == site.x && part->site.y == site.y && part->site.z == site.z) return true;
    return false;
}

// A root's parts are a window of wide sites that follows the source.
static wf_status test_root(wf_streamer *s, probe *p, double *safe_m) {
    const scan *sc = p->scan;
    *safe_m = greatest(sc->reach_m / 2, wf_site_width(&sc->grid->def.space, sc->scale));
    window w = wfi_window_around(&sc->grid->def, sc->pose->position, sc->reach_m + *safe_m, sc->scale);
    for (probe **link = &p->first_part; *link;) {
        probe *part = *link;
        if (wfi_window_holds(&w, part->site)) {
            link = &part->next_part;
        } else {
            *link = part->next_part;
            wfi_probe_end(s, part);
        }
    }
    wf_site site;
    for (bool more = wfi_window_first(&w, &site); more; more = wfi_window_next(&w, &site)) {
        if (has_part(p, site)) continue;
        wf_status status = reserve_parts(s, p, 1);
        if (status != WF_OK) return status;
        add_part(s, p, site);
    }
    return WF_OK;
}

static wf_status test_branch(wf_streamer *s, probe *p, double *safe_m) {
    const scan *sc = p->scan;
    const wf_space *space = &sc->grid->def.space;
    double beyond_m = wf_site_distance(space, p->site, sc->pose->position) - sc->reach_m;
    // A branch opens early and closes late, which saves the many short sleeps next to a threshold.
    double slack_m = wf_site_width(space, sc->scale) / 4;
    if (!p->inside && beyond_m <= slack_m) {
        wf_status status = reserve_parts(s, p, site_part_count(space));
        if (status != WF_OK) return status;
        for (int32_t i = 0; i < site_part_count(space); i++) add_part(s, p, wf_site_part(space, p->site, i));
        p->inside = 1;
    } else if (p->inside && beyond_m > 2 * slack_m) {
        end_parts(s, p);
        p->inside = 0;
    }
    *safe_m = p->inside ? 4 * slack_m - beyond_m : beyond_m;
    if (space->kind == WF_SPACE_SPHERE) return WF_OK;
    p->slack_m = p->inside ? 2 * slack_m : slack_m;
    p->steady = p->inside ? (interval){-INFINITY, sc->reach_m + p->slack_m}
                          : (interval){sc->reach_m + p->slack_m, INFINITY};
    return WF_OK;
}

static wf_status test_leaf(wf_streamer *s, probe *p, double *safe_m) {
    measurement found = wfi_measure(p);
    if (found.inside && p->scan->for_children && !wfi_family_add(s, p->node)) return WF_OUT_OF_MEMORY;
    set_inside(s, p, found.inside);
    p->steady = found.steady;
    *safe_m = found.safe_m;
    return WF_OK;
}

// A leaf that needs a range from the policies waits, so that they are asked in batches.
static bool awaits_range(wf_streamer *s, probe *p) {
    if (p->scan->for_children || !wfi_policies_set_ranges(s)) return false;
    if (!p->node->has_range) {
        list_move(&s->unranged, &p->node->unranged);
        return true;
    }
    p->range_m = wfi_source_range(&p->scan->source->def, p->node->range_m);
    return false;
}

// Puts back to sleep the probes that are still within their steady intervals, and leaves the others due.
static void doze(wf_streamer *s, source *from) {
    wheel *w = from->wheel;
    sleeper *awake = NULL;
    int64_t dozed = 0;
    for (sleeper *due = from->due, *next; due; due = next) {
        next = due->next;
        probe *p = LIST_ITEM(due, probe, sleeper);
        double room_m = room_within(p->steady, distance_to_box(p));
        if (room_m > 0) {
            wheel_add(w, due, room_m + p->slack_m);
            dozed++;
        } else {
            if (p->node) prefetch(p->node, sizeof(node));
            due->next = awake;
            awake = due;
        }
    }
    from->due = awake;
    s->tests += dozed;
}

// After an error only the leaves wait. Branches still close, since that may be what makes room.
static wf_status run_due(wf_streamer *s, source *from, wf_status status) {
    if (from->lacks_scans && !wfi_scans_create(s, from)) status = WF_OUT_OF_MEMORY;
    doze(s, from);
    sleeper *waiting = NULL;
    while (from->due) {
        probe *p = LIST_ITEM(from->due, probe, sleeper);
        from->due = p->sleeper.next;
        if (p->role == PROBE_DEAD) {
            from->dead_probes--;
            wfi_pool_give(&s->probes, p);
            continue;
        }
        s->tests++;
        if (p->role != PROBE_LEAF || (status == WF_OK && !(s->policy_count && awaits_range(s, p)))) {
            double safe_m = 0;
            wf_status tested = p->role == PROBE_LEAF     ? test_leaf(s, p, &safe_m)
                               : p->role == PROBE_BRANCH ? test_branch(s, p, &safe_m)
                                                         : test_root(s, p, &safe_m);
            if (tested == WF_OK) {
                wheel_add(from->wheel, &p->sleeper, safe_m);
                continue;
            }
            status = tested;
        }
        p->sleeper.next = waiting;
        waiting = &p->sleeper;
    }
    from->due = waiting;
    return status;
}

static wf_status run_sources(wf_streamer *s, list *sources, wf_status status) {
    LIST_EACH (link, sources) {
        source *from = LIST_ITEM(link, source, link);
        // Dead probes would pile up under a source that stands still.
        if (from->dead_probes > 2 * from->live_probes + 64)
            from->due = wheel_advance(from->wheel, INFINITY, from->due);
        if (from->due || from->lacks_scans) status = run_due(s, from, status);
    }
    return status;
}

wf_status wfi_select(wf_streamer *s) {
    for (;;) {
        wf_status status = run_sources(s, &s->host_sources, WF_OK);
        status = run_sources(s, &s->predictions, status);
        if (status != WF_OK || !s->unranged.count) return status;
        wfi_set_ranges(s);
    }
}

void wfi_probes_drain(wf_streamer *s, source *from) {
    from->due = wheel_advance(from->wheel, INFINITY, from->due);
    from->lacks_scans = false;
    run_due(s, from, WF_OK);
}
