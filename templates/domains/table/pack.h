/* Scores a pack: as many programs as share one plan. */
#pragma once
#include "domains/table/fit.h"
#include "domains/table/metrics.h"

enum {
    MOST_PROGRAMS = 512,                   /* in a pack */
    LARGE_TABLE = 16384,                   /* rows */
    MEMORY_BYTES = 24 << 20,               /* for remembered columns, over all threads */
    MOST_REMEMBERED = FITTING ? 512 : 256, /* columns, for each thread */
    MOST_NODES = FITTING ? 120000 : 15000, /* after which the graph starts afresh */
};

/* A program whose measures are in the plan. */
typedef struct {
    size_t index;
    uint32_t node, sum;
} Pending;

/* A program whose normal equations are in the plan. */
typedef struct {
    size_t index;
    System system;
    uint32_t fixed;
} Posed;

typedef struct {
    _Alignas(CACHE_LINE) Sweep sweep;
    Graph graph;
    Tree tree;
    Buffer values, parts; /* for each node of the tree; a program without constants uses `parts` as scratch */
    uint32_t pending_count, posed_count;
    Equations equations;
    Model model;
    Pending pending[MOST_PROGRAMS];
    Posed posed[FITTING ? MOST_PROGRAMS : 1];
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
    double limit; /* on a sum of errors, from the batch's cutoff */
} Expressions;

static inline double *row_of(const Expressions *self, size_t index) {
    return self->batch->scores + index * (EXTRAS + self->base.extras);
}

/* Past the cutoff is always infinity, so that a row does not depend on how early it was given up. */
static void finish(const Expressions *self, size_t index, double fitness) {
    double *row = row_of(self, index);
    row[FITNESS] = fitness <= self->batch->cutoff ? fitness : INFINITY;
    if (row[FITNESS] == INFINITY)
        for (uint32_t i = 0; i < self->base.extras; i++)
            row[EXTRAS + i] = INFINITY;
    self->batch->outcomes[index] = SCORED;
}

/* Parses a text into the worker's tree. */
static enum Parsed read_program(const Expressions *self, Worker *worker, Text text) {
    enum Parsed parsed = parse(&worker->tree, &self->lexicon, text);
    if (parsed == NO_MEMORY) worker->graph.failed = true;
    if (parsed != PARSED) return parsed;
    reserve(&worker->graph, &worker->values, worker->tree.count, sizeof(Value));
    reserve(&worker->graph, &worker->parts, worker->tree.count, sizeof(Part));
    worker->model.tree = &worker->tree, worker->model.values = worker->values.bytes,
    worker->model.parts = worker->parts.bytes;
    return worker->graph.failed ? NO_MEMORY : PARSED;
}

static void refuse(const Expressions *self, size_t index) {
    self->batch->outcomes[index] = MALFORMED;
    row_of(self, index)[SIZE] = INFINITY;
}

/* Scores a value at once if it can, or else adds it to the plan. */
static void queue(const Expressions *self, Worker *worker, size_t index, Value value) {
    if (value.refused) return refuse(self, index);
    uint32_t id = prediction(&worker->graph, &self->setup, value);
    const Node *node = &worker->graph.nodes[id];
    if (node->known) return finish(self, index, node->value);
    double *cases = self->setup.cases ? row_of(self, index) + EXTRAS : NULL;
    worker->pending[worker->pending_count++] =
        (Pending){index, id, plan_fitness(&worker->sweep.plan, &self->setup, id, self->limit, cases)};
}

static void finish_queue(const Expressions *self, Worker *worker) {
    Sweep *sweep = &worker->sweep;
    for (uint32_t i = 0; i < worker->pending_count && !halted(sweep); i++) {
        Pending pending = worker->pending[i];
        double fitness = fitness_from(&self->setup, sweep->sums + pending.sum);
        Node *node = &worker->graph.nodes[pending.node];
        bool reusable =
            !self->setup.cases && node->op != OP_FLOAT && (fitness < INFINITY || self->batch->cutoff == INFINITY);
        if (reusable) node->known = true, node->value = fitness;
        finish(self, pending.index, fitness);
    }
    worker->pending_count = 0;
}

