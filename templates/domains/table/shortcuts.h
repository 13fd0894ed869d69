/* A program's score is that of its text with the fitted numbers in it. This decides when something quicker is sure to
 * give the same, to within TOLERANCE. */
#pragma once
#include "domains/table/least_squares.h"

static const double TOLERANCE = BY_TYPE(1e-3, 1e-7);
/* A coefficient past this, or below its inverse, could make the text overflow where its term alone does not. */
static const double LARGEST_COEFFICIENT = BY_TYPE(0x1p30, 0x1p200);
/* The logarithm of a number that is safely finite, as is its inverse. */
static const double LARGEST_LOGARITHM = BY_TYPE(80, 680);

enum Scoring {
    FROM_EQUATIONS, /* their sum of squares is the metric's */
    FROM_COLUMNS,   /* predictions are made from the terms, which are likely to be cached */
    FROM_TEXT,
};

static bool sum_stays_in_range(const System *system, const Solved *solved) {
    for (uint32_t i = 0; i < system->shape.count; i++) {
        double size = fabs(solved->coefficients[i]);
        if (size && !(size < LARGEST_COEFFICIENT && size > 1 / LARGEST_COEFFICIENT)) return false;
    }
    return true;
}

/* Whether no power, no constant and no product of some of them can overflow or vanish. */
static bool product_stays_in_range(const Equations *equations, const System *system, const Solved *solved,
                                   double rounding) {
    double logarithms = 0;
    for (uint32_t i = 0; i < system->shape.count; i++) {
        double bound = bound_of_term(equations, system, i);
        if (!(bound * EPSILON < rounding)) return false; /* the last digit of c would show in c**x */
        logarithms += fabs(solved->coefficients[i]) * larger(bound, 1);
    }
    return logarithms < LARGEST_LOGARITHM;
}

/* The sign of a product's scale, or 1 if it has none. */
static inline double sign_of_scale(const Equations *equations, const System *system) {
    return system->shape.scale >= 0 && sum_of_signs(equations, system) < 0 ? -1 : 1;
}

static enum Scoring choose_scoring(const Setup *setup, const Equations *equations, const System *system,
                                   const Solved *solved) {
    if (CLASSES) return FROM_TEXT; /* a tie between two classes hangs on the last digit */
    const Shape *shape = &system->shape;
    double least_squares = larger(solved->squares - solved->rounding_error_bound, 0);
    double allowed = TOLERANCE * sqrt(least_squares);
    if (!shape->as_written || !shape->at_root || !(solved->prediction_error_bound <= allowed)) return FROM_TEXT;
    bool is_metric;
    if (shape->link == LINK_PRODUCT) {
        if (!product_stays_in_range(equations, system, solved, allowed / sqrt(entries_of(equations, system)[0])))
            return FROM_TEXT;
        bool signs_agree = sum_of_signs(equations, system) * sign_of_scale(equations, system) == (double)setup->rows;
        is_metric = !shape->approximate && signs_agree;
    } else {
        if (!sum_stays_in_range(system, solved)) return FROM_TEXT;
        is_metric = sums_squares(setup) && setup->metric != METRIC_LOG;
    }
    bool sum_suffices = is_metric && setup->hit < 0 && !setup->cases;
    return sum_suffices && solved->rounding_error_bound <= TOLERANCE * solved->squares ? FROM_EQUATIONS : FROM_COLUMNS;
}

static uint32_t prediction_from_columns(Graph *graph, const Equations *equations, const System *system,
                                        const Solved *solved) {
    uint32_t sum = fitted_node(graph, equations, system, solved);
    if (system->shape.link != LINK_PRODUCT) return sum;
    uint32_t product = times(graph, system->shape.factor, unary(graph, OP_exp, sum));
    return scaled(graph, sign_of_scale(equations, system), product);
}
