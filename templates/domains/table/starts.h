/* Other starting values for the constants that are not solved. Steps only go downhill, and from 1 they never reach a
 * rate of 1/700, a threshold of 340 or a frequency of 3; so values are also drawn to suit the column nearby. */
#pragma once
#include "domains/table/descent.h"

enum Guess {
    GUESS_SLOPE,  /* about 1 over the column's spread */
    GUESS_WIDTH,  /* about that spread */
    GUESS_LEVEL,  /* one of its values */
    GUESS_TARGET, /* one of the target's values */
    GUESS_SMALL,  /* a number such as an exponent */
    GUESSES
};

static const double LIKELY_GUESS_CHANCE = 0.7; /* of the kind that the operation beside the constant suggests */
static const double POSITIVE_CHANCE = 0.7;
static const double NEARBY_LEVEL_CHANCE = 0.3; /* of moving a level rather than drawing a new one */
static const double FREQUENCY_CHANCE = 0.15;
static const double FAR_LEVEL_CHANCE = 0.25;
static const double DEGREE_CHANCE = 0.7; /* of going by x**2 in c*x**2, and not by x */
static const double LEAST_SIZE = 0.1;    /* of a slope times the spread */
static const double MOST_SIZE = 30;
static const double LEAST_MOVE = 1e-3; /* of a level, as a share of the spread */
static const double LARGEST_SMALL = 4;
enum { SPREAD_ROWS = 8, LEVEL_ROWS = 1024 };

/* The number in a**2 or a**-2, or 1 for any other node. */
static float written_exponent(const Syntax *nodes, const Syntax *node) {
    if (node->op != OP_POW) return 1;
    const Syntax *exponent = &nodes[node->args[1]];
    bool negative = exponent->op == OP_NEG;
    if (negative) exponent = &nodes[exponent->args[0]];
    if (exponent->op > OP_INTEGER || !exponent->number) return 1;
    return (float)(negative ? -exponent->number : exponent->number);
}

/* The power of the column's unit that a node's values have, as far as that is plain to see. */
static float degree_of(const Model *model, const Syntax *node) {
    if (!node->arity) return node->op == OP_VARIABLE;
    float left = model->parts[node->args[0]].degree;
    float right = node->arity > 1 ? model->parts[node->args[1]].degree : 0;
    if (node->op == OP_MUL) return left + right;
    if (node->op == OP_DIV) return left - right;
    if (node->op == OP_POW) return left * written_exponent(model->tree->nodes, node);
    return fabsf(left) >= fabsf(right) ? left : right;
}

/* Notes for each constant the nearest operation above it that involves a column, that column, and the degree of the
 * operand that has it. */
static void find_surroundings(Model *model) {
    const Syntax *nodes = model->tree->nodes;
    Part *parts = model->parts;
    for (uint32_t i = 0; i < model->tree->count; i++) {
        parts[i].column = nodes[i].op == OP_VARIABLE ? nodes[i].index : -1;
        parts[i].above = nodes[i].op;
        parts[i].degree = degree_of(model, &nodes[i]);
        for (int k = 0; k < nodes[i].arity && parts[i].column < 0; k++)
            parts[i].column = parts[nodes[i].args[k]].column;
    }
    for (uint32_t i = model->tree->count; i--;) {
        float degree = parts[i].degree / written_exponent(nodes, &nodes[i]);
        if (parts[i].above == OP_DIV && nodes[i].arity == 2 && parts[nodes[i].args[1]].column >= 0) degree = -degree;
        for (int k = 0; k < nodes[i].arity; k++) {
            Part *below = &parts[nodes[i].args[k]];
            if (below->column >= 0) continue;
            below->column = parts[i].column;
            below->above = parts[i].above;
            below->degree = degree;
        }
    }
}

static enum Guess likely_guess(uint32_t op) {
    switch (op) {
    case OP_MUL:
        return GUESS_SLOPE;
    case OP_DIV:
    case OP_PDIV:
        return GUESS_WIDTH;
    case OP_POW:
        return GUESS_SMALL;
    case OP_IF:
        return GUESS_TARGET;
    }
    return GUESS_LEVEL;
}

static __attribute__((noinline)) double raised(double size, double exponent) {
    return exponent == 1 ? size : v_exp(v_log(all(fabs(size))) * (Real)exponent)[0];
}

/* Evenly spread in its logarithm. */
static double random_size(Rng *rng, double least, double most) {
    return least * raised(most / least, random_unit(rng));
}

/* A slope times the spread. A frequency must be nearly right, so some are drawn evenly, up to what the rows can show.
 */
static double random_steepness(Rng *rng, const Setup *setup) {
    if (!random_chance(rng, FREQUENCY_CHANCE)) return random_size(rng, LEAST_SIZE, MOST_SIZE);
    return LEAST_SIZE + random_unit(rng) * fmin((double)setup->rows, LEVEL_ROWS);
}

/* The mean gap between the first rows, which are far apart in the user's table. */
static double spread_of(const Real *values, size_t rows) {
    double gaps = 0;
    for (size_t i = 0; i < SPREAD_ROWS; i++)
        gaps += fabs((double)values[(i + 1) % rows] - values[i % rows]);
    return gaps ? gaps / SPREAD_ROWS : 1;
}

