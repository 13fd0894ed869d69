/* Edits to a derivation that leave the rest of the tree as it was. Needs the grammar's tables.
 * A result may pass a representation's limits: the representation trims it. */
#pragma once
#include "grammar/trees.h"

/* The height and the steps that a new subtree may have beyond the least that its rule needs. */
enum { EXTRA_HEIGHT = 2, EXTRA_STEPS = 64 };
enum { NEW_SUBTREES = 4 }; /* that an edit always has room for */
enum { EDIT_TRIES = 4 };

/* The odds of each kind of edit. */
enum { INSERTION_ODDS = 3, HOIST_ODDS = 1, REPLACEMENT_ODDS = 4 };

typedef struct {
    Derivation original, donor, result;
    const Derivation *mapped; /* the derivation that `map` last wrote */
    Pending *stack;
    uint32_t room; /* in the result */
} Editor;

static inline void editor_open(Editor *editor, Arena *arena, uint32_t most_steps) {
    editor->room = 2 * most_steps + NEW_SUBTREES * EXTRA_STEPS;
    ARENA_ARRAY(arena, editor->original.steps, most_steps);
    ARENA_ARRAY(arena, editor->donor.steps, most_steps);
    ARENA_ARRAY(arena, editor->result.steps, editor->room);
    ARENA_ARRAY(arena, editor->stack, editor->room);
}

static inline void begin_result(Editor *editor, const Derivation *original, uint32_t at) {
    editor->result.length = 0;
    append_steps(&editor->result, original->steps, at);
}

static inline void append_stretch(Editor *editor, const Derivation *from, uint32_t begin, uint32_t end) {
    append_steps(&editor->result, from->steps + begin, end - begin);
}

/* Replaces a subtree of the original by one of the donor's with the same rule. */
static inline bool take_subtree(Editor *editor, Rng *rng, const Derivation *original, const Derivation *donor) {
    for (int tries = 0; tries < EDIT_TRIES; tries++) {
        uint32_t at = random_choice_point(original, rng);
        uint32_t from = random_node_of(donor, rng, rule_of(original->steps[at]));
        if (from == donor->length) continue;
        begin_result(editor, original, at);
        append_stretch(editor, donor, from, subtree_end(donor->steps, from));
        append_stretch(editor, original, subtree_end(original->steps, at), original->length);
        return true;
    }
    return false;
}

/* Appends a small random subtree, leaving `reserved` steps of the result free. */
static inline bool append_random_subtree(Editor *editor, Rng *rng, uint32_t rule, uint32_t reserved) {
    uint32_t size = RULES[rule].size + EXTRA_STEPS;
    uint32_t height = RULES[rule].height + random_below(rng, EXTRA_HEIGHT + 1);
    if ((uint64_t)editor->result.length + size + reserved > editor->room) return false;
    grow(growth_begin(editor->stack, rule, height, size), rng, false, &editor->result);
    return true;
}

/* Chooses another production at `at`. Its children are the old subtrees, in order, where their rules fit. The others
 * are new. */
static inline bool replace_node(Editor *editor, Rng *rng, const Derivation *original, uint32_t at) {
    const Rule *rule = &RULES[rule_of(original->steps[at])];
    if (rule->choices == 1) return false;
    uint32_t production = rule->first + random_other(rng, rule->choices, original->steps[at] - rule->first);
    uint32_t unused = at + 1; /* the first old subtree that may still be kept */
    uint32_t end = subtree_end(original->steps, at);
    begin_result(editor, original, at);
    editor->result.steps[editor->result.length++] = production;
    for (uint32_t child = 0; child < PRODUCTIONS[production].arity; child++) {
        uint32_t child_rule = CHILDREN[PRODUCTIONS[production].children + child];
        uint32_t old = unused;
        while (old < end && rule_of(original->steps[old]) != child_rule)
            old = subtree_end(original->steps, old);
        if (old < end) {
            unused = subtree_end(original->steps, old);
            append_stretch(editor, original, old, unused);
        } else if (!append_random_subtree(editor, rng, child_rule, original->length)) {
            return false;
        }
    }
    append_stretch(editor, original, end, original->length);
    return true;
}

/* Grows a small subtree at `at`, and hangs the old one at one of its nodes with the same rule. */
static inline bool insert_node(Editor *editor, Rng *rng, const Derivation *original, uint32_t at) {
    uint32_t rule = rule_of(original->steps[at]);
    uint32_t end = subtree_end(original->steps, at);
    Derivation *result = &editor->result;
    for (int tries = 0; tries < EDIT_TRIES && RULES[rule].recursive; tries++) {
        begin_result(editor, original, at);
        if (!append_random_subtree(editor, rng, rule, original->length)) return false;
        Derivation below = {result->steps + at + 1, result->length - at - 1};
        uint32_t foot = at + 1 + random_node_of(&below, rng, rule);
        if (foot == result->length) continue;
        uint32_t after = subtree_end(result->steps, foot);
        uint32_t rest = result->length - after;
        memmove(result->steps + foot + (end - at), result->steps + after, rest * sizeof(uint32_t));
        result->length = foot;
        append_stretch(editor, original, at, end);
        result->length += rest;
        append_stretch(editor, original, end, original->length);
        return true;
    }
    return false;
}

/* Replaces the subtree at `at` by one of its own subtrees with the same rule. */
static inline bool hoist(Editor *editor, Rng *rng, const Derivation *original, uint32_t at) {
    uint32_t end = subtree_end(original->steps, at);
    Derivation below = {original->steps + at + 1, end - at - 1};
    uint32_t inner = at + 1 + random_node_of(&below, rng, rule_of(original->steps[at]));
    if (inner == end) return false;
    begin_result(editor, original, at);
    append_stretch(editor, original, inner, subtree_end(original->steps, inner));
    append_stretch(editor, original, end, original->length);
    return true;
}

/* One small random edit. */
static inline bool edit_at_random(Editor *editor, Rng *rng, const Derivation *original) {
    uint32_t at = random_choice_point(original, rng);
    uint32_t kind = random_below(rng, INSERTION_ODDS + HOIST_ODDS + REPLACEMENT_ODDS);
    if (kind < INSERTION_ODDS && insert_node(editor, rng, original, at)) return true;
    bool hoists = kind >= INSERTION_ODDS && kind < INSERTION_ODDS + HOIST_ODDS;
    if (hoists && hoist(editor, rng, original, at)) return true;
    return replace_node(editor, rng, original, at);
}
