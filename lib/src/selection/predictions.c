// Look-ahead is another source. Each prediction keeps its source from frame to frame.
#include "selection/selection.h"

void wfi_predictions_clear(wf_streamer *s) {
    LIST_EACH (link, &s->predictions) wfi_source_destroy(s, LIST_ITEM(link, source, link));
}

static int32_t list_viewers(wf_streamer *s) {
    int32_t count = 0;
    LIST_EACH (link, &s->host_sources) {
        const source *from = LIST_ITEM(link, source, link);
        if (!from->def.enabled) continue;
        s->viewers[count++] = (wf_viewer){from->asked.position, from->asked.direction, from->velocity,
                                          slot_id(from->slot), from->teleported};
    }
    return count;
}

static int32_t ask_policies(wf_streamer *s, int32_t viewer_count) {
    int32_t count = 0;
    for (int32_t i = 0; i < s->policy_count; i++) {
        const wf_policy *policy = &s->policies[i];
        if (!policy->predict) continue;
        int32_t room = WF_MAX_PREDICTIONS - count;
        int32_t added = policy->predict(policy->user, (double)s->now_ns / 1e9, s->viewers, viewer_count,
                                        s->predicted + count, room);
        count += added < 0 ? 0 : added > room ? room : added;
    }
    return count;
}

// Points `from`, or a new source if it is NULL, at a prediction.
static bool follow(wf_streamer *s, source *from, source *viewer, const wf_prediction *prediction) {
    wf_source_def def = viewer->def;
    // Read as a byte, since a hook may have left any bits there.
    if (!*(const unsigned char *)&prediction->shows) def.target = WF_TARGET_LOADED;
    if (!from) from = wfi_source_create(s, &s->predictions, &def, prediction->position);
    if (!from) return false;
    if (from->viewer != viewer || from->def.target != def.target) {
        wfi_scans_end(s, from, NULL);
        from->def = def;
        from->sector_sin = viewer->sector_sin;
        from->viewer = viewer;
    }
    from->lead_s = greatest(prediction->lead_s, 0);
    from->asked = (pose){prediction->position, viewer->asked.direction};
    from->teleported = viewer->teleported;
    wfi_source_look(s, from);
    return true;
}

wf_status wfi_predict(wf_streamer *s) {
    if (!s->predicted) return WF_OK;
    wf_viewer *viewers =
        wfi_grow(&s->heap, s->viewers, &s->viewer_capacity, s->host_sources.count, sizeof(wf_viewer));
    if (!viewers) return WF_OUT_OF_MEMORY;
    s->viewers = viewers;
    int32_t viewer_count = list_viewers(s), count = ask_policies(s, viewer_count);

    list_link *link = s->predictions.ends.next, *end = &s->predictions.ends;
    for (int32_t i = 0; i < count; i++) {
        const wf_prediction *prediction = &s->predicted[i];
        if (prediction->viewer < 0 || prediction->viewer >= viewer_count ||
            !is_position(prediction->position))
            continue;
        source *viewer = wfi_pool_find(&s->sources, viewers[prediction->viewer].id);
        if (!viewer || viewer->viewer != viewer) continue;
        if (!follow(s, link == end ? NULL : LIST_ITEM(link, source, link), viewer, prediction))
            return WF_OUT_OF_MEMORY;
        if (link != end) link = link->next;
    }
    while (link != end) {
        source *spare = LIST_ITEM(link, source, link);
        link = link->next;
        wfi_source_destroy(s, spare);
    }
    return WF_OK;
}
