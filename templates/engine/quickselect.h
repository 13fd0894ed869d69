/* Order statistics without sorting. */
#pragma once
#include <string.h>
#include "engine/random.h"

/* The value that has `rank` before it in order. It overwrites the values, of which none is NaN. */
static double value_at_rank(double *values, size_t count, size_t rank) {
    Rng rng = {count};
    for (;;) {
        double pivot = values[random_below(&rng, (uint32_t)count)];
        size_t below = 0, above = 0, kept = 0;
        for (size_t at = 0; at < count; at++) {
            below += values[at] < pivot;
            above += values[at] > pivot;
        }
        if (rank < below) {
            for (size_t at = 0; at < count; at++) {
                values[kept] = values[at];
                kept += values[at] < pivot;
            }
        } else if (rank >= count - above) {
            for (size_t at = 0; at < count; at++) {
                values[kept] = values[at];
                kept += values[at] > pivot;
            }
            rank -= count - above;
        } else {
            return pivot;
        }
        count = kept;
    }
}

/* Of one or more values. `scratch` has room for as many. */
static double median(const double *values, uint32_t count, double *scratch) {
    memcpy(scratch, values, count * sizeof *values);
    double upper = value_at_rank(scratch, count, count / 2), lower = -INFINITY;
    uint32_t below = 0;
    for (uint32_t at = 0; at < count; at++) {
        double value = values[at] < upper ? values[at] : -INFINITY;
        below += values[at] < upper;
        lower = value > lower ? value : lower;
    }
    return 2 * below == count ? lower / 2 + upper / 2 : upper;
}
