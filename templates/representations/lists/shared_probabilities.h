/* PSGE: the population learns one set of probabilities, and each child gets the latest. */
#pragma once
#include "representations/lists/psge.h"

/* The model is the number of updates so far, then each production's probability, and then their running sums. */
enum { UPDATES, PROBABILITIES, SUMS = PROBABILITIES + PRODUCTION_COUNT, MODEL_SIZE = SUMS + PRODUCTION_COUNT };

static void prepare_probabilities(Workspace *w, Bounds *bounds) {
    bounds->model = MODEL_SIZE;
    w->teacher.words = arena_take(&w->arena, bounds->words, sizeof(Word));
}

static void attach(void *workspace, double *model) {
    ((Workspace *)workspace)->model = model;
}

/* A model may come from a file, so the sums are held to what mapping relies on. */
static void vary_probabilities(Workspace *w, Rng *rng, Word *sums) {
    (void)rng;
    if (!w->model || !w->model[UPDATES]) return;
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++) {
        uint32_t last = rule->first + rule->choices - 1;
        Word sum = 0;
        for (uint32_t production = rule->first; production < last; production++) {
            double learnt = w->model[SUMS + production];
            if (learnt > sum && learnt <= ONE) sum = (Word)learnt;
            sums[production] = sum;
        }
        sums[last] = ONE;
    }
}

/* Learns from the best so far and the generation's best by turns. A production that it used gains in proportion to its
 * share of the rule's expansions, and one that it did not use loses a share of what it has. */
static void learn(void *workspace, const Genome *best_so_far, const Genome *best_of_generation) {
    Workspace *w = workspace;
    const Genome *best = fmod(w->model[UPDATES], 2) == 0 ? best_so_far : best_of_generation;
    Derivation *derivation = &w->editor.original;
    Rng rng = {0};
    w->teacher.length = 0;
    append_rest(&w->teacher, best, 0); /* mapping takes a genome that it may complete */
    map(w, &rng, &w->teacher, derivation);
    count_used(w, derivation);
    double *uses = w->probabilities;
    memset(uses, 0, sizeof w->probabilities);
    for (uint32_t at = 0; at < derivation->length; at++)
        uses[derivation->steps[at]]++;

    double factor = w->parameters.learning_factor;
    double *learnt = w->model + PROBABILITIES;
    for (uint32_t production = 0; production < PRODUCTION_COUNT; production++) {
        uint32_t rule = rule_of(production);
        double old = w->model[UPDATES] ? learnt[production] : 1.0 / RULES[rule].choices;
        learnt[production] =
            uses[production] ? fmin(1, old + factor * uses[production] / w->used[rule]) : old - factor * old;
    }
    Word *sums = find_lists(w, &w->teacher);
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        normalise(rule, learnt, sums);
    for (uint32_t production = 0; production < PRODUCTION_COUNT; production++)
        w->model[SUMS + production] = sums[production];
    w->model[UPDATES]++;
}
