#include "lib/ledger.h"

#include "lib/dice.h"

#include <math.h>
#include <stdlib.h>

double level_span(const wf_grid_def *grid, int32_t level) {
    return level ? level_span(grid, level - 1) * grid->levels[level].cell_factor : 1;
}

int32_t parent_promotion(const wf_grid_def *grid, int32_t level, int32_t promotion) {
    int32_t above = 0;
    while ((int64_t)grid->levels[level + 1].cell_factor << above < INT64_C(1) << promotion) above++;
    return above;
}

static int64_t divide_down(int64_t value, int64_t by) {
    return value / by - (value % by < 0);
}

static wf_cell parent_of(const wf_grid_def *grid, wf_cell c) {
    int32_t promotion = parent_promotion(grid, c.level, c.promotion);
    int64_t ratio = ((int64_t)grid->levels[c.level + 1].cell_factor << promotion) >> c.promotion;
    int64_t z = grid->space.kind == WF_SPACE_VOLUME ? divide_down(c.z, ratio) : c.z;
    return (wf_cell){divide_down(c.x, ratio), divide_down(c.y, ratio), z, c.grid,
                     (uint8_t)(c.level + 1),  (uint8_t)promotion};
}

record *ledger_find(const ledger *l, wf_cell c) {
    record *r = l->buckets[cell_hash(c, 0) % LEDGER_BUCKETS];
    while (r && (r->cell.x != c.x || r->cell.y != c.y || r->cell.z != c.z || r->cell.grid != c.grid ||
                 r->cell.level != c.level || r->cell.promotion != c.promotion))
        r = r->next_in_bucket;
    return r;
}

record *ledger_get(ledger *l, const wf_grid_def *grid, wf_cell cell) {
    record *r = ledger_find(l, cell);
    if (r) return r;
    record *parent = cell.level + 1 < grid->level_count ? ledger_get(l, grid, parent_of(grid, cell)) : NULL;
    record **bucket = &l->buckets[cell_hash(cell, 0) % LEDGER_BUCKETS];
    r = malloc(sizeof *r);
    if (!r) abort();
    *r = (record){.cell = cell, .next = l->first, .next_in_bucket = *bucket, .parent = parent};
    l->first = *bucket = r;
    if (parent) {
        r->next_sibling = parent->first_child;
        parent->first_child = r;
    }
    return r;
}

void ledger_free(ledger *l) {
    for (record *r = l->first, *next; r; r = next) {
        next = r->next;
        free(r);
    }
}
