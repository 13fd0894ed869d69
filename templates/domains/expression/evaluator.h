/* Scores batches of expressions: text -> tree (parser.h) -> graph (meaning.h) -> plan (plan.h) -> sums (sweep.h) ->
 * fitness (metrics.h). Threads share the programs of a small table and the rows of a large one. */
#pragma once
#include "domains/expression/metrics.h"

static void centre(const Step *step, const Tile *tile) { (void)step, (void)tile; }

#ifndef REMEMBERED
#define REMEMBERED 96
#endif
enum {
    MOST_PROGRAMS = 512,        /* in a pack, which shares one plan */
    LARGE_TABLE = 16384,        /* rows */
    MEMORY_BYTES = 24 << 20,    /* for remembered columns, over all threads */
    MOST_COLUMNS = FITTING ? 512 : REMEMBERED,
    MOST_NODES = FITTING ? 120000 : 15000, /* after which the graph starts afresh */
};

/* A program whose measures are in the plan. */
typedef struct {
    size_t index;
    uint32_t node, sum;
} Pending;

typedef struct {
    _Alignas(CACHE_LINE) Sweep sweep;
    Graph graph;
    Tree tree;
    Buffer values;
    Pending pending[MOST_PROGRAMS];
    uint32_t pending_count;
} Worker;

typedef struct {
    Evaluator base;
    Arena arena;
    Setup setup;
    Lexicon lexicon;
    Worker *workers;
    Bench *benches;
    Batch *batch;
    Team *team;
    bool by_rows;
} Expressions;

static inline double *row_of(const Expressions *self, size_t index) { return self->batch->scores + index * (EXTRAS + self->base.extras); }

/* Past the cutoff is always infinity, so that a row does not depend on how early it was given up. */
static void finish(const Expressions *self, size_t index, double fitness) {
    double *row = row_of(self, index);
    row[FITNESS] = fitness <= self->batch->cutoff ? fitness : INFINITY;
    if (row[FITNESS] == INFINITY)
        for (uint32_t i = 0; i < self->base.extras; i++) row[EXTRAS + i] = INFINITY;
    self->batch->outcomes[index] = SCORED;
}

/* Parses a text into the worker's tree. */
static bool read_program(const Expressions *self, Worker *worker, size_t index) {
    enum Parsed parsed = parse(&worker->tree, &self->lexicon, self->batch->texts[index]);
    if (parsed == NOT_PARSED) self->batch->outcomes[index] = MALFORMED;
    if (parsed == NO_MEMORY) worker->graph.failed = true;
    if (parsed == PARSED) row_of(self, index)[SIZE] = worker->tree.count;
    return parsed == PARSED && reserve(&worker->graph, &worker->values, worker->tree.count, sizeof(Value));
}

/* Scores a value at once if it can, or else adds it to the plan. */
static void queue(const Expressions *self, Worker *worker, size_t index, Value value, double limit) {
    if (value.refused) {
        self->batch->outcomes[index] = MALFORMED;
        row_of(self, index)[SIZE] = INFINITY;
        return;
    }
    uint32_t id = prediction(&worker->graph, &self->setup, value);
    const Node *node = &worker->graph.nodes[id];
    if (node->scored) return finish(self, index, node->value);
    double *cases = self->setup.cases ? row_of(self, index) + EXTRAS : NULL;
    worker->pending[worker->pending_count++] = (Pending){index, id, plan_fitness(&worker->sweep.plan, &self->setup, id, limit, cases)};
}

static void score_queue(const Expressions *self, Worker *worker) {
    Sweep *sweep = &worker->sweep;
    sweep_rows(sweep, sweep->cuts.chunks);
    for (uint32_t i = 0; i < worker->pending_count && !halted(sweep); i++) {
        Pending pending = worker->pending[i];
        double fitness = fitness_from(&self->setup, sweep->sums + pending.sum);
        Node *node = &worker->graph.nodes[pending.node];
        bool reusable = !self->setup.cases && node->op != OP_FLOAT && (fitness < INFINITY || self->batch->cutoff == INFINITY);
        if (reusable) node->scored = true, node->value = fitness;
        finish(self, pending.index, fitness);
    }
    worker->pending_count = 0;
}

