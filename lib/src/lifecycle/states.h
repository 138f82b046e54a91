// The lifecycle's state, which only files in this folder write, and the moves between states:
// unloaded -> queued -> loading -> loaded -> activating -> active, and back through deactivating.
#ifndef WFI_STATES_H
#define WFI_STATES_H

#include "space/cell_table.h"

// A load, and then what it brought. Its slot is its ticket, and the list that it is in is its state.
typedef struct content {
    slot slot;
    list_link state, flip;
    node *node; // NULL once it is an orphan: parted from its cell, and on its way out
    wf_cell cell;
    uint64_t user;
    int64_t bytes;
    int32_t steps, steps_done;
    bool shown, host_shows; // they differ until the command is taken
    bool outdated, evicted;
} content;

// What the cover rule keeps of a cell.
typedef struct cell_cover {
    list_link link;                // dirty or held
    int64_t hold_start, hold_seen; // the first and latest frames of a warm-up
    int64_t asked_frame[2];        // when the host last allowed or refused hiding, and showing
    bool allowed[2];
    bool visible;
    bool on_dirty_path, decided, split, covered, exposed; // under replace
} cell_cover;

typedef struct cell_state {
    want wanted;
    bool finer_on_screen; // under replace, something below it is wanted on screen
    bool reserved;        // memory is set aside for its load
    int32_t failures, shown_below;
    content *current, *old, *shown; // `old` shows until a reload is active
    list_link waiting;              // queued, starved or retrying
    list_link resident;
    list_link idle; // lingering or cached
    list_link edit; // overtaken, or in line to reload
    int64_t reserved_bytes, starved_bytes, cached_bytes, unwanted_ns, retry_ns;
    cell_cover cover;
    // For the validator: when the cover rule hid it, when it was taken while it showed, and when it was last
    // evicted, reset, starved or brought into being by an edit.
    int64_t hidden_frame, lost_frame, excused_frame;
} cell_state;

_Static_assert(sizeof(cell_state) <= sizeof(uint64_t[LIFECYCLE_WORDS]), "raise LIFECYCLE_WORDS");

static inline cell_state *state_of(const node *n) {
    return (cell_state *)(void *)n->lifecycle;
}

#define STATE_OFFSET(member) (offsetof(node, lifecycle) + offsetof(cell_state, member))
#define STATE_NODE(link, member) LIST_ITEM(LIST_ITEM(link, cell_state, member), node, lifecycle)

// One grid's unwanted cells that stay loaded for a time, the longest unwanted first.
typedef struct linger_queue {
    list cells;
    int64_t linger_ns;
} linger_queue;

typedef struct lifecycle {
    allocator *memory;
    cell_table *table;
    const wf_streamer_def *host;
    int64_t now_ns, frame, next_retry_ns;
    int64_t wanted_frame; // the latest in which what is wanted changed
    int64_t cache_bytes;
    double retry_s, max_retry_s;

    // Cells
    list queued, starved, retrying, cached;
    list resident;           // with content or a reservation
    list overtaken, reloads; // edited: with content still on its way, and queued in order of edit
    linger_queue **lingering;
    int32_t grid_count, grid_capacity;
    list cover_dirty, cover_held;
    bool cover_due;
    cell_list cover_changes;

    // Contents
    pool contents;
    list requested, loading, loaded, activating, forced, active, deactivating;
    list cancelled, evicting, unloading, flips; // they await a command

    int64_t held_bytes, reserved_bytes, starved_bytes, cached_bytes;
    int64_t orphan_bytes; // the part of held_bytes that only awaits deactivation
    int32_t shown, outdated;

    // What is handed on. A reader of a count compares it with the one that it last saw.
    slot_set changes;       // cells whose state may have changed
    int64_t memory_changes; // the times that memory was freed, a size corrected or a want changed
    int64_t activations;    // the contents that have joined `activating`
} lifecycle;

static inline bool is_in(const content *c, const list *state) {
    return c && c->state.owner == state;
}

static inline bool is_loading(const lifecycle *life, const content *c) {
    return is_in(c, &life->requested) || is_in(c, &life->loading);
}

static inline bool is_queued(const lifecycle *life, const node *n) {
    return state_of(n)->waiting.owner == &life->queued;
}

static inline bool is_starved(const lifecycle *life, const node *n) {
    return state_of(n)->waiting.owner == &life->starved;
}

static inline bool is_resident(const node *n) {
    return state_of(n)->resident.owner != NULL;
}

// What evicting the cell would free.
static inline int64_t resident_bytes(const node *n) {
    const cell_state *cell = state_of(n);
    return cell->reserved_bytes + (cell->current ? cell->current->bytes : 0) +
           (cell->old ? cell->old->bytes : 0);
}

// The content that could show.
static inline content *ready_content(const lifecycle *life, const node *n) {
    const cell_state *cell = state_of(n);
    return is_in(cell->current, &life->active) ? cell->current : cell->old;
}

static inline uint32_t lifecycle_take_change(lifecycle *life) {
    return slot_set_pop(&life->changes);
}

void wfi_set_wanted(lifecycle *life, node *n, want wanted, bool finer_on_screen);

// Moves a cell as far towards what is wanted as it can go without the scheduler.
void wfi_reconcile(lifecycle *life, node *n);

// Sets memory aside for a waiting cell.
void wfi_reserve(lifecycle *life, node *n);
// Has a queued cell wait for memory.
void wfi_starve(lifecycle *life, node *n);
// Gives a queued or starved cell a ticket. False if memory ran out.
bool wfi_request(lifecycle *life, node *n);
// As wf_load_done.
wf_status wfi_load_done(lifecycle *life, wf_ticket ticket, wf_status result, int64_t bytes);
// Ends a content's ticket.
void wfi_end_ticket(lifecycle *life, content *c);

// Something that the cover rule reads has changed.
void wfi_dirty_cover(lifecycle *life, node *n);
// Shows the cell's newest active content if it is visible, and nothing otherwise.
void wfi_present(lifecycle *life, node *n);

// Parts a content from its cell and sends it on its way out. An evicted one frees its memory at once.
void wfi_drop(lifecycle *life, content *c, bool evicted);
// Drops all that a cell holds or has reserved.
void wfi_clear(lifecycle *life, node *n, bool evicted);
// Clears a cell for the memory cap's sake. If it is still wanted, it starves.
void wfi_evict(lifecycle *life, node *n);
// Evicts orphans until this much is free. False if it evicted none.
bool wfi_evict_orphans(lifecycle *life, int64_t bytes);

// Ends lingering and back-off that have run out.
void wfi_run_timers(lifecycle *life);
// Drops the longest unwanted cells until the cache fits.
void wfi_trim_cache(lifecycle *life);

#endif
