/* PSGE and Co-PSGE: a word of a list is a codon from 0 to 1, which picks a production by the running sum of the rule's
 * probabilities. The trailer stores those sums. A genome carries the ones that it was bred with, so it always maps to
 * the same program. */
#pragma once
#include "representations/lists/mutation.h"

/* The two methods differ in how the probabilities change. */
static void prepare_probabilities(Workspace *w, Bounds *bounds);
static void vary_probabilities(Workspace *w, Rng *rng, Word *sums);

static inline Word word_for_step(const Workspace *w, const Derivation *derivation, uint32_t at) {
    (void)derivation;
    return w->codons[at];
}

static inline Word mutated_word(const Workspace *w, Rng *rng, uint32_t rule, Word word) {
    (void)rule;
    return with_noise(rng, word, w->parameters.codon_step, ONE - 1);
}

static inline uint32_t word_limit(uint32_t rule) {
    (void)rule;
    return ONE;
}

static void prepare(Workspace *w, Bounds *bounds) {
    prepare_lists(w, bounds);
    ARENA_ARRAY(&w->arena, w->codons, w->max_steps);
    for (const Production *p = PRODUCTIONS; p < PRODUCTIONS + PRODUCTION_COUNT; p++) {
        if (p->height > w->tallest[p->rule]) w->tallest[p->rule] = p->height;
        if (p->size > w->largest[p->rule]) w->largest[p->rule] = p->size;
    }
    prepare_probabilities(w, bounds);
}

static inline uint32_t probability_of(const Word *sums, const Rule *rule, uint32_t production) {
    return sums[production] - (production > rule->first ? sums[production - 1] : 0);
}

/* Scales a rule's probabilities to sum to 1, and stores their running sums. */
static void normalise(const Rule *rule, double *probabilities, Word *sums) {
    uint32_t last = rule->first + rule->choices - 1;
    double total = 0;
    for (uint32_t production = rule->first; production <= last; production++)
        total += probabilities[production];
    double sum = 0;
    for (uint32_t production = rule->first; production <= last; production++) {
        probabilities[production] /= total;
        sum += probabilities[production];
        sums[production] = (Word)fmax(0, fmin(sum * ONE + 0.5, ONE));
    }
    sums[last] = ONE;
}

/* Near a limit, the productions that still fit share the codons, as their probabilities do. If those are all 0, they
 * share them equally. Writes the running sums of the shares, and returns their total. */
static inline uint32_t share_among_fitting(Workspace *w, const Growth *growth, const Word *sums) {
    const Rule *rule = &RULES[growth_next(growth).rule];
    Word *restrict shares = w->shares;
    uint32_t total = 0;
    Word previous = 0;
    for (uint32_t production = rule->first; production < rule->first + rule->choices; production++) {
        total += growth_allows(growth, production) * (sums[production] - previous);
        previous = sums[production];
        shares[production] = total;
    }
    if (total) return total;
    for (uint32_t production = rule->first; production < rule->first + rule->choices; production++) {
        total += growth_allows(growth, production);
        shares[production] = total;
    }
    return total;
}

static inline uint32_t production_for(Workspace *w, const Growth *growth, const Word *sums, Word codon) {
    Pending next = growth_next(growth);
    const Rule *rule = &RULES[next.rule];
    if (w->tallest[next.rule] > next.height || w->largest[next.rule] > growth->spare + rule->size) {
        codon = (Word)((uint64_t)codon * share_among_fitting(w, growth, sums) / ONE);
        sums = w->shares;
    }
    uint32_t production = rule->first;
    for (uint32_t span = rule->choices; span > 1; span -= span / 2)
        production += sums[production + span / 2 - 1] <= codon ? span / 2 : 0;
    return production;
}

/* Draws one of the codons that pick a production. False if there are none. */
static bool codon_for(Workspace *w, const Growth *growth, Rng *rng, const Word *sums, uint32_t production,
                      Word *codon) {
    uint64_t total = share_among_fitting(w, growth, sums);
    uint64_t after = w->shares[production];
    uint64_t before = after - probability_of(w->shares, &RULES[rule_of(production)], production);
    uint32_t begin = (uint32_t)((before * ONE + total - 1) / total);
    uint32_t end = (uint32_t)((after * ONE + total - 1) / total);
    *codon = begin + random_below(rng, end - begin);
    return begin < end;
}

/* A codon that is missing is drawn and stored. */
static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    Workspace *w = workspace;
    const Word *words = genome->words;
    uint64_t key = key_of(genome);
    w->editor.mapped = derivation;
    if (memo_recall(&w->memo, key, derivation)) return true;
    const Word *sums = find_lists(w, genome);
    uint32_t length = 0;
    bool complete = true;
    memset(w->used, 0, sizeof w->used);
    for (Growth growth = growth_begin(w->editor.stack, 0, w->max_depth, w->max_steps); growth.top; length++) {
        uint32_t rule = growth_next(&growth).rule;
        uint32_t position = w->used[rule]++;
        bool stored = position < words[rule];
        Word codon = stored ? words[w->starts[rule] + position] : random_below(rng, ONE);
        uint32_t production = production_for(w, &growth, sums, codon);
        complete &= stored;
        w->codons[length] = codon;
        derivation->steps[length] = production;
        growth_expand(&growth, production);
    }
    derivation->length = length;
    if (complete)
        memo_keep(&w->memo, key, derivation);
    else
        write_lists(w, derivation, genome, true);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    if (!check_lists(workspace, genome)) return false;
    const Word *sums = find_lists(workspace, genome);
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++) {
        uint32_t last = rule->first + rule->choices - 1;
        if (sums[last] != ONE) return false;
        for (uint32_t production = rule->first; production < last; production++)
            if (sums[production] > sums[production + 1]) return false;
    }
    return true;
}

/* Writes the lists of a derivation, under the genome's probabilities. If it cannot be had, nothing is written. */
static bool write_codons(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    const Word *sums = find_lists(w, genome);
    Growth growth = growth_begin(w->editor.stack, 0, w->max_depth, w->max_steps);
    for (uint32_t at = 0; at < derivation->length; at++) {
        if (!codon_for(w, &growth, rng, sums, derivation->steps[at], &w->codons[at])) return false;
        growth_expand(&growth, derivation->steps[at]);
    }
    write_lists(w, derivation, genome, false);
    return true;
}

/* A new genome gives each of a rule's productions the same probability. */
static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    Workspace *w = workspace;
    clear_genome(w, genome);
    Word *sums = find_lists(w, genome);
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        for (uint32_t choice = 0; choice < rule->choices; choice++)
            sums[rule->first + choice] = (Word)((uint64_t)(choice + 1) * ONE / rule->choices);
    return write_codons(w, rng, derivation, genome);
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    encode(workspace, rng, first_tree(workspace, rng, slot), genome);
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    cross_by_lists(workspace, rng, mother, father, child);
}

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    vary_probabilities(w, rng, find_lists(w, genome));
    map(w, rng, genome, &w->editor.original);
    mutate_lists(w, rng, genome, how);
}
