// The frame loop.
#include "run/state.h"

// Keeps simulated time and frame numbers far from overflow.
static const int64_t longest_run_ns = INT64_C(1000000000000000000);
enum { MAX_FRAMES = 2000000000 };
// A wait this long, in both frames and time, has loads that will never end.
enum { ENDLESS_WAIT_FRAMES = 500000, ENDLESS_WAIT_S = 3600 };

void sim_check(sim_run *run, wf_status status) {
    if (status != WF_OK && !run->error) run->error = wf_status_text(status);
}

static void note(sim_run *run, sim_event_row row) {
    row.frame = run->frame;
    run->def.recorder.append(run->def.recorder.self, SIM_EVENTS, &row);
}

void sim_note(sim_run *run, sim_event_kind kind, const wf_cell *cell, int64_t bytes) {
    if (!run->def.recorder.append) return;
    if (cell)
        note(run, (sim_event_row){
                      .kind = (sim_event_code)kind, SIM_CELL_FIELDS(*cell), .bytes = bytes, .action = -1});
    else
        note(run, (sim_event_row){.kind = (sim_event_code)kind, .grid = -1, .bytes = bytes, .action = -1});
}

void sim_note_action(sim_run *run, sim_event_kind kind, int32_t action) {
    if (run->def.recorder.append)
        note(run, (sim_event_row){.kind = (sim_event_code)kind, .grid = -1, .action = action});
}

int64_t sim_spend(sim_run *run, expense on, int64_t cost_ns) {
    if (cost_ns == 0) return 0;
    int64_t spent_ns = run->def.platform.spend(run->def.platform.self, cost_ns);
    run->spent_ns[on] += spent_ns;
    if (run->spent_ns[on] > longest_run_ns) run->spent_ns[on] = longest_run_ns;
    return spent_ns;
}

static void describe(void *user, wf_cell cell, wf_cell_info *info) {
    sim_describe(&((const sim_run *)user)->def, cell, info);
}

static bool allow(void *user, wf_cell cell, uint64_t cell_user, bool show) {
    (void)cell_user;
    return sim_actions_allow(user, cell, show);
}

static void wanted(void *user, wf_cell cell, uint64_t cell_user, bool in_memory, bool on_screen) {
    sim_note(user, on_screen ? SIM_EVENT_WANT : in_memory ? SIM_EVENT_PRELOAD : SIM_EVENT_UNWANT, &cell, 0);
    sim_measure_want(user, cell, cell_user, on_screen);
}

static void create_streamer(sim_run *run) {
    const sim_run_def *def = &run->def;
    wf_streamer_def host = wf_default_streamer();
    host.budget = def->budget;
    host.user = run;
    host.describe = describe;
    host.wanted = wanted;
    int32_t grid_count = open_grid_count(def);
    for (int32_t i = 0; i < def->action_count; i++) {
        if (def->actions[i].deed == SIM_DO_VETO) host.allow = allow;
        if (def->actions[i].deed == SIM_DO_INTERIOR) grid_count = open_grid_count(def) + i + 1;
    }
    sim_check(run, wf_create(&host, &run->streamer));
    if (run->error) return;
    for (int32_t i = 0; i < def->policy_count; i++)
        sim_check(run, wf_add_policy(run->streamer, &def->policies[i]));
    wf_policy foresight = sim_foresight(run);
    if (def->foresight_s > 0) sim_check(run, wf_add_policy(run->streamer, &foresight));
    for (int32_t i = 0; i < grid_count; i++) {
        wf_grid_def grid = sim_streamer_grid(def, i);
        sim_check(run, wf_grid_add(run->streamer, &grid, NULL));
    }
    sim_check(run, wf_set_external_bytes(run->streamer, def->partition->permanent_bytes));
    sim_sources_create(run);
}

sim_run *sim_run_create(const sim_run_def *def) {
    sim_run *run = NEW(sim_run, 1);
    run->def = *def;
    run->period_ns = s_to_ns(1 / def->fps);
    run->duration_ns = s_to_ns(def->duration_s);
    run->store.assets = NEW(asset, def->partition->asset_count);
    run->eye = sim_eye_create(&def->view, def->terrain ? def->terrain->planet_radius_m : 0);
    run->objects = sim_objects_create(def->partition, def->grids, &run->eye);
    const wf_grid_def *terrain_grid = &def->grids[def->terrain_grid].def;
    run->coverage = sim_coverage_create(def->partition, def->terrain, &terrain_grid->space);
    if (def->terrain) {
        run->ground = sim_ground_create(def->terrain, terrain_grid, def->terrain_grid, &run->eye);
        run->footing = sim_footing_create(def->terrain, &terrain_grid->space, &run->eye);
    }
    create_streamer(run);
    if (!run->error) sim_actions_create(run);
    if (def->start == SIM_START_READY) sim_begin_wait(run, BEHIND_SCREEN);
    return run;
}

