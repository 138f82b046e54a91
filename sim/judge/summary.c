#include "judge/summary.h"

#define METRIC(type, name, unit, worse, meaning) {#name, unit, meaning, worse},

const sim_metric *sim_metric_at(int32_t index) {
    static const sim_metric metrics[] = {SIM_METRICS(METRIC)};
    return (size_t)index < sizeof metrics / sizeof *metrics ? &metrics[index] : NULL;
}
