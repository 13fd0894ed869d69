/* Lexicase selection: the members are filtered by the cases in a random order, each keeping those within its
 * epsilon of the best that is left. Members with the same errors are one kind, and are filtered as one. */
#pragma once
#include "engine/run.h"

static double median(const double *values, uint32_t count, double *scratch) {
    double upper = value_at_rank(memcpy(scratch, values, count * sizeof *values), count, count / 2), lower = -INFINITY;
    uint32_t below = 0;
    for (uint32_t at = 0; at < count; at++) {
        double value = values[at] < upper ? values[at] : -INFINITY;
        below += values[at]<upper, lower = value> lower ? value : lower;
    }
    return 2 * below == count ? lower / 2 + upper / 2 : upper;
}

/* The median absolute deviation of the members' finite errors, given each kind's. `scratch` has room for twice the
 * members. */
static double measure_epsilon(const Run *run, const double *errors, double *scratch) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < run->member_count; at++)
        count += isfinite(scratch[count] = errors[run->kind_of[at]]) != 0;
    if (!count) return 0;
    double middle = median(scratch, count, scratch + count);
    for (uint32_t at = 0; at < count; at++)
        scratch[at] = fabs(scratch[at] - middle);
    return median(scratch, count, scratch + count);
}

/* In a steady state the members change between selections, so there each is a kind of its own. */
static bool sort_into_kinds(Run *run) {
    Table known = table_of(1);
    if (!allocated(run, table_reserve(&known, run->member_count))) return false;
    run->kind_count = 0;
    for (uint32_t at = 0; at < run->member_count; at++) {
        uint64_t *number = table_insert(&known, run->plan.search == STEADY ? at + 1 : run->members[at].behaviour);
        if (!*number) run->kinds[run->kind_count] = (Kind){&run->members[at], 0, 0}, *number = ++run->kind_count;
        run->kinds[run->kind_of[at] = (uint32_t)*number - 1].size++;
    }
    table_free(known);
    for (uint32_t kind = 0, end = 0; kind < run->kind_count; kind++)
        run->kinds[kind].first = end += run->kinds[kind].size;
    for (uint32_t at = 0; at < run->member_count; at++)
        run->by_kind[--run->kinds[run->kind_of[at]].first] = at;
    return true;
}

static inline const double *errors_of(const Run *run, uint32_t kind) {
    return run->kinds[kind].example->scores + EXTRAS;
}

static inline size_t set_words(const Run *run) {
    return ((size_t)run->kind_count + 63) / 64;
}

static void mark_within(const double *errors, size_t count, double limit, uint64_t *set) {
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        for (uint64_t at = 0; at < (count - first < 64 ? count - first : 64); at++)
            bits |= (uint64_t)!(errors[first + at] > limit) << at;
        *set++ = bits;
    }
}

enum { CASES_TOGETHER = 4 * CACHE_LINE / sizeof(double) };

/* Once a generation: each case's errors side by side, its epsilon, and as bits the kinds that are best on it
 * and then those within epsilon of them. */
static void survey_cases(void *context, uint32_t worker, size_t begin, size_t end) {
    Run *run = context;
    uint32_t count = run->kind_count;
    size_t words = set_words(run);
    for (size_t first = begin; first < end; first += CASES_TOGETHER)
        for (uint32_t at = 0; at < count; at++)
            for (size_t which = first; which < first + CASES_TOGETHER && which < end; which++)
                run->case_errors[which * count + at] = errors_of(run, at)[which];
    for (size_t which = begin; which < end; which++) {
        const double *errors = run->case_errors + which * count;
        double best = INFINITY;
        for (uint32_t at = 0; at < count; at++)
            best = errors[at] < best ? errors[at] : best;
        if (run->plan.selection == EPSILON_LEXICASE)
            run->epsilons[which] = measure_epsilon(run, errors, run->workers[worker].errors);
        mark_within(errors, count, best, run->case_sets + 2 * which * words);
        mark_within(errors, count, best + run->epsilons[which], run->case_sets + (2 * which + 1) * words);
    }
}

static bool all_alike(const Run *run, const uint32_t *candidates, uint32_t count) {
    for (uint32_t at = 1; at < count; at++)
        if (run->kinds[candidates[at]].example->behaviour != run->kinds[candidates[0]].example->behaviour) return false;
    return true;
}

