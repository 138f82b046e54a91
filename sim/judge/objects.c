// Objects are grouped into blocks within each level 0 cell, largest first, and the cells into a tree. Every
// block and branch keeps its count with the camera travel for which it holds, as the core's tests do.
#include "judge/objects.h"

#include "judge/lanes.h"
#include "support/allocation.h"
#include "world/rows.h"

enum { BLOCK = LANES, LAID_OUT = 2039, FAN = 8, MAX_TIERS = 12 };

typedef struct branch {
    wf_box box;
    double error_m; // the largest that anything in it has; negative if all is in full detail
    tally tally;
} branch;

typedef struct leaf {
    level_bits levels;
    int32_t showing, asked; // the finest level shown, and shown or wanted, when last settled
    int32_t asked_cell;     // the cell of that level, if it is late
    int32_t first_block, counted_blocks;
    bool changed;
    bool gone, was_gone; // its data layer is off
} leaf;

typedef struct block {
    double expiry_m;
    float ceiling_m;
    uint8_t missing, late;
} block;

typedef struct laid_out {
    const block *block;
    lanes lanes;
} laid_out;

struct object_judge {
    const sim_partition *partition;
    const sim_grid *grids;
    const eye *eye;
    leaf *leaves;
    block *blocks;
    laid_out *laid_out;       // a small cache, so that memory does not grow with the route
    branch *tiers[MAX_TIERS]; // tier 0 has a branch for each leaf
    int32_t tier_sizes[MAX_TIERS], tier_count;
    ARRAY(int32_t) changed;
    readiness readiness;
};

static const wf_grid_def *grid_of(const object_judge *j, const sim_cell *cell) {
    return &j->grids[j->partition->core_grids[cell->cell.grid].policy_grid].def;
}

static const sim_object *member(const object_judge *j, const sim_cell *cell, int32_t index) {
    return &j->partition->world->objects[j->partition->members[cell->first_member + index]];
}

static int32_t children_end(const object_judge *j, int32_t tier, int32_t index) {
    int32_t end = (index + 1) * FAN;
    return end < j->tier_sizes[tier - 1] ? end : j->tier_sizes[tier - 1];
}

// Takes a branch's error from its children, and outdates its count.
static void gather_error(object_judge *j, int32_t tier, int32_t index) {
    branch *b = &j->tiers[tier][index];
    b->error_m = -1;
    b->tally.expiry_m = -1;
    for (int32_t i = index * FAN; i < children_end(j, tier, index); i++)
        b->error_m = greater(b->error_m, j->tiers[tier - 1][i].error_m);
}

object_judge *sim_objects_create(const sim_partition *partition, const sim_grid *grids, const eye *e) {
    object_judge *j = NEW(object_judge, 1);
    int32_t count = partition->leaf_count, blocks = 0;
    *j = (object_judge){.partition = partition,
                        .grids = grids,
                        .eye = e,
                        .leaves = NEW(leaf, count),
                        .tiers = {NEW(branch, count)},
                        .tier_sizes = {count},
                        .tier_count = 1,
                        .readiness.expiry_m = -1};
    for (int32_t i = 0; i < count; i++) {
        const sim_cell *cell = &partition->cells[i];
        j->leaves[i] = (leaf){.showing = ABSENT, .asked = ABSENT, .first_block = blocks};
        j->tiers[0][i] = (branch){cell->box, cell->largest_m, {.expiry_m = -1}};
        blocks += (cell->objects + BLOCK - 1) / BLOCK;
    }
    j->blocks = NEW(block, blocks);
    j->laid_out = NEW(laid_out, LAID_OUT);
    for (int32_t tier = 1; count > 1; tier = ++j->tier_count) {
        count = j->tier_sizes[tier] = (count + FAN - 1) / FAN;
        j->tiers[tier] = NEW(branch, count);
        for (int32_t i = 0; i < count; i++) {
            j->tiers[tier][i].box = empty_box();
            for (int32_t c = i * FAN; c < children_end(j, tier, i); c++)
                box_include(&j->tiers[tier][i].box, &j->tiers[tier - 1][c].box);
            gather_error(j, tier, i);
        }
    }
    return j;
}

