// The test of one source against one cell. Each distance changes no faster than the source travels, so the
// gap to the nearest threshold is the travel for which an answer is safe.
#include "selection/selection.h"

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

static uint8_t compare(double value, double base, const double *margins, double *gap_m) {
    uint8_t inside = 0;
    for (int i = 0; i < THRESHOLDS; i++) {
        double threshold = base + margins[i];
        inside |= (uint8_t)((value <= threshold) << i);
        *gap_m = least(*gap_m, fabs(value - threshold));
    }
    return inside;
}

uint8_t wfi_measure(const probe *p, double *safe_m) {
    const scan *sc = p->scan;
    const wf_vec3 *local = &sc->pose->position;
    double gap_m = INFINITY;
    uint8_t inside =
        compare(wfi_cell_distance(sc->grid, p->node, &p->site, local), p->range_m, sc->margins_m, &gap_m);
    if (sc->grid->def.distance == WF_DISTANCE_RING)
        gap_m = ring_safe(&sc->grid->def.space, p->site.scale, local, gap_m);
    if (inside && sc->source->def.sector_cos > -1 && !is_zero(sc->pose->direction))
        inside &= compare(sector_gap(p), 0, sc->margins_m, &gap_m);
    if (sc->source->def.target == WF_TARGET_LOADED) inside &= 1 << ENTER_MEMORY | 1 << STAY_MEMORY;
    *safe_m = gap_m;
    return inside;
}
