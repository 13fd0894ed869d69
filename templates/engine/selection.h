/* Choosing parents among the members. */
#pragma once
#include "engine/run.h"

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

static double median(Ranked *items, size_t count) {
    partition_lowest(items, count, count / 2);
    double upper = items[count / 2].value, lower = count % 2 ? upper : -INFINITY;
    for (size_t at = 0; count % 2 == 0 && at < count / 2; at++) lower = items[at].value > lower ? items[at].value : lower;
    return lower / 2 + upper / 2;
}

/* Each case's epsilon is the median absolute deviation of the members' finite errors on it. */
static void measure_epsilons(void *context, uint32_t worker, size_t begin, size_t end) {
    Run *run = context;
    Ranked *errors = (Ranked *)run->workers[worker].errors;
    for (size_t which = begin; which < end; which++) {
        uint32_t count = 0;
        for (uint32_t at = 0; at < run->member_count; at++) {
            errors[count] = (Ranked){run->members[at].scores[EXTRAS + which], at};
            count += isfinite(errors[count].value) != 0;
        }
        double middle = count ? median(errors, count) : 0;
        for (uint32_t at = 0; at < count; at++) errors[at].value = fabs(errors[at].value - middle);
        run->epsilons[which] = count ? median(errors, count) : 0;
    }
}

/* Keeps the candidates within epsilon of the best of them on one case. Returns how many are left. */
static uint32_t filter_candidates(const Run *run, Worker *worker, uint32_t count, uint32_t which) {
    double best = INFINITY;
    for (uint32_t at = 0; at < count; at++) {
        double error = worker->errors[at] = run->members[worker->candidates[at]].scores[EXTRAS + which];
        best = error < best ? error : best;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count; at++) {
        worker->candidates[kept] = worker->candidates[at];
        kept += !(worker->errors[at] > best + run->epsilons[which]);
    }
    return kept;
}

static bool all_alike(const Run *run, const uint32_t *candidates, uint32_t count) {
    for (uint32_t at = 1; at < count; at++)
        if (run->members[candidates[at]].behaviour != run->members[candidates[0]].behaviour) return false;
    return true;
}

static void swap_cases(Worker *worker, uint32_t at) {
    uint32_t held = worker->cases[at];
    worker->cases[at] = worker->cases[worker->swaps[at]];
    worker->cases[worker->swaps[at]] = held;
}

static uint32_t select_by_lexicase(const Run *run, Worker *worker, Rng *rng) {
    uint32_t count = run->member_count, cases = run->width - EXTRAS, used = 0;
    for (uint32_t at = 0; at < count; at++) worker->candidates[at] = at;
    for (; used < cases && !all_alike(run, worker->candidates, count); used++) {
        worker->swaps[used] = used + random_below(rng, cases - used);
        swap_cases(worker, used);
        count = filter_candidates(run, worker, count, worker->cases[used]);
    }
    while (used) swap_cases(worker, --used); /* the next selection must not depend on this one */
    return worker->candidates[random_below(rng, count)];
}

static inline const Individual *select_parent(const Run *run, Worker *worker, Rng *rng) {
    switch (run->plan.selection) {
    case TOURNAMENT: return &run->members[select_by_tournament(run, rng)];
    case PROPORTIONATE: return &run->members[select_by_wheel(run, rng)];
    default: return &run->members[select_by_lexicase(run, worker, rng)];
    }
}