void sim_objects_destroy(object_judge *j) {
    for (int32_t tier = 0; tier < j->tier_count; tier++) free(j->tiers[tier]);
    free(j->leaves);
    free(j->blocks);
    free(j->laid_out);
    free(j->changed.items);
    free(j);
}

// Flips bits of `shown`, and clears and sets bits of `wanted`, in every leaf under a cell.
static void change_levels(object_judge *j, const sim_cell *cell, uint32_t flipped, uint32_t cleared,
                          uint32_t set) {
    for (int32_t i = cell->first_leaf; i < cell->first_leaf + cell->leaf_count; i++) {
        leaf *l = &j->leaves[i];
        l->levels = (level_bits){l->levels.shown ^ flipped, (l->levels.wanted & ~cleared) | set};
        if (!l->changed) APPEND(j->changed) = i;
        l->changed = true;
    }
}

void sim_objects_flip(object_judge *j, int32_t index) {
    const sim_cell *cell = &j->partition->cells[index];
    change_levels(j, cell, UINT32_C(1) << cell->cell.level, 0, 0);
}

void sim_objects_want(object_judge *j, int32_t index, bool wanted) {
    const sim_cell *cell = &j->partition->cells[index];
    uint32_t bit = UINT32_C(1) << cell->cell.level;
    change_levels(j, cell, 0, bit, wanted ? bit : 0);
}

void sim_objects_switch_layer(object_judge *j, int32_t layer, bool on) {
    for (int32_t i = 0; i < j->partition->leaf_count; i++) {
        const sim_cell *cell = &j->partition->cells[i];
        if (j->partition->core_grids[cell->cell.grid].layer != layer) continue;
        j->leaves[i].gone = !on;
        change_levels(j, cell, 0, 0, 0);
    }
}

static const sim_cell *cell_over(const object_judge *j, const sim_cell *cell, int32_t level) {
    while (cell->cell.level < level) cell = &j->partition->cells[cell->parent];
    return cell;
}

// Reports the objects of a leaf that visibly change as it goes from one level to another.
static void report_pops(const object_judge *j, const sim_cell *cell, int32_t from, int32_t to,
                        const reporter *out) {
    const eye *e = j->eye;
    int32_t fine = from < to ? from : to;
    double fine_m = error_of(grid_of(j, cell), fine), coarse_m = error_of(grid_of(j, cell), from + to - fine);
    double nearest_m = distance_to(&cell->box, e->position), ceiling_m = cell->largest_m;
    // The margin covers the rounding in which this test differs from the one for each object.
    double least_change_m = nearest_m / e->seen_from * (1 - 1e-9);
    double most_change_m = fine ? coarse_m - fine_m : greater(coarse_m, cell->proxyless_m);
    const sim_world *world = j->partition->world;
    for (int32_t i = 0; i < cell->objects && nearest_m <= e->far_m; i++) {
        if (lesser(ceiling_m - fine_m, most_change_m) < least_change_m) break;
        int32_t index = j->partition->members[cell->first_member + i];
        const sim_object *object = &world->objects[index];
        ceiling_m = size_ceiling(object->size_m);
        double change_m = object_error(world, index, coarse_m) - object_error(world, index, fine_m);
        if (change_m < least_change_m) continue;
        double distance_m = greater(distance_to(&object->box, e->position), 1),
               px = change_m * e->focal_px / distance_m;
        if (px <= e->view.tolerance_px || distance_m > e->far_m) continue;
        wf_vec3 center = box_center(&object->box);
        if (sim_eye_gap(e, center) > length(minus(object->box.high, object->box.low)) / 2) continue;
        sim_pop pop = {.object = world->rows[index],
                       .count = 1,
                       .px = px,
                       .size_m = object->size_m,
                       .center = center,
                       .finer = to < from,
                       .cell = cell_over(j, cell, fine)->cell};
        out->popped(out->self, &pop);
    }
}