/* While the pool holds one of a case's best kinds, its filter is known already, and takes 64 at a time. */
static bool filter_pool(const Run *run, uint64_t *pool, uint32_t which, uint32_t *count) {
    size_t words = set_words(run);
    const uint64_t *best = run->case_sets + 2 * which * words, *near = best + words;
    size_t word = 0;
    while (word < words && !(pool[word] & best[word]))
        word++;
    if (word == words) return false;
    uint32_t left = 0;
    for (word = 0; word < words; word++)
        left += (uint32_t)__builtin_popcountll(pool[word] &= near[word]);
    *count = left;
    return true;
}

/* Returns how many candidates are left. In a steady state the members have changed since the survey. */
static uint32_t filter_candidates(const Run *run, Worker *worker, uint32_t count, uint32_t which) {
    const double *surveyed = run->plan.search == STEADY ? NULL : run->case_errors + (size_t)which * run->kind_count;
    uint32_t *restrict candidates = worker->candidates, kept = 0;
    double *restrict errors = worker->errors, best = INFINITY;
    for (uint32_t at = 0; at < count; at++) {
        errors[at] = surveyed ? surveyed[candidates[at]] : errors_of(run, candidates[at])[which];
        if (errors[at] < best) best = errors[at];
    }
    double limit = best + run->epsilons[which];
    for (uint32_t at = 0; at < count; at++) {
        candidates[kept] = candidates[at];
        kept += !(errors[at] > limit);
    }
    return kept;
}

/* Lists the cases on which some candidate is not within epsilon of the best. No other case can tell any of them apart.
 */
static uint32_t list_deciding_cases(const Run *run, Worker *worker, uint32_t count) {
    uint32_t cases = run->width - EXTRAS, listed = 0;
    double *restrict least = worker->spans, *restrict most = least + cases;
    for (uint32_t which = 0; which < cases; which++)
        least[which] = INFINITY, most[which] = -INFINITY;
    for (uint32_t at = 0; at < count; at++) {
        const double *restrict errors = errors_of(run, worker->candidates[at]);
        for (uint32_t which = 0; which < cases; which++) {
            least[which] = errors[which] < least[which] ? errors[which] : least[which];
            most[which] = errors[which] > most[which] ? errors[which] : most[which];
        }
    }
    for (uint32_t which = 0; which < cases; which++) {
        worker->cases[listed] = which;
        listed += most[which] > least[which] + run->epsilons[which];
    }
    return listed;
}

static uint32_t any_member_of(const Run *run, const uint32_t *kinds, uint32_t count, Rng *rng) {
    uint32_t members = 0;
    for (uint32_t at = 0; at < count; at++)
        members += run->kinds[kinds[at]].size;
    uint32_t chosen = random_below(rng, members);
    while (chosen >= run->kinds[*kinds].size)
        chosen -= run->kinds[*kinds++].size;
    return run->by_kind[run->kinds[*kinds].first + chosen];
}

/* A case that is drawn again removes nobody, so drawing with replacement gives the odds of a shuffle. Once many cases
 * in a row have removed nobody, it is quicker to look at all of them together. */
static uint32_t select_by_lexicase(const Run *run, Worker *worker, Rng *rng) {
    uint32_t count = run->kind_count, cases = run->width - EXTRAS, patience = 4 + cases / 64, idle = 0;
    uint32_t which = random_below(rng, cases);
    size_t words = set_words(run);
    uint64_t *pool = memset(worker->pool, 255, words * sizeof *pool);
    pool[words - 1] >>= -count % 64;
    for (uint32_t before = count; run->plan.search != STEADY && count > words && idle < 4 * patience; before = count) {
        if (!filter_pool(run, pool, which, &count)) break;
        idle = count < before ? 0 : idle + 1, which = random_below(rng, cases);
    }

    count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = pool[word]; bits; bits &= bits - 1)
            worker->candidates[count++] = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(bits);
    count = filter_candidates(run, worker, count, which);
    bool listed = false;
    for (idle = 0; cases && !all_alike(run, worker->candidates, count);) {
        uint32_t before = count, at = random_below(rng, cases);
        count = filter_candidates(run, worker, count, listed ? worker->cases[at] : at);
        if (listed) worker->cases[at] = worker->cases[--cases];
        idle = count < before ? 0 : idle + 1;
        if (idle == patience) cases = list_deciding_cases(run, worker, count), listed = true, idle = 0;
    }
    return any_member_of(run, worker->candidates, count, rng);
}
