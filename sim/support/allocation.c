#include "support/allocation.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *memory) {
    if (memory) return memory;
    (void)fputs("wayfar: out of memory\n", stderr);
    _Exit(2); // as for any input that is too large
}

void *sim_zeroed(size_t count, size_t item_bytes) {
    return checked(calloc(count ? count : 1, item_bytes));
}

void *sim_enlarged(void *items, int32_t *capacity, int32_t wanted, size_t item_bytes) {
    size_t before = (size_t)*capacity, after = (size_t)wanted + (size_t)wanted / 2 + 8;
    char *larger = checked(after <= INT32_MAX ? realloc(items, after * item_bytes) : NULL);
    memset(larger + before * item_bytes, 0, (after - before) * item_bytes);
    *capacity = (int32_t)after;
    return larger;
}
