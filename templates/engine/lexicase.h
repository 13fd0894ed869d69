/* Lexicase selection: the members are filtered by the cases in a random order, each keeping those within its
 * epsilon of the best that is left. Members with the same errors are one kind, and are filtered as one. */
#pragma once
#include "engine/quickselect.h"
#include "engine/search.h"

/* The median absolute deviation of the members' finite errors, given each kind's. `scratch` has room for twice the
 * members. */
static double measure_epsilon(const Search *search, const double *errors, double *scratch) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < search->member_count; at++) {
        scratch[count] = errors[search->kind_of[at]];
        count += isfinite(scratch[count]) != 0;
    }
    if (!count) return 0;
    double middle = median(scratch, count, scratch + count);
    for (uint32_t at = 0; at < count; at++)
        scratch[at] = fabs(scratch[at] - middle);
    return median(scratch, count, scratch + count);
}

/* In a steady state the members change between selections, so there each is a kind of its own. */
static bool sort_into_kinds(Search *search) {
    Table known = table_of(1);
    if (!allocated(search, table_reserve(&known, search->member_count))) return false;
    search->kind_count = 0;
    for (uint32_t at = 0; at < search->member_count; at++) {
        uint64_t *number =
            table_insert(&known, search->config.replacement == STEADY ? at + 1 : search->members[at].behaviour);
        if (!*number) {
            search->kinds[search->kind_count] = (Kind){&search->members[at], 0, 0};
            *number = ++search->kind_count;
        }
        search->kind_of[at] = (uint32_t)*number - 1;
        search->kinds[search->kind_of[at]].size++;
    }
    table_free(known);
    for (uint32_t kind = 0, end = 0; kind < search->kind_count; kind++) {
        end += search->kinds[kind].size;
        search->kinds[kind].first = end;
    }
    for (uint32_t at = 0; at < search->member_count; at++)
        search->by_kind[--search->kinds[search->kind_of[at]].first] = at;
    return true;
}

static inline const double *errors_of(const Search *search, uint32_t kind) {
    return search->kinds[kind].example->scores + EXTRAS;
}

static inline size_t set_words(const Search *search) {
    return ((size_t)search->kind_count + 63) / 64;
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
    Search *search = context;
    uint32_t count = search->kind_count;
    size_t words = set_words(search);
    for (size_t first = begin; first < end; first += CASES_TOGETHER)
        for (uint32_t at = 0; at < count; at++)
            for (size_t which = first; which < first + CASES_TOGETHER && which < end; which++)
                search->case_errors[which * count + at] = errors_of(search, at)[which];
    for (size_t which = begin; which < end; which++) {
        const double *errors = search->case_errors + which * count;
        double best = INFINITY;
        for (uint32_t at = 0; at < count; at++)
            best = errors[at] < best ? errors[at] : best;
        if (search->config.selection == EPSILON_LEXICASE)
            search->epsilons[which] = measure_epsilon(search, errors, search->workers[worker].errors);
        mark_within(errors, count, best, search->case_sets + 2 * which * words);
        mark_within(errors, count, best + search->epsilons[which], search->case_sets + (2 * which + 1) * words);
    }
}

static bool all_alike(const Search *search, const uint32_t *candidates, uint32_t count) {
    for (uint32_t at = 1; at < count; at++)
        if (search->kinds[candidates[at]].example->behaviour != search->kinds[candidates[0]].example->behaviour)
            return false;
    return true;
}

/* While the candidates hold one of a case's best kinds, its filter is known already, and takes 64 at a time. */
static bool filter_bits(const Search *search, uint64_t *candidate_bits, uint32_t which, uint32_t *count) {
    size_t words = set_words(search);
    const uint64_t *best = search->case_sets + 2 * which * words, *near = best + words;
    size_t word = 0;
    while (word < words && !(candidate_bits[word] & best[word]))
        word++;
    if (word == words) return false;
    uint32_t left = 0;
    for (word = 0; word < words; word++) {
        candidate_bits[word] &= near[word];
        left += (uint32_t)__builtin_popcountll(candidate_bits[word]);
    }
    *count = left;
    return true;
}

