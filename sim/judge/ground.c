// A sparse quadtree of the cells that show or are wanted. Its leaves are pieces of ground with one level of
// detail, and each keeps its count with the camera travel for which it holds.
#include "judge/ground.h"

#include "judge/footprint.h"
#include "support/allocation.h"

typedef struct piece {
    wf_site site;
    struct piece *parts; // four, or NULL
    level_bits own;      // of the cells at this very site
    uint32_t shown_before;
    bool changed;       // here or below, since the last settling
    level_bits counted; // all the levels over it when `tally` was made
    tally tally;
} piece;

struct ground_judge {
    const sim_terrain *terrain;
    const wf_grid_def *grid;
    int32_t index, root_scale;
    wf_space space; // the grid's, but a plane for a volume
    const eye *eye;
    ARRAY(piece) roots;
};

ground_judge *sim_ground_create(const sim_terrain *terrain, const wf_grid_def *grid, int32_t index,
                                const eye *e) {
    ground_judge *j = NEW(ground_judge, 1);
    *j = (ground_judge){.terrain = terrain, .grid = grid, .index = index, .space = grid->space, .eye = e};
    if (j->space.kind == WF_SPACE_SPHERE) {
        j->root_scale = j->space.depth;
        return j;
    }
    j->space.kind = WF_SPACE_PLANE;
    j->root_scale = wf_level_scale(grid, grid->level_count - 1);
    while (wf_site_width(&j->space, j->root_scale) < 2 * e->view.distance_m) j->root_scale++;
    return j;
}

static void free_parts(piece *p) {
    for (int i = 0; p->parts && i < 4; i++) free_parts(&p->parts[i]);
    free(p->parts);
    p->parts = NULL;
}

void sim_ground_destroy(ground_judge *j) {
    for (int32_t i = 0; i < j->roots.count; i++) free_parts(&j->roots.items[i]);
    free(j->roots.items);
    free(j);
}

static piece bare(wf_site site) {
    return (piece){.site = site, .tally.expiry_m = -1};
}

// Finds the root at a site, or adds it.
static piece *root_at(ground_judge *j, wf_site site) {
    for (int32_t i = 0; i < j->roots.count; i++) {
        const wf_site *root = &j->roots.items[i].site;
        if (root->x == site.x && root->y == site.y && root->z == site.z) return &j->roots.items[i];
    }
    APPEND(j->roots) = bare(site);
    return &j->roots.items[j->roots.count - 1];
}

// The piece at a cell's site, made if need be. All on the way down are marked as changed.
static piece *change(ground_judge *j, wf_cell cell) {
    wf_site site = wf_cell_site(j->grid, cell);
    if (j->space.kind == WF_SPACE_PLANE) site.z = 0;
    for (piece *p = root_at(j, wf_site_widen(&j->space, site, j->root_scale));;) {
        p->changed = true;
        p->tally.expiry_m = -1;
        if (p->site.scale == site.scale) return p;
        if (!p->parts) {
            p->parts = NEW(piece, 4);
            for (int32_t i = 0; i < 4; i++) p->parts[i] = bare(wf_site_part(&j->space, p->site, i));
        }
        int32_t bit = p->site.scale - 1 - site.scale;
        p = &p->parts[((uint64_t)site.x >> bit & 1) + 2 * ((uint64_t)site.y >> bit & 1)];
    }
}

void sim_ground_flip(ground_judge *j, wf_cell cell) {
    change(j, cell)->own.shown ^= UINT32_C(1) << cell.level;
}

void sim_ground_want(ground_judge *j, wf_cell cell, bool wanted) {
    level_bits *own = &change(j, cell)->own;
    own->wanted = (own->wanted & ~(UINT32_C(1) << cell.level)) | (uint32_t)wanted << cell.level;
}

static wf_cell cell_over(const ground_judge *j, wf_site site, int32_t level) {
    site = wf_site_widen(&j->space, site, wf_level_scale(j->grid, level));
    if (j->grid->space.kind == WF_SPACE_VOLUME)
        site.z = wf_site_at(&j->grid->space, (wf_vec3){0, 0, -j->space.position.z}, site.scale).z;
    return (wf_cell){site.x, site.y, site.z, (uint16_t)j->index, (uint8_t)level, 0};
}

