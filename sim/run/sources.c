// Moves the sources, and the floating origin after one of them.
#include "run/state.h"

static void hear_shift(void *user, wf_vec3 shift) {
    listener *l = user;
    l->origin = minus(l->origin, shift);
}

// Applies max_sources to those that are switched on, and finds the one that the origin follows.
static void choose_streaming(sim_run *run) {
    for (int32_t i = 0, streaming = 0; i < run->def.source_count; i++) {
        wf_source_def def = run->def.sources[i].streaming;
        def.enabled = run->actors[i].switched_on && streaming < run->def.max_sources;
        if (def.enabled && streaming++ == 0) run->followed = i;
        if (def.enabled != run->actors[i].streams)
            sim_check(run, wf_source_set(run->streamer, run->actors[i].id, &def));
        run->actors[i].streams = def.enabled;
    }
    if (run->def.origin.follows >= 0) run->followed = run->def.origin.follows;
}

void sim_source_switch(sim_run *run, int32_t index, bool on) {
    run->actors[index].switched_on = on;
    choose_streaming(run);
}

void sim_sources_create(sim_run *run) {
    const sim_run_def *def = &run->def;
    run->actors = NEW(actor, def->source_count);
    for (int32_t i = 0; i < def->source_count; i++) {
        sim_check(run,
                  wf_source_add(run->streamer, &def->sources[i].streaming, (wf_vec3){0}, &run->actors[i].id));
        run->actors[i].faces = def->sources[i].streaming.sector_cos > -1 || def->policy_count > 0;
        run->actors[i].switched_on = run->actors[i].streams = def->sources[i].streaming.enabled;
    }
    choose_streaming(run);
    sim_check(run, wf_origin_init(&run->origin, def->origin.threshold_m, def->origin.quantum_m));
    run->listeners = NEW(listener, def->listener_count);
    for (int32_t i = 0; i < def->listener_count; i++) {
        run->listeners[i].link = (wf_listener){.shifted = hear_shift, .user = &run->listeners[i]};
        if (def->listeners[i].told) wf_origin_listen(&run->origin, &run->listeners[i].link);
    }
}

// It circles the source that it follows, and looks at it. With no period it trails behind.
sim_cursor sim_orbiting(const sim_source *source, const sim_cursor *followed, double route_s) {
    wf_vec3 behind =
        times(unit_or((wf_vec3){followed->direction.x, followed->direction.y, 0}, (wf_vec3){1, 0, 0}), -1);
    wf_vec3 offset =
        times(source->orbit_s == INFINITY ? behind : sim_heading(route_s / source->orbit_s), source->orbit_m);
    offset.z = source->height_m;
    return (sim_cursor){.position = plus(followed->position, offset),
                        .direction = unit_or(times(offset, -1), followed->direction),
                        .teleported = followed->teleported};
}

static void shift_origin(sim_run *run) {
    bool shifted = false;
    sim_check(run, wf_origin_follow(&run->origin, run->actors[run->followed].at.position, &shifted));
    if (!shifted) return;
    run->summary.shifts++;
    sim_note(run, SIM_EVENT_SHIFT, NULL, 0);
    double ms = (double)run->active_steps * run->def.main.shift_object_ms;
    for (int32_t i = 0; i < run->def.listener_count; i++)
        ms += run->def.listeners[i].told ? run->def.listeners[i].shift_ms : 0;
    sim_spend(run, ON_SHIFT, ms_to_ns(ms));
}

void sim_sources_move(sim_run *run) {
    const sim_source *sources = run->def.sources;
    double route_s = sim_run_route_s(run);
    for (int32_t i = 0; i < run->def.source_count; i++)
        if (sources[i].route) sim_route_advance(sources[i].route, &run->actors[i].at, route_s);
    for (int32_t i = 0; i < run->def.source_count; i++)
        if (!sources[i].route)
            run->actors[i].at = sim_orbiting(&sources[i], &run->actors[sources[i].follow].at, route_s);

    if (run->cut) run->actors[0].at.position = run->cut->to;
    run->actors[0].at.teleported |= run->camera_cuts;
    run->camera_cuts = false;
    for (const actor *a = run->actors; a < run->actors + run->def.source_count; a++) {
        if (a->at.teleported) sim_note(run, SIM_EVENT_TELEPORT, NULL, 0);
        sim_check(run, (a->at.teleported ? wf_source_teleport : wf_source_move)(run->streamer, a->id,
                                                                                a->at.position));
        if (a->faces) sim_check(run, wf_source_face(run->streamer, a->id, a->at.direction));
    }
    shift_origin(run);
}
