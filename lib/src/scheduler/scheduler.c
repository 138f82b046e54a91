#include "scheduler/scheduler.h"

void wfi_scheduler_init(scheduler *sched, lifecycle *life, const policy_hooks *hooks, claim_reader claims) {
    *sched = (scheduler){.life = life, .activations_seen = -1};
    wfi_admission_init(&sched->admission, life, hooks, claims);
    wfi_order_init(&sched->activations, life->table, false);
}

void wfi_scheduler_free(scheduler *sched) {
    wfi_load_order_free(&sched->admission.loads);
}

// ---- Budgets

wf_budget wf_default_budget(void) {
    return (wf_budget){.max_loads = WF_UNLIMITED,
                       .starts_per_frame = WF_UNLIMITED,
                       .completions_per_frame = WF_UNLIMITED,
                       .objects_per_frame = WF_UNLIMITED,
                       .activate_ms = INFINITY,
                       .deactivate_ms = INFINITY,
                       .activate_batch = 1,
                       .deactivate_batch = 1,
                       .memory_mb = INFINITY,
                       .retry_s = 1,
                       .max_retry_s = 64};
}

bool wfi_budget_is_valid(const wf_budget *b) {
    return b->max_loads > 0 && b->starts_per_frame > 0 && b->completions_per_frame > 0 &&
           b->objects_per_frame > 0 && b->activate_ms >= 0 && b->deactivate_ms >= 0 &&
           b->activate_batch > 0 && b->deactivate_batch > 0 && b->memory_mb >= 0 && b->cache_mb >= 0 &&
           b->block_ratio >= 0 && b->block_ratio <= 1 && b->retry_s >= 0 && b->max_retry_s >= 0;
}

static int64_t limit_ns(double ms) {
    return ms == INFINITY ? INT64_MAX : round_saturated(ms * 1e6);
}

void wfi_scheduler_set_budget(scheduler *sched, const wf_budget *budget) {
    sched->budget = *budget;
    sched->fresh_use.activation.limit_ns = limit_ns(budget->activate_ms);
    sched->fresh_use.deactivation.limit_ns = limit_ns(budget->deactivate_ms);
    wfi_admission_set_budget(&sched->admission, budget);
}

static bool has_time(const step_budget *budget) {
    return budget->batch_left > 0 || budget->steps == 0 || budget->spent_ns < budget->limit_ns;
}

// Takes up to `wanted` steps from the batch. With no time limit, a cell's steps come in one command.
static int32_t take_steps(scheduler *sched, step_budget *budget, int32_t batch, int32_t wanted) {
    if (budget->batch_left == 0) {
        budget->batch_left = budget->limit_ns == INT64_MAX ? wanted : batch;
        budget->batch_start_ns = budget->steps ? budget->spent_ns : -1;
    }
    int32_t count = wanted < budget->batch_left ? wanted : budget->batch_left;
    budget->batch_left -= count;
    budget->steps += count;
    sched->use.charged = budget;
    return count;
}

void wfi_scheduler_charge(scheduler *sched, int64_t cost_ns) {
    step_budget *budget = sched->use.charged;
    if (!budget || cost_ns <= 0) return;
    // It stays below INT64_MAX, which is no limit.
    int64_t headroom_ns = INT64_MAX - 1 - budget->spent_ns;
    budget->spent_ns += cost_ns < headroom_ns ? cost_ns : headroom_ns;
}

const char *wfi_scheduler_validate(const scheduler *sched) {
    const wf_budget *budget = &sched->budget;
    const frame_use *use = &sched->use;
    const lifecycle *life = sched->life;
    if (use->starts && life->loading.count > budget->max_loads) return "too many loads are in flight";
    if (use->starts > budget->starts_per_frame) return "too many loads started";
    if (use->completions > budget->completions_per_frame) return "too many cells finished activating";
    if (budget->objects_per_frame != WF_UNLIMITED && use->activation.steps > budget->objects_per_frame)
        return "too many objects were activated";
    if (use->activation.steps && use->activation.batch_start_ns >= use->activation.limit_ns)
        return "activation passed its time";
    if (use->deactivation.steps && use->deactivation.batch_start_ns >= use->deactivation.limit_ns)
        return "deactivation passed its time";
    if (life->held_bytes > 0 &&
        life->held_bytes + sched->admission.external_bytes > sched->admission.cap_bytes)
        return "memory is over the cap";
    return NULL;
}

// ---- Orders

void wfi_scheduler_pin_orders(scheduler *sched) {
    wfi_load_order_pin(&sched->admission.loads);
    wfi_victims_pin(&sched->admission.victims);
}

