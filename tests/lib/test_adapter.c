// The adapter, with real worker threads. `make test-lib` also runs this under the thread sanitizer.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "lib/scenes.h"

#include <pthread.h>
#include <sched.h>

enum { WORKERS = 4, FILLERS = 3, QUEUE = 4096 };

typedef struct content {
    wf_cell cell;
    bool active;
} content;

typedef struct task {
    wf_job *job;
    content *content;
    bool fails;
} task;

typedef struct game game;

typedef struct filler {
    game *game;
    int32_t index;
} filler;

struct game {
    host *host; // only for its streamer and its allocator
    wf_adapter *adapter;
    wf_source source;
    filler fillers[FILLERS];
    bool at_once;
    int32_t fail_every, loads, active, unloads;
    int32_t calls[2 * FILLERS], call_count; // the first fillers to be activated and deactivated

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    task queue[QUEUE];
    int32_t queued, taken, discarded, cancelled;
    bool closing;
};

static void finish(game *g, task t) {
    bool cancelled = wf_job_cancelled(t.job);
    if (t.fails)
        free(t.content);
    else
        t.content->active = false;
    pthread_mutex_lock(&g->lock);
    g->discarded += t.fails;
    g->cancelled += cancelled;
    pthread_mutex_unlock(&g->lock);
    wf_job_finish(t.job, t.fails ? WF_FAILED : WF_OK, t.fails ? NULL : t.content, MB);
}

static void *work(void *user) {
    game *g = user;
    for (;;) {
        pthread_mutex_lock(&g->lock);
        while (g->taken == g->queued && !g->closing) pthread_cond_wait(&g->changed, &g->lock);
        task t = g->taken < g->queued ? g->queue[g->taken++ % QUEUE] : (task){0};
        pthread_mutex_unlock(&g->lock);
        if (!t.job) return NULL;
        sched_yield();
        finish(g, t);
    }
}

static void load(void *user, wf_cell cell, wf_job *job) {
    game *g = ((filler *)user)->game;
    g->loads++;
    task t = {job, malloc(sizeof(content)), g->fail_every && g->loads % g->fail_every == 0};
    if (!t.content) abort();
    t.content->cell = cell;
    if (g->at_once) {
        finish(g, t);
        return;
    }
    pthread_mutex_lock(&g->lock);
    bool has_room = g->queued - g->taken < QUEUE;
    if (has_room) g->queue[g->queued++ % QUEUE] = t;
    pthread_cond_signal(&g->changed);
    pthread_mutex_unlock(&g->lock);
    if (!has_room) finish(g, t);
}

static void set_active(const filler *f, wf_cell cell, content *c, bool active) {
    game *g = f->game;
    assert_true(c->active != active && c->cell.x == cell.x && c->cell.y == cell.y);
    c->active = active;
    g->active += active ? 1 : -1;
    if (g->call_count < COUNT_OF(g->calls)) g->calls[g->call_count++] = f->index;
}

static void activate(void *user, wf_cell cell, void *loaded) {
    set_active(user, cell, loaded, true);
}

static void deactivate(void *user, wf_cell cell, void *loaded) {
    set_active(user, cell, loaded, false);
}

static void unload(void *user, wf_cell cell, void *loaded) {
    (void)cell;
    assert_false(((content *)loaded)->active);
    ((filler *)user)->game->unloads++;
    free(loaded);
}

static game *start(wf_grid_def grid) {
    game *g = calloc(1, sizeof *g);
    if (!g) abort();
    pthread_mutex_init(&g->lock, NULL);
    pthread_cond_init(&g->changed, NULL);
    g->host = host_with(grid);
    g->source = add_source(g->host, middle_of(0, 0));
    wf_filler fillers[FILLERS];
    for (int32_t i = 0; i < FILLERS; i++) {
        g->fillers[i] = (filler){g, i};
        fillers[i] = (wf_filler){&g->fillers[i], load, activate, deactivate, unload};
    }
    assert_ok(wf_adapter_create(g->host->s, fillers, FILLERS, &g->adapter));
    return g;
}

static void update(game *g, wf_vec3 position) {
    assert_ok(wf_source_move(g->host->s, g->source, position));
    assert_ok(wf_adapter_update(g->adapter, g->host->now_ns += 1000000000));
    assert_null(wf_validate(g->host->s));
    assert_int_equal(g->active, FILLERS * stats_of(g->host).shown);
}

static void stop(game *g) {
    wf_adapter_destroy(g->adapter);
    assert_true(g->active == 0 && g->loads == g->unloads + g->discarded);
    host_destroy(g->host);
    pthread_cond_destroy(&g->changed);
    pthread_mutex_destroy(&g->lock);
    free(g);
}

