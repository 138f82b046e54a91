// Arithmetic that gives the same bits everywhere.
#ifndef WFI_VEC_H
#define WFI_VEC_H

#include "wayfar/base.h"

#include <math.h>

static inline double least(double a, double b) {
    return a < b ? a : b;
}

static inline double greatest(double a, double b) {
    return a > b ? a : b;
}

static inline wf_vec3 vec_add(wf_vec3 a, wf_vec3 b) {
    return (wf_vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline wf_vec3 vec_sub(wf_vec3 a, wf_vec3 b) {
    return (wf_vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline wf_vec3 vec_scale(wf_vec3 a, double factor) {
    return (wf_vec3){a.x * factor, a.y * factor, a.z * factor};
}

static inline double vec_dot(wf_vec3 a, wf_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double vec_length(wf_vec3 a) {
    return sqrt(vec_dot(a, a));
}

static inline bool vec_equal(wf_vec3 a, wf_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bool is_zero(wf_vec3 a) {
    return vec_equal(a, (wf_vec3){0});
}

// False for NaN too.
static inline bool is_position(wf_vec3 a) {
    return fabs(a.x) <= WF_MAX_COORDINATE_M && fabs(a.y) <= WF_MAX_COORDINATE_M &&
           fabs(a.z) <= WF_MAX_COORDINATE_M;
}

static inline bool is_length(double m) {
    return m >= 0 && m <= WF_MAX_COORDINATE_M;
}

// Signed. Compilers turn a comparison with zero into a branch, which this form avoids.
static inline double interval_gap(double low, double high, double at) {
    return at - least(greatest(at, low), high);
}

// Saturates well short of overflow, so that the result can be added to a time.
static inline int64_t whole_or_huge(double value) {
    return value < 2e18 ? (int64_t)floor(value + 0.5) : INT64_C(2000000000000000000);
}

#endif
