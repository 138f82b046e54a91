// The cost of a whole core frame, against a tight rescan of the same cells.
#include "bench/stopwatch.h"

#include "wayfar/streamer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 20000, REPEATS = 7, MOST_SOURCES = 64, MOST_CELLS = 1 << 15, LEVELS = 5 };
static const double cell_m = 128, margin_m = 32, step_m = 30.0 / 60;

typedef struct setting {
    bool quadtree, still;
    int32_t cells, sources;
} setting;

// A resident cell as other streamers keep it. Under a quadtree the box is its parent's.
typedef struct plain_cell {
    double low_x, low_y, high_x, high_y, range_m;
    uint8_t state;
} plain_cell;

typedef struct host {
    wf_streamer *streamer;
    wf_grid_def grid;
    wf_source sources[MOST_SOURCES];
    wf_ticket loading[MOST_SOURCES * MOST_CELLS / 8];
    int32_t loading_count;
    int64_t frame, allocations;
    plain_cell cells[MOST_CELLS]; // those of the first frame
    int32_t cell_count;
} host;

typedef struct timing {
    double mean_ns, tail_ns, rescan_ns;
    int32_t cells;
    int64_t allocations;
} timing;

static void *counted(void *user, size_t bytes) {
    ((host *)user)->allocations++;
    return malloc(bytes);
}

static wf_vec3 place(int32_t source, int64_t steps) {
    double along_m = (double)steps * step_m;
    return (wf_vec3){1e5 * source + 40 + along_m * 0.96, 25 + along_m * 0.28, 2};
}

static void keep_for_rescan(host *h, wf_cell cell) {
    bool by_parent = cell.level + 1 < h->grid.level_count;
    wf_site site = wf_cell_site(&h->grid, by_parent ? wf_cell_parent(&h->grid, cell) : cell);
    wf_vec3 low = wf_site_point(&h->grid.space, site, 0, 0), high = wf_site_point(&h->grid.space, site, 1, 1);
    h->cells[h->cell_count++] =
        (plain_cell){low.x, low.y, high.x, high.y, h->grid.levels[cell.level].range_m, 0};
}

static void play_frame(host *h, const setting *how) {
    wf_streamer *s = h->streamer;
    for (int32_t i = 0; i < how->sources; i++)
        wf_source_move(s, h->sources[i], place(i, how->still ? 0 : h->frame));
    for (int32_t i = 0; i < h->loading_count; i++) wf_load_done(s, h->loading[i], WF_OK, 0);
    h->loading_count = 0;
    wf_tick(s, h->frame * 16666667);
    for (wf_command command; wf_next(s, &command); wf_spent(s, 0)) {
        if (command.kind != WF_LOAD) continue;
        h->loading[h->loading_count++] = command.ticket;
        if (h->frame == 0 && h->cell_count < MOST_CELLS) keep_for_rescan(h, command.cell);
    }
    h->frame++;
}

static host *start(const setting *how, double range_m) {
    host *h = calloc(1, sizeof(host));
    wf_streamer_def def = wf_default_streamer();
    def.allocator.allocate = counted;
    def.allocator.user = h;
    if (!h || wf_create(&def, &h->streamer) != WF_OK) abort();
    h->grid = wf_default_grid();
    h->grid.space.cell_size_m = cell_m;
    h->grid.swap = how->quadtree ? WF_SWAP_REPLACE : WF_SWAP_OVERLAY;
    h->grid.level_count = how->quadtree ? LEVELS : 1;
    for (int32_t i = 0; i < h->grid.level_count; i++)
        h->grid.levels[i] = (wf_level_def){2, ldexp(range_m, i), margin_m, margin_m, 0, 1};
    wf_grid_add(h->streamer, &h->grid, NULL);
    wf_source_def source = wf_default_source();
    for (int32_t i = 0; i < how->sources; i++)
        wf_source_add(h->streamer, &source, place(i, 0), &h->sources[i]);
    play_frame(h, how);
    return h;
}

static void stop(host *h) {
    wf_destroy(h->streamer);
    free(h);
}

// The least range at which one source has that many cells.
static double range_for(setting how) {
    how.sources = 1;
    double low_m = 0, high_m = cell_m * sqrt(how.cells / (how.quadtree ? 3.0 * LEVELS : 3));
    while (high_m - low_m > 1) {
        host *h = start(&how, (low_m + high_m) / 2);
        *(h->cell_count < how.cells ? &low_m : &high_m) = (low_m + high_m) / 2;
        stop(h);
    }
    return high_m;
}

