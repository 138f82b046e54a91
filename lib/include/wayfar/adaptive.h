// wayfar's own policy. It sees only the past, keeps no state, and needs each cell's `largest_m` and each
// level's `error_m`. It gains most with objects split among grids by size, and WF_DISTANCE_CONTENT.
#ifndef WAYFAR_ADAPTIVE_H
#define WAYFAR_ADAPTIVE_H

#include "wayfar/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wf_adaptive {
    wf_sight sight;
    // A cell is needed where the level above would be visibly wrong for its largest object. Its range is
    // that distance and a margin, or its level's range if that is less.
    bool content_ranges;
    double margin_m;
    // Also wants what the source would want this much later, at its present velocity. A source that is
    // faster than max_speed_m_s is taken to have jumped.
    double lookahead_s, max_speed_m_s;
    // Loads first the cell that the source will need soonest.
    bool by_deadline;
    // Among cells that are already needed, and at the memory cap, favours those that put right the most
    // pixels for each byte. Those are proxies, so a shortage leaves coarse cover rather than holes.
    bool cover_first;
} wf_adaptive;

// The settings must outlive the streamer.
WF_API wf_policy wf_adaptive_policy(wf_adaptive *settings);

#ifdef __cplusplus
}
#endif
#endif
