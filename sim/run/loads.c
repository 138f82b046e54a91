// The host: performs the core's commands on the platform, and reports finished loads back.
#include "run/state.h"

static const int64_t reload_window_ns = INT64_C(10000000000);

static load *load_of(const sim_run *run, uint64_t ticket) {
    return &run->loads.items[(uint32_t)ticket];
}

static void cancel_jobs(sim_run *run, load *l) {
    for (int32_t i = 0; i <= CONTENT_JOB; i++)
        if (l->jobs[i] != NO_JOB) run->def.platform.cancel(run->def.platform.self, l->jobs[i]);
    l->in_flight = false;
    sim_assets_release(run, l);
}

static void fail(sim_run *run, load *l) {
    cancel_jobs(run, l);
    run->summary.failures++;
    sim_note(run, SIM_EVENT_FAIL, &l->cell, l->manifest.bytes);
    sim_check(run, wf_load_done(run->streamer, l->ticket, WF_FAILED, 0));
}

// For a load whose own jobs are done. False while it must wait for an asset.
static bool finish(sim_run *run, load *l) {
    const asset *awaited = sim_asset_awaited(run, l);
    if (awaited && awaited->job != NO_JOB) return false;
    if (awaited) {
        fail(run, l);
        return true;
    }
    l->in_flight = false;
    run->read_bytes += l->read_bytes;
    sim_histogram_add(&run->load_times, run->now_ns - l->requested_ns);
    sim_note(run, SIM_EVENT_LOADED, &l->cell, l->manifest.bytes);
    sim_check(run, wf_load_done(run->streamer, l->ticket, WF_OK, l->manifest.bytes));
    return true;
}

static void job_done(sim_run *run, const sim_result *result) {
    load *l = load_of(run, result->owner);
    for (int32_t i = 0; i <= CONTENT_JOB; i++)
        if (l->jobs[i] == result->handle) l->jobs[i] = NO_JOB;
    if (result->failed)
        fail(run, l);
    else if (--l->unfinished == 0 && !finish(run, l))
        APPEND(run->for_assets) = l->ticket;
}

void sim_deliver(sim_run *run) {
    bool assets_came = false;
    for (sim_result result; run->def.platform.poll(run->def.platform.self, &result);) {
        assets_came |= is_asset_job(result.owner);
        if (is_asset_job(result.owner))
            sim_asset_done(run, (int32_t)result.owner, result.failed);
        else
            job_done(run, &result);
    }
    if (!assets_came) return;
    int32_t kept = 0;
    for (int32_t i = 0; i < run->for_assets.count; i++) {
        wf_ticket ticket = run->for_assets.items[i];
        load *l = load_of(run, ticket.id);
        if (l->ticket.id == ticket.id && l->in_flight && !finish(run, l))
            run->for_assets.items[kept++] = ticket;
    }
    run->for_assets.count = kept;
}

static void charge(sim_run *run, load *l, expense on, int64_t cost_ns) {
    int64_t spent_ns = sim_spend(run, on, cost_ns);
    wf_spent(run->streamer, spent_ns);
    l->cost_ns = (l->cost_frame == run->frame ? l->cost_ns : 0) + spent_ns;
    l->cost_frame = run->frame;
    if (l->cost_ns <= run->costliest_ns) return;
    run->costliest_ns = l->cost_ns;
    run->costliest = l->cell;
}

static void start_job(sim_run *run, load *l, int32_t index, const sim_loading *how, int64_t bytes,
                      int32_t objects) {
    l->read_bytes += bytes;
    charge(run, l, ON_LOADING, ms_to_ns(how->load_ms));
    if (how->main_thread) return;
    l->jobs[index] = run->def.platform.submit(run->def.platform.self,
                                              &(sim_job){l->ticket.id, l->cell, bytes, objects, how->stages});
    l->unfinished++;
}

