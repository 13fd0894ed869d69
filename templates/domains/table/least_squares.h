/* Solves a system of normal equations, and bounds what rounding may have done to its sum of squares. */
#pragma once
#include "domains/table/equations.h"

/* A column is dropped when the earlier ones explain all but this share of its variance. */
static const double COLLINEAR = BY_TYPE(1e-4, 1e-10);
/* A step is tried before it is taken, so it may rest on less. */
static const double COLLINEAR_IN_A_STEP = BY_TYPE(1e-5, 1e-14);
/* Of a column, damping takes at least this share to be its own. */
static const double DAMPED_SHARE = BY_TYPE(1e-3, 1e-8);
/* A column that varies by fewer units in the last place is a constant. */
enum { NOISE_ULPS = 64 };
/* About how many roundings add up in an entry of the equations, or in a row's prediction. */
enum { ROUNDINGS = 4 };

/* Marquardt's damping, of the terms from `first` on. */
typedef struct {
    uint32_t first;
    double strength;
} Damping;

static const Damping UNDAMPED = {MOST_TERMS, 0};

typedef struct {
    double coefficients[MOST_TERMS];
    double centred_intercept;      /* what goes with the terms less their offsets */
    double squares;                /* of the residuals; infinite if a column is not finite */
    double total_squares;          /* of the target alone */
    double damped_gain;            /* how much of the target the damped terms explain */
    double rounding_error_bound;   /* on `squares` */
    double prediction_error_bound; /* on the length of the change that rounding makes to the text's predictions */
} Solved;

/* The equations as a square array, of which the upper triangle is used. */
typedef struct {
    double *cells;
    size_t size;
    size_t width;
    double offsets[MOST_COLUMNS]; /* that were taken off the columns, in their own scales */
    double lengths[MOST_COLUMNS]; /* squared: the diagonal before elimination */
} Matrix;

enum { ROW_LANES = 4 };
typedef double RowLanes __attribute__((vector_size(ROW_LANES * sizeof(double))));

static inline double *matrix_row(const Matrix *matrix, size_t i) {
    return matrix->cells + i * matrix->width;
}

/* False if a column is not finite. Without an intercept, the offsets are put back. */
static bool load_matrix(Matrix *matrix, const Equations *equations, const Graph *graph, const System *system) {
    const uint32_t *columns = columns_of(equations, system);
    const double *sums = entries_of(equations, system);
    const double *entry = sums;
    double *offsets = matrix->offsets;
    size_t size = system->size;
    matrix->size = size;
    matrix->width = round_up(size, ROW_LANES);
    matrix->cells = memset(aligned(&equations->matrix), 0, matrix->width * size * sizeof(double));
    double trace = 0;
    for (size_t i = 0; i < size; i++) {
        memcpy(matrix_row(matrix, i) + i, entry, (size - i) * sizeof(double));
        offsets[i] = i ? graph->nodes[columns[i]].value / scale_of(&graph->nodes[columns[i]]) : 0;
        trace += entry[0];
        entry += size - i;
    }
    for (size_t i = 1; system->shape.intercept < 0 && i < size; i++)
        for (size_t j = i; j < size; j++)
            matrix_row(matrix, i)[j] += offsets[i] * sums[j] + offsets[j] * sums[i] + offsets[i] * offsets[j] * sums[0];
    for (size_t i = 0; i < size; i++)
        matrix->lengths[i] = matrix_row(matrix, i)[i];
    return trace < INFINITY;
}

/* Takes a pivot's row from the rows below it, on and above the diagonal. */
static inline void eliminate(const Matrix *matrix, size_t pivot) {
    const double *source = matrix_row(matrix, pivot);
    double inverse = 1 / source[pivot];
    for (size_t i = pivot + 1, size = matrix->size, vectors = matrix->width / ROW_LANES; i < size; i++) {
        double factor = source[i] * inverse;
        RowLanes *row = (RowLanes *)matrix_row(matrix, i);
        for (size_t j = i / ROW_LANES; j < vectors; j++)
            row[j] -= factor * ((const RowLanes *)source)[j];
    }
}

/* In proportion to what the undamped columns leave of each, which can be a tiny part in a long valley. */
static void damp(const Matrix *matrix, Damping damping) {
    for (size_t i = damping.first + 1; i < matrix->size - 1; i++) {
        double *diagonal = matrix_row(matrix, i) + i;
        *diagonal += damping.strength * larger(*diagonal, DAMPED_SHARE * matrix->lengths[i]);
    }
}

/* Gaussian elimination, which leaves a pivot of 0 for a column that the earlier ones explain. Returns the damped gain.
 */
static double triangulate(const Matrix *matrix, bool intercept, Damping damping) {
    size_t last = matrix->size - 1;
    double gain = 0;
    for (size_t i = 0; i < last; i++) {
        double *row = matrix_row(matrix, i);
        bool damped = i > damping.first;
        double noise = NOISE_ULPS * EPSILON * matrix->offsets[i];
        double least =
            (damped ? COLLINEAR_IN_A_STEP : COLLINEAR) * matrix->lengths[i] + noise * noise * matrix->lengths[0];
        if (i == damping.first + 1) damp(matrix, damping);
        if ((i == 0 && !intercept) || !(row[i] > least)) {
            row[i] = 0;
            continue;
        }
        if (damped) gain += row[last] / row[i] * row[last];
        eliminate(matrix, i);
    }
    return gain;
}

