/* What Python gives to the expression evaluator, and asks of it. cffi reads this file too. */
#pragma once
#include "reader/syntax.h"
#include "engine/abi.h"

enum Metric { METRIC_RMSE, METRIC_MSE, METRIC_RRSE, METRIC_MAE, METRIC_SAE, METRIC_ERROR, METRIC_F1 };

/* The values of an input that has few, and which of them each row has. `count` is 0 for any other input. */
typedef struct {
    uint32_t count;
    const void *values;
    const uint8_t *codes;
} Levels;

typedef struct {
    /* Column after column: the inputs, the target, and for classes the number that constants are fitted to.
     * Columns start on cache lines and are padded to whole multiples of 64 rows. */
    const void *table;
    size_t rows, stride;
    uint32_t inputs;
    size_t shuffle;       /* row i is the user's row i * shuffle % rows, so that the first rows are a fair sample */
    const Levels *levels; /* for each input */

    enum Metric metric;
    double spread; /* the target's sum of squares about its mean */
    double hit;    /* a program with every error within this scores 0; negative for none */
    uint32_t classes;
    const double *labels; /* rising; the target holds positions in them */

    const Word *words;
    size_t word_count;

    uint32_t threads;
    bool cases;
    bool share; /* whether equal subexpressions are computed once */
} Setup;

/* NULL when out of memory. The setup's arrays must outlive it. */
Evaluator *expression_open(const Setup *setup);

/* Scores a batch on the calling thread. False when out of memory. */
bool expression_score(Evaluator *evaluator, Batch *batch);

/* The last two move the tuned constants too. */
enum Fitting { AS_SEARCHED, BRIEFLY, THOROUGHLY };

/* Writes the value of each constant to be fitted and each tune(), in the order of the text, and whether it is linear.
 * False if there is no finite fit. */
bool expression_fit(Evaluator *evaluator, Text text, enum Fitting how, double *values, bool *linear);
