// What the rest of the core needs of spaces, beyond the public functions.
#ifndef WFI_SPACE_H
#define WFI_SPACE_H

#include "support/vec.h"
#include "wayfar/grid.h"

enum { MAX_SCALE = 60, SPHERE_FACES = 6 };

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
    double x = interval_gap(box->low.x, box->high.x, at->x), y = interval_gap(box->low.y, box->high.y, at->y);
    double z = space->kind == WF_SPACE_PLANE ? 0 : interval_gap(box->low.z, box->high.z, at->z);
    return sqrt(x * x + y * y + z * z);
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

wf_vec3 wfi_space_direction(const wf_space *space, wf_vec3 world);

// A few wide sites, of at least this scale, that hold all of the grid within `reach_m` of a point.
window wfi_window_around(const wf_grid_def *grid, wf_vec3 local, double reach_m, int32_t scale);
bool wfi_window_holds(const window *w, wf_site site);
// Steps `site` through the window. Start with wfi_window_first.
bool wfi_window_first(const window *w, wf_site *site);
bool wfi_window_next(const window *w, wf_site *site);

bool wfi_grid_holds(const wf_grid_def *grid, wf_site site);
bool wfi_grid_is_valid(const wf_grid_def *grid);

wf_site wfi_sphere_site_at(const wf_space *space, wf_vec3 local, int32_t scale);
wf_vec3 wfi_sphere_point(const wf_space *space, wf_site site, double u, double v);
double wfi_sphere_distance(const wf_space *space, wf_site site, wf_vec3 local);

#endif
