#include "scheduler/ranking.h"

// The tiers for keeping lie in three bands, each as wide as all time: wanted cells, unwanted ones that show,
// and the rest.
static const int64_t wanted_tier = -MAX_TIME_NS - (INT64_C(1) << 40), shown_tier = -1,
                     hidden_tier = MAX_TIME_NS;

rank wfi_wanted_keep_rank(int64_t load_tier, bool last_cover, double distance_m) {
    return (rank){wanted_tier + 2 * load_tier - last_cover, distance_m, distance_m};
}

static int64_t keep_tier(const node *n, const claim *by, bool shown) {
    if (!state_of(n)->wanted.memory) return shown ? shown_tier : hidden_tier;
    return wfi_wanted_keep_rank(plain_load_rank(by).tier, is_last_cover(n), 0).tier;
}

rank wfi_plain_keep_rank(const node *n, const claim *by, bool shown) {
    int64_t unwanted_ns = state_of(n)->wanted.memory ? 0 : state_of(n)->unwanted_ns;
    return (rank){keep_tier(n, by, shown) - unwanted_ns, by->distance_m, by->distance_m};
}

static double idle_s(const ranker *r, const node *n) {
    return state_of(n)->wanted.memory ? 0 : (double)(r->life->now_ns - state_of(n)->unwanted_ns) / 1e9;
}

// Fills in all that the `rank` and `evict` hooks know of a cell.
static void describe(const ranker *r, const node *n, const claim *by, wf_candidate *cell) {
    wfi_describe_candidate(n, r->claims.range_of(n), cell);
    const node *shown = n->parent;
    while (shown && !state_of(shown)->shown) shown = shown->parent;
    double shown_error_m = shown ? n->grid->def.levels[shown->cell.level].error_m : INFINITY;
    cell->shown_error_m = greatest(n->info.proxyless_m, shown_error_m);
    cell->score = cell->distance_m = by->distance_m;
    cell->lead_s = by->lead_s;
    cell->idle_s = idle_s(r, n);
    cell->wanted = state_of(n)->wanted.memory;
    cell->on_screen = state_of(n)->wanted.screen;
    if (!by->nearest) return;
    wf_vec3 offset = vec_sub(cell->center, by->nearest->pose.position);
    double length = vec_length(offset);
    cell->facing = length > 0 ? vec_dot(offset, by->nearest->pose.direction) / length : 1;
    cell->closing_m_s = length > 0 ? vec_dot(offset, by->nearest->velocity) / length : 0;
}

// Has the hooks score the batch, which describes these cells.
static void run_hooks(const policy_hooks *hooks, ranked_cell *cells, int32_t count, rank_purpose purpose) {
    wfi_hooks_rank(hooks, count);
    for (int32_t i = 0; i < count; i++)
        if (!state_of(cells[i].node)->wanted.memory) hooks->batch[i].score = cells[i].rank.score;
    if (purpose == FOR_KEEPING) wfi_hooks_evict(hooks, count);
    // NaN would break the order, so it goes last.
    for (int32_t i = 0; i < count; i++) cells[i].rank.score = least(hooks->batch[i].score, INFINITY);
}

// A claim is found through its node, so that is asked for first.
static void prefetch_ahead(const ranker *r, const ranked_cell *cell, int32_t cells_left) {
    if (cells_left > 2 * PREFETCH_LEAD) prefetch_state(cell[2 * PREFETCH_LEAD].node);
    if (cells_left > PREFETCH_LEAD) r->claims.prefetch_claim(cell[PREFETCH_LEAD].node);
}

static void rank_batch(const ranker *r, ranked_cell *cells, int32_t count, rank_purpose purpose) {
    bool has_hook = r->hooks->has_rank || (purpose == FOR_KEEPING && r->hooks->has_evict);
    for (int32_t i = 0; i < count; i++) {
        prefetch_ahead(r, &cells[i], count - i);
        const node *n = cells[i].node;
        claim by = claim_on(r, n);
        cells[i].rank = plain_load_rank(&by);
        cells[i].nearest = by.nearest;
        if (purpose == FOR_KEEPING) cells[i].rank.tier = keep_tier(n, &by, state_of(n)->shown != NULL);
        if (!state_of(n)->wanted.memory) cells[i].rank.score = idle_s(r, n);
        if (has_hook) describe(r, n, &by, &r->hooks->batch[i]);
    }
    if (has_hook) run_hooks(r->hooks, cells, count, purpose);
}

void wfi_rank(const ranker *r, order *o, rank_purpose purpose) {
    for (int32_t first = 0; first < o->count; first += WF_POLICY_BATCH)
        rank_batch(r, o->cells + first, batch_size(o->count - first), purpose);
}