static double distance_to_site(const ground_judge *j, wf_site site) {
    double distance_m = wf_site_distance(&j->space, site, wf_space_from_world(&j->space, j->eye->position));
    return j->space.kind == WF_SPACE_SPHERE ? distance_m
                                            : length((wf_vec3){distance_m, j->eye->position.z, 0});
}

static double in_patches(const ground_judge *j, double area_m2) {
    return area_m2 / (j->eye->view.terrain_patch_m * j->eye->view.terrain_patch_m);
}

// Adds up the patches of a site that pop within `reach_m`, and finds the nearest.
static double popping(const ground_judge *j, wf_site site, double reach_m, double *nearest_m,
                      wf_vec3 *where) {
    double distance_m = distance_to_site(j, site), patch_m = j->eye->view.terrain_patch_m, patches = 0;
    if (distance_m >= reach_m) return 0;
    if (is_curved(&j->space, site) ||
        (site.scale > 0 && wf_site_width(&j->space, site.scale) > greater(patch_m, distance_m / 8))) {
        for (int32_t i = 0; i < 4; i++)
            patches += popping(j, wf_site_part(&j->space, site, i), reach_m, nearest_m, where);
        return patches;
    }
    // Cells of the narrowest scale may be many patches wide, so they are split as a finer lattice's sites.
    if (wf_site_width(&j->space, 0) > greater(patch_m, distance_m / 8)) {
        ground_judge finer = *j;
        finer.space.cell_size_m /= 2;
        finer.space.depth++;
        return popping(&finer, (wf_site){site.x, site.y, site.z, 1}, reach_m, nearest_m, where);
    }
    wf_vec3 center = wf_space_to_world(&j->space, wf_site_point(&j->space, site, 0.5, 0.5));
    if (j->space.kind == WF_SPACE_PLANE) center.z = 0;
    // The share of the site whose patches would touch the cone, taking the cone's edge to be straight there.
    double seen =
        0.5 + (patch_m * sqrt(0.5) - sim_eye_gap(j->eye, center)) / wf_site_width(&j->space, site.scale);
    if (seen <= 0) return 0;
    footprint f = sim_footprint(j->terrain, &j->space, site, j->eye);
    patches = lesser(seen, 1) * in_patches(j, sim_footprint_within(&f, reach_m));
    if (patches > 0 && f.nearest_m < *nearest_m) {
        *nearest_m = f.nearest_m;
        *where = center;
    }
    return patches;
}

// Reports, as one pop, the ground of a site that visibly changes between two levels.
static void report_pops(const ground_judge *j, wf_site site, int32_t from, int32_t to, const reporter *out) {
    const eye *e = j->eye;
    double patch_m = e->view.terrain_patch_m, nearest_m = INFINITY;
    double change_m = fabs(lesser(error_of(j->grid, from), patch_m) - lesser(error_of(j->grid, to), patch_m));
    wf_vec3 at = {0};
    double patches = popping(j, site, lesser(change_m * e->seen_from, e->far_m), &nearest_m, &at);
    if (patches == 0) return;
    sim_pop pop = {.object = -1,
                   .count = patches,
                   .px = change_m * e->focal_px / greater(nearest_m, 1),
                   .size_m = patch_m,
                   .center = at,
                   .finer = to < from,
                   .cell = cell_over(j, site, from < to ? from : to)};
    out->popped(out->self, &pop);
}

static bool is_bare(const piece *p) {
    return !p->parts && !p->own.shown && !p->own.wanted;
}

// Reports the pops in a piece, given the levels shown over it, and merges parts that have become bare.
static void settle(const ground_judge *j, piece *p, uint32_t before, uint32_t after, const reporter *out) {
    before |= p->shown_before;
    after |= p->own.shown;
    bool pops = out && finest(before) != finest(after);
    if (!p->changed && !pops) return;
    p->changed = false;
    p->shown_before = p->own.shown;
    if (!p->parts) {
        if (pops) report_pops(j, p->site, finest(before), finest(after), out);
        return;
    }
    bool all_bare = true;
    for (int i = 0; i < 4; i++) {
        settle(j, &p->parts[i], before, after, out);
        all_bare &= is_bare(&p->parts[i]);
    }
    if (all_bare) free_parts(p);
}

void sim_ground_settle(ground_judge *j, const reporter *out) {
    for (int32_t i = 0; i < j->roots.count; i++) settle(j, &j->roots.items[i], 0, 0, out);
}

