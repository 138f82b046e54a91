// What activation steps cost the main thread.
#include "run/state.h"

// Steps from `first` up to `end`, counted within one kind of step.
typedef struct span {
    int32_t first, end;
} span;

// The part of `rest` that falls on the next `steps` steps. `rest` moves on past them.
static span next_span(span *rest, int32_t steps) {
    span part = {rest->first < 0       ? 0
                 : rest->first > steps ? steps
                                       : rest->first,
                 rest->end < 0       ? 0
                 : rest->end > steps ? steps
                                     : rest->end};
    *rest = (span){rest->first - steps, rest->end - steps};
    return part;
}

// The bytes of steps that share some evenly.
static int64_t even_share(int64_t bytes, span part, int32_t steps) {
    return part.end > part.first
               ? bytes / steps * (part.end - part.first) + (part.first == 0 ? bytes % steps : 0)
               : 0;
}

typedef struct work {
    int64_t components, bytes;
} work;

static work own_work(const sim_run *run, const load *l, span *rest) {
    const manifest *m = &l->manifest;
    const sim_partition *p = run->def.partition;
    span objects = next_span(rest, m->object_steps), terrain = next_span(rest, m->has_terrain);
    work sum = {objects.end - objects.first, 0};
    if (m->placed && l->cell.level == 0) {
        int32_t first = m->placed->first_member + objects.first, end = m->placed->first_member + objects.end;
        sum.bytes = p->bytes_before[end] - p->bytes_before[first];
        if (p->components_before) sum.components = p->components_before[end] - p->components_before[first];
    } else {
        sum.bytes = even_share(m->object_bytes, objects, m->object_steps);
    }
    return terrain.end > terrain.first ? (work){sum.components + 1, sum.bytes + m->terrain_bytes} : sum;
}

int64_t sim_activate(sim_run *run, const load *l, int32_t first, int32_t count) {
    const sim_main *costs = &run->def.main;
    span rest = {first, first + count};
    work own = own_work(run, l, &rest);
    double ms =
        (first == 0 ? costs->activate_cell_ms : 0) + (double)own.components * costs->activate_object_ms;
    for (int32_t i = 0; i < run->def.part_count && rest.end > 0; i++) {
        span part = next_span(&rest, l->manifest.part_steps[i]);
        own.bytes += even_share(l->manifest.part_bytes[i], part, l->manifest.part_steps[i]);
        for (int32_t step = part.first; step < part.end; step++) {
            bool reused = sim_shelf_take_oldest(&run->store.pools[i]);
            run->summary.pool_reuses += reused;
            ms += run->def.parts[i].activate_ms + (reused ? 0 : run->def.parts[i].create_ms);
        }
    }
    return ms_to_ns(ms + (double)own.bytes * 1e-6 * costs->activate_mb_ms);
}

int64_t sim_deactivate(sim_run *run, const load *l, int32_t first, int32_t count) {
    span rest = {first, first + count};
    int64_t components = own_work(run, l, &rest).components;
    for (int32_t i = 0; i < run->def.part_count && rest.end > 0; i++) {
        span part = next_span(&rest, l->manifest.part_steps[i]);
        components += part.end - part.first;
        for (int32_t step = part.first; step < part.end; step++)
            sim_shelf_put(&run->store.pools[i], NULL, run->def.parts[i].pooled_bytes, 1);
    }
    return ms_to_ns((double)components * run->def.main.deactivate_object_ms);
}
