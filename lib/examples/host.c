// A whole host: a car drives across an endless plane of detail and proxies. It also compiles as C++.
//
//     cc host.c $(pkg-config --cflags --libs wayfar)
#include <stdio.h>
#include <stdlib.h>
#include <wayfar/wayfar.h>

enum { SLOTS = 4, LATENCY_FRAMES = 3, FPS = 60, FRAMES = 120 * FPS };

// A stand-in for an asynchronous file system.
typedef struct disk_read {
    wf_ticket ticket; // null while the slot is free
    int frames_left;
    int64_t bytes;
} disk_read;

typedef struct game {
    disk_read reads[SLOTS];
    int loads, showing, shifts;
} game;

static void check(wf_status status) {
    if (status == WF_OK) return;
    (void)fprintf(stderr, "wayfar: %s\n", wf_status_text(status));
    exit(EXIT_FAILURE);
}

// A real game would look this up in a table made by its build.
static void describe(void *user, wf_cell cell, wf_cell_info *info) {
    (void)user;
    info->bytes = cell.level == 0 ? 4000000 : 500000;
    info->steps = cell.level == 0 ? 200 : 1;
}

static void move_everything(void *user, wf_vec3 shift) {
    (void)shift;
    ((game *)user)->shifts++;
}

static disk_read *read_with(game *g, uint64_t ticket) {
    int slot = 0;
    while (slot < SLOTS - 1 && g->reads[slot].ticket.id != ticket) slot++;
    return &g->reads[slot];
}

// Returns the main thread's time. A real game would read its clock before and after.
static int64_t perform(game *g, const wf_command *command) {
    if (command->kind == WF_LOAD) {
        disk_read read = {command->ticket, LATENCY_FRAMES, command->bytes};
        *read_with(g, 0) = read;
        g->loads++;
    }
    if (command->kind == WF_CANCEL) read_with(g, command->ticket.id)->ticket.id = 0;
    g->showing += (command->kind == WF_SHOW) - (command->kind == WF_HIDE);
    return (int64_t)command->step_count * 20000;
}

int main(void) {
    static game g;
    wf_streamer_def def = wf_default_streamer();
    def.describe = describe;
    def.budget.max_loads = SLOTS;
    def.budget.activate_ms = 2;
    wf_streamer *s = NULL;
    check(wf_create(&def, &s));

    wf_grid_def grid = wf_default_grid();
    grid.levels[0].hysteresis_m = 32;
    grid.levels[1].range_m = 1024;
    grid.level_count = 2;
    check(wf_grid_add(s, &grid, NULL));

    wf_source car;
    wf_source_def streaming = wf_default_source();
    wf_vec3 position = {0, 40, 2};
    check(wf_source_add(s, &streaming, position, &car));

    wf_origin origin;
    wf_listener physics = {move_everything, &g, NULL};
    check(wf_origin_init(&origin, 2048, 1024));
    wf_origin_listen(&origin, &physics);

    for (int frame = 0; frame < FRAMES; frame++) {
        for (disk_read *read = g.reads; read < g.reads + SLOTS; read++) {
            if (!read->ticket.id || --read->frames_left > 0) continue;
            check(wf_load_done(s, read->ticket, WF_OK, read->bytes));
            read->ticket.id = 0;
        }
        position.x += 40.0 / FPS;
        check(wf_origin_follow(&origin, position, NULL));
        check(wf_source_move(s, car, position));
        check(wf_tick(s, frame * INT64_C(1000000000) / FPS));
        for (wf_command command; wf_next(s, &command);) wf_spent(s, perform(&g, &command));
    }

    printf("%d loads, %d cells showing in %.0f MB, %d origin shifts, ready here: %s\n", g.loads, g.showing,
           (double)wf_get_stats(s).held_bytes / 1e6, g.shifts,
           wf_is_ready(s, position, 200, UINT64_MAX) ? "yes" : "no");
    wf_destroy(s);
    return 0;
}
