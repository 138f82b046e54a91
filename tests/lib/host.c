#include "lib/host.h"

#include "lib/dice.h"

#include <string.h>

enum { MOST_COMMANDS = 10000000 };

void host_require(const host *h, bool holds, const char *otherwise) {
    if (holds) return;
    fail_msg("seed %llu, frame %lld: %s", (unsigned long long)h->seed, (long long)h->frame, otherwise);
    abort();
}

static void *allocate(void *user, size_t bytes) {
    host *h = user;
    if (++h->allocations == h->refused_allocation || h->out_of_memory) return NULL;
    h->allocated_bytes += (int64_t)bytes;
    return malloc(bytes);
}

static void release(void *user, void *memory, size_t bytes) {
    ((host *)user)->allocated_bytes -= (int64_t)bytes;
    free(memory);
}

wf_cell_info host_describe(const host *h, wf_cell cell) {
    wf_cell_info info = {.exists = true, .steps = h->steps, .bytes = h->bytes};
    if (h->describe) h->describe(h, cell, &info);
    return info;
}

static void describe(void *user, wf_cell cell, wf_cell_info *info) {
    const host *h = user;
    info->steps = h->steps;
    info->bytes = h->bytes;
    info->user = cell_hash(cell, 1);
    if (h->describe) h->describe(h, cell, info);
}

static bool allow(void *user, wf_cell cell, uint64_t cell_user, bool show) {
    const host *h = user;
    host_require(h, cell_user == cell_hash(cell, 1), "the veto got another cell's user");
    return !h->allow || h->allow(h, cell, show);
}

static void wanted(void *user, wf_cell cell, uint64_t cell_user, bool in_memory, bool on_screen) {
    host *h = user;
    record *r = ledger_get(&h->cells, &h->grids[cell.grid], cell);
    host_require(h, cell_user == cell_hash(cell, 1), "a want came with another cell's user");
    host_require(h, r->wanted.memory != in_memory || r->wanted.screen != on_screen, "a want did not change");
    r->wanted = (want){in_memory, on_screen};
}

host *host_create_limited(int32_t max_cells) {
    host *h = malloc(sizeof *h);
    if (!h) abort();
    *h = (host){.budget = wf_default_budget(), .bytes = MB, .steps = 1, .frame_ns = 100000000, .pass = 1};
    wf_streamer_def def = {{allocate, release, h}, h->budget, max_cells, h, describe, allow, wanted};
    assert_ok(wf_create(&def, &h->s));
    return h;
}

host *host_create(void) {
    return host_create_limited(wf_default_streamer().max_cells);
}

void host_destroy(host *h) {
    host_require(h, wf_get_stats(h->s).core_bytes == h->allocated_bytes, "core_bytes is wrong");
    wf_destroy(h->s);
    host_require(h, h->allocated_bytes == 0, "the core kept memory");
    ledger_free(&h->cells);
    free(h->holdings);
    free(h);
}

wf_status host_add_grid(host *h, const wf_grid_def *def) {
    int32_t index = -1;
    host_require(h, h->grid_count < HOST_GRIDS, "the test host has no room for a grid");
    wf_status status = wf_grid_add(h->s, def, &index);
    if (status != WF_OK) return status;
    host_require(h, index == h->grid_count, "grids are not numbered in order");
    h->grids[h->grid_count++] = *def;
    return WF_OK;
}

wf_status host_reset(host *h, int32_t grid) {
    for (record *r = h->cells.first; r; r = r->next)
        if (r->cell.grid == grid) r->dropped_pass = r->evicted_pass = h->pass;
    return wf_grid_reset(h->s, grid);
}

wf_status host_force(host *h, wf_ticket ticket) {
    wf_status status = wf_force(h->s, ticket);
    if (status == WF_OK) h->holdings[(uint32_t)ticket.id].forced = true;
    return status;
}

static void end_ticket(host *h, holding *held) {
    h->held_bytes -= held->bytes;
    h->in_flight -= !held->loaded;
    held->record->held--;
    host_require(h, wf_load_done(h->s, held->ticket, WF_OK, 1) == WF_STALE, "an ended ticket took an answer");
    held->ticket.id = 0;
}

