// Sources: the players, cameras and regions around which cells stream.
#ifndef WAYFAR_SOURCE_H
#define WAYFAR_SOURCE_H

#include "wayfar/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WF_MAX_SOURCES 4096

// Zero is null. The id of a removed source is never valid again.
typedef struct wf_source {
    uint64_t id;
} wf_source;

typedef enum wf_target {
    WF_TARGET_SHOWN,
    WF_TARGET_LOADED // its cells come into memory and stay hidden
} wf_target;

typedef struct wf_source_def {
    bool enabled;
    wf_target target;
    int32_t priority; // higher goes first
    double share;     // its weight under wf_budget.fair_share
    uint64_t groups;  // bit g is set to stream the grids of group g

    // For this source a level's range is multiplied by distance_multiplier, its part beyond
    // lod_threshold_m is divided by lod_falloff, and the result is at most max_distance_m.
    double distance_multiplier, lod_threshold_m, lod_falloff, max_distance_m;

    // The cosine of half the sector's angle; -1 is all round. A cell is in the sector if its bounding
    // sphere touches it. Preload and hysteresis widen the sector as they do the range. On a plane only the
    // heading counts, and a source that faces straight up or down is all round.
    double sector_cos;

    double rounding_m; // the position is rounded to multiples of this, unless it is 0
    // The streamer looks again once the source is update_distance_m from where it last looked, or has
    // moved or turned at all and update_interval_s has passed.
    double update_distance_m, update_interval_s;
} wf_source_def;

// On, all round, for every grid, with the levels' own ranges, and looked at in every frame.
WF_API wf_source_def wf_default_source(void);

#ifdef __cplusplus
}
#endif
#endif
