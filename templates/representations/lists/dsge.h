/* Dynamic SGE: a word of a list is the number of one of the rule's choices. */
#pragma once
#include "representations/lists/mutation.h"

static inline Word word_for_step(const Workspace *w, const Derivation *derivation, uint32_t at) {
    (void)w;
    uint32_t production = derivation->steps[at];
    return production - RULES[rule_of(production)].first;
}

static inline Word mutated_word(const Workspace *w, Rng *rng, uint32_t rule, Word word) {
    (void)w;
    return random_other(rng, RULES[rule].choices, word);
}

static inline uint32_t word_limit(uint32_t rule) {
    return RULES[rule].choices;
}

static void prepare(Workspace *w, Bounds *bounds) {
    prepare_lists(w, bounds);
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    Workspace *w = workspace;
    clear_genome(w, genome);
    write_lists(w, first_tree(w, rng, slot), genome, false);
}

/* An integer that is missing, or whose production would pass a limit, is drawn afresh and stored. */
static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    Workspace *w = workspace;
    const Word *words = genome->words;
    uint32_t *step = derivation->steps;
    uint64_t key = key_of(genome);
    bool complete = true;
    w->editor.mapped = derivation;
    if (memo_recall(&w->memo, key, derivation)) return true;
    find_lists(w, genome);
    memset(w->used, 0, sizeof w->used);
    for (Growth growth = growth_begin(w->editor.stack, 0, w->max_depth, w->max_steps); growth.top;) {
        uint32_t rule = growth_next(&growth).rule;
        uint32_t position = w->used[rule]++;
        bool stored = position < words[rule];
        uint32_t production = stored ? RULES[rule].first + words[w->starts[rule] + position] : 0;
        if (!stored || !growth_allows(&growth, production)) {
            production = growth_choose(&growth, rng, false);
            complete = false;
        }
        *step++ = production;
        growth_expand(&growth, production);
    }
    derivation->length = (uint32_t)(step - derivation->steps);
    if (complete)
        memo_keep(&w->memo, key, derivation);
    else
        write_lists(w, derivation, genome, true);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    return check_lists(workspace, genome);
}

/* Writes a derivation as the genome's lists. A subtree that would pass a limit is replaced by one that is drawn at
 * random, and the result is then false. */
static bool write_derivation(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    Derivation *trimmed = &w->editor.donor;
    bool exact = trim(growth_begin(w->editor.stack, 0, w->max_depth, w->max_steps), rng, derivation, trimmed);
    write_lists(w, trimmed, genome, false);
    return exact;
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    clear_genome(workspace, genome);
    return write_derivation(workspace, rng, derivation, genome);
}

#include "representations/subtree_variation.h"

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    if (how == MUTATE_AT_RATE && w->parameters.mutation == 0 && !w->parameters.adaptive_mutation) return;
    if (how != MUTATE_SURELY) map(w, rng, genome, &w->editor.original);
    if (how != MUTATE_AT_RATE && works_on_subtrees(w, rng))
        mutate_by_subtrees(w, rng, genome);
    else
        mutate_lists(w, rng, genome, how);
}