void wfi_scheduler_sort(scheduler *sched, cell_list *cells) {
    scheduler_close_orders(sched);
    order *o = &sched->activations; // free, now that it is closed
    o->count = 0;
    for (int32_t i = 0; i < cells->count; i++) order_append(o, cells->nodes[i]);
    wfi_rank(&sched->admission.ranker, o, FOR_LOADING);
    wfi_order_heapify(o);
    for (int32_t i = 0; i < cells->count; i++) cells->nodes[i] = wfi_order_pop(o).node;
}

static void order_activations(scheduler *sched) {
    const lifecycle *life = sched->life;
    order *o = &sched->activations;
    o->count = 0;
    LIST_EACH (link, &life->activating) order_append(o, LIST_ITEM(link, content, state)->node);
    wfi_rank(&sched->admission.ranker, o, FOR_LOADING);
    // Reloads go first and last in alternate frames, and among themselves in order of arrival.
    int64_t reload_tier = life->frame % 2 ? INT64_MIN : INT64_MAX;
    for (int32_t i = 0; i < o->count; i++)
        if (state_of(o->cells[i].node)->old) o->cells[i].rank = (rank){reload_tier, i, 0};
    wfi_order_heapify(o);
    sched->activations_seen = life->activations;
}

static content *best_activating(scheduler *sched) {
    const lifecycle *life = sched->life;
    order *o = &sched->activations;
    if (life->activating.count == 1) return LIST_FIRST(&life->activating, content, state);
    if (sched->activations_seen != life->activations) order_activations(sched);
    while (!is_in(state_of(o->cells[0].node)->current, &life->activating)) wfi_order_pop(o);
    return state_of(o->cells[0].node)->current;
}

// ---- The frame

static bool next_activation(scheduler *sched, wf_command *command) {
    const wf_budget *budget = &sched->budget;
    step_budget *use = &sched->use.activation;
    if (!sched->life->activating.count) return false;
    int64_t allowed =
        budget->objects_per_frame == WF_UNLIMITED ? INT32_MAX : budget->objects_per_frame - use->steps;
    if (allowed <= 0 || !has_time(use) || sched->use.completions >= budget->completions_per_frame)
        return false;
    content *c = best_activating(sched);
    int32_t left = c->steps - c->steps_done;
    int32_t steps = take_steps(sched, use, budget->activate_batch, left < allowed ? left : (int32_t)allowed);
    sched->use.completions += steps == left;
    wfi_activate(sched->life, c, steps, command);
    return true;
}

static bool next_deactivation(scheduler *sched, wf_command *command) {
    step_budget *use = &sched->use.deactivation;
    if (!sched->life->deactivating.count || !has_time(use)) return false;
    content *c = LIST_FIRST(&sched->life->deactivating, content, state);
    int32_t steps = take_steps(sched, use, sched->budget.deactivate_batch, c->steps_done);
    wfi_deactivate(sched->life, c, steps, command);
    return true;
}

// Starts a load, if the budgets allow another and a cell can get room.
static bool start_load(scheduler *sched) {
    int32_t free_slots = sched->budget.max_loads - sched->life->loading.count;
    int32_t starts_left = sched->budget.starts_per_frame - sched->use.starts;
    if (free_slots < starts_left) starts_left = free_slots;
    if (starts_left <= 0 || !wfi_admit_next(&sched->admission, starts_left)) return false;
    sched->use.starts++;
    return true;
}

// Each step may make work for those above it, so releases come before requests.
static bool next_command(scheduler *sched, wf_command *command) {
    lifecycle *life = sched->life;
    for (;;) {
        if (has_due_command(life) && wfi_next_due_command(life, command)) return true;
        if (life->cached_bytes > life->cache_bytes) {
            wfi_trim_cache(life);
            continue;
        }
        if (bytes_over_cap(&sched->admission) > 0 && wfi_evict_excess(&sched->admission)) continue;
        if (next_activation(sched, command)) return true;
        if (life->cover_due) {
            wfi_update_cover(life);
            continue;
        }
        if (next_deactivation(sched, command)) return true;
        if (!life->queued.count && !life->starved.count) return false;
        if (!start_load(sched) && !life->cover_due) return wfi_next_due_command(life, command);
    }
}

bool wfi_scheduler_next(scheduler *sched, wf_command *command) {
    sched->use.charged = NULL;
    if (!next_command(sched, command)) return false;
    sched->use.has_commands = true;
    return true;
}
