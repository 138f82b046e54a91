// When storage is far behind, most of the queue is nowhere near its turn. That part is set aside as a
// backlog, and ranked again only once travel or progress could have brought it to the front. The order is the
// same.
#ifndef WFI_BACKLOG_H
#define WFI_BACKLOG_H

#include "state.h"

// The backlog is the start of the queue.
static inline bool is_backlog(const wf_streamer *s, const node *n) {
    return n->backlog_number == s->backlog.number && n->waiting.owner == &s->queued;
}

// For when anything but travel changes a cell's rank.
static inline void backlog_leave(wf_streamer *s, node *n) {
    if (is_backlog(s, n)) {
        list_remove(&n->waiting);
        list_move(&s->queued, &n->waiting);
    }
    n->backlog_number = 0;
}

static inline void backlog_end(wf_streamer *s) {
    s->backlog.number++;
}

// Hooks, turns and starving can change an order in ways that travel does not bound.
bool wfi_backlog_is_possible(const wf_streamer *s);

// Sets aside all but the front of a heap of the whole queue, if it is long.
void wfi_backlog_start(wf_streamer *s, const order *whole);

// Whether a rank is sure to be ahead of all the backlog.
bool wfi_is_ahead_of_backlog(const wf_streamer *s, const rank *r);

#endif
