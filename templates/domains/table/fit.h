/* Fits a program's constants: the linear ones by least squares, the others by Levenberg-Marquardt steps, with the
 * linear ones solved afresh at each trial. Everything starts from the text alone, so a fit never depends on history. */
#pragma once
#include "domains/table/least_squares.h"
#include "domains/table/starts.h"

typedef struct {
    size_t rows;       /* about this many are used */
    uint32_t trials;   /* at most */
    double least_gain; /* a step that promises a smaller share of the error is not worth trying */
    uint32_t restarts; /* other starts to take steps from */
} Effort;

static const Effort EFFORTS[] = {
    [AS_SEARCHED] = {1024, 8, 0.01, 1},
    [BRIEFLY] = {1024, 8, 0.01, 30},
    [THOROUGHLY] = {16384, 20, 1e-4, 400},
};

/* In the search, for constants that all have starts of their own: the search itself tries other starts. */
static const Effort FROM_GIVEN_STARTS = {500, 4, 0.01, 0};

/* The linear problem that is left when the other constants have their present values. */
typedef struct {
    uint32_t nodes[MOST_COLUMNS], count; /* the terms, then what they should add up to */
    Value fixed;
    int32_t intercept; /* the first term that is a constant, or -1 */
} Terms;

static inline uint32_t aim_node(const Setup *setup) {
    return column_node(setup->inputs + CLASSES);
}

static void list_terms(Graph *graph, const Setup *setup, Model *model, Terms *terms) {
    terms->fixed = split(graph, model), terms->count = 0, terms->intercept = -1;
    for (const Unknown *unknown = model->unknowns; unknown < model->unknowns + model->count; unknown++) {
        if (!unknown->linear) continue;
        if (terms->intercept < 0 && is_constant(graph, unknown->term) && isnormal(graph->nodes[unknown->term].value))
            terms->intercept = (int32_t)terms->count;
        terms->nodes[terms->count++] = unknown->term;
    }
    terms->nodes[terms->count++] =
        terms->fixed.node ? binary(graph, OP_SUB, aim_node(setup), terms->fixed.node) : aim_node(setup);
}

/* The fitted program, made from the centred columns, which are likely to be remembered. */
static uint32_t fitted_node(Graph *graph, const Equations *equations, System system, const Fit *fit, uint32_t fixed) {
    uint32_t sum = constant(graph, fit->centred_intercept);
    for (uint32_t i = 1; i + 1 < system.size; i++) {
        uint32_t column = columns_of(equations, system)[i];
        double weight = fit->weights[i] * scale_of(&graph->nodes[column]);
        if (weight) sum = plus(graph, sum, times(graph, constant(graph, weight), column), false);
    }
    return plus(graph, fixed, sum, false);
}

typedef struct {
    Sweep *sweep;
    Equations *equations;
    Model *model;
    size_t chunks;
} Fitter;

static bool measure_system(const Fitter *fitter, const Terms *terms, System *system) {
    Sweep *sweep = fitter->sweep;
    plan_begin(&sweep->plan, fitter->chunks == sweep->cuts.chunks);
    equations_begin(fitter->equations);
    *system = pose(fitter->equations, &sweep->plan, terms->nodes, terms->count, terms->intercept >= 0);
    return measure_products(fitter->equations, sweep, fitter->chunks);
}

/* Sets the linear constants, and returns the sum of squared errors. */
static double fit_linear(const Fitter *fitter, Terms *terms) {
    Sweep *sweep = fitter->sweep;
    Graph *graph = sweep->plan.graph;
    Model *model = fitter->model;
    System system;
    Fit fit;
    list_terms(graph, sweep->setup, model, terms);
    if (!measure_system(fitter, terms, &system)) return INFINITY;
    solve(fitter->equations, graph, system, MOST_COLUMNS, 0, &fit);
    if (!(fit.squares < INFINITY)) return INFINITY;
    for (uint32_t k = 0, i = 0; k < model->count; k++) {
        Unknown *unknown = &model->unknowns[k];
        if (!unknown->linear) continue;
        bool is_intercept = (int32_t)i++ == terms->intercept;
        unknown->value = is_intercept ? fit.intercept / graph->nodes[unknown->term].value : fit.weights[i];
    }
    if (fit.doubt <= 1e-3 * fit.squares) return fit.squares;
    uint32_t residual = binary(graph, OP_SUB, aim_node(sweep->setup),
                               fitted_node(graph, fitter->equations, system, &fit, terms->fixed.node));
    plan_begin(&sweep->plan, false);
    plan_measure(&sweep->plan, product, residual, residual, 0, INFINITY, NULL);
    sweep_rows(sweep, fitter->chunks);
    return !halted(sweep) && sweep->sums[0] < INFINITY ? sweep->sums[0] : INFINITY;
}

static inline double nudge_for(double value) {
    return BY_TYPE(0x1p-11, 0x1p-26) * (value ? fabs(value) : 1);
}

/* Appends to the terms, for each other constant, how the program changes when it is nudged. Differences serve any
 * function, a user's too, and the graph computes only what lies between the constant and its term. */
