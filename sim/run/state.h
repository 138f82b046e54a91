// A run's changing state, and the parts that work on it.
#ifndef SIM_STATE_H
#define SIM_STATE_H

#include "content/catalog.h"
#include "content/shelf.h"
#include "metrics/coverage.h"
#include "metrics/floor.h"
#include "metrics/footing.h"
#include "metrics/ground.h"
#include "metrics/histogram.h"
#include "metrics/objects.h"
#include "wayfar/origin.h"

// What the main thread's time goes on.
typedef enum expense {
    ON_ACTIVATION,
    ON_DEACTIVATION,
    ON_LOADING,
    ON_COLLECTION,
    ON_SHIFT,
    ON_UPKEEP,
    EXPENSES
} expense;

enum { NO_JOB = -1, CONTENT_JOB = SIM_MAX_PARTS };

// A ticket's load, and then its content.
typedef struct load {
    wf_ticket ticket;
    wf_cell cell;
    manifest manifest;
    int32_t jobs[SIM_MAX_PARTS + 1], unfinished;
    int64_t requested_ns, read_bytes;
    int64_t cost_ns, cost_frame; // in the latest frame that it cost anything
    bool in_flight, ever_shown;
} load;

typedef struct asset {
    int32_t users, job;
    bool resident, ever_shown;
} asset;

typedef struct store {
    asset *assets;
    int64_t asset_bytes;
    shelf caches[SIM_MAX_PARTS], pools[SIM_MAX_PARTS], garbage;
    int64_t collected_ns;
} store;

typedef struct actor {
    wf_source id;
    sim_cursor at;
    bool faces;                // the streamer has a use for its direction
    bool switched_on, streams; // they differ past max_sources
} actor;

// The start or the end of an action.
typedef struct cue {
    int64_t at_ns;
    int32_t action;
    bool begins;
} cue;

typedef struct listener {
    wf_listener link;
    wf_vec3 origin; // as it believes it to be
} listener;

typedef enum waiting { PLAYING, BEHIND_SCREEN, STALLED } waiting;

struct sim_run {
    sim_run_def def;
    wf_streamer *streamer;
    const char *error;
    bool ended;

    // Time
    int32_t frame;
    int64_t now_ns, route_ns, period_ns, duration_ns;
    waiting waiting;
    int64_t wait_start_ns;
    bool spawned, gave_up_stalling;

    // The frame so far
    sim_frame_row row;
    int64_t spent_ns[EXPENSES];
    wf_cell costliest;
    int64_t costliest_ns;
    int64_t upkeep_ns; // in the last frame

    // Flow
    actor *actors;
    cue *cues;
    int32_t cue_count, next_cue;
    bool *under_way; // for each action
    bool *layers_on;
    uint64_t stopped; // policy grids
    int32_t interiors;
    const sim_action *cut;
    bool camera_cuts; // in this frame
    wf_origin origin;
    int32_t followed; // the source that the origin follows
    listener *listeners;

    // Content
    ARRAY(load) loads;           // by ticket slot
    ARRAY(wf_ticket) for_assets; // loads whose own jobs are done
    store store;
    int64_t active_steps; // with one for each always-loaded object
    cell_map released_at;

    // Metrics
    eye eye;
    object_judge *objects;
    ground_judge *ground;
    footing footing; // in use with `ground`
    coverage coverage;
    double popped, missing, missing_by_cause[SIM_CAUSES];
    bool judged, unready; // in the last frame
    int64_t held_ns;      // for which the present counts of missing objects have held
    histogram frame_times, load_times;
    ARRAY(viewpoint) path;
    int64_t read_bytes, wasted_bytes, stream_ns, first_screen_ns, screen_ns, stall_ns, degraded_ns,
        unready_ns;
    sim_summary summary;
};

// ---- run.c

void sim_check(sim_run *run, wf_status status);
// `cell` is NULL for an event that has none.
void sim_note(sim_run *run, sim_event_kind kind, const wf_cell *cell, int64_t bytes);
void sim_note_action(sim_run *run, sim_event_kind kind, int32_t action);
// Does main-thread work, and returns how long it took.
int64_t sim_spend(sim_run *run, expense on, int64_t cost_ns);
void sim_begin_wait(sim_run *run, waiting kind);

// ---- sources.c

void sim_sources_create(sim_run *run);
// Moves the sources along their routes, and shifts the origin if that is due.
void sim_sources_move(sim_run *run);
void sim_source_switch(sim_run *run, int32_t index, bool on);

// Where a source is that follows another.
sim_cursor sim_orbiting(const sim_source *source, const sim_cursor *followed, double route_s);

// ---- foresight.c

wf_policy sim_foresight(sim_run *run);

// ---- actions.c

void sim_actions_create(sim_run *run);
void sim_actions_run(sim_run *run);
bool sim_actions_allow(const sim_run *run, wf_cell cell, bool show);

// ---- loads.c

void sim_deliver(sim_run *run);
void sim_perform(sim_run *run, const wf_command *command);
sim_cause sim_cause_of(const sim_run *run, wf_cell cell);

// ---- steps.c

// The main thread's time for some of a load's steps.
int64_t sim_activate(sim_run *run, const load *l, int32_t first, int32_t count);
int64_t sim_deactivate(sim_run *run, const load *l, int32_t first, int32_t count);

// ---- store.c

// A load's shared assets. Each is read by the first load that needs it, and held until the last has gone.
void sim_assets_take(sim_run *run, const load *l);
// Returns the bytes that this freed.
int64_t sim_assets_release(sim_run *run, const load *l);
void sim_assets_show(sim_run *run, const load *l);
// A data layer's always-loaded objects come or go. At the start they are in memory already.
void sim_fixture_switch(sim_run *run, int32_t layer, bool on, bool at_start);
void sim_asset_done(sim_run *run, int32_t index, bool failed);
// The first asset that is not resident, or NULL.
const asset *sim_asset_awaited(const sim_run *run, const load *l);
// A job's owner is a ticket, or else an asset's index, which no ticket is as small as.
static inline bool is_asset_job(uint64_t owner) {
    return owner >> 32 == 0;
}

// Shelves what an unloaded cell leaves behind.
void sim_store_keep(sim_run *run, const load *l);
// Trims the shelves at a frame's end, and all the more if the memory cap needs it.
void sim_store_trim(sim_run *run, int64_t held_bytes);
int64_t sim_store_bytes(const sim_run *run);
void sim_store_free(store *s);

// ---- measure.c

void sim_measure_flip(sim_run *run, wf_cell cell, uint64_t user, bool shows);
void sim_measure_want(sim_run *run, wf_cell cell, uint64_t user, bool on_screen);
// Judges and records the frame.
void sim_measure(sim_run *run, const wf_stats *stats, int64_t stream_ns, int64_t frame_ns);

#endif
