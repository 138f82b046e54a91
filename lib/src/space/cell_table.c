#include "space/cell_table.h"

#include <string.h>

// Sparse, since each wrong node in a chain is a cache miss.
enum { BUCKETS_PER_NODE = 4, MAX_CAPACITY = 1 << 27 };

void wfi_table_init(cell_table *table, allocator *memory, const wf_streamer_def *host) {
    *table = (cell_table){
        .memory = memory, .host = host, .narrowest_m = INFINITY, .nodes.item_bytes = sizeof(node)};
    list_init(&table->known);
    list_init(&table->maybe_unused);
    TABLE_ADD_COLUMN(table, table->buckets, node *[BUCKETS_PER_NODE]);
}

void wfi_table_free(cell_table *table) {
    for (int32_t i = 0; i < table->grid_count; i++) wfi_release(table->memory, table->grids[i], sizeof(grid));
    wfi_release(table->memory, table->grids, (size_t)table->grid_capacity * sizeof(grid *));
    wfi_release(table->memory, table->block, (size_t)table->capacity * table->row_bytes);
    wfi_pool_free(table->memory, &table->nodes);
}

void wfi_table_add_array(cell_table *table, table_array array) {
    assert(!table->block && table->array_count < MAX_ARRAYS);
    table->arrays[table->array_count++] = array;
    table->row_bytes += array.item_bytes;
}

// ---- Grids

static bool is_transformed(const wf_space *space) {
    wf_space plain = wf_default_grid().space;
    return !vec_equal(space->position, plain.position) || !vec_equal(space->x_axis, plain.x_axis) ||
           !vec_equal(space->y_axis, plain.y_axis) || !vec_equal(space->z_axis, plain.z_axis);
}

// Finds each level's scale, and adds the promotions that give every cell a parent.
static void complete_levels(grid *g) {
    for (int32_t level = 1; level < g->def.level_count; level++) {
        g->scales[level] = wf_level_scale(&g->def, level);
        int32_t step = g->scales[level] - g->scales[level - 1];
        uint64_t below = g->def.levels[level - 1].promotions;
        bool needs_unpromoted = below & ((UINT64_C(1) << step) - 1);
        g->def.levels[level].promotions |= (uint32_t)(below >> step) | needs_unpromoted;
    }
}

const grid *wfi_table_add_grid(cell_table *table, const wf_grid_def *def) {
    grid **grids =
        wfi_grow(table->memory, table->grids, &table->grid_capacity, table->grid_count + 1, sizeof(grid *));
    if (!grids) return NULL;
    table->grids = grids;
    grid *g = wfi_allocate(table->memory, sizeof(grid));
    if (!g) return NULL;
    g->def = *def;
    g->index = (uint16_t)table->grid_count;
    g->transformed = is_transformed(&def->space);
    complete_levels(g);
    table->narrowest_m = least(table->narrowest_m, wf_site_width(&def->space, 0));
    grids[table->grid_count++] = g;
    return g;
}

void wfi_table_enable_grid(cell_table *table, int32_t index, bool enabled) {
    table->grids[index]->def.enabled = enabled;
}

// ---- Cells

// Cells come and go in fours, which so share a cache line here.
static node **bucket_of(const cell_table *table, wf_cell cell) {
    uint64_t kind = (uint64_t)cell.grid << 16 | (uint64_t)cell.level << 8 | cell.promotion;
    uint64_t x = (uint64_t)cell.x, y = (uint64_t)cell.y;
    uint64_t hash = (x >> 1) * UINT64_C(0x9e3779b97f4a7c15) + (y >> 1) * UINT64_C(0xc2b2ae3d27d4eb4f) +
                    (uint64_t)cell.z * UINT64_C(0x165667b19e3779f9) + kind * UINT64_C(0xd6e8feb86659fd93);
    uint64_t corner = (y & 1) << 1 | (x & 1), mask = (uint64_t)table->capacity * BUCKETS_PER_NODE - 1;
    return &table->buckets[(hash >> 32 << 2 | corner) & mask];
}

static bool cell_equal(const wf_cell *a, const wf_cell *b) {
    return a->x == b->x && a->y == b->y && a->z == b->z && a->grid == b->grid && a->level == b->level &&
           a->promotion == b->promotion;
}

node *wfi_table_find(const cell_table *table, wf_cell cell) {
    if (!table->buckets) return NULL;
    node *n = *bucket_of(table, cell);
    while (n && !cell_equal(&n->cell, &cell)) n = n->next_in_bucket;
    return n;
}

static void add_to_bucket(cell_table *table, node *n) {
    node **bucket = bucket_of(table, n->cell);
    n->next_in_bucket = *bucket;
    *bucket = n;
}

