/* From a derivation to bits. The mapping has no inverse, and some trees have no genome, so this is a search: a random
 * node that chooses wrongly has one bit flipped in its favour, until none is left. */
#pragma once
#include "representations/whge/mapping.h"

enum { MOST_FLIPS = 20000 };

typedef struct {
    Span span;
    uint32_t wanted, chosen;
} Mismatch;

static bool is_shortest(uint32_t production) {
    return PRODUCTIONS[production].height == RULES[rule_of(production)].height;
}

/* Returns how many nodes choose wrongly, and one of them; or -1 if some node never can choose rightly. */
static int64_t find_mismatch(Workspace *w, Rng *rng, const Derivation *derivation, const Genome *genome,
                             Mismatch *mismatch) {
    uint32_t count = 0;
    Growth growth = begin_mapping(w, genome);
    for (uint32_t at = 0; at < derivation->length; at++) {
        uint32_t wanted = derivation->steps[at];
        Span span = w->spans[growth.top - 1];
        if (!growth_allows(&growth, wanted)) return -1;
        if (span.length < RULES[rule_of(wanted)].choices && !is_shortest(wanted)) return -1;
        uint32_t chosen = choose(w, &growth, genome);
        if (chosen != wanted && !random_below(rng, ++count)) *mismatch = (Mismatch){span, wanted, chosen};
        expand(w, &growth, wanted);
    }
    return count;
}

/* Gives the value to one of the span's bits that lacks it, if there is one. */
static void set_a_bit(const Workspace *w, Rng *rng, Genome *genome, Span span, Word value) {
    uint32_t candidates = value ? span.length - ones_in(w, span) : ones_in(w, span);
    if (!candidates) return;
    Word *bit = (Word *)genome->words + span.begin;
    for (uint32_t skip = random_below(rng, candidates); *bit == value || skip; bit++)
        skip -= *bit != value;
    *bit = value;
}

static void favour(const Workspace *w, Rng *rng, Genome *genome, Mismatch mismatch) {
    const Rule *rule = &RULES[rule_of(mismatch.wanted)];
    Word value = (Word)random_below(rng, 2);
    Span span = mismatch.span;
    if (span.length >= rule->choices)
        span = slice_of(span, rule->choices, (value ? mismatch.wanted : mismatch.chosen) - rule->first);
    else if (!span.length)
        span = (Span){0, genome->length};
    set_a_bit(w, rng, genome, span, value);
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    Workspace *w = workspace;
    create(w, rng, 0, genome);
    for (uint32_t flips = 0; flips < MOST_FLIPS; flips++) {
        Mismatch mismatch = {0};
        int64_t count = find_mismatch(w, rng, derivation, genome, &mismatch);
        if (count <= 0) return count == 0;
        favour(w, rng, genome, mismatch);
    }
    return false;
}
