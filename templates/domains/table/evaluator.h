/* Scores batches of expressions: text -> tree (parser.h) -> graph (meaning.h) -> plan (plan.h) -> sums (sweep.h) ->
 * fitness (metrics.h), with constants fitted on the way (fit.h). Threads share the programs of a small table and the
 * rows of a large one. */
#pragma once
#include "domains/table/pack.h"

static void start_afresh(Worker *worker) {
    graph_clear(&worker->graph);
    free(worker->equations.products);
    if (FITTING && !(worker->equations.products = calloc(PRODUCT_SLOTS, sizeof(Product)))) worker->graph.failed = true;
    worker->sweep.plan.memory.count = worker->sweep.plan.stamp = 0;
}

/* A worker takes its memory when it is first used. */
static void prepare(Expressions *self, uint32_t number) {
    Worker *worker = &self->workers[number];
    Memory *memory = &worker->sweep.plan.memory;
    worker->sweep.team = self->team, worker->sweep.by_rows = self->by_rows;
    if (memory->capacity && !memory->columns
        && posix_memalign((void **)&memory->columns, CACHE_LINE, memory->capacity * memory->column_bytes))
        memory->capacity = 0;
    if (!worker->graph.count || worker->graph.count > MOST_NODES || worker->sweep.plan.stamp > INT32_MAX
        || !self->setup.share)
        start_afresh(worker);
}

static void score_range(void *context, uint32_t number, size_t begin, size_t end) {
    Expressions *self = context;
    Worker *worker = &self->workers[number];
    while (begin < end) {
        prepare(self, number);
        if (halted(&worker->sweep)) break;
        begin = score_pack(self, worker, begin, end);
        if (begin < end && self->team && self->team->stopped(self->team, number)) break;
    }
    if (!halted(&worker->sweep)) return;
    if (worker->graph.failed && self->team) self->team->stop(self->team, STOP_MEMORY);
    start_afresh(worker); /* remembered columns may be half written */
}

static void score(Evaluator *base, Batch *batch, Team *team) {
    Expressions *self = (Expressions *)base;
    bool together = team && team->size > 1 && team->size <= self->setup.threads;
    self->batch = batch, self->team = team, self->by_rows = together && self->setup.rows > LARGE_TABLE;
    self->limit = limit_for(&self->setup, batch->cutoff);
    for (uint32_t i = 0; i < self->setup.threads; i++)
        self->benches[i].stopped = false;
    if (together && !self->by_rows)
        team->share(team, batch->count, self->setup.rows > 2048 ? 4 : 16, score_range, self);
    else
        score_range(self, 0, 0, batch->count);
}

bool expression_score(Evaluator *evaluator, Batch *batch) {
    score(evaluator, batch, NULL);
    return !((Expressions *)evaluator)->workers[0].graph.failed;
}

bool expression_fit(Evaluator *evaluator, Text text, enum Fitting how, double *values, bool *linear) {
    Expressions *self = (Expressions *)evaluator;
    Worker *worker = self->workers;
    Model *model = &worker->model;
    self->team = NULL, self->by_rows = false;
    prepare(self, 0);
    if (!FITTING || read_program(self, worker, text) != PARSED) return false;
    find_unknowns(model, how != AS_SEARCHED);
    if (model->nonlinear) fit_nonlinear(&worker->sweep, &worker->equations, model, how);
    Terms terms;
    double squares =
        fit_linear(&(Fitter){&worker->sweep, &worker->equations, model, worker->sweep.cuts.chunks}, &terms);
    for (uint32_t i = 0; i < worker->tree.count; i++) {
        const Syntax *node = &worker->tree.nodes[i];
        if (node->op != OP_FITTED && node->op != OP_TUNED) continue;
        Unknown unknown =
            model->parts[i].unknown < 0 ? (Unknown){.value = node->number} : model->unknowns[model->parts[i].unknown];
        *values++ = unknown.value, *linear++ = unknown.linear;
    }
    return squares < INFINITY;
}

static void close_expressions(Evaluator *base) {
    Expressions *self = (Expressions *)base;
    for (uint32_t i = 0; i < self->setup.threads; i++) {
        Worker *worker = &self->workers[i];
        void *blocks[] = {
            worker->graph.nodes,  worker->graph.slots, worker->graph.level_values,     worker->tree.memory.bytes,
            worker->values.bytes, worker->parts.bytes, worker->sweep.sum_memory.bytes, self->benches[i].scratch.bytes};
        for (size_t k = 0; k < sizeof blocks / sizeof *blocks; k++)
            free(blocks[k]);
        equations_free(&worker->equations);
        plan_free(&worker->sweep.plan);
    }
    arena_free(self->arena);
}

static void open_worker(Expressions *self, Arena *arena, uint32_t number) {
    const Setup *setup = &self->setup;
    Worker *worker = &self->workers[number];
    Cuts cuts = cuts_for(setup->rows);
    size_t column_bytes = setup->stride * sizeof(Real);
    size_t columns = MEMORY_BYTES / column_bytes / (setup->rows > LARGE_TABLE ? 1 : setup->threads);
    if (columns > MOST_REMEMBERED) columns = MOST_REMEMBERED;
    Memory memory = {.column_bytes = column_bytes, .capacity = columns < 16 ? 0 : (uint32_t)columns};
    ARENA_ARRAY(arena, memory.owners, memory.capacity);
    ARENA_ARRAY(arena, memory.used, memory.capacity);
    worker->graph = (Graph){.columns = setup->inputs + 1 + CLASSES, .share = setup->share, .setup = setup};
    Plan plan = {.graph = &worker->graph,
                 .memory = memory,
                 .table_bytes = column_bytes,
                 .tile_bytes = cuts.tile_rows * sizeof(Real) + 4 * CACHE_LINE};
    worker->sweep = (Sweep){.plan = plan, .setup = setup, .cuts = cuts, .benches = self->benches, .worker = number};
}

Evaluator *expression_open(const Setup *setup) {
    Arena arena = {0};
    Expressions *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    self->base = (Evaluator){score, close_expressions, setup->cases ? (uint32_t)setup->rows : 0};
    self->setup = *setup;
    self->lexicon = lexicon_of(&arena, setup->words, setup->word_count);
    ARENA_ARRAY(&arena, self->workers, setup->threads);
    ARENA_ARRAY(&arena, self->benches, setup->threads);
    for (uint32_t i = 0; i < setup->threads && !arena.failed; i++)
        open_worker(self, &arena, i);
    self->arena = arena;
    if (!arena.failed) return &self->base;
    arena_free(arena);
    return NULL;
}
