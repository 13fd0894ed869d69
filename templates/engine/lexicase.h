/* Lexicase selection: the members are filtered by the cases in a random order, each keeping those within its
 * epsilon of the best that is left. */
#pragma once
#include "engine/run.h"

static double median(Ranked *items, size_t count) {
    partition_lowest(items, count, count / 2);
    double upper = items[count / 2].value, lower = count % 2 ? upper : -INFINITY;
    for (size_t at = 0; count % 2 == 0 && at < count / 2; at++) lower = items[at].value > lower ? items[at].value : lower;
    return lower / 2 + upper / 2;
}

/* The median absolute deviation of the finite errors. */
static double measure_epsilon(const double *errors, uint32_t total, Ranked *scratch) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < total; at++) {
        scratch[count] = (Ranked){errors[at], at};
        count += isfinite(errors[at]) != 0;
    }
    if (!count) return 0;
    double middle = median(scratch, count);
    for (uint32_t at = 0; at < count; at++) scratch[at].value = fabs(scratch[at].value - middle);
    return median(scratch, count);
}

static inline size_t set_words(const Run *run) { return ((size_t)run->member_count + 63) / 64; }

/* Once a generation: each case's errors side by side, its epsilon, and as bits the members that are best on it
 * and then those within epsilon of them. */
static void survey_cases(void *context, uint32_t worker, size_t begin, size_t end) {
    Run *run = context;
    uint32_t count = run->member_count;
    size_t words = set_words(run);
    for (size_t which = begin; which < end; which++) {
        double *errors = run->case_errors + which * count, best = INFINITY;
        uint64_t *sets = memset(run->case_sets + 2 * which * words, 0, 2 * words * sizeof *sets);
        for (uint32_t at = 0; at < count; at++) {
            errors[at] = run->members[at].scores[EXTRAS + which];
            best = errors[at] < best ? errors[at] : best;
        }
        if (run->plan.selection == EPSILON_LEXICASE) run->epsilons[which] = measure_epsilon(errors, count, (Ranked *)run->workers[worker].errors);
        for (uint32_t at = 0; at < count; at++) {
            sets[at / 64] |= (uint64_t)(errors[at] == best) << at % 64;
            sets[words + at / 64] |= (uint64_t)!(errors[at] > best + run->epsilons[which]) << at % 64;
        }
    }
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

static uint32_t draw_case(const Run *run, Worker *worker, Rng *rng, uint32_t used) {
    worker->swaps[used] = used + random_below(rng, run->width - EXTRAS - used);
    swap_cases(worker, used);
    return worker->cases[used];
}

/* While the pool holds one of a case's best members, its filter is known already, and takes 64 at a time. */
static bool filter_pool(const Run *run, uint64_t *pool, uint32_t which, uint32_t *count) {
    size_t words = set_words(run);
    const uint64_t *best = run->case_sets + 2 * which * words, *near = best + words;
    size_t word = 0;
    while (word < words && !(pool[word] & best[word])) word++;
    if (word == words) return false;
    uint32_t left = 0;
    for (word = 0; word < words; word++) left += (uint32_t)__builtin_popcountll(pool[word] &= near[word]);
    *count = left;
    return true;
}

/* Returns how many candidates are left. In a steady state the members have changed since the survey. */
static uint32_t filter_candidates(const Run *run, Worker *worker, uint32_t count, uint32_t which) {
    const double *surveyed = run->plan.search == STEADY ? NULL : run->case_errors + (size_t)which * run->member_count;
    uint32_t *restrict candidates = worker->candidates, kept = 0;
    double *restrict errors = worker->errors, best = INFINITY;
    for (uint32_t at = 0; at < count; at++) {
        errors[at] = surveyed ? surveyed[candidates[at]] : run->members[candidates[at]].scores[EXTRAS + which];
        if (errors[at] < best) best = errors[at];
    }
    double limit = best + run->epsilons[which];
    for (uint32_t at = 0; at < count; at++) {
        candidates[kept] = candidates[at];
        kept += !(errors[at] > limit);
    }
    return kept;
}

static uint32_t select_by_lexicase(const Run *run, Worker *worker, Rng *rng) {
    uint32_t count = run->member_count, cases = run->width - EXTRAS, used = 0;
    size_t words = set_words(run);
    uint64_t *pool = memset(worker->pool, 255, words * sizeof *pool);
    pool[words - 1] >>= -count % 64;
    bool pooled = run->plan.search != STEADY, pending = false;
    for (; pooled && !pending && used < cases && count > words; used++)
        pending = !filter_pool(run, pool, draw_case(run, worker, rng, used), &count);

    count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = pool[word]; bits; bits &= bits - 1) worker->candidates[count++] = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(bits);
    if (pending) count = filter_candidates(run, worker, count, worker->cases[used - 1]);
    for (; used < cases && !all_alike(run, worker->candidates, count); used++)
        count = filter_candidates(run, worker, count, draw_case(run, worker, rng, used));

    while (used) swap_cases(worker, --used); /* the next selection must not depend on this one */
    return worker->candidates[random_below(rng, count)];
}