// A capacity of whole chunks of the pool gives every slot a row, and keeps each array aligned.
static bool grow_arrays(cell_table *table, int32_t cells) {
    int32_t capacity = CHUNK_ITEMS;
    if (cells > MAX_CAPACITY) return false;
    while (capacity < cells) capacity *= 2;
    if ((size_t)capacity > SIZE_MAX / table->row_bytes) return false;
    char *block = wfi_allocate_raw(table->memory, (size_t)capacity * table->row_bytes);
    if (!block) return false;

    size_t row_offset = 0, old_capacity = (size_t)table->capacity;
    for (const table_array *a = table->arrays; a < table->arrays + table->array_count; a++) {
        char *items = block + row_offset * (size_t)capacity;
        size_t kept = a->count ? (size_t)*a->count : a->pointer == &table->buckets ? 0 : old_capacity;
        if (kept) memcpy(items, table->block + row_offset * old_capacity, kept * a->item_bytes);
        if (!a->count) memset(items + kept * a->item_bytes, 0, ((size_t)capacity - kept) * a->item_bytes);
        memcpy(a->pointer, &items, sizeof items);
        row_offset += a->item_bytes;
    }
    wfi_release(table->memory, table->block, old_capacity * table->row_bytes);
    table->block = block;
    table->capacity = capacity;
    LIST_EACH (link, &table->known) add_to_bucket(table, LIST_ITEM(link, node, known));
    return true;
}

bool wfi_table_reserve(cell_table *table, const grid *g, int32_t count) {
    int32_t added = count * g->def.level_count, cells = table->nodes.used + added;
    if (cells > table->capacity && !grow_arrays(table, cells)) return false;
    return pool_reserve(table->memory, &table->nodes, added);
}

node *wfi_table_add(cell_table *table, const grid *g, wf_cell cell, const wf_cell_info *info) {
    node *n = wfi_pool_take(&table->nodes);
    assert(n->slot.index < (uint32_t)table->capacity);
    n->cell = cell;
    n->grid = g;
    n->info = *info;
    add_to_bucket(table, n);
    list_move(&table->known, &n->known);
    return n;
}

void wfi_node_attach(node *n, node *parent) {
    assert(parent->cell.level == n->cell.level + 1);
    n->parent = parent;
    n->link_from = &parent->first_child;
    n->next_sibling = parent->first_child;
    if (n->next_sibling) n->next_sibling->link_from = &n->next_sibling;
    parent->first_child = n;
}

void wfi_table_remove(cell_table *table, node *n) {
    assert(!n->first_child && !n->maybe_unused.owner);
    node **link = bucket_of(table, n->cell);
    while (*link != n) link = &(*link)->next_in_bucket;
    *link = n->next_in_bucket;
    if (n->parent) {
        *n->link_from = n->next_sibling;
        if (n->next_sibling) n->next_sibling->link_from = n->link_from;
        table_release(table, n->parent);
    }
    list_remove(&n->known);
    wfi_pool_give(&table->nodes, n);
}

// ---- The host's descriptions

static int64_t safe_bytes(int64_t bytes) {
    return bytes < 0 ? 0 : bytes > MAX_CELL_BYTES ? MAX_CELL_BYTES : bytes;
}

wf_cell_info wfi_table_describe(const cell_table *table, const grid *g, wf_cell cell) {
    wf_site site = {cell.x, cell.y, cell.z, g->scales[cell.level] + cell.promotion};
    wf_box box = site_box(&g->def.space, &site);
    wf_cell_info info = {.exists = true, .steps = 1, .content = box};
    if (table->host->describe) table->host->describe(table->host->user, cell, &info);
    if (info.steps < 1) info.steps = 1;
    info.bytes = safe_bytes(info.bytes);
    info.shared_bytes = safe_bytes(info.shared_bytes);
    if (g->def.distance == WF_DISTANCE_CONTENT) {
        wf_vec3 margin = vec_splat((box.high.x - box.low.x) / 2);
        wf_vec3 low = vec_sub(box.low, margin), high = vec_add(box.high, margin);
        info.content =
            (wf_box){vec_clamp(info.content.low, low, high), vec_clamp(info.content.high, low, high)};
    }
    return info;
}

void wfi_table_describe_again(const cell_table *table, node *n) {
    n->info = wfi_table_describe(table, n->grid, n->cell);
}

bool wfi_table_cell_exists(const cell_table *table, wf_cell cell) {
    if (cell.grid >= table->grid_count) return false;
    const grid *g = table->grids[cell.grid];
    return wfi_grid_has_place(&g->def, cell) && wfi_table_describe(table, g, cell).exists;
}

// ---- Collections

void wfi_cell_list_init(cell_list *cells, cell_table *table) {
    TABLE_ADD_STACK(table, cells->nodes, node *, cells->count);
}

// A Shell sort, since qsort may allocate and most lists are short.
void wfi_cell_list_sort(cell_list *cells) {
    node **nodes = cells->nodes;
    int32_t gap = 1;
    while (gap < cells->count / 9) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int32_t i = gap; i < cells->count; i++) {
            node *moving = nodes[i];
            int32_t at = i;
            for (; at >= gap && cell_precedes(&moving->cell, &nodes[at - gap]->cell); at -= gap)
                nodes[at] = nodes[at - gap];
            nodes[at] = moving;
        }
    }
}

void wfi_slot_set_init(slot_set *set, cell_table *table) {
    TABLE_ADD_STACK(table, set->slots, uint32_t, set->count);
    TABLE_ADD_COLUMN(table, set->holds, bool);
}
