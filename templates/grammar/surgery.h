/* Edits to a derivation that leave the rest of the tree as it was. Needs the grammar's tables.
 * A result may pass a representation's limits: the representation trims it. */
#pragma once
#include "grammar/trees.h"

/* The height and the steps that a new subtree may have beyond the least that its rule needs. */
enum { SPROUT_HEIGHT = 2, SPROUT_STEPS = 64 };

typedef struct {
    Derivation patient, donor, result;
    const Derivation *mapped; /* the derivation that `map` last wrote */
    Pending *stack;
    uint32_t room; /* in the result */
} Surgery;

static inline void surgery_open(Surgery *surgery, Arena *arena, uint32_t most_steps) {
    surgery->room = 2 * most_steps + 4 * SPROUT_STEPS;
    ARENA_ARRAY(arena, surgery->patient.steps, most_steps);
    ARENA_ARRAY(arena, surgery->donor.steps, most_steps);
    ARENA_ARRAY(arena, surgery->result.steps, surgery->room);
    ARENA_ARRAY(arena, surgery->stack, surgery->room);
}

static inline void begin_result(Surgery *surgery, const Derivation *patient, uint32_t at) {
    surgery->result.length = 0;
    append_steps(&surgery->result, patient->steps, at);
}

static inline void append_stretch(Surgery *surgery, const Derivation *from, uint32_t begin, uint32_t end) {
    append_steps(&surgery->result, from->steps + begin, end - begin);
}

/* A random position where the grammar offers a choice, if a few tries find one. */
static inline uint32_t random_choice_point(const Derivation *derivation, Rng *rng) {
    uint32_t at = random_below(rng, derivation->length);
    for (int tries = 0; tries < 8 && RULES[rule_of(derivation->steps[at])].choices == 1; tries++)
        at = random_below(rng, derivation->length);
    return at;
}

/* Replaces a subtree of the patient by one of the donor's with the same rule. */
static inline bool graft(Surgery *surgery, Rng *rng, const Derivation *patient, const Derivation *donor) {
    for (int tries = 0; tries < 4; tries++) {
        uint32_t at = random_choice_point(patient, rng), from = random_node_of(donor, rng, rule_of(patient->steps[at]));
        if (from == donor->length) continue;
        begin_result(surgery, patient, at);
        append_stretch(surgery, donor, from, subtree_end(donor->steps, from));
        append_stretch(surgery, patient, subtree_end(patient->steps, at), patient->length);
        return true;
    }
    return false;
}

/* Appends a small random subtree, leaving `reserved` steps of the result free. */
static inline bool sprout(Surgery *surgery, Rng *rng, uint32_t rule, uint32_t reserved) {
    uint32_t size = RULES[rule].size + SPROUT_STEPS, height = RULES[rule].height + random_below(rng, SPROUT_HEIGHT + 1);
    if ((uint64_t)surgery->result.length + size + reserved > surgery->room) return false;
    grow(growth_begin(surgery->stack, rule, height, size), rng, false, &surgery->result);
    return true;
}

/* Puts `production` at `at`. Its children are the old subtrees in [begin, end), in order, where their rules fit,
 * starting at child `first`. The others are new. */
static inline bool rebuild(Surgery *surgery, Rng *rng, const Derivation *patient, uint32_t at, uint32_t production,
                           uint32_t begin, uint32_t first) {
    uint32_t end = subtree_end(patient->steps, at);
    begin_result(surgery, patient, at);
    surgery->result.steps[surgery->result.length++] = production;
    for (uint32_t child = 0; child < PRODUCTIONS[production].arity; child++) {
        uint32_t rule = CHILDREN[PRODUCTIONS[production].children + child], old = child < first ? end : begin;
        while (old < end && rule_of(patient->steps[old]) != rule)
            old = subtree_end(patient->steps, old);
        if (old < end)
            append_stretch(surgery, patient, old, begin = subtree_end(patient->steps, old));
        else if (!sprout(surgery, rng, rule, patient->length))
            return false;
    }
    append_stretch(surgery, patient, end, patient->length);
    return true;
}

/* Chooses another production at `at`, and keeps the children that still fit. */
static inline bool rechoose(Surgery *surgery, Rng *rng, const Derivation *patient, uint32_t at) {
    const Rule *rule = &RULES[rule_of(patient->steps[at])];
    if (rule->choices == 1) return false;
    uint32_t production = rule->first + random_other(rng, rule->choices, patient->steps[at] - rule->first);
    return rebuild(surgery, rng, patient, at, production, at + 1, 0);
}

/* Grows a small subtree at `at`, and hangs the old one at one of its nodes with the same rule. */
static inline bool wrap(Surgery *surgery, Rng *rng, const Derivation *patient, uint32_t at) {
    uint32_t rule = rule_of(patient->steps[at]), end = subtree_end(patient->steps, at);
    Derivation *result = &surgery->result;
    for (int tries = 0; tries < 4 && RULES[rule].recursive; tries++) {
        begin_result(surgery, patient, at);
        if (!sprout(surgery, rng, rule, patient->length)) return false;
        Derivation below = {result->steps + at + 1, result->length - at - 1};
        uint32_t foot = at + 1 + random_node_of(&below, rng, rule);
        if (foot == result->length) continue;
        uint32_t after = subtree_end(result->steps, foot), rest = result->length - after;
        memmove(result->steps + foot + (end - at), result->steps + after, rest * sizeof(uint32_t));
        result->length = foot;
        append_stretch(surgery, patient, at, end);
        result->length += rest;
        append_stretch(surgery, patient, end, patient->length);
        return true;
    }
    return false;
}

/* Replaces the subtree at `at` by one of its own subtrees with the same rule. */
static inline bool hoist(Surgery *surgery, Rng *rng, const Derivation *patient, uint32_t at) {
    uint32_t end = subtree_end(patient->steps, at);
    Derivation below = {patient->steps + at + 1, end - at - 1};
    uint32_t inner = at + 1 + random_node_of(&below, rng, rule_of(patient->steps[at]));
    if (inner == end) return false;
    begin_result(surgery, patient, at);
    append_stretch(surgery, patient, inner, subtree_end(patient->steps, inner));
    append_stretch(surgery, patient, end, patient->length);
    return true;
}

/* One small random edit. */
static inline bool operate_on(Surgery *surgery, Rng *rng, const Derivation *patient) {
    uint32_t at = random_choice_point(patient, rng), kind = random_below(rng, 8);
    if (kind < 3 && wrap(surgery, rng, patient, at)) return true;
    if (kind == 3 && hoist(surgery, rng, patient, at)) return true;
    return rechoose(surgery, rng, patient, at);
}
