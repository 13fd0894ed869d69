/* From a program's values to its fitness. In these kernels a is the prediction, b the target and c the row's scale. */
#pragma once
#include "domains/table/meaning.h"
#include "domains/table/sweep.h"

INLINE Vec squared(Vec a) {
    return a * a;
}

static void squared_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(squared(a - b));
}

static void scaled_squared_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(squared((a - b) * c));
}

static __attribute__((noinline)) Vec log_ratio(Vec a, Vec b) {
    return v_log(a / b);
}

static void squared_log_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(squared(log_ratio(a, b) * c));
}

static void absolute_errors(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(v_abs(a - b) * c);
}

/* `a - a` passes on a prediction that is not finite. */
static void misses(const Step *step, const Tile *tile) {
    Vec hit = all(tile->setup->hit);
    tile->sums[step->sum] += SUM(PICK(v_abs(a - b) > hit, c, all(0)) + (a - a));
}

/* For class d: the right predictions, and the predictions and cases together. */
static void class_counts(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(PICK((a == d) & (b == d), c, all(0)) + (a - a));
    tile->sums[step->sum + 1] += SUM((TRUTH(a == d) + TRUTH(b == d)) * c);
}

static inline size_t first_users_row(const Tile *tile) {
    return (size_t)((__uint128_t)tile->first * tile->setup->shuffle % tile->setup->rows);
}

static inline size_t next_users_row(const Setup *setup, size_t row) {
    row += setup->shuffle;
    return row < setup->rows ? row : row - setup->rows;
}

static void write_cases(const Step *step, const Tile *tile) {
    const Setup *setup = tile->setup;
    size_t row = first_users_row(tile);
    for (size_t i = 0; i < tile->rows; i++) {
        double error = fabs((Real)(argument_at(step, tile, 0, i) - argument_at(step, tile, 1, i)));
        if (error <= setup->hit)
            error = 0;
        else if (CLASSES)
            error = 1;
        step->by_row[row] = error;
        row = next_users_row(setup, row);
    }
}

static inline bool sums_squares(const Setup *setup) {
    return setup->metric <= METRIC_LOG;
}

static inline bool takes_root(const Setup *setup) {
    return sums_squares(setup) && setup->metric != METRIC_MSE;
}

/* The node whose values are compared with the target. */
static uint32_t prediction(Graph *graph, const Setup *setup, Value value) {
    if (!CLASSES || (value.kind == KIND_TRUTH && setup->classes == 2)) return value.node;
    return unary(graph, OP_CLASSIFY, value.node);
}

static inline double fitness_of_sum(const Setup *setup, double sum) {
    if (setup->metric == METRIC_SAE) return sum;
    double mean = sum / (setup->metric == METRIC_RRSE ? setup->spread : (double)setup->rows);
    return takes_root(setup) ? sqrt(mean) : mean;
}

/* A sum past this is surely a fitness past the cutoff. */
static double limit_for(const Setup *setup, double cutoff) {
    const double margin = 1.001; /* for rounding */
    double units = cutoff / fitness_of_sum(setup, 1);
    double limit = takes_root(setup) ? units * units : units;
    if (CLASSES || setup->hit < 0) return limit * margin;
    /* A program that hits every row scores 0, whatever its sum. */
    if (response_node(setup, LOSS_SCALE) || setup->metric == METRIC_LOG) return INFINITY;
    double all_hits = setup->hit * (sums_squares(setup) ? setup->hit : 1) * (double)setup->rows;
    return larger(limit, all_hits) * margin;
}

/* F1 is that of the second of two classes, or else the mean over the classes. */
static inline uint32_t first_class(const Setup *setup) {
    return setup->classes == 2 ? 1 : 0;
}

/* The sum that a metric other than F1 is made of. */
static Measure error_measure(Graph *graph, const Setup *setup, uint32_t node, double limit) {
    uint32_t scale = response_node(setup, LOSS_SCALE);
    Measure measure = {.args = {node, response_node(setup, TARGET), scale}, .limit = limit};
    if (CLASSES)
        measure.kernel = misses;
    else if (setup->metric == METRIC_LOG)
        measure.kernel = squared_log_errors;
    else if (!sums_squares(setup))
        measure.kernel = absolute_errors;
    else
        measure.kernel = scale ? scaled_squared_errors : squared_errors;
    if (!scale && measure.kernel != squared_errors) measure.args[2] = constant(graph, 1);
    return measure;
}

/* Adds the measures of a prediction to the tape, and returns the number of their first sum. */
static uint32_t measure_fitness(Tape *tape, const Setup *setup, uint32_t node, double limit, double *cases) {
    Graph *graph = tape->graph;
    uint32_t first = tape->sum_count;
    uint32_t target = response_node(setup, TARGET);
    Measure errors = error_measure(graph, setup, node, limit);
    if (CLASSES && setup->metric == METRIC_F1) {
        for (uint32_t k = first_class(setup); k < setup->classes; k++)
            tape_measure(
                tape, &(Measure){class_counts, {node, target, errors.args[2], constant(graph, k)}, .limit = INFINITY});
    } else {
        tape_measure(tape, &errors);
    }
    if (!CLASSES && setup->hit >= 0)
        tape_measure(tape, &(Measure){misses, {node, target, constant(graph, 1)}, .limit = INFINITY});
    if (cases) tape_measure(tape, &(Measure){write_cases, {node, target}, INFINITY, cases});
    return first;
}

static double f1_error(const Setup *setup, const double *sums) {
    double scores = 0;
    double present = 0;
    for (uint32_t k = first_class(setup); k < setup->classes; k++) {
        if (sums[1]) {
            scores += 2 * sums[0] / sums[1];
            present++;
        }
        sums += SUMS_PER_MEASURE;
    }
    return present ? 1 - scores / present : 0;
}

/* `sums` are those that measure_fitness asked for. */
static double fitness_from(const Setup *setup, const double *sums) {
    if (!(sums[0] < INFINITY)) return INFINITY;
    if (CLASSES && setup->metric == METRIC_F1) return f1_error(setup, sums);
    if (!CLASSES && setup->hit >= 0 && sums[SUMS_PER_MEASURE] == 0) return 0;
    return fitness_of_sum(setup, sums[0]);
}