static double guess_for(const Model *model, const Unknown *unknown, const Setup *setup, Rng *rng) {
    const Part *part = &model->parts[unknown->leaf];
    enum Guess guess = likely_guess(part->above);
    if (!random_chance(rng, LIKELY_GUESS_CHANCE)) guess = (enum Guess)random_below(rng, GUESSES);
    size_t column = guess == GUESS_TARGET || part->column < 0 ? setup->inputs + TARGET : (size_t)part->column;
    const Real *values = setup->columns[column];
    double degree = column < setup->inputs && random_chance(rng, DEGREE_CHANCE) ? part->degree : 1;
    double spread = raised(spread_of(values, setup->rows), degree);
    double sign = random_chance(rng, POSITIVE_CHANCE) ? 1 : -1;
    if (guess == GUESS_SLOPE) return sign * random_steepness(rng, setup) / spread;
    if (guess == GUESS_WIDTH) return sign * spread / random_steepness(rng, setup);
    if (guess == GUESS_SMALL) return sign * LARGEST_SMALL * random_unit(rng);
    double move = spread * (2 * random_unit(rng) - 1);
    if (random_chance(rng, NEARBY_LEVEL_CHANCE)) return unknown->value + move * random_size(rng, LEAST_MOVE, 1);
    /* Just off a row's value, so that 1/(x - c) is finite; or far off, so that log(x - c) can be. */
    double level = values[random_below(rng, setup->rows < LEVEL_ROWS ? (uint32_t)setup->rows : LEVEL_ROWS)];
    bool far = random_chance(rng, FAR_LEVEL_CHANCE);
    level = raised(level, degree) + move * (far ? random_size(rng, 1, MOST_SIZE) : LEAST_MOVE / 2);
    return part->above == OP_ADD ? -sign * level : level;
}

static inline bool needs_guess(const Unknown *unknown) {
    return !unknown->solved && !unknown->has_start;
}

static uint32_t count_guessed(const Model *model) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < model->count; k++)
        count += needs_guess(&model->unknowns[k]);
    return count;
}

/* Gives new values to all the constants that need a guess, a third of the time. Otherwise it is to one, or to two that
 * are written side by side, as are the place and the width of a peak. */
static void guess_again(Model *model, const Setup *setup, Rng *rng) {
    uint32_t count = count_guessed(model);
    uint32_t first = random_below(rng, count + count / 2 + 1);
    uint32_t last = count > 2 ? first + random_below(rng, 2) : first;
    uint32_t place = 0;
    for (Unknown *unknown = model->unknowns; unknown < model->unknowns + model->count; unknown++) {
        if (!needs_guess(unknown)) continue;
        if (place == first || place == last || first >= count) unknown->value = guess_for(model, unknown, setup, rng);
        place++;
    }
}

/* Looks at some other starts without taking steps, and leaves the best of them. */
static void screen(const Fitter *fitter, uint32_t count, Rng *rng) {
    Model *model = fitter->model;
    double start[MOST_UNKNOWNS];
    double best[MOST_UNKNOWNS];
    LinearProblem problem;
    Solved solved;
    double least = INFINITY;
    save_values(model, start);
    for (uint32_t i = 0; i < count; i++) {
        restore_values(model, start);
        guess_again(model, fitter->sweep->setup, rng);
        double squares = fit_linear(fitter, &problem, &solved);
        if (i && !(squares < least)) continue;
        least = squares;
        save_values(model, best);
    }
    restore_values(model, best);
}

/* Descends from the present values, and then from `restarts` changes to the best so far. Leaves the best, and returns
 * its sum of squares. */
static double hop(Fitter fitter, Descent descent, uint32_t restarts, Rng *rng) {
    enum { FIRST_SCREENING = 8, LATER_SCREENING = 2 };
    Model *model = fitter.model;
    double best[MOST_UNKNOWNS];
    double least = descend(fitter, descent);
    for (uint32_t i = 0; i < restarts && !halted(fitter.sweep) && !is_late(fitter.sweep); i++) {
        save_values(model, best);
        screen(&fitter, i ? LATER_SCREENING : FIRST_SCREENING, rng);
        double squares = descend(fitter, descent);
        if (squares < least * (1 - sqrt(EPSILON))) /* by more than rounding */
            least = squares;
        else
            restore_values(model, best);
    }
    return least;
}

/* A long series of restarts can be stuck among the wrong minima, so it is broken into ones that begin afresh. */
static void try_starts(Fitter fitter, Descent descent, uint32_t restarts) {
    enum { LONGEST_SERIES = 250 };
    Model *model = fitter.model;
    Rng rng = random_stream(0, 0, 0, 0);
    double start[MOST_UNKNOWNS];
    double best[MOST_UNKNOWNS];
    double least = INFINITY;
    fitter = on_sample(fitter, descent.sample);
    find_surroundings(model);
    save_values(model, start);
    for (uint32_t done = 0; done < restarts; done += LONGEST_SERIES) {
        restore_values(model, start);
        double squares =
            hop(fitter, descent, restarts - done < LONGEST_SERIES ? restarts - done : LONGEST_SERIES, &rng);
        if (done && !(squares < least)) continue;
        least = squares;
        save_values(model, best);
    }
    restore_values(model, best);
}