/* Poses the equations for the linear constants of the worker's model. */
static void pose_program(const Expressions *self, Worker *worker, size_t index) {
    Terms terms;
    list_terms(&worker->graph, &self->setup, &worker->model, &terms);
    if (terms.fixed.refused) return refuse(self, index);
    System system = pose(&worker->equations, &worker->sweep.plan, terms.nodes, terms.count, terms.intercept >= 0);
    worker->posed[worker->posed_count++] = (Posed){index, system, terms.fixed.node};
}

/* The equations give the sum of squares for nothing. Where that is not the metric, or has lost too many digits to
 * cancellation, the fitted program is queued like any other. */
static void solve_posed(const Expressions *self, Worker *worker) {
    const Setup *setup = &self->setup;
    bool squares_suffice = setup->metric <= METRIC_RRSE && setup->hit < 0 && !setup->cases;
    if (!measure_products(&worker->equations, &worker->sweep, worker->sweep.cuts.chunks)) return;
    finish_queue(self, worker);
    plan_begin(&worker->sweep.plan, true);
    for (const Posed *posed = worker->posed; posed < worker->posed + worker->posed_count; posed++) {
        Fit fit;
        solve(&worker->equations, &worker->graph, posed->system, MOST_COLUMNS, 0, &fit);
        if (!(fit.squares < INFINITY) || (squares_suffice && fit.doubt <= BY_TYPE(1e-3, 1e-7) * fit.squares)) {
            finish(self, posed->index, from_sum(setup, fit.squares));
        } else {
            uint32_t node = fitted_node(&worker->graph, &worker->equations, posed->system, &fit, posed->fixed);
            queue(self, worker, posed->index, (Value){.node = node, .kind = REAL});
        }
    }
}

static void begin_pack(Worker *worker) {
    plan_begin(&worker->sweep.plan, true);
    equations_begin(&worker->equations);
    worker->pending_count = worker->posed_count = 0;
}

static void end_pack(const Expressions *self, Worker *worker) {
    if (FITTING && worker->posed_count) solve_posed(self, worker);
    sweep_rows(&worker->sweep, worker->sweep.cuts.chunks);
    finish_queue(self, worker);
}

static void add_to_pack(const Expressions *self, Worker *worker, size_t index) {
    enum Parsed parsed = read_program(self, worker, self->batch->texts[index]);
    if (parsed == NOT_PARSED) refuse(self, index);
    if (parsed != PARSED) return;
    row_of(self, index)[SIZE] = worker->tree.count;
    if (!FITTING || !worker->tree.fitted) {
        uint32_t first = worker->graph.count;
        Value value = translate(&worker->graph, &worker->tree, worker->values.bytes, worker->parts.bytes);
        if (value.node + 1 == worker->graph.count && !value.refused) plan_newest(&worker->sweep.plan, first);
        return queue(self, worker, index, value);
    }
    find_unknowns(&worker->model, false);
    if (worker->model.nonlinear) {
        end_pack(self, worker); /* the fit needs the plan to itself */
        fit_nonlinear(&worker->sweep, &worker->equations, &worker->model, AS_SEARCHED);
        begin_pack(worker);
    }
    if (worker->model.nonlinear < worker->model.count) return pose_program(self, worker, index);
    split(&worker->graph, &worker->model);
    queue(self, worker, index, worker->model.values[worker->tree.count - 1]);
}

/* Larger packs share more, and smaller ones stay in the cache. */
static inline bool pack_is_full(const Worker *worker, size_t programs) {
    size_t most = worker->sweep.setup->rows > LARGE_TABLE ? 4096 : 256;
    return programs == MOST_PROGRAMS || worker->sweep.plan.step_count >= most || worker->equations.entry_count > 1 << 14
           || worker->graph.count > 2 * MOST_NODES;
}

/* Scores some programs from `begin` on, and returns where it stopped. */
static size_t score_pack(const Expressions *self, Worker *worker, size_t begin, size_t end) {
    size_t index = begin;
    begin_pack(worker);
    do
        add_to_pack(self, worker, index++);
    while (index < end && !pack_is_full(worker, index - begin) && !halted(&worker->sweep));
    end_pack(self, worker);
    return index;
}
