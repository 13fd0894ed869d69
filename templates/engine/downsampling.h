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

static inline bool is_better(const double *scores, const double *than) {
    return scores[FITNESS] < than[FITNESS] || (scores[FITNESS] == than[FITNESS] && scores[SIZE] < than[SIZE]);
}

/* Lists the best of the first `count` children, and then each other that is at the goal on the sample. */
static void list_checks(Search *search, uint32_t count) {
    const double *best = NULL;
    uint32_t *slots = search->checked_slots, listed = 0, next_row = 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        const Request *request = &search->requests[slot];
        if (!request->wanted || request->row != next_row) continue; /* rows are given out in the order of the slots */
        const double *scores = row_of(search, &search->batch, next_row++);
        bool leads = scores[FITNESS] < INFINITY && (!best || is_better(scores, best));
        if (!leads && !(scores[FITNESS] <= search->config.goal)) continue;
        if (leads && best && best[FITNESS] > search->config.goal) listed = 0;
        slots[listed] = leads && listed ? slots[0] : slot;
        listed++;
        if (leads) {
            slots[0] = slot;
            best = scores;
        }
    }
    search->checks.count = listed;
}

/* Runs the listed children from `first` on, on these cases or on all. */
static void run_checks(Search *search, uint32_t first, uint32_t end, const uint32_t *cases, uint32_t case_count) {
    Rows *checks = &search->checks;
    for (uint32_t at = first; at < end; at++)
        checks->texts[at] = search->batch.texts[search->requests[search->checked_slots[at]].row];
    Rows rows = {checks->texts + first, row_of(search, checks, first), checks->outcomes + first, end - first};
    Batch terms = {.cutoff = INFINITY, .cases = cases, .case_count = case_count};
    evaluate_rows(search, &rows, terms, search->batch.count + search->checks_run);
    search->checks_run += rows.count - count_outcomes(&rows, UNSCORED);
}

/* Near a solution many children pass the sample, and most fail where the best of them does. Those are dropped. */
static void try_on_hard_cases(Search *search) {
    Rows *checks = &search->checks;
    const double *errors = checks->scores + EXTRAS;
    uint32_t hard = 0, kept = 1;
    for (uint32_t which = 0; which < search->width - EXTRAS && hard < search->config.sample_size; which++)
        if (errors[which] > 0) search->hard_cases[hard++] = which;
    if (!hard) return;
    run_checks(search, 1, checks->count, search->hard_cases, hard);
    for (uint32_t at = 1; at < checks->count; at++)
        if (row_of(search, checks, at)[FITNESS] <= search->config.goal)
            search->checked_slots[kept++] = search->checked_slots[at];
    checks->count = kept;
}

/* A solution passes every sample, so none is missed. */
static void check_best_children(Search *search, uint32_t count) {
    Rows *checks = &search->checks;
    list_checks(search, count);
    if (checks->count) run_checks(search, 0, 1, NULL, 0);
    if (checks->count && checks->scores[FITNESS] <= search->config.goal) checks->count = 1;
    if (checks->count > 1 && running(search)) try_on_hard_cases(search);
    if (checks->count > 1 && running(search)) run_checks(search, 1, checks->count, NULL, 0);
}

static void offer_checked_to_front(Search *search, const Individual *children) {
    for (uint32_t at = 0; at < search->checks.count; at++) {
        Individual checked = children[search->checked_slots[at]];
        checked.scores = row_of(search, &search->checks, at);
        offer_to_front(search, &checked);
    }
}
