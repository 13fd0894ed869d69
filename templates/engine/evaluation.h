/* Calling the evaluator, within the limits on time and evaluations. */
#pragma once
#include "engine/search.h"

/* The first program may pass the deadline, so that a run has a result; but it may be an endless loop. */
static const double FIRST_PROGRAM_SECONDS = 3;

/* Under a time limit the first programs go in batches that grow so many times, so that any limit has an answer. */
enum { BATCH_GROWTH = 8 };

static void evaluate_range(Search *search, const Rows *rows, uint32_t begin, uint32_t end, Batch batch) {
    batch.count = end - begin;
    batch.texts = rows->texts + begin;
    batch.scores = row_of(search, rows, begin);
    batch.outcomes = rows->outcomes + begin;
    search->evaluator->score(search->evaluator, &batch, &search->pool->team);
    for (size_t at = 0; at < batch.count * search->width; at++)
        batch.scores[at] = isnan(batch.scores[at]) ? INFINITY : batch.scores[at];
}

/* `terms` gives the cutoff and the cases. `spent` evaluations of this round are not yet in the tally. */
static void evaluate_rows(Search *search, const Rows *rows, Batch terms, uint64_t spent) {
    for (size_t at = 0; at < (size_t)rows->count * search->width; at++)
        rows->scores[at] = INFINITY;
    memset(rows->outcomes, UNSCORED, rows->count);
    uint64_t left = search->limits.evaluations - search->tally.evaluations - spent;
    uint32_t allowed = rows->count < left ? rows->count : (uint32_t)left;
    double deadline = search->pool->deadline;
    bool cautious = deadline < INFINITY && !search->front_count;
    for (uint32_t begin = 0, end; begin < allowed && running(search); begin = end) {
        end = cautious && begin <= (allowed - 1) / BATCH_GROWTH ? BATCH_GROWTH * begin + 1 : allowed;
        search->pool->deadline = cautious && begin == 0 ? fmax(deadline, now() + FIRST_PROGRAM_SECONDS) : deadline;
        evaluate_range(search, rows, begin, end, terms);
    }
    search->pool->deadline = deadline;
    if (allowed < rows->count) pool_stop(&search->pool->team, STOP_EVALUATIONS);
}

static uint32_t count_outcomes(const Rows *rows, enum Outcome outcome) {
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows->count; row++)
        count += rows->outcomes[row] == outcome;
    return count;
}
