/* A step of a plan, and the loops that do one step on one tile of rows. */
#pragma once
#include "domains/table/api.h"
#include "domains/table/elementary.h"

/* Cheap loops do a stride of four vectors at a time. A constant is stored as one stride. */
enum { UNROLL = 4, STRIDE = UNROLL * LANES };

/* Where values are: a number of bytes from the start of a space, with the space in the two low bits. */
typedef size_t Place;
enum Space { CONSTANTS, SCRATCH, TABLE, MEMORY, SPACES };

typedef struct Graph Graph;

typedef struct {
    uintptr_t starts[SPACES];
    size_t first, rows; /* rows past the end of the table are not counted */
    size_t vectors;     /* whole strides */
    double *sums;
    Graph *graph;
    const Setup *setup;
} Tile;

typedef struct Step Step;
typedef void (*Kernel)(const Step *step, const Tile *tile);

/* Computes a node's values, or else is a measure, which adds to two sums. */
struct Step {
    Kernel kernel;
    Place in[MOST_ARGUMENTS];
    union {
        Place out;
        double *cases; /* where a measure of cases writes */
    };
    uint32_t args[MOST_ARGUMENTS];
    uint32_t node; /* 0 for a measure */
    uint32_t sum;
};

INLINE Vec *address(const Tile *tile, Place place) {
    return (Vec *)(tile->starts[place & 3] + (place & ~(Place)3));
}

/* Runs the statement for each vector `i`, the `k`th of its stride, with the arguments as a, b, c and d. */
#define FOR_VECTORS(width, count, statement)                                                                           \
    for (size_t start = 0; start < (count); start += (width)) {                                                        \
        _Pragma("GCC unroll 4") for (size_t k = 0; k < (width); k++) {                                                 \
            __attribute__((unused)) size_t i = start + k;                                                              \
            __attribute__((unused)) Vec a = as[k], b = bs[k], c = cs[k], d = ds[k];                                    \
            statement;                                                                                                 \
        }                                                                                                              \
        as += a_moves * (width), bs += b_moves * (width), cs += c_moves * (width), ds += d_moves * (width);            \
    }

#define ARGUMENT(name, index)                                                                                          \
    const Vec *name##s = address(tile, step->in[index]);                                                               \
    size_t name##_moves = (step->in[index] & 3) != CONSTANTS;

#define ARGUMENTS ARGUMENT(a, 0) ARGUMENT(b, 1) ARGUMENT(c, 2) ARGUMENT(d, 3)

#define KERNEL(name, width, expression)                                                                                \
    static void name(const Step *step, const Tile *tile) {                                                             \
        ARGUMENTS                                                                                                      \
        Vec *out = address(tile, step->out);                                                                           \
        size_t vectors = tile->vectors;                                                                                \
        FOR_VECTORS(width, vectors, out[i] = expression)                                                               \
    }

INLINE Bits lanes_below(size_t end, size_t first) {
    static const Real numbers[16] __attribute__((aligned(64))) = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (Bits)(*(const Vec *)numbers + (Real)(int)first < (Real)(int)end);
}

/* `next` is the new value of `sum`. The order of additions is fixed, and the padding is left out. */
#define SUM(next)                                                                                                      \
    ({                                                                                                                 \
        ARGUMENTS                                                                                                      \
        Vec parts[UNROLL] = {0}, sum;                                                                                  \
        size_t rest = tile->rows % STRIDE, whole = (tile->rows - rest) / LANES;                                        \
        FOR_VECTORS(UNROLL, whole, (sum = parts[k], parts[k] = next))                                                  \
        FOR_VECTORS(UNROLL, rest > 0, (sum = parts[k], parts[k] = PICK(lanes_below(rest, k * LANES), next, sum)))      \
        total((parts[0] + parts[1]) + (parts[2] + parts[3]));                                                          \
    })

/* Two arithmetic operations in one pass: FUSED[outer][inner] is (a inner b) outer c, and the last two rows are
 * c - (a inner b) and c / (a inner b). */
#define FUSE(name, outer)                                                                                              \
    KERNEL(name##_add, UNROLL, outer((a + b)))                                                                         \
    KERNEL(name##_sub, UNROLL, outer((a - b)))                                                                         \
    KERNEL(name##_mul, UNROLL, outer((a * b)))                                                                         \
    KERNEL(name##_div, UNROLL, outer((a / b)))
#define PLUS_C(inner) inner + c
#define MINUS_C(inner) inner - c
#define TIMES_C(inner) inner *c
#define OVER_C(inner) inner / c
#define C_MINUS(inner) c - inner
#define C_OVER(inner) c / inner
FUSE(plus, PLUS_C)
FUSE(minus, MINUS_C)
FUSE(times, TIMES_C) FUSE(over, OVER_C) FUSE(from, C_MINUS) FUSE(into, C_OVER)
#define ROW(name) {name##_add, name##_sub, name##_mul, name##_div}
    static const Kernel FUSED[6][4] = {ROW(plus), ROW(minus), ROW(times), ROW(over), ROW(from), ROW(into)};

/* How the type of a result follows from those of the arguments. */
enum Typing { TO_REAL, TO_TRUTH, WIDEST, BRANCHES, SIGNED, NUMERIC, BITWISE };

typedef struct {
    Kernel kernel; /* NULL for an operator that the grammar lacks */
    enum Typing typing;
    bool costly; /* slower than reading a column from memory */
} Primitive;
