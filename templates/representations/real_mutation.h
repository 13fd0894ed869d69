/* Small steps for real constants, around any representation's own mutation. Needs its `rewrite`. */
#pragma once
#include "grammar/reals.h"

static bool step_constant(Workspace *w, Rng *rng, Genome *genome, uint32_t at) {
    Derivation *derivation = &w->with_constant;
    if (at == derivation->length || !is_constant(derivation->steps[at])) return false;
    move_constant(rng, derivation->steps + at);
    return rewrite(w, rng, derivation, genome);
}

/* A single mutation is a step if a random choice of the derivation is a constant's. */
static void mutate_with_reals(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    Derivation *derivation = &w->with_constant;
    if (how == MUTATE_AT_RATE) {
        mutate(w, rng, genome, how);
        if (random_chance(rng, w->parameters.real_mutation) && map(w, rng, genome, derivation))
            step_constant(w, rng, genome, random_constant(derivation, rng));
        return;
    }
    if (map(w, rng, genome, derivation)) {
        uint32_t at = random_choice_point(derivation, rng);
        while (rule_of(derivation->steps[at]) == DIGIT_RULE)
            at--;
        if (step_constant(w, rng, genome, at)) return;
    }
    mutate(w, rng, genome, how);
}
