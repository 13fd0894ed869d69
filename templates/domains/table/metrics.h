/* From a program's values to its fitness. */
#pragma once
#include "domains/table/meaning.h"
#include "domains/table/sweep.h"

static inline uint32_t target_node(const Setup *setup) {
    return column_node(setup->inputs);
}

/* The position of the predicted class, or NaN. Of two classes, a value that is neither label chooses by its sign.
 * Of more, it chooses the nearest. */
static void classify(const Step *step, const Tile *tile) {
    if (!CLASSES) return;
    ARGUMENTS
    const double *labels = tile->setup->labels;
    uint32_t classes = tile->setup->classes;
    Vec *out = address(tile, step->out), low = all(labels[0]), high = all(labels[1]);
    if (classes == 2) {
        FOR_VECTORS(UNROLL, tile->vectors, out[i] = TRUTH((a == high) | ((a > 0) & (a != low))) + (a - a))
        return;
    }
    FOR_VECTORS(1, tile->vectors, {
        Vec position = a - a;
        for (uint32_t next = 1; next < classes; next++)
            position += TRUTH(a > (Real)((labels[next - 1] + labels[next]) / 2));
        out[i] = position;
    })
}

static void squared_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(mad(a - b, a - b, sum));
}

static void absolute_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(sum + v_abs(a - b));
}

static void misses(const Step *step, const Tile *tile) {
    Vec hit = all(tile->setup->hit);
    tile->sums[step->sum] += SUM(sum + TRUTH(v_abs(a - b) > hit) + (a - a));
}

/* For class c: the right predictions, and the predictions and cases together. */
static void class_counts(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(sum + TRUTH((a == c) & (b == c)) + (a - a));
    tile->sums[step->sum + 1] += SUM(sum + TRUTH(a == c) + TRUTH(b == c));
}

static void write_cases(const Step *step, const Tile *tile) {
    const Setup *setup = tile->setup;
    const Real *values = (const Real *)address(tile, step->in[0]), *targets = (const Real *)address(tile, step->in[1]);
    size_t moves = (step->in[0] & 3) != CONSTANTS,
           row = (size_t)((__uint128_t)tile->first * setup->shuffle % setup->rows);
    for (size_t i = 0; i < tile->rows; i++) {
        double error = fabs(values[i * moves] - targets[i]);
        step->cases[row] = error <= setup->hit ? 0 : CLASSES ? 1 : error;
        row += setup->shuffle - (row + setup->shuffle >= setup->rows ? setup->rows : 0);
    }
}

/* The node whose values are compared with the target. */
static uint32_t prediction(Graph *graph, const Setup *setup, Value value) {
    if (!CLASSES || (value.kind == BOOLEAN && setup->classes == 2)) return value.node;
    return unary(graph, OP_CLASSIFY, value.node);
}

static inline double from_sum(const Setup *setup, double sum) {
    if (setup->metric == METRIC_SAE) return sum;
    if (setup->metric == METRIC_RRSE) return sqrt(sum / setup->spread);
    return setup->metric == METRIC_RMSE ? sqrt(sum / (double)setup->rows) : sum / (double)setup->rows;
}

/* A sum past this is surely a fitness past the cutoff. */
static double limit_for(const Setup *setup, double cutoff) {
    bool rooted = setup->metric == METRIC_RMSE || setup->metric == METRIC_RRSE;
    double unit = from_sum(setup, 1), limit = rooted ? cutoff / unit * (cutoff / unit) : cutoff / unit;
    double all_hits = fmax(setup->hit, 0) * (setup->metric <= METRIC_RRSE ? setup->hit : 1) * (double)setup->rows;
    return fmax(limit, all_hits) * 1.001;
}

/* F1 is that of the second of two classes, or else the mean over the classes. */
static inline uint32_t first_class(const Setup *setup) {
    return setup->classes == 2;
}

/* Adds the measures of a prediction, and returns the number of their first sum. */
static uint32_t plan_fitness(Plan *plan, const Setup *setup, uint32_t node, double limit, double *cases) {
    uint32_t target = target_node(setup), first = plan->sum_count;
    Kernel errors = CLASSES ? misses : setup->metric <= METRIC_RRSE ? squared_errors : absolute_errors;
    if (CLASSES && setup->metric == METRIC_F1)
        for (uint32_t k = first_class(setup); k < setup->classes; k++)
            plan_measure(plan, class_counts, node, target, constant(plan->graph, k), INFINITY, NULL);
    else
        plan_measure(plan, errors, node, target, 0, limit, NULL);
    if (!CLASSES && setup->hit >= 0) plan_measure(plan, misses, node, target, 0, INFINITY, NULL);
    if (cases) plan_measure(plan, write_cases, node, target, 0, INFINITY, cases);
    return first;
}

static double fitness_from(const Setup *setup, const double *sums) {
    if (!(sums[0] < INFINITY)) return INFINITY;
    if (!CLASSES || setup->metric != METRIC_F1)
        return !CLASSES && setup->hit >= 0 && sums[2] == 0 ? 0 : from_sum(setup, sums[0]);
    double scores = 0, present = 0;
    for (uint32_t k = first_class(setup); k < setup->classes; k++, sums += 2)
        if (sums[1]) scores += 2 * sums[0] / sums[1], present++;
    return present ? 1 - scores / present : 0;
}