static void start(sim_run *run, const wf_command *command) {
    RESERVE(run->loads, (int32_t)(uint32_t)command->ticket.id + 1);
    load *l = load_of(run, command->ticket.id);
    *l = (load){.ticket = command->ticket,
                .cell = command->cell,
                .manifest = sim_manifest(&run->def, command->cell),
                .requested_ns = run->now_ns,
                .in_flight = true};
    for (int32_t i = 0; i <= CONTENT_JOB; i++) l->jobs[i] = NO_JOB;
    run->row.loads++;
    run->summary.reloads +=
        sim_map_get(&run->released_at, l->cell, INT64_MIN) >= run->now_ns - reload_window_ns;
    sim_note(run, SIM_EVENT_LOAD, &l->cell, command->bytes);

    const manifest *m = &l->manifest;
    sim_assets_take(run, l);
    start_job(run, l, CONTENT_JOB, &run->def.loading,
              m->object_bytes + m->terrain_bytes + run->def.cell_overhead_bytes,
              m->object_steps + m->has_terrain);
    for (int32_t i = 0; i < run->def.part_count; i++) {
        if (!m->part_steps[i]) continue;
        if (sim_shelf_take(&run->store.caches[i], l->cell))
            run->summary.cache_hits++;
        else
            start_job(run, l, i, &run->def.parts[i].loading, m->part_bytes[i], m->part_steps[i]);
    }
    if (!l->unfinished && !finish(run, l)) APPEND(run->for_assets) = l->ticket;
}

static void release(sim_run *run, load *l, const wf_command *command) {
    if (command->evicted) sim_note(run, SIM_EVENT_EVICT, &l->cell, command->bytes);
    run->summary.evictions += command->evicted;
    sim_map_expire(&run->released_at, run->now_ns - reload_window_ns);
    sim_map_set(&run->released_at, l->cell, run->now_ns);
    sim_note(run, l->in_flight ? SIM_EVENT_CANCEL : SIM_EVENT_UNLOAD, &l->cell, command->bytes);
    if (l->in_flight) {
        run->row.cancels++;
        cancel_jobs(run, l);
        return;
    }
    run->row.unloads++;
    if (!l->ever_shown) run->wasted_bytes += l->read_bytes;
    sim_store_keep(run, l);
}

void sim_perform(sim_run *run, const wf_command *command) {
    if (command->kind == WF_LOAD) {
        start(run, command);
        return;
    }
    load *l = load_of(run, command->ticket.id);
    int32_t first = command->first_step, count = command->step_count;
    switch (command->kind) {
    case WF_ACTIVATE:
        if (first == 0) sim_note(run, SIM_EVENT_ACTIVATE, &l->cell, command->bytes);
        if (first + count == l->manifest.steps) sim_note(run, SIM_EVENT_ACTIVE, &l->cell, command->bytes);
        run->active_steps += count;
        charge(run, l, ON_ACTIVATION, sim_activate(run, l, first, count));
        break;
    case WF_DEACTIVATE:
        run->active_steps -= count;
        charge(run, l, ON_DEACTIVATION, sim_deactivate(run, l, first, count));
        break;
    case WF_SHOW:
    case WF_HIDE:
        if (!l->ever_shown) sim_assets_show(run, l);
        l->ever_shown = true;
        sim_note(run, command->kind == WF_SHOW ? SIM_EVENT_SHOW : SIM_EVENT_HIDE, &l->cell, command->bytes);
        sim_measure_flip(run, l->cell, command->user, command->kind == WF_SHOW);
        break;
    default: release(run, l, command);
    }
}

static sim_cause stage_holding(const sim_run *run, const load *l) {
    const asset *awaited = l->unfinished ? NULL : sim_asset_awaited(run, l);
    int32_t job = awaited ? awaited->job : NO_JOB;
    for (int32_t i = CONTENT_JOB; job == NO_JOB && i >= 0; i--) job = l->jobs[i];
    int32_t stage = job == NO_JOB ? -1 : run->def.platform.stage_of(run->def.platform.self, job);
    return stage < 0 ? SIM_CAUSE_QUEUE : (sim_cause)(SIM_CAUSE_STAGE + stage);
}

sim_cause sim_cause_of(const sim_run *run, wf_cell cell) {
    wf_ticket ticket;
    switch (wf_why(run->streamer, cell, &ticket)) {
    case WF_REASON_QUEUE: return SIM_CAUSE_QUEUE;
    case WF_REASON_LOADING: return stage_holding(run, load_of(run, ticket.id));
    case WF_REASON_ACTIVATION: return SIM_CAUSE_ACTIVATION;
    case WF_REASON_SWAP: return SIM_CAUSE_SWAP;
    case WF_REASON_MEMORY: return SIM_CAUSE_MEMORY;
    case WF_REASON_RETRY: return SIM_CAUSE_RETRY;
    default: return SIM_CAUSE_RANGE;
    }
}