static void finish_next(game *g, int32_t count) {
    while (count-- > 0) finish(g, g->queue[g->taken++]);
}

TEST(a_cell_activates_once_every_filler_has_answered) {
    game *g = start(window_of(0));
    update(g, middle_of(0, 0));
    finish_next(g, FILLERS - 1);
    update(g, middle_of(0, 0));
    assert_int_equal(g->active, 0);
    finish_next(g, 1);
    update(g, middle_of(0, 0));
    assert_true(g->active == FILLERS && stats_of(g->host).held_bytes == FILLERS * MB);
    g->at_once = true;
    update(g, middle_of(1, 0));
    assert_true(g->active == FILLERS && g->unloads == FILLERS);
    const int32_t last_in_first_out[] = {0, 1, 2, 2, 1, 0};
    assert_memory_equal(g->calls, last_in_first_out, sizeof g->calls);
    stop(g);
}

TEST(a_cancelled_job_hears_of_it_and_its_content_never_activates) {
    game *g = start(window_of(0));
    update(g, middle_of(0, 0));
    update(g, middle_of(1, 0));
    finish_next(g, FILLERS);
    update(g, middle_of(1, 0));
    assert_true(g->cancelled == FILLERS && g->unloads == FILLERS && g->call_count == 0);
    finish_next(g, FILLERS);
    update(g, middle_of(1, 0));
    assert_true(g->cancelled == FILLERS && g->active == FILLERS);
    stop(g);
}

TEST(one_fillers_failure_unloads_the_others_and_is_retried) {
    game *g = start(window_of(0));
    g->at_once = true;
    g->fail_every = 2;
    update(g, middle_of(0, 0));
    assert_true(g->unloads == FILLERS - 1 && stats_of(g->host).retrying == 1);
    g->fail_every = 0;
    update(g, middle_of(0, 0));
    assert_int_equal(g->active, FILLERS);
    stop(g);
}

TEST(a_load_that_the_adapter_has_no_memory_for_is_retried) {
    game *g = start(window_of(0));
    g->at_once = true;
    g->fail_every = 1;
    update(g, middle_of(0, 0));
    g->fail_every = 0;
    g->host->out_of_memory = true;
    update(g, middle_of(0, 0));
    assert_true(g->loads == FILLERS && stats_of(g->host).retrying == 1);
    g->host->out_of_memory = false;
    update(g, middle_of(0, 0));
    update(g, middle_of(0, 0));
    assert_int_equal(g->active, FILLERS);
    stop(g);
}

TEST(an_adapter_needs_fillers_that_load) {
    host *h = host_create();
    wf_adapter *adapter = NULL;
    assert_int_equal(wf_adapter_create(h->s, &(wf_filler){0}, 1, &adapter), WF_INVALID);
    assert_int_equal(wf_adapter_create(h->s, &(wf_filler){.load = load}, 0, &adapter), WF_INVALID);
    wf_adapter_destroy(adapter);
    host_destroy(h);
}

TEST(workers_finish_and_fail_jobs_while_the_viewer_races_on) {
    wf_grid_def grid = plane_of(100);
    grid.swap = WF_SWAP_REPLACE;
    grid.level_count = 2;
    grid.levels[1].range_m = 200;
    game *g = start(grid);
    g->fail_every = 17;
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) assert_int_equal(pthread_create(&workers[i], NULL, work, g), 0);
    for (int frame = 0; frame < 300; frame++) {
        update(g, middle_of(frame % 50 * 0.7, 0));
        if (frame % 16 == 0) assert_ok(wf_grid_reset(g->host->s, 0));
    }
    g->fail_every = 0;
    do {
        update(g, middle_of(0, 0));
        sched_yield();
    } while (!wf_is_stable(g->host->s));
    assert_true(wf_is_ready(g->host->s, middle_of(0, 0), 100, UINT64_MAX));

    pthread_mutex_lock(&g->lock);
    g->closing = true;
    pthread_cond_broadcast(&g->changed);
    pthread_mutex_unlock(&g->lock);
    for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
    stop(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_activates_once_every_filler_has_answered),
        cmocka_unit_test(a_cancelled_job_hears_of_it_and_its_content_never_activates),
        cmocka_unit_test(one_fillers_failure_unloads_the_others_and_is_retried),
        cmocka_unit_test(a_load_that_the_adapter_has_no_memory_for_is_retried),
        cmocka_unit_test(an_adapter_needs_fillers_that_load),
        cmocka_unit_test(workers_finish_and_fail_jobs_while_the_viewer_races_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
