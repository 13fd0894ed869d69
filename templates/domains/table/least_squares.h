/* Least squares by the normal equations. Their entries are products of two columns, which the programs of a
 * population mostly share, so they are cached. Columns are centred first, so that offsets and scales cost no digits. */
#pragma once
#include "domains/table/sweep.h"
#include "domains/table/unknowns.h"

enum { MOST_COLUMNS = MOST_UNKNOWNS + 2, PRODUCT_SLOTS = 1 << 15 };

static const double ROUNDING = BY_TYPE(FLT_EPSILON, DBL_EPSILON);
/* A column is dropped when the earlier ones explain all but this share of its variance. */
static const double COLLINEAR = BY_TYPE(1e-4, 1e-10);

/* Takes its offset and scale from the first rows. They need only be about right. */
static void centre(const Step *step, const Tile *tile) {
    ARGUMENTS
    Node *node = &tile->graph->nodes[step->node];
    if (!tile->first && !node->known) {
        size_t count = tile->rows < 16 ? tile->rows : 16;
        double mean = 0, largest = 0;
        for (size_t i = 0; i < count; i++) {
            double value = ((const Real *)as)[i * a_moves];
            mean += value / (double)count, largest = fabs(value) > largest ? fabs(value) : largest;
        }
        bool extreme = largest > 0 && largest < INFINITY && abs(ilogb(largest)) > BY_TYPE(16, 200);
        node->value = (Real)mean, node->known = true;
        node->exponent = (int16_t)(extreme ? fmax(ilogb(largest), 2 - BIAS) : 0);
    }
    Vec *out = address(tile, step->out), offset = all(node->value),
        scale = all(node->exponent ? ldexp(1, -node->exponent) : 1);
    size_t vectors = tile->vectors;
    FOR_VECTORS(UNROLL, vectors, out[i] = (a - offset) * scale)
}

static void product(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(mad(a, b, sum));
}

typedef struct {
    uint64_t key; /* the two nodes, and the two flags below */
    double value; /* while AWAITED, the number of its sum in the plan */
} Product;

static const uint64_t AWAITED = 1ull << 63, SAMPLED = 1ull << 62;

typedef struct {
    uint64_t key;
    uint32_t entry, sum;
} Awaited;

/* The equations that wait for one plan. */
typedef struct {
    Product *products;
    Buffer columns, entries, awaited, square;
    uint32_t column_count, entry_count, awaited_count;
} Equations;

/* Its columns are 1, then the centred terms, then the centred target. */
typedef struct {
    uint32_t size, first_column, first_entry;
    bool intercept; /* whether column 0 may be used */
} System;

static inline Product *product_slot(const Equations *equations, uint64_t key) {
    return &equations->products[key * 0x9e3779b97f4a7c15u >> 32 & (PRODUCT_SLOTS - 1)];
}

static inline const uint32_t *columns_of(const Equations *equations, System system) {
    return (uint32_t *)equations->columns.bytes + system.first_column;
}

static inline void equations_begin(Equations *equations) {
    equations->column_count = equations->entry_count = equations->awaited_count = 0;
}

/* Sets up the fit of the last of `nodes` by the others, and adds to the plan the products that are not cached. */
static System pose(Equations *equations, Plan *plan, const uint32_t *nodes, uint32_t count, bool intercept) {
    Graph *graph = plan->graph;
    System system = {count + 1, equations->column_count, equations->entry_count, intercept};
    size_t entry_count = (size_t)system.size * (system.size + 1) / 2;
    if (!reserve(graph, &equations->columns, system.first_column + system.size, sizeof(uint32_t))
        || !reserve(graph, &equations->entries, system.first_entry + entry_count, sizeof(double))
        || !reserve(graph, &equations->awaited, equations->awaited_count + entry_count, sizeof(Awaited))
        || !reserve(graph, &equations->square, (system.size + 3) * system.size, sizeof(double)))
        return system;
    uint32_t *columns = (uint32_t *)equations->columns.bytes + system.first_column, entry = system.first_entry;
    double *entries = equations->entries.bytes;
    columns[0] = constant(graph, 1);
    for (uint32_t i = 0; i < count; i++)
        columns[i + 1] = unary(graph, OP_CENTRE, nodes[i]);
    for (uint32_t i = 0; i < system.size; i++)
        for (uint32_t j = i; j < system.size; j++, entry++) {
            uint32_t low = columns[i] < columns[j] ? columns[i] : columns[j], high = columns[i] ^ columns[j] ^ low;
            uint64_t key = (uint64_t)high << 32 | low | (plan->whole ? 0 : SAMPLED);
            Product *cached = product_slot(equations, key);
            entries[entry] = cached->value;
            if (cached->key == key) continue;
            if (cached->key != (key | AWAITED))
                *cached = (Product){key | AWAITED, plan_measure(plan, product, high, low, 0, INFINITY, NULL)};
            ((Awaited *)equations->awaited.bytes)[equations->awaited_count++] =
                (Awaited){key, entry, (uint32_t)cached->value};
        }
    equations->column_count += system.size, equations->entry_count = entry;
    return system;
}

