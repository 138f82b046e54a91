// Small worlds that many tests share. Cells are 100 m wide.
#ifndef TESTS_LIB_SCENES_H
#define TESTS_LIB_SCENES_H

#include "lib/host.h"

wf_grid_def plane_of(double range_m);
// From the middle of a cell, a source wants the (2 x rings + 1)^2 cells around it.
wf_grid_def window_of(int32_t rings);
// Cells (0, 0) to (count - 1, 0) and no others, all within range of a source at x <= 0.
wf_grid_def row_of(int32_t count);
// One parent, wanted within 5 km, and its four children, wanted within 300 m of it.
wf_grid_def family_of(wf_swap swap);

host *host_with(wf_grid_def grid);

// The middle of a cell of level 0.
wf_vec3 middle_of(double x, double y);
wf_source add_source_as(host *h, wf_source_def def, wf_vec3 position);
wf_source add_source(host *h, wf_vec3 position);
// Moves a source, and runs a frame.
void move_to(host *h, wf_source source, wf_vec3 position);

wf_cell detail(int64_t x, int64_t y);
wf_cell proxy(int64_t x, int64_t y);
// What the host knows of a cell; all zero if it has never heard of it.
record seen(const host *h, wf_cell cell);
wf_ticket ticket_of(const host *h, wf_cell cell);
// The cell of the frame's nth command of a kind, from 0. Fails if there is none.
wf_cell nth_of(const host *h, wf_command_kind kind, int32_t n);
wf_stats stats_of(const host *h);

#endif
