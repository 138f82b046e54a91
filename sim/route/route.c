#include "route/route.h"

#include "route/drawing.h"
#include "support/allocation.h"

sim_route *sim_route_create(void) {
    return NEW(sim_route, 1);
}

void sim_route_destroy(sim_route *route) {
    free(route->items);
    free(route);
}

void sim_route_append(sim_route *route, sim_sample sample) {
    if (has_room(route, 1)) APPEND(*route) = sample;
}

void sim_route_add(sim_route *route, int32_t count, const double *time_s, const wf_vec3 *position,
                   const double *yaw_deg, const double *pitch_deg) {
    double start_s = route->count ? route_end(route).time_s : 0;
    for (int32_t i = 0; i < count; i++)
        sim_route_append(route, (sim_sample){start_s + time_s[i], position[i], yaw_deg ? yaw_deg[i] : NAN,
                                             pitch_deg ? pitch_deg[i] : 0});
}

static void face_along(sim_cursor *cursor, const sim_sample *from, const sim_sample *to) {
    wf_vec3 step = minus(to->position, from->position);
    if (to->time_s > from->time_s)
        cursor->direction = unit_or(step, cursor->direction);
    else
        cursor->teleported |= length(step) > 0;
}

void sim_route_advance(const sim_route *route, sim_cursor *cursor, double time_s) {
    const sim_sample *samples = route->items;
    cursor->teleported = false;
    if (cursor->next == 0) *cursor = (sim_cursor){.next = 1, .direction = {1, 0, 0}};
    for (; cursor->next < route->count && samples[cursor->next].time_s <= time_s; cursor->next++)
        face_along(cursor, &samples[cursor->next - 1], &samples[cursor->next]);

    const sim_sample *from = &samples[cursor->next - 1], *to = from;
    double share = 0;
    if (cursor->next < route->count && time_s > from->time_s) {
        to++;
        share = (time_s - from->time_s) / (to->time_s - from->time_s);
        face_along(cursor, from, to);
    }
    cursor->position = plus(from->position, times(minus(to->position, from->position), share));
    if (isnan(from->yaw_deg) || isnan(to->yaw_deg)) return;
    double turn_deg = to->yaw_deg - from->yaw_deg;
    turn_deg -= floor(turn_deg / 360 + 0.5) * 360;
    cursor->direction = sim_direction(from->yaw_deg + turn_deg * share,
                                      from->pitch_deg + (to->pitch_deg - from->pitch_deg) * share);
}
