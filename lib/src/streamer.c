// A streamer's life, its settings, and the start of a frame.
#include "cells.h"
#include "lifecycle/lifecycle.h"
#include "scheduler/order.h"
#include "selection/selection.h"

// Leaves room to add any saturated duration.
static const int64_t latest_ns = INT64_C(1) << 62;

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

wf_streamer_def wf_default_streamer(void) {
    return (wf_streamer_def){
        .allocator = wf_default_allocator(), .budget = wf_default_budget(), .max_cells = 4000000};
}

static bool budget_is_valid(const wf_budget *b) {
    return b->max_loads > 0 && b->starts_per_frame > 0 && b->completions_per_frame > 0 &&
           b->objects_per_frame > 0 && b->activate_ms >= 0 && b->deactivate_ms >= 0 &&
           b->activate_batch > 0 && b->deactivate_batch > 0 && b->memory_mb >= 0 && b->cache_mb >= 0 &&
           b->block_ratio >= 0 && b->block_ratio <= 1 && b->retry_s >= 0 && b->max_retry_s >= 0;
}

static int64_t limit_ns(double ms) {
    return ms == INFINITY ? INT64_MAX : whole_or_huge(ms * 1e6);
}

wf_status wf_set_budget(wf_streamer *s, const wf_budget *budget) {
    if (!budget_is_valid(budget)) return WF_INVALID;
    s->room_may_differ |= budget->memory_mb != s->def.budget.memory_mb;
    s->def.budget = *budget;
    s->cap_bytes = whole_or_huge(budget->memory_mb * 1e6);
    s->cache_bytes = whole_or_huge(budget->cache_mb * 1e6);
    s->fresh_use.activation.limit_ns = limit_ns(budget->activate_ms);
    s->fresh_use.deactivation.limit_ns = limit_ns(budget->deactivate_ms);
    return WF_OK;
}

wf_status wf_create(const wf_streamer_def *def, wf_streamer **streamer) {
    if (!def->allocator.allocate || !def->allocator.release || def->max_cells < 1 ||
        !budget_is_valid(&def->budget))
        return WF_INVALID;
    heap h = {.allocator = def->allocator};
    wf_streamer *s = wfi_allocate(&h, sizeof(wf_streamer));
    if (!s) return WF_OUT_OF_MEMORY;
    s->heap = h;
    s->def = *def;
    s->nodes.item_bytes = sizeof(node);
    s->sources.item_bytes = sizeof(source);
    s->scans.item_bytes = sizeof(scan);
    s->probes.item_bytes = sizeof(probe);
    s->contents.item_bytes = sizeof(content);
    s->narrowest_m = INFINITY;
    s->backlog.number = 1;
    s->next_retry_ns = INT64_MAX;
    list *lists[] = {&s->known,     &s->loose,     &s->host_sources, &s->predictions, &s->touched,
                     &s->unranged,  &s->queued,    &s->starved,      &s->retrying,    &s->cached,
                     &s->resident,  &s->requested, &s->loading,      &s->loaded,      &s->activating,
                     &s->forced,    &s->active,    &s->deactivating, &s->cancelled,   &s->expelled,
                     &s->unloading, &s->flips,     &s->cover_dirty,  &s->cover_held,  &s->overtaken,
                     &s->reloads};
    for (size_t i = 0; i < sizeof lists / sizeof(list *); i++) list_init(lists[i]);
    *streamer = s;
    return wf_set_budget(s, &def->budget);
}

void wf_destroy(wf_streamer *s) {
    if (!s) return;
    heap *h = &s->heap;
    LIST_EACH (link, &s->host_sources) wfi_release(h, LIST_ITEM(link, source, link)->wheel, sizeof(wheel));
    LIST_EACH (link, &s->predictions) wfi_release(h, LIST_ITEM(link, source, link)->wheel, sizeof(wheel));
    for (int32_t i = 0; i < s->grid_count; i++) wfi_release(h, s->grids[i], sizeof(grid));
    wfi_release(h, s->grids, (size_t)s->grid_capacity * sizeof(grid *));
    wfi_release(h, s->buckets, (size_t)s->bucket_count * sizeof(node *));
    wfi_release(h, s->candidates, WF_POLICY_BATCH * sizeof(wf_candidate));
    wfi_release(h, s->predicted, WF_MAX_PREDICTIONS * sizeof(wf_prediction));
    wfi_release(h, s->viewers, (size_t)s->viewer_capacity * sizeof(wf_viewer));
    wfi_orders_free(s);
    pool *pools[] = {&s->nodes, &s->sources, &s->scans, &s->probes, &s->contents};
    for (size_t i = 0; i < sizeof pools / sizeof(pool *); i++) wfi_pool_free(h, pools[i]);
    heap last = *h;
    wfi_release(&last, s, sizeof(wf_streamer));
}

