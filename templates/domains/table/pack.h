/* Scores a pack: as many programs as share one tape. */
#pragma once
#include "domains/table/worker.h"

enum {
    LARGE_TABLE = 16384, /* rows */
    /* Larger packs share more, and smaller ones stay in the processor's cache. */
    STEPS_IN_A_PACK = 256,
    STEPS_IN_A_LARGE_TABLES_PACK = 4096,
    ENTRIES_IN_A_PACK = 1 << 14,
};

#if FITTING

static inline Fitter fitter_of(Worker *worker) {
    return (Fitter){&worker->sweep, &worker->equations, &worker->model, ALL_ROWS};
}

static void analyse(const TableEvaluator *self, Model *model) {
    list_unknowns(model, &self->setup, false, NULL);
    find_linear(model, &self->setup, SOLVE_LINKED);
}

/* Asks the tape for the equations of the worker's model. */
static void request_system(const TableEvaluator *self, Worker *worker, size_t index) {
    LinearProblem problem;
    list_terms(&worker->graph, &self->setup, &worker->model, &problem);
    if (problem.shape.refused) {
        set_malformed(self, index);
        return;
    }
    System system = add_system(&worker->equations, &worker->sweep.tape, &problem);
    worker->unsolved[worker->unsolved_count++] = (Unsolved){index, system};
}

/* Unless `is_read`, other programs have been read since this one, so it is read again. */
static void request_text(const TableEvaluator *self, Worker *worker, const Unsolved *program, const Solved *solved,
                         bool is_read) {
    LinearProblem problem;
    if (!is_read) {
        if (read_program(self, worker, self->batch->texts[program->index]) != PARSED) return;
        analyse(self, &worker->model);
    }
    list_terms(&worker->graph, &self->setup, &worker->model, &problem);
    set_solved(&worker->model, &problem, &worker->equations, &program->system, solved);
    request_fitness(self, worker, program->index, text_value(&worker->graph, &worker->model));
}

/* Runs the tape, solves its systems, and begins another for the programs that those do not score. */
static void solve_systems(const TableEvaluator *self, Worker *worker, bool is_read) {
    Graph *graph = &worker->graph;
    const Equations *equations = &worker->equations;
    uint32_t count = worker->unsolved_count;
    worker->unsolved_count = 0;
    if (!count || !measure_sums(&worker->equations, &worker->sweep)) return;
    collect_fitnesses(self, worker);
    tape_begin(&worker->sweep.tape, true);
    for (const Unsolved *program = worker->unsolved; program < worker->unsolved + count; program++) {
        Solved solved;
        solve(equations, graph, &program->system, UNDAMPED, &solved);
        if (!(solved.squares < INFINITY)) {
            set_fitness(self, program->index, INFINITY);
            continue;
        }
        switch (choose_scoring(&self->setup, equations, &program->system, &solved)) {
        case FROM_EQUATIONS:
            set_fitness(self, program->index, fitness_of_sum(&self->setup, solved.squares));
            break;
        case FROM_COLUMNS:
            request_fitness(self, worker, program->index,
                            real_value(prediction_from_columns(graph, equations, &program->system, &solved)));
            break;
        case FROM_TEXT:
            request_text(self, worker, program, &solved, is_read);
        }
    }
}

#endif

static void begin_pack(Worker *worker) {
    worker->measured_count = 0;
#if FITTING
    worker->unsolved_count = 0;
    equations_begin(&worker->equations, &worker->sweep.tape, ALL_ROWS);
#else
    tape_begin(&worker->sweep.tape, true);
#endif
}

static void end_pack(const TableEvaluator *self, Worker *worker) {
#if FITTING
    solve_systems(self, worker, false);
#endif
    sweep_rows(&worker->sweep, worker->sweep.cuts.chunks);
    collect_fitnesses(self, worker);
}

#if FITTING

/* Steps need the tape to themselves, so the pack so far is finished first. */
static void fit_alone(const TableEvaluator *self, Worker *worker, size_t index) {
    Model *model = &worker->model;
    bool others_may_be_read = worker->unsolved_count > 0;
    end_pack(self, worker);
    if (others_may_be_read) {
        if (read_program(self, worker, self->batch->texts[index]) != PARSED) return;
        analyse(self, model);
    }
    fit_in_search(fitter_of(worker));
    begin_pack(worker);
    if (model->unsolved == model->count) {
        request_fitness(self, worker, index, text_value(&worker->graph, model));
        return;
    }
    request_system(self, worker, index);
    solve_systems(self, worker, true);
    end_pack(self, worker);
    begin_pack(worker);
}

#endif

static void add_to_pack(const TableEvaluator *self, Worker *worker, size_t index) {
    enum Parsed parsed = read_program(self, worker, self->batch->texts[index]);
    if (parsed == NOT_PARSED) set_malformed(self, index);
    if (parsed != PARSED) return;
    row_of(self, index)[SIZE] = worker->tree.count;
#if FITTING
    if (worker->tree.fitted) {
        analyse(self, &worker->model);
        if (is_closed_form(&worker->model))
            request_system(self, worker, index);
        else
            fit_alone(self, worker, index);
        return;
    }
#endif
    uint32_t first = worker->graph.count;
    Value value = translate(&worker->graph, &worker->tree, worker->values.bytes, worker->scratch.bytes);
    if (value.node + 1 == worker->graph.count && !value.refused) tape_add_newest(&worker->sweep.tape, first);
    request_fitness(self, worker, index, value);
}

static inline bool pack_is_full(const Worker *worker, size_t programs) {
    size_t most_steps = worker->sweep.setup->rows > LARGE_TABLE ? STEPS_IN_A_LARGE_TABLES_PACK : STEPS_IN_A_PACK;
#if FITTING
    if (worker->equations.entry_count > ENTRIES_IN_A_PACK) return true;
#endif
    return programs == MOST_PROGRAMS || worker->sweep.tape.step_count >= most_steps
           || worker->graph.count > 2 * MOST_NODES;
}

/* Scores some programs from `begin` on, and returns where it stopped. */
static size_t score_pack(const TableEvaluator *self, Worker *worker, size_t begin, size_t end) {
    size_t index = begin;
    begin_pack(worker);
    do
        add_to_pack(self, worker, index++);
    while (index < end && !pack_is_full(worker, index - begin) && !halted(&worker->sweep));
    end_pack(self, worker);
    return index;
}

static void start_afresh(Worker *worker) {
    sweep_clear(&worker->sweep);
#if FITTING
    equations_clear(&worker->equations, &worker->graph);
#endif
}

/* Readies a worker for a pack. It takes its memory when it is first used. */
static void prepare(const TableEvaluator *self, Worker *worker) {
    Tape *tape = &worker->sweep.tape;
    ColumnCache *cache = &tape->cache;
    worker->sweep.team = self->team;
    worker->sweep.by_rows = self->by_rows;
    if (cache->capacity && !cache->columns)
        cache->columns = take_block(&cache->memory, cache->capacity * tape->column_bytes);
    if (!cache->columns) cache->capacity = 0;
    if (!worker->graph.count || worker->graph.count > MOST_NODES || tape->stamp > INT32_MAX || !self->setup.share)
        start_afresh(worker);
}
