// A strict host. It fails the test at the first command that breaks the contract, and checks every frame with
// wf_validate and with its own account of what shows.
#ifndef TESTS_LIB_HOST_H
#define TESTS_LIB_HOST_H

#include "lib/ledger.h"
#include "lib/testing.h"
#include "wayfar/wayfar.h"

enum { HOST_GRIDS = 4, COMMAND_KINDS = WF_UNLOAD + 1, HOST_LOG = 256, MB = 1000000, NEVER = 1 << 30 };

typedef struct host host;

// How a load will end. After 0 frames means while WF_LOAD is performed.
typedef struct answer {
    int32_t frames;
    wf_status result;
    int64_t bytes;
} answer;

typedef struct holding {
    wf_ticket ticket; // null while the slot is free
    record *record;
    answer answer;
    int64_t due_frame, bytes;
    int32_t steps, steps_done;
    bool loaded, shown, forced;
} holding;

struct host {
    wf_streamer *s;

    // The test sets these. Every cell has these bytes and steps, unless `describe` changes them.
    wf_budget budget; // takes effect at the next frame
    int64_t bytes, step_ns, frame_ns;
    int32_t steps, latency;
    void (*describe)(const host *h, wf_cell cell, wf_cell_info *info);
    void (*plan)(host *h, wf_cell cell, answer *a);
    bool (*allow)(const host *h, wf_cell cell, bool show);
    void (*after_command)(host *h, const wf_command *command);
    void *user;
    int64_t refused_allocation; // its number, or 0
    bool out_of_memory;
    bool is_replay; // of a run that has been checked, so that the costly checks can be left out
    uint64_t seed;  // printed on failure

    // The test reads these.
    int64_t frame, now_ns, allocations, allocated_bytes;
    int32_t total[COMMAND_KINDS], in_frame[COMMAND_KINDS];
    int32_t steps_in_frame, undone_in_frame, completions_in_frame, evictions, in_flight, shown;
    int32_t stopgaps_in_frame; // under replace, flips undone within the picture as instant loads came in
    int64_t held_bytes;
    wf_command log[HOST_LOG]; // the frame's first commands
    int32_t logged;
    uint64_t digest; // of every command, and of how many cells starve
    wf_grid_def grids[HOST_GRIDS];
    int32_t grid_count;
    ledger cells;
    holding *holdings;
    int32_t holding_count;

    int64_t pass; // counts the times that all commands were taken
    bool flipped;
};

// Instant loads of 1 MB and one step, at 10 frames a second, with no grid or source.
host *host_create(void);
host *host_create_limited(int32_t max_cells);
// Fails unless the core returns every byte.
void host_destroy(host *h);

wf_status host_add_grid(host *h, const wf_grid_def *def);
wf_status host_reset(host *h, int32_t grid);

// Answers the loads that are due, ticks, and takes every command.
wf_status host_try_frame(host *h);
void host_run(host *h, int32_t frames);
void host_take_commands(host *h);
// Runs until the streamer is stable.
void host_settle(host *h, int32_t most_frames);
// Switches every grid off, and fails unless every ticket ends and every cell is forgotten.
void host_wind_down(host *h);

wf_status host_force(host *h, wf_ticket ticket);
wf_cell_info host_describe(const host *h, wf_cell cell);
void host_require(const host *h, bool holds, const char *otherwise);

// ---- transitions.c

// Called as a cell hides. A stand-in that is starved then is not waited for, though it may get room later.
void host_note_starved(host *h, record *hidden);
// Fails on a hole, a double draw or an ignored veto since the last call.
void host_check_transitions(host *h);

#endif
