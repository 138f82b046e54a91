#include "route/drawing.h"
#include "route/legs.h"

// The height changes by the same factor in each second, as a landing's does, so every level gets its time.
void sim_leg_descent(sim_route *route, const sim_descent *leg, const sim_surroundings *around) {
    enum { STEPS = 1000 };
    wf_vec3 from = route_end(route).position;
    double radius_m = around->planet_radius_m;
    wf_vec3 up = radius_m > 0 ? unit_or(from, (wf_vec3){1, 0, 0}) : (wf_vec3){0, 0, 1};
    wf_vec3 ground = radius_m > 0 ? times(up, radius_m) : (wf_vec3){from.x, from.y, 0};
    double from_m = greater(dot(minus(from, ground), up), 1e-3), factor = sim_log(leg->to_height_m / from_m);
    for (int i = 1; i <= STEPS; i++)
        arrive(route, plus(ground, times(up, from_m * sim_exp(factor * i / STEPS))), leg->duration_s / STEPS);
}

// The heading is a compass's: 0 is towards +z, and 90 is east.
void sim_leg_great_circle(sim_route *route, const sim_great_circle *leg, const sim_surroundings *around) {
    (void)around;
    wf_vec3 from = route_end(route).position, up = unit_or(from, (wf_vec3){1, 0, 0});
    wf_vec3 east = unit_or(cross((wf_vec3){0, 0, 1}, up), (wf_vec3){0, 1, 0}),
            compass = sim_heading(leg->heading_deg / 360);
    wf_vec3 ahead = plus(times(cross(up, east), compass.x), times(east, compass.y));
    // Chords this short dip at most 5 cm below the arc.
    double radius_m = greater(length(from), 1), steps = ceil(leg->distance_m / sqrt(0.4 * radius_m));
    for (int32_t i = 1; i <= steps && sim_route_has_room(route, steps - i); i++) {
        wf_vec3 turned = sim_heading(leg->distance_m * i / steps / (2 * SIM_PI * radius_m));
        travel(route, times(plus(times(up, turned.x), times(ahead, turned.y)), radius_m), leg->speed_m_s);
    }
}
