/* Derivations as trees: growing them within limits, and exchanging their subtrees. Needs the grammar's tables.
 * A subtree is a stretch of its derivation. Nothing here recurses, so any depth is safe. */
#pragma once
#include <string.h>
#include "engine/memory.h"
#include "engine/random.h"

/* The children that a walk pushes whether they exist or not, which spares a branch on the arity. */
enum { WIDE_PUSH = 4 };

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
    for (int tries = 0; tries < 4 && !(full && rule->recursive); tries++) {
        uint32_t production = rule->first + random_below(rng, rule->choices);
        if (growth_allows(growth, production)) return production;
    }
    uint32_t counts[2] = {0, 0}; /* the others, and the preferred */
    for (uint32_t production = rule->first; production < rule->first + rule->choices; production++)
        counts[full && PRODUCTIONS[production].recursive] += growth_allows(growth, production);
    bool preferred = counts[1] > 0;
    for (uint32_t production = rule->first, skip = random_below(rng, counts[preferred]);; production++)
        if (growth_allows(growth, production) && (full && PRODUCTIONS[production].recursive) == preferred && !skip--)
            return production;
}

/* Finishes a growth at random, appending to the derivation. */
static inline void grow(Growth growth, Rng *rng, bool full, Derivation *derivation) {
    while (growth.top)
        growth_expand(&growth, derivation->steps[derivation->length++] = growth_choose(&growth, rng, full));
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

/* A random position with the given rule, or the derivation's length if there is none. */
static inline uint32_t random_node_of(const Derivation *derivation, Rng *rng, uint32_t rule) {
    uint32_t count = 0, at = 0;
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
            growth_expand(&growth, trimmed->steps[trimmed->length++] = derivation->steps[at++]);
            continue;
        }
        for (uint32_t outside = growth.top - 1; growth.top > outside;)
            growth_expand(&growth, trimmed->steps[trimmed->length++] = growth_choose(&growth, rng, false));
        at = subtree_end(derivation->steps, at);
        exact = false;
    }
    return exact;
}
