#include "judge/eye.h"

eye sim_eye_create(const sim_view *view, double planet_radius_m) {
    eye e = {.view = *view, .planet_radius_m = planet_radius_m, .cone = sim_heading(view->fov_deg / 720)};
    e.focal_px = view->width_px / 2 * e.cone.x / e.cone.y;
    e.seen_from = e.focal_px / view->tolerance_px;
    return e;
}

void sim_eye_move(eye *e, wf_vec3 position, wf_vec3 direction) {
    double far_m = e->view.distance_m, radius_m = e->planet_radius_m;
    if (radius_m > 0) {
        double height_m = greater(length(position) - radius_m, 1);
        far_m = sqrt(height_m * (height_m + 2 * radius_m));
    }
    double travel_m = length(minus(position, e->position)) + fabs(far_m - e->far_m);
    // Rounded up, so that the odometer moves whenever the camera does.
    if (travel_m > 0) e->odometer_m += travel_m + 1e-6 + e->odometer_m * 1e-15;
    e->position = position;
    e->direction = direction;
    e->far_m = far_m;
}

double sim_eye_gap(const eye *e, wf_vec3 point) {
    if (!e->view.pops_in_view_only) return -INFINITY;
    wf_vec3 offset = minus(point, e->position);
    double along = dot(offset, e->direction), across = length(cross(offset, e->direction));
    bool past_apex = along * e->cone.x + across * e->cone.y < 0;
    return past_apex ? length(offset) : across * e->cone.x - along * e->cone.y;
}
