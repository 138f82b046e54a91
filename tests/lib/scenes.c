#include "lib/scenes.h"

wf_grid_def plane_of(double range_m) {
    wf_grid_def grid = wf_default_grid();
    grid.space.cell_size_m = 100;
    grid.levels[0].range_m = range_m;
    return grid;
}

wf_grid_def window_of(int32_t rings) {
    wf_grid_def grid = plane_of(100.0 * rings);
    grid.distance = WF_DISTANCE_RING;
    return grid;
}

wf_grid_def row_of(int32_t count) {
    wf_grid_def grid = plane_of(100.0 * count + 1000);
    grid.bounds = (wf_box){{1, 1, 0}, {100.0 * count - 1, 99, 0}};
    return grid;
}

wf_grid_def family_of(wf_swap swap) {
    wf_grid_def grid = plane_of(300);
    grid.swap = swap;
    grid.bounds = (wf_box){{1, 1, 0}, {199, 199, 0}};
    grid.level_count = 2;
    grid.levels[1].range_m = 5000;
    grid.levels[1].error_m = 2;
    return grid;
}

host *host_with(wf_grid_def grid) {
    host *h = host_create();
    assert_ok(host_add_grid(h, &grid));
    return h;
}

wf_vec3 middle_of(double x, double y) {
    return (wf_vec3){100 * x + 50, 100 * y + 50, 0};
}

wf_source add_source_as(host *h, wf_source_def def, wf_vec3 position) {
    wf_source source = {0};
    assert_ok(wf_source_add(h->s, &def, position, &source));
    return source;
}

wf_source add_source(host *h, wf_vec3 position) {
    return add_source_as(h, wf_default_source(), position);
}

void move_to(host *h, wf_source source, wf_vec3 position) {
    assert_ok(wf_source_move(h->s, source, position));
    host_run(h, 1);
}

wf_cell detail(int64_t x, int64_t y) {
    return (wf_cell){.x = x, .y = y};
}

wf_cell proxy(int64_t x, int64_t y) {
    return (wf_cell){.x = x, .y = y, .level = 1};
}

record seen(const host *h, wf_cell cell) {
    const record *r = ledger_find(&h->cells, cell);
    return r ? *r : (record){0};
}

wf_ticket ticket_of(const host *h, wf_cell cell) {
    wf_ticket ticket;
    (void)wf_why(h->s, cell, &ticket);
    return ticket;
}

wf_cell nth_of(const host *h, wf_command_kind kind, int32_t n) {
    for (int32_t i = 0; i < h->logged; i++)
        if (h->log[i].kind == kind && n-- == 0) return h->log[i].cell;
    host_require(h, false, "the frame had no such command");
    return (wf_cell){0};
}

wf_stats stats_of(const host *h) {
    return wf_get_stats(h->s);
}
