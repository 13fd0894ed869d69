/* Scores batches of expressions on a table.
 *
 *   text  -> tree            reader/formulas.h
 *   tree  -> graph           meaning.h; equal subexpressions become one node
 *   graph -> tape            tape.h, lowering.h
 *   tape  -> sums            sweep.h
 *   sums  -> fitness         loss.h
 *
 * A tree with constants to be fitted takes a longer way to its graph:
 *
 *   tree           -> roles and link      model.h, linearity.h
 *   roles          -> linear problem      terms.h
 *   linear problem -> solved constants    equations.h, least_squares.h
 *   the others     -> better values       derivatives.h, descent.h, starts.h, polish.h; in the order of fit.h
 *   constants      -> fitness or graph    shortcuts.h
 *
 * Threads share the programs of a small table and the rows of a large one. */
#pragma once
#include "domains/table/queries.h"

enum {
    CACHE_BYTES = 24 << 20,                    /* for columns, over all threads */
    MOST_CACHED_COLUMNS = FITTING ? 512 : 256, /* for each thread */
    LEAST_CACHED_COLUMNS = 16,                 /* fewer would be evicted before they were read */
    SLOT_GAP = 4 * CACHE_LINE,                 /* so that slots of scratch do not crowd the same cache lines */
    /* Threads take programs so many at a time. */
    SMALL_TABLE = 2048,
    GRAIN_ON_A_SMALL_TABLE = 16,
    GRAIN = 4,
};

static void score_range(void *context, uint32_t number, size_t begin, size_t end) {
    TableEvaluator *self = context;
    Worker *worker = &self->workers[number];
    while (begin < end) {
        prepare(self, worker);
        if (halted(&worker->sweep)) break;
        begin = score_pack(self, worker, begin, end);
        if (begin < end && self->team && self->team->stopped(self->team, number)) break;
    }
    if (!halted(&worker->sweep)) return;
    if (worker->graph.failed && self->team) self->team->stop(self->team, STOP_MEMORY);
    start_afresh(worker); /* cached columns may be half written */
}

static void score(Evaluator *base, Batch *batch, Team *team) {
    TableEvaluator *self = (TableEvaluator *)base;
    bool together = team && team->size > 1 && team->size <= self->setup.threads;
    self->batch = batch;
    self->team = team;
    self->by_rows = together && self->setup.rows > LARGE_TABLE;
    self->limit = limit_for(&self->setup, batch->cutoff);
    for (uint32_t i = 0; i < self->setup.threads; i++)
        self->threads[i].stopped = false;
    size_t grain = self->setup.rows > SMALL_TABLE ? GRAIN : GRAIN_ON_A_SMALL_TABLE;
    if (together && !self->by_rows)
        team->share(team, batch->count, grain, score_range, self);
    else
        score_range(self, 0, 0, batch->count);
}

bool expression_score(Evaluator *evaluator, Batch *batch) {
    score(evaluator, batch, NULL);
    return !((TableEvaluator *)evaluator)->workers[0].graph.failed;
}

static void close_evaluator(Evaluator *base) {
    TableEvaluator *self = (TableEvaluator *)base;
    for (uint32_t i = 0; i < self->setup.threads; i++) {
        Worker *worker = &self->workers[i];
        free(worker->tree.memory.bytes);
        free(worker->values.bytes);
        free(worker->parts.bytes);
        free(worker->active.bytes);
        free(worker->scratch.bytes);
        free(worker->sweep.sum_memory.bytes);
        free(self->threads[i].scratch.bytes);
        graph_free(&worker->graph);
        tape_free(&worker->sweep.tape);
#if FITTING
        equations_free(&worker->equations);
#endif
    }
    arena_free(self->arena);
}

static void open_worker(TableEvaluator *self, Arena *arena, uint32_t number) {
    const Setup *setup = &self->setup;
    Worker *worker = &self->workers[number];
    worker->graph = (Graph){.columns = setup->inputs + RESPONSES, .share = setup->share, .setup = setup};
    worker->sweep = (Sweep){.setup = setup, .cuts = cuts_for(setup->rows), .threads = self->threads, .worker = number};

    Tape *tape = &worker->sweep.tape;
    tape->graph = &worker->graph;
    tape->column_bytes = setup->stride * sizeof(Real);
    tape->slot_bytes = worker->sweep.cuts.tile_rows * sizeof(Real) + SLOT_GAP;
    size_t columns = CACHE_BYTES / tape->column_bytes / (setup->rows > LARGE_TABLE ? 1 : setup->threads);
    if (columns > MOST_CACHED_COLUMNS) columns = MOST_CACHED_COLUMNS;
    tape->cache.capacity = columns < LEAST_CACHED_COLUMNS ? 0 : (uint32_t)columns;
    ARENA_ARRAY(arena, tape->cache.owners, tape->cache.capacity);
    ARENA_ARRAY(arena, tape->cache.used, tape->cache.capacity);
}

Evaluator *expression_open(const Setup *setup) {
    Arena arena = {0};
    TableEvaluator *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    self->base =
        (Evaluator){.score = score, .close = close_evaluator, .extras = setup->cases ? (uint32_t)setup->rows : 0};
    self->setup = *setup;
    self->lexicon = lexicon_of(&arena, setup->words, setup->word_count);
    ARENA_ARRAY(&arena, self->workers, setup->threads);
    ARENA_ARRAY(&arena, self->threads, setup->threads);
    for (uint32_t i = 0; i < setup->threads && !arena.failed; i++)
        open_worker(self, &arena, i);
    self->arena = arena;
    if (!arena.failed) return &self->base;
    arena_free(arena);
    return NULL;
}
