/* Scoring a brood: each distinct new phenotype goes to the evaluator once. */
#pragma once
#include "engine/breeding.h"
#include "engine/front.h"

static const uint64_t NO_ROW = UINT64_MAX;

static void begin_brood(Run *run, uint32_t count) {
    /* The first population's table would be slow to clear for each single child. */
    if (run->siblings.slots > 16 * (size_t)count) table_free(run->siblings), run->siblings = table_of(1);
    table_clear(&run->siblings);
    for (uint32_t worker = 0; worker < run->plan.threads; worker++)
        run->workers[worker].texts_used = 0;
}

/* Gives each child that wants scores a row in the batch, and returns the number of rows. */
static uint32_t gather_batch(Run *run, Individual *brood, uint32_t count, uint32_t first_to_vary) {
    uint32_t rows = 0;
    if (!allocated(run, table_reserve(&run->siblings, count))) return 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        Request *request = &run->requests[slot];
        uint64_t key = brood[slot].key;
        if (run->plan.retries && slot >= first_to_vary && key && table_find(&run->siblings, key)
            && !table_find(&run->seen, key)) {
            vary_twin(run, brood, slot);
            if (crew_stopped(&run->crew.team, 0)) return 0;
            key = brood[slot].key;
        }
        if (!key || !(request->wanted || run->plan.retries)) continue;
        size_t before = run->siblings.count;
        uint64_t *row = table_insert(&run->siblings, key);
        if (run->siblings.count > before || !run->plan.cache) *row = NO_ROW;
        if (request->wanted && *row == NO_ROW) *row = rows++;
        request->row = (uint32_t)*row;
    }
    for (uint32_t slot = 0; slot < count; slot++) { /* only now have the workers' texts stopped moving */
        const Request *request = &run->requests[slot];
        if (request->wanted)
            run->texts[request->row] =
                (Text){(char *)run->workers[request->worker].texts.bytes + request->offset, request->length};
    }
    return rows;
}

static void evaluate_rows(Run *run, uint32_t begin, uint32_t end, double cutoff) {
    double *scores = run->batch_scores + (size_t)begin * run->width;
    Batch batch = {end - begin, run->texts + begin, scores, run->outcomes + begin, cutoff, NULL, 0};
    run->evaluator->score(run->evaluator, &batch, &run->crew.team);
    for (size_t at = 0; at < batch.count * run->width; at++)
        scores[at] = isnan(scores[at]) ? INFINITY : scores[at];
}

static void evaluate_batch(Run *run, uint32_t rows, uint32_t allowed, double cutoff) {
    for (size_t at = 0; at < (size_t)rows * run->width; at++)
        run->batch_scores[at] = INFINITY;
    memset(run->outcomes, UNSCORED, rows);
    /* Under a time limit the first programs go in small batches, so that even the shortest limit has an answer. */
    double deadline = run->crew.deadline;
    bool cautious = deadline < INFINITY && !run->front_count;
    for (uint32_t begin = 0, end; begin < allowed && running(run); begin = end) {
        end = cautious && begin <= (allowed - 1) / 8 ? 8 * begin + 1 : allowed;
        run->crew.deadline = cautious && begin == 0 ? INFINITY : deadline;
        evaluate_rows(run, begin, end, cutoff);
    }
    run->crew.deadline = deadline;
}

/* A stopped round leaves the state as it was, so that a resumed run can repeat it. Its best is only reported. */
static void note_unfinished(Run *run, Individual *brood, uint32_t count, uint32_t rows) {
    run->tally.unfinished_individuals = count;
    for (uint32_t row = 0; row < rows; row++)
        run->tally.unfinished_evaluations += run->outcomes[row] != UNSCORED;
    for (uint32_t slot = 0; slot < count && rows; slot++) {
        const Request *request = &run->requests[slot];
        if (!request->wanted || run->outcomes[request->row] == UNSCORED) continue;
        memcpy(brood[slot].scores, run->batch_scores + (size_t)request->row * run->width, run->width * sizeof(double));
        if (!run->unfinished_count || brood[slot].scores[FITNESS] < run->unfinished->scores[FITNESS])
            copy_individual(run, run->unfinished, &brood[slot]);
        run->unfinished_count = 1;
    }
    if (run->unfinished_count && run->tally.torn)
        offer_to_front(run, run->unfinished); /* that round may not come again */
}

/* A table that would pass its limit starts again, empty. */
static bool make_room(Run *run, Table *table, size_t limit, size_t more) {
    if (table->count + more > limit) table_clear(table);
    return allocated(run, table_reserve(table, more < limit ? more : limit));
}

static void record_scores(Run *run, Individual *brood, uint32_t count, uint32_t rows) {
    Tally *tally = &run->tally;
    if (!make_room(run, &run->cache, run->plan.cache, rows)) return;
    if (run->plan.retries && !make_room(run, &run->seen, run->plan.memory, count)) return;
    for (uint32_t slot = 0; slot < count; slot++) {
        Individual *child = &brood[slot];
        bool wanted = run->requests[slot].wanted;
        if (slot + 8 < count) table_prefetch(&run->cache, brood[slot + 8].key);
        if (wanted)
            memcpy(child->scores, run->batch_scores + (size_t)run->requests[slot].row * run->width,
                   run->width * sizeof(double));
        note_scores(run, child);
        if (wanted) offer_to_front(run, child);
        if (wanted && run->cache.count < run->plan.cache)
            memcpy(table_insert(&run->cache, child->key), child->scores, run->width * sizeof(double));
        if (child->key && run->plan.retries && run->seen.count < run->plan.memory) table_insert(&run->seen, child->key);
        tally->invalid += !child->key;
    }
    for (uint32_t row = 0; row < rows; row++) {
        tally->malformed += run->outcomes[row] == MALFORMED;
        tally->timed_out += run->outcomes[row] == TIMED_OUT;
        tally->crashed += run->outcomes[row] == CRASHED;
    }
    tally->rounds++, tally->individuals += count, tally->evaluations += rows;
    if (rows) tally->last_new = tally->generations;
    run->tally.torn = true;
}

/* One round: `make` fills the brood, which is then scored. False if the run was stopped. */
static bool raise_brood(Run *run, Task make, Individual *brood, uint32_t count, double cutoff) {
    double deadline = run->crew.deadline;
    if (!run->front_count && !run->tally.rounds) run->crew.deadline = INFINITY;
    begin_brood(run, count);
    crew_share(&run->crew.team, count, 1, make, run);
    uint32_t rows = running(run) ? gather_batch(run, brood, count, make == create_children ? run->seeded : 0) : 0;
    run->crew.deadline = deadline;
    if (!running(run)) return false;
    uint64_t allowed = run->most_evaluations - run->tally.evaluations;
    evaluate_batch(run, rows, rows < allowed ? rows : (uint32_t)allowed, cutoff);
    if (rows > allowed) crew_stop(&run->crew.team, STOP_EVALUATIONS);
    if (running(run))
        record_scores(run, brood, count, rows);
    else
        note_unfinished(run, brood, count, rows);
    return running(run);
}
