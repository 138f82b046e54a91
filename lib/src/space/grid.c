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
    const wf_box *bounds = &grid->bounds;
    wf_distance last = grid->space.kind == WF_SPACE_SPHERE ? WF_DISTANCE_CENTER : WF_DISTANCE_RING;
    if (!space_is_valid(&grid->space) || (unsigned)grid->swap > WF_SWAP_REPLACE ||
        (unsigned)grid->distance > (unsigned)last || !(grid->linger_s >= 0) || grid->warmup_frames < 0 ||
        grid->group < 0 || grid->group > 63 || grid->level_count < 1 || grid->level_count > WF_MAX_LEVELS ||
        !(bounds->low.x <= bounds->high.x && bounds->low.y <= bounds->high.y &&
          bounds->low.z <= bounds->high.z))
        return false;
    for (int32_t i = 0; i < grid->level_count; i++)
        if (!level_is_valid(grid, i)) return false;
    return true;
}

static wf_vec3 clamped(wf_vec3 p, double move, const wf_box *box) {
    p = (wf_vec3){least(greatest(p.x + move, box->low.x), box->high.x),
                  least(greatest(p.y + move, box->low.y), box->high.y),
                  least(greatest(p.z + move, box->low.z), box->high.z)};
    return (wf_vec3){least(greatest(p.x, -endless_m), endless_m), least(greatest(p.y, -endless_m), endless_m),
                     least(greatest(p.z, -endless_m), endless_m)};
}

window wfi_window_around(const wf_grid_def *grid, wf_vec3 local, double reach_m, int32_t scale) {
    const wf_space *space = &grid->space;
    if (space->kind == WF_SPACE_SPHERE)
        return (window){{.scale = space->depth}, {.z = SPHERE_FACES - 1, .scale = space->depth}};

    // The scale depends on the reach alone, so a moving source keeps most of its window.
    while (wf_site_width(space, scale) < least(reach_m, endless_m) && scale < MAX_SCALE) scale++;
    // A site whose upper edge is on the low side still touches it.
    wf_vec3 low = clamped(local, -reach_m, &grid->bounds),
            nudge = vec_scale((wf_vec3){1, 1, 1}, space->cell_size_m / 2);
    return (window){wf_site_at(space, vec_sub(low, nudge), scale),
                    wf_site_at(space, vec_add(clamped(local, reach_m, &grid->bounds), nudge), scale)};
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
