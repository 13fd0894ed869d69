/* What Python asks of one text, outside a run: see api.h. */
#pragma once
#include "domains/table/pack.h"

/* Reads a text into the first worker, or gives NULL. */
static Worker *read_alone(Evaluator *evaluator, Text text) {
    TableEvaluator *self = (TableEvaluator *)evaluator;
    self->team = NULL;
    self->by_rows = false;
    prepare(self, self->workers);
    return !self->workers->graph.failed && read_program(self, self->workers, text) == PARSED ? self->workers : NULL;
}

int64_t expression_constants(Evaluator *evaluator, Text text) {
    const Worker *worker = read_alone(evaluator, text);
    if (!worker) return -1;
    int64_t count = 0;
    for (uint32_t i = 0; i < worker->tree.count; i++)
        count += is_constant_leaf(&worker->tree.nodes[i]);
    return count;
}

/* Writes what is known of each constant. `places` gets the place of each unknown's first use. */
static void report_constants(const Model *model, Constant *constants, uint32_t *places) {
    uint32_t place = 0;
    for (uint32_t i = 0; i < model->tree->count; i++) {
        if (!is_constant_leaf(&model->tree->nodes[i])) continue;
        int32_t k = model->parts[i].unknown;
        if (k < 0) {
            constants[place] = (Constant){.value = model->tree->nodes[i].number, .fixed = true, .first = place};
        } else {
            const Unknown *unknown = &model->unknowns[k];
            if (unknown->leaf == i) places[k] = place;
            constants[place] =
                (Constant){.value = unknown->value, .linear = unknown->solved && !unknown->tuned, .first = places[k]};
        }
        place++;
    }
}

bool expression_fit(Evaluator *evaluator, Text text, enum Effort effort, double seconds, Constant *constants,
                    double *scores) {
    const Setup *setup = &((TableEvaluator *)evaluator)->setup;
    Worker *worker = read_alone(evaluator, text);
    if (!worker) return false;
    Model *model = &worker->model;
    Sweep *sweep = &worker->sweep;
    scores[FITNESS] = INFINITY;
    scores[SIZE] = worker->tree.count;
    list_unknowns(model, setup, effort != EFFORT_SEARCH, constants);
#if FITTING
    Solved solved;
    find_linear(model, setup, SOLVE_LINKED);
    if (model->count && effort != EFFORT_SEARCH) {
        sweep->deadline = seconds < INFINITY ? now() + seconds : 0;
        fit_to_convergence(fitter_of(worker), effort);
        sweep->deadline = 0;
    } else if (model->count) {
        fit_in_search(fitter_of(worker));
        if (model->unsolved < model->count && !solve_on_all_rows(fitter_of(worker), &solved))
            return !worker->graph.failed;
    }
#else
    (void)seconds;
#endif
    uint32_t places[MOST_UNKNOWNS];
    report_constants(model, constants, places);
    Value value = text_value(&worker->graph, model);
    tape_begin(&sweep->tape, false);
    measure_fitness(&sweep->tape, setup, prediction(&worker->graph, setup, value), INFINITY, NULL);
    sweep_rows(sweep, sweep->cuts.chunks);
    if (!halted(sweep) && !value.refused) scores[FITNESS] = fitness_from(setup, sweep->sums);
    return !worker->graph.failed;
}

static void write_values(const Step *step, const Tile *tile) {
    size_t row = first_users_row(tile);
    for (size_t i = 0; i < tile->rows; i++) {
        step->by_row[row] = argument_at(step, tile, 0, i);
        row = next_users_row(tile->setup, row);
    }
}

bool expression_values(Evaluator *evaluator, Text text, Constant *constants, double *values, double *derivatives) {
    const Setup *setup = &((TableEvaluator *)evaluator)->setup;
    Worker *worker = read_alone(evaluator, text);
    if (!worker) return false;
    Model *model = &worker->model;
    Sweep *sweep = &worker->sweep;
    uint32_t places[MOST_UNKNOWNS];
    list_unknowns(model, setup, true, constants);
#if FITTING
    find_linear(model, setup, SOLVE_NONE);
#endif
    report_constants(model, constants, places);
    Value value = text_value(&worker->graph, model);
    tape_begin(&sweep->tape, false);
    tape_measure(&sweep->tape, &(Measure){write_values, {value.node, value.node}, INFINITY, values});
#if FITTING
    for (uint32_t k = 0; derivatives && k < model->count; k++) {
        uint32_t slope = derivative_by(&worker->graph, model, k);
        tape_measure(&sweep->tape,
                     &(Measure){write_values, {slope, slope}, INFINITY, derivatives + places[k] * setup->rows});
    }
#else
    (void)derivatives;
#endif
    sweep_rows(sweep, sweep->cuts.chunks);
    return !halted(sweep) && !value.refused;
}