static void answer_load(host *h, holding *held) {
    wf_status status = wf_load_done(h->s, held->ticket, held->answer.result, held->answer.bytes);
    held->due_frame = NEVER;
    // WF_CANCEL must follow, or the totals will differ.
    if (status == WF_STALE) return;
    host_require(h, status == WF_OK, "an answer was refused");
    if (held->answer.result != WF_OK) {
        end_ticket(h, held);
        return;
    }
    h->in_flight--;
    h->held_bytes += held->answer.bytes - held->bytes;
    held->bytes = held->answer.bytes;
    held->loaded = true;
    host_require(h, wf_load_done(h->s, held->ticket, WF_FAILED, 0) == WF_STALE, "a load ended twice");
}

static void start_load(host *h, const wf_command *c) {
    int32_t slot = (int32_t)(uint32_t)c->ticket.id;
    if (slot >= h->holding_count) {
        int32_t count = slot + 64;
        holding *grown = realloc(h->holdings, (size_t)count * sizeof *grown);
        if (!grown) abort();
        memset(grown + h->holding_count, 0, (size_t)(count - h->holding_count) * sizeof *grown);
        h->holdings = grown;
        h->holding_count = count;
    }
    holding *held = &h->holdings[slot];
    record *r = ledger_get(&h->cells, &h->grids[c->cell.grid], c->cell);
    wf_cell_info info = host_describe(h, c->cell);
    host_require(h, c->ticket.id && !held->ticket.id, "two live tickets share a slot");
    host_require(h, r->wanted.memory && info.exists, "an unwanted or empty cell was loaded");
    host_require(h, h->in_flight < h->budget.max_loads, "too many loads are in flight");
    host_require(h, (double)(h->held_bytes + c->bytes) <= h->budget.memory_mb * MB + 1, "a load had no room");
    *held = (holding){.ticket = c->ticket,
                      .record = r,
                      .answer = {h->latency, WF_OK, c->bytes},
                      .bytes = c->bytes,
                      .steps = info.steps > 1 ? info.steps : 1};
    r->loads++;
    r->held++;
    h->in_flight++;
    h->held_bytes += c->bytes;
    if (h->plan) h->plan(h, c->cell, &held->answer);
    held->due_frame = h->frame + held->answer.frames;
    if (held->answer.frames == 0) answer_load(h, held);
}

static void take_steps(host *h, holding *held, const wf_command *c) {
    host_require(h, c->step_count > 0 && !held->shown, "steps are empty, or are taken on screen");
    if (c->kind == WF_ACTIVATE) {
        host_require(h, c->first_step == held->steps_done, "activation is out of order");
        host_require(h, c->step_count <= held->steps - held->steps_done, "activation passed the last step");
        held->steps_done += c->step_count;
        h->steps_in_frame += held->forced ? 0 : c->step_count;
        h->completions_in_frame += !held->forced && held->steps_done == held->steps;
    } else {
        held->steps_done -= c->step_count;
        host_require(h, c->first_step == held->steps_done && c->first_step >= 0,
                     "deactivation is out of order");
        h->undone_in_frame += c->step_count;
    }
    held->forced = false;
    wf_spent(h->s, c->step_count * h->step_ns);
}

static void flip(host *h, holding *held, bool show) {
    host_require(h, held->steps_done == held->steps, "a cell shows without being fully active");
    host_require(h, held->shown != show, "a cell was shown or hidden twice");
    h->stopgaps_in_frame +=
        h->grids[held->record->cell.grid].swap == WF_SWAP_REPLACE && show == held->record->was_shown;
    held->shown = show;
    if (!show) host_note_starved(h, held->record);
    held->record->shown += show ? 1 : -1;
    h->shown += show ? 1 : -1;
    h->flipped = held->record->flipped = true;
}

static void note_eviction(host *h, record *r) {
    r->dropped_pass = h->pass;
    while (r->parent) r = r->parent;
    r->evicted_pass = h->pass;
}

