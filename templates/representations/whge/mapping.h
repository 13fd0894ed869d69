/* A node chooses its production by its own bits, and then divides them among its children. */
#pragma once

/* One multiplication gives the running sums of eight bits. */
static void count_ones(Workspace *w, const Genome *genome) {
    enum { BLOCK = 8 };
    const Word *bits = genome->words;
    uint32_t *restrict ones = w->ones + 1;
    uint32_t total = 0;
    uint32_t at = 0;
    for (; __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && at + BLOCK <= genome->length; at += BLOCK) {
        uint64_t block;
        uint8_t sums[BLOCK];
        memcpy(&block, bits + at, BLOCK);
        block *= 0x0101010101010101u;
        memcpy(sums, &block, BLOCK);
        for (size_t lane = 0; lane < BLOCK; lane++)
            ones[(size_t)at + lane] = total + sums[lane];
        total += sums[BLOCK - 1];
    }
    for (; at < genome->length; at++) {
        total += bits[at];
        ones[at] = total;
    }
}

static inline uint32_t ones_in(const Workspace *w, Span span) {
    return w->ones[span.begin + span.length] - w->ones[span.begin];
}

/* One of `parts` even slices. The first ones have a bit more, if any are left over. */
static inline Span slice_of(Span span, uint32_t parts, uint32_t part) {
    uint32_t length = span.length / parts;
    uint32_t longer = span.length % parts;
    return (Span){span.begin + part * length + (part < longer ? part : longer), length + (part < longer)};
}

/* The slice with the highest share of ones. The number of ones in the span settles a tie. */
static inline uint32_t densest_slice(Workspace *w, Span span, uint32_t parts) {
    uint32_t length = span.length / parts;
    uint32_t longer = span.length % parts;
    uint32_t highest = 0;
    uint32_t ties = 0;
    const uint32_t *ones = w->ones + span.begin;
    for (uint32_t part = 0; part < parts; part++) {
        const uint32_t *end = ones + length + (part < longer);
        uint32_t density = (*end - *ones) * (length + (part >= longer)); /* times both lengths */
        ties = density > highest ? 0 : ties;
        highest = density > highest ? density : highest;
        w->densest[ties] = part;
        ties += density == highest;
        ones = end;
    }
    return w->densest[ones_in(w, span) % ties];
}

/* With fewer bits than choices, the ones count through the productions of least height. A node without bits counts
 * the whole genome's. */
static inline uint32_t choose(Workspace *w, const Growth *growth, const Genome *genome) {
    uint32_t rule = growth_next(growth).rule;
    const WeightedRule *weighted = &WEIGHTED_RULES[rule];
    Span span = w->spans[growth->top - 1];
    uint32_t production;
    if (span.length >= RULES[rule].choices) {
        production = RULES[rule].first + densest_slice(w, span, RULES[rule].choices);
    } else {
        uint32_t ones = span.length ? ones_in(w, span) : w->ones[genome->length];
        production = SHORTEST[weighted->first + ones % weighted->shortest];
    }
    return growth_allows(growth, production) ? production : weighted->smallest;
}

/* The children's spans are in proportion to their weights, and the first ones take what is left over. A child with all
 * its parent's bits loses the last, so that mapping ends. */
static inline void expand(Workspace *w, Growth *growth, uint32_t production) {
    const Production *chosen = &PRODUCTIONS[production];
    Span span = w->spans[growth->top - 1];
    growth_expand(growth, production);
    if (!chosen->arity) return;
    Span *first = w->spans + growth->top - 1; /* the later children are below it on the stack */
    uint32_t total = w->total_weights[production];
    uint32_t shared = total && span.length >= chosen->arity ? span.length : 0;
    uint32_t left = shared;
    for (uint32_t child = 0; child < chosen->arity; child++) {
        uint32_t weight = WEIGHTED_RULES[CHILDREN[chosen->children + child]].weight;
        (first - child)->length = shared * weight / (total + !total);
        left -= (first - child)->length;
    }
    uint32_t begin = span.begin;
    for (uint32_t child = 0; child < chosen->arity; child++) {
        uint32_t length = (first - child)->length + (child < left);
        *(first - child) = (Span){begin, length - (length && length == span.length)};
        begin += length;
    }
}

static inline Growth begin_mapping(Workspace *w, const Genome *genome) {
    count_ones(w, genome);
    w->spans[0] = (Span){0, genome->length};
    return growth_begin(w->stack, 0, w->max_depth, w->max_steps);
}

static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)rng;
    Workspace *w = workspace;
    uint32_t length = 0;
    for (Growth growth = begin_mapping(w, genome); growth.top;) {
        uint32_t production = choose(w, &growth, genome);
        derivation->steps[length++] = production;
        expand(w, &growth, production);
    }
    derivation->length = length;
    return true;
}
