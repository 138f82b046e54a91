// Planes and volumes, and what all spaces share.
#include "space/space.h"

static const double quarter_turn = 1.5707963267948966;

wf_vec3 wfi_space_direction(const wf_space *space, wf_vec3 world) {
    return (wf_vec3){vec_dot(world, space->x_axis), vec_dot(world, space->y_axis),
                     vec_dot(world, space->z_axis)};
}

wf_vec3 wf_space_from_world(const wf_space *space, wf_vec3 world) {
    return wfi_space_direction(space, vec_sub(world, space->position));
}

wf_vec3 wf_space_to_world(const wf_space *space, wf_vec3 local) {
    wf_vec3 flat = vec_add(vec_scale(space->x_axis, local.x), vec_scale(space->y_axis, local.y));
    return vec_add(space->position, vec_add(flat, vec_scale(space->z_axis, local.z)));
}

// The corner of a box that lies farthest back along an axis, measured along it.
static double rearmost(wf_vec3 axis, wf_vec3 low, wf_vec3 high) {
    return vec_dot(axis, (wf_vec3){axis.x < 0 ? high.x : low.x, axis.y < 0 ? high.y : low.y,
                                   axis.z < 0 ? high.z : low.z});
}

wf_box wf_space_box(const wf_space *space, wf_box world) {
    wf_vec3 a = vec_sub(world.low, space->position), b = vec_sub(world.high, space->position);
    return (wf_box){
        {rearmost(space->x_axis, a, b), rearmost(space->y_axis, a, b), rearmost(space->z_axis, a, b)},
        {rearmost(space->x_axis, b, a), rearmost(space->y_axis, b, a), rearmost(space->z_axis, b, a)}};
}

double wf_site_width(const wf_space *space, int32_t scale) {
    if (space->kind == WF_SPACE_SPHERE) return ldexp(quarter_turn * space->radius_m, scale - space->depth);
    return space->cell_size_m * (double)(INT64_C(1) << scale);
}

wf_site wf_site_at(const wf_space *space, wf_vec3 local, int32_t scale) {
    if (space->kind == WF_SPACE_SPHERE) return wfi_sphere_site_at(space, local, scale);
    double width = wf_site_width(space, scale);
    int64_t z = space->kind == WF_SPACE_VOLUME ? (int64_t)floor(local.z / width) : 0;
    return (wf_site){(int64_t)floor(local.x / width), (int64_t)floor(local.y / width), z, scale};
}

wf_site wf_site_widen(const wf_space *space, wf_site site, int32_t scale) {
    int32_t bits = scale - site.scale;
    int64_t z = space->kind == WF_SPACE_VOLUME ? floor_shift(site.z, bits) : site.z;
    return (wf_site){floor_shift(site.x, bits), floor_shift(site.y, bits), z, scale};
}

wf_site wf_site_part(const wf_space *space, wf_site site, int32_t part) {
    int64_t z = space->kind == WF_SPACE_VOLUME ? site.z * 2 + part / 4 : site.z;
    return (wf_site){site.x * 2 + part % 2, site.y * 2 + part / 2 % 2, z, site.scale - 1};
}

wf_vec3 wf_site_point(const wf_space *space, wf_site site, double u, double v) {
    if (space->kind == WF_SPACE_SPHERE) return wfi_sphere_point(space, site, u, v);
    double width = wf_site_width(space, site.scale);
    double z = space->kind == WF_SPACE_VOLUME ? ((double)site.z + 0.5) * width : 0;
    return (wf_vec3){((double)site.x + u) * width, ((double)site.y + v) * width, z};
}

double wf_site_distance(const wf_space *space, wf_site site, wf_vec3 local) {
    if (space->kind == WF_SPACE_SPHERE) return wfi_sphere_distance(space, site, local);
    wf_box box = site_box(space, &site);
    return box_distance(space, &box, &local);
}

wf_vec3 wfi_site_offset(const wf_space *space, wf_site site, wf_vec3 local) {
    wf_vec3 offset = vec_sub(wf_site_point(space, site, 0.5, 0.5), local);
    if (space->kind == WF_SPACE_PLANE) offset.z = 0;
    return offset;
}

double wfi_site_radius(const wf_space *space, int32_t scale) {
    // A sphere's patches are skewed near the cube's corners, and need the cube's allowance.
    return wf_site_width(space, scale) * sqrt(space->kind == WF_SPACE_PLANE ? 0.5 : 0.75);
}

bool wfi_site_touches(const wf_space *space, wf_site site, const wf_box *local) {
    if (space->kind == WF_SPACE_SPHERE) {
        wf_vec3 center = vec_scale(vec_add(local->low, local->high), 0.5);
        return wfi_sphere_distance(space, site, center) <= vec_distance(local->high, center);
    }
    wf_box box = site_box(space, &site);
    return box.low.x <= local->high.x && box.high.x >= local->low.x && box.low.y <= local->high.y &&
           box.high.y >= local->low.y &&
           (space->kind == WF_SPACE_PLANE || (box.low.z <= local->high.z && box.high.z >= local->low.z));
}
