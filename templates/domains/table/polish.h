/* Takes all the constants to a minimum of the metric itself, on all the rows. Each step is fitted to the residuals of
 * the text, which mends what the normal equations lost to rounding, and is kept only if the text scores better. */
#pragma once
#include "domains/table/descent.h"

enum { POLISHING_TRIALS = 200 };
static const double CONVERGED = BY_TYPE(1e-6, 1e-14); /* a gain, as a share of the loss */
static const double POLISHING_RISE = 100;             /* of the damping, after a step that failed */
static const double MOST_DAMPING = 1e4;

/* Absolute errors are fitted as squares with the weights 1 / (|residual| + smoothing). The smoothing is a share of the
 * mean error, which shrinks with each trial. */
static const double FIRST_SMOOTHING = 0.1;
static const double LAST_SMOOTHING = BY_TYPE(1e-4, 1e-8);
static const double SMOOTHING_FALL = 0.7;

/* The metric's sum for the text with the present constants. */
static double text_loss(const Fitter *fitter) {
    Graph *graph = fitter->sweep->tape.graph;
    Measure measure = error_measure(graph, graph->setup, text_value(graph, fitter->model).node, INFINITY);
    return measure_now(fitter, &measure);
}

/* The linear problem whose solution is the next step. A solved constant that was found to be idle stays 0. */
static void linearise_loss(Graph *graph, Model *model, double smoothing, LinearProblem *problem) {
    const Setup *setup = graph->setup;
    uint32_t predicted = text_value(graph, model).node;
    uint32_t target = response_node(setup, TARGET);
    Shape *shape = &problem->shape;
    *shape = (Shape){.weight = response_node(setup, LOSS_SCALE), .intercept = -1, .scale = -1};
    shape->target = binary(graph, OP_SUB, target, predicted);
    if (setup->metric == METRIC_LOG) {
        shape->target = times(graph, predicted, unary(graph, OP_log, over(graph, target, predicted)));
        shape->weight = over(graph, shape->weight, unary(graph, OP_abs, predicted));
    } else if (!sums_squares(setup)) {
        uint32_t size = unary(graph, OP_abs, shape->target);
        size = binary(graph, OP_ADD, size, constant(graph, smoothing));
        shape->weight = unary(graph, OP_sqrt, over(graph, shape->weight, size));
    }
    for (uint32_t k = 0; k < model->count; k++)
        if (!model->unknowns[k].solved || model->unknowns[k].value)
            add_term(graph, problem, k, derivative_by(graph, model, k));
}

/* Takes the step if it lowers the loss. Reweighted steps fall short, so with `further` it is doubled while that pays.
 */
static double try_step(const Fitter *fitter, const LinearProblem *problem, Solved *step, double loss, bool further) {
    double before[MOST_UNKNOWNS];
    for (bool first = true;; first = false) {
        save_values(fitter->model, before);
        for (uint32_t i = 0; !first && i < problem->shape.count; i++)
            step->coefficients[i] *= 2;
        take_step(fitter->model, problem, step, 0);
        double tried = text_loss(fitter);
        if (!(tried < loss)) {
            restore_values(fitter->model, before);
            return loss;
        }
        loss = tried;
        if (!further) return loss;
    }
}

/* The model must have no link. */
static void polish(Fitter fitter) {
    fitter.sample = ALL_ROWS;
    Graph *graph = fitter.sweep->tape.graph;
    const Setup *setup = graph->setup;
    bool reweighting = !sums_squares(setup);
    double smoothing = reweighting ? FIRST_SMOOTHING : 0;
    Damping damping = {0, 0};
    LinearProblem problem;
    System system;
    Solved step;
    double loss = text_loss(&fitter);
    for (int trial = 0; trial < POLISHING_TRIALS && loss > 0 && loss < INFINITY && !is_late(fitter.sweep); trial++) {
        limit_graph(&fitter);
        linearise_loss(graph, fitter.model, smoothing * loss / (double)setup->rows, &problem);
        if (!measure_system(&fitter, &problem, &system)) return;
        solve(fitter.equations, graph, &system, damping, &step);
        if (!(step.squares < INFINITY)) return;
        double tried = try_step(&fitter, &problem, &step, loss, reweighting);
        double gain = loss - tried;
        loss = tried;
        if (smoothing > LAST_SMOOTHING) {
            smoothing *= SMOOTHING_FALL;
            damping.strength = gain > 0 ? 0 : FIRST_DAMPING;
        } else if (gain > 0) {
            if (gain < CONVERGED * loss) return;
            damping.strength /= DAMPING_FALL;
        } else {
            bool promised = step.damped_gain > CONVERGED * loss;
            if (!promised || damping.strength > MOST_DAMPING) return;
            damping.strength = larger(damping.strength * POLISHING_RISE, LEAST_RAISED_DAMPING);
        }
    }
}
