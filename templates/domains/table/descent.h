/* Levenberg-Marquardt steps on the constants that are not solved, with the solved ones found afresh at each trial
 * (variable projection). Everything starts from the text alone, so a fit never depends on history. */
#pragma once
#include "domains/table/least_squares.h"

/* It uses the sweep's tape, which must be free. */
typedef struct {
    Sweep *sweep;
    Equations *equations;
    Model *model;
    enum Sample sample;
} Fitter;

typedef struct {
    enum Sample sample;
    uint32_t trials;    /* at most, not counting those that halve the error */
    double least_gain;  /* a step that promises a smaller share of the error is not worth trying */
    double least_eased; /* unless the last step failed, damping above this is eased before giving up */
} Descent;

static const double FIRST_DAMPING = 1e-3;
static const double DAMPING_FALL = 10; /* after a step that lowered the error */
static const double DAMPING_RISE = 20; /* after one that did not */
static const double LEAST_RAISED_DAMPING = 1e-9;
static const double USABLE_ROUNDING = 1e-3; /* the share of a sum of squares that may be rounding, for steering */

static inline Fitter on_sample(Fitter fitter, enum Sample sample) {
    fitter.sample = sample_for(fitter.sweep, sample);
    return fitter;
}

/* Each trial adds nodes, so a long fit calls this whenever it holds none. */
static void limit_graph(const Fitter *fitter) {
    Graph *graph = fitter->sweep->tape.graph;
    if (graph->count <= 2 * MOST_NODES || halted(fitter->sweep)) return;
    sweep_clear(fitter->sweep);
    memset(fitter->equations->cache, 0, SUM_SLOTS * sizeof(CachedSum));
    fitter->model->has_values = false;
}

/* False if halted. */
static bool measure_system(const Fitter *fitter, const LinearProblem *problem, System *system) {
    equations_begin(fitter->equations, &fitter->sweep->tape, fitter->sample);
    *system = add_system(fitter->equations, &fitter->sweep->tape, problem);
    return measure_sums(fitter->equations, fitter->sweep);
}

/* The first sum of one measure, or infinity. */
static double measure_now(const Fitter *fitter, const Measure *measure) {
    Sweep *sweep = fitter->sweep;
    tape_begin(&sweep->tape, false);
    tape_measure(&sweep->tape, measure);
    sweep_rows(sweep, chunks_in(sweep, fitter->sample));
    return !halted(sweep) && sweep->sums[0] < INFINITY ? sweep->sums[0] : INFINITY;
}

/* Sets the solved constants. Returns the sum of squares, with what the text could lose to rounding: without that, huge
 * constants which cancel would look like a perfect fit. */
static double fit_linear(const Fitter *fitter, LinearProblem *problem, Solved *solved) {
    Graph *graph = fitter->sweep->tape.graph;
    System system;
    list_terms(graph, fitter->sweep->setup, fitter->model, problem);
    if (!measure_system(fitter, problem, &system)) return INFINITY;
    solve(fitter->equations, graph, &system, UNDAMPED, solved);
    if (!(solved->squares < INFINITY)) return INFINITY;
    set_solved(fitter->model, problem, fitter->equations, &system, solved);
    for (uint32_t i = 0; i < problem->shape.count; i++)
        if (!isfinite((Real)fitter->model->unknowns[problem->unknowns[i]].value)) return INFINITY;
    double squares = solved->squares;
    if (solved->rounding_error_bound > USABLE_ROUNDING * squares) {
        uint32_t residual = residual_node(graph, fitter->equations, &system, solved);
        squares = measure_now(fitter, &(Measure){products, {residual, residual}, .limit = INFINITY});
    }
    squares += solved->prediction_error_bound * solved->prediction_error_bound;
    return squares < INFINITY ? squares : INFINITY;
}

/* Adds a term for each constant that is not solved: the derivative by it. */
static void add_slopes(Graph *graph, Model *model, LinearProblem *problem) {
    text_value(graph, model);
    for (uint32_t k = 0; k < model->count; k++) {
        if (model->unknowns[k].solved) continue;
        problem->terms[problem->shape.count] = derivative_by(graph, model, k);
        problem->unknowns[problem->shape.count] = (uint8_t)k;
        problem->shape.count++;
    }
    /* A step needs neither the bounds nor the signs of a product. */
    if (problem->shape.link == LINK_PRODUCT) problem->shape.link = LINK_SUM;
}

/* Moves the constants of the terms from `first` on by their coefficients. */
static void take_step(Model *model, const LinearProblem *problem, const Solved *step, uint32_t first) {
    for (uint32_t i = first; i < problem->shape.count; i++) {
        double *value = &model->unknowns[problem->unknowns[i]].value;
        if (isfinite((Real)(*value + step->coefficients[i]))) *value += step->coefficients[i];
    }
}

/* Finds a step that promises to lower the squares by `enough`, if need be by easing damping above `least_eased`. */
static bool find_step(const Fitter *fitter, const LinearProblem *problem, Damping *damping, double least_eased,
                      double enough, Solved *step) {
    const double easing = 1e-3;
    const Graph *graph = fitter->sweep->tape.graph;
    System system;
    if (!measure_system(fitter, problem, &system)) return false;
    solve(fitter->equations, graph, &system, *damping, step);
    while (damping->strength > least_eased && step->squares < INFINITY && !(step->damped_gain > enough)) {
        damping->strength *= easing;
        solve(fitter->equations, graph, &system, *damping, step);
    }
    return step->squares < INFINITY && step->damped_gain > enough;
}

/* Takes steps from the present values, and returns the sum of squares. */
static double descend(Fitter fitter, Descent descent) {
    limit_graph(&fitter);
    fitter = on_sample(fitter, descent.sample);
    Graph *graph = fitter.sweep->tape.graph;
    Model *model = fitter.model;
    LinearProblem problems[2];
    LinearProblem *present = &problems[0];
    LinearProblem *trial = &problems[1];
    Solved solved;
    double before[MOST_UNKNOWNS];
    double squares = fit_linear(&fitter, present, &solved);
    bool failed = false;
    Damping damping = {present->shape.count, FIRST_DAMPING};
    for (uint32_t trials = 0; trials < descent.trials && squares < INFINITY && !is_late(fitter.sweep); trials++) {
        if (present->shape.count == damping.first) add_slopes(graph, model, present);
        if (!find_step(&fitter, present, &damping, failed ? INFINITY : descent.least_eased,
                       descent.least_gain * squares, &solved))
            break;
        save_values(model, before);
        take_step(model, present, &solved, damping.first);
        double tried = fit_linear(&fitter, trial, &solved);
        failed = !(tried < squares);
        if (!failed) {
            if (tried < squares / 2) descent.trials++; /* so fast a fall may end in an exact fit */
            LinearProblem *spare = present;
            present = trial;
            trial = spare;
            squares = tried;
            damping.strength /= DAMPING_FALL;
        } else {
            restore_values(model, before);
            damping.strength = larger(damping.strength * DAMPING_RISE, LEAST_RAISED_DAMPING);
        }
    }
    return squares;
}
