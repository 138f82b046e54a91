#include "support/memory.h"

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

enum { CHUNK_ITEMS = 64 };

static void *from_malloc(void *user, size_t bytes) {
    (void)user;
    return malloc(bytes);
}

static void to_free(void *user, void *memory, size_t bytes) {
    (void)user;
    (void)bytes;
    free(memory);
}

wf_allocator wf_default_allocator(void) {
    return (wf_allocator){.allocate = from_malloc, .release = to_free};
}

void *wfi_allocate(heap *h, size_t bytes) {
    void *memory = h->allocator.allocate(h->allocator.user, bytes);
    if (!memory) return NULL;
    h->bytes += (int64_t)bytes;
    return memset(memory, 0, bytes);
}

void wfi_release(heap *h, void *memory, size_t bytes) {
    if (!memory) return;
    h->bytes -= (int64_t)bytes;
    h->allocator.release(h->allocator.user, memory, bytes);
}

void *wfi_grow(heap *h, void *items, int32_t *capacity, int32_t wanted, size_t item_bytes) {
    if (items && wanted <= *capacity) return items;
    if (wanted > INT32_MAX / 2) return NULL;
    int32_t grown = 4;
    while (grown < wanted) grown *= 2;
    void *larger = wfi_allocate(h, (size_t)grown * item_bytes);
    if (!larger) return NULL;
    if (items) memcpy(larger, items, (size_t)*capacity * item_bytes);
    wfi_release(h, items, (size_t)*capacity * item_bytes);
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

static slot *item_at(const pool *p, uint32_t index) {
    return (slot *)(void *)(p->chunks[index / CHUNK_ITEMS] + index % CHUNK_ITEMS * p->item_bytes);
}

bool wfi_pool_grow(heap *h, pool *p, int32_t count) {
    while (p->spare < count) {
        char **chunks = wfi_grow(h, p->chunks, &p->chunk_capacity, p->chunk_count + 1, sizeof(char *));
        if (!chunks) return false;
        p->chunks = chunks;
        chunks[p->chunk_count] = wfi_allocate(h, CHUNK_ITEMS * p->item_bytes);
        if (!chunks[p->chunk_count]) return false;
        uint32_t first = (uint32_t)p->chunk_count++ * CHUNK_ITEMS;
        for (uint32_t index = first + CHUNK_ITEMS; index-- > first;) {
            item_at(p, index)->index = index;
            add_spare(p, item_at(p, index));
        }
    }
    return true;
}

void *wfi_pool_take(pool *p) {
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
    ((slot *)item)->generation++;
    p->used--;
    add_spare(p, item);
}

void *wfi_pool_find(const pool *p, uint64_t id) {
    uint32_t index = (uint32_t)id;
    if (index / CHUNK_ITEMS >= (uint32_t)p->chunk_count) return NULL;
    slot *item = item_at(p, index);
    return item->generation % 2 == 1 && slot_id(*item) == id ? item : NULL;
}

void wfi_pool_free(heap *h, pool *p) {
    for (int32_t i = 0; i < p->chunk_count; i++) {
        ASAN_UNPOISON_MEMORY_REGION(p->chunks[i], CHUNK_ITEMS * p->item_bytes);
        wfi_release(h, p->chunks[i], CHUNK_ITEMS * p->item_bytes);
    }
    wfi_release(h, p->chunks, (size_t)p->chunk_capacity * sizeof(char *));
}
