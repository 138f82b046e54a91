#include "wayfar/policy.h"

static void rank(void *user, wf_candidate *cells, int32_t count) {
    double weight = *(const double *)user;
    for (int32_t i = 0; i < count; i++) cells[i].score *= 1 - weight * (1 + cells[i].facing) / 2;
}

wf_policy wf_view_angle_policy(double *weight) {
    return (wf_policy){.version = WF_POLICY_VERSION, .user = weight, .rank = rank};
}
