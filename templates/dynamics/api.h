/* What Python calls to solve a system of differential equations, and to see how the solution depends on its constants.
 *
 * A point is a row of doubles: the states, then the known inputs. A grid has `parts` points for each row of the data,
 * evenly spaced from that row's time towards the next one's. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t op, target, a, b, c; /* all but the first are registers */
} Instruction;

typedef struct {
    const Instruction *code;
    const int32_t *results; /* the register of each equation's value */
    double *registers;      /* a point, the fitted constants, other numbers, and room for what is worked out */
    int32_t length, equations, constants;
} Rates;

typedef struct {
    const double *times;
    const bool *is_start; /* for each row, whether the solution starts afresh there */
    const double *cubics; /* rows x inputs x 4: each input as a polynomial in the time since that row */
    const double *sizes;  /* of each state */
    int32_t rows, parts, states, inputs;
    double tolerance;
    int64_t most_steps;
} Timeline;

/* Fills the grid from the states at each start. Returns the steps taken, or -1 if there is no solution within them. */
int64_t integrate(const Rates *rates, const Timeline *timeline, const double *starts, double *grid);

/* Fills `slopes`, points x equations x count, with the rates' derivatives by the registers from `first` on. */
void differentiate(const Rates *rates, const Timeline *timeline, const double *grid, int32_t first, int32_t count,
                   double *slopes);

/* Solves S' = A S + F along the grid. A is points x states x states, and F is points x states x count; or, if
 * `equation` is not negative, points x count, and acts on that state alone. Fills `effects`, rows x states x count,
 * with S, which is 0 at each start. Without F, count is the number of states, and S starts as the identity. */
bool propagate(const Timeline *timeline, const double *a, const double *f, int32_t equation, int32_t count,
               double *effects);
