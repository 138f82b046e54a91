#include "route/drawing.h"
#include "route/legs.h"

void sim_leg_waypoints(sim_route *route, const sim_waypoints *leg, const sim_surroundings *around) {
    (void)around;
    for (int32_t i = 0; i < leg->path_count; i++) travel(route, leg->path[i], leg->speed_m_s);
}

void sim_leg_hold(sim_route *route, const sim_hold *leg, const sim_surroundings *around) {
    (void)around;
    arrive(route, route_end(route).position, leg->duration_s);
}

void sim_leg_teleport(sim_route *route, const sim_teleport *leg, const sim_surroundings *around) {
    (void)around;
    arrive(route, leg->to, 0);
}

void sim_leg_pace(sim_route *route, const sim_pace *leg, const sim_surroundings *around) {
    (void)around;
    wf_vec3 from = route_end(route).position;
    for (int32_t i = 0; i < leg->passes; i++) travel(route, i % 2 ? from : leg->to, leg->speed_m_s);
}

// Rows along x, so that no point of the world is more than half the spacing from one.
void sim_leg_sweep(sim_route *route, const sim_sweep *leg, const sim_surroundings *around) {
    const wf_box *area = &around->bounds;
    double depth_m = area->high.y - area->low.y, z = route_end(route).position.z;
    double rows = greater(ceil(depth_m / leg->spacing_m), 1);
    for (int32_t row = 0; row < rows && sim_route_has_room(route, 2 * (rows - row)); row++) {
        double y = area->low.y + (row + 0.5) * depth_m / rows;
        travel(route, (wf_vec3){row % 2 ? area->high.x : area->low.x, y, z}, leg->speed_m_s);
        travel(route, (wf_vec3){row % 2 ? area->low.x : area->high.x, y, z}, leg->speed_m_s);
    }
}
