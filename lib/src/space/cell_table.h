// The grids, the cells that are known, and the tree that their parents make.
#ifndef WFI_CELL_TABLE_H
#define WFI_CELL_TABLE_H

#include "space/space.h"
#include "support/list.h"
#include "support/memory.h"
#include "wayfar/streamer.h"

#include <assert.h>

// Sizes past this are cut off, so that no sum can overflow.
#define MAX_CELL_BYTES (INT64_C(1) << 40)
// The latest time of a tick. It leaves room to add any saturated duration.
#define MAX_TIME_NS (INT64_C(1) << 62)

enum { SELECTION_WORDS = 16, LIFECYCLE_WORDS = 33, MAX_ARRAYS = 32 };

typedef struct grid {
    wf_grid_def def; // with each level's promotions widened to hold the parents of the level below
    int32_t scales[WF_MAX_LEVELS];
    uint16_t index;
    bool transformed; // its frame is not the world's
} grid;

// A known cell.
typedef struct node node;
struct node {
    slot slot;
    wf_cell cell;
    const grid *grid;
    node *parent;
    // Zeroed room for two parts' own structs, whose list links need addresses that never move.
    uint64_t selection[SELECTION_WORDS], lifecycle[LIFECYCLE_WORDS];
    wf_cell_info info;
    node *first_child, *next_sibling, **link_from, *next_in_bucket;
    list_link known, maybe_unused;
};

// Where a cell is wanted. On screen implies in memory.
typedef struct want {
    bool memory, screen;
} want;

typedef struct table_array {
    void *pointer; // the address of the owner's pointer to the items
    size_t item_bytes;
    const int32_t *count; // of a stack; NULL for a column
} table_array;

typedef struct cell_table {
    allocator *memory;
    const wf_streamer_def *host;
    grid **grids;
    int32_t grid_count, grid_capacity;
    double narrowest_m; // of any grid's sites
    pool nodes;
    list known, maybe_unused;
    node **buckets;
    table_array arrays[MAX_ARRAYS];
    int32_t array_count, capacity; // of each array, in cells
    char *block;                   // holds all arrays
    size_t row_bytes;
} cell_table;

void wfi_table_init(cell_table *table, allocator *memory, const wf_streamer_def *host);
void wfi_table_free(cell_table *table);

// Each has the table keep `array` with an item for every cell that there can be, so that filling it cannot
// fail. It moves when the table grows. A column is indexed by a node's slot, and starts zeroed. A stack keeps
// only its first `count` items, so the pages of the rest stay untouched.
#define TABLE_ADD_COLUMN(table, array, type) \
    wfi_table_add_array(table, (table_array){&(array), sizeof(type), NULL})
#define TABLE_ADD_STACK(table, array, type, count) \
    wfi_table_add_array(table, (table_array){&(array), sizeof(type), &(count)})
void wfi_table_add_array(cell_table *table, table_array array);

// The definition must be valid. NULL if memory ran out.
const grid *wfi_table_add_grid(cell_table *table, const wf_grid_def *def);
void wfi_table_enable_grid(cell_table *table, int32_t index, bool enabled);

node *wfi_table_find(const cell_table *table, wf_cell cell);

// After this, `count` cells of the grid can be added with their ancestors.
bool wfi_table_reserve(cell_table *table, const grid *g, int32_t count);
node *wfi_table_add(cell_table *table, const grid *g, wf_cell cell, const wf_cell_info *info);
void wfi_node_attach(node *n, node *parent);
void wfi_table_remove(cell_table *table, node *n);

// Asks the host, and makes the answer safe to use.
wf_cell_info wfi_table_describe(const cell_table *table, const grid *g, wf_cell cell);
void wfi_table_describe_again(const cell_table *table, node *n);

// Whether the host has content for a cell that need not be known, nor possible.
bool wfi_table_cell_exists(const cell_table *table, wf_cell cell);

// Notes that a part has let go of a node. It stays valid until the next tick.
static inline void table_release(cell_table *table, node *n) {
    list_move(&table->maybe_unused, &n->maybe_unused);
}

// Takes a node that was released, or gives NULL.
static inline node *table_take_released(cell_table *table) {
    if (!table->maybe_unused.count) return NULL;
    node *n = LIST_FIRST(&table->maybe_unused, node, maybe_unused);
    list_remove(&n->maybe_unused);
    return n;
}

// NULL if the slot is free.
static inline node *table_node_at(const cell_table *table, uint32_t index) {
    slot *item = pool_slot(&table->nodes, index);
    return slot_is_used(item) ? (node *)(void *)item : NULL;
}

static inline void node_correct_bytes(node *n, int64_t bytes) {
    n->info.bytes = bytes;
}

static inline wf_site node_site(const node *n) {
    return (wf_site){n->cell.x, n->cell.y, n->cell.z, n->grid->scales[n->cell.level] + n->cell.promotion};
}

static inline bool swaps_by_replace(const node *n) {
    return n->grid->def.swap == WF_SWAP_REPLACE;
}

// Under replace, the children of a cell are a family: they are wanted, shown and evicted together.
static inline bool is_in_family(const node *n) {
    return n->parent && swaps_by_replace(n);
}

#define EACH_CHILD(child, n) for (node *child = (n)->first_child; child; child = child->next_sibling)

// These two walk the cell's family, or the cell alone.
static inline node *first_member(node *n) {
    return is_in_family(n) ? n->parent->first_child : n;
}

static inline node *next_member(const node *member) {
    return is_in_family(member) ? member->next_sibling : NULL;
}

// The order of identity: coarser levels first. It settles every tie, so that no command depends on the order
// in which cells were found.
static inline bool cell_precedes(const wf_cell *a, const wf_cell *b) {
    if (a->level != b->level) return a->level > b->level;
    if (a->grid != b->grid) return a->grid < b->grid;
    if (a->promotion != b->promotion) return a->promotion < b->promotion;
    if (a->x != b->x) return a->x < b->x;
    return a->y != b->y ? a->y < b->y : a->z < b->z;
}

// ---- Collections with room for every cell

typedef struct cell_list {
    node **nodes;
    int32_t count;
} cell_list;

void wfi_cell_list_init(cell_list *cells, cell_table *table);
// By identity.
void wfi_cell_list_sort(cell_list *cells);

static inline void cell_list_add(cell_list *cells, node *n) {
    cells->nodes[cells->count++] = n;
}

// Slots, each at most once. A slot stays in the set when its node is removed, or replaced by another.
typedef struct slot_set {
    uint32_t *slots;
    bool *holds;
    int32_t count;
} slot_set;

void wfi_slot_set_init(slot_set *set, cell_table *table);

static inline void slot_set_add(slot_set *set, uint32_t index) {
    if (set->holds[index]) return;
    set->holds[index] = true;
    set->slots[set->count++] = index;
}

static inline uint32_t slot_set_pop(slot_set *set) {
    assert(set->count > 0);
    uint32_t index = set->slots[--set->count];
    set->holds[index] = false;
    return index;
}

#endif
