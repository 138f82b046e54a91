#include "lib/draws.h"

#include <math.h>

static double maybe(dice *d, int32_t odds, double low, double high, double otherwise) {
    return one_in(d, odds) ? between(d, low, high) : otherwise;
}

static int32_t maybe_limit(dice *d, int32_t most) {
    return one_in(d, 3) ? 1 + below(d, most) : WF_UNLIMITED;
}

static void draw_transform(dice *d, wf_space *space) {
    double yaw = between(d, -3, 3), tilt = maybe(d, 2, -3, 3, 0);
    space->position = near_to(d, space->position, 2 * DRAWN_CELL_M);
    space->x_axis = (wf_vec3){cos(yaw), sin(yaw), 0};
    space->y_axis = (wf_vec3){-sin(yaw) * cos(tilt), cos(yaw) * cos(tilt), sin(tilt)};
    space->z_axis = (wf_vec3){sin(yaw) * sin(tilt), -cos(yaw) * sin(tilt), cos(tilt)};
}

static void draw_levels(dice *d, wf_grid_def *grid, bool bounded) {
    bool sphere = grid->space.kind == WF_SPACE_SPHERE, flat = grid->space.kind == WF_SPACE_PLANE;
    int32_t scale = 0, widest = sphere ? grid->space.depth : flat ? 4 : 2;
    grid->level_count = 1 + below(d, flat ? 4 : 3);
    for (int32_t i = 0; i < grid->level_count; i++) {
        wf_level_def *level = &grid->levels[i];
        int32_t step = i == 0 || one_in(d, 6) ? 0 : flat && one_in(d, 8) ? 2 : 1;
        if (scale + step > widest) step = 0;
        scale += step;
        level->cell_factor = 1 << step;
        if (scale + 2 <= widest && one_in(d, 4)) level->promotions = 1U + (uint32_t)below(d, 7);
        double width = ldexp(DRAWN_CELL_M, scale) * (flat ? 1 : 0.5);
        level->range_m = one_in(d, 10) ? 0 : between(d, 0, 1.5) * width;
        if (bounded && one_in(d, 6)) level->range_m = INFINITY;
        level->preload_m = maybe(d, 2, 0, width / 2, 0);
        level->hysteresis_m = maybe(d, 2, 0, width / 2, 0);
        level->error_m = i;
    }
}

wf_grid_def draw_grid(dice *d, bool timeless) {
    wf_grid_def grid = wf_default_grid();
    grid.space.kind = one_in(d, 2) ? WF_SPACE_PLANE : one_in(d, 2) ? WF_SPACE_VOLUME : WF_SPACE_SPHERE;
    bool sphere = grid.space.kind == WF_SPACE_SPHERE, bounded = one_in(d, 3);
    grid.space.cell_size_m = DRAWN_CELL_M * maybe(d, 2, 0.8, 1.3, 1);
    grid.space.depth = one_in(d, 12) ? 3 : below(d, 3);
    grid.space.radius_m = ldexp(DRAWN_CELL_M, grid.space.depth) * between(d, 0.5, 0.9);
    if (one_in(d, 3)) draw_transform(d, &grid.space);
    grid.swap = (wf_swap)below(d, 2);
    grid.distance = (wf_distance)below(d, sphere ? 2 : 4);
    if (bounded) {
        wf_vec3 low = near_to(d, (wf_vec3){-DRAWN_CELL_M, -DRAWN_CELL_M, -DRAWN_CELL_M}, DRAWN_CELL_M);
        if (one_in(d, 3)) low = (wf_vec3){0};
        double side = DRAWN_CELL_M * below(d, grid.space.kind == WF_SPACE_PLANE ? 6 : 3);
        grid.bounds = (wf_box){low, {low.x + side, low.y + side, low.z + side}};
    }
    grid.group = below(d, 2) * 63;
    grid.enabled = !one_in(d, 12);
    grid.linger_s = timeless ? 0 : maybe(d, 3, 0, 1, 0);
    grid.warmup_frames = !timeless && one_in(d, 3) ? below(d, 4) : 0;
    draw_levels(d, &grid, bounded || sphere);
    return grid;
}

wf_source_def draw_source(dice *d) {
    wf_source_def def = wf_default_source();
    if (one_in(d, 3)) return def;
    def.enabled = !one_in(d, 10);
    def.target = one_in(d, 5) ? WF_TARGET_LOADED : WF_TARGET_SHOWN;
    def.priority = below(d, 3) - 1;
    def.share = maybe(d, 2, 0.2, 5, 1);
    if (one_in(d, 5)) def.groups = UINT64_C(1) << below(d, 2) * 63;
    def.distance_multiplier = maybe(d, 3, 0.4, 1.4, 1);
    def.lod_threshold_m = maybe(d, 2, 0, 2 * DRAWN_CELL_M, 0);
    def.lod_falloff = maybe(d, 3, 0.8, 3, 1);
    def.max_distance_m = maybe(d, 4, 0, 4 * DRAWN_CELL_M, INFINITY);
    def.sector_cos = maybe(d, 2, -1, 1, -1);
    def.rounding_m = one_in(d, 4) ? 4 : 0;
    def.update_distance_m = maybe(d, 4, 0, DRAWN_CELL_M, 0);
    def.update_interval_s = maybe(d, 2, 0, 0.5, INFINITY);
    return def;
}

wf_budget draw_budget(dice *d) {
    wf_budget budget = wf_default_budget();
    budget.max_loads = maybe_limit(d, 12);
    budget.starts_per_frame = maybe_limit(d, 12);
    budget.completions_per_frame = maybe_limit(d, 12);
    budget.objects_per_frame = maybe_limit(d, 30);
    budget.activate_ms = maybe(d, 3, 0, 20, INFINITY);
    budget.deactivate_ms = maybe(d, 3, 0, 10, INFINITY);
    budget.activate_batch = 1 + below(d, 4);
    budget.deactivate_batch = 1 + below(d, 4);
    budget.memory_mb = maybe(d, 2, 0, 60, INFINITY);
    budget.cache_mb = maybe(d, 3, 0, 20, 0);
    budget.fair_share = one_in(d, 3);
    budget.block_ratio = maybe(d, 2, 0, 1, 0);
    budget.retry_s = maybe(d, 2, 0, 0.3, 0.1);
    budget.max_retry_s = 0.5;
    return budget;
}
