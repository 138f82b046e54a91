// Where cells are. Pure functions of constant cost, for the core and for a host's build tools alike.
#ifndef WAYFAR_SPACE_H
#define WAYFAR_SPACE_H

#include "wayfar/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wf_space_kind { WF_SPACE_PLANE, WF_SPACE_VOLUME, WF_SPACE_SPHERE } wf_space_kind;

// A lattice, and its place in the world. A sphere is a cube whose six faces are pushed out onto it.
typedef struct wf_space {
    wf_space_kind kind;
    double cell_size_m;             // plane and volume: the narrowest site, at least 1 mm
    double radius_m;                // sphere
    int32_t depth;                  // sphere: a face is 2^depth of the narrowest sites wide, 0 to 30
    wf_vec3 position;               // of the lattice's origin, or the sphere's centre
    wf_vec3 x_axis, y_axis, z_axis; // orthonormal
} wf_space;

// A square, cube or patch of a space, 2^scale of its narrowest sites wide. On a plane z is 0. On a sphere
// z is the face (+x, -x, +y, -y, +z, -z), and x and y count from 0.
typedef struct wf_site {
    int64_t x, y, z;
    int32_t scale;
} wf_site;

// Between the world's frame and the space's own. Every function below works in the space's frame.
WF_API wf_vec3 wf_space_from_world(const wf_space *space, wf_vec3 world);
WF_API wf_vec3 wf_space_to_world(const wf_space *space, wf_vec3 local);

// The least box on the space's axes that holds a box of the world.
WF_API wf_box wf_space_box(const wf_space *space, wf_box world);

// On a sphere, the mean length of a side along a face's middle. Any side is 0.6 to 1.1 times that.
WF_API double wf_site_width(const wf_space *space, int32_t scale);

// The site that holds a point. An edge belongs to the site above it.
WF_API wf_site wf_site_at(const wf_space *space, wf_vec3 local, int32_t scale);

// The site of a scale at least as great that contains this one.
WF_API wf_site wf_site_widen(const wf_space *space, wf_site site, int32_t scale);

// One of the sites of the next scale down: 0 to 3, or to 7 in a volume.
WF_API wf_site wf_site_part(const wf_space *space, wf_site site, int32_t part);

// A point of the site, by shares of its sides from 0 to 1. It is half way up a cube, and on the surface of
// a plane or sphere.
WF_API wf_vec3 wf_site_point(const wf_space *space, wf_site site, double u, double v);

// To the site's nearest point; on a plane, in XY.
WF_API double wf_site_distance(const wf_space *space, wf_site site, wf_vec3 local);

#ifdef __cplusplus
}
#endif
#endif
