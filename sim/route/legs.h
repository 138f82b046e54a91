// The legs of a scripted route. Each goes on from the route's last sample.
#ifndef SIM_LEGS_H
#define SIM_LEGS_H

#include "route/route.h"

// What legs need to know of the world.
typedef struct sim_surroundings {
    wf_box bounds;          // infinite if the world is endless
    double planet_radius_m; // 0 on a plane
    uint64_t seed;
} sim_surroundings;

typedef struct sim_waypoints {
    const wf_vec3 *path;
    int32_t path_count;
    double speed_m_s;
} sim_waypoints;

typedef struct sim_hold {
    double duration_s;
} sim_hold;

typedef struct sim_teleport {
    wf_vec3 to;
} sim_teleport;

typedef struct sim_pace {
    wf_vec3 to;
    int32_t passes;
    double speed_m_s;
} sim_pace;

typedef struct sim_sweep {
    double spacing_m, speed_m_s;
} sim_sweep;

typedef struct sim_circle {
    double radius_m, turns, speed_m_s;
} sim_circle;

typedef struct sim_spiral {
    double radius_m, spacing_m, speed_m_s;
} sim_spiral;

typedef struct sim_wander {
    double duration_s, straight_m, speed_m_s;
} sim_wander;

typedef struct sim_descent {
    double to_height_m, duration_s;
} sim_descent;

typedef struct sim_great_circle {
    double heading_deg, distance_m, speed_m_s;
} sim_great_circle;

void sim_leg_waypoints(sim_route *route, const sim_waypoints *leg, const sim_surroundings *around);
void sim_leg_hold(sim_route *route, const sim_hold *leg, const sim_surroundings *around);
void sim_leg_teleport(sim_route *route, const sim_teleport *leg, const sim_surroundings *around);
void sim_leg_pace(sim_route *route, const sim_pace *leg, const sim_surroundings *around);
void sim_leg_sweep(sim_route *route, const sim_sweep *leg, const sim_surroundings *around);
void sim_leg_circle(sim_route *route, const sim_circle *leg, const sim_surroundings *around);
void sim_leg_spiral(sim_route *route, const sim_spiral *leg, const sim_surroundings *around);
void sim_leg_wander(sim_route *route, const sim_wander *leg, const sim_surroundings *around);
void sim_leg_descent(sim_route *route, const sim_descent *leg, const sim_surroundings *around);
void sim_leg_great_circle(sim_route *route, const sim_great_circle *leg, const sim_surroundings *around);

#endif
