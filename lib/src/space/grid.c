// How a grid's levels sit on its space, and which of its sites lie around a point.
#include "space/space.h"

// Past every place that a source, a grid's position and a range can reach together.
static const double endless_m = 16 * WF_MAX_COORDINATE_M;

wf_grid_def wf_default_grid(void) {
    wf_grid_def grid = {
        .space = {.cell_size_m = 128, .x_axis = {1, 0, 0}, .y_axis = {0, 1, 0}, .z_axis = {0, 0, 1}},
        .bounds = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}},
        .enabled = true,
        .level_count = 1,
    };
    for (int32_t i = 0; i < WF_MAX_LEVELS; i++)
        grid.levels[i] = (wf_level_def){.cell_factor = 2, .promotions = 1};
    grid.levels[0].range_m = 256;
    return grid;
}

static int32_t doublings(int32_t factor) {
    int32_t count = 0;
    for (; factor > 1; factor /= 2) count++;
    return count;
}

int32_t wf_level_scale(const wf_grid_def *grid, int32_t level) {
    int32_t scale = 0;
    for (int32_t i = 1; i <= level; i++) scale += doublings(grid->levels[i].cell_factor);
    return scale;
}

wf_site wf_cell_site(const wf_grid_def *grid, wf_cell cell) {
    return (wf_site){cell.x, cell.y, cell.z, wf_level_scale(grid, cell.level) + cell.promotion};
}

wf_cell wf_cell_parent(const wf_grid_def *grid, wf_cell cell) {
    int32_t step = doublings(grid->levels[cell.level + 1].cell_factor);
    int32_t promotion = cell.promotion > step ? cell.promotion - step : 0;
    wf_site site =
        wf_site_widen(&grid->space, (wf_site){cell.x, cell.y, cell.z, cell.promotion}, step + promotion);
    return (wf_cell){site.x, site.y, site.z, cell.grid, (uint8_t)(cell.level + 1), (uint8_t)promotion};
}

bool wfi_grid_holds(const wf_grid_def *grid, wf_site site) {
    return grid->space.kind == WF_SPACE_SPHERE || wfi_site_touches(&grid->space, site, &grid->bounds);
}

static bool is_site(const wf_space *space, wf_site site) {
    bool sphere = space->kind == WF_SPACE_SPHERE;
    int64_t end = INT64_C(1) << (sphere ? space->depth - site.scale : 56), first = sphere ? 0 : -end;
    if (site.x < first || site.x >= end || site.y < first || site.y >= end) return false;
    if (space->kind == WF_SPACE_PLANE) return site.z == 0;
    return site.z >= first && site.z < (sphere ? SPHERE_FACES : end);
}

bool wfi_grid_has_place(const wf_grid_def *grid, wf_cell cell) {
    if (cell.level >= grid->level_count || cell.promotion > WF_MAX_PROMOTION ||
        !(grid->levels[cell.level].promotions >> cell.promotion & 1))
        return false;
    wf_site site = wf_cell_site(grid, cell);
    return is_site(&grid->space, site) && wfi_grid_holds(grid, site);
}

static bool space_is_valid(const wf_space *space) {
    const wf_vec3 axes[] = {space->x_axis, space->y_axis, space->z_axis};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            if (!(fabs(vec_dot(axes[i], axes[j]) - (i == j)) < 1e-6)) return false;
    if (!is_position(space->position)) return false;
    if (space->kind == WF_SPACE_SPHERE)
        return space->radius_m >= 1e-3 && is_length(space->radius_m) && space->depth >= 0 &&
               space->depth <= 30;
    return (space->kind == WF_SPACE_PLANE || space->kind == WF_SPACE_VOLUME) && space->cell_size_m >= 1e-3 &&
           is_length(space->cell_size_m);
}

static bool level_is_valid(const wf_grid_def *grid, int32_t index) {
    const wf_level_def *level = &grid->levels[index];
    bool sphere = grid->space.kind == WF_SPACE_SPHERE;
    int32_t factor = index ? level->cell_factor : 1;
    if (factor < 1 || (factor & (factor - 1)) || (grid->swap == WF_SWAP_REPLACE && factor > 8)) return false;
    int32_t widest = wf_level_scale(grid, index);
    for (uint32_t rest = level->promotions >> 1; rest; rest >>= 1) widest++;
    wf_vec3 extent = vec_sub(grid->bounds.high, grid->bounds.low);
    bool bounded =
        sphere || extent.x + extent.y + (grid->space.kind == WF_SPACE_VOLUME ? extent.z : 0) < INFINITY;
    return widest <= (sphere ? grid->space.depth : MAX_SCALE - 8) &&
           (is_length(level->range_m) || (bounded && level->range_m == INFINITY)) &&
           is_length(level->preload_m) && is_length(level->hysteresis_m) && level->error_m >= 0;
}

