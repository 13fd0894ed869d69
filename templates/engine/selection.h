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
static void prepare_wheel(Run *run) {
    double lowest = 0, highest = 0, total = 0;
    for (uint32_t at = 0; at < run->member_count; at++) {
        double merit = run->members[at].merit;
        if (isfinite(merit)) lowest = merit < lowest ? merit : lowest, highest = merit > highest ? merit : highest;
    }
    for (uint32_t at = 0; at < run->member_count; at++) {
        double merit = run->members[at].merit;
        if (isfinite(merit)) total += lowest < 0 ? (highest / 2 - merit / 2) / run->member_count : 1 / (1 + merit);
        run->wheel[at] = total;
    }
}

static uint32_t select_by_wheel(const Run *run, Rng *rng) {
    double total = run->wheel[run->member_count - 1], point = random_unit(rng) * total;
    if (!(total > 0)) return random_below(rng, run->member_count);
    uint32_t low = 0;
    for (uint32_t span = run->member_count; span > 1; span -= span / 2)
        low += run->wheel[low + span / 2 - 1] <= point ? span / 2 : 0;
    return low;
}

static inline const Individual *select_parent(const Run *run, Worker *worker, Rng *rng) {
    switch (run->plan.selection) {
    case TOURNAMENT: return &run->members[select_by_tournament(run, rng)];
    case PROPORTIONATE: return &run->members[select_by_wheel(run, rng)];
    default: return &run->members[select_by_lexicase(run, worker, rng)];
    }
}
