#include "judge/lanes.h"

#include "world/rows.h"

void sim_lanes_fill(lanes *l, const sim_world *world, const int32_t *members, int32_t count) {
    static const sim_object nowhere = {{{1e100, 0, 0}, {1e100, 0, 0}}, 0, 0};
    for (int32_t i = 0; i < LANES; i++) {
        const sim_object *object = i < count ? &world->objects[members[i]] : &nowhere;
        l->low[0][i] = object->box.low.x;
        l->low[1][i] = object->box.low.y;
        l->low[2][i] = object->box.low.z;
        l->high[0][i] = object->box.high.x;
        l->high[1][i] = object->box.high.y;
        l->high[2][i] = object->box.high.z;
        l->size_m[i] = object->size_m;
        l->proxyless_m[i] = i < count ? object->size_m - proxied_size(world, members[i]) : 0;
    }
}

// No lane depends on another, and the folding is exact, so any vector width gives the same bits.
__attribute__((always_inline)) static inline tally count_lanes(const lanes *l, const eye *e, double error_m) {
    const wf_vec3 at = e->position;
    const double far_m = e->far_m, seen_from = e->seen_from, near_m = lesser(e->view.full_within_m, far_m);
    double safe_m[LANES];
    int64_t missing = 0;
    for (int i = 0; i < LANES; i++) {
        double x = at.x - lesser(greater(at.x, l->low[0][i]), l->high[0][i]);
        double y = at.y - lesser(greater(at.y, l->low[1][i]), l->high[1][i]);
        double z = at.z - lesser(greater(at.z, l->low[2][i]), l->high[2][i]);
        double distance_m = greater(sqrt(x * x + y * y + z * z), 1),
               seen_m = greater(lesser(l->size_m[i], error_m), l->proxyless_m[i]) * seen_from;
        missing += (distance_m <= near_m) | ((distance_m < seen_m) & (distance_m <= far_m));
        safe_m[i] = fabs(distance_m - lesser(greater(seen_m, near_m), far_m));
    }
    for (int i = 0; i < LANES / 4; i++)
        safe_m[i] = lesser(lesser(safe_m[i], safe_m[i + LANES / 4]),
                           lesser(safe_m[i + LANES / 2], safe_m[i + 3 * LANES / 4]));
    return (tally){(double)missing, 0,
                   e->odometer_m + lesser(lesser(safe_m[0], safe_m[1]), lesser(safe_m[2], safe_m[3]))};
}

#if defined(__x86_64__) && !defined(SIM_PORTABLE)
#define HAS_WIDE_LANES __builtin_cpu_supports("avx2")
__attribute__((target("avx2")))
#else
#define HAS_WIDE_LANES false
#endif
static tally
count_wide_lanes(const lanes *l, const eye *e, double error_m) {
    return count_lanes(l, e, error_m);
}

tally sim_lanes_missing(const lanes *l, const eye *e, double error_m) {
    return HAS_WIDE_LANES ? count_wide_lanes(l, e, error_m) : count_lanes(l, e, error_m);
}
