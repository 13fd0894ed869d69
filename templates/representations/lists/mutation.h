/* Mutation of the words that the last mapping used, at one rate or at rates that each individual evolves. */
#pragma once
#include "representations/lists/genome.h"

/* A draw from the standard normal distribution, by Marsaglia's polar method. */
static inline double random_normal(Rng *rng) {
    for (;;) {
        double x = 2 * random_unit(rng) - 1;
        double y = 2 * random_unit(rng) - 1;
        double square = x * x + y * y;
        if (square < 1 && square > 0) return x * sqrt(-2 * log(square) / square);
    }
}

/* Adds normal noise to a stored real number, and clips it to [0, highest]. */
static inline Word with_noise(Rng *rng, Word word, double deviation, Word highest) {
    double moved = word + 0.5 + ONE * deviation * random_normal(rng);
    return moved <= 0 ? 0 : moved >= highest ? highest : (Word)moved;
}

/* Walks the used words that have a choice. Changes the one after `skip` others, and then more at the mutation rate if
 * `onward`. */
static void mutate_used(Workspace *w, Rng *rng, Genome *genome, uint32_t skip, bool onward) {
    Word *lengths = genome->words;
    Word *list = lengths + RULE_COUNT;
    for (uint32_t rule = 0; rule < RULE_COUNT; list += lengths[rule++]) {
        if (RULES[rule].choices == 1) continue;
        for (; skip < w->used[rule]; skip += 1 + random_skip(rng, w->mutation)) {
            list[skip] = mutated_word(w, rng, rule, list[skip]);
            if (!onward) return;
        }
        skip -= w->used[rule];
    }
}

/* Returns the genome's rates. One that has none gets the `mutation` setting for each rule. */
static Word *rates_of(Workspace *w, Genome *genome) {
    Word *rates = find_lists(w, genome) + PROBABILITY_COUNT;
    if (rates < (Word *)genome->words + genome->length) return rates;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
        rates[rule] = (Word)(w->parameters.mutation * ONE + 0.5);
    genome->length += RULE_COUNT;
    return rates;
}

/* Adaptive facilitated mutation: each rule's rate moves, and then its list mutates at that rate. */
static void mutate_adaptively(Workspace *w, Rng *rng, Genome *genome) {
    Word *rates = rates_of(w, genome);
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        if (RULES[rule].choices == 1) continue;
        if (random_chance(rng, w->parameters.rate_mutation))
            rates[rule] = with_noise(rng, rates[rule], w->parameters.rate_step, ONE);
        Word *list = (Word *)genome->words + w->starts[rule];
        for (uint32_t at = 0; at < w->used[rule]; at++)
            if (random_below(rng, ONE) < rates[rule]) list[at] = mutated_word(w, rng, rule, list[at]);
    }
}

/* The genome is the one that was mapped last. */
static void mutate_lists(Workspace *w, Rng *rng, Genome *genome, enum Mutation how) {
    count_used(w, w->editor.mapped);
    if (how != MUTATE_AT_RATE) {
        uint32_t total = 0;
        for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
            total += RULES[rule].choices > 1 ? w->used[rule] : 0;
        mutate_used(w, rng, genome, random_below(rng, total), false);
    } else if (w->parameters.adaptive_mutation) {
        mutate_adaptively(w, rng, genome);
    } else {
        mutate_used(w, rng, genome, random_skip(rng, w->mutation), true);
    }
}

/* Empty lists, room for the probabilities, and the first rates. */
static inline void clear_genome(Workspace *w, Genome *genome) {
    memset(genome->words, 0, RULE_COUNT * sizeof(Word));
    genome->length = RULE_COUNT + PROBABILITY_COUNT;
    if (w->parameters.adaptive_mutation) rates_of(w, genome);
}
