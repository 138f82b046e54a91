// This machine as a platform: a real clock, a thread for each lane, and real files.
#ifndef SIM_LIVE_H
#define SIM_LIVE_H

#include "live/cell_files.h"

#define SIM_LIVE_MAX_LANES 64

// All that it points to must outlive the platform.
typedef struct sim_live_def {
    const sim_stage *stages;
    int32_t stage_count;
    // These two are really done. A lane of any other stage sleeps for as long as the model would take.
    int32_t read_stage, decompress_stage;
    const sim_cell_files *files;
    double base_ms; // the main thread is kept busy for this long in each frame
    uint64_t seed;
    sim_recorder recorder; // zeroed for none; only the main thread calls it
    int *error;            // gets the errno of the first real failure, on the main thread
} sim_live_def;

// Its clock starts at the first poll, which comes before any other call.
sim_platform sim_live_platform(const sim_live_def *def);

#endif
