#include "judge/viewer.h"

#include <assert.h>

// One frame's judging, for the reporter's callbacks.
typedef struct look {
    viewer_judge *viewer;
    const sim_clock *clock;
    const sim_frame *frame;
    sim_verdict *verdict;
} look;

void sim_viewer_init(viewer_judge *v, const sim_scene *scene, const sim_view *view, bool keeps_path,
                     sim_pop_sink pop_sink) {
    assert(view->missing_every > 0);
    const sim_terrain *terrain = scene->terrain;
    const wf_grid_def *terrain_grid = &scene->grids[scene->terrain_grid].def;
    *v = (viewer_judge){.scene = *scene, .pop_sink = pop_sink, .keeps_path = keeps_path};
    v->eye = sim_eye_create(view, terrain ? terrain->planet_radius_m : 0);
    v->objects = sim_objects_create(scene->partition, scene->grids, &v->eye);
    v->coverage = sim_coverage_create(scene->partition, terrain, &terrain_grid->space);
    if (!terrain) return;
    v->ground = sim_ground_create(terrain, terrain_grid, scene->terrain_grid, &v->eye);
    v->footing = sim_footing_create(terrain, &terrain_grid->space, &v->eye);
}

void sim_viewer_free(viewer_judge *v) {
    sim_objects_destroy(v->objects);
    if (v->ground) sim_ground_destroy(v->ground);
    sim_footing_free(&v->footing);
    sim_coverage_free(&v->coverage);
    free(v->path.items);
}

// A cell shows or hides.
static void flip(viewer_judge *v, wf_cell cell, sim_content content, bool shows) {
    if (content.has_terrain && cell.level == 0) sim_footing_flip(&v->footing, cell, shows);
    if (content.placed >= 0) sim_objects_flip(v->objects, content.placed);
    if (content.has_surface) sim_ground_flip(v->ground, cell);
}

// There is a change in how a cell is wanted.
static void want(viewer_judge *v, wf_cell cell, sim_content content, bool on_screen) {
    if (cell.level == 0) sim_coverage_want(&v->coverage, cell, content.placed, content.has_terrain);
    if (content.placed >= 0) sim_objects_want(v->objects, content.placed, on_screen);
    if (content.has_surface) sim_ground_want(v->ground, cell, on_screen);
}

void sim_viewer_event(viewer_judge *v, const sim_event *event) {
    sim_event_kind kind = event->kind;
    assert(event->content.placed <= 0 || event->content.placed < v->scene.partition->cell_count);
    assert(v->ground || !event->content.has_terrain);
    switch (kind) {
    case SIM_EVENT_SHOW:
    case SIM_EVENT_HIDE: flip(v, *event->cell, event->content, kind == SIM_EVENT_SHOW); break;
    case SIM_EVENT_WANT:
    case SIM_EVENT_PRELOAD:
    case SIM_EVENT_UNWANT: want(v, *event->cell, event->content, kind == SIM_EVENT_WANT); break;
    case SIM_EVENT_LAYER_ON:
    case SIM_EVENT_LAYER_OFF:
        sim_objects_switch_layer(v->objects, event->layer, kind == SIM_EVENT_LAYER_ON);
        break;
    default: break;
    }
}

static void popped(void *self, const sim_pop *pop) {
    const look *now = self;
    viewer_judge *v = now->viewer;
    v->popped += pop->count;
    v->worst_pop_px = greater(v->worst_pop_px, pop->px);
    now->verdict->pop_px = greater(now->verdict->pop_px, pop->px);
    if (v->pop_sink.take) v->pop_sink.take(v->pop_sink.self, now->clock->frame, pop);
}

static void late(void *self, wf_cell cell, double count) {
    const look *now = self;
    sim_cause cause = now->frame->cause_of(now->frame->host, cell);
    assert((int)cause < SIM_CAUSES);
    now->viewer->missing.by_cause[cause] += count;
}

