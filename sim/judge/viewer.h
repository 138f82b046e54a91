// Judges what one viewer sees: pops, missing objects and ground, and how much of the world it came near.
#ifndef SIM_VIEWER_H
#define SIM_VIEWER_H

#include "events/events.h"
#include "judge/coverage.h"
#include "judge/floor.h"
#include "judge/footing.h"
#include "judge/ground.h"
#include "judge/objects.h"
#include "judge/summary.h"
#include "support/allocation.h"

// Missing objects, as a count or summed over time.
typedef struct missing_counts {
    double all, by_cause[SIM_CAUSES];
} missing_counts;

typedef struct viewer_judge {
    sim_scene scene;
    sim_pop_sink pop_sink;
    eye eye;
    object_judge *objects;
    ground_judge *ground; // NULL if there is no terrain
    footing footing;      // in use with `ground`
    coverage coverage;
    bool keeps_path;
    ARRAY(viewpoint) path;

    double popped, worst_pop_px;
    missing_counts missing;   // as last counted
    int64_t held_ns;          // for which that count has held
    missing_counts missing_s; // up to that count
    bool judged, unready;     // in the last frame
    int64_t degraded_ns, unready_ns;
} viewer_judge;

// It must stay in place from here on.
void sim_viewer_init(viewer_judge *v, const sim_scene *scene, const sim_view *view, bool keeps_path,
                     sim_pop_sink pop_sink);
void sim_viewer_free(viewer_judge *v);

// Follows which cells are wanted and show, and which layers are on. Other kinds of event are ignored.
void sim_viewer_event(viewer_judge *v, const sim_event *event);
// Fills in the verdict's pops, pop_px, missing and unready.
void sim_viewer_frame(viewer_judge *v, const sim_clock *clock, const sim_frame *frame, const sim_pose *pose,
                      sim_verdict *verdict);
// Fills in the metrics of pops and of what was missing.
void sim_viewer_summarize(const viewer_judge *v, sim_summary *summary);

#endif