/* Larger packs share more, and smaller ones stay in the cache. */
static inline bool pack_is_full(const Worker *worker, size_t programs) {
    size_t most = worker->sweep.setup->rows > LARGE_TABLE ? 4096 : 256;
    return programs == MOST_PROGRAMS || worker->sweep.plan.step_count >= most || worker->graph.count > 2 * MOST_NODES;
}

/* Scores some programs from `begin` on, and returns where it stopped. */
static size_t score_pack(const Expressions *self, Worker *worker, size_t begin, size_t end) {
    double limit = limit_for(&self->setup, self->batch->cutoff);
    size_t index = begin;
    plan_begin(&worker->sweep.plan, true);
    for (; index < end && !pack_is_full(worker, index - begin) && !worker->graph.failed; index++)
        if (read_program(self, worker, index)) queue(self, worker, index, translate(&worker->graph, &worker->tree, worker->values.bytes), limit);
    score_queue(self, worker);
    return index;
}

static void start_afresh(Worker *worker) {
    graph_clear(&worker->graph);
    worker->sweep.plan.memory.count = worker->sweep.plan.stamp = 0;
}

/* A worker takes its memory when it is first used. */
static void prepare(Expressions *self, uint32_t number) {
    Worker *worker = &self->workers[number];
    Memory *memory = &worker->sweep.plan.memory;
    worker->sweep.team = self->team, worker->sweep.by_rows = self->by_rows;
    if (memory->capacity && !memory->columns && posix_memalign((void **)&memory->columns, CACHE_LINE, memory->capacity * memory->column_bytes)) memory->capacity = 0;
    if (!worker->graph.count || worker->graph.count > MOST_NODES || worker->sweep.plan.stamp > INT32_MAX || !self->setup.share) start_afresh(worker);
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
    for (uint32_t i = 0; i < self->setup.threads; i++) self->benches[i].stopped = false;
    if (together && !self->by_rows) team->share(team, batch->count, self->setup.rows > 2048 ? 4 : 16, score_range, self);
    else score_range(self, 0, 0, batch->count);
}

bool expression_score(Evaluator *evaluator, Batch *batch) {
    score(evaluator, batch, NULL);
    return !((Expressions *)evaluator)->workers[0].graph.failed;
}

static void close_expressions(Evaluator *base) {
    Expressions *self = (Expressions *)base;
    for (uint32_t i = 0; i < self->setup.threads; i++) {
        Worker *worker = &self->workers[i];
        void *blocks[] = {worker->graph.nodes, worker->graph.slots, worker->tree.memory.bytes, worker->values.bytes, worker->sweep.sum_memory.bytes, self->benches[i].scratch.bytes};
        for (size_t k = 0; k < sizeof blocks / sizeof *blocks; k++) free(blocks[k]);
        plan_free(&worker->sweep.plan);
    }
    arena_free(self->arena);
}

static void open_worker(Expressions *self, Arena *arena, uint32_t number) {
    const Setup *setup = &self->setup;
    Worker *worker = &self->workers[number];
    Cuts cuts = cuts_for(setup->rows);
    size_t column_bytes = setup->stride * sizeof(Real), columns = MEMORY_BYTES / column_bytes / (setup->rows > LARGE_TABLE ? 1 : setup->threads);
    Memory memory = {.column_bytes = column_bytes, .capacity = columns < 16 ? 0 : columns < MOST_COLUMNS ? (uint32_t)columns : MOST_COLUMNS};
    ARENA_ARRAY(arena, memory.owners, memory.capacity);
    ARENA_ARRAY(arena, memory.used, memory.capacity);
    worker->graph = (Graph){.columns = setup->inputs + 1 + CLASSES, .share = setup->share};
    Plan plan = {.graph = &worker->graph, .memory = memory, .table_bytes = column_bytes, .tile_bytes = cuts.tile_rows * sizeof(Real) + 4 * CACHE_LINE};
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
    for (uint32_t i = 0; i < setup->threads && !arena.failed; i++) open_worker(self, &arena, i);
    self->arena = arena;
    if (!arena.failed) return &self->base;
    arena_free(arena);
    return NULL;
}
