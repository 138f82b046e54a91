#include "world/relief.h"

#include "support/allocation.h"
#include "support/numeric.h"

// A bin is wide enough to hold something that stands on the ground, and not only what hangs above it.
static const double least_step_m = 64, most_steps = 512;

// A table with no heights centres its objects on z = 0, so that is the ground wherever an object spans it.
static double base_of(const wf_box *box) {
    return box->low.z <= 0 && box->high.z >= 0 ? 0 : box->low.z;
}

// Breadth first, so that each empty bin takes the height of the nearest that has one.
static void fill_empty_bins(sim_relief *r) {
    int32_t count = r->columns * r->rows, *queue = NEW(int32_t, count), queued = 0;
    for (int32_t i = 0; i < count; i++)
        if (r->heights_m[i] != INFINITY) queue[queued++] = i;
    for (int32_t head = 0; head < queued; head++) {
        int32_t at = queue[head], column = at % r->columns;
        int32_t around[] = {column ? at - 1 : -1, column + 1 < r->columns ? at + 1 : -1, at - r->columns,
                            at + r->columns};
        for (int i = 0; i < 4; i++) {
            if (around[i] < 0 || around[i] >= count || r->heights_m[around[i]] != INFINITY) continue;
            r->heights_m[around[i]] = r->heights_m[at];
            queue[queued++] = around[i];
        }
    }
    free(queue);
}

sim_relief *sim_relief_create(const sim_world *world) {
    sim_relief *r = NEW(sim_relief, 1);
    bool has_objects = world->bounds.low.x <= world->bounds.high.x;
    wf_vec3 extent = has_objects ? minus(world->bounds.high, world->bounds.low) : (wf_vec3){0};
    r->corner = has_objects ? world->bounds.low : (wf_vec3){0};
    r->step_m = greater(least_step_m, greater(extent.x, extent.y) / most_steps);
    r->columns = (int32_t)(extent.x / r->step_m) + 1;
    r->rows = (int32_t)(extent.y / r->step_m) + 1;
    r->heights_m = NEW(double, r->columns * r->rows);
    for (int32_t i = 0; has_objects && i < r->columns * r->rows; i++) r->heights_m[i] = INFINITY;
    for (int32_t i = 0; i < world->count; i++) {
        if (world->flags[i] & SIM_ALWAYS_LOADED) continue;
        wf_vec3 at = minus(box_center(&world->objects[i].box), r->corner);
        double *bin = &r->heights_m[(int32_t)(at.y / r->step_m) * r->columns + (int32_t)(at.x / r->step_m)];
        *bin = lesser(*bin, base_of(&world->objects[i].box));
    }
    fill_empty_bins(r);
    bool level = true;
    for (int32_t i = 0; i < r->columns * r->rows; i++) level &= r->heights_m[i] == r->heights_m[0];
    if (level) r->step_m = INFINITY;
    return r;
}

void sim_relief_destroy(sim_relief *r) {
    free(r->heights_m);
    free(r);
}

// Between the middles of bins.
double sim_relief_height(const sim_relief *r, double x, double y) {
    double u = lesser(greater((x - r->corner.x) / r->step_m - 0.5, 0), r->columns - 1);
    double v = lesser(greater((y - r->corner.y) / r->step_m - 0.5, 0), r->rows - 1);
    const double *south = &r->heights_m[(int64_t)v * r->columns],
                 *north = &r->heights_m[(int64_t)ceil(v) * r->columns];
    int32_t west = (int32_t)u, east = (int32_t)ceil(u);
    double south_m = south[west] + (south[east] - south[west]) * (u - west);
    double north_m = north[west] + (north[east] - north[west]) * (u - west);
    return south_m + (north_m - south_m) * (v - floor(v));
}
