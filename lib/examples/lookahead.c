// A plug-in that loads where each source is heading, and what lies ahead before what lies behind.
//
//     cc -shared -fPIC lookahead.c $(pkg-config --cflags wayfar) -o lookahead.so
//     wayfar sweep city --plugin lookahead.so --vary policy.plugins.lookahead.lead_s=0,1,2,4
#include <wayfar/plugin.h>

enum { LEAD_S, BEHIND_FACTOR, PARAMETERS };

static const wf_parameter parameters[PARAMETERS] = {
    [LEAD_S] = {"lead_s", 2}, [BEHIND_FACTOR] = {"behind_factor", 3}};

static int32_t predict(void *user, double now_s, const wf_viewer *viewers, int32_t viewer_count,
                       wf_prediction *predictions, int32_t room) {
    (void)now_s;
    double lead_s = ((const double *)user)[LEAD_S];
    int32_t count = 0;
    for (; count < viewer_count && count < room; count++) {
        wf_vec3 at = viewers[count].position, velocity = viewers[count].velocity;
        wf_vec3 ahead = {at.x + velocity.x * lead_s, at.y + velocity.y * lead_s, at.z + velocity.z * lead_s};
        predictions[count] =
            (wf_prediction){.position = ahead, .lead_s = lead_s, .viewer = count, .shows = false};
    }
    return count;
}

static void rank(void *user, wf_candidate *cells, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (cells[i].closing_m_s < 0) cells[i].score *= ((const double *)user)[BEHIND_FACTOR];
}

static wf_policy create(double *values, const wf_sight *sight) {
    (void)sight;
    return (wf_policy){.version = WF_POLICY_VERSION, .user = values, .predict = predict, .rank = rank};
}

const wf_plugin wayfar_plugin = {WF_POLICY_VERSION, parameters, PARAMETERS, create, NULL};
