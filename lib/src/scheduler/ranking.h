// A cell has two ranks: one for loading and activating, and one for being kept at the memory cap.
#ifndef WFI_RANKING_H
#define WFI_RANKING_H

#include "lifecycle/states.h"
#include "policies/hooks.h"
#include "scheduler/order.h"

// All that a rank depends on.
typedef struct ranker {
    const lifecycle *life;
    const policy_hooks *hooks;
    claim_reader claims;
    double odometer_m; // no claim's distance changes by more than this does
} ranker;

typedef enum rank_purpose { FOR_LOADING, FOR_KEEPING } rank_purpose;

// Ranks every cell of an order, by its claim and then through the policies' hooks.
void wfi_rank(const ranker *r, order *o, rank_purpose purpose);

// The rank for keeping where no hook has a say. An unwanted cell's age is part of its tier, so that only
// travel changes the rest. These compare with each other, and not with those of wfi_rank.
rank wfi_plain_keep_rank(const node *n, const claim *by, bool shown);

// That of a wanted cell, from its tier for loading.
rank wfi_wanted_keep_rank(int64_t load_tier, bool last_cover, double distance_m);

// A pass over thousands of cells waits on memory, so it asks for each this many steps early.
enum { PREFETCH_LEAD = 6 };

static inline void prefetch_state(const node *n) {
    prefetch(n, STATE_OFFSET(resident));
    prefetch(&n->info, sizeof n->info);
}

static inline claim claim_on(const ranker *r, const node *n) {
    return r->claims.claim_on(r->claims.user, n);
}

static inline rank plain_load_rank(const claim *by) {
    return (rank){-(int64_t)by->priority, by->distance_m, by->distance_m};
}

// The top proxy level is the last cover. It outranks all detail, so that a full memory leaves no holes.
static inline bool is_last_cover(const node *n) {
    return n->cell.level > 0 && !n->parent;
}

// A travel heap's key, from a distance that is negated if the farthest go first. It is lowered by a
// millimetre, for rounding, and by the width in which a ring distance jumps.
static inline double travel_key(const ranker *r, const node *n, double signed_distance_m) {
    const wf_grid_def *def = &n->grid->def;
    double slack_m = 1e-3;
    if (def->distance == WF_DISTANCE_RING)
        slack_m += wf_site_width(&def->space, node_site(is_in_family(n) ? n->parent : n).scale);
    return signed_distance_m + r->odometer_m - slack_m;
}

#endif