/* Returns how many candidates are left. In a steady state the members have changed since the survey. */
static uint32_t filter_candidates(const Search *search, Worker *worker, uint32_t count, uint32_t which) {
    const double *surveyed =
        search->config.replacement == STEADY ? NULL : search->case_errors + (size_t)which * search->kind_count;
    uint32_t *restrict candidates = worker->candidates, kept = 0;
    double *restrict errors = worker->errors, best = INFINITY;
    for (uint32_t at = 0; at < count; at++) {
        errors[at] = surveyed ? surveyed[candidates[at]] : errors_of(search, candidates[at])[which];
        if (errors[at] < best) best = errors[at];
    }
    double limit = best + search->epsilons[which];
    for (uint32_t at = 0; at < count; at++) {
        candidates[kept] = candidates[at];
        kept += !(errors[at] > limit);
    }
    return kept;
}

/* Lists the cases on which some candidate is not within epsilon of the best. No other case can tell them apart. */
static uint32_t list_deciding_cases(const Search *search, Worker *worker, uint32_t count) {
    uint32_t cases = search->case_count, listed = 0;
    double *restrict least = worker->spans, *restrict most = least + cases;
    for (uint32_t which = 0; which < cases; which++) {
        least[which] = INFINITY;
        most[which] = -INFINITY;
    }
    for (uint32_t at = 0; at < count; at++) {
        const double *restrict errors = errors_of(search, worker->candidates[at]);
        for (uint32_t which = 0; which < cases; which++) {
            least[which] = errors[which] < least[which] ? errors[which] : least[which];
            most[which] = errors[which] > most[which] ? errors[which] : most[which];
        }
    }
    for (uint32_t which = 0; which < cases; which++) {
        worker->cases[listed] = which;
        listed += most[which] > least[which] + search->epsilons[which];
    }
    return listed;
}

static uint32_t any_member_of(const Search *search, const uint32_t *kinds, uint32_t count, Rng *rng) {
    uint32_t members = 0;
    for (uint32_t at = 0; at < count; at++)
        members += search->kinds[kinds[at]].size;
    uint32_t chosen = random_below(rng, members);
    while (chosen >= search->kinds[*kinds].size)
        chosen -= search->kinds[*kinds++].size;
    return search->by_kind[search->kinds[*kinds].first + chosen];
}

/* How many cases in a row may remove nobody before the method changes. A step on bits is the cheaper. */
enum { LEAST_PATIENCE = 4, CASES_FOR_MORE_PATIENCE = 64, BITS_PATIENCE_FACTOR = 4 };

/* A case that is drawn again removes nobody, so drawing with replacement gives the odds of a shuffle. Once many cases
 * in a row have removed nobody, it is quicker to look at all of them together. */
static uint32_t select_by_lexicase(const Search *search, Worker *worker, Rng *rng) {
    uint32_t count = search->kind_count, cases = search->case_count, idle = 0;
    uint32_t patience = LEAST_PATIENCE + cases / CASES_FOR_MORE_PATIENCE;
    uint32_t which = random_below(rng, cases);
    size_t words = set_words(search);
    uint64_t *candidate_bits = memset(worker->candidate_bits, 255, words * sizeof *candidate_bits);
    candidate_bits[words - 1] >>= -count % 64;
    for (uint32_t before = count;
         search->config.replacement != STEADY && count > words && idle < BITS_PATIENCE_FACTOR * patience;
         before = count) {
        if (!filter_bits(search, candidate_bits, which, &count)) break;
        idle = count < before ? 0 : idle + 1;
        which = random_below(rng, cases);
    }

    count = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = candidate_bits[word]; bits; bits &= bits - 1)
            worker->candidates[count++] = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(bits);
    count = filter_candidates(search, worker, count, which);
    bool listed = false;
    for (idle = 0; cases && !all_alike(search, worker->candidates, count);) {
        uint32_t before = count, at = random_below(rng, cases);
        count = filter_candidates(search, worker, count, listed ? worker->cases[at] : at);
        if (listed) worker->cases[at] = worker->cases[--cases];
        idle = count < before ? 0 : idle + 1;
        if (idle == patience) {
            cases = list_deciding_cases(search, worker, count);
            listed = true;
            idle = 0;
        }
    }
    uint32_t chosen = any_member_of(search, worker->candidates, count, rng);
    if (!(search->config.parsimony > 0)) return chosen;
    /* Among members that no case tells apart, parsimony is a tournament of two on size. */
    uint32_t rival = any_member_of(search, worker->candidates, count, rng);
    return search->members[rival].scores[SIZE] < search->members[chosen].scores[SIZE] ? rival : chosen;
}
