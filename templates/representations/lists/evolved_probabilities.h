/* Co-PSGE: a child takes its fitter parent's probabilities, and they mutate. */
#pragma once
#include "representations/lists/psge.h"

static void prepare_probabilities(Workspace *w, Bounds *bounds) {
    w->grammar_mutation = coin_of(w->parameters.grammar_mutation);
    bounds->fitter_first = true;
}

/* At most one production of a rule mutates. What it gains is taken evenly from the others. */
static void vary_probabilities(Workspace *w, Rng *rng, Word *sums) {
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++) {
        if (rule->choices == 1) continue;
        uint32_t choice = random_skip_within(rng, w->grammar_mutation, rule->choices);
        if (choice >= rule->choices) continue;
        double gain = w->parameters.grammar_step * random_normal(rng);
        for (uint32_t production = rule->first; production < rule->first + rule->choices; production++) {
            double change = production == rule->first + choice ? gain : -gain / (rule->choices - 1);
            w->probabilities[production] = fmax(0, (double)probability_of(sums, rule, production) / ONE + change);
        }
        normalise(rule, w->probabilities, sums);
    }
}
