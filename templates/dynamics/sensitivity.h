/* How a solution moves when its constants or its start do. It only steers a fit, so second order is accurate enough. */
#pragma once
#include "dynamics/api.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NUDGE = 1e-6; /* of a value, for a difference quotient */

void differentiate(const Rates *rates, const Timeline *timeline, const double *grid, int32_t first, int32_t count,
                   double *slopes) {
    const int32_t width = timeline->states + timeline->inputs, equations = rates->equations;
    double *registers = rates->registers;
    double values[equations];
    for (size_t point = 0; point < (size_t)timeline->rows * timeline->parts; point++) {
        memcpy(registers, grid + point * width, (size_t)width * sizeof(double));
        run(rates);
        for (int32_t i = 0; i < equations; i++)
            values[i] = registers[rates->results[i]];
        for (int32_t k = 0; k < count; k++) {
            const double kept = registers[first + k];
            const double size = fabs(kept) + (first + k < timeline->states ? NUDGE * timeline->sizes[first + k] : 0);
            const double nudge = NUDGE * (size > 0 ? size : 1);
            registers[first + k] = kept + nudge;
            run(rates);
            for (int32_t i = 0; i < equations; i++)
                slopes[(point * equations + i) * count + k] = (registers[rates->results[i]] - values[i]) / nudge;
            registers[first + k] = kept;
        }
    }
}

/* to += factor * from */
static inline void add_multiple(double *restrict to, double factor, const double *restrict from, int32_t count) {
    for (int32_t k = 0; k < count; k++)
        to[k] += factor * from[k];
}

static inline void swap_rows(double *one, double *other, int32_t count) {
    for (int32_t k = 0; k < count; k++) {
        const double kept = one[k];
        one[k] = other[k];
        other[k] = kept;
    }
}

/* Gauss-Jordan elimination with pivoting. The solution replaces `right`, size x count. */
static void solve_linear(double *matrix, int32_t size, double *right, int32_t count) {
    for (int32_t i = 0; i < size; i++) {
        int32_t pivot = i;
        for (int32_t j = i + 1; j < size; j++)
            if (fabs(matrix[j * size + i]) > fabs(matrix[pivot * size + i])) pivot = j;
        swap_rows(matrix + i * size, matrix + pivot * size, pivot == i ? 0 : size);
        swap_rows(right + i * count, right + pivot * count, pivot == i ? 0 : count);
        const double inverse = 1 / matrix[i * size + i];
        for (int32_t j = 0; j < size; j++)
            matrix[i * size + j] *= inverse;
        for (int32_t k = 0; k < count; k++)
            right[i * count + k] *= inverse;
        for (int32_t j = 0; j < size; j++) {
            if (j == i) continue;
            const double factor = -matrix[j * size + i];
            add_multiple(matrix + j * size, factor, matrix + i * size, size);
            add_multiple(right + j * count, factor, right + i * count, count);
        }
    }
}

/* The trapezoid rule, which stays stable where the system is stiff: (1 - hA'/2) S' = (1 + hA/2) S + h(F + F')/2. */
bool propagate(const Timeline *timeline, const double *a, const double *f, int32_t equation, int32_t count,
               double *effects) {
    const int32_t states = timeline->states, parts = timeline->parts;
    const size_t cells = (size_t)states * count, square = (size_t)states * states;
    const int32_t forced = equation < 0 ? (int32_t)cells : count; /* the length of F at one point */
    double *right = malloc((cells + square) * sizeof(double));
    if (!right) return false;
    double *matrix = right + cells;
    for (int32_t row = 0; row < timeline->rows; row++) {
        double *now = effects + row * cells;
        if (timeline->is_start[row]) {
            memset(now, 0, cells * sizeof(double));
            for (int32_t i = 0; !f && i < states; i++)
                now[i * count + i] = 1;
            continue;
        }
        memcpy(now, now - cells, cells * sizeof(double));
        const double half = (timeline->times[row] - timeline->times[row - 1]) / parts / 2;
        for (size_t point = (size_t)(row - 1) * parts; point < (size_t)row * parts; point++) {
            memcpy(right, now, cells * sizeof(double));
            for (int32_t i = 0; i < states; i++)
                for (int32_t j = 0; j < states; j++) {
                    add_multiple(right + i * count, half * a[point * square + i * states + j], now + j * count, count);
                    matrix[i * states + j] = (i == j) - half * a[(point + 1) * square + i * states + j];
                }
            for (size_t end = point; f && end <= point + 1; end++)
                add_multiple(right + (equation < 0 ? 0 : equation * count), half, f + end * forced, forced);
            solve_linear(matrix, states, right, count);
            memcpy(now, right, cells * sizeof(double));
        }
    }
    free(right);
    return true;
}
