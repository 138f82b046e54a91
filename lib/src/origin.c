#include "wayfar/origin.h"

#include "support/vec.h"

wf_status wf_origin_init(wf_origin *origin, double threshold_m, double quantum_m) {
    if (!(threshold_m > 0) || !(quantum_m >= 1e-3) || !is_length(quantum_m)) return WF_INVALID;
    *origin = (wf_origin){.threshold_m = threshold_m, .quantum_m = quantum_m};
    return WF_OK;
}

// The link that points to a listener, or the last link.
static wf_listener **link_to(wf_origin *origin, const wf_listener *listener) {
    wf_listener **link = &origin->listeners;
    while (*link && *link != listener) link = &(*link)->next;
    return link;
}

void wf_origin_listen(wf_origin *origin, wf_listener *listener) {
    wf_listener **link = link_to(origin, listener);
    if (*link) return;
    listener->next = NULL;
    *link = listener;
}

void wf_origin_unlisten(wf_origin *origin, wf_listener *listener) {
    wf_listener **link = link_to(origin, listener);
    if (*link) *link = listener->next;
}

static double follow_axis(const wf_origin *origin, double at, double world) {
    double local = world - at, quantum = origin->quantum_m;
    if (fabs(local) < origin->threshold_m) return at;
    // Counting quanta keeps rounding errors from adding up over many shifts.
    return (floor(at / quantum + 0.5) + floor(local / quantum + 0.5)) * quantum;
}

wf_status wf_origin_follow(wf_origin *origin, wf_vec3 world, bool *shifted) {
    if (shifted) *shifted = false;
    if (!is_position(world)) return WF_INVALID;
    wf_vec3 before = origin->position;
    origin->position =
        (wf_vec3){follow_axis(origin, before.x, world.x), follow_axis(origin, before.y, world.y),
                  follow_axis(origin, before.z, world.z)};
    if (vec_equal(before, origin->position)) return WF_OK;
    if (shifted) *shifted = true;
    // A callback may remove its own listener or a later one, so the next is found from the link that led to
    // this one.
    for (wf_listener **link = &origin->listeners; *link;) {
        wf_listener *listener = *link;
        listener->shifted(listener->user, vec_sub(before, origin->position));
        if (*link == listener) link = &listener->next;
    }
    return WF_OK;
}

wf_vec3 wf_origin_to_local(const wf_origin *origin, wf_vec3 world) {
    return vec_sub(world, origin->position);
}

wf_vec3 wf_origin_to_world(const wf_origin *origin, wf_vec3 local) {
    return vec_add(local, origin->position);
}
