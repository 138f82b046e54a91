// The sphere's side of wf_site_at, wf_site_point and wf_site_distance.
#ifndef WFI_SPHERE_H
#define WFI_SPHERE_H

#include "wayfar/space.h"

enum { SPHERE_FACES = 6 };

wf_site wfi_sphere_site_at(const wf_space *space, wf_vec3 local, int32_t scale);
wf_vec3 wfi_sphere_point(const wf_space *space, wf_site site, double u, double v);
double wfi_sphere_distance(const wf_space *space, wf_site site, wf_vec3 local);

#endif