void sim_run_destroy(sim_run *run) {
    run->def.platform.destroy(run->def.platform.self);
    wf_destroy(run->streamer);
    sim_objects_destroy(run->objects);
    if (run->ground) sim_ground_destroy(run->ground);
    sim_footing_free(&run->footing);
    sim_coverage_free(&run->coverage);
    sim_store_free(&run->store);
    sim_map_free(&run->released_at);
    sim_histogram_free(&run->frame_times);
    sim_histogram_free(&run->load_times);
    void *owned[] = {run->actors,           run->cues,       run->under_way,
                     run->layers_on,        run->listeners,  run->loads.items,
                     run->for_assets.items, run->path.items, run};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++) free(owned[i]);
}

void sim_begin_wait(sim_run *run, waiting kind) {
    if (run->waiting == kind) return;
    run->waiting = kind;
    run->wait_start_ns = run->now_ns;
}

// Routes stand still during a wait, and the frame after it has the same route time.
static void go_on_waiting(sim_run *run) {
    bool settled = wf_is_settled(run->streamer);
    int64_t waited_ns = run->now_ns - run->wait_start_ns;
    if (waited_ns / run->period_ns > ENDLESS_WAIT_FRAMES && waited_ns > s_to_ns(ENDLESS_WAIT_S))
        run->error =
            "wait_limit_s: a loading screen or a stall has lasted for hours, as its loads fail or never end; "
            "expected a limit that ends it";
    if (!settled && waited_ns < s_to_ns(run->def.wait_limit_s)) return;
    if (!settled) {
        run->summary.timeouts++;
        // Or cells that never come would stall every frame from here on.
        run->gave_up_stalling = true;
        sim_note(run, SIM_EVENT_TIMEOUT, NULL, 0);
    }
    if (run->waiting == BEHIND_SCREEN) sim_note(run, SIM_EVENT_WORLD_READY, NULL, 0);
    run->waiting = PLAYING;
}

static void go_on_playing(sim_run *run, int64_t frame_ns) {
    run->route_ns += frame_ns;
    run->ended = run->route_ns > run->duration_ns;
    if (!wf_should_block(run->streamer))
        run->gave_up_stalling = false;
    else if (!run->gave_up_stalling)
        sim_begin_wait(run, STALLED);
}

// As a game would: from what the frame has cost so far, and what its cells cost in the last one.
static void budget_spare_time(sim_run *run) {
    wf_budget budget = run->def.budget;
    double spare_ns =
        run->def.frame_share * (double)run->period_ns - (double)(run->spent_ns[ON_SHIFT] + run->upkeep_ns);
    budget.activate_ms = lesser(budget.activate_ms, greater(spare_ns / 1e6 - run->def.base_ms, 0));
    sim_check(run, wf_set_budget(run->streamer, &budget));
}

static void play_frame(sim_run *run) {
    const sim_platform *platform = &run->def.platform;
    run->row = (sim_frame_row){0};
    run->costliest_ns = 0;
    for (int on = 0; on < EXPENSES; on++) run->spent_ns[on] = 0;

    sim_deliver(run);
    sim_actions_run(run);
    sim_sources_move(run);
    if (!run->spawned && run->waiting == PLAYING) sim_note(run, SIM_EVENT_SPAWN, NULL, 0);
    run->spawned |= run->waiting == PLAYING;

    if (run->def.frame_share != INFINITY) budget_spare_time(run);
    sim_check(run, wf_tick(run->streamer, run->now_ns));
    if (run->error) return;
    for (wf_command command; wf_next(run->streamer, &command);) sim_perform(run, &command);
    if (run->def.validate && !run->error) run->error = wf_validate(run->streamer);

    wf_stats stats = wf_get_stats(run->streamer);
    sim_store_trim(run, stats.held_bytes);
    run->upkeep_ns = sim_spend(run, ON_UPKEEP, stats.active * ms_to_ns(run->def.main.active_cell_ms));
    int64_t stream_ns = 0;
    for (int on = 0; on < EXPENSES; on++) stream_ns += run->spent_ns[on];
    int64_t busy_ns = ms_to_ns(run->def.base_ms) + stream_ns;
    platform->end_frame(platform->self, busy_ns > run->period_ns ? busy_ns : run->period_ns);
    int64_t frame_ns = platform->now(platform->self) - run->now_ns;
    sim_measure(run, &stats, stream_ns, frame_ns);

    run->now_ns += frame_ns;
    if (run->waiting == PLAYING)
        go_on_playing(run, frame_ns);
    else
        go_on_waiting(run);
    if (++run->frame == MAX_FRAMES || run->now_ns > longest_run_ns) run->error = "the run is too long";
}

bool sim_run_step(sim_run *run, int32_t frames) {
    for (int32_t i = 0; i < frames && !run->ended && !run->error; i++) play_frame(run);
    return !run->ended && !run->error;
}

const char *sim_run_error(const sim_run *run) {
    return run->error;
}

double sim_run_route_s(const sim_run *run) {
    return (double)run->route_ns / 1e9;
}
