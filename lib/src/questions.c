// What a host can ask. Nothing here changes any state.
#include "cells.h"
#include "lifecycle/lifecycle.h"
#include "selection/selection.h"

wf_stats wf_get_stats(const wf_streamer *s) {
    return (wf_stats){
        .queued = s->queued.count,
        .retrying = s->retrying.count,
        .starved = s->starved.count,
        .in_flight = s->requested.count + s->loading.count,
        .activating = s->activating.count + s->forced.count,
        .active = s->active.count,
        .deactivating = s->deactivating.count,
        .shown = s->shown,
        .outdated = s->outdated,
        .held_bytes = s->held_bytes,
        .starved_bytes = s->starved_bytes,
        .known_cells = s->nodes.used,
        .core_bytes = s->heap.bytes,
        .tests = s->tests,
    };
}

bool wf_is_settled(const wf_streamer *s) {
    return !(s->queued.count || s->retrying.count || s->requested.count || s->loading.count ||
             s->activating.count || s->forced.count);
}

bool wf_is_stable(const wf_streamer *s) {
    return s->frame > 0 && wf_is_settled(s) && !s->use.changed && !s->deactivating.count &&
           !s->cover_held.count && !s->cover_due && !(s->starved.count && s->room_may_differ);
}

static bool blocks(const wf_streamer *s, const node *n) {
    if (n->cell.level > 0 || !n->wanted.screen || n->shown) return false;
    const node *measured = has_siblings(n) ? n->parent : n;
    wf_site site = node_site(n);
    for (const probe *p = measured == n ? n->own.probes : measured->family.probes; p; p = p->next_on_node) {
        const scan *sc = p->scan;
        if (!(p->inside >> STAY_SCREEN & 1) || sc->source->viewer != sc->source) continue;
        if (wfi_cell_distance(n->grid, n, &site, &sc->pose->position) <
            s->def.budget.block_ratio * p->range_m)
            return true;
    }
    return false;
}

bool wf_should_block(const wf_streamer *s) {
    if (s->def.budget.block_ratio == 0) return false;
    const list *waiting[] = {&s->queued, &s->retrying}, *coming[] = {&s->loading, &s->activating};
    for (int i = 0; i < 2; i++) {
        LIST_EACH (link, waiting[i])
            if (blocks(s, LIST_ITEM(link, node, waiting))) return true;
        LIST_EACH (link, coming[i])
            if (blocks(s, LIST_ITEM(link, content, state)->node)) return true;
    }
    return false;
}

typedef struct readiness {
    const wf_streamer *streamer;
    const grid *grid;
    wf_vec3 local;
    double radius_m;
    int32_t sites_left; // an enormous radius gets a no, not a hang
} readiness;

// Level 0's scale is 0, so a site's scale is its cell's promotion.
static bool site_is_ready(readiness *asked, wf_site site) {
    const wf_grid_def *def = &asked->grid->def;
    uint64_t promotions = def->levels[0].promotions;
    if (!wfi_grid_holds(def, site) || wf_site_distance(&def->space, site, asked->local) > asked->radius_m)
        return true;
    if (asked->sites_left-- <= 0) return false;
    if (promotions >> site.scale & 1) {
        wf_cell cell = {site.x, site.y, site.z, asked->grid->index, 0, (uint8_t)site.scale};
        if (wf_why(asked->streamer, cell, NULL) > WF_REASON_EMPTY) return false;
    }
    if (!(promotions & ((UINT64_C(1) << site.scale) - 1))) return true;
    for (int32_t i = 0; i < site_part_count(&def->space); i++)
        if (!site_is_ready(asked, wf_site_part(&def->space, site, i))) return false;
    return true;
}

bool wf_is_ready(const wf_streamer *s, wf_vec3 position, double radius_m, uint64_t groups) {
    if (!is_position(position) || !is_length(radius_m)) return false;
    for (int32_t i = 0; i < s->grid_count; i++) {
        const wf_grid_def *def = &s->grids[i]->def;
        if (!def->enabled || !(groups >> def->group & 1)) continue;
        readiness asked = {s, s->grids[i], wf_space_from_world(&def->space, position), radius_m,
                           s->def.max_cells};
        window w = wfi_window_around(def, asked.local, radius_m, highest_bit(def->levels[0].promotions | 1U));
        wf_site site;
        for (bool more = wfi_window_first(&w, &site); more; more = wfi_window_next(&w, &site))
            if (!site_is_ready(&asked, site)) return false;
    }
    return true;
}

static bool is_site(const wf_space *space, wf_site site) {
    bool sphere = space->kind == WF_SPACE_SPHERE;
    int64_t end = INT64_C(1) << (sphere ? space->depth - site.scale : 56), first = sphere ? 0 : -end;
    if (site.x < first || site.x >= end || site.y < first || site.y >= end) return false;
    if (space->kind == WF_SPACE_PLANE) return site.z == 0;
    return site.z >= first && site.z < (sphere ? SPHERE_FACES : end);
}

static wf_reason why_unknown(const wf_streamer *s, wf_cell cell) {
    if (cell.grid >= s->grid_count) return WF_REASON_EMPTY;
    const grid *g = s->grids[cell.grid];
    bool possible = cell.level < g->def.level_count && cell.promotion <= WF_MAX_PROMOTION &&
                    g->def.levels[cell.level].promotions >> cell.promotion & 1 &&
                    is_site(&g->def.space, wf_cell_site(&g->def, cell)) &&
                    wfi_grid_holds(&g->def, wf_cell_site(&g->def, cell));
    return possible && wfi_cell_describe(s, g, cell).exists ? WF_REASON_RANGE : WF_REASON_EMPTY;
}

wf_reason wf_why(const wf_streamer *s, wf_cell cell, wf_ticket *ticket) {
    const node *n = wfi_cell_find(s, cell);
    if (ticket) ticket->id = n && n->current ? slot_id(n->current->slot) : 0;
    if (!n) return why_unknown(s, cell);
    if (n->shown) return WF_REASON_SHOWING;
    if (!n->info.exists) return WF_REASON_EMPTY;
    if (!n->wanted.screen) return WF_REASON_RANGE;
    if (n->waiting.owner == &s->starved) return WF_REASON_MEMORY;
    if (n->waiting.owner == &s->retrying) return WF_REASON_RETRY;
    if (!n->current) return WF_REASON_QUEUE;
    if (is_in(n->current, &s->loading) || is_in(n->current, &s->requested)) return WF_REASON_LOADING;
    return is_in(n->current, &s->active) ? WF_REASON_SWAP : WF_REASON_ACTIVATION;
}