// The patches of a footprint within reach. Lowers `*safe_m` to the travel for which that holds.
static double count_within(const ground_judge *j, const footprint *f, double reach_m, double *safe_m) {
    *safe_m = lesser(*safe_m, greater(greater(f->nearest_m - reach_m, reach_m - f->farthest_m), 0));
    return in_patches(j, sim_footprint_within(f, reach_m));
}

// What is missing in a site that has the same levels all over.
static tally count_site(const ground_judge *j, wf_site site, level_bits levels) {
    const eye *e = j->eye;
    int32_t showing = finest(levels.shown), asked = finest(levels.shown | levels.wanted);
    tally sum = {.expiry_m = INFINITY};
    if (showing == 0) return sum;
    double reach_m = missing_within(e, error_of(j->grid, showing)),
           beyond_m = distance_to_site(j, site) - reach_m;
    if (beyond_m >= 0) return (tally){.expiry_m = e->odometer_m + beyond_m};
    for (int32_t i = 0; is_curved(&j->space, site) && i < 4; i++) {
        tally part = count_site(j, wf_site_part(&j->space, site, i), levels);
        tally_add(&sum, &part);
    }
    if (is_curved(&j->space, site)) return sum;

    footprint f = sim_footprint(j->terrain, &j->space, site, e);
    if (f.area_m2 <= 0) return sum;
    double safe_m = INFINITY;
    sum.missing = count_within(j, &f, reach_m, &safe_m);
    if (asked < showing)
        sum.late = greater(
            sum.missing -
                (asked ? count_within(j, &f, missing_within(e, error_of(j->grid, asked)), &safe_m) : 0),
            0);
    sum.expiry_m = e->odometer_m + safe_m;
    return sum;
}

// Renews a piece's count, unless it still holds. `levels` are those over it.
static void count(const ground_judge *j, piece *p, level_bits levels) {
    levels = (level_bits){levels.shown | p->own.shown, levels.wanted | p->own.wanted};
    if (p->tally.expiry_m >= j->eye->odometer_m && levels.shown == p->counted.shown &&
        levels.wanted == p->counted.wanted)
        return;
    p->counted = levels;
    if (!p->parts) {
        p->tally = count_site(j, p->site, levels);
        return;
    }
    p->tally = (tally){.expiry_m = INFINITY};
    for (int i = 0; i < 4; i++) {
        count(j, &p->parts[i], levels);
        tally_add(&p->tally, &p->parts[i].tally);
    }
}

// Reports the late ground in a piece, by the cell that it waits for.
static void report_late(const ground_judge *j, const piece *p, const reporter *out) {
    if (p->tally.late == 0) return;
    if (!p->parts) out->late(out->self, cell_over(j, p->site, finest(p->counted.wanted)), p->tally.late);
    for (int i = 0; p->parts && i < 4; i++) report_late(j, &p->parts[i], out);
}

// Makes sure that the ground in view has roots, and lets the bare ones elsewhere go.
static void plant_roots(ground_judge *j) {
    if (j->space.kind == WF_SPACE_SPHERE) {
        for (int64_t face = 0; face < 6; face++) root_at(j, (wf_site){0, 0, face, j->root_scale});
        return;
    }
    wf_vec3 at = wf_space_from_world(&j->space, j->eye->position), reach = {j->eye->far_m, j->eye->far_m, 0};
    wf_site low = wf_site_at(&j->space, minus(at, reach), j->root_scale),
            high = wf_site_at(&j->space, plus(at, reach), j->root_scale);
    for (int32_t i = j->roots.count; i-- > 0;) {
        const piece *root = &j->roots.items[i];
        bool in_view = root->site.x >= low.x && root->site.x <= high.x && root->site.y >= low.y &&
                       root->site.y <= high.y;
        if (!in_view && is_bare(root)) j->roots.items[i] = j->roots.items[--j->roots.count];
    }
    for (int64_t x = low.x; x <= high.x; x++)
        for (int64_t y = low.y; y <= high.y; y++) root_at(j, (wf_site){x, y, 0, j->root_scale});
}

tally sim_ground_missing(ground_judge *j, const reporter *out) {
    plant_roots(j);
    tally sum = {0};
    for (int32_t i = 0; i < j->roots.count; i++) {
        count(j, &j->roots.items[i], (level_bits){0});
        report_late(j, &j->roots.items[i], out);
        tally_add(&sum, &j->roots.items[i].tally);
    }
    return sum;
}
