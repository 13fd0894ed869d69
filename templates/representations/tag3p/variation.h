/* TAG3P's crossovers and mutations. Each writes a draft, which is accepted if it is within the limits. */
#pragma once
#include "representations/tag3p/growing.h"
#include "representations/tag3p/replacement.h"

enum { CROSSOVER_TRIES = 8, LEAF_TRIES = 4 };

static inline bool random_branch(const Genome *genome, Rng *rng, uint32_t rule, Branch *branch) {
    uint32_t at;
    if (!find_random(genome, rng, ADJOIN, rule, &at)) return false;
    *branch = branch_at(genome, at);
    return true;
}

static inline uint32_t type_of(const Genome *genome, Branch branch) {
    return token_at(genome, branch.begin)->rule;
}

/* The mother's cut is drawn once, so each of her nodes is as likely to be lost: the schema theorem counts on that. */
static bool cross_subtrees(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Branch place, incoming;
    if (!random_branch(mother, rng, ANY_RULE, &place)) return false;
    for (int tries = 0; tries < CROSSOVER_TRIES && random_branch(father, rng, type_of(mother, place), &incoming);
         tries++) {
        splice_words(&w->draft, mother, place, father, incoming);
        if (accept_edit(w, mother, child)) return true;
    }
    return false;
}

static bool cross_lexemes(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    uint32_t at, from;
    for (int tries = 0; tries < CROSSOVER_TRIES && find_random(mother, rng, VARIES, ANY_RULE, &at); tries++) {
        if (!find_random(father, rng, VARIES, token_at(mother, at)->rule, &from)) continue;
        splice_words(&w->draft, mother, lexeme_at(mother, at), father, lexeme_at(father, from));
        if (accept_edit(w, mother, child)) return true;
    }
    return false;
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Workspace *w = workspace;
    bool lexical = random_chance(rng, w->parameters.lexeme_crossover);
    if (!(lexical ? cross_lexemes : cross_subtrees)(w, rng, mother, father, child)) copy_words(child, mother);
}

static bool replace_by_random(Workspace *w, Rng *rng, Genome *genome, Branch place, uint32_t size) {
    Branch incoming;
    if (!grow_branch(w, rng, type_of(genome, place), size, &incoming)) return false;
    splice_words(&w->draft, genome, place, &w->fresh, incoming);
    return accept_edit(w, genome, genome);
}

static bool subtree_mutation(Workspace *w, Rng *rng, Genome *genome) {
    Branch place;
    return random_branch(genome, rng, ANY_RULE, &place)
           && replace_by_random(w, rng, genome, place, nodes_in(genome, place));
}

static bool regrowth(Workspace *w, Rng *rng, Genome *genome) {
    Branch place;
    return random_branch(genome, rng, ANY_RULE, &place)
           && replace_by_random(w, rng, genome, place, 1 + random_below(rng, w->initial_size));
}

static bool insertion(Workspace *w, Rng *rng, Genome *genome) {
    uint32_t at;
    return find_random(genome, rng, w->site_flags, ANY_RULE, &at)
           && replace_by_random(w, rng, genome, site_at(genome, at), 1);
}

/* Lists the nodes of the derivation tree in `nodes`, and returns their number. */
static uint32_t list_nodes(Workspace *w, const Genome *genome) {
    TagNode *nodes = w->nodes;
    uint32_t count = 1;
    uint32_t *owners = w->linked.sites;
    uint32_t top = 1;
    owners[0] = 0;
    for (uint32_t at = 0; at < genome->length; at++) { /* branches here could not be predicted, so there are few */
        const Token *token = token_at(genome, at);
        uint32_t owner = owners[--top];
        uint32_t adjoins = token->flags == ADJOIN;
        uint32_t parent = nodes[owner].parent;
        nodes[count] = (TagNode){.begin = at, .parent = owner};
        owner = adjoins ? count : token->flags == FOOT ? parent : owner;
        count += adjoins;
        for (uint32_t child = 0; child < WIDE_PUSH; child++)
            owners[top + child] = owner;
        for (uint32_t child = WIDE_PUSH; child < token->arity; child++)
            owners[top + child] = owner;
        top += token->arity;
    }
    for (uint32_t node = 1; node < count; node++)
        nodes[nodes[node].parent].has_children = true;
    return count;
}

/* Finds a leaf other than the root, uniformly. A few guesses find one unless the tree is mostly a chain. */
static bool random_leaf(Workspace *w, Rng *rng, const Genome *genome, Branch *leaf) {
    for (int tries = 0; tries < LEAF_TRIES; tries++) {
        if (!random_branch(genome, rng, ANY_RULE, leaf)) return false;
        if (nodes_in(genome, *leaf) == 1) return true;
    }
    uint32_t count = list_nodes(w, genome);
    uint32_t leaves = 0;
    uint32_t chosen = 0;
    for (uint32_t node = 1; node < count; node++)
        leaves += !w->nodes[node].has_children;
    for (uint32_t left = 1 + random_below(rng, leaves); left;)
        left -= !w->nodes[++chosen].has_children;
    *leaf = branch_at(genome, w->nodes[chosen].begin);
    return true;
}

static bool deletion(Workspace *w, Rng *rng, Genome *genome) {
    Branch leaf;
    if (!random_leaf(w, rng, genome, &leaf)) return false;
    cut_out(&w->draft, genome, leaf);
    return accept_edit(w, genome, genome);
}

static bool relocation(Workspace *w, Rng *rng, Genome *genome) {
    Branch moved;
    uint32_t at;
    if (!random_branch(genome, rng, ANY_RULE, &moved)) return false;
    cut_out(&w->rest, genome, moved);
    if (!find_random(&w->rest, rng, w->site_flags, type_of(genome, moved), &at) || at == moved.begin) return false;
    splice_words(&w->draft, &w->rest, site_at(&w->rest, at), genome, moved);
    return accept_edit(w, genome, genome);
}

static bool duplication(Workspace *w, Rng *rng, Genome *genome) {
    Branch copied;
    uint32_t at;
    if (!random_branch(genome, rng, ANY_RULE, &copied)) return false;
    if (!find_random(genome, rng, w->site_flags, type_of(genome, copied), &at)) return false;
    splice_words(&w->draft, genome, site_at(genome, at), genome, copied);
    return accept_edit(w, genome, genome);
}

static bool truncation(Workspace *w, Rng *rng, Genome *genome) {
    Branch place;
    if (!random_branch(genome, rng, ANY_RULE, &place)) return false;
    cut_out(&w->draft, genome, place);
    return accept_edit(w, genome, genome);
}

/* A lexeme of several productions is redrawn from any one of them down. */
static bool lexeme_mutation(Workspace *w, Rng *rng, Genome *genome) {
    Branch lexeme;
    uint32_t at;
    if (!find_random(genome, rng, VARIES, ANY_RULE, &at)) return false;
    for (int tries = 0;
         tries < DRAW_TRIES && grow_alone(w, rng, (uint32_t)ROOTS[token_at(genome, at)->rule].lexicon, &lexeme);
         tries++) {
        splice_words(&w->draft, genome, lexeme_at(genome, at), &w->fresh, lexeme);
        if (accept_if_changed(w, genome)) return true;
    }
    return false;
}
