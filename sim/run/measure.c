// Turns a frame into a row of the record, and rows into the summary.
#include "run/state.h"

#include <string.h>

void sim_measure_flip(sim_run *run, wf_cell cell, uint64_t user, bool shows) {
    if (holds_terrain(user) && cell.level == 0) sim_footing_flip(&run->footing, cell, shows);
    if (placed_index(user) >= 0) sim_objects_flip(run->objects, placed_index(user));
    if (holds_surface(user)) sim_ground_flip(run->ground, cell);
}

void sim_measure_want(sim_run *run, wf_cell cell, uint64_t user, bool on_screen) {
    if (cell.level == 0) sim_coverage_want(&run->coverage, cell, placed_index(user), holds_terrain(user));
    if (placed_index(user) >= 0) sim_objects_want(run->objects, placed_index(user), on_screen);
    if (holds_surface(user)) sim_ground_want(run->ground, cell, on_screen);
}

static void popped(void *self, sim_pop_row *row, double px, double count) {
    sim_run *run = self;
    run->popped += count;
    run->summary.worst_pop_px = greater(run->summary.worst_pop_px, px);
    run->row.pop_px = (float)greater(run->row.pop_px, px);
    row->frame = run->frame;
    row->pop_px = (float)px;
    if (run->def.recorder.append) run->def.recorder.append(run->def.recorder.self, SIM_POPS, row);
}

static void late(void *self, wf_cell cell, double count) {
    sim_run *run = self;
    run->missing_by_cause[sim_cause_of(run, cell)] += count;
}

// Adds the counts that have held since they were made.
static void add_missing(const sim_run *run, sim_summary *summary) {
    if (run->missing == 0) return;
    double held_s = (double)run->held_ns / 1e9;
    summary->missing_object_s += run->missing * held_s;
    for (int cause = 0; cause < SIM_CAUSES; cause++)
        summary->missing_by_cause[cause] += run->missing_by_cause[cause] * held_s;
}

static void count_missing(sim_run *run, const witness *w) {
    add_missing(run, &run->summary);
    run->held_ns = 0;
    if (run->missing > 0) memset(run->missing_by_cause, 0, sizeof run->missing_by_cause);
    tally sum = w ? sim_objects_missing(run->objects, w) : (tally){0};
    if (w && run->ground) {
        tally ground = sim_ground_missing(run->ground, w);
        tally_add(&sum, &ground);
    }
    // Voxels are seen only where they are dug into, so all that lack within reach count as one object.
    if (w && run->ground && run->def.terrain->depth_m > 0 && run->footing.readiness.unready) {
        wf_site site = run->footing.lacking;
        late(run, (wf_cell){site.x, site.y, site.z, .grid = (uint16_t)run->def.terrain_grid}, 1);
        tally_add(&sum, &(tally){.missing = 1, .late = 1});
    }
    run->missing = sum.missing;
    run->missing_by_cause[SIM_CAUSE_RANGE] += greater(sum.missing - sum.late, 0);
}

// Nobody sees the open world from behind a screen, in a stall or indoors.
static void judge_view(sim_run *run, int64_t frame_ns) {
    witness seeing = {run, popped, late};
    const witness *w = run->waiting == PLAYING && !run->interiors ? &seeing : NULL;
    sim_eye_move(&run->eye, run->actors[0].at.position, run->actors[0].at.direction);
    sim_objects_settle(run->objects, w);
    if (run->ground) sim_ground_settle(run->ground, w);
    // Terrain pops in parts of a patch, which add up over the frames.
    run->row.pops = (int32_t)lesser((double)(whole(run->popped) - run->summary.pops), INT32_MAX);
    run->summary.pops = whole(run->popped);

    if (w) sim_coverage_look(&run->coverage, &run->eye);
    bool footing_lacks = w && run->ground && sim_footing_unready(&run->footing);
    bool unready = footing_lacks || (w && sim_objects_unready(run->objects));
    // A count is not held across a change that is sure to outdate it.
    bool outdated = !run->judged || unready != run->unready || run->actors[0].at.teleported;
    if (!w || outdated || run->frame % run->def.view.missing_every == 0) count_missing(run, w);
    run->judged = w;
    run->row.unready = run->unready = unready;
    if (w && run->def.floor && run->frame % run->def.view.missing_every == 0)
        APPEND(run->path) = (viewpoint){run->eye.position, run->eye.far_m, run->eye.odometer_m};
    run->row.missing = run->missing;
    run->held_ns += frame_ns;
    if (run->missing > 0 || unready) run->degraded_ns += frame_ns;
    if (unready) run->unready_ns += frame_ns;
}

static double float_spacing(double value) {
    float rounded = (float)value, next;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits++;
    memcpy(&next, &bits, sizeof next);
    return value > 0 ? (double)next - (double)rounded : 0;
}

static void judge_precision(sim_run *run) {
    sim_summary *summary = &run->summary;
    double step_m = 0, error_m = 0, adrift_m = 0;
    for (int32_t i = 0; i < run->def.source_count; i++) {
        wf_vec3 local = minus(run->actors[i].at.position, run->origin.position);
        wf_vec3 steps = {float_spacing(fabs(local.x)), float_spacing(fabs(local.y)),
                         float_spacing(fabs(local.z))};
        step_m = greater(greater(step_m, steps.x), greater(steps.y, steps.z));
        error_m = greater(error_m, length(steps) / 2);
    }
    for (int32_t i = 0; i < run->def.listener_count; i++)
        adrift_m = greater(adrift_m, length(minus(run->listeners[i].origin, run->origin.position)));
    run->row.precision_mm = error_m * 1e3;
    run->row.float_step_mm = (float)(step_m * 1e3);
    run->row.listener_error_m = (float)adrift_m;
    summary->max_precision_mm = greater(summary->max_precision_mm, run->row.precision_mm);
    summary->max_float_step_mm = greater(summary->max_float_step_mm, run->row.float_step_mm);
    summary->max_listener_error_m = greater(summary->max_listener_error_m, adrift_m);
}