// Adds the last count, times the time for which it has held.
static void add_held(const viewer_judge *v, missing_counts *sum_s) {
    if (v->missing.all == 0) return;
    double held_s = (double)v->held_ns / 1e9;
    sum_s->all += v->missing.all * held_s;
    for (int cause = 0; cause < SIM_CAUSES; cause++)
        sum_s->by_cause[cause] += v->missing.by_cause[cause] * held_s;
}

// Counts anew what is missing, and why. With no reporter, nothing is.
static void count_missing(viewer_judge *v, const reporter *out) {
    add_held(v, &v->missing_s);
    v->held_ns = 0;
    if (v->missing.all > 0) v->missing = (missing_counts){0};
    if (!out) return;
    tally sum = sim_objects_missing(v->objects, out);
    if (v->ground) {
        tally ground = sim_ground_missing(v->ground, out);
        tally_add(&sum, &ground);
    }
    // Voxels are seen only where they are dug into, so all that lack within reach count as one object.
    if (v->ground && v->scene.terrain->depth_m > 0 && v->footing.readiness.unready) {
        wf_site site = v->footing.lacking;
        out->late(out->self, (wf_cell){site.x, site.y, site.z, .grid = (uint16_t)v->scene.terrain_grid}, 1);
        tally_add(&sum, &(tally){.missing = 1, .late = 1});
    }
    v->missing.all = sum.missing;
    v->missing.by_cause[SIM_CAUSE_RANGE] += greater(sum.missing - sum.late, 0);
}

void sim_viewer_frame(viewer_judge *v, const sim_clock *clock, const sim_frame *frame, const sim_pose *pose,
                      sim_verdict *verdict) {
    // Nobody sees the open world from behind a screen, in a stall or indoors.
    bool sees = clock->phase == SIM_PLAYING && !frame->indoors;
    look now = {v, clock, frame, verdict};
    reporter seeing = {&now, popped, late};
    const reporter *out = sees ? &seeing : NULL;

    // Terrain pops in parts of a patch, which add up over the frames.
    double popped_before = v->popped;
    sim_eye_move(&v->eye, pose->position, pose->direction);
    sim_objects_settle(v->objects, out);
    if (v->ground) sim_ground_settle(v->ground, out);
    if (v->popped != popped_before)
        verdict->pops = (int32_t)lesser((double)(whole(v->popped) - whole(popped_before)), INT32_MAX);

    if (sees) sim_coverage_look(&v->coverage, &v->eye);
    bool footing_lacks = sees && v->ground && sim_footing_unready(&v->footing);
    bool unready = footing_lacks || (sees && sim_objects_unready(v->objects));
    bool sampled = clock->frame % v->eye.view.missing_every == 0;
    // A count is not held across a change that is sure to outdate it.
    bool outdated = !v->judged || unready != v->unready || pose->teleported;
    if (!sees || outdated || sampled) count_missing(v, out);
    if (sees && sampled && v->keeps_path)
        APPEND(v->path) = (viewpoint){v->eye.position, v->eye.far_m, v->eye.odometer_m};

    v->judged = sees;
    verdict->unready = v->unready = unready;
    verdict->missing = v->missing.all;
    v->held_ns += frame->length_ns;
    if (v->missing.all > 0 || unready) v->degraded_ns += frame->length_ns;
    if (unready) v->unready_ns += frame->length_ns;
}

void sim_viewer_summarize(const viewer_judge *v, sim_summary *summary) {
    missing_counts missing_s = v->missing_s;
    add_held(v, &missing_s);
    summary->missing_object_s = missing_s.all;
    for (int cause = 0; cause < SIM_CAUSES; cause++)
        summary->missing_by_cause[cause] = missing_s.by_cause[cause];
    summary->pops = whole(v->popped);
    summary->worst_pop_px = v->worst_pop_px;
    summary->degraded_s = (double)v->degraded_ns / 1e9;
    summary->unready_s = (double)v->unready_ns / 1e9;
}
