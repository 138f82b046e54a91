// The scheduler's oracle: loading and eviction the plain way, which ranks and sorts every cell in each frame
// and tries every starved one. The linker's --wrap puts it in place of the core's admission.c.
#ifndef TESTS_LIB_FULL_SORT_H
#define TESTS_LIB_FULL_SORT_H

// Between these two calls it serves one streamer, which must not have run a frame before.
void full_sort_begin(void);
void full_sort_end(void);

#endif
