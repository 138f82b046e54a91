// The table of known cells, and the tree that their parents make.
#ifndef WFI_CELLS_H
#define WFI_CELLS_H

#include "state.h"

node *wfi_cell_find(const wf_streamer *s, wf_cell cell);

// After this, `count` cells of the grid can be added with their ancestors, and every order can hold them.
bool wfi_cells_reserve(wf_streamer *s, const grid *g, int32_t count);

// Finds or adds a cell. One that does not exist is added only if `even_if_empty`, or as an ancestor.
node *wfi_cell_get(wf_streamer *s, grid *g, wf_cell cell, bool even_if_empty);

// Asks the host, and makes the answer safe to use.
wf_cell_info wfi_cell_describe(const wf_streamer *s, const grid *g, wf_cell cell);

// Notes that a node may no longer be needed. It stays valid until the next wfi_cells_sweep.
static inline void cell_loosen(wf_streamer *s, node *n) {
    list_move(&s->loose, &n->loose);
}

void wfi_cells_sweep(wf_streamer *s);

// Sizes past this are cut off, so that no sum can overflow.
#define MAX_CELL_BYTES (INT64_C(1) << 40)

#endif
