// The scheduler: the order of a frame's commands, the budgets and the memory cap. Changes in claims and in
// states go in. It acts only through the lifecycle's functions.
#ifndef WFI_SCHEDULER_H
#define WFI_SCHEDULER_H

#include "scheduler/admission.h"

typedef struct step_budget {
    int64_t limit_ns, spent_ns;
    int64_t batch_start_ns; // what was spent when the latest batch began
    int64_t steps;
    int32_t batch_left;
} step_budget;

// What starts afresh at each tick.
typedef struct frame_use {
    step_budget activation, deactivation;
    step_budget *charged; // by the last command
    int32_t starts, completions;
    bool has_commands;
} frame_use;

typedef struct scheduler {
    lifecycle *life;
    wf_budget budget;
    frame_use use, fresh_use;
    admission admission;
    order activations;
    int64_t activations_seen; // the lifecycle's count when that order was made, or -1
} scheduler;

void wfi_scheduler_init(scheduler *sched, lifecycle *life, const policy_hooks *hooks, claim_reader claims);
void wfi_scheduler_free(scheduler *sched);

bool wfi_budget_is_valid(const wf_budget *budget);
void wfi_scheduler_set_budget(scheduler *sched, const wf_budget *budget);

// Has each order made anew when it is next needed.
static inline void scheduler_close_orders(scheduler *sched) {
    load_order_close(&sched->admission.loads);
    victims_close(&sched->admission.victims);
    sched->activations_seen = -1;
}

static inline void scheduler_begin_frame(scheduler *sched) {
    sched->use = sched->fresh_use;
    scheduler_close_orders(sched);
}

// An order holds for its frame. Call this before anything changes claims between ticks.
void wfi_scheduler_pin_orders(scheduler *sched);

static inline void scheduler_take_claims(scheduler *sched, const claim_changes *changes) {
    if (changes->claimant_ended) scheduler_close_orders(sched);
    wfi_admission_take_claims(&sched->admission, changes);
}

// For a node that is about to be removed.
static inline void scheduler_forget(scheduler *sched, const node *n) {
    if (sched->admission.victims.resident_count) wfi_victims_forget(&sched->admission.victims, n);
}

// Puts cells in the order in which they would load, and closes the orders.
void wfi_scheduler_sort(scheduler *sched, cell_list *cells);

// As wf_next and wf_spent.
bool wfi_scheduler_next(scheduler *sched, wf_command *command);
void wfi_scheduler_charge(scheduler *sched, int64_t cost_ns);

// NULL, or the first broken budget.
const char *wfi_scheduler_validate(const scheduler *sched);

#endif
