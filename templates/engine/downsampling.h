/* Down-sampling: each generation is judged on a new random sample of the cases. A score from a sample is never cached
 * or offered to the front. The best children are run again on all cases, and those scores are. */
#pragma once
#include "engine/evaluation.h"
#include "engine/front.h"

/* Takes each case with the chance that fills the sample, so every subset is as likely and comes in order. */
static void draw_sample(Search *search) {
    Rng rng = random_stream(search->config.sample_seed, search->tally.generations, 0, SAMPLING);
    uint32_t cases = search->width - EXTRAS, size = search->config.sample_size;
    for (uint32_t which = 0, taken = 0; taken < size; which++)
        if (random_below(&rng, cases - which) < size - taken) search->sample[taken++] = which;
}

/* The first population is run on all cases, so that a search has a true answer however soon it is stopped. */
static inline bool runs_sample_only(const Search *search) {
    return search->config.sample_size && search->config.evaluator_samples && search->front_count;
}

/* Moves the sample's errors to the start of a row, where selection reads them, and returns their sum. */
static double gather_sampled_errors(const Search *search, double *scores) {
    double *errors = scores + EXTRAS, sum = 0;
    for (uint32_t at = 0; at < search->config.sample_size; at++) {
        errors[at] = errors[search->sample[at]];
        sum += errors[at];
    }
    return isnan(sum) || scores[FITNESS] == INFINITY ? INFINITY : sum;
}

static bool is_checked(const Search *search, uint32_t row) {
    for (uint32_t at = 0; at < search->checks.count; at++)
        if (search->requests[search->checked_slots[at]].row == row) return true;
    return false;
}

static void add_check(Search *search, uint32_t slot) {
    uint32_t row = search->requests[slot].row;
    if (is_checked(search, row)) return;
    search->checked_slots[search->checks.count] = slot;
    search->checks.texts[search->checks.count++] = search->batch.texts[row];
}

static inline const double *sampled_scores(const Search *search, uint32_t slot) {
    return search->requests[slot].wanted ? row_of(search, &search->batch, search->requests[slot].row) : NULL;
}

/* Runs the best of the first `count` children on all cases. If it has no error on the sample, then any other that has
 * none may be the solution, so they are run too, up to the cost of a generation. */
static void check_best_children(Search *search, uint32_t count) {
    const double *best = NULL;
    uint32_t best_slot = 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        const double *scores = sampled_scores(search, slot);
        if (!scores || scores[FITNESS] == INFINITY) continue;
        if (best && scores[FITNESS] > best[FITNESS]) continue;
        if (best && scores[FITNESS] == best[FITNESS] && scores[SIZE] >= best[SIZE]) continue;
        best = scores;
        best_slot = slot;
    }
    if (!best) return;
    add_check(search, best_slot);
    uint64_t most = (uint64_t)count * search->config.sample_size / (search->width - EXTRAS);
    for (uint32_t slot = 0; best[FITNESS] <= 0 && slot < count && search->checks.count < most; slot++) {
        const double *scores = sampled_scores(search, slot);
        if (scores && scores[FITNESS] == best[FITNESS]) add_check(search, slot);
    }
    evaluate_rows(search, &search->checks, (Batch){.cutoff = INFINITY}, search->batch.count);
}

static void offer_checked_to_front(Search *search, const Individual *children) {
    for (uint32_t at = 0; at < search->checks.count; at++) {
        Individual checked = children[search->checked_slots[at]];
        checked.scores = row_of(search, &search->checks, at);
        offer_to_front(search, &checked);
    }
}
