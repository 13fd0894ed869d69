/* Between TAG3P's genomes and derivations of the user's grammar. */
#pragma once
#include "representations/tag3p/genome.h"

static void prepare(Workspace *w, Bounds *bounds) {
    w->min_size = (uint32_t)w->parameters.min_size;
    w->initial_size = (uint32_t)w->parameters.initial_size;
    w->max_size = (uint32_t)w->parameters.max_size;
    w->max_steps = (uint32_t)w->parameters.max_steps;
    w->site_flags = SITE | (w->parameters.foot_adjunction ? FOOT : 0);
    *bounds = (Bounds){.words = w->max_steps + 2 * (w->max_size - 1), .steps = w->max_steps};

    enum { MARGIN = 4 + WIDE_PUSH }; /* a grown branch has a hole and two more marks, and stacks are pushed wide */
    size_t room = (size_t)bounds->words + MARGIN;
    w->draft.words = arena_take(&w->arena, 2 * room, sizeof(Word));
    w->rest.words = arena_take(&w->arena, room, sizeof(Word));
    w->fresh.words = arena_take(&w->arena, room, sizeof(Word));
    ARENA_ARRAY(&w->arena, w->linked.links, room);
    ARENA_ARRAY(&w->arena, w->linked.sites, room);
    ARENA_ARRAY(&w->arena, w->visits, room);
    ARENA_ARRAY(&w->arena, w->nodes, w->max_size + 1);
    ARENA_ARRAY(&w->arena, w->children, w->max_size);
    ARENA_ARRAY(&w->arena, w->lexemes, w->max_steps);
    ARENA_ARRAY(&w->arena, w->reductions, w->max_steps);
}

/* A genome ends in a production, so no mark is stored past the last step. */
static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)workspace;
    (void)rng;
    uint32_t *step = derivation->steps;
    const Word *end = (const Word *)genome->words + genome->length;
    for (const Word *word = genome->words; word < end; word++) {
        *step = *word;
        step += *word < PRODUCTION_COUNT;
    }
    derivation->length = (uint32_t)(step - derivation->steps);
    return true;
}

/* Walks the derived tree, knowing for each waiting word its rule and the derivation node that it belongs to. */
static bool check(void *workspace, const Genome *genome) {
    Workspace *w = workspace;
    uint32_t top = 1;
    uint32_t size = 1;
    uint32_t feet = 0;
    w->visits[0] = (Visit){0, 0};
    for (uint32_t at = 0; at < genome->length; at++) {
        if (!top || word_at(genome, at) >= HOLE_WORD) return false;
        const Token *token = token_at(genome, at);
        Visit visit = w->visits[--top];
        TagNode *owner = &w->nodes[visit.node];
        if (token->rule != visit.label || top + token->arity >= genome->length - at) return false;
        if (token->flags == ADJOIN) {
            bool taken = at && token_at(genome, at - 1)->flags == FOOT;
            if (taken || ROOTS[token->rule].auxiliary == NO_STATE || size == w->max_size) return false;
            w->nodes[size] = (TagNode){.begin = at, .parent = visit.node};
            w->visits[top++] = (Visit){size++, token->rule};
        } else if (token->flags == FOOT) {
            if (!visit.node || !owner->has_root || owner->has_foot
                || token_at(genome, owner->begin)->rule != token->rule) {
                return false;
            }
            owner->has_foot = true;
            feet++;
            w->visits[top++] = (Visit){owner->parent, token->rule};
        } else {
            owner->has_root = true;
            const uint32_t *rules = CHILDREN + PRODUCTIONS[word_at(genome, at)].children;
            for (uint32_t child = token->arity; child--;)
                w->visits[top++] = (Visit){visit.node, rules[child]};
        }
    }
    return !top && feet == size - 1 && within_limits(w, genome->length, size);
}

/* A node with the rule of step `at` among the flat trees that its children have been reduced to, or 0. */
static uint32_t find_foot(Workspace *w, const uint32_t *steps, uint32_t at) {
    const Reduction *reductions = w->reductions;
    uint32_t top = 1;
    w->visits[0].node = at;
    while (top) {
        uint32_t parent = w->visits[--top].node;
        for (uint32_t child = parent + 1; child < reductions[parent].end; child = reductions[child].end) {
            if (rule_of(steps[child]) == rule_of(steps[at])) return child;
            if (TOKENS[steps[reductions[child].root]].flags & SITE) w->visits[top++].node = reductions[child].root;
        }
    }
    return 0;
}

/* From the leaves up: a node whose rule occurs again below it starts an auxiliary tree, which is taken out so that
 * what remains is flat. Trees that already adjoin there move to the new tree's root, so no foot takes an adjunction. */
static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    (void)rng;
    Workspace *w = workspace;
    Reduction *reductions = w->reductions;
    const uint32_t *steps = derivation->steps;
    uint32_t size = 1;
    if (derivation->length > w->max_steps) return false;
    for (uint32_t at = derivation->length; at--;) {
        reductions[at] = (Reduction){at + 1, at, 0, false};
        for (uint32_t child = 0; child < TOKENS[steps[at]].arity; child++)
            reductions[at].end = reductions[reductions[at].end].end;
        uint32_t foot = TOKENS[steps[at]].flags & SITE ? find_foot(w, steps, at) : 0;
        if (!foot) continue;
        reductions[at].root = reductions[foot].root;
        reductions[at].adjoins = reductions[foot].adjoins + 1;
        reductions[foot].adjoins = 0;
        reductions[foot].under_foot = true;
        size++;
    }
    if (size > w->max_size) return false;
    Word *word = genome->words;
    for (uint32_t at = 0; at < derivation->length; at++) {
        for (uint32_t left = reductions[at].adjoins; left; left--)
            *word++ = (Word)(FIRST_ADJOIN + rule_of(steps[at]));
        if (reductions[at].under_foot) *word++ = (Word)(FIRST_FOOT + rule_of(steps[at]));
        *word++ = (Word)steps[at];
    }
    genome->length = (uint32_t)(word - (Word *)genome->words);
    return true;
}
