// The host's sources, and how their movement becomes travel.
#include "scheduler/order.h"
#include "selection/selection.h"

wf_source_def wf_default_source(void) {
    return (wf_source_def){.enabled = true,
                           .share = 1,
                           .groups = UINT64_MAX,
                           .distance_multiplier = 1,
                           .lod_falloff = 1,
                           .max_distance_m = INFINITY,
                           .sector_cos = -1,
                           .update_interval_s = INFINITY};
}

static bool is_factor(double value) {
    return value >= 1e-6 && value <= 1e6;
}

static bool is_valid(const wf_source_def *def) {
    return (unsigned)def->target <= WF_TARGET_LOADED && is_factor(def->share) &&
           is_factor(def->distance_multiplier) && is_factor(def->lod_falloff) &&
           is_length(def->lod_threshold_m) && def->max_distance_m >= 0 && fabs(def->sector_cos) <= 1 &&
           (def->rounding_m == 0 || (def->rounding_m >= 1e-6 && is_length(def->rounding_m))) &&
           def->update_distance_m >= 0 && def->update_interval_s >= 0;
}

static void configure(source *from, const wf_source_def *def) {
    from->def = *def;
    from->sector_sin = sqrt(1 - def->sector_cos * def->sector_cos);
    from->lacks_scans = true;
}

source *wfi_source_create(wf_streamer *s, list *among, const wf_source_def *def, wf_vec3 position) {
    wheel *w = pool_reserve(&s->heap, &s->sources, 1) ? wfi_allocate(&s->heap, sizeof(wheel)) : NULL;
    if (!w) return NULL;
    source *from = wfi_pool_take(&s->sources);
    configure(from, def);
    wheel_init(w);
    from->wheel = w;
    from->viewer = from;
    from->asked = from->pose = (pose){position, {1, 0, 0}};
    from->teleported = true;
    list_move(among, &from->link);
    return from;
}

void wfi_source_destroy(wf_streamer *s, source *from) {
    wfi_scans_end(s, from, NULL);
    wfi_probes_drain(s, from);
    wfi_release(&s->heap, from->wheel, sizeof(wheel));
    list_remove(&from->link);
    wfi_pool_give(&s->sources, from);
    // The orders point to sources.
    orders_expire(s);
    s->room_may_differ = true;
}

static source *find(const wf_streamer *s, wf_source id) {
    source *from = wfi_pool_find(&s->sources, id.id);
    return from && from->viewer == from ? from : NULL;
}

wf_status wf_source_add(wf_streamer *s, const wf_source_def *def, wf_vec3 position, wf_source *id) {
    if (!is_valid(def) || !is_position(position)) return WF_INVALID;
    if (s->host_sources.count == WF_MAX_SOURCES) return WF_TOO_MANY;
    const source *from = wfi_source_create(s, &s->host_sources, def, position);
    if (!from) return WF_OUT_OF_MEMORY;
    id->id = slot_id(from->slot);
    return WF_OK;
}

wf_status wf_source_remove(wf_streamer *s, wf_source id) {
    source *from = find(s, id);
    if (!from) return WF_STALE;
    wfi_predictions_clear(s);
    wfi_source_destroy(s, from);
    return WF_OK;
}

wf_status wf_source_set(wf_streamer *s, wf_source id, const wf_source_def *def) {
    source *from = find(s, id);
    if (!from) return WF_STALE;
    if (!is_valid(def)) return WF_INVALID;
    wfi_predictions_clear(s);
    wfi_scans_end(s, from, NULL);
    configure(from, def);
    s->room_may_differ = true;
    return WF_OK;
}

static wf_status place(wf_streamer *s, wf_source id, wf_vec3 position, bool teleported) {
    source *from = find(s, id);
    if (!from) return WF_STALE;
    if (!is_position(position)) return WF_INVALID;
    from->asked.position = position;
    from->teleported |= teleported;
    return WF_OK;
}

wf_status wf_source_move(wf_streamer *s, wf_source id, wf_vec3 position) {
    return place(s, id, position, false);
}

wf_status wf_source_teleport(wf_streamer *s, wf_source id, wf_vec3 position) {
    return place(s, id, position, true);
}

wf_status wf_source_face(wf_streamer *s, wf_source id, wf_vec3 direction) {
    source *from = find(s, id);
    if (!from) return WF_STALE;
    double length = vec_length(direction);
    if (!(length > 1e-150 && length < 1e150)) return WF_INVALID;
    from->asked.direction = vec_scale(direction, 1 / length);
    return WF_OK;
}

static wf_vec3 rounded(wf_vec3 p, double step) {
    if (step == 0) return p;
    return (wf_vec3){floor(p.x / step + 0.5) * step, floor(p.y / step + 0.5) * step,
                     floor(p.z / step + 0.5) * step};
}

void wfi_source_look(wf_streamer *s, source *from) {
    pose next = {rounded(from->asked.position, from->def.rounding_m), from->asked.direction};
    bool moved = !vec_equal(next.position, from->pose.position),
         turned = !vec_equal(next.direction, from->pose.direction);
    if (!moved && !turned && !from->teleported) return;
    double travel_m = vec_length(vec_sub(next.position, from->pose.position));
    if (!from->teleported && travel_m < from->def.update_distance_m &&
        s->now_ns - from->looked_ns < whole_or_huge(from->def.update_interval_s * 1e9))
        return;

    s->unranked_travel_m += travel_m;
    s->backlog.travel_m += travel_m;
    from->pose = next;
    from->looked_ns = s->now_ns;
    double turn = 0;
    if (from->has_transformed_scans) {
        turn = wfi_scans_transform(from);
        // A grid's axes are orthonormal only to within 1e-6, so they can stretch a move.
        travel_m *= 1 + 2e-6;
    }
    // Turning a sector is travel at its rim.
    if (turn > 0) travel_m += turn * from->rim_m;
    if (moved || turn > 0) from->due = wheel_advance(from->wheel, travel_m, from->due);
}

void wfi_sources_move(wf_streamer *s, int64_t elapsed_ns) {
    LIST_EACH (link, &s->host_sources) {
        source *from = LIST_ITEM(link, source, link);
        if (from->teleported) {
            from->velocity = (wf_vec3){0};
        } else if (elapsed_ns > 0 && s->policy_count) {
            from->velocity =
                vec_scale(vec_sub(from->asked.position, from->previous), 1e9 / (double)elapsed_ns);
        }
        from->previous = from->asked.position;
        wfi_source_look(s, from);
    }
}
