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

// NaN gives `low`.
static inline double clamp(double value, double low, double high) {
    return least(greatest(value, low), high);
}

static inline wf_vec3 vec_splat(double value) {
    return (wf_vec3){value, value, value};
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

static inline double vec_distance(wf_vec3 a, wf_vec3 b) {
    return vec_length(vec_sub(a, b));
}

static inline wf_vec3 vec_clamp(wf_vec3 a, wf_vec3 low, wf_vec3 high) {
    return (wf_vec3){clamp(a.x, low.x, high.x), clamp(a.y, low.y, high.y), clamp(a.z, low.z, high.z)};
}

static inline bool vec_equal(wf_vec3 a, wf_vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bool vec_is_zero(wf_vec3 a) {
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

// False for NaN too.
static inline bool box_is_ordered(const wf_box *box) {
    return box->low.x <= box->high.x && box->low.y <= box->high.y && box->low.z <= box->high.z;
}

// From the box's nearest point. Compilers turn a comparison with zero into a branch, which this form avoids.
static inline wf_vec3 box_offset(const wf_box *box, const wf_vec3 *at) {
    return vec_sub(*at, vec_clamp(*at, box->low, box->high));
}

static inline int highest_bit(uint64_t bits) {
#ifdef __GNUC__
    return 63 - __builtin_clzll(bits);
#else
    int bit = 0;
    while (bits >>= 1) bit++;
    return bit;
#endif
}

// Saturates well short of overflow, so that the result can be added to a time.
static inline int64_t round_saturated(double value) {
    return value < 2e18 ? (int64_t)floor(value + 0.5) : INT64_C(2000000000000000000);
}

#endif