static inline double gap(double low, double high, double at) {
    double above = at > low ? at : low;
    return at - (above < high ? above : high);
}

// It only tests the bands of cells that are resident: it finds no new cell, orders nothing and issues
// nothing.
__attribute__((noinline)) static int32_t rescan(plain_cell *cells, int32_t count, wf_vec3 at) {
    int32_t changes = 0;
    for (plain_cell *c = cells; c < cells + count; c++) {
        double x = gap(c->low_x, c->high_x, at.x), y = gap(c->low_y, c->high_y, at.y);
        double screen_m = c->range_m + (c->state & 1) * margin_m,
               memory_m = c->range_m + margin_m + (c->state >> 1) * margin_m;
        uint8_t state =
            (uint8_t)((x * x + y * y <= screen_m * screen_m) | (x * x + y * y <= memory_m * memory_m) << 1);
        changes += state != c->state;
        c->state = state;
    }
    return changes;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Every repeat does the same work, so the least of each frame's times is free of the machine's other load.
static timing measure(setting how) {
    static double frame_ns[FRAMES];
    double range_m = range_for(how);
    int32_t frames = how.sources > 1 ? FRAMES / 10 : FRAMES;
    timing best = {INFINITY, 0, INFINITY, 0, 0};
    for (int repeat = 0; repeat < 2 * REPEATS; repeat++) {
        host *h = start(&how, range_m);
        while (h->frame < 600) play_frame(h, &how);
        int64_t allocations = h->allocations;
        double started_ns = now_ns();
        for (int32_t i = 0; i < frames; i++) {
            double before_ns = repeat % 2 ? now_ns() : 0;
            play_frame(h, &how);
            if (repeat % 2) frame_ns[i] = fmin(now_ns() - before_ns, repeat > 1 ? frame_ns[i] : INFINITY);
        }
        best.mean_ns = fmin(best.mean_ns, (now_ns() - started_ns) / frames);
        best.allocations = h->allocations - allocations;
        best.cells = h->cell_count;
        started_ns = now_ns();
        int32_t changes = 0;
        for (int32_t i = 0; i < 200; i++) changes += rescan(h->cells, h->cell_count, place(0, i));
        best.rescan_ns = fmin(best.rescan_ns, (now_ns() - started_ns) / 200);
        if (changes < h->cell_count / how.sources / 2)
            abort(); // it must find the first source's cells wanted
        stop(h);
    }
    qsort(frame_ns, (size_t)frames, sizeof(double), compare);
    best.tail_ns = frame_ns[frames - frames / 1000 - 1];
    return best;
}

static void report(const char *what, double ratio, bool at_least, double target) {
    printf("%-72s %9.2f  %s %-6g %s\n", what, ratio, at_least ? ">=" : "<=", target,
           (at_least ? ratio >= target : ratio <= target) ? "met" : "MISSED");
}

int main(void) {
    char what[128];
    for (int i = 0; i < 4; i++) {
        timing t = measure((setting){.quadtree = i / 2, .cells = i % 2 ? 20000 : 2000, .sources = 1});
        (void)snprintf(what, sizeof what, "%s, %d cells: rescan (%.2f ns a cell) over frame (%.0f ns)",
                       i / 2 ? "Quadtree" : "Grid", t.cells, t.rescan_ns / t.cells, t.mean_ns);
        report(what, t.rescan_ns / t.mean_ns, true, i % 2 ? 50 : 20);
        report("  rescan over the 99.9th percentile frame", t.rescan_ns / t.tail_ns, true, 1);
    }
    timing few = measure((setting){.still = true, .cells = 200, .sources = 1}),
           many = measure((setting){.still = true, .cells = 20000, .sources = 1});
    report("A still viewer: 20,000 cells over 200", many.mean_ns / few.mean_ns, false, 1.5);
    report("  allocations", (double)many.allocations, false, 0);
    timing one = measure((setting){.cells = 200, .sources = 1}),
           crowd = measure((setting){.cells = 200, .sources = MOST_SOURCES});
    report("64 sources over one, with 200 cells each", crowd.mean_ns / one.mean_ns, false, 100);
    return 0;
}
