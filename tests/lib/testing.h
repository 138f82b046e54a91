// cmocka, with the headers that it needs before it.
#ifndef TESTS_LIB_TESTING_H
#define TESTS_LIB_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define assert_ok(call) assert_int_equal(call, WF_OK)
#define assert_near(a, b, tolerance) assert_true(fabs((a) - (b)) <= (tolerance))

#endif
