// The host's allocator, counted, and pools of fixed-size items with stable addresses.
#ifndef WFI_MEMORY_H
#define WFI_MEMORY_H

#include "wayfar/base.h"

typedef struct allocator {
    wf_allocator host;
    int64_t bytes;
} allocator;

// Each gives NULL if the host refuses. The second zeroes the block.
void *wfi_allocate_raw(allocator *memory, size_t bytes);
void *wfi_allocate(allocator *memory, size_t bytes);
void wfi_release(allocator *memory, void *block, size_t bytes);

// Returns an array of at least `wanted` items that starts with those of `items`, or NULL with nothing
// changed.
void *wfi_grow(allocator *memory, void *items, int32_t *capacity, int32_t wanted, size_t item_bytes);

// Asks for all of an item's cache lines together, where using it would miss them one by one.
static inline void prefetch(const void *item, size_t bytes) {
#ifdef __GNUC__
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch((const char *)item + at);
#else
    (void)item;
    (void)bytes;
#endif
}

// The first member of every pooled item. The generation is odd while the item is in use.
typedef struct slot {
    uint32_t index, generation;
} slot;

enum { CHUNK_ITEMS = 64 };

typedef struct pool {
    size_t item_bytes;
    char **chunks;
    int32_t chunk_count, chunk_capacity, used, spare;
    slot *first_spare;
} pool;

bool wfi_pool_grow(allocator *memory, pool *p, int32_t count);

// After this, `count` takes cannot fail.
static inline bool pool_reserve(allocator *memory, pool *p, int32_t count) {
    return p->spare >= count || wfi_pool_grow(memory, p, count);
}

// Zeroed but for its slot.
void *wfi_pool_take(pool *p);
void wfi_pool_give(pool *p, void *item);
void wfi_pool_free(allocator *memory, pool *p);

static inline uint64_t slot_id(slot item) {
    return (uint64_t)item.generation << 32 | item.index;
}

// Of any item of the pool, in use or spare.
static inline slot *pool_slot(const pool *p, uint32_t index) {
    return (slot *)(void *)(p->chunks[index / CHUNK_ITEMS] + index % CHUNK_ITEMS * p->item_bytes);
}

static inline bool slot_is_used(const slot *item) {
    return item->generation % 2 == 1;
}

// NULL unless the id is that of an item in use.
void *wfi_pool_find(const pool *p, uint64_t id);

#endif