bool wfi_grid_is_valid(const wf_grid_def *grid) {
    wf_distance last = grid->space.kind == WF_SPACE_SPHERE ? WF_DISTANCE_CENTER : WF_DISTANCE_RING;
    if (!space_is_valid(&grid->space) || (unsigned)grid->swap > WF_SWAP_REPLACE ||
        (unsigned)grid->distance > (unsigned)last || !(grid->linger_s >= 0) || grid->warmup_frames < 0 ||
        grid->group < 0 || grid->group > 63 || grid->level_count < 1 || grid->level_count > WF_MAX_LEVELS ||
        !box_is_ordered(&grid->bounds))
        return false;
    for (int32_t i = 0; i < grid->level_count; i++)
        if (!level_is_valid(grid, i)) return false;
    return true;
}

// A corner of the cube around a point, kept within the bounds and finite.
static wf_vec3 corner_within(const wf_box *bounds, wf_vec3 center, double offset_m) {
    wf_vec3 corner = vec_clamp(vec_add(center, vec_splat(offset_m)), bounds->low, bounds->high);
    return vec_clamp(corner, vec_splat(-endless_m), vec_splat(endless_m));
}

window wfi_window_around(const wf_grid_def *grid, wf_vec3 local, double reach_m, int32_t scale) {
    const wf_space *space = &grid->space;
    if (space->kind == WF_SPACE_SPHERE)
        return (window){{.scale = space->depth}, {.z = SPHERE_FACES - 1, .scale = space->depth}};

    // The scale depends on the reach alone, so a moving source keeps most of its window.
    while (wf_site_width(space, scale) < least(reach_m, endless_m) && scale < MAX_SCALE) scale++;
    // A site whose upper edge is on the low side still touches it.
    wf_vec3 nudge = vec_splat(space->cell_size_m / 2);
    wf_vec3 low = vec_sub(corner_within(&grid->bounds, local, -reach_m), nudge);
    wf_vec3 high = vec_add(corner_within(&grid->bounds, local, reach_m), nudge);
    return (window){wf_site_at(space, low, scale), wf_site_at(space, high, scale)};
}

bool wfi_window_holds(const window *w, wf_site site) {
    return site.x >= w->low.x && site.x <= w->high.x && site.y >= w->low.y && site.y <= w->high.y &&
           site.z >= w->low.z && site.z <= w->high.z;
}

bool wfi_window_first(const window *w, wf_site *site) {
    *site = w->low;
    return wfi_window_holds(w, *site);
}

bool wfi_window_next(const window *w, wf_site *site) {
    if (++site->x <= w->high.x) return true;
    site->x = w->low.x;
    if (++site->y <= w->high.y) return true;
    site->y = w->low.y;
    return ++site->z <= w->high.z;
}

// Level 0's scale is 0, so a site's scale is its cell's promotion.
static bool site_passes(detail_query *query, wf_site site) {
    const wf_grid_def *grid = query->grid;
    uint64_t promotions = grid->levels[0].promotions;
    if (!wfi_grid_holds(grid, site) || wf_site_distance(&grid->space, site, query->local) > query->radius_m)
        return true;
    if (query->sites_left-- <= 0) return false;
    wf_cell cell = {site.x, site.y, site.z, query->grid_index, 0, (uint8_t)site.scale};
    if (promotions >> site.scale & 1 && !query->passes(query->user, cell)) return false;
    bool has_narrower_cells = promotions & ((UINT64_C(1) << site.scale) - 1);
    for (int32_t i = 0; has_narrower_cells && i < site_part_count(&grid->space); i++)
        if (!site_passes(query, wf_site_part(&grid->space, site, i))) return false;
    return true;
}

bool wfi_all_detail_passes(detail_query *query) {
    int32_t widest = highest_bit(query->grid->levels[0].promotions | 1U);
    window w = wfi_window_around(query->grid, query->local, query->radius_m, widest);
    wf_site site;
    for (bool more = wfi_window_first(&w, &site); more; more = wfi_window_next(&w, &site))
        if (!site_passes(query, site)) return false;
    return true;
}
