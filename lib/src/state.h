// The streamer's state, which its parts share. Each field says which part writes it.
#ifndef WFI_STATE_H
#define WFI_STATE_H

#include "selection/wheel.h"
#include "space/space.h"
#include "support/list.h"
#include "support/memory.h"
#include "wayfar/streamer.h"

typedef struct node node;
typedef struct probe probe;
typedef struct source source;

typedef struct grid {
    wf_grid_def def; // with each level's promotions widened to hold the parents of the level below
    int32_t scales[WF_MAX_LEVELS];
    uint16_t index;
    bool transformed;
    int64_t linger_ns;
    list lingering; // nodes, the longest unwanted first
} grid;

// ---- Selection

// The four thresholds. A cell enters a state inside the first of a pair, and leaves it outside the second.
enum { ENTER_SCREEN, STAY_SCREEN, ENTER_MEMORY, STAY_MEMORY, THRESHOLDS };

typedef struct wish {
    bool memory, screen;
} wish;

// What the sources say of one cell, or of one set of siblings.
typedef struct demand {
    probe *probes;
    int32_t inside[THRESHOLDS]; // how many sources
    wish wish;
} demand;

typedef struct pose {
    wf_vec3 position, direction;
} pose;

// Above low_m, and up to high_m.
typedef struct interval {
    double low_m, high_m;
} interval;

// One source's watch over the cells of one level and promotion.
typedef struct scan {
    slot slot;
    struct scan *next;
    source *source;
    grid *grid;
    probe *root;
    const pose *pose; // in the grid's frame
    pose transformed;
    uint8_t level, promotion; // of the cells that it measures
    bool for_children;        // their distance decides on their children, as under replace
    int32_t scale;
    int32_t leaf_sites; // that a leaf watches: its own, and those of its children if it decides on them
    double range_m, margins_m[THRESHOLDS];
    interval nearest_margins[1 << THRESHOLDS]; // of each set of thresholds: the greatest, and the least
    double reach_m; // no site farther than this holds a cell that is inside a threshold
} scan;

typedef enum probe_role { PROBE_ROOT, PROBE_BRANCH, PROBE_LEAF, PROBE_DEAD } probe_role;

// A test of a source against a site, asleep while its answer cannot change. A branch that is in reach has
// probes for its parts, down to leaves, which measure cells.
struct probe {
    slot slot;
    sleeper sleeper;
    // Most wakes change nothing, and read only these: while the distance to `box` is within `steady`, the
    // probe sleeps again. It is empty where the distance is not one to a box.
    const wf_vec3 *at;
    wf_box box;
    interval steady;
    double slack_m; // how much farther it may sleep
    scan *scan;
    wf_site site;
    double range_m;
    probe_role role;
    uint8_t inside; // a leaf has a bit for each threshold; a branch has 1 while it is open
    probe *first_part, *next_part;
    node *node;
    probe *next_on_node;
};

struct source {
    slot slot;
    list_link link;
    wf_source_def def;
    pose asked, pose; // as the host set it, and as the streamer last looked at it
    wf_vec3 previous, velocity;
    int64_t looked_ns;
    bool teleported, lacks_scans, has_transformed_scans;
    source *viewer; // itself, unless it is a prediction
    double lead_s;
    double sector_sin, rim_m;
    double turn, next_turn; // the scheduler's, for fair sharing
    scan *scans;
    wheel *wheel;
    sleeper *due;
    int32_t live_probes, dead_probes;
};

// ---- Lifecycle

// A load, and then what it brought. Its slot is its ticket, and the list that it is in is its state.
typedef struct content {
    slot slot;
    list_link state, flip;
    node *node; // NULL once it is on its way out
    wf_cell cell;
    uint64_t user;
    int64_t bytes;
    int32_t steps, steps_done;
    bool shown, host_shows; // they differ until the command is taken
    bool outdated, evicted;
} content;

// Lower goes first, field by field.
typedef struct rank {
    int64_t tier;
    double score, distance_m;
} rank;

// The record of a cell. It lives while a probe, a content, a child or its parent's family needs it.
struct node {
    slot slot;
    wf_cell cell;
    grid *grid;
    node *next_in_bucket, *parent, *first_child, *next_sibling, **link_from;
    wf_cell_info info;
    list_link known, loose;

