// cmocka, and the small worlds and grids that the simulator's tests share.
#ifndef TESTS_SIM_FIXTURES_H
#define TESTS_SIM_FIXTURES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "partition/partition.h"
#include "support/allocation.h"
#include "support/numeric.h"
#include "support/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT(array) ((int32_t)(sizeof(array) / sizeof *(array)))

// cmocka's own comparison is in single precision.
#define assert_near(value, expected, tolerance) \
    do { \
        double got = (value), wanted = (expected); \
        if (!(fabs(got - wanted) <= (tolerance))) fail_msg("%s is %.17g, not %.17g", #value, got, wanted); \
    } while (0)

// Level i has an error of 4^(i - 1) m.
static inline sim_grid plain_grid(double cell_size_m, int32_t levels) {
    sim_grid grid = {
        .def = wf_default_grid(), .label = -1, .max_size_m = INFINITY, .max_objects_per_cell = WF_UNLIMITED};
    grid.def.space.cell_size_m = cell_size_m;
    grid.def.level_count = levels;
    for (int32_t i = 1; i < levels; i++) grid.def.levels[i].error_m = ldexp(1, 2 * (i - 1));
    return grid;
}

#endif
