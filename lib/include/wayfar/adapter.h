// The streamer behind four callbacks, for hosts that load on worker threads. Several fillers (meshes,
// physics, navigation...) can fill each cell, which counts as loaded once all of them have answered.
#ifndef WAYFAR_ADAPTER_H
#define WAYFAR_ADAPTER_H

#include "wayfar/streamer.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WF_MAX_FILLERS 16

typedef struct wf_adapter wf_adapter;

// One filler's share of one load, and its cancellation token. Valid until wf_job_finish.
typedef struct wf_job wf_job;

// All are called from wf_adapter_update. Only `load` is required.
typedef struct wf_filler {
    void *user;
    // Must lead to exactly one wf_job_finish, at once or later, even if the job is cancelled.
    void (*load)(void *user, wf_cell cell, wf_job *job);
    // The content enters and leaves the game. All of a swap's calls come in one update.
    void (*activate)(void *user, wf_cell cell, void *content);
    void (*deactivate)(void *user, wf_cell cell, void *content);
    // Called once for each content delivered, also if it came late or another filler failed.
    void (*unload)(void *user, wf_cell cell, void *content);
} wf_filler;

// The fillers are copied. The streamer stays the host's, for grids, sources and questions; the adapter ticks
// it and takes its commands. Limit activation by completions_per_frame, since the adapter has no clock.
WF_API wf_status wf_adapter_create(wf_streamer *s, const wf_filler *fillers, int32_t count,
                                   wf_adapter **adapter);

// Deactivates and unloads all content. Finish every job first, and destroy the streamer afterwards.
WF_API void wf_adapter_destroy(wf_adapter *adapter);

// One frame: takes finished jobs, ticks, and makes the callbacks. Returns what wf_tick does.
WF_API wf_status wf_adapter_update(wf_adapter *adapter, int64_t now_ns);

// These two are safe from any thread, and take no lock.
WF_API bool wf_job_cancelled(const wf_job *job);
// With WF_OK, `loaded` is the content that the other callbacks get. With any other result it is ignored.
WF_API void wf_job_finish(wf_job *job, wf_status result, void *loaded, int64_t bytes);

#ifdef __cplusplus
}
#endif
#endif
