#include "cells.h"

#include "scheduler/order.h"

// Sparse, since each wrong node in a chain is a cache miss.
enum { BUCKETS_PER_NODE = 4 };

// Cells come and go in fours, which so share a cache line here.
static node **bucket_of(const wf_streamer *s, wf_cell cell) {
    uint64_t kind = (uint64_t)cell.grid << 16 | (uint64_t)cell.level << 8 | cell.promotion;
    uint64_t x = (uint64_t)cell.x, y = (uint64_t)cell.y;
    uint64_t hash = (x >> 1) * UINT64_C(0x9e3779b97f4a7c15) + (y >> 1) * UINT64_C(0xc2b2ae3d27d4eb4f) +
                    (uint64_t)cell.z * UINT64_C(0x165667b19e3779f9) + kind * UINT64_C(0xd6e8feb86659fd93);
    return &s->buckets[(hash >> 32 << 2 | (y & 1) << 1 | (x & 1)) & (uint64_t)(s->bucket_count - 1)];
}

node *wfi_cell_find(const wf_streamer *s, wf_cell cell) {
    if (!s->buckets) return NULL;
    node *n = *bucket_of(s, cell);
    while (n &&
           !(n->cell.x == cell.x && n->cell.y == cell.y && n->cell.z == cell.z && n->cell.grid == cell.grid &&
             n->cell.level == cell.level && n->cell.promotion == cell.promotion))
        n = n->next_in_bucket;
    return n;
}

static void add_to_bucket(wf_streamer *s, node *n) {
    node **bucket = bucket_of(s, n->cell);
    n->next_in_bucket = *bucket;
    *bucket = n;
}

static bool grow_tables(wf_streamer *s, int32_t nodes) {
    int32_t count = 0;
    node **buckets = wfi_grow(&s->heap, NULL, &count, nodes * BUCKETS_PER_NODE, sizeof(node *));
    if (!buckets) return false;
    if (!wfi_orders_reserve(s, count / BUCKETS_PER_NODE)) {
        wfi_release(&s->heap, buckets, (size_t)count * sizeof(node *));
        return false;
    }
    wfi_release(&s->heap, s->buckets, (size_t)s->bucket_count * sizeof(node *));
    s->buckets = buckets;
    s->bucket_count = count;
    LIST_EACH (link, &s->known) add_to_bucket(s, LIST_ITEM(link, node, known));
    return true;
}

bool wfi_cells_reserve(wf_streamer *s, const grid *g, int32_t count) {
    int32_t added = count * g->def.level_count;
    if (s->nodes.used + added > s->bucket_count / BUCKETS_PER_NODE && !grow_tables(s, s->nodes.used + added))
        return false;
    return pool_reserve(&s->heap, &s->nodes, added);
}

static int64_t safe_bytes(int64_t bytes) {
    return bytes < 0 ? 0 : bytes > MAX_CELL_BYTES ? MAX_CELL_BYTES : bytes;
}

// Written so that NaN gives the low bound.
static wf_vec3 within(wf_vec3 p, const wf_box *box, double margin) {
    return (wf_vec3){least(greatest(p.x, box->low.x - margin), box->high.x + margin),
                     least(greatest(p.y, box->low.y - margin), box->high.y + margin),
                     least(greatest(p.z, box->low.z - margin), box->high.z + margin)};
}

wf_cell_info wfi_cell_describe(const wf_streamer *s, const grid *g, wf_cell cell) {
    wf_site site = {cell.x, cell.y, cell.z, g->scales[cell.level] + cell.promotion};
    wf_box box = site_box(&g->def.space, &site);
    wf_cell_info info = {.exists = true, .steps = 1, .content = box};
    if (s->def.describe) s->def.describe(s->def.user, cell, &info);
    if (info.steps < 1) info.steps = 1;
    info.bytes = safe_bytes(info.bytes);
    info.shared_bytes = safe_bytes(info.shared_bytes);
    if (g->def.distance == WF_DISTANCE_CONTENT) {
        double margin = (box.high.x - box.low.x) / 2;
        info.content =
            (wf_box){within(info.content.low, &box, margin), within(info.content.high, &box, margin)};
    }
    return info;
}

node *wfi_cell_get(wf_streamer *s, grid *g, wf_cell cell, bool even_if_empty) {
    node *n = wfi_cell_find(s, cell);
    if (n) return n->info.exists || even_if_empty ? n : NULL;
    wf_cell_info info = wfi_cell_describe(s, g, cell);
    if (!info.exists && !even_if_empty) return NULL;

    n = wfi_pool_take(&s->nodes);
    n->cell = cell;
    n->grid = g;
    n->info = info;
    n->covered = !info.exists;
    n->range_m = g->def.levels[cell.level].range_m;
    add_to_bucket(s, n);
    list_move(&s->known, &n->known);
    if (cell.level + 1 < g->def.level_count) {
        n->parent = wfi_cell_get(s, g, wf_cell_parent(&g->def, cell), true);
        n->link_from = &n->parent->first_child;
        n->next_sibling = n->parent->first_child;
        if (n->next_sibling) n->next_sibling->link_from = &n->next_sibling;
        n->parent->first_child = n;
    }
    // A new sibling takes on its family's wish.
    if (has_siblings(n)) list_move(&s->touched, &n->touched);
    return n;
}

static bool is_needed(const node *n) {
    if (n->own.probes || n->family.probes || n->first_child || n->has_family) return true;
    if (n->resident.owner || n->waiting.owner || n->touched.owner || n->cover.owner || n->on_dirty_path)
        return true;
    return n->info.exists && (n->wanted.memory || (has_siblings(n) && n->parent->has_family));
}

static void forget(wf_streamer *s, node *n) {
    node **link = bucket_of(s, n->cell);
    while (*link != n) link = &(*link)->next_in_bucket;
    *link = n->next_in_bucket;
    if (n->parent) {
        *n->link_from = n->next_sibling;
        if (n->next_sibling) n->next_sibling->link_from = n->link_from;
        cell_loosen(s, n->parent);
    }
    list_remove(&n->known);
    list_remove(&n->unranged);
    wfi_pool_give(&s->nodes, n);
}

void wfi_cells_sweep(wf_streamer *s) {
    while (s->loose.count) {
        node *n = LIST_FIRST(&s->loose, node, loose);
        list_remove(&n->loose);
        if (!is_needed(n)) forget(s, n);
    }
}
