// Memory outside cells: shared assets, and the shelves of caches, pools and garbage. Assets in use count
// against the core's cap. Shelves use only what the cap leaves.
#include "run/state.h"

// The assets of a cell or a fixture, but for those that never leave.
#define EACH_ASSET(index, run, holder) \
    for (int32_t at = 0, index; \
         (holder) && (index = next_asset(run, (holder)->first_asset, (holder)->asset_count, &at)) >= 0;)

static int32_t next_asset(const sim_run *run, int32_t first, int32_t count, int32_t *at) {
    const sim_partition *p = run->def.partition;
    while (*at < count) {
        int32_t index = p->assets[first + (*at)++];
        if (!p->permanent_assets[index]) return index;
    }
    return -1;
}

static int64_t asset_bytes(const sim_run *run, int32_t index) {
    return run->def.partition->asset_bytes[index];
}

static void add_asset_bytes(sim_run *run, int64_t bytes) {
    run->store.asset_bytes += bytes;
    sim_check(run, wf_set_external_bytes(run->streamer,
                                         run->def.partition->permanent_bytes + run->store.asset_bytes));
}

static bool defers(const sim_run *run) {
    return run->def.garbage.interval_s != INFINITY || run->def.garbage.max_cells != WF_UNLIMITED;
}

static asset *hold_asset(sim_run *run, int32_t index) {
    asset *a = &run->store.assets[index];
    if (a->users++ > 0) return a;
    *a = (asset){.users = 1, .job = NO_JOB};
    add_asset_bytes(run, asset_bytes(run, index));
    return a;
}

static void take_asset(sim_run *run, int32_t index, wf_cell cell) {
    asset *a = hold_asset(run, index);
    if (a->resident || a->job != NO_JOB) return;
    sim_job job = {(uint64_t)index, cell, asset_bytes(run, index), 1, run->def.loading.stages};
    if (run->def.loading.main_thread)
        sim_asset_done(run, index, false);
    else
        a->job = run->def.platform.submit(run->def.platform.self, &job);
}

// Returns the bytes that this freed.
static int64_t release_asset(sim_run *run, int32_t index) {
    asset *a = &run->store.assets[index];
    if (--a->users > 0) return 0;
    if (a->job != NO_JOB) run->def.platform.cancel(run->def.platform.self, a->job);
    if (a->resident && !a->ever_shown) run->wasted_bytes += asset_bytes(run, index);
    add_asset_bytes(run, -asset_bytes(run, index));
    return asset_bytes(run, index);
}

void sim_assets_take(sim_run *run, const load *l) {
    EACH_ASSET (index, run, l->manifest.placed) take_asset(run, index, l->cell);
}

int64_t sim_assets_release(sim_run *run, const load *l) {
    int64_t freed = 0;
    EACH_ASSET (index, run, l->manifest.placed) freed += release_asset(run, index);
    return freed;
}

void sim_fixture_switch(sim_run *run, int32_t layer, bool on, bool at_start) {
    const sim_fixture *fixture = &run->def.partition->fixtures[layer + 1];
    run->active_steps += on ? fixture->objects : -fixture->objects;
    EACH_ASSET (index, run, fixture) {
        if (!on)
            release_asset(run, index);
        else if (at_start)
            hold_asset(run, index)->resident = true;
        else
            take_asset(run, index,
                       (wf_cell){.grid = (uint16_t)((layer + 1) * run->def.partition->grid_count)});
        run->store.assets[index].ever_shown |= on;
    }
}

void sim_assets_show(sim_run *run, const load *l) {
    EACH_ASSET (index, run, l->manifest.placed) run->store.assets[index].ever_shown = true;
}

void sim_asset_done(sim_run *run, int32_t index, bool failed) {
    run->store.assets[index].job = NO_JOB;
    run->store.assets[index].resident = !failed;
    if (!failed) run->read_bytes += asset_bytes(run, index);
}

const asset *sim_asset_awaited(const sim_run *run, const load *l) {
    EACH_ASSET (index, run, l->manifest.placed) {
        if (!run->store.assets[index].resident) return &run->store.assets[index];
    }
    return NULL;
}

void sim_store_keep(sim_run *run, const load *l) {
    int64_t garbage = l->manifest.bytes + sim_assets_release(run, l);
    for (int32_t i = 0; i < run->def.part_count; i++) {
        if (!l->manifest.part_steps[i] || run->def.parts[i].cache_mb == 0) continue;
        sim_shelf_put(&run->store.caches[i], &l->cell, l->manifest.part_bytes[i], 1);
        garbage -= l->manifest.part_bytes[i];
    }
    if (defers(run)) sim_shelf_put(&run->store.garbage, NULL, garbage > 0 ? garbage : 0, l->manifest.steps);
}

int64_t sim_store_bytes(const sim_run *run) {
    int64_t bytes = run->store.asset_bytes + run->store.garbage.bytes;
    for (int32_t i = 0; i < run->def.part_count; i++)
        bytes += run->store.caches[i].bytes + run->store.pools[i].bytes;
    return bytes;
}

static void collect(sim_run *run) {
    shelf *garbage = &run->store.garbage;
    run->store.collected_ns = run->now_ns;
    run->summary.collections++;
    sim_note(run, SIM_EVENT_COLLECT, NULL, garbage->bytes);
    sim_spend(
        run, ON_COLLECTION,
        ms_to_ns(run->def.main.collect_ms + (double)garbage->objects * run->def.main.collect_object_ms));
    while (garbage->count) sim_shelf_take_oldest(garbage);
}

void sim_store_trim(sim_run *run, int64_t held_bytes) {
    store *s = &run->store;
    if (!run->def.part_count && !defers(run)) return;
    int64_t room = whole(run->def.budget.memory_mb * 1e6) - held_bytes - run->def.partition->permanent_bytes;
    if (s->garbage.count > run->def.garbage.max_cells ||
        run->now_ns - s->collected_ns >= s_to_ns(run->def.garbage.interval_s) ||
        (s->garbage.count && sim_store_bytes(run) > room))
        collect(run);
    for (int32_t i = 0; i < run->def.part_count; i++) {
        const sim_part *part = &run->def.parts[i];
        shelf *cache = &s->caches[i], *pool = &s->pools[i];
        while (cache->count && (cache->bytes > whole(part->cache_mb * 1e6) || sim_store_bytes(run) > room))
            sim_shelf_take_oldest(cache);
        int32_t destroyed = 0;
        for (; (pool->count > part->pool_size && destroyed < part->trim_per_frame) ||
               (pool->bytes && sim_store_bytes(run) > room);
             destroyed++)
            sim_shelf_take_oldest(pool);
        sim_spend(run, ON_DEACTIVATION, ms_to_ns(destroyed * part->destroy_ms));
    }
}

void sim_store_free(store *s) {
    free(s->assets);
    sim_shelf_free(&s->garbage);
    for (int i = 0; i < SIM_MAX_PARTS; i++) {
        sim_shelf_free(&s->caches[i]);
        sim_shelf_free(&s->pools[i]);
    }
}
