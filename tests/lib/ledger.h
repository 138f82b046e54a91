// What a test knows of each cell that it has met, in a tree of its own making.
#ifndef TESTS_LIB_LEDGER_H
#define TESTS_LIB_LEDGER_H

#include "wayfar/grid.h"

typedef struct want {
    bool memory, screen;
} want;

typedef struct record {
    wf_cell cell;
    struct record *next, *next_in_bucket, *parent, *first_child, *next_sibling;
    want wanted;

    // The host's
    int32_t loads, held, shown;
    bool was_shown, flipped;
    int64_t evicted_pass; // of this cell, or at a root of any cell under it
    int64_t dropped_pass; // by the cap or a reset
    int64_t starved_pass;

    // The oracle's
    want own, family, below;
    unsigned own_inside, family_inside;
    bool finer_on_screen;
} record;

enum { LEDGER_BUCKETS = 2048 };

typedef struct ledger {
    record *first; // a child comes before its parent
    record *buckets[LEDGER_BUCKETS];
} ledger;

// Finds or adds a cell, with its ancestors.
record *ledger_get(ledger *l, const wf_grid_def *grid, wf_cell cell);
record *ledger_find(const ledger *l, wf_cell cell);
void ledger_free(ledger *l);

// How many of the narrowest cells wide a level's unpromoted cells are.
double level_span(const wf_grid_def *grid, int32_t level);
// The promotion of the parents of a level's cells of this promotion.
int32_t parent_promotion(const wf_grid_def *grid, int32_t level, int32_t promotion);

#endif