    // Selection
    demand own, family;
    wish below; // the family's wish, or that of any family under it
    double range_m;
    bool has_range, has_family; // the policies have been asked; every existing child has a node
    list_link touched, unranged;

    // Lifecycle
    wish wanted;
    content *current, *old, *shown; // `old` shows until a reload is active
    list_link waiting;              // queued, starved or retrying
    list_link idle;                 // lingering or cached
    list_link resident;
    list_link edit; // overtaken, or in line to reload
    int64_t reserved_bytes, starved_bytes, cached_bytes, unwanted_ns, retry_ns;
    int32_t failures;
    bool reserved;

    // Cover
    list_link cover;
    int32_t shown_below;
    int64_t hold_start, hold_seen;
    int64_t asked_frame[2]; // when the host last allowed or refused hiding, and showing
    bool allowed[2];
    bool visible, on_dirty_path, split, covered, exposed;

    // Scheduler
    rank keep, keep_below;
    int64_t backlog_number;

    // For the validator: when the cover rule hid it, when it was taken while it showed, and when it was last
    // evicted, reset or starved.
    int64_t hidden_frame, lost_frame, excused_frame;
};

// ---- Scheduler

typedef struct entry {
    rank rank;
    node *node;
    source *source;
} entry;

// Room for every node, so that filling one cannot fail.
typedef struct order {
    entry *entries;
    int32_t count, capacity;
    bool built; // in this frame
} order;

typedef struct backlog {
    int64_t number;  // from 1; its cells have the same
    rank best;       // when it was set aside
    double travel_m; // of all sources since then
} backlog;

typedef struct step_budget {
    int64_t limit_ns, spent_ns;
    int64_t batch_start_ns; // what was spent when the latest batch began
    int64_t steps;
    int32_t batch_left;
} step_budget;

// What starts afresh at each tick.
typedef struct frame_use {
    step_budget activation, deactivation;
    step_budget *charged; // by the last command
    int32_t starts, completions;
    bool changed;
} frame_use;

struct wf_streamer {
    heap heap;
    wf_streamer_def def;
    int64_t now_ns, frame, tests;
    frame_use use, fresh_use;

    grid **grids;
    int32_t grid_count, grid_capacity;

    pool nodes;
    node **buckets;
    int32_t bucket_count;
    list known, loose;

    pool sources, scans, probes;
    int64_t watched_sites;
    list host_sources, predictions;
    list touched, unranged;

    wf_policy policies[WF_MAX_POLICIES];
    int32_t policy_count;
    wf_candidate *candidates;
    wf_prediction *predicted;
    wf_viewer *viewers;
    int32_t viewer_capacity;

    pool contents;
    list queued, starved, retrying, cached, resident;                          // nodes
    list requested, loading, loaded, activating, forced, active, deactivating; // contents
    list cancelled, expelled, unloading, flips; // contents that await a command
    list overtaken, reloads; // edited nodes: with content still on its way, and queued in order of edit
    int64_t held_bytes, reserved_bytes, starved_bytes, cached_bytes, external_bytes, next_retry_ns;
    int32_t shown, outdated;

    list cover_dirty, cover_held;
    bool cover_due;

    order load_order, activation_order, victims, scratch;
    backlog backlog;
    bool load_order_is_whole; // it does not leave the backlog out
    int64_t cap_bytes, cache_bytes;
    bool reloaded_last;   // the latest request was a reload
    bool room_may_differ; // the starved deserve another look
    double unranked_travel_m, narrowest_m, turn;
};

static inline bool has_siblings(const node *n) {
    return n->parent && n->grid->def.swap == WF_SWAP_REPLACE;
}

static inline wf_site node_site(const node *n) {
    return (wf_site){n->cell.x, n->cell.y, n->cell.z, n->grid->scales[n->cell.level] + n->cell.promotion};
}

static inline bool streams(const source *from, const grid *g) {
    return from->def.enabled && from->def.groups >> g->def.group & 1;
}

static inline bool is_in(const content *c, const list *state) {
    return c && c->state.owner == state;
}

#define EACH_CHILD(child, n) for (node *child = (n)->first_child; child; child = child->next_sibling)

#endif
