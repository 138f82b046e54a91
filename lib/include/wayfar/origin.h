// A floating origin, which keeps single-precision positions small. The streamer works in absolute
// coordinates, so a shift changes no cell. Nothing here allocates.
#ifndef WAYFAR_ORIGIN_H
#define WAYFAR_ORIGIN_H

#include "wayfar/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// The host owns a listener, and keeps it in place while it listens.
typedef struct wf_listener {
    // Add `shift` to every local position.
    void (*shifted)(void *user, wf_vec3 shift);
    void *user;
    struct wf_listener *next; // the origin's
} wf_listener;

// Read the fields freely; change them only through the functions.
typedef struct wf_origin {
    double threshold_m, quantum_m;
    wf_vec3 position; // a whole number of quanta on each axis
    wf_listener *listeners;
} wf_origin;

// Starts at zero. The threshold is above 0, and INFINITY never shifts. The quantum is at least 1 mm.
WF_API wf_status wf_origin_init(wf_origin *origin, double threshold_m, double quantum_m);

// Listeners hear each shift once, in the order added. Adding one twice has no further effect. During a
// shift, a listener may remove itself or one added after it.
WF_API void wf_origin_listen(wf_origin *origin, wf_listener *listener);
WF_API void wf_origin_unlisten(wf_origin *origin, wf_listener *listener);

// Each axis on which the world position is at least the threshold from the origin shifts to the nearest
// quantum. Call it once a frame, before any local position is used. `shifted` may be NULL.
WF_API wf_status wf_origin_follow(wf_origin *origin, wf_vec3 world, bool *shifted);

WF_API wf_vec3 wf_origin_to_local(const wf_origin *origin, wf_vec3 world);
WF_API wf_vec3 wf_origin_to_world(const wf_origin *origin, wf_vec3 local);

#ifdef __cplusplus
}
#endif
#endif
