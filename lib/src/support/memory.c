#include "support/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// Under the address sanitizer, using an item after it went back to its pool is an error, as it is with free.
#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

static void *from_malloc(void *user, size_t bytes) {
    (void)user;
    return malloc(bytes);
}

static void to_free(void *user, void *block, size_t bytes) {
    (void)user;
    (void)bytes;
    free(block);
}

wf_allocator wf_default_allocator(void) {
    return (wf_allocator){.allocate = from_malloc, .release = to_free};
}

void *wfi_allocate_raw(allocator *memory, size_t bytes) {
    void *block = memory->host.allocate(memory->host.user, bytes);
    if (block) memory->bytes += (int64_t)bytes;
    return block;
}

void *wfi_allocate(allocator *memory, size_t bytes) {
    void *block = wfi_allocate_raw(memory, bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

void wfi_release(allocator *memory, void *block, size_t bytes) {
    if (!block) return;
    memory->bytes -= (int64_t)bytes;
    memory->host.release(memory->host.user, block, bytes);
}

void *wfi_grow(allocator *memory, void *items, int32_t *capacity, int32_t wanted, size_t item_bytes) {
    if (items && wanted <= *capacity) return items;
    if (wanted > INT32_MAX / 2) return NULL;
    int32_t grown = 4;
    while (grown < wanted) grown *= 2;
    void *larger = wfi_allocate(memory, (size_t)grown * item_bytes);
    if (!larger) return NULL;
    if (items) memcpy(larger, items, (size_t)*capacity * item_bytes);
    wfi_release(memory, items, (size_t)*capacity * item_bytes);
    *capacity = grown;
    return larger;
}

// A spare item keeps the next spare's address just past its slot.
static void add_spare(pool *p, slot *item) {
    memcpy((void *)(item + 1), &p->first_spare, sizeof(slot *));
    ASAN_POISON_MEMORY_REGION(item + 1, p->item_bytes - sizeof(slot));
    p->first_spare = item;
    p->spare++;
}

bool wfi_pool_grow(allocator *memory, pool *p, int32_t count) {
    while (p->spare < count) {
        char **chunks = wfi_grow(memory, p->chunks, &p->chunk_capacity, p->chunk_count + 1, sizeof(char *));
        if (!chunks) return false;
        p->chunks = chunks;
        chunks[p->chunk_count] = wfi_allocate(memory, CHUNK_ITEMS * p->item_bytes);
        if (!chunks[p->chunk_count]) return false;
        uint32_t first = (uint32_t)p->chunk_count++ * CHUNK_ITEMS;
        for (uint32_t index = first + CHUNK_ITEMS; index-- > first;) {
            pool_slot(p, index)->index = index;
            add_spare(p, pool_slot(p, index));
        }
    }
    return true;
}

void *wfi_pool_take(pool *p) {
    assert(p->spare > 0);
    slot *item = p->first_spare;
    ASAN_UNPOISON_MEMORY_REGION(item + 1, p->item_bytes - sizeof(slot));
    memcpy(&p->first_spare, (void *)(item + 1), sizeof(slot *));
    memset(item + 1, 0, p->item_bytes - sizeof(slot));
    item->generation++;
    p->spare--;
    p->used++;
    return item;
}

void wfi_pool_give(pool *p, void *item) {
    assert(slot_is_used(item));
    ((slot *)item)->generation++;
    p->used--;
    add_spare(p, item);
}

void *wfi_pool_find(const pool *p, uint64_t id) {
    uint32_t index = (uint32_t)id;
    if (index / CHUNK_ITEMS >= (uint32_t)p->chunk_count) return NULL;
    slot *item = pool_slot(p, index);
    return slot_is_used(item) && slot_id(*item) == id ? item : NULL;
}

void wfi_pool_free(allocator *memory, pool *p) {
    for (int32_t i = 0; i < p->chunk_count; i++) {
        ASAN_UNPOISON_MEMORY_REGION(p->chunks[i], CHUNK_ITEMS * p->item_bytes);
        wfi_release(memory, p->chunks[i], CHUNK_ITEMS * p->item_bytes);
    }
    wfi_release(memory, p->chunks, (size_t)p->chunk_capacity * sizeof(char *));
}
