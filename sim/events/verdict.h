// What the judge adds to the event stream, for the record.
#ifndef SIM_VERDICT_H
#define SIM_VERDICT_H

#include "wayfar/grid.h"

// A visible change in the detail of an object, or of some terrain.
typedef struct sim_pop {
    int32_t object; // its row in the world's table, or -1 for terrain
    double count;   // 1 for an object, and in patches for terrain
    double px, size_m;
    wf_vec3 center;
    bool finer;   // it gained detail
    wf_cell cell; // whose showing or hiding is the cause
} sim_pop;

typedef struct sim_pop_sink {
    void *self;
    void (*take)(void *self, int32_t frame, const sim_pop *pop);
} sim_pop_sink;

// On one frame. Each field is the column of `/frames` that has its name.
typedef struct sim_verdict {
    int32_t pops;
    double pop_px, missing, precision_mm, listener_error_m;
    float float_step_mm;
    bool hitch, unready;
} sim_verdict;

#endif
