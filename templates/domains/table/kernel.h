/* A step of a tape, and the loops that do one step on one tile of rows. */
#pragma once
#include "domains/table/api.h"
#include "domains/table/elementary.h"

/* Cheap loops do a stride of four vectors at a time. A constant is stored as one stride. */
enum { UNROLL = 4, STRIDE = UNROLL * LANES };

/* A sum is kept as SUM_LANES partial sums, a stride of the widest vectors. A narrower machine takes several strides to
 * fill them, so the order of additions is the same everywhere. */
enum { WIDEST_BYTES = 64, SUM_STRIDES = WIDEST_BYTES / VECTOR_BYTES, SUM_LANES = SUM_STRIDES * STRIDE };

/* Where values are: a number of bytes from the start of a space, with the space in the two low bits. */
typedef size_t Place;
enum Space { CONSTANTS, SCRATCH, TABLE, CACHED, SPACES };

INLINE enum Space space_of(Place place) {
    return (enum Space)(place % SPACES);
}

typedef struct Graph Graph;

typedef struct {
    uintptr_t starts[SPACES];
    size_t first;
    size_t rows;    /* without the padding */
    size_t vectors; /* whole strides */
    double *sums;
    Graph *graph;
    const Setup *setup;
} Tile;

typedef struct Step Step;
typedef void (*Kernel)(const Step *step, const Tile *tile);

/* Computes a node's values; or else is a measure, which adds to two sums or writes a number for each row. */
struct Step {
    Kernel kernel;
    Place in[MOST_ARGUMENTS];
    union {
        Place out;
        double *by_row;
    };
    uint32_t args[MOST_ARGUMENTS];
    uint32_t node; /* 0 for a measure */
    uint32_t sum;
};

INLINE Vec *address(const Tile *tile, Place place) {
    return (Vec *)(tile->starts[space_of(place)] + (place - space_of(place)));
}

/* Declares `as`, which points at the first argument, and `a_moves`, which is 0 if that is a constant. */
#define ARGUMENT(name, index)                                                                                          \
    const Vec *name##s = address(tile, step->in[index]);                                                               \
    size_t name##_moves = space_of(step->in[index]) != CONSTANTS;

#define ARGUMENTS ARGUMENT(a, 0) ARGUMENT(b, 1) ARGUMENT(c, 2) ARGUMENT(d, 3)

/* Runs the statement on the next `width` vectors of the arguments, with the `k`th of each as a, b, c and d. */
#define NEXT_VECTORS(width, statement)                                                                                 \
    _Pragma("GCC unroll 4") for (size_t k = 0; k < (width); k++) {                                                     \
        __attribute__((unused)) Vec a = as[k], b = bs[k], c = cs[k], d = ds[k];                                        \
        statement;                                                                                                     \
    }                                                                                                                  \
    as += a_moves * (width);                                                                                           \
    bs += b_moves * (width);                                                                                           \
    cs += c_moves * (width);                                                                                           \
    ds += d_moves * (width);

/* Sets the step's result to an expression of a, b, c and d. */
#define COMPUTE(width, expression)                                                                                     \
    ARGUMENTS                                                                                                          \
    Vec *out = address(tile, step->out);                                                                               \
    for (Vec *end = out + tile->vectors; out < end; out += (width)) {                                                  \
        NEXT_VECTORS(width, out[k] = expression)                                                                       \
    }

#define KERNEL(name, width, expression)                                                                                \
    static void name(const Step *step, const Tile *tile) {                                                             \
        COMPUTE(width, expression)                                                                                     \
    }

/* The lanes of a vector that come before row `end`, if its first is row `first`. */
INLINE Bits lanes_below(size_t end, size_t first) {
    static _Alignas(WIDEST_BYTES) const Real numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (Bits)(*(const Vec *)numbers + (Real)(int)first < (Real)(int)end);
}

INLINE double add_up(const Vec *parts) {
    double halves[2] = {0, 0};
#pragma GCC unroll 4
    for (int i = 0; i < SUM_STRIDES; i++) {
        Vec first_pair = parts[i] + parts[SUM_STRIDES + i];
        Vec second_pair = parts[2 * SUM_STRIDES + i] + parts[3 * SUM_STRIDES + i];
        Vec sum = first_pair + second_pair;
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            halves[lane % 2] += sum[lane];
    }
    return halves[0] + halves[1];
}

#define FOR_STRIDES(stride) _Pragma("GCC unroll 4") for (size_t stride = 0; stride < SUM_STRIDES; stride++)

/* The sum over the tile's rows of an expression of a, b, c and d. */
#define SUM(expression)                                                                                                \
    ({                                                                                                                 \
        ARGUMENTS                                                                                                      \
        Vec parts[SUM_STRIDES * UNROLL] = {0};                                                                         \
        for (size_t left = tile->rows / SUM_LANES; left; left--) {                                                     \
            FOR_STRIDES(stride) {                                                                                      \
                NEXT_VECTORS(UNROLL, parts[stride * UNROLL + k] += expression)                                         \
            }                                                                                                          \
        }                                                                                                              \
        size_t rest = tile->rows % SUM_LANES;                                                                          \
        FOR_STRIDES(stride) {                                                                                          \
            if (stride * STRIDE >= rest) continue;                                                                     \
            NEXT_VECTORS(UNROLL, parts[stride * UNROLL + k] +=                                                         \
                                 blend(lanes_below(rest, stride * STRIDE + k * LANES), expression, all(0)))            \
        }                                                                                                              \
        add_up(parts);                                                                                                 \
    })

/* Two arithmetic operations in one pass. FUSED[outer][inner] is (a inner b) outer c, for + - * and /; its last two rows
 * are c - (a inner b) and c / (a inner b). */
#define FUSE(name, before, after)                                                                                      \
    KERNEL(name##_add, UNROLL, before(a + b) after)                                                                    \
    KERNEL(name##_sub, UNROLL, before(a - b) after)                                                                    \
    KERNEL(name##_mul, UNROLL, before(a *b) after)                                                                     \
    KERNEL(name##_div, UNROLL, before(a / b) after)
#define FUSED_ROW(name) {name##_add, name##_sub, name##_mul, name##_div}

/* clang-format off */
FUSE(plus, , + c)
FUSE(minus, , - c)
FUSE(times, , * c)
FUSE(over, , / c)
FUSE(from, c -, )
FUSE(into, c /, )

enum { ARITHMETIC_OPS = 4 };
/* clang-format on */
static const Kernel FUSED[][ARITHMETIC_OPS] = {
    FUSED_ROW(plus), FUSED_ROW(minus), FUSED_ROW(times), FUSED_ROW(over), FUSED_ROW(from), FUSED_ROW(into),
};

/* The types of values, as in sgec/expressions/kinds.py. */
enum Kind { KIND_TRUTH, KIND_WHOLE, KIND_REAL, KIND_REFUSED };

/* A row of the table in sgec/expressions/primitives.py. */
typedef struct {
    Kernel kernel;                   /* NULL for an operator that the grammar lacks */
    uint8_t kinds[2][KIND_REAL + 1]; /* the result's, for numpy's numbers and for Python's, by the widest argument */
    bool costly;                     /* slower than reading a column from memory */
    bool lazy;                       /* only the first argument is sure to be needed */
    bool has_condition;              /* the first argument only chooses between the others */
    uint16_t on_truths;              /* what numpy runs instead where the result is a truth value, or 0 */
    uint16_t inverse;                /* or 0 */
} Operation;
