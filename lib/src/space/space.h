// What the rest of the core needs of spaces, beyond the public functions.
#ifndef WFI_SPACE_H
#define WFI_SPACE_H

#include "space/sphere.h"
#include "support/vec.h"
#include "wayfar/grid.h"

enum { MAX_SCALE = 60 };

// The sites of one scale from low to high, both included.
typedef struct window {
    wf_site low, high;
} window;

static inline int32_t site_part_count(const wf_space *space) {
    return space->kind == WF_SPACE_VOLUME ? 8 : 4;
}

// Rounds down for negative values too, where C's shift is up to the compiler.
static inline int64_t floor_shift(int64_t value, int32_t bits) {
    return value >= 0 ? value >> bits : ~(~value >> bits);
}

// On a plane, in XY.
static inline double box_distance(const wf_space *space, const wf_box *box, const wf_vec3 *at) {
    wf_vec3 offset = box_offset(box, at);
    if (space->kind == WF_SPACE_PLANE) offset.z = 0;
    return vec_length(offset);
}

// For a plane or a volume.
static inline wf_box site_box(const wf_space *space, const wf_site *site) {
    double width = space->cell_size_m * (double)(INT64_C(1) << site->scale);
    return (wf_box){
        {(double)site->x * width, (double)site->y * width, (double)site->z * width},
        {(double)(site->x + 1) * width, (double)(site->y + 1) * width, (double)(site->z + 1) * width}};
}

// From a point to the site's centre; on a plane, in XY.
wf_vec3 wfi_site_offset(const wf_space *space, wf_site site, wf_vec3 local);

// No point of a site of this scale is farther from its centre.
double wfi_site_radius(const wf_space *space, int32_t scale);

// Edges included. On a sphere the box's bounding sphere stands in for it.
bool wfi_site_touches(const wf_space *space, wf_site site, const wf_box *local);

// Turns a direction of the world into the space's frame.
wf_vec3 wfi_space_direction(const wf_space *space, wf_vec3 world);

// A few wide sites, of at least this scale, that hold all of the grid within `reach_m` of a point.
window wfi_window_around(const wf_grid_def *grid, wf_vec3 local, double reach_m, int32_t scale);
bool wfi_window_holds(const window *w, wf_site site);
// Steps `site` through the window. Start with wfi_window_first.
bool wfi_window_first(const window *w, wf_site *site);
bool wfi_window_next(const window *w, wf_site *site);

// Whether a site touches the grid's bounds.
bool wfi_grid_holds(const wf_grid_def *grid, wf_site site);
// Whether the grid has a place for a cell, whatever its numbers are.
bool wfi_grid_has_place(const wf_grid_def *grid, wf_cell cell);
bool wfi_grid_is_valid(const wf_grid_def *grid);

// A test of each full-detail cell within a radius.
typedef struct detail_query {
    const wf_grid_def *grid;
    uint16_t grid_index;
    wf_vec3 local;
    double radius_m;
    int32_t sites_left; // an enormous radius gets a no, not a hang
    bool (*passes)(const void *user, wf_cell cell);
    const void *user;
} detail_query;

bool wfi_all_detail_passes(detail_query *query);

#endif
