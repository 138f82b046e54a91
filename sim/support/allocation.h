// The simulator's memory. Stated limits bound every size, so running out ends the process with a message.
#ifndef SIM_ALLOCATION_H
#define SIM_ALLOCATION_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void *sim_zeroed(size_t count, size_t item_bytes);
// The new part is zeroed.
void *sim_enlarged(void *items, int32_t *capacity, int32_t wanted, size_t item_bytes);

#define NEW(type, count) ((type *)sim_zeroed((size_t)(count), sizeof(type)))

#define ARRAY(type) \
    struct { \
        type *items; \
        int32_t count, capacity; \
    }
#define RESERVE(array, wanted) \
    ((wanted) > (array).capacity ? (void)((array).items = sim_enlarged((array).items, &(array).capacity, \
                                                                       wanted, sizeof *(array).items)) \
                                 : (void)0)
// The new last item.
#define APPEND(array) (*(RESERVE(array, (array).count + 1), &(array).items[(array).count++]))

#endif