wf_status wf_set_external_bytes(wf_streamer *s, int64_t bytes) {
    if (bytes < 0 || bytes > latest_ns / 4) return WF_INVALID;
    s->room_may_differ |= bytes < s->external_bytes;
    s->external_bytes = bytes;
    return WF_OK;
}

wf_status wf_add_policy(wf_streamer *s, const wf_policy *policy) {
    if (policy->version != WF_POLICY_VERSION || s->frame > 0) return WF_INVALID;
    if (s->policy_count == WF_MAX_POLICIES) return WF_TOO_MANY;
    if ((policy->ranges || policy->rank || policy->evict) && !s->candidates) {
        s->candidates = wfi_allocate(&s->heap, WF_POLICY_BATCH * sizeof(wf_candidate));
        if (!s->candidates) return WF_OUT_OF_MEMORY;
    }
    if (policy->predict && !s->predicted) {
        s->predicted = wfi_allocate(&s->heap, WF_MAX_PREDICTIONS * sizeof(wf_prediction));
        if (!s->predicted) return WF_OUT_OF_MEMORY;
    }
    s->policies[s->policy_count++] = *policy;
    return WF_OK;
}

static void prepare_grid(grid *g) {
    wf_space plain = wf_default_grid().space;
    const wf_space *space = &g->def.space;
    g->transformed = !vec_equal(space->position, plain.position) || !vec_equal(space->x_axis, plain.x_axis) ||
                     !vec_equal(space->y_axis, plain.y_axis) || !vec_equal(space->z_axis, plain.z_axis);
    g->linger_ns = whole_or_huge(g->def.linger_s * 1e9);
    list_init(&g->lingering);
    for (int32_t level = 1; level < g->def.level_count; level++) {
        g->scales[level] = wf_level_scale(&g->def, level);
        // Every cell has a parent.
        int32_t step = g->scales[level] - g->scales[level - 1];
        uint64_t below = g->def.levels[level - 1].promotions;
        g->def.levels[level].promotions |=
            (uint32_t)(below >> step) | ((below & ((UINT64_C(1) << step) - 1)) != 0);
    }
}

wf_status wf_grid_add(wf_streamer *s, const wf_grid_def *def, int32_t *index) {
    if (!wfi_grid_is_valid(def)) return WF_INVALID;
    if (s->grid_count == WF_MAX_GRIDS) return WF_TOO_MANY;
    grid **grids = wfi_grow(&s->heap, s->grids, &s->grid_capacity, s->grid_count + 1, sizeof(grid *));
    if (grids) s->grids = grids;
    grid *g = grids ? wfi_allocate(&s->heap, sizeof(grid)) : NULL;
    if (!g) return WF_OUT_OF_MEMORY;
    g->def = *def;
    g->index = (uint16_t)s->grid_count;
    prepare_grid(g);
    s->narrowest_m = least(s->narrowest_m, wf_site_width(&def->space, 0));
    if (index) *index = s->grid_count;
    grids[s->grid_count++] = g;
    wfi_scans_restart(s, g);
    return WF_OK;
}

wf_status wf_grid_enable(wf_streamer *s, int32_t index, bool enabled) {
    if (index < 0 || index >= s->grid_count) return WF_INVALID;
    if (s->grids[index]->def.enabled != enabled) wfi_scans_restart(s, s->grids[index]);
    s->grids[index]->def.enabled = enabled;
    return WF_OK;
}

wf_status wf_tick(wf_streamer *s, int64_t now_ns) {
    if (now_ns < s->now_ns || now_ns > latest_ns) return WF_INVALID;
    int64_t elapsed_ns = now_ns - s->now_ns;
    s->now_ns = now_ns;
    s->frame++;
    s->use = s->fresh_use;
    orders_expire(s);

    wfi_sources_move(s, elapsed_ns);
    wf_status status = wfi_predict(s);
    LIST_EACH (link, &s->host_sources) LIST_ITEM(link, source, link)->teleported = false;
    if (status == WF_OK) status = wfi_select(s);
    // Counts that are only part done must not become wishes.
    if (status == WF_OK && s->touched.count) wfi_demands_resolve(s);
    wfi_cells_sweep(s);
    s->use.changed |= status != WF_OK;

    wfi_run_timers(s);
    wfi_reload_overtaken(s);
    s->cover_due |= s->cover_held.count > 0;
    // Ranks drift as sources move. Looking at the starved now and then keeps a full memory cheap.
    if (s->unranked_travel_m >= s->narrowest_m / 8) {
        s->unranked_travel_m = 0;
        s->room_may_differ = true;
    }
    return status;
}
