/* Dynamic SGE. The genome is the length of each rule's list, and then the lists. */
#pragma once

static void prepare(Workspace *w, Bounds *bounds) {
    w->max_depth = (uint32_t)w->parameters.max_depth;
    w->max_steps = (uint32_t)w->parameters.max_steps;
    w->room = RULE_COUNT + 2 * w->max_steps;
    w->mutation = coin_of(w->parameters.mutation);
    *bounds = (Bounds){.words = w->room, .steps = w->max_steps};
    ARENA_ARRAY(&w->arena, w->spare, w->room);
    surgery_open(&w->surgery, &w->arena, w->max_steps);
}

static void find_starts(const Word *lengths, uint32_t *starts) {
    for (uint32_t rule = 0, start = RULE_COUNT; rule < RULE_COUNT; start += lengths[rule++])
        starts[rule] = start;
}

static inline uint64_t key_of(const Genome *genome) {
    return hash_bytes(genome->words, genome->length * sizeof(Word));
}

static void count_used(Workspace *w, const Derivation *derivation) {
    memset(w->used, 0, sizeof w->used);
    for (uint32_t at = 0; at < derivation->length; at++)
        w->used[rule_of(derivation->steps[at])]++;
}

/* Makes the lists start with the derivation's choices. With `keep`, unused integers stay while there is room. */
static void write_lists(Workspace *w, const Derivation *derivation, Genome *genome, bool keep) {
    Word *old = genome->words, *new = w->spare;
    uint32_t *used = w->used, *starts = w->starts, room = w->room - RULE_COUNT - derivation->length, end = RULE_COUNT;
    count_used(w, derivation);
    for (uint32_t rule = 0, old_start = RULE_COUNT; rule < RULE_COUNT; rule++) {
        uint32_t length = keep ? old[rule] : 0, unused = length > used[rule] ? length - used[rule] : 0;
        unused = unused < room ? unused : room;
        if (unused) memcpy(new + end + used[rule], old + old_start + used[rule], unused * sizeof(Word));
        starts[rule] = end;
        room -= unused, old_start += length, end += new[rule] = used[rule] + unused;
    }
    for (uint32_t at = 0; at < derivation->length; at++) {
        uint32_t production = derivation->steps[at], rule = rule_of(production);
        new[starts[rule]++] = production - RULES[rule].first;
    }
    memcpy(old, new, end * sizeof(Word));
    genome->length = end;
    memo_keep(&w->memo, key_of(genome), derivation);
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Workspace *w = workspace;
    Derivation *derivation = &w->surgery.patient;
    derivation->length = 0;
    grow(growth_begin(w->surgery.stack, 0, (uint32_t)w->parameters.initial_depth, w->max_steps), rng, false,
         derivation);
    write_lists(w, derivation, genome, false);
}

/* An integer that is missing, or whose production would pass a limit, is drawn afresh and stored. */
static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    Workspace *w = workspace;
    const Word *words = genome->words;
    uint32_t *step = derivation->steps;
    uint64_t key = key_of(genome);
    bool complete = true;
    w->surgery.mapped = derivation;
    if (memo_recall(&w->memo, key, derivation)) return true;
    find_starts(words, w->starts);
    memset(w->used, 0, sizeof w->used);
    for (Growth growth = growth_begin(w->surgery.stack, 0, w->max_depth, w->max_steps); growth.top;) {
        uint32_t rule = growth_next(&growth).rule, position = w->used[rule]++;
        bool stored = position < words[rule];
        uint32_t production = stored ? RULES[rule].first + words[w->starts[rule] + position] : 0;
        if (!stored || !growth_allows(&growth, production))
            production = growth_choose(&growth, rng, false), complete = false;
        growth_expand(&growth, *step++ = production);
    }
    derivation->length = (uint32_t)(step - derivation->steps);
    if (complete)
        memo_keep(&w->memo, key, derivation);
    else
        write_lists(w, derivation, genome, true);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    (void)workspace;
    const Word *words = genome->words;
    uint32_t at = RULE_COUNT;
    if (genome->length < RULE_COUNT) return false;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        if (words[rule] > genome->length - at) return false;
        for (uint32_t end = at + words[rule]; at < end; at++)
            if (words[at] >= RULES[rule].choices) return false;
    }
    return at == genome->length;
}

/* Writes a derivation as the genome. A subtree that would pass a limit is replaced by one that is drawn at random,
 * and the result is then false. */
static bool transcribe(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    Derivation *trimmed = &w->surgery.donor;
    bool exact = trim(growth_begin(w->surgery.stack, 0, w->max_depth, w->max_steps), rng, derivation, trimmed);
    write_lists(w, trimmed, genome, false);
    return exact;
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    return transcribe(workspace, rng, derivation, genome);
}

static void cross_by_lists(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    const Word *parents[2] = {mother->words, father->words};
    Word *words = child->words;
    uint32_t starts[2] = {RULE_COUNT, RULE_COUNT}, end = RULE_COUNT;
    uint64_t mask = 0;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++, mask >>= 1) {
        if (rule % 64 == 0) mask = random_bits(rng);
        uint32_t length = parents[mask & 1][rule];
        words[rule] = length = length < w->room - end ? length : w->room - end;
        memcpy(words + end, parents[mask & 1] + starts[mask & 1], length * sizeof(Word));
        end += length, starts[0] += parents[0][rule], starts[1] += parents[1][rule];
    }
    child->length = end;
}

#include "representations/subtree_variation.h"

/* Walks the integers that the last mapping used and that have a choice. Flips the one after `skip` others, and then
 * more at the mutation rate if `onward`. */
static void flip_used(Workspace *w, Rng *rng, Genome *genome, uint32_t skip, bool onward) {
    Word *words = genome->words;
    for (uint32_t rule = 0, start = RULE_COUNT; rule < RULE_COUNT; start += words[rule++]) {
        if (RULES[rule].choices == 1) continue;
        for (; skip < w->used[rule]; skip += 1 + random_skip(rng, w->mutation)) {
            words[start + skip] = random_other(rng, RULES[rule].choices, words[start + skip]);
            if (!onward) return;
        }
        skip -= w->used[rule];
    }
}

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    if (how == MUTATE_AT_RATE && w->parameters.mutation == 0) return;
    if (how != MUTATE_SURELY) map(w, rng, genome, &w->surgery.patient);
    if (how != MUTATE_AT_RATE && works_on_subtrees(w, rng)) {
        mutate_by_subtrees(w, rng, genome);
        return;
    }
    count_used(w, w->surgery.mapped);
    if (how == MUTATE_AT_RATE) {
        flip_used(w, rng, genome, random_skip(rng, w->mutation), true);
        return;
    }
    uint32_t total = 0;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
        total += RULES[rule].choices > 1 ? w->used[rule] : 0;
    flip_used(w, rng, genome, random_below(rng, total), false);
}