static void add_slopes(const Fitter *fitter, Terms *terms) {
    Graph *graph = fitter->sweep->plan.graph;
    Model *model = fitter->model;
    uint32_t aim = terms->nodes[--terms->count];
    for (Unknown *nudged = model->unknowns; nudged < model->unknowns + model->count; nudged++) {
        if (nudged->linear) continue;
        double value = nudged->value;
        nudged->value += nudge_for(value);
        uint32_t fixed = split(graph, model).node, i = 0;
        uint32_t change =
            fixed != terms->fixed.node ? binary(graph, OP_SUB, fixed, terms->fixed.node) : constant(graph, 0);
        for (const Unknown *each = model->unknowns; each < model->unknowns + model->count; i += each++->linear)
            if (each->linear && each->term != terms->nodes[i]) {
                uint32_t moved = binary(graph, OP_SUB, each->term, terms->nodes[i]);
                change = plus(graph, change, times(graph, constant(graph, each->value), moved), false);
            }
        nudged->value = value;
        terms->nodes[terms->count++] = change;
    }
    terms->nodes[terms->count++] = aim;
}

/* Takes steps from the present values, and returns the sum of squared errors. */
static double descend(Fitter fitter, Effort effort) {
    Sweep *sweep = fitter.sweep;
    Equations *equations = fitter.equations;
    Model *model = fitter.model;
    Terms terms, trial;
    Fit step;
    Unknown best[MOST_UNKNOWNS];
    double squares = fit_linear(&fitter, &terms), damping = 1e-3;
    uint32_t first_slope = terms.count;
    if (squares < INFINITY) add_slopes(&fitter, &terms);
    for (uint32_t trials = 0; trials < effort.trials && squares > 0 && squares < INFINITY; trials++) {
        System system;
        if (!measure_system(&fitter, &terms, &system)) break;
        solve(equations, sweep->plan.graph, system, first_slope, damping, &step);
        bool promising = step.squares - step.doubt < squares * (1 - effort.least_gain);
        if (!promising && step.squares < INFINITY && !trials)
            solve(equations, sweep->plan.graph, system, first_slope, damping = 1e-6, &step);
        if (!(step.squares - step.doubt < squares * (1 - effort.least_gain))) break;

        memcpy(best, model->unknowns, model->count * sizeof *best);
        const double *nudges = step.weights + first_slope;
        for (Unknown *each = model->unknowns; each < model->unknowns + model->count; each++)
            if (!each->linear) each->value += *nudges++ * nudge_for(each->value);
        double tried = fit_linear(&fitter, &trial);
        if (tried < squares) {
            effort.trials += tried < squares / 2; /* so fast a fall may end in an exact fit */
            squares = tried, terms = trial, damping /= 10;
            add_slopes(&fitter, &terms);
        } else {
            memcpy(model->unknowns, best, model->count * sizeof *best);
            damping = fmax(damping * 20, 1e-7);
        }
    }
    return squares;
}

static Fitter on_rows(Sweep *sweep, Equations *equations, Model *model, size_t rows) {
    size_t wanted = 1 + parts_of(rows, sweep->cuts.chunk_rows);
    return (Fitter){sweep, equations, model, wanted + 1 < sweep->cuts.chunks ? wanted : sweep->cuts.chunks};
}

/* Looks at some other starts without taking steps, and leaves the best of them. */
static void screen(Fitter fitter, uint32_t count, Rng *rng) {
    Model *model = fitter.model;
    Unknown start[MOST_UNKNOWNS], best[MOST_UNKNOWNS];
    size_t bytes = model->count * sizeof *best;
    Terms terms;
    double least = INFINITY;
    memcpy(start, model->unknowns, bytes);
    for (uint32_t i = 0; i < count; i++) {
        memcpy(model->unknowns, start, bytes);
        guess_again(model, fitter.sweep->setup, rng);
        double squares = fit_linear(&fitter, &terms);
        if (squares < least || !i) least = squares, memcpy(best, model->unknowns, bytes);
    }
    memcpy(model->unknowns, best, bytes);
}

/* Improves the constants that are not linear. It uses the sweep's plan, which must be free. */
static void fit_nonlinear(Sweep *sweep, Equations *equations, Model *model, enum Fitting how) {
    Effort effort = EFFORTS[how], brief = EFFORTS[AS_SEARCHED];
    uint32_t unplaced = count_unplaced(model);
    if (unplaced) {
        Fitter sampled = on_rows(sweep, equations, model, brief.rows);
        Rng rng = random_stream(0, 0, 0, 0);
        Unknown best[MOST_UNKNOWNS];
        double least = descend(sampled, brief);
        /* Steps cost more with more constants, and a guess is then less likely to help. */
        uint32_t restarts = unplaced <= 6 ? effort.restarts : 1 + 36 * (effort.restarts - 1) / (unplaced * unplaced);
        find_surroundings(model);
        for (uint32_t i = 0; i < restarts && !halted(sweep); i++) {
            memcpy(best, model->unknowns, model->count * sizeof *best);
            screen(sampled, i ? 2 : 8, &rng);
            double squares = descend(sampled, brief);
            if (squares < least)
                least = squares;
            else
                memcpy(model->unknowns, best, model->count * sizeof *best);
        }
        if (how == AS_SEARCHED) return;
    }
    if (how == AS_SEARCHED) effort = FROM_GIVEN_STARTS;
    descend(on_rows(sweep, equations, model, effort.rows), effort);
}