void sim_objects_settle(object_judge *j, const reporter *out) {
    for (int32_t i = 0; i < j->changed.count; i++) {
        int32_t index = j->changed.items[i];
        leaf *l = &j->leaves[index];
        const sim_cell *cell = &j->partition->cells[index];
        // What is not in the world lacks nothing, just as if it showed in full.
        uint32_t shown = l->levels.shown | l->gone;
        int32_t showing = finest(shown), asked = finest(shown | l->levels.wanted);
        bool in_the_world = !l->gone && !l->was_gone;
        l->was_gone = l->gone;
        l->changed = false;
        if (showing == l->showing && asked == l->asked) continue;
        if (out && in_the_world && showing != l->showing) report_pops(j, cell, l->showing, showing, out);
        if (!showing != !l->showing)
            readiness_change(&j->readiness, j->eye, distance_to(&cell->box, j->eye->position), !showing);
        l->showing = showing;
        l->asked = asked;
        if (asked < showing) l->asked_cell = (int32_t)(cell_over(j, cell, asked) - j->partition->cells);
        l->counted_blocks = 0;
        j->tiers[0][index].error_m =
            showing ? greater(lesser(cell->largest_m, error_of(grid_of(j, cell), showing)), cell->proxyless_m)
                    : -1;
        j->tiers[0][index].tally.expiry_m = -1;
        for (int32_t tier = 1; tier < j->tier_count; tier++) gather_error(j, tier, index /= FAN);
    }
    j->changed.count = 0;
}

// The same few blocks, near some threshold, are counted again and again.
static const lanes *lanes_of(object_judge *j, const sim_cell *cell, int32_t first, const block *b) {
    laid_out *slot = &j->laid_out[(b - j->blocks) % LAID_OUT];
    if (slot->block != b)
        sim_lanes_fill(&slot->lanes, j->partition->world, &j->partition->members[cell->first_member + first],
                       cell->objects - first);
    slot->block = b;
    return &slot->lanes;
}

// Counts a block's missing objects, and those of them that the wanted level would put right.
static void count_block(object_judge *j, const sim_cell *cell, const leaf *l, int32_t first, block *b) {
    const lanes *objects = lanes_of(j, cell, first, b);
    tally now = sim_lanes_missing(objects, j->eye, error_of(grid_of(j, cell), l->showing)), if_asked = now;
    if (l->asked == 0)
        if_asked.missing = 0;
    else if (l->asked < l->showing)
        if_asked = sim_lanes_missing(objects, j->eye, error_of(grid_of(j, cell), l->asked));
    *b = (block){lesser(now.expiry_m, if_asked.expiry_m), b->ceiling_m, (uint8_t)now.missing,
                 (uint8_t)(now.missing - if_asked.missing)};
}

// Sums a leaf's blocks, up to the first whose objects are too small to miss at this distance.
static tally count_leaf(object_judge *j, int32_t index, double distance_m) {
    const sim_cell *cell = &j->partition->cells[index];
    const eye *e = j->eye;
    leaf *l = &j->leaves[index];
    tally sum = {.expiry_m = INFINITY};
    for (int32_t i = 0; i * BLOCK < cell->objects; i++) {
        block *b = &j->blocks[l->first_block + i];
        if (b->ceiling_m == 0)
            b->ceiling_m = (float)lesser(size_ceiling(member(j, cell, i * BLOCK)->size_m), 1e30);
        double beyond_m = distance_m - missing_within(e, lesser(b->ceiling_m, j->tiers[0][index].error_m));
        if (beyond_m > 0) {
            sum.expiry_m = lesser(sum.expiry_m, e->odometer_m + beyond_m);
            break;
        }
        if (i >= l->counted_blocks || b->expiry_m < e->odometer_m) count_block(j, cell, l, i * BLOCK, b);
        if (i >= l->counted_blocks) l->counted_blocks = i + 1;
        tally_add(&sum, &(tally){b->missing, b->late, b->expiry_m});
    }
    return sum;
}

