/* Derivations as trees: growing them within limits, and exchanging their subtrees. Needs the grammar's tables.
 * A subtree is a stretch of its derivation. Nothing here recurses, so any depth is safe. */
#pragma once
#include <string.h>
#include "engine/memory.h"
#include "engine/random.h"

/* The children that a walk pushes whether they exist or not, which spares a branch on the arity. */
enum { WIDE_PUSH = 4 };

/* Random guesses are usually quicker than counting the candidates, and as even. */
enum { GUESSES = 4, CHOICE_POINT_GUESSES = 8 };

/* A rule that waits to be expanded, and the height that its subtree may have. */
typedef struct {
    uint32_t rule, height;
} Pending;

/* The waiting rules of a leftmost derivation that must end within a height and a number of steps. */
typedef struct {
    Pending *stack; /* as many as the most steps */
    uint32_t top;
    uint32_t spare; /* the steps left over if every waiting rule finishes as soon as it can */
} Growth;

static inline uint32_t rule_of(uint32_t production) {
    return PRODUCTIONS[production].rule;
}

/* `size` is at least the rule's own. A height below the rule's own is raised to it. */
static inline Growth growth_begin(Pending *stack, uint32_t rule, uint32_t height, uint32_t size) {
    stack[0] = (Pending){rule, height > RULES[rule].height ? height : RULES[rule].height};
    return (Growth){stack, 1, size - RULES[rule].size};
}

static inline Pending growth_next(const Growth *growth) {
    return growth->stack[growth->top - 1];
}

static inline bool growth_allows(const Growth *growth, uint32_t production) {
    Pending next = growth_next(growth);
    return (PRODUCTIONS[production].height <= next.height)
           & (PRODUCTIONS[production].size <= growth->spare + RULES[next.rule].size);
}

static inline void growth_expand(Growth *growth, uint32_t production) {
    const Production *chosen = &PRODUCTIONS[production];
    Pending next = growth->stack[--growth->top];
    growth->spare += RULES[next.rule].size - chosen->size;
    for (uint32_t child = chosen->arity; child--;)
        growth->stack[growth->top++] = (Pending){CHILDREN[chosen->children + child], next.height - 1};
}

/* A production of the next rule, uniform among those allowed. With `full`, among the recursive ones if any are. */
static inline uint32_t growth_choose(const Growth *growth, Rng *rng, bool full) {
    const Rule *rule = &RULES[growth_next(growth).rule];
    for (int tries = 0; tries < GUESSES && !(full && rule->recursive); tries++) {
        uint32_t production = rule->first + random_below(rng, rule->choices);
        if (growth_allows(growth, production)) return production;
    }
    uint32_t counts[2] = {0, 0}; /* the others, and the preferred */
    for (uint32_t production = rule->first; production < rule->first + rule->choices; production++)
        counts[full && PRODUCTIONS[production].recursive] += growth_allows(growth, production);
    bool preferred = counts[1] > 0;
    uint32_t skip = random_below(rng, counts[preferred]);
    for (uint32_t production = rule->first;; production++)
        if (growth_allows(growth, production) && (full && PRODUCTIONS[production].recursive) == preferred && !skip--)
            return production;
}

static inline void grow_one_step(Growth *growth, uint32_t production, Derivation *derivation) {
    derivation->steps[derivation->length++] = production;
    growth_expand(growth, production);
}

/* Finishes a growth at random, appending to the derivation. */
static inline void grow(Growth growth, Rng *rng, bool full, Derivation *derivation) {
    while (growth.top)
        grow_one_step(&growth, growth_choose(&growth, rng, full), derivation);
}

/* The position after the subtree that starts at `at`. */
static inline uint32_t subtree_end(const uint32_t *steps, uint32_t at) {
    for (uint32_t open = 1; open; at++)
        open += PRODUCTIONS[steps[at]].arity - 1;
    return at;
}

static inline void append_steps(Derivation *derivation, const uint32_t *steps, uint32_t count) {
    memcpy(derivation->steps + derivation->length, steps, count * sizeof *steps);
    derivation->length += count;
}

/* The height of a tree. `depths` has room for its length and WIDE_PUSH more. */
static inline uint32_t height_of(const Derivation *tree, uint32_t *depths) {
    uint32_t *top = depths;
    uint32_t deepest = 1;
    const uint32_t *end = tree->steps + tree->length;
    *top = 1;
    for (const uint32_t *step = tree->steps; step < end; step++) {
        uint32_t depth = *top;
        uint32_t arity = PRODUCTIONS[*step].arity;
        deepest = depth > deepest ? depth : deepest;
        for (uint32_t child = 0; child < WIDE_PUSH; child++)
            top[child] = depth + 1;
        for (uint32_t child = WIDE_PUSH; child < arity; child++)
            top[child] = depth + 1;
        top += (ptrdiff_t)arity - 1;
    }
    return deepest;
}

/* A real constant counts as one choice, however many digits it has. */
static inline bool is_choice_point(uint32_t production) {
    uint32_t rule = rule_of(production);
    return RULES[rule].choices > 1 && !(HAS_REALS && rule == DIGIT_RULE);
}

/* A random position where the grammar offers a choice, if a few guesses find one. */
static inline uint32_t random_choice_point(const Derivation *derivation, Rng *rng) {
    uint32_t at = random_below(rng, derivation->length);
    for (int tries = 0; tries < CHOICE_POINT_GUESSES && !is_choice_point(derivation->steps[at]); tries++)
        at = random_below(rng, derivation->length);
    return at;
}

/* A random position with the given rule, or the derivation's length if there is none. */
static inline uint32_t random_node_of(const Derivation *derivation, Rng *rng, uint32_t rule) {
    uint32_t count = 0;
    uint32_t at = 0;
    for (uint32_t each = 0; each < derivation->length; each++)
        count += derivation->steps[each] - RULES[rule].first < RULES[rule].choices;
    if (!count) return derivation->length;
    for (uint32_t left = 1 + random_below(rng, count); left; at++)
        left -= derivation->steps[at] - RULES[rule].first < RULES[rule].choices;
    return at - 1;
}

/* Copies a derivation within a growth's limits. A subtree that would pass them is replaced by a random one, and the
 * result is then false. */
static inline bool trim(Growth growth, Rng *rng, const Derivation *derivation, Derivation *trimmed) {
    bool exact = true;
    trimmed->length = 0;
    for (uint32_t at = 0; growth.top;) {
        if (growth_allows(&growth, derivation->steps[at])) {
            grow_one_step(&growth, derivation->steps[at++], trimmed);
            continue;
        }
        for (uint32_t outside = growth.top - 1; growth.top > outside;)
            grow_one_step(&growth, growth_choose(&growth, rng, false), trimmed);
        at = subtree_end(derivation->steps, at);
        exact = false;
    }
    return exact;
}
