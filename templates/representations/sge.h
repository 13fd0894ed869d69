/* Static SGE's operators. The genome is the genes, one after another. */
#pragma once

static void prepare(Workspace *w, Bounds *bounds) {
    *bounds = (Bounds){.words = GENOME_LENGTH, .steps = LONGEST_DERIVATION};
    w->mutation = coin_of(w->parameters.mutation);
    for (uint32_t gene = 0; gene < GENE_COUNT; gene++)
        if (GENES[gene].choices > 1) w->variable_genes[w->variable_count++] = gene;
    ARENA_ARRAY(&w->arena, w->waiting, LONGEST_DERIVATION + 1);
    editor_open(&w->editor, &w->arena, LONGEST_DERIVATION);
}

enum { BITS_PER_DRAW = 40 }; /* of 64, which leaves the integers uniform to a part in 2^24 */

/* One draw gives many integers: each multiplication takes one from the top. */
static void fill_gene(Rng *rng, Word *words, uint32_t length, uint32_t choices) {
    uint32_t per_draw = BITS_PER_DRAW / (32 - (uint32_t)__builtin_clz((choices - 1) | 1));
    for (uint32_t at = 0; at < length;) {
        uint64_t bits = random_bits(rng);
        for (uint32_t end = at + per_draw < length ? at + per_draw : length; at < end; at++) {
            words[at] = (Word)(((__uint128_t)bits * choices) >> 64);
            bits *= choices;
        }
    }
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)workspace;
    (void)slot;
    Rng local = *rng; /* stores of bytes could alias the caller's */
    for (const Gene *gene = GENES; gene < GENES + GENE_COUNT; gene++)
        fill_gene(&local, (Word *)genome->words + gene->offset, gene->length, gene->choices);
    *rng = local;
    genome->length = GENOME_LENGTH;
}

static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)rng;
    Workspace *w = workspace;
    w->reading.words = genome->words;
    memset(w->reading.used, 0, sizeof w->reading.used);
    derivation->length = (uint32_t)(read_genome(&w->reading, derivation->steps) - derivation->steps);
    w->editor.mapped = derivation;
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    (void)workspace;
    for (const Gene *gene = GENES; gene < GENES + GENE_COUNT; gene++) {
        Word highest = 0;
        const Word *first = (Word *)genome->words + gene->offset;
        for (const Word *word = first; word < first + gene->length; word++)
            highest = *word > highest ? *word : highest;
        if (highest >= gene->choices) return false;
    }
    return true;
}

/* The choice that stands for a production, or the gene's number of choices if it has none. */
static inline uint32_t choice_for(const Gene *gene, uint32_t production) {
    const Rule *rule = &RULES[rule_of(production)];
    if (gene->choices == rule->choices) return production - rule->first;
    uint32_t choice = 0;
    while (choice < gene->choices && ALTERNATIVES[gene->first + choice].production != production)
        choice++;
    return choice;
}

/* Writes a derivation over the start of each gene. A subtree that lies past the last level is replaced by one
 * that is drawn at random, and the result is then false. */
static bool write_derivation(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    uint32_t *used = w->reading.used;
    uint32_t top = 1;
    uint32_t at = 0;
    uint32_t redrawn = 0; /* waiting genes that the derivation does not cover */
    Word *words = genome->words;
    bool exact = true;
    memset(w->reading.used, 0, sizeof w->reading.used);
    for (w->waiting[0] = 0; top;) {
        uint32_t index = w->waiting[--top];
        const Gene *gene = &GENES[index];
        uint32_t choice = redrawn ? gene->choices : choice_for(gene, derivation->steps[at]);
        if (choice < gene->choices) {
            at++;
        } else {
            if (!redrawn) {
                at = subtree_end(derivation->steps, at);
                redrawn = 1;
                exact = false;
            }
            choice = random_below(rng, gene->choices);
        }
        Alternative chosen = ALTERNATIVES[gene->first + choice];
        uint32_t arity = PRODUCTIONS[chosen.production].arity;
        if (redrawn) redrawn += arity - 1;
        if (gene->choices > 1) words[gene->offset + used[index]++] = (Word)choice;
        while (arity--)
            w->waiting[top++] = GENES_BELOW[chosen.children + arity];
    }
    return exact;
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    create(workspace, rng, 0, genome);
    return write_derivation(workspace, rng, derivation, genome);
}

static void cross_by_lists(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    (void)w;
    const Word *parents[2] = {mother->words, father->words};
    Word *words = child->words;
    uint64_t mask = 0;
#pragma GCC unroll 32
    for (uint32_t gene = 0; gene < GENE_COUNT; gene++) {
        mask = gene % 64 == 0 ? random_bits(rng) : mask >> 1;
        memcpy(words + GENES[gene].offset, parents[mask & 1] + GENES[gene].offset, GENES[gene].length * sizeof(Word));
    }
    child->length = GENOME_LENGTH;
}

#include "representations/subtree_variation.h"

static void flip(Rng *rng, Genome *genome, uint32_t gene, uint32_t position) {
    Word *word = (Word *)genome->words + GENES[gene].offset + position;
    *word = (Word)random_other(rng, GENES[gene].choices, *word);
}

/* Each gene that has a choice mutates with the given probability, at one position that mapping uses. */
static void flip_at_rate(Workspace *w, Rng *rng, Genome *genome) {
    uint32_t at = random_skip_within(rng, w->mutation, w->variable_count);
    if (at < w->variable_count) map(w, rng, genome, &w->editor.original);
    for (; at < w->variable_count; at += 1 + random_skip_within(rng, w->mutation, w->variable_count)) {
        uint32_t gene = w->variable_genes[at];
        uint32_t used = w->reading.used[gene];
        if (used) flip(rng, genome, gene, random_below(rng, used));
    }
}

static void flip_one(Workspace *w, Rng *rng, Genome *genome) {
    uint32_t total = 0;
    uint32_t gene = 0;
    for (uint32_t each = 0; each < GENE_COUNT; each++)
        total += w->reading.used[each];
    if (!total) return;
    uint32_t position = random_below(rng, total);
    while (position >= w->reading.used[gene])
        position -= w->reading.used[gene++];
    flip(rng, genome, gene, position);
}

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    if (how == MUTATE_AT_RATE) {
        flip_at_rate(w, rng, genome);
        return;
    }
    if (how != MUTATE_SURELY) map(w, rng, genome, &w->editor.original);
    if (works_on_subtrees(w, rng))
        mutate_by_subtrees(w, rng, genome);
    else
        flip_one(w, rng, genome);
}
