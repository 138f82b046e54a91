// Percentiles of durations in bounded memory. A zeroed histogram is empty.
#ifndef SIM_HISTOGRAM_H
#define SIM_HISTOGRAM_H

#include <stdint.h>

typedef struct histogram_bin {
    int64_t count, largest;
} histogram_bin;

typedef struct histogram {
    histogram_bin *octaves[64]; // each made when first needed
    int64_t count;
} histogram;

void sim_histogram_add(histogram *h, int64_t value);
// A value that was added, at most 0.1% above the nearest-rank percentile; 0 if there is none.
int64_t sim_histogram_percentile(const histogram *h, int32_t percent);
void sim_histogram_free(histogram *h);

#endif
