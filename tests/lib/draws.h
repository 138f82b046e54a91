// Random settings for the swarm. Worlds are a few cells across, so that a seed is cheap.
#ifndef TESTS_LIB_DRAWS_H
#define TESTS_LIB_DRAWS_H

#include "lib/dice.h"
#include "wayfar/streamer.h"

// The narrowest cell is about this wide.
#define DRAWN_CELL_M 16.0

// `timeless` leaves out linger and warm-up.
wf_grid_def draw_grid(dice *d, bool timeless);
wf_source_def draw_source(dice *d);
wf_budget draw_budget(dice *d);

#endif
