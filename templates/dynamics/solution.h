/* The Runge-Kutta pair of Dormand and Prince, with a step that adapts, and that lands on each row of the data. */
#pragma once
#include "dynamics/api.h"
#include <math.h>
#include <string.h>

enum { STAGES = 7, CUBIC = 4 };

static const double STAGE_TIMES[STAGES] = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
static const double STAGE_WEIGHTS[STAGES][STAGES] = {
    {0},
    {1. / 5},
    {3. / 40, 9. / 40},
    {44. / 45, -56. / 15, 32. / 9},
    {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
    {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
};
static const double ERROR_WEIGHTS[STAGES] = {71. / 57600,      0,         -71. / 16695, 71. / 1920,
                                             -17253. / 339200, 22. / 525, -1. / 40};

static const double SAFETY = 0.9, MOST_GROWTH = 5, MOST_SHRINKING = 0.2; /* of a step */
static const double SMALLEST_STEP = 1e-12;                               /* of the time between two rows */
static const double SMALL_STATE = 1e-3, RUNAWAY = 1e6;                   /* of a state's size */

static inline void put_inputs(const Timeline *timeline, int32_t row, double elapsed, double *point) {
    for (int32_t input = 0; input < timeline->inputs; input++) {
        const double *cubic = timeline->cubics + ((size_t)row * timeline->inputs + input) * CUBIC;
        point[timeline->states + input] = cubic[0] + elapsed * (cubic[1] + elapsed * (cubic[2] + elapsed * cubic[3]));
    }
}

/* The states are in the registers already. */
static inline void find_rates(const Rates *rates, const Timeline *timeline, int32_t row, double elapsed, double *out) {
    put_inputs(timeline, row, elapsed, rates->registers);
    run(rates);
    for (int32_t i = 0; i < timeline->states; i++)
        out[i] = rates->registers[rates->results[i]];
}

/* Given the first stage, fills the others, and leaves the new states in the registers. Returns the estimated error as
 * a share of what is allowed. */
static double try_step(const Rates *rates, const Timeline *timeline, int32_t row, double elapsed, double step,
                       const double *now, double *stages) {
    const int32_t states = timeline->states;
    for (int stage = 1; stage < STAGES; stage++) {
        for (int32_t i = 0; i < states; i++) {
            double slope = 0;
            for (int earlier = 0; earlier < stage; earlier++)
                slope += STAGE_WEIGHTS[stage][earlier] * stages[earlier * states + i];
            rates->registers[i] = now[i] + step * slope;
        }
        find_rates(rates, timeline, row, elapsed + STAGE_TIMES[stage] * step, stages + stage * states);
    }
    double worst = 0;
    for (int32_t i = 0; i < states; i++) {
        double error = 0;
        for (int stage = 0; stage < STAGES; stage++)
            error += ERROR_WEIGHTS[stage] * stages[stage * states + i];
        error = fabs(step * error) / (timeline->tolerance * (fabs(now[i]) + SMALL_STATE * timeline->sizes[i]));
        if (isnan(error) || !(fabs(rates->registers[i]) < RUNAWAY * timeline->sizes[i])) return INFINITY;
        if (error > worst) worst = error;
    }
    return worst;
}

/* Hermite's cubic through the two ends of a step, at the share `s` of it. */
static inline double between(double s, double step, double from, double to, double from_rate, double to_rate) {
    const double rise = to - from;
    return from + s * rise + s * (1 - s) * ((1 - s) * (step * from_rate - rise) - s * (step * to_rate - rise));
}

int64_t integrate(const Rates *rates, const Timeline *timeline, const double *starts, double *grid) {
    const int32_t states = timeline->states, parts = timeline->parts, width = states + timeline->inputs;
    const size_t bytes = (size_t)states * sizeof(double);
    double now[states], stages[STAGES * states];
    const double *last_stage = stages + (STAGES - 1) * states;
    double wanted = INFINITY; /* the next step */
    int64_t steps = 0;
    memcpy(now, starts, bytes);
    for (int32_t row = 0; row < timeline->rows; row++) {
        if (timeline->is_start[row]) {
            memcpy(now, starts, bytes);
            starts += states;
        }
        const bool is_last = row + 1 == timeline->rows || timeline->is_start[row + 1];
        const double span = is_last ? 0 : timeline->times[row + 1] - timeline->times[row];
        double *points = grid + (size_t)row * parts * width;
        for (int32_t part = 0; part < parts; part++) {
            memcpy(points + part * width, now, bytes);
            put_inputs(timeline, row, span * part / parts, points + part * width);
        }
        memcpy(rates->registers, now, bytes);
        find_rates(rates, timeline, row, 0, stages); /* afresh, as an input may jump here */
        int32_t part = 1;
        for (double elapsed = 0; elapsed < span;) {
            if (++steps > timeline->most_steps || wanted < SMALLEST_STEP * span) return -1;
            const double left = ceil((span - elapsed) / wanted); /* steps of one size up to the next row */
            const double step = left > 1 ? (span - elapsed) / left : span - elapsed;
            const double error = try_step(rates, timeline, row, elapsed, step, now, stages);
            wanted = step * fmin(MOST_GROWTH, fmax(MOST_SHRINKING, SAFETY / sqrt(sqrt(error))));
            if (error > 1) continue;
            for (; part < parts && span * part / parts <= elapsed + step; part++)
                for (int32_t i = 0; i < states; i++)
                    points[part * width + i] = between((span * part / parts - elapsed) / step, step, now[i],
                                                       rates->registers[i], stages[i], last_stage[i]);
            elapsed = left > 1 ? elapsed + step : span;
            memcpy(now, rates->registers, bytes);
            memcpy(stages, last_stage, bytes);
        }
    }
    return steps;
}
