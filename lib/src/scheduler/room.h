// The memory cap: who gets room, and who is evicted for it.
#ifndef WFI_ROOM_H
#define WFI_ROOM_H

#include "state.h"

static inline int64_t bytes_over_cap(const wf_streamer *s) {
    return s->held_bytes + s->reserved_bytes + s->external_bytes - s->cap_bytes;
}

// Reserves memory for a cell and for the siblings that it swaps with, evicting what ranks lower. If that
// would not be enough it evicts nothing, starves them, and returns false.
bool wfi_make_room(wf_streamer *s, node *n);

// Evicts until the cap holds. False if there was nothing to evict.
bool wfi_evict_excess(wf_streamer *s);

#endif
