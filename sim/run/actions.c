// Timed actions: screens, interiors, cuts, switches, edits, vetoes and questions.
#include "run/state.h"

static int compare_cues(const void *first, const void *second) {
    const cue *a = first, *b = second;
    if (a->at_ns != b->at_ns) return a->at_ns < b->at_ns ? -1 : 1;
    return a->begins != b->begins ? a->begins - b->begins : a->action - b->action;
}

static void switch_layer(sim_run *run, int32_t layer, bool on) {
    if (on == run->layers_on[layer]) return;
    run->layers_on[layer] = on;
    sim_objects_switch_layer(run->objects, layer, on);
    sim_fixture_switch(run, layer, on, false);
}

void sim_actions_create(sim_run *run) {
    const sim_run_def *def = &run->def;
    run->cues = NEW(cue, 2 * def->action_count);
    run->under_way = NEW(bool, def->action_count);
    for (int32_t i = 0; i < def->action_count; i++) {
        int64_t at_ns = s_to_ns(def->actions[i].at_s), duration_ns = s_to_ns(def->actions[i].duration_s);
        run->cues[run->cue_count++] = (cue){at_ns, i, true};
        if (duration_ns > 0) run->cues[run->cue_count++] = (cue){at_ns + duration_ns, i, false};
    }
    qsort(run->cues, (size_t)run->cue_count, sizeof(cue), compare_cues);
    run->layers_on = NEW(bool, def->partition->layer_count);
    run->active_steps = def->partition->fixtures[0].objects;
    for (int32_t i = 0; i < def->partition->layer_count; i++) {
        run->layers_on[i] = def->layers_on[i];
        if (def->layers_on[i])
            sim_fixture_switch(run, i, true, true);
        else
            sim_objects_switch_layer(run->objects, i, false);
    }
}

static bool concerns(const sim_run *run, uint64_t grids, int32_t grid) {
    return grid < open_grid_count(&run->def) && grids >> grid % run->def.partition->grid_count & 1;
}

static void switch_grids(sim_run *run) {
    for (int32_t grid = 0; grid < open_grid_count(&run->def); grid++) {
        int32_t layer = grid / run->def.partition->grid_count - 1;
        bool on =
            !run->interiors && !concerns(run, run->stopped, grid) && (layer < 0 || run->layers_on[layer]);
        sim_check(run, wf_grid_enable(run->streamer, grid, on));
    }
}

static void change_grids(sim_run *run, const sim_action *action) {
    for (int32_t grid = 0; grid < open_grid_count(&run->def); grid++) {
        if (!concerns(run, action->grids, grid)) continue;
        wf_box box = {action->low, action->high};
        sim_check(run,
                  action->deed == SIM_DO_RESET
                      ? wf_grid_reset(run->streamer, grid)
                      : wf_invalidate(run->streamer, grid, box, action->rebuild_proxies ? WF_MAX_LEVELS : 1));
    }
}

// An action's end undoes its beginning.
static void act(sim_run *run, int32_t index, bool begins) {
    const sim_action *action = &run->def.actions[index];
    run->under_way[index] = begins;
    sim_note_action(run, begins ? SIM_EVENT_BEGIN : SIM_EVENT_END, index);
    switch (action->deed) {
    case SIM_DO_SCREEN: sim_begin_wait(run, BEHIND_SCREEN); break;
    case SIM_DO_INTERIOR:
        run->interiors += begins ? 1 : -1;
        sim_check(run, wf_grid_enable(run->streamer, open_grid_count(&run->def) + index, begins));
        sim_begin_wait(run, BEHIND_SCREEN);
        break;
    case SIM_DO_CUT:
        if (begins || run->cut == action) run->cut = begins ? action : NULL;
        run->camera_cuts = true;
        break;
    case SIM_DO_LAYER: switch_layer(run, action->layer, action->on == begins); break;
    case SIM_DO_SOURCE: sim_source_switch(run, action->source, action->on == begins); break;
    case SIM_DO_STOP:
    case SIM_DO_START:
        run->stopped = (action->deed == SIM_DO_STOP) == begins ? run->stopped | action->grids
                                                               : run->stopped & ~action->grids;
        break;
    case SIM_DO_RESET:
    case SIM_DO_EDIT: change_grids(run, action); break;
    case SIM_DO_VETO: break;
    case SIM_DO_ASK: {
        bool ready = wf_is_ready(run->streamer, action->around, action->radius_m, action->grids);
        sim_note_action(run, ready ? SIM_EVENT_READY : SIM_EVENT_NOT_READY, index);
        break;
    }
    }
    switch_grids(run);
}

void sim_actions_run(sim_run *run) {
    for (; run->next_cue < run->cue_count && run->cues[run->next_cue].at_ns <= run->route_ns; run->next_cue++)
        act(run, run->cues[run->next_cue].action, run->cues[run->next_cue].begins);
}

bool sim_actions_allow(const sim_run *run, wf_cell cell, bool show) {
    for (int32_t i = 0; i < run->def.action_count; i++) {
        const sim_action *veto = &run->def.actions[i];
        if (veto->deed != SIM_DO_VETO || !run->under_way[i] || !(show ? veto->showing : veto->hiding) ||
            !concerns(run, veto->grids, cell.grid))
            continue;
        const wf_grid_def *grid = &run->def.grids[cell.grid % run->def.partition->grid_count].def;
        if (wf_site_distance(&grid->space, wf_cell_site(grid, cell),
                             wf_space_from_world(&grid->space, veto->around)) <= veto->radius_m)
            return false;
    }
    return true;
}