static void perform(host *h, const wf_command *c) {
    host_require(h, c->user == cell_hash(c->cell, 1), "a command has another cell's user");
    if (c->kind == WF_LOAD) {
        start_load(h, c);
        return;
    }
    host_require(h, (uint32_t)c->ticket.id < (uint32_t)h->holding_count, "a ticket was never issued");
    holding *held = &h->holdings[(uint32_t)c->ticket.id];
    host_require(h, held->ticket.id == c->ticket.id, "a ticket was used after it ended");
    host_require(h, held->record == ledger_find(&h->cells, c->cell), "a ticket changed its cell");
    host_require(h, held->loaded == (c->kind != WF_CANCEL), "a command does not fit the load's state");
    host_require(h, held->bytes == c->bytes, "a command has the wrong size");
    if (c->evicted) note_eviction(h, held->record);
    if (c->kind == WF_ACTIVATE || c->kind == WF_DEACTIVATE) {
        take_steps(h, held, c);
    } else if (c->kind == WF_SHOW || c->kind == WF_HIDE) {
        flip(h, held, c->kind == WF_SHOW);
    } else {
        host_require(h, held->steps_done == 0, "a cell was unloaded with steps left to undo");
        h->evictions += c->evicted;
        end_ticket(h, held);
    }
}

static void check_totals(const host *h) {
    wf_stats stats = wf_get_stats(h->s);
    const wf_budget *b = &h->budget;
    host_require(
        h, stats.held_bytes == h->held_bytes && stats.in_flight == h->in_flight && stats.shown == h->shown,
        "the core's totals are not the host's");
    host_require(h, (double)h->held_bytes <= b->memory_mb * MB + 1, "the host is over the cap");
    host_require(h,
                 h->in_frame[WF_LOAD] <= b->starts_per_frame && h->steps_in_frame <= b->objects_per_frame &&
                     h->completions_in_frame <= b->completions_per_frame,
                 "the host saw a frame's budget passed");
}

void host_take_commands(host *h) {
    int32_t taken = 0;
    for (wf_command c; wf_next(h->s, &c);) {
        host_require(h, ++taken < MOST_COMMANDS, "the frame never ends");
        h->total[c.kind]++;
        h->in_frame[c.kind]++;
        h->digest = cell_hash(c.cell, scramble(h->digest + c.ticket.id) + c.kind + 8 * (uint64_t)c.evicted +
                                          16 * (uint64_t)c.step_count);
        if (h->logged < HOST_LOG) h->log[h->logged++] = c;
        perform(h, &c);
        if (h->after_command) h->after_command(h, &c);
    }
    h->digest = scramble(h->digest + (uint64_t)wf_get_stats(h->s).starved);
    if (h->is_replay) return;
    host_check_transitions(h);
    check_totals(h);
    const char *broken = wf_validate(h->s);
    host_require(h, !broken, broken);
    h->pass++;
}

wf_status host_try_frame(host *h) {
    h->frame++;
    memset(h->in_frame, 0, sizeof h->in_frame);
    h->logged = h->stopgaps_in_frame = h->steps_in_frame = h->undone_in_frame = h->completions_in_frame = 0;
    assert_ok(wf_set_budget(h->s, &h->budget));
    for (int32_t i = 0; i < h->holding_count; i++)
        if (h->holdings[i].ticket.id && h->holdings[i].due_frame <= h->frame) answer_load(h, &h->holdings[i]);
    if (h->frame > 1) h->now_ns += h->frame_ns;
    wf_status status = wf_tick(h->s, h->now_ns);
    host_take_commands(h);
    return status;
}

void host_run(host *h, int32_t frames) {
    while (frames-- > 0) host_require(h, host_try_frame(h) == WF_OK, "a tick failed");
}

void host_settle(host *h, int32_t most_frames) {
    do {
        host_require(h, most_frames-- > 0, "the streamer never became stable");
        host_run(h, 1);
    } while (!wf_is_stable(h->s));
}

void host_wind_down(host *h) {
    for (int32_t i = 0; i < h->grid_count; i++) {
        assert_ok(wf_grid_enable(h->s, i, false));
        assert_ok(host_reset(h, i));
    }
    h->budget.deactivate_ms = INFINITY;
    host_run(h, 3);
    for (int32_t i = 0; i < h->holding_count; i++)
        host_require(h, !h->holdings[i].ticket.id, "a ticket never ended");
    host_require(h, wf_get_stats(h->s).known_cells == 0, "a cell was never forgotten");
}
