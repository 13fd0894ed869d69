/* The kernels of the operations that no text spells. */
#pragma once
#include "domains/table/graph.h"

/* An argument's value on one row of the tile. */
static inline double argument_at(const Step *step, const Tile *tile, int index, size_t row) {
    const Real *values = (const Real *)address(tile, step->in[index]);
    return values[space_of(step->in[index]) == CONSTANTS ? 0 : row];
}

#if CLASSES

INLINE Vec nearest_class(Vec value, const Setup *setup) {
    Vec position = value - value;
    for (uint32_t next = 1; next < setup->classes; next++)
        position += TRUTH(value > (Real)((setup->labels[next - 1] + setup->labels[next]) / 2));
    return position;
}

/* The position of the predicted class, or NaN. Of two classes, a value that is neither label chooses by its sign.
 * Of more, it chooses the nearest. */
static void classify(const Step *step, const Tile *tile) {
    Vec low = all(tile->setup->labels[0]);
    Vec high = all(tile->setup->labels[1]);
    if (tile->setup->classes == 2) {
        COMPUTE(UNROLL, TRUTH((a == high) | ((a > 0) & (a != low))) + (a - a))
    } else {
        COMPUTE(1, nearest_class(a, tile->setup))
    }
}

#endif
#if FITTING

enum { CENTRING_ROWS = 16 }; /* a column's offset and scale need only be about right */
/* Squares of numbers between this and its inverse can be added up. */
static const double SAFE_SIZE = BY_TYPE(0x1p16, 0x1p200);

static inline int16_t exponent_of(double size) {
    return (int16_t)(size > 0 && size < INFINITY ? larger(ilogb(size), 2 - BIAS) : 0);
}

/* What a node's values are to be multiplied by, to undo its `exponent`. */
static inline double scale_of(const Node *node) {
    return node->exponent ? ldexp(1, node->exponent) : 1;
}

static void find_centre(const Step *step, const Tile *tile, Node *node) {
    double weights = 0;
    double sum = 0;
    double largest = 0;
    for (size_t row = 0; row < tile->rows && row < CENTRING_ROWS; row++) {
        double value = argument_at(step, tile, 0, row);
        double weight = node->op == OP_CENTRE ? 1 : argument_at(step, tile, 1, row);
        if (!isfinite(value)) continue;
        weights += weight * weight;
        sum += weight * weight / CENTRING_ROWS * value;
        if (fabs(weight * value) > largest) largest = fabs(weight * value);
    }
    double mean = sum / (weights / CENTRING_ROWS);
    node->value = isfinite(mean) ? (Real)mean : 0;
    node->exponent = largest > SAFE_SIZE || largest < 1 / SAFE_SIZE ? exponent_of(largest) : 0;
    node->known = true;
}

/* A column less about its mean, and scaled if it is extreme. */
static void centre(const Step *step, const Tile *tile) {
    Node *node = &tile->graph->nodes[step->node];
    if (!tile->first && !node->known) find_centre(step, tile, node);
    Vec offset = all(node->value);
    Vec scale = all(1 / scale_of(node));
    COMPUTE(UNROLL, (a - offset) * scale)
}

/* That, times the weight b. It is 0 on a row that has no weight, or where the column's size is past c. */
static void centre_weighted(const Step *step, const Tile *tile) {
    Node *node = &tile->graph->nodes[step->node];
    if (!tile->first && !node->known) find_centre(step, tile, node);
    Vec offset = all(node->value);
    Vec scale = all(1 / scale_of(node));
    COMPUTE(UNROLL, PICK((b == 0) | (v_abs(a) > c), all(0), (a - offset) * b * scale))
}

/* The size of a, scaled to be about 1; or 0 on a row where a or b is not finite. */
static void row_weight(const Step *step, const Tile *tile) {
    Node *node = &tile->graph->nodes[step->node];
    if (!tile->first && !node->known) {
        double largest = 0;
        for (size_t row = 0; row < tile->rows && row < CENTRING_ROWS; row++) {
            double size = fabs(argument_at(step, tile, 0, row));
            if (size > largest && size < INFINITY) largest = size;
        }
        node->exponent = exponent_of(largest);
        node->known = true;
    }
    Vec scale = all(1 / scale_of(node));
    COMPUTE(1, PICK((v_abs(a) <= LARGEST) & (v_abs(b) <= LARGEST), v_abs(a) * scale, all(0)))
}

KERNEL(finite_or_zero, UNROLL, PICK(v_abs(a) <= LARGEST, a, all(0)))

#endif

static inline Kernel kernel_of(uint32_t op) {
    static const Kernel internal[OP_FINITE + 1 - FIRST_INTERNAL] = {
#if CLASSES
        [OP_CLASSIFY - FIRST_INTERNAL] = classify,
#endif
#if FITTING
        [OP_CENTRE - FIRST_INTERNAL] = centre,     [OP_CENTRE_WEIGHTED - FIRST_INTERNAL] = centre_weighted,
        [OP_WEIGHT - FIRST_INTERNAL] = row_weight, [OP_FINITE - FIRST_INTERNAL] = finite_or_zero,
#endif
    };
    return op < FIRST_INTERNAL ? OPERATIONS[op].kernel : internal[op - FIRST_INTERNAL];
}
