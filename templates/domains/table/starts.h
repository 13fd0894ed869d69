/* Other starting values for constants that are not linear. Steps only go downhill, and from 1 they never reach a
 * rate of 1/700, a threshold of 340 or a frequency of 3; so values are also drawn to suit the column nearby. */
#pragma once
#include "domains/table/unknowns.h"

enum Guess { SLOPE, WIDTH_OF, LEVEL, TARGET_LEVEL, PLAIN, GUESSES };

/* Notes for each constant the nearest operation above it that involves a column, and that column. */
static void find_surroundings(Model *model) {
    const Syntax *nodes = model->tree->nodes;
    Part *parts = model->parts;
    for (uint32_t i = 0; i < model->tree->count; i++) {
        parts[i].input = nodes[i].op == OP_VARIABLE ? nodes[i].index : -1, parts[i].above = nodes[i].op;
        for (int k = 0; k < nodes[i].arity && parts[i].input < 0; k++)
            parts[i].input = parts[nodes[i].args[k]].input;
    }
    for (uint32_t i = model->tree->count; i--;) {
        for (int k = 0; k < nodes[i].arity; k++) {
            Part *below = &parts[nodes[i].args[k]];
            if (below->input < 0) below->input = parts[i].input, below->above = parts[i].above;
        }
        if (parts[i].unknown < 0) continue;
        Unknown *unknown = &model->unknowns[parts[i].unknown];
        unknown->input = parts[i].input, unknown->above = parts[i].above;
    }
}

static enum Guess likely_guess(uint32_t op) {
    if (op == OP_MUL) return SLOPE;
    if (op == OP_DIV || op == OP_PDIV) return WIDTH_OF;
    return op == OP_POW ? PLAIN : op == OP_IF ? TARGET_LEVEL : LEVEL;
}

/* Draws a new value, or else moves the present one by an amount of any size. */
static double guess_for(const Unknown *unknown, const Setup *setup, Rng *rng) {
    enum Guess guess = random_chance(rng, 0.7) ? likely_guess(unknown->above) : (enum Guess)random_below(rng, GUESSES);
    size_t column = guess == TARGET_LEVEL || unknown->input < 0 ? setup->inputs : (size_t)unknown->input;
    const Real *values = (const Real *)setup->table + column * setup->stride;
    uint32_t rows = setup->rows < 1024 ? (uint32_t)setup->rows : 1024;
    double gap = 0, sign = random_chance(rng, 0.7) ? 1 : -1, size = sign * 0.1 * pow(300, random_unit(rng));
    for (uint32_t i = 1; i < 9; i++)
        gap += fabs((double)values[i % rows] - values[i - 1 < rows ? i - 1 : 0]) / 8;
    if (!gap) gap = 1;
    if (guess == SLOPE) return size / gap;
    if (guess == WIDTH_OF) return gap / size;
    if (guess == PLAIN) return sign * 4 * random_unit(rng);
    if (random_chance(rng, 0.3)) return unknown->value + gap * (2 * random_unit(rng) - 1) * pow(1e-3, random_unit(rng));
    double level = (double)values[random_below(rng, rows)] + gap * 1e-3 * (random_unit(rng) - 0.5);
    return unknown->above == OP_ADD ? -sign * level : level;
}

/* How many constants are not linear and have no start of their own. */
static uint32_t count_unplaced(const Model *model) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < model->count; k++)
        count += !model->unknowns[k].linear && !model->unknowns[k].tuned;
    return count;
}

/* Gives new values to one of those, or to all. */
static void guess_again(Model *model, const Setup *setup, Rng *rng) {
    uint32_t count = count_unplaced(model), chosen = random_below(rng, count + count / 2 + 1), place = 0;
    for (Unknown *each = model->unknowns; each < model->unknowns + model->count; each++)
        if (!each->linear && !each->tuned && (place++ == chosen || chosen >= count))
            each->value = guess_for(each, setup, rng);
}
