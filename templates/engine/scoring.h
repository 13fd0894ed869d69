/* One round: a batch of children is made, and each distinct new phenotype goes to the evaluator once. */
#pragma once
#include "engine/breeding.h"
#include "engine/downsampling.h"

static const uint64_t NO_ROW = UINT64_MAX;
enum { PREFETCH_DISTANCE = 8, MOST_SLOTS_FOR_A_CHILD = 16 };

typedef struct {
    Task make;
    Individual *children;
    uint32_t count;
    uint32_t given;  /* so many at the start came from outside, and are never varied */
    uint32_t elites; /* so many at the end are only scored again */
    double cutoff;
} Round;

static void begin_round(Search *search, uint32_t count) {
    /* The first population's table would be slow to clear for each single child. */
    if (search->siblings.slots > MOST_SLOTS_FOR_A_CHILD * (size_t)count) {
        table_free(search->siblings);
        search->siblings = table_of(1);
    }
    table_clear(&search->siblings);
    for (uint32_t worker = 0; worker < search->pool->team.size; worker++)
        search->workers[worker].texts_used = 0;
    search->batch.count = search->checks.count = search->checks_run = 0;
}

static inline bool repeats_sibling(const Search *search, const Round *round, uint32_t slot) {
    uint64_t key = round->children[slot].key;
    bool may_vary = search->config.retries && slot >= round->given && slot < round->count - round->elites;
    return may_vary && key && table_find(&search->siblings, key) && !table_find(&search->seen, key);
}

/* Gives each child that wants scores a row in the batch. */
static void gather_batch(Search *search, const Round *round) {
    uint32_t rows = 0;
    if (!allocated(search, table_reserve(&search->siblings, round->count))) return;
    for (uint32_t slot = 0; slot < round->count; slot++) {
        if (repeats_sibling(search, round, slot)) {
            mutate_repeated_sibling(search, round->children, slot);
            if (pool_stopped(&search->pool->team, 0)) return;
        }
        Request *request = &search->requests[slot];
        uint64_t key = round->children[slot].key;
        if (!key || !(request->wanted || search->config.retries)) continue;
        size_t before = search->siblings.count;
        uint64_t *row = table_insert(&search->siblings, key);
        if (search->siblings.count > before || !search->config.cache) *row = NO_ROW;
        if (request->wanted && *row == NO_ROW) *row = rows++;
        request->row = (uint32_t)*row;
    }
    for (uint32_t slot = 0; slot < round->count; slot++) { /* only now have the workers' texts stopped moving */
        const Request *request = &search->requests[slot];
        if (!request->wanted) continue;
        const char *texts = search->workers[request->worker].texts.bytes;
        search->batch.texts[request->row] = (Text){texts + request->offset, request->length};
    }
    search->batch.count = rows;
}

/* A stopped round leaves the state as it was, so that a resumed run can repeat it. Its best is only reported. */
static void note_unfinished(Search *search, const Round *round, bool sampled) {
    const Rows *batch = &search->batch;
    search->tally.unfinished_individuals = round->count - round->elites;
    search->tally.unfinished_evaluations += batch->count - count_outcomes(batch, UNSCORED);
    search->tally.unfinished_evaluations += search->checks_run;
    for (uint32_t slot = 0; slot < round->count && !sampled; slot++) {
        const Request *request = &search->requests[slot];
        Individual *child = &round->children[slot];
        if (!request->wanted || batch->outcomes[request->row] == UNSCORED) continue;
        copy_scores(search, child->scores, row_of(search, batch, request->row));
        if (!search->unfinished_count || child->scores[FITNESS] < search->unfinished->scores[FITNESS])
            copy_individual(search, search->unfinished, child);
        search->unfinished_count = 1;
    }
    /* In the midst of a generation, that round may not come again. */
    if (search->unfinished_count && search->tally.generation_incomplete) offer_to_front(search, search->unfinished);
}

/* A table that would pass its limit starts again, empty. */
static bool make_room(Search *search, Table *table, size_t limit, size_t more) {
    if (table->count + more > limit) table_clear(table);
    return allocated(search, table_reserve(table, more < limit ? more : limit));
}

static void keep_first_malformed(Search *search, const Round *round) {
    for (uint32_t slot = 0; slot < round->count && !search->malformed_count; slot++) {
        const Request *request = &search->requests[slot];
        if (!request->wanted || search->batch.outcomes[request->row] != MALFORMED) continue;
        copy_individual(search, search->first_malformed, &round->children[slot]);
        search->malformed_count = 1;
    }
}

static void count_round(Search *search, const Round *round) {
    Tally *tally = &search->tally;
    tally->malformed += count_outcomes(&search->batch, MALFORMED);
    tally->timed_out += count_outcomes(&search->batch, TIMED_OUT);
    tally->crashed += count_outcomes(&search->batch, CRASHED);
    tally->rounds++;
    tally->individuals += round->count - round->elites;
    tally->evaluations += search->batch.count + search->checks_run;
    tally->generation_incomplete = true;
}

static void record_scores(Search *search, const Round *round, bool sampled) {
    const SearchConfig *config = &search->config;
    uint32_t cache = config->sample_size && config->evaluator_samples ? 0 : config->cache;
    if (!make_room(search, &search->cache, cache, search->batch.count)) return;
    if (config->retries && !make_room(search, &search->seen, config->memory, round->count)) return;
    for (uint32_t slot = 0; slot < round->count; slot++) {
        Individual *child = &round->children[slot];
        const Request *request = &search->requests[slot];
        if (slot + PREFETCH_DISTANCE < round->count) table_prefetch(&search->cache, child[PREFETCH_DISTANCE].key);
        if (request->wanted) {
            copy_scores(search, child->scores, row_of(search, &search->batch, request->row));
            if (!sampled) offer_to_front(search, child);
            if (search->cache.count < cache)
                copy_scores(search, table_insert(&search->cache, child->key), child->scores);
        }
        double error = config->sample_size ? gather_sampled_errors(search, child->scores) : child->scores[FITNESS];
        set_selection_cost(search, child, error);
        if (child->key && config->retries && search->seen.count < config->memory)
            table_insert(&search->seen, child->key);
        search->tally.invalid += !child->key;
    }
    offer_checked_to_front(search, round->children);
    count_round(search, round);
    if (search->tally.malformed) keep_first_malformed(search, round);
}

/* False if the search was stopped. */
static bool breed_and_evaluate(Search *search, Round round) {
    double deadline = search->pool->deadline;
    if (!search->front_count && !search->tally.rounds) search->pool->deadline = INFINITY;
    begin_round(search, round.count);
    share(search, round.count, round.make);
    if (running(search)) gather_batch(search, &round);
    search->pool->deadline = deadline;
    if (!running(search)) return false;

    bool sampled = runs_sample_only(search);
    Batch terms = {.cutoff = round.cutoff};
    if (sampled) {
        terms.cases = search->sample;
        terms.case_count = search->config.sample_size;
    }
    evaluate_rows(search, &search->batch, terms, 0);
    if (sampled && running(search)) check_best_children(search, round.count - round.elites);
    if (running(search))
        record_scores(search, &round, sampled);
    else
        note_unfinished(search, &round, sampled);
    return running(search);
}
