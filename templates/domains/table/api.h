/* What Python gives to the table evaluator, and asks of it. cffi reads this file too. */
#pragma once
#include "reader/syntax.h"
#include "engine/abi.h"

/* The first four are sums of squares. */
enum Metric { METRIC_RMSE, METRIC_MSE, METRIC_RRSE, METRIC_LOG, METRIC_MAE, METRIC_SAE, METRIC_ERROR, METRIC_F1 };

/* The columns that follow the inputs. A scale is positive, or NULL if it is 1 on every row. */
enum Response {
    TARGET,     /* for classes, a position in `labels` */
    FIT_TARGET, /* what constants are fitted to */
    FIT_SCALE,  /* multiplies a row's residual in least squares */
    LOSS_SCALE, /* multiplies a row's error in the metric, before it is squared */
    RESPONSES
};

/* The values of an input that has few, and which of them each row has. `count` is 0 for any other input. */
typedef struct {
    uint32_t count;
    const void *values;
    const uint8_t *codes;
} Levels;

typedef struct {
    const void *const
        *columns; /* the inputs, then the responses; each starts on a cache line and holds `stride` rows */
    size_t rows;
    size_t stride; /* a multiple of 64 */
    uint32_t inputs;
    size_t shuffle;       /* row i is the user's row i * shuffle % rows, so that the first rows are a fair sample */
    const Levels *levels; /* for each input */

    enum Metric metric;
    double spread;      /* the target's scaled sum of squares about its mean */
    double target_norm; /* the length of FIT_TARGET times FIT_SCALE */
    double hit;         /* a program with every error within this scores 0; negative for none */
    uint32_t classes;
    const double *labels; /* rising */

    const double *starts; /* for c[0], c[1], ...; NaN for one that has none */
    size_t start_count;

    const Word *words;
    size_t word_count;

    uint32_t threads;
    bool cases;
    bool share; /* whether equal subexpressions are computed once */
} Setup;

/* NULL when out of memory. The setup's arrays must outlive it. */
Evaluator *expression_open(const Setup *setup);

/* The calls below work on the calling thread, outside a run. */

/* False when out of memory. */
bool expression_score(Evaluator *evaluator, Batch *batch);

/* One use of c, c[i] or tune(), in the order of the text. */
typedef struct {
    double value;   /* given: where to start, or NaN; returned: the fitted value */
    bool fixed;     /* given: it keeps its value */
    bool linear;    /* returned: a c that is solved in closed form */
    uint32_t first; /* returned: the place of the first use of the same constant */
} Constant;

enum Effort {
    EFFORT_SEARCH,   /* the numbers that the search gives */
    EFFORT_CONVERGE, /* a minimum of the metric, with tune() free too */
    EFFORT_RESTART,  /* that, from the best of some guesses for the constants that have no start */
    EFFORT_GLOBAL    /* that, with many guesses */
};

/* The number of `Constant`s that the two calls below take for a text, or -1 if it cannot be read. */
int64_t expression_constants(Evaluator *evaluator, Text text);

/* Fits the constants, and writes the FITNESS and SIZE of the text with those numbers. After `seconds`, it takes
 * no more steps. False when out of memory. */
bool expression_fit(Evaluator *evaluator, Text text, enum Effort effort, double seconds, Constant *constants,
                    double *scores);

/* Writes the text's value on each of the user's rows. Unless `derivatives` is NULL, it also gets a column for each
 * constant that is free, at the place of its first use. False if the text is refused, or when out of memory. */
bool expression_values(Evaluator *evaluator, Text text, Constant *constants, double *values, double *derivatives);
