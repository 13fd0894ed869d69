/* Choosing parents among the members. */
#pragma once
#include "engine/lexicase.h"

static uint32_t select_by_tournament(const Run *run, Rng *rng) {
    uint32_t winner = random_below(rng, run->member_count);
    double best = run->members[winner].merit;
    for (uint32_t round = 1; round < run->plan.tournament; round++) {
        uint32_t rival = random_below(rng, run->member_count);
        double merit = run->members[rival].merit;
        winner ^= (winner ^ rival) & -(uint32_t)(merit < best); /* a branch here could never be predicted */
        best = merit < best ? merit : best;
    }
    return winner;
}

/* Errors are weighted 1 / (1 + error), as Koza does. Values below zero, as a maximised fitness has, are
 * weighted by their distance from zero or from the worst value, whichever is higher. */
static inline double weight_of(const Run *run, double merit) {
    if (!isfinite(merit)) return 0;
    return run->lowest < 0 ? (fmax(run->highest, 0) / 2 - merit / 2) / run->member_count : 1 / (1 + merit);
}

/* Keeps the range of the members' finite merits. */
static inline void widen_range(Run *run, double merit) {
    if (isfinite(merit))
        run->lowest = merit < run->lowest ? merit : run->lowest,
        run->highest = merit > run->highest ? merit : run->highest;
}

static void prepare_wheel(Run *run) {
    double total = 0;
    run->lowest = INFINITY, run->highest = -INFINITY;
    for (uint32_t at = 0; at < run->member_count; at++)
        widen_range(run, run->members[at].merit);
    for (uint32_t at = 0; at < run->member_count; at++)
        run->wheel[at] = total += weight_of(run, run->members[at].merit);
}

static uint32_t select_by_wheel(const Run *run, Rng *rng) {
    double total = run->wheel[run->member_count - 1], point = random_unit(rng) * total;
    if (!(total > 0)) return random_below(rng, run->member_count);
    uint32_t low = 0;
    for (uint32_t span = run->member_count; span > 1; span -= span / 2)
        low += run->wheel[low + span / 2 - 1] <= point ? span / 2 : 0;
    return low;
}

/* The wheel's odds without a wheel, which in a steady state would be out of date after each child. */
static uint32_t select_by_acceptance(const Run *run, Rng *rng) {
    for (double greatest = weight_of(run, run->lowest);;) {
        uint32_t at = random_below(rng, run->member_count);
        if (!(greatest > 0) || random_unit(rng) < weight_of(run, run->members[at].merit) / greatest) return at;
    }
}

static inline const Individual *select_parent(const Run *run, Worker *worker, Rng *rng) {
    switch (run->plan.selection) {
    case TOURNAMENT:
        return &run->members[select_by_tournament(run, rng)];
    case PROPORTIONATE:
        return &run->members[(run->plan.search == STEADY ? select_by_acceptance : select_by_wheel)(run, rng)];
    default:
        return &run->members[select_by_lexicase(run, worker, rng)];
    }
}
