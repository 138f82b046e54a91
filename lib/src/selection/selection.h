// Selection: which cells are wanted. Sources move, probes wake, and demands turn into wishes.
#ifndef WFI_SELECTION_H
#define WFI_SELECTION_H

#include "state.h"

static inline demand *demand_of(const probe *p) {
    return p->scan->for_children ? &p->node->family : &p->node->own;
}

// ---- sources.c

// Brings every source's pose up to date, and wakes the probes that its travel may have changed.
void wfi_sources_move(wf_streamer *s, int64_t elapsed_ns);
// Sets the pose as it is looked at in this frame.
void wfi_source_look(wf_streamer *s, source *from);
source *wfi_source_create(wf_streamer *s, list *among, const wf_source_def *def, wf_vec3 position);
void wfi_source_destroy(wf_streamer *s, source *from);

// ---- predictions.c

// Asks the policies, and moves, adds and removes predicted sources to match.
wf_status wfi_predict(wf_streamer *s);
// Removes every predicted source, for when a viewer changes or goes.
void wfi_predictions_clear(wf_streamer *s);

// ---- scans.c

// A level's range as it is for one source.
double wfi_source_range(const wf_source_def *def, double range_m);
bool wfi_scans_create(wf_streamer *s, source *from);
// Ends a source's scans of one grid, or of all if it is NULL. They start again at the next tick.
void wfi_scans_end(wf_streamer *s, source *from, const grid *g);
// The same for every source.
void wfi_scans_restart(wf_streamer *s, const grid *g);
// Brings the pose into each grid's frame. Returns the most that a sector turned, as a chord of the unit
// sphere.
double wfi_scans_transform(source *from);

// ---- probes.c

void wfi_probe_start_root(wf_streamer *s, scan *sc);
// Takes a probe and its parts out of every count.
void wfi_probe_end(wf_streamer *s, probe *p);
// Frees the dead probes of a source that has no scans.
void wfi_probes_drain(wf_streamer *s, source *from);
// Runs every due test. On an error, those left stay due.
wf_status wfi_select(wf_streamer *s);

// ---- measure.c

// By the grid's kind of distance, from a point in its frame.
double wfi_cell_distance(const grid *g, const node *n, const wf_site *site, const wf_vec3 *local);

typedef struct measurement {
    uint8_t inside; // a bit for each threshold
    double safe_m;  // the travel for which that holds
    interval steady;
} measurement;

// Of a leaf.
measurement wfi_measure(const probe *p);
wf_box wfi_measured_box(const probe *p);

static inline double distance_to_box(const probe *p) {
    double x = interval_gap(p->box.low.x, p->box.high.x, p->at->x),
           y = interval_gap(p->box.low.y, p->box.high.y, p->at->y),
           z = interval_gap(p->box.low.z, p->box.high.z, p->at->z);
    return sqrt(x * x + y * y + z * z);
}

static inline double room_within(interval steady, double value) {
    return least(value - steady.low_m, steady.high_m - value);
}

// ---- demand.c

// Gives every child of `n`, and of its ancestors, a node.
bool wfi_family_add(wf_streamer *s, node *n);
// Turns the changed counts into wishes, and hands those to the lifecycle in order of identity.
void wfi_demands_resolve(wf_streamer *s);

#endif
