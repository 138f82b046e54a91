// Which cell loads next, and which are evicted for it at the memory cap.
#ifndef WFI_ADMISSION_H
#define WFI_ADMISSION_H

#include "lifecycle/lifecycle.h"
#include "scheduler/load_order.h"

typedef struct admission {
    lifecycle *life;
    ranker ranker;
    load_order loads;
    victims victims;
    cell_list family; // that is being evicted
    int64_t cap_bytes, external_bytes;
    double memory_mb;
    bool fair_share;
    bool reloaded_last;          // the latest request was a reload
    bool room_may_differ;        // for a reason that the lifecycle does not count
    int64_t memory_changes_seen; // when the starved last had their try
} admission;

void wfi_admission_init(admission *a, lifecycle *life, const policy_hooks *hooks, claim_reader claims);
void wfi_admission_set_budget(admission *a, const wf_budget *budget);
void wfi_admission_set_external_bytes(admission *a, int64_t bytes);
void wfi_admission_take_claims(admission *a, const claim_changes *changes);

// Gives the best waiting cell that can get room a ticket, and starves those before it that cannot. The
// budgets allow `starts_left` loads, this one included.
bool wfi_admit_next(admission *a, int32_t starts_left);

// Evicts until the cap holds. False if there was nothing to evict.
bool wfi_evict_excess(admission *a);

static inline int64_t bytes_over_cap(const admission *a) {
    return a->life->held_bytes + a->life->reserved_bytes + a->external_bytes - a->cap_bytes;
}

// Whether anything has happened since their last try that could give starved cells room.
static inline bool starved_deserve_a_try(const admission *a) {
    return a->room_may_differ || a->life->memory_changes != a->memory_changes_seen;
}

#endif
