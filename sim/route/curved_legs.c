#include "route/drawing.h"
#include "route/legs.h"
#include "support/random.h"

// A chord of one degree strays 0.004% of the radius from its arc.
static const double steps_per_turn = 360;

// The way the route last moved in XY, as a share of a turn.
static double last_heading(const sim_route *route) {
    for (int32_t i = route->count - 1; i > 0; i--) {
        wf_vec3 step = minus(route->items[i].position, route->items[i - 1].position);
        bool moved = (step.x != 0 || step.y != 0) && route->items[i].time_s > route->items[i - 1].time_s;
        if (moved) return sim_atan2(step.y, step.x) / (2 * SIM_PI);
    }
    return 0;
}

// Turns left about a centre, with a radius that goes evenly from one value to another.
static void wind(sim_route *route, wf_vec3 center, double start, double turns, double from_m, double to_m,
                 double speed_m_s) {
    double steps = ceil(turns * steps_per_turn);
    for (int32_t i = 1; i <= steps && sim_route_has_room(route, steps - i); i++) {
        double share = i / steps;
        travel(route,
               plus(center, times(sim_heading(start + turns * share), from_m + (to_m - from_m) * share)),
               speed_m_s);
    }
}

void sim_leg_circle(sim_route *route, const sim_circle *leg, const sim_surroundings *around) {
    (void)around;
    double start = last_heading(route) - 0.25;
    wf_vec3 center = minus(route_end(route).position, times(sim_heading(start), leg->radius_m));
    wind(route, center, start, leg->turns, leg->radius_m, leg->radius_m, leg->speed_m_s);
}

void sim_leg_spiral(sim_route *route, const sim_spiral *leg, const sim_surroundings *around) {
    (void)around;
    wind(route, route_end(route).position, last_heading(route), leg->radius_m / leg->spacing_m, 0,
         leg->radius_m, leg->speed_m_s);
}

static bool is_over(const wf_box *area, wf_vec3 at) {
    return at.x >= area->low.x && at.x <= area->high.x && at.y >= area->low.y && at.y <= area->high.y;
}

// Straight stretches joined by bends. A stretch that would leave the world turns back towards its middle.
void sim_leg_wander(sim_route *route, const sim_wander *leg, const sim_surroundings *around) {
    enum { BEND_STEPS = 8 };
    sim_random random = random_stream(around->seed, (uint64_t)route->count);
    double heading = route->count > 1 ? last_heading(route) : random_share(&random);
    double left_m = leg->duration_s * leg->speed_m_s,
           extent_m = length(minus(around->bounds.high, around->bounds.low));
    double typical_m = greater(lesser(leg->straight_m, extent_m / 4), 1);
    while (left_m > 0 && sim_route_has_room(route, left_m / typical_m * BEND_STEPS)) {
        double stretch_m = typical_m * random_between(&random, 0.3, 1.7),
               bend = random_between(&random, -0.25, 0.25);
        wf_vec3 at = route_end(route).position;
        if (!is_over(&around->bounds, plus(at, times(sim_heading(heading + bend), stretch_m * 1.3)))) {
            wf_vec3 home = minus(box_center(&around->bounds), at);
            bend = sim_atan2(home.y, home.x) / (2 * SIM_PI) + bend / 4 - heading;
            bend -= floor(bend + 0.5);
        }
        for (int step = 0; step <= BEND_STEPS && left_m > 0; step++) {
            if (step < BEND_STEPS) heading += bend / BEND_STEPS;
            double step_m = lesser(step < BEND_STEPS ? stretch_m / 40 : stretch_m * 0.8, left_m);
            travel(route, plus(route_end(route).position, times(sim_heading(heading), step_m)),
                   leg->speed_m_s);
            left_m -= step_m;
        }
    }
}
