/* Real constants in a derivation: a production with the leading digits, and then one for each later digit.
 * Needs the grammar's tables, and CELLS. */
#pragma once
#include "grammar/trees.h"

enum { RADIX = 10 };
enum { LONGEST_STEP_SHARE = 4 }; /* no step crosses more than one part in this many of the range */

static inline bool is_constant(uint32_t production) {
    return CELLS[production].repeats > 0;
}

/* How many numbers a cell holds. */
static inline uint32_t cell_size(uint32_t production) {
    uint32_t size = 1;
    for (uint32_t digit = 0; digit < PRODUCTIONS[production].arity; digit++)
        size *= RADIX;
    return size;
}

/* A constant's position along its scale. Each of the rule's productions spans `size` positions. */
static uint32_t read_position(const uint32_t *steps, uint32_t size) {
    const Cell *cell = &CELLS[steps[0]];
    uint32_t number = 0;
    for (uint32_t digit = 1; digit <= PRODUCTIONS[steps[0]].arity; digit++)
        number = RADIX * number + steps[digit] - RULES[DIGIT_RULE].first;
    if (cell->negative) number = size - 1 - number;
    return (cell->first - RULES[rule_of(steps[0])].first) * size + number * cell->repeats + cell->repeats / 2;
}

static void write_position(uint32_t *steps, uint32_t size, uint32_t position) {
    uint32_t first = RULES[rule_of(steps[0])].first;
    steps[0] = first + position / size;
    const Cell *cell = &CELLS[steps[0]];
    uint32_t number = (position - (cell->first - first) * size) / cell->repeats;
    if (cell->negative) number = size - 1 - number;
    for (uint32_t digit = PRODUCTIONS[steps[0]].arity; digit; digit--) {
        steps[digit] = RULES[DIGIT_RULE].first + number % RADIX;
        number /= RADIX;
    }
}

/* Moves the constant that starts at `steps`. A search needs steps of every order of magnitude, and more of the longer
 * ones: the order is the greater of two uniform draws. */
static void move_constant(Rng *rng, uint32_t *steps) {
    uint32_t size = cell_size(steps[0]);
    uint32_t positions = size * RULES[rule_of(steps[0])].choices;
    uint32_t orders = 31 - (uint32_t)__builtin_clz(positions / LONGEST_STEP_SHARE);
    uint32_t first_draw = random_below(rng, orders);
    uint32_t second_draw = random_below(rng, orders);
    uint32_t shortest = 1u << (first_draw > second_draw ? first_draw : second_draw);
    uint32_t step = shortest + random_below(rng, shortest);
    uint32_t position = read_position(steps, size);
    bool down = random_below(rng, 2);
    if (down ? step > position : position + step >= positions) down = !down;
    write_position(steps, size, down ? position - step : position + step);
}

/* Where a random constant starts, or the derivation's length if it has none. */
static uint32_t random_constant(const Derivation *derivation, Rng *rng) {
    uint32_t chosen = derivation->length;
    uint32_t count = 0;
    for (uint32_t at = 0; at < derivation->length; at++)
        if (is_constant(derivation->steps[at]) && !random_below(rng, ++count)) chosen = at;
    return chosen;
}
