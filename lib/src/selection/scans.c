#include "selection/scans.h"

#include "selection/measure.h"
#include "selection/probes.h"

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
    sc->transformed.position = wf_space_from_world(space, sc->source->seen.pose.position);
    if (sc->source->def.sector_cos == -1) return 0;
    wf_vec3 before = sc->transformed.direction, after = direction_in(space, sc->source->seen.pose.direction);
    sc->transformed.direction = after;
    return vec_is_zero(before) == vec_is_zero(after) ? vec_distance(after, before) : INFINITY;
}

double wfi_scans_transform(source *src) {
    double turn = 0;
    for (scan *sc = src->scans; sc; sc = sc->next)
        if (sc->pose == &sc->transformed) turn = greatest(turn, transform(sc));
    return turn;
}

// How far a site can be, and still hold a cell that is inside a threshold.
static double reach_of(const scan *sc) {
    const wf_space *space = &sc->grid->def.space;
    double reach_m = sc->range_m + sc->margins_m[STAY_MEMORY];
    if (sc->grid->def.distance == WF_DISTANCE_RING)
        return reach_m * sqrt(space->kind == WF_SPACE_VOLUME ? 3 : 2);
    if (sc->grid->def.distance == WF_DISTANCE_CONTENT) return reach_m + wfi_site_radius(space, sc->scale);
    return reach_m;
}

// Fills in nearest_margins, each set from the one that lacks its last threshold.
static void tabulate_margins(scan *sc) {
    sc->nearest_margins[0] = (interval){-INFINITY, INFINITY};
    for (unsigned set = 1; set < 1 << THRESHOLDS; set++) {
        int last = highest_bit(set);
        interval rest = sc->nearest_margins[set ^ 1U << last];
        sc->nearest_margins[set] =
            (interval){greatest(rest.low_m, sc->margins_m[last]), least(rest.high_m, sc->margins_m[last])};
    }
}

static bool create(selection *sel, source *src, const grid *g, int32_t level, int32_t promotion,
                   bool for_children) {
    if (!pool_reserve(sel->memory, &sel->scans, 1) || !pool_reserve(sel->memory, &sel->probes, 1))
        return false;
    const wf_level_def *bands = &g->def.levels[level - for_children];
    bool transformed = g->transformed || src->def.sector_cos > -1;
    scan *sc = wfi_pool_take(&sel->scans);
    *sc = (scan){
        .slot = sc->slot,
        .next = src->scans,
        .source = src,
        .grid = g,
        .pose = transformed ? &sc->transformed : &src->seen.pose,
        .level = (uint8_t)level,
        .promotion = (uint8_t)promotion,
        .for_children = for_children,
        .scale = g->scales[level] + promotion,
        .range_m = wfi_source_range(&src->def, bands->range_m),
        .margins_m = {0, bands->hysteresis_m, bands->preload_m, bands->preload_m + bands->hysteresis_m},
    };
    int32_t side = for_children ? g->def.levels[level].cell_factor : 0;
    sc->leaf_sites = 1 + side * side * (g->def.space.kind == WF_SPACE_VOLUME ? side : 1);
    sc->reach_m = reach_of(sc);
    tabulate_margins(sc);
    transform(sc);
    src->scans = sc;
    src->has_transformed_scans |= transformed;
    src->rim_m = greatest(src->rim_m, sc->reach_m + 2 * wfi_site_radius(&g->def.space, sc->scale));
    wfi_probe_start_root(sel, sc);
    return true;
}

// Under replace only the top level goes by its own distance, and each other by that of the level above.
static bool create_for_grid(selection *sel, source *src, const grid *g) {
    bool replace = g->def.swap == WF_SWAP_REPLACE;
    for (int32_t level = 0; level < g->def.level_count; level++) {
        for (int32_t promotion = 0; promotion <= WF_MAX_PROMOTION; promotion++) {
            if (!(g->def.levels[level].promotions >> promotion & 1)) continue;
            bool by_own_distance = !replace || level == g->def.level_count - 1;
            if (by_own_distance && !create(sel, src, g, level, promotion, false)) return false;
            if (replace && level > 0 && !create(sel, src, g, level, promotion, true)) return false;
        }
    }
    return true;
}

static bool is_scanning(const source *src, const grid *g) {
    for (const scan *sc = src->scans; sc; sc = sc->next)
        if (sc->grid == g) return true;
    return false;
}

bool wfi_scans_create(selection *sel, source *src) {
    for (int32_t i = 0; i < sel->table->grid_count; i++) {
        const grid *g = sel->table->grids[i];
        if (!g->def.enabled || !streams(src, g) || is_scanning(src, g)) continue;
        if (create_for_grid(sel, src, g)) continue;
        wfi_scans_end(sel, src, g);
        return false;
    }
    src->lacks_scans = false;
    return true;
}

void wfi_scans_end(selection *sel, source *src, const grid *g) {
    for (scan **link = &src->scans; *link;) {
        scan *sc = *link;
        if (g && sc->grid != g) {
            link = &sc->next;
            continue;
        }
        *link = sc->next;
        wfi_probe_end(sel, sc->root);
        wfi_pool_give(&sel->scans, sc);
    }
    src->lacks_scans = true;
}
