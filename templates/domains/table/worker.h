/* The evaluator's state, and the programs whose fitness a worker's tape is to measure. */
#pragma once
#include "domains/table/loss.h"
#if FITTING
#include "domains/table/fit.h"
#include "domains/table/shortcuts.h"
#else
#include "domains/table/model.h"
#endif

enum { MOST_PROGRAMS = 512 }; /* on one tape */

/* A program whose measures are on the tape. */
typedef struct {
    size_t index;
    uint32_t node;
    uint32_t sum;
} Measured;

#if FITTING
/* A program whose normal equations are on the tape. */
typedef struct {
    size_t index;
    System system;
} Unsolved;
#endif

typedef struct {
    _Alignas(CACHE_LINE) Sweep sweep;
    Graph graph;
    Tree tree;
    Buffer values, parts, active, scratch; /* for each node of the tree */
    Model model;
    uint32_t measured_count;
    Measured measured[MOST_PROGRAMS];
#if FITTING
    Equations equations;
    uint32_t unsolved_count;
    Unsolved unsolved[MOST_PROGRAMS];
#endif
} Worker;

typedef struct {
    Evaluator base;
    Arena arena;
    Setup setup;
    Lexicon lexicon;
    Worker *workers;
    ThreadState *threads;
    Batch *batch;
    Team *team;
    bool by_rows;
    double limit; /* on a sum of errors, from the batch's cutoff */
} TableEvaluator;

static inline double *row_of(const TableEvaluator *self, size_t index) {
    return self->batch->scores + index * (EXTRAS + self->base.extras);
}

/* Past the cutoff is always infinity, so that a row does not depend on how early it was given up. */
static void set_fitness(const TableEvaluator *self, size_t index, double fitness) {
    double *row = row_of(self, index);
    row[FITNESS] = fitness <= self->batch->cutoff ? fitness : INFINITY;
    if (row[FITNESS] == INFINITY)
        for (uint32_t i = 0; i < self->base.extras; i++)
            row[EXTRAS + i] = INFINITY;
    self->batch->outcomes[index] = SCORED;
}

static void set_malformed(const TableEvaluator *self, size_t index) {
    self->batch->outcomes[index] = MALFORMED;
    row_of(self, index)[SIZE] = INFINITY;
}

/* Parses a text into the worker's tree. */
static enum Parsed read_program(const TableEvaluator *self, Worker *worker, Text text) {
    enum Parsed parsed = parse(&worker->tree, &self->lexicon, text);
    if (parsed == NO_MEMORY) worker->graph.failed = true;
    if (parsed != PARSED) return parsed;
    reserve(&worker->graph, &worker->values, worker->tree.count, sizeof(Value));
    reserve(&worker->graph, &worker->parts, worker->tree.count, sizeof(Part));
    reserve(&worker->graph, &worker->active, worker->tree.count, sizeof(uint32_t));
    reserve(&worker->graph, &worker->scratch, worker->tree.count, sizeof(uint32_t));
    worker->model.active = worker->active.bytes;
    worker->model.scratch = worker->scratch.bytes;
    worker->model.tree = &worker->tree;
    worker->model.values = worker->values.bytes;
    worker->model.parts = worker->parts.bytes;
    return worker->graph.failed ? NO_MEMORY : PARSED;
}

/* Scores a program's value at once if that is known, or else asks the tape for it. */
static void request_fitness(const TableEvaluator *self, Worker *worker, size_t index, Value value) {
    if (value.refused) {
        set_malformed(self, index);
        return;
    }
    uint32_t id = prediction(&worker->graph, &self->setup, value);
    if (worker->graph.nodes[id].known) {
        set_fitness(self, index, worker->graph.nodes[id].value);
        return;
    }
    double *cases = self->setup.cases ? row_of(self, index) + EXTRAS : NULL;
    uint32_t sum = measure_fitness(&worker->sweep.tape, &self->setup, id, self->limit, cases);
    worker->measured[worker->measured_count++] = (Measured){index, id, sum};
}

/* After the tape has run. */
static void collect_fitnesses(const TableEvaluator *self, Worker *worker) {
    Sweep *sweep = &worker->sweep;
    for (uint32_t i = 0; i < worker->measured_count && !halted(sweep); i++) {
        Measured program = worker->measured[i];
        double fitness = fitness_from(&self->setup, sweep->sums + program.sum);
        Node *node = &worker->graph.nodes[program.node];
        bool complete = fitness < INFINITY || self->batch->cutoff == INFINITY;
        bool value_is_free = node->op != OP_FLOAT && node->op <= OP_CLASSIFY;
        if (complete && value_is_free && !self->setup.cases) {
            node->known = true;
            node->value = fitness;
        }
        set_fitness(self, program.index, fitness);
    }
    worker->measured_count = 0;
}
