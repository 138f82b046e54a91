#include "scheduler/candidates.h"

#include "scheduler/order.h"

#include "selection/selection.h"

// Unwanted cells rank behind every priority.
static const int64_t unwanted_tier = INT64_C(1) << 40;

static void consider(claim *best, const node *measured, source *from, const wf_vec3 *local) {
    const grid *g = measured->grid;
    wf_site site = node_site(measured);
    source *viewer = from->viewer;
    wf_vec3 at = local && viewer == from ? *local : wf_space_from_world(&g->def.space, viewer->pose.position);
    double distance_m = wfi_cell_distance(g, measured, &site, &at);
    if (!best->source || from->def.priority > best->priority) best->priority = from->def.priority;
    best->lead_s = least(best->lead_s, from->lead_s);
    if (distance_m < best->distance_m || !best->source ||
        (distance_m == best->distance_m && viewer->slot.index < best->source->slot.index)) {
        best->distance_m = distance_m;
        best->source = viewer;
    }
}

claim wfi_claim_on(const wf_streamer *s, const node *n) {
    const node *measured = has_siblings(n) ? n->parent : n;
    claim best = {.distance_m = INFINITY, .lead_s = INFINITY};
    for (const probe *p = has_siblings(n) ? measured->family.probes : n->own.probes; p; p = p->next_on_node)
        if (p->inside) consider(&best, measured, p->scan->source, &p->scan->pose->position);
    if (best.source) return best;

    // It is unwanted, or wanted only as its children are.
    LIST_EACH (link, &s->host_sources) {
        source *from = LIST_ITEM(link, source, link);
        if (streams(from, n->grid)) consider(&best, measured, from, NULL);
    }
    return best;
}

static wf_candidate describe(const node *n) {
    const wf_grid_def *def = &n->grid->def;
    wf_site site = node_site(n);
    wf_vec3 center = wf_site_point(&def->space, site, 0.5, 0.5);
    double cover_error_m = n->parent ? def->levels[n->cell.level + 1].error_m : INFINITY;
    return (wf_candidate){
        .cell = n->cell,
        .center = n->grid->transformed ? wf_space_to_world(&def->space, center) : center,
        .width_m = wf_site_width(&def->space, site.scale),
        .bytes = n->info.bytes,
        .steps = n->info.steps,
        .largest_m = n->info.largest_m,
        .error_m = def->levels[n->cell.level].error_m,
        .cover_error_m = greatest(n->info.proxyless_m, cover_error_m),
        .range_m = n->range_m,
    };
}

static double idle_s(const wf_streamer *s, const node *n) {
    return n->wanted.memory ? 0 : (double)(s->now_ns - n->unwanted_ns) / 1e9;
}

static wf_candidate describe_claimed(const wf_streamer *s, const node *n, const claim *by) {
    wf_candidate cell = describe(n);
    const node *shown = n->parent;
    while (shown && !shown->shown) shown = shown->parent;
    cell.shown_error_m =
        greatest(n->info.proxyless_m, shown ? n->grid->def.levels[shown->cell.level].error_m : INFINITY);
    cell.score = cell.distance_m = by->distance_m;
    cell.lead_s = by->lead_s;
    cell.idle_s = idle_s(s, n);
    cell.wanted = n->wanted.memory;
    cell.on_screen = n->wanted.screen;
    if (!by->source) return cell;
    wf_vec3 offset = vec_sub(cell.center, by->source->pose.position);
    double length = vec_length(offset);
    cell.facing = length > 0 ? vec_dot(offset, by->source->pose.direction) / length : 1;
    cell.closing_m_s = length > 0 ? vec_dot(offset, by->source->velocity) / length : 0;
    return cell;
}

static int64_t tier_of(const node *n, const claim *by, bool for_keeping) {
    if (!for_keeping) return -(int64_t)by->priority;
    if (!n->wanted.memory) return unwanted_tier + !n->shown;
    // The top proxy level is the last cover. It outranks all detail, so that a full memory leaves no holes.
    bool last_cover = n->cell.level > 0 && !n->parent;
    return -2 * (int64_t)by->priority - last_cover;
}

static void rank_batch(wf_streamer *s, entry *entries, int32_t count, bool for_keeping) {
    wf_candidate *cells = s->candidates;
    for (int32_t i = 0; i < count; i++) {
        const node *n = entries[i].node;
        claim by = wfi_claim_on(s, n);
        double score = n->wanted.memory ? by.distance_m : idle_s(s, n);
        entries[i].rank = (rank){tier_of(n, &by, for_keeping), score, by.distance_m};
        entries[i].source = by.source;
        if (cells) cells[i] = describe_claimed(s, n, &by);
    }
    if (!cells) return;

    for (const wf_policy *policy = s->policies; policy < s->policies + s->policy_count; policy++)
        if (policy->rank) policy->rank(policy->user, cells, count);
    for (int32_t i = 0; i < count; i++)
        if (!entries[i].node->wanted.memory) cells[i].score = entries[i].rank.score;
    for (const wf_policy *policy = s->policies; for_keeping && policy < s->policies + s->policy_count;
         policy++)
        if (policy->evict) policy->evict(policy->user, cells, count);
    // NaN would break the order, so it goes last.
    for (int32_t i = 0; i < count; i++) entries[i].rank.score = least(cells[i].score, INFINITY);
}

static int32_t batch_size(int32_t left) {
    return left < WF_POLICY_BATCH ? left : WF_POLICY_BATCH;
}

void wfi_rank(wf_streamer *s, order *o, bool for_keeping) {
    for (int32_t first = 0; first < o->count; first += WF_POLICY_BATCH)
        rank_batch(s, o->entries + first, batch_size(o->count - first), for_keeping);
}

bool wfi_policies_set_ranges(const wf_streamer *s) {
    for (int32_t i = 0; i < s->policy_count; i++)
        if (s->policies[i].ranges) return true;
    return false;
}

void wfi_set_ranges(wf_streamer *s) {
    order *o = &s->scratch;
    o->count = 0;
    LIST_EACH (link, &s->unranged) {
        order_add(o, LIST_ITEM(link, node, unranged));
        list_remove(link);
    }
    for (int32_t first = 0; first < o->count; first += WF_POLICY_BATCH) {
        int32_t count = batch_size(o->count - first);
        for (int32_t i = 0; i < count; i++) s->candidates[i] = describe(o->entries[first + i].node);
        for (const wf_policy *policy = s->policies; policy < s->policies + s->policy_count; policy++)
            if (policy->ranges) policy->ranges(policy->user, s->candidates, count);
        for (int32_t i = 0; i < count; i++) {
            node *n = o->entries[first + i].node;
            n->range_m = greatest(least(s->candidates[i].range_m, n->range_m), 0);
            n->has_range = true;
        }
    }
}