/* Runs the plan on the first `chunks` and fills in what was awaited. False if halted. */
static bool measure_products(Equations *equations, Sweep *sweep, size_t chunks) {
    sweep_rows(sweep, chunks);
    if (halted(sweep)) return false;
    for (const Awaited *each = equations->awaited.bytes, *end = each + equations->awaited_count; each < end; each++) {
        ((double *)equations->entries.bytes)[each->entry] = sweep->sums[each->sum];
        *product_slot(equations, each->key) = (Product){each->key, sweep->sums[each->sum]};
    }
    return true;
}

typedef struct {
    double weights[MOST_COLUMNS]; /* of the terms as they were given, from weights[1] on */
    double intercept;             /* with those terms */
    double centred_intercept;     /* with the terms less their offsets */
    double squares;               /* of the residuals; infinite if a column is not finite */
    double doubt;                 /* how much of that may be rounding */
} Fit;

static inline double scale_of(const Node *node) {
    return node->exponent ? ldexp(1, node->exponent) : 1;
}

typedef double Four __attribute__((vector_size(32)));

/* Takes a pivot's row from the rows below it, on and above the diagonal. */
static inline void eliminate(double *square, size_t width, size_t size, size_t pivot) {
    const double *source = square + pivot * width;
    double inverse = 1 / source[pivot];
    for (size_t i = pivot + 1; i < size; i++) {
        double factor = source[i] * inverse, *row = square + i * width;
        for (size_t j = i / 4; j < width / 4; j++)
            ((Four *)row)[j] -= factor * ((const Four *)source)[j];
    }
}

/* Gaussian elimination, giving the weight 0 to a term that the earlier ones explain. The columns from `first_damped`
 * on are held back by Marquardt's `damping`. */
static void solve(const Equations *equations, const Graph *graph, System system, uint32_t first_damped, double damping,
                  Fit *fit) {
    const uint32_t *columns = columns_of(equations, system);
    const double *entry = (double *)equations->entries.bytes + system.first_entry, *sums = entry;
    size_t size = system.size, last = size - 1, width = (size + 3) / 4 * 4;
    double *square = memset(aligned(&equations->square), 0, width * size * sizeof(double));
    double rows = sums[0], offsets[MOST_COLUMNS], lengths[MOST_COLUMNS], *weights = fit->weights, check = 0;
    for (size_t i = 0; i < size; entry += size - i++) {
        memcpy(square + i * width + i, entry, (size - i) * sizeof(double));
        offsets[i] = i ? graph->nodes[columns[i]].value / scale_of(&graph->nodes[columns[i]]) : 0;
        check += entry[0];
    }
    fit->squares = INFINITY, fit->doubt = 0;
    if (!(check < INFINITY)) return;
    for (size_t i = 1; !system.intercept && i < size; i++)
        for (size_t j = i; j < size; j++)
            square[i * width + j] += offsets[i] * sums[j] + offsets[j] * sums[i] + offsets[i] * offsets[j] * rows;
    for (size_t i = 0; i < size; i++)
        lengths[i] = square[i * width + i];

    for (size_t i = 0; i < last; i++) {
        double *pivot = &square[i * width + i], noise = 64 * ROUNDING * offsets[i];
        if (i >= first_damped) *pivot += damping * lengths[i];
        if ((i || system.intercept) && *pivot > COLLINEAR * lengths[i] + noise * noise * rows)
            eliminate(square, width, size, i);
        else
            *pivot = 0;
    }
    double unit = scale_of(&graph->nodes[columns[last]]), reach = sqrt(lengths[last]), shift = 0;
    for (size_t i = last; i--;) {
        const double *row = square + i * width;
        double rest = row[last];
        for (size_t j = last; --j > i;)
            rest -= row[j] * weights[j];
        weights[i] = row[i] ? rest / row[i] : 0;
        reach += fabs(weights[i]) * sqrt(lengths[i]), shift += weights[i] * offsets[i];
    }
    fit->centred_intercept = unit * (system.intercept ? weights[0] + offsets[last] : shift);
    fit->intercept = system.intercept ? unit * (weights[0] + offsets[last] - shift) : 0;
    for (size_t i = 1; i < last; i++)
        weights[i] *= unit / scale_of(&graph->nodes[columns[i]]);
    fit->squares = fmax(square[last * width + last], 0) * unit * unit;
    fit->doubt = 4 * ROUNDING * (reach * unit) * (reach * unit);
}

static void equations_free(Equations *equations) {
    void *blocks[] = {equations->products, equations->columns.bytes, equations->entries.bytes, equations->awaited.bytes,
                      equations->square.bytes};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
}
