/* WHGE's operators: random bits, two-point crossover and bit flip. */
#pragma once
#include "representations/whge/mapping.h"

static void prepare(Workspace *w, Bounds *bounds) {
    w->bits = (uint32_t)w->parameters.bits;
    w->max_depth = (uint32_t)w->parameters.max_depth;
    w->max_steps = (uint32_t)w->parameters.max_steps;
    w->mutation = coin_of(w->parameters.mutation);
    *bounds = (Bounds){.words = w->bits, .steps = w->max_steps};
    ARENA_ARRAY(&w->arena, w->stack, w->max_steps);
    ARENA_ARRAY(&w->arena, w->spans, w->max_steps);
    ARENA_ARRAY(&w->arena, w->ones, w->bits + 1);
    ARENA_ARRAY(&w->arena, w->densest, w->bits + 1);
    for (uint32_t production = 0; production < PRODUCTION_COUNT; production++)
        for (uint32_t child = 0; child < PRODUCTIONS[production].arity; child++)
            w->total_weights[production] += WEIGHTED_RULES[CHILDREN[PRODUCTIONS[production].children + child]].weight;
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Word *bits = genome->words;
    uint32_t length = ((Workspace *)workspace)->bits;
    uint64_t drawn = 0;
    for (uint32_t at = 0; at < length; at++) {
        drawn = at % 64 == 0 ? random_bits(rng) : drawn >> 1;
        bits[at] = drawn & 1;
    }
    genome->length = length;
}

static bool check(void *workspace, const Genome *genome) {
    (void)workspace;
    Word all = 0;
    for (uint32_t at = 0; at < genome->length; at++)
        all |= ((const Word *)genome->words)[at];
    return all <= 1;
}

/* The father's bits between two points, in the mother's place for them. */
static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    (void)workspace;
    uint32_t shared = mother->length < father->length ? mother->length : father->length;
    uint32_t first = random_below(rng, shared + 1);
    uint32_t second = random_below(rng, shared + 1);
    uint32_t begin = first < second ? first : second;
    uint32_t end = first < second ? second : first;
    memcpy(child->words, mother->words, mother->length);
    memcpy((Word *)child->words + begin, (const Word *)father->words + begin, end - begin);
    child->length = mother->length;
}

/* One flip seldom changes the program, so a single mutation is one flip as well as those at the rate. */
static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    Word *bits = genome->words;
    if (how != MUTATE_AT_RATE && genome->length) bits[random_below(rng, genome->length)] ^= 1;
    for (uint32_t at = random_skip(rng, w->mutation); at < genome->length; at += 1 + random_skip(rng, w->mutation))
        bits[at] ^= 1;
}