static void substitute_back(const Matrix *matrix, double *solution) {
    size_t last = matrix->size - 1;
    for (size_t i = last; i--;) {
        const double *row = matrix_row(matrix, i);
        double rest = row[last];
        for (size_t j = last - 1; j > i; j--)
            rest -= row[j] * solution[j];
        solution[i] = row[i] ? rest / row[i] : 0;
    }
}

/* A term that the earlier ones explain gets the coefficient 0. */
static void solve(const Equations *equations, const Graph *graph, const System *system, Damping damping,
                  Solved *solved) {
    const Shape *shape = &system->shape;
    const uint32_t *columns = columns_of(equations, system);
    bool intercept = shape->intercept >= 0;
    Matrix matrix;
    double solution[MOST_COLUMNS];
    solved->squares = INFINITY;
    if (!load_matrix(&matrix, equations, graph, system)) return;
    double gain = triangulate(&matrix, intercept, damping);
    substitute_back(&matrix, solution);

    size_t last = matrix.size - 1;
    double unit = scale_of(&graph->nodes[columns[last]]);
    double weights_length = sqrt(matrix.lengths[0]);
    double centred_size = sqrt(matrix.lengths[last]) + fabs(solution[0]) * weights_length;
    double offsets_size = fabs(matrix.offsets[last]);
    double shift = 0;
    for (size_t i = 1; i < last; i++) {
        centred_size += fabs(solution[i]) * sqrt(matrix.lengths[i]);
        offsets_size += fabs(solution[i] * matrix.offsets[i]);
        shift += solution[i] * matrix.offsets[i];
        solved->coefficients[i - 1] = solution[i] * (unit / scale_of(&graph->nodes[columns[i]]));
    }
    solved->centred_intercept = unit * (intercept ? solution[0] + matrix.offsets[last] : shift);
    if (intercept) {
        uint32_t term = graph->nodes[columns[shape->intercept + 1]].args[0];
        solved->coefficients[shape->intercept] = (solved->centred_intercept - unit * shift) / graph->nodes[term].value;
    }
    solved->squares = larger(matrix_row(&matrix, last)[last], 0) * unit * unit;
    solved->total_squares = matrix.lengths[last] * unit * unit;
    solved->damped_gain = gain * unit * unit;
    solved->rounding_error_bound = ROUNDINGS * EPSILON * (centred_size * unit) * (centred_size * unit);

    /* The text adds up its terms with their offsets, and the given part, which is within the target of the rest. */
    double size = unit * (centred_size + offsets_size * weights_length);
    size += shape->link == LINK_NONE ? graph->setup->target_norm : weights_length * (shape->link == LINK_PRODUCT);
    solved->prediction_error_bound = EPSILON * size;
}

/* Gives the model's solved constants their values. */
static void set_solved(Model *model, const LinearProblem *problem, const Equations *equations, const System *system,
                       const Solved *solved) {
    for (uint32_t i = 0; i < problem->shape.count; i++) {
        Unknown *unknown = &model->unknowns[problem->unknowns[i]];
        bool is_logarithm = model->parts[unknown->leaf].role != ROLE_SUM;
        unknown->value = is_logarithm ? v_exp(all(solved->coefficients[i]))[0] : solved->coefficients[i];
    }
    if (problem->shape.scale >= 0 && sum_of_signs(equations, system) < 0)
        model->unknowns[problem->shape.scale].value *= -1;
}

/* `start` plus `sign` times the sum of the centred terms with their coefficients. */
static uint32_t add_centred_terms(Graph *graph, const Equations *equations, const System *system, const Solved *solved,
                                  uint32_t start, double sign) {
    const uint32_t *columns = columns_of(equations, system);
    for (uint32_t i = 0; i < system->shape.count; i++) {
        double coefficient = solved->coefficients[i] * scale_of(&graph->nodes[columns[i + 1]]);
        if (coefficient && (int32_t)i != system->shape.intercept)
            start = plus(graph, start, scaled(graph, sign * coefficient, columns[i + 1]), false);
    }
    return start;
}

/* Each row's weighted residual, from the centred columns, which are likely to be cached. */
static uint32_t residual_node(Graph *graph, const Equations *equations, const System *system, const Solved *solved) {
    const uint32_t *columns = columns_of(equations, system);
    uint32_t target = columns[system->size - 1];
    uint32_t offset = scaled(graph, graph->nodes[target].value - solved->centred_intercept, columns[0]);
    uint32_t start = plus(graph, offset, scaled(graph, scale_of(&graph->nodes[target]), target), false);
    return add_centred_terms(graph, equations, system, solved, start, -1);
}

/* The sum of the terms with their coefficients, and of the given part. */
static uint32_t fitted_node(Graph *graph, const Equations *equations, const System *system, const Solved *solved) {
    uint32_t sum = 0;
    if (!system->shape.weight) {
        sum = add_centred_terms(graph, equations, system, solved, constant(graph, solved->centred_intercept), 1);
    } else {
        for (uint32_t i = 0; i < system->shape.count; i++) {
            uint32_t term = graph->nodes[columns_of(equations, system)[i + 1]].args[0];
            sum = plus(graph, sum, scaled(graph, solved->coefficients[i], term), false);
        }
    }
    return plus(graph, system->shape.given, sum, false);
}
