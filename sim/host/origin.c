#include "host/origin.h"

#include "support/allocation.h"
#include "support/numeric.h"

static void hear_shift(void *user, wf_vec3 shift) {
    wf_vec3 *believed = user;
    *believed = minus(*believed, shift);
}

void sim_origin_init(floating_origin *o, host_context *context) {
    const sim_run_def *def = context->def;
    *o = (floating_origin){.context = context,
                           .listeners = NEW(wf_listener, def->listener_count),
                           .believed = NEW(wf_vec3, def->listener_count)};
    sim_check(context, wf_origin_init(&o->core, def->origin.threshold_m, def->origin.quantum_m));
    for (int32_t i = 0; i < def->listener_count; i++) {
        o->listeners[i] = (wf_listener){.shifted = hear_shift, .user = &o->believed[i]};
        if (def->listeners[i].told) wf_origin_listen(&o->core, &o->listeners[i]);
    }
}

void sim_origin_free(floating_origin *o) {
    free(o->listeners);
    free(o->believed);
}

void sim_origin_follow(floating_origin *o, wf_vec3 position, int64_t objects) {
    const sim_run_def *def = o->context->def;
    bool shifted = false;
    sim_check(o->context, wf_origin_follow(&o->core, position, &shifted));
    if (!shifted) return;
    sim_emit(o->context, (sim_event){.kind = SIM_EVENT_SHIFT});
    double ms = (double)objects * def->main.shift_object_ms;
    for (int32_t i = 0; i < def->listener_count; i++)
        ms += def->listeners[i].told ? def->listeners[i].shift_ms : 0;
    sim_spend(o->context, SIM_COST_SHIFT, ms_to_ns(ms));
}
