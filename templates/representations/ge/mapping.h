/* Which symbol is next: mapping in each order, and its reverse. */
#pragma once
#include "representations/ge/choosing.h"

static Reading map_leftmost(Workspace *w, Tape tape, Derivation *derivation) {
    Pending *stack = w->stack;
    uint32_t *steps = derivation->steps, length = 0, top = 1, room = w->limits.steps - 1, production;
    for (stack[0] = (Pending){0, w->limits.height}; top; steps[length++] = production) {
        Pending next = stack[--top];
        if (!choose(w, &tape, next.rule, &production)) return reading_of(w, tape, UNFINISHED);
        if (!next.height) return reading_of(w, tape, TOO_DEEP);
        const Production *chosen = &PRODUCTIONS[production];
        if (chosen->arity > room) return reading_of(w, tape, UNFINISHED);
        room -= chosen->arity;
        for (uint32_t child = chosen->arity; child--;) stack[top++] = (Pending){CHILDREN[chosen->children + child], next.height - 1};
    }
    derivation->length = length;
    return reading_of(w, tape, COMPLETE);
}

/* The nodes that wait to be expanded: waiting[begin, end). Where a codon picks among them, they are in the text's order. */
typedef struct {
    enum Order order;
    uint32_t *waiting, begin, end;
    uint32_t taken; /* where the node that was taken last stood */
    Rng rng;
} Frontier;

static inline Frontier frontier_begin(Workspace *w, enum Order order, const Word *words) {
    w->waiting[0] = 0;
    return (Frontier){order, w->waiting, 0, 1, 0, {order == RANDOM_ORDER ? scramble(words[0]) : 0}};
}

static inline uint32_t frontier_take(Frontier *frontier, Word position) {
    switch (frontier->order) {
    case BREADTH_FIRST: return frontier->waiting[frontier->begin++];
    case DEPTH_FIRST: return frontier->waiting[--frontier->end];
    case BY_CODON: return frontier->waiting[frontier->taken = position % frontier->end];
    default: break;
    }
    uint32_t at = random_below(&frontier->rng, frontier->end), node = frontier->waiting[at];
    frontier->waiting[at] = frontier->waiting[--frontier->end];
    return node;
}

/* Adds the children of the node that was taken last. */
static inline void frontier_add(Frontier *frontier, const Node *parent) {
    uint32_t arity = PRODUCTIONS[parent->production].arity, *place = frontier->waiting + frontier->end;
    if (frontier->order == BY_CODON) {
        place = frontier->waiting + frontier->taken;
        memmove(place + arity, place + 1, (--frontier->end - frontier->taken) * sizeof *place);
    }
    for (uint32_t child = 0; child < arity; child++)
        place[frontier->order == DEPTH_FIRST ? arity - 1 - child : child] = parent->children + child;
    frontier->end += arity;
}

static inline bool frontier_empty(const Frontier *frontier) { return frontier->begin == frontier->end; }

/* Gives a node its production and its children. False if the tree would pass the limit on steps. */
static inline bool expand_node(Workspace *w, Node *node, uint32_t production, uint32_t *count) {
    const Production *chosen = &PRODUCTIONS[production];
    if (chosen->arity > w->limits.steps - *count) return false;
    node->production = production, node->children = *count;
    for (uint32_t child = 0; child < chosen->arity; child++)
        w->nodes[(*count)++].symbol = (Pending){CHILDREN[chosen->children + child], node->symbol.height - 1};
    return true;
}

static Reading map_in_order(Workspace *w, const Word *words, Tape tape, Derivation *derivation) {
    uint32_t count = 1, production;
    w->nodes[0].symbol = (Pending){0, w->limits.height};
    for (Frontier frontier = frontier_begin(w, w->variant.order, words); !frontier_empty(&frontier);) {
        Word position = 0;
        if (frontier.order == BY_CODON && !tape_read(&tape, &position)) return reading_of(w, tape, UNFINISHED);
        Node *node = &w->nodes[frontier_take(&frontier, position)];
        if (!choose(w, &tape, node->symbol.rule, &production)) return reading_of(w, tape, UNFINISHED);
        if (!node->symbol.height) return reading_of(w, tape, TOO_DEEP);
        if (!expand_node(w, node, production, &count)) return reading_of(w, tape, UNFINISHED);
        frontier_add(&frontier, node);
    }
    derivation->length = 0;
    for (Frontier frontier = frontier_begin(w, DEPTH_FIRST, words); !frontier_empty(&frontier);) {
        const Node *node = &w->nodes[frontier_take(&frontier, 0)];
        derivation->steps[derivation->length++] = node->production;
        frontier_add(&frontier, node);
    }
    return reading_of(w, tape, COMPLETE);
}

static Reading read_genome(Workspace *w, const Genome *genome, Derivation *derivation) {
    if (genome->length < header_words(w)) return (Reading){UNFINISHED, 0};
    if (BY_VOTES) memset(w->votes, 0, sizeof w->votes), memset(w->votes_by_rule, 0, sizeof w->votes_by_rule);
    Tape tape = tape_of(w, genome);
    return w->variant.order == DEPTH_FIRST ? map_leftmost(w, tape, derivation) : map_in_order(w, genome->words, tape, derivation);
}

/* Writes the codons that map to a derivation, and no more. False if it passes a limit. */
static bool write_genome(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    uint32_t count = 1, codons = 0;
    Word *words = genome->words, *word = words + header_words(w);
    const uint32_t *step = derivation->steps;
    w->nodes[0].symbol = (Pending){0, w->limits.height};
    for (Frontier frontier = frontier_begin(w, DEPTH_FIRST, words); !frontier_empty(&frontier);) {
        Node *node = &w->nodes[frontier_take(&frontier, 0)];
        codons += reads_codon(w, node->symbol.rule);
        if (!node->symbol.height || codons > w->limits.codons || !expand_node(w, node, *step++, &count)) return false;
        frontier_add(&frontier, node);
    }
    if (header_words(w)) words[0] = (Word)(random_bits(rng) >> 33);
    for (Frontier frontier = frontier_begin(w, w->variant.order, words); !frontier_empty(&frontier);) {
        Word position = frontier.order == BY_CODON ? (*word++ = random_codon(w, rng)) : 0;
        const Node *node = &w->nodes[frontier_take(&frontier, position)];
        if (reads_codon(w, node->symbol.rule)) *word++ = codon_for(w, rng, node->production);
        frontier_add(&frontier, node);
    }
    genome->length = (uint32_t)(word - words);
    return true;
}