static void judge_time(sim_run *run, int64_t stream_ns, int64_t frame_ns) {
    sim_summary *summary = &run->summary;
    sim_frame_row *row = &run->row;
    row->frame_ms = (double)frame_ns / 1e6;
    row->stream_ms = (double)stream_ns / 1e6;
    if (run->waiting == BEHIND_SCREEN) {
        run->screen_ns += frame_ns;
        if (!run->spawned) run->first_screen_ns += frame_ns;
    } else if (run->waiting == STALLED) {
        run->stall_ns += frame_ns;
        row->hitch = run->wait_start_ns == run->now_ns;
        summary->stalls += row->hitch;
    } else {
        row->hitch = frame_ns > ms_to_ns(run->def.view.hitch_ms);
        summary->over_budget_frames += frame_ns > run->period_ns;
        summary->worst_frame_ms = greater(summary->worst_frame_ms, row->frame_ms);
        summary->worst_stream_ms = greater(summary->worst_stream_ms, row->stream_ms);
        run->stream_ns += stream_ns;
        sim_histogram_add(&run->frame_times, frame_ns);
    }
    summary->hitches += row->hitch;
    if (row->hitch) sim_note(run, SIM_EVENT_HITCH, run->costliest_ns ? &run->costliest : NULL, 0);
}

static float spent_ms(const sim_run *run, expense on) {
    return (float)((double)run->spent_ns[on] / 1e6);
}

static void record_row(sim_run *run, const wf_stats *stats) {
    sim_frame_row *row = &run->row;
    row->time_s = (double)run->now_ns / 1e9;
    row->route_s = sim_run_route_s(run);
    row->x = run->eye.position.x;
    row->y = run->eye.position.y;
    row->z = run->eye.position.z;
    row->activate_ms = spent_ms(run, ON_ACTIVATION);
    row->deactivate_ms = spent_ms(run, ON_DEACTIVATION);
    row->load_ms = spent_ms(run, ON_LOADING);
    row->collect_ms = spent_ms(run, ON_COLLECTION);
    row->shift_ms = spent_ms(run, ON_SHIFT);
    row->queued = stats->queued;
    row->in_flight = stats->in_flight;
    row->activating = stats->activating;
    row->active = stats->active;
    row->starved = stats->starved;
    row->outdated = stats->outdated;
    row->store_mb = (float)((double)sim_store_bytes(run) / 1e6);
    row->starved_mb = (float)((double)stats->starved_bytes / 1e6);
    row->origin_x = run->origin.position.x;
    row->origin_y = run->origin.position.y;
    row->origin_z = run->origin.position.z;
    row->origin_source = (int16_t)run->followed;
    row->loading_screen = run->waiting == BEHIND_SCREEN;
    row->stalled = run->waiting == STALLED;
    row->stable = wf_is_stable(run->streamer);
    run->def.recorder.append(run->def.recorder.self, SIM_FRAMES, row);
}

void sim_measure(sim_run *run, const wf_stats *stats, int64_t stream_ns, int64_t frame_ns) {
    sim_summary *summary = &run->summary;
    judge_view(run, frame_ns);
    judge_precision(run);
    judge_time(run, stream_ns, frame_ns);
    int64_t held = stats->held_bytes + run->def.partition->permanent_bytes + sim_store_bytes(run);
    run->row.memory_mb = (double)held / 1e6;
    summary->peak_memory_mb = greater(summary->peak_memory_mb, run->row.memory_mb);
    summary->peak_wanted_mb = greater(summary->peak_wanted_mb, (double)(held + stats->starved_bytes) / 1e6);
    if (stats->outdated > summary->peak_outdated) summary->peak_outdated = stats->outdated;
    summary->loads += run->row.loads;
    summary->unloads += run->row.unloads;
    summary->cancels += run->row.cancels;
    if (run->def.recorder.append) record_row(run, stats);
}

sim_summary sim_run_summary(const sim_run *run) {
    sim_summary summary = run->summary;
    add_missing(run, &summary);
    summary.frames = run->frame;
    summary.duration_s = (double)run->now_ns / 1e9;
    summary.ready_s = (double)run->first_screen_ns / 1e9;
    summary.screen_s = (double)run->screen_ns / 1e9;
    summary.stall_s = (double)run->stall_ns / 1e9;
    summary.degraded_s = (double)run->degraded_ns / 1e9;
    summary.unready_s = (double)run->unready_ns / 1e9;
    summary.read_mb = (double)run->read_bytes / 1e6;
    summary.wasted_mb = (double)run->wasted_bytes / 1e6;
    summary.median_load_ms = (double)sim_histogram_percentile(&run->load_times, 50) / 1e6;
    summary.p99_frame_ms = (double)sim_histogram_percentile(&run->frame_times, 99) / 1e6;
    summary.mean_stream_ms = (double)run->stream_ns / 1e6 / greater((double)run->frame_times.count, 1);
    return summary;
}

double sim_run_floor_mb(const sim_run *run) {
    return sim_floor_bytes(&run->def, &run->eye, run->path.items, run->path.count) / 1e6;
}

double sim_run_near_share(const sim_run *run) {
    return sim_coverage_share(&run->coverage);
}

void sim_run_mark_near(const sim_run *run, bool *by_row) {
    sim_coverage_mark(&run->coverage, by_row);
}