// Renews a branch's count, going down only where counts have expired.
static void count_branch(object_judge *j, int32_t tier, int32_t index) {
    branch *b = &j->tiers[tier][index];
    const eye *e = j->eye;
    b->tally = (tally){.expiry_m = INFINITY};
    if (b->error_m < 0) return;
    double distance_m = distance_to(&b->box, e->position),
           beyond_m = distance_m - missing_within(e, b->error_m);
    if (beyond_m > 0) {
        b->tally.expiry_m = e->odometer_m + beyond_m;
    } else if (tier == 0) {
        b->tally = count_leaf(j, index, distance_m);
    } else {
        const branch *children = j->tiers[tier - 1];
        tally sum = b->tally;
        for (int32_t i = index * FAN, end = children_end(j, tier, index); i < end; i++) {
            if (children[i].tally.expiry_m < e->odometer_m) count_branch(j, tier - 1, i);
            tally_add(&sum, &children[i].tally);
        }
        b->tally = sum;
    }
}

// Neighbours mostly wait for the same proxy, so they are reported together.
typedef struct late_run {
    int32_t cell;
    double count;
} late_run;

static void end_run(const object_judge *j, late_run *run, const reporter *out) {
    if (run->count > 0) out->late(out->self, j->partition->cells[run->cell].cell, run->count);
    run->count = 0;
}

// Reports the late objects under a branch, by the cell that they wait for.
static void report_late(const object_judge *j, int32_t tier, int32_t index, late_run *run,
                        const reporter *out) {
    if (tier == 0) {
        if (run->cell != j->leaves[index].asked_cell) end_run(j, run, out);
        *run = (late_run){j->leaves[index].asked_cell, run->count + j->tiers[0][index].tally.late};
        return;
    }
    for (int32_t i = index * FAN; i < children_end(j, tier, index); i++)
        if (j->tiers[tier - 1][i].tally.late > 0) report_late(j, tier - 1, i, run, out);
}

tally sim_objects_missing(object_judge *j, const reporter *out) {
    if (!j->partition->leaf_count) return (tally){0};
    int32_t top = j->tier_count - 1;
    if (j->tiers[top]->tally.expiry_m < j->eye->odometer_m) count_branch(j, top, 0);
    late_run run = {0};
    if (j->tiers[top]->tally.late > 0) report_late(j, top, 0, &run, out);
    end_run(j, &run, out);
    return j->tiers[top]->tally;
}

// Lowers `*nearest_m` towards the nearest object that lacks full detail. It stops at one within `reach_m`,
// and beyond that a leaf's box will do.
static void find_unready(const object_judge *j, int32_t tier, int32_t index, double reach_m,
                         double *nearest_m) {
    const branch *b = &j->tiers[tier][index];
    if (b->error_m < 0) return;
    double distance_m = distance_to(&b->box, j->eye->position);
    if (distance_m >= *nearest_m) return;
    if (tier > 0) {
        for (int32_t i = index * FAN; i < children_end(j, tier, index) && *nearest_m > reach_m; i++)
            find_unready(j, tier - 1, i, reach_m, nearest_m);
    } else if (distance_m > reach_m) {
        *nearest_m = distance_m;
    } else {
        const sim_cell *cell = &j->partition->cells[index];
        for (int32_t i = 0; i<cell->objects && * nearest_m> reach_m; i++)
            *nearest_m = lesser(*nearest_m, distance_to(&member(j, cell, i)->box, j->eye->position));
    }
}

bool sim_objects_unready(object_judge *j) {
    if (j->readiness.expiry_m < j->eye->odometer_m && j->partition->leaf_count) {
        double reach_m = missing_within(j->eye, 0), nearest_m = reach_m + READINESS_HORIZON_M;
        find_unready(j, j->tier_count - 1, 0, reach_m, &nearest_m);
        j->readiness = readiness_at(j->eye, nearest_m);
    }
    return j->readiness.unready;
}
