// The test of one source against one cell. Each distance changes no faster than the source travels, so the
// gap to the nearest threshold is the travel for which an answer is safe.
#include "selection/selection.h"

#include <float.h>

enum { EVERY_THRESHOLD = (1 << THRESHOLDS) - 1 };

static int64_t apart(int64_t a, int64_t b) {
    return a > b ? a - b : b - a;
}

static double ring_distance(const wf_space *space, const wf_site *site, const wf_vec3 *local) {
    wf_site own = wf_site_at(space, *local, site->scale);
    double cells = greatest((double)apart(own.x, site->x), (double)apart(own.y, site->y));
    return greatest(cells, (double)apart(own.z, site->z)) * wf_site_width(space, site->scale);
}

// A ring distance moves in whole widths, and only as the source leaves its own cell.
static double ring_safe(const wf_space *space, int32_t scale, const wf_vec3 *local, double gap_m) {
    wf_site own = wf_site_at(space, *local, scale);
    wf_box box = site_box(space, &own);
    wf_vec3 below = vec_sub(*local, box.low), above = vec_sub(box.high, *local);
    double to_edge = least(least(below.x, above.x), least(below.y, above.y));
    if (space->kind == WF_SPACE_VOLUME) to_edge = least(to_edge, least(below.z, above.z));
    return to_edge + greatest(gap_m - wf_site_width(space, scale), 0);
}

double wfi_cell_distance(const grid *g, const node *n, const wf_site *site, const wf_vec3 *local) {
    const wf_space *space = &g->def.space;
    switch (g->def.distance) {
    case WF_DISTANCE_CENTER: return vec_length(wfi_site_offset(space, *site, *local));
    case WF_DISTANCE_CONTENT: return box_distance(space, &n->info.content, local);
    case WF_DISTANCE_RING: return ring_distance(space, site, local);
    case WF_DISTANCE_NEAREST: break;
    }
    if (space->kind == WF_SPACE_SPHERE) return wfi_sphere_distance(space, *site, *local);
    wf_box box = site_box(space, site);
    return box_distance(space, &box, local);
}

// From the cell's bounding sphere to the sector; negative where they overlap.
static double sector_gap(const probe *p) {
    const scan *sc = p->scan;
    const wf_space *space = &sc->grid->def.space;
    double cosine = sc->source->def.sector_cos, sine = sc->source->sector_sin;
    wf_vec3 offset = wfi_site_offset(space, p->site, sc->pose->position);
    double along = vec_dot(offset, sc->pose->direction);
    double across = vec_length(vec_sub(offset, vec_scale(sc->pose->direction, along)));
    double beside = across * cosine - along * sine;
    bool past_apex = along * cosine + across * sine < 0;
    return (past_apex ? copysign(vec_length(offset), beside) : beside) -
           wfi_site_radius(space, p->site.scale);
}

static unsigned thresholds_within(double value, double base, const double *margins) {
    unsigned inside = 0;
    for (int i = 0; i < THRESHOLDS; i++) inside |= (unsigned)(value <= base + margins[i]) << i;
    return inside;
}

// Between the nearest thresholds that matter.
static interval around(const scan *sc, double base, unsigned inside, unsigned watched) {
    return (interval){base + sc->nearest_margins[watched & ~inside].low_m,
                      base + sc->nearest_margins[watched & inside].high_m};
}

measurement wfi_measure(const probe *p) {
    const scan *sc = p->scan;
    const wf_grid_def *def = &sc->grid->def;
    bool to_a_box = def->distance != WF_DISTANCE_RING && def->space.kind != WF_SPACE_SPHERE;
    double distance_m = to_a_box ? distance_to_box(p) : wfi_cell_distance(sc->grid, p->node, &p->site, p->at);
    double range_m = least(p->range_m, DBL_MAX / 2), off_sector_m = 0; // finite, as margins can be endless
    unsigned in_range = thresholds_within(distance_m, range_m, sc->margins_m), in_sector = EVERY_THRESHOLD;
    bool turning_matters = sc->source->def.sector_cos > -1 && in_range;
    bool has_sector = turning_matters && !is_zero(sc->pose->direction);
    if (has_sector) {
        off_sector_m = sector_gap(p);
        in_sector = thresholds_within(off_sector_m, 0, sc->margins_m);
    }
    // A wanted cell stays so while this source is inside the outer threshold, so the inner one needs no
    // watch.
    wish wanted = demand_of(p)->wish;
    unsigned inside = in_range & in_sector;
    unsigned watched =
        ~(((unsigned)wanted.screen << ENTER_SCREEN | (unsigned)wanted.memory << ENTER_MEMORY) & inside >> 1) &
        EVERY_THRESHOLD;

    interval steady = around(sc, range_m, in_range, watched);
    double safe_m = room_within(steady, distance_m);
    if (def->distance == WF_DISTANCE_RING) safe_m = ring_safe(&def->space, p->site.scale, p->at, safe_m);
    if (has_sector) safe_m = least(safe_m, room_within(around(sc, 0, in_sector, watched), off_sector_m));
    if (sc->source->def.target == WF_TARGET_LOADED) inside &= 1 << ENTER_MEMORY | 1 << STAY_MEMORY;
    // A cell that is just becoming wanted is measured once more. Its inner threshold cannot be dropped yet,
    // as this tick may still fail.
    bool entering = inside & watched & (1U << ENTER_SCREEN | 1U << ENTER_MEMORY);
    return (measurement){(uint8_t)inside, safe_m,
                         to_a_box && !turning_matters && !entering ? steady : (interval){0, 0}};
}

wf_box wfi_measured_box(const probe *p) {
    const wf_grid_def *def = &p->scan->grid->def;
    wf_box box = p->node && def->distance == WF_DISTANCE_CONTENT ? p->node->info.content
                                                                 : site_box(&def->space, &p->site);
    if (p->node && def->distance == WF_DISTANCE_CENTER)
        box.low = box.high = wf_site_point(&def->space, p->site, 0.5, 0.5);
    if (def->space.kind == WF_SPACE_VOLUME) return box;
    return (wf_box){{box.low.x, box.low.y, -INFINITY}, {box.high.x, box.high.y, INFINITY}};
}
