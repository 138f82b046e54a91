// The cube-sphere. A face's lattice is warped by a quadratic, which evens out the cells' areas and needs no
// trigonometry. Cell edges stay great circles, so the nearest point of a patch has a closed form.
#include "space/sphere.h"

#include "support/vec.h"

// x along the face's normal; y and z across it.
static wf_vec3 to_face(wf_vec3 p, int64_t face) {
    wf_vec3 q = face < 2 ? p : face < 4 ? (wf_vec3){p.y, p.z, p.x} : (wf_vec3){p.z, p.x, p.y};
    return face % 2 ? (wf_vec3){-q.x, -q.y, q.z} : q;
}

static wf_vec3 from_face(wf_vec3 q, int64_t face) {
    if (face % 2) q = (wf_vec3){-q.x, -q.y, q.z};
    return face < 2 ? q : face < 4 ? (wf_vec3){q.z, q.x, q.y} : (wf_vec3){q.y, q.z, q.x};
}

static double sites_across(const wf_space *space, int32_t scale) {
    return (double)(INT64_C(1) << (space->depth - scale));
}

// From a lattice coordinate to the cube's face, -1 to 1.
static double slope_at(double coordinate, double across) {
    double t = 2 * coordinate / across - 1;
    return t * (2 + fabs(t)) / 3;
}

static int64_t coordinate_at(double slope, double across) {
    double t = copysign(sqrt(1 + 3 * fabs(slope)) - 1, slope);
    return (int64_t)least(floor((t + 1) / 2 * across), across - 1);
}

wf_site wfi_sphere_site_at(const wf_space *space, wf_vec3 local, int32_t scale) {
    int64_t face = 0;
    for (int64_t other = 1; other < SPHERE_FACES; other++)
        if (to_face(local, other).x > to_face(local, face).x) face = other;
    wf_vec3 q = to_face(local, face);
    if (q.x == 0) q.x = 1;
    double across = sites_across(space, scale);
    return (wf_site){coordinate_at(q.y / q.x, across), coordinate_at(q.z / q.x, across), face, scale};
}

wf_vec3 wfi_sphere_point(const wf_space *space, wf_site site, double u, double v) {
    double across = sites_across(space, site.scale);
    wf_vec3 q = {1, slope_at((double)site.x + u, across), slope_at((double)site.y + v, across)};
    return from_face(vec_scale(q, space->radius_m / vec_length(q)), site.z);
}

// Squared distance from q to the edge on which y / x is `slope`, and z / x runs from `low` to `high`.
static double to_edge(wf_vec3 q, double slope, double low, double high, double radius) {
    double norm = sqrt(1 + slope * slope);
    double along = (q.x + slope * q.y) / norm, off_plane = (q.y - slope * q.x) / norm;
    if (along > 0 && low * along <= q.z * norm && q.z * norm <= high * along) {
        double height = sqrt(along * along + q.z * q.z) - radius;
        return off_plane * off_plane + height * height;
    }
    double nearest = INFINITY;
    for (int end = 0; end < 2; end++) {
        double rise = end ? high : low, onto = radius / sqrt(norm * norm + rise * rise);
        wf_vec3 gap = {along - norm * onto, off_plane, q.z - rise * onto};
        nearest = least(nearest, vec_dot(gap, gap));
    }
    return nearest;
}

double wfi_sphere_distance(const wf_space *space, wf_site site, wf_vec3 local) {
    double across = sites_across(space, site.scale), radius = space->radius_m;
    double u0 = slope_at((double)site.x, across), u1 = slope_at((double)site.x + 1, across);
    double v0 = slope_at((double)site.y, across), v1 = slope_at((double)site.y + 1, across);
    wf_vec3 q = to_face(local, site.z), turned = {q.x, q.z, q.y};

    // A patch is convex, so its nearest point lies on an edge that the point is beyond.
    double nearest = INFINITY;
    if (q.y < u0 * q.x) nearest = least(nearest, to_edge(q, u0, v0, v1, radius));
    if (q.y > u1 * q.x) nearest = least(nearest, to_edge(q, u1, v0, v1, radius));
    if (q.z < v0 * q.x) nearest = least(nearest, to_edge(turned, v0, u0, u1, radius));
    if (q.z > v1 * q.x) nearest = least(nearest, to_edge(turned, v1, u0, u1, radius));
    return nearest == INFINITY ? fabs(vec_length(local) - radius) : sqrt(nearest);
}
