// A source has a scan for each level and promotion of each grid that it streams.
#include "selection/selection.h"

double wfi_source_range(const wf_source_def *def, double range_m) {
    range_m *= def->distance_multiplier;
    if (range_m > def->lod_threshold_m && def->lod_falloff != 1)
        range_m = def->lod_threshold_m + (range_m - def->lod_threshold_m) / def->lod_falloff;
    return least(range_m, def->max_distance_m);
}

// On a plane only the heading counts. A source that faces straight up or down has none, and gets zero.
static wf_vec3 direction_in(const wf_space *space, wf_vec3 world) {
    wf_vec3 local = wfi_space_direction(space, world);
    if (space->kind != WF_SPACE_PLANE) return local;
    local.z = 0;
    double length = vec_length(local);
    return vec_scale(local, length > 1e-9 ? 1 / length : 0);
}

// Returns how far the tip of the sector's direction moved.
static double transform(scan *sc) {
    const wf_space *space = &sc->grid->def.space;
    sc->transformed.position = wf_space_from_world(space, sc->source->pose.position);
    if (sc->source->def.sector_cos == -1) return 0;
    wf_vec3 before = sc->transformed.direction, after = direction_in(space, sc->source->pose.direction);
    sc->transformed.direction = after;
    return is_zero(before) == is_zero(after) ? vec_length(vec_sub(after, before)) : INFINITY;
}

double wfi_scans_transform(source *from) {
    double turn = 0;
    for (scan *sc = from->scans; sc; sc = sc->next)
        if (sc->pose == &sc->transformed) turn = greatest(turn, transform(sc));
    return turn;
}

static double reach_of(const scan *sc) {
    const wf_space *space = &sc->grid->def.space;
    double reach_m = sc->range_m + sc->margins_m[STAY_MEMORY];
    if (sc->grid->def.distance == WF_DISTANCE_RING)
        return reach_m * sqrt(space->kind == WF_SPACE_VOLUME ? 3 : 2);
    if (sc->grid->def.distance == WF_DISTANCE_CONTENT) return reach_m + wfi_site_radius(space, sc->scale);
    return reach_m;
}

static void tabulate_margins(scan *sc) {
    sc->nearest_margins[0] = (interval){-INFINITY, INFINITY};
    for (unsigned set = 1; set < 1 << THRESHOLDS; set++) {
        int last = highest_bit(set);
        interval rest = sc->nearest_margins[set ^ 1U << last];
        sc->nearest_margins[set] =
            (interval){greatest(rest.low_m, sc->margins_m[last]), least(rest.high_m, sc->margins_m[last])};
    }
}

static bool create(wf_streamer *s, source *from, grid *g, int32_t level, int32_t promotion,
                   bool for_children) {
    if (!pool_reserve(&s->heap, &s->scans, 1) || !pool_reserve(&s->heap, &s->probes, 1)) return false;
    const wf_level_def *bands = &g->def.levels[level - for_children];
    bool transformed = g->transformed || from->def.sector_cos > -1;
    scan *sc = wfi_pool_take(&s->scans);
    *sc = (scan){
        .slot = sc->slot,
        .next = from->scans,
        .source = from,
        .grid = g,
        .pose = transformed ? &sc->transformed : &from->pose,
        .level = (uint8_t)level,
        .promotion = (uint8_t)promotion,
        .for_children = for_children,
        .scale = g->scales[level] + promotion,
        .range_m = wfi_source_range(&from->def, bands->range_m),
        .margins_m = {0, bands->hysteresis_m, bands->preload_m, bands->preload_m + bands->hysteresis_m},
    };
    int32_t side = for_children ? g->def.levels[level].cell_factor : 0;
    sc->leaf_sites = 1 + side * side * (g->def.space.kind == WF_SPACE_VOLUME ? side : 1);
    sc->reach_m = reach_of(sc);
    tabulate_margins(sc);
    transform(sc);
    from->scans = sc;
    from->has_transformed_scans |= transformed;
    from->rim_m = greatest(from->rim_m, sc->reach_m + 2 * wfi_site_radius(&g->def.space, sc->scale));
    wfi_probe_start_root(s, sc);
    return true;
}

static bool create_for_grid(wf_streamer *s, source *from, grid *g) {
    bool replace = g->def.swap == WF_SWAP_REPLACE;
    for (int32_t level = 0; level < g->def.level_count; level++) {
        for (int32_t promotion = 0; promotion <= WF_MAX_PROMOTION; promotion++) {
            if (!(g->def.levels[level].promotions >> promotion & 1)) continue;
            bool by_own_distance = !replace || level == g->def.level_count - 1;
            if (by_own_distance && !create(s, from, g, level, promotion, false)) return false;
            if (replace && level > 0 && !create(s, from, g, level, promotion, true)) return false;
        }
    }
    return true;
}

static bool is_scanning(const source *from, const grid *g) {
    for (const scan *sc = from->scans; sc; sc = sc->next)
        if (sc->grid == g) return true;
    return false;
}

bool wfi_scans_create(wf_streamer *s, source *from) {
    for (int32_t i = 0; i < s->grid_count; i++) {
        grid *g = s->grids[i];
        if (!g->def.enabled || !streams(from, g) || is_scanning(from, g)) continue;
        if (create_for_grid(s, from, g)) continue;
        wfi_scans_end(s, from, g);
        return false;
    }
    from->lacks_scans = false;
    return true;
}

void wfi_scans_end(wf_streamer *s, source *from, const grid *g) {
    for (scan **link = &from->scans; *link;) {
        scan *sc = *link;
        if (g && sc->grid != g) {
            link = &sc->next;
            continue;
        }
        *link = sc->next;
        wfi_probe_end(s, sc->root);
        wfi_pool_give(&s->scans, sc);
    }
    from->lacks_scans = true;
}

void wfi_scans_restart(wf_streamer *s, const grid *g) {
    LIST_EACH (link, &s->host_sources) wfi_scans_end(s, LIST_ITEM(link, source, link), g);
    LIST_EACH (link, &s->predictions) wfi_scans_end(s, LIST_ITEM(link, source, link), g);
}
