// A yardstick that no game has: a policy that reads the routes ahead.
#include "run/state.h"

enum { POINTS = 4 };

static int32_t predict(void *user, double now_s, const wf_viewer *viewers, int32_t viewer_count,
                       wf_prediction *predictions, int32_t room) {
    (void)now_s;
    const sim_run *run = user;
    int32_t count = 0;
    for (int32_t viewer = 0, index = 0; viewer < viewer_count && count + POINTS <= room; viewer++) {
        while (run->actors[index].id.id != viewers[viewer].id) index++;
        const sim_source *source = &run->def.sources[index];
        int32_t routed = source->route ? index : source->follow;
        sim_cursor ahead = run->actors[routed].at;
        for (int32_t point = 1; point <= POINTS; point++) {
            double lead_s = run->def.foresight_s * point / POINTS, route_s = sim_run_route_s(run) + lead_s;
            sim_route_advance(run->def.sources[routed].route, &ahead, route_s);
            wf_vec3 position =
                source->route ? ahead.position : sim_orbiting(source, &ahead, route_s).position;
            predictions[count++] = (wf_prediction){position, lead_s, viewer, true};
        }
    }
    return count;
}

wf_policy sim_foresight(sim_run *run) {
    return (wf_policy){.version = WF_POLICY_VERSION, .user = run, .predict = predict};
}
