/* Which symbol is next: mapping in each order, and its reverse. */
#pragma once
#include "representations/ge/choosing.h"

static Move move_of(uint32_t production) {
    Move move = {production, PRODUCTIONS[production].arity, {0}};
    for (uint32_t child = 0; child < move.arity && child < WIDE_CHILDREN; child++)
        move.children[child] = CHILDREN[PRODUCTIONS[production].children + child];
    if (move.arity == 2) move.children[2] = move.children[1];
    return move;
}

/* The moves by production, and then, if the modulo rule has a short period, by a codon's remainder and rule. */
static void tabulate_moves(Workspace *w) {
    for (uint32_t production = 0; production < PRODUCTION_COUNT; production++)
        w->moves[production] = move_of(production);
    for (uint32_t at = 0; at != PERIOD * RULE_COUNT; at++) {
        const Rule *rule = &RULES[at % RULE_COUNT];
        w->moves[PRODUCTION_COUNT + at] = move_of(rule->first + at / RULE_COUNT % rule->choices);
    }
}

/* NULL when the codons have run out. With `periodic`, the division need not wait for the rule. */
static inline __attribute__((always_inline)) const Move *next_move(Workspace *w, Tape *tape, uint32_t rule,
                                                                   bool periodic) {
    uint32_t production;
    Word codon = 0;
    if (!periodic) return choose(w, tape, rule, &production) ? w->moves + production : NULL;
    if (reads_codon(w, rule) && !tape_read(tape, &codon)) return NULL;
    return w->moves + PRODUCTION_COUNT + codon % (PERIOD + !PERIOD) * RULE_COUNT + (size_t)rule;
}

/* The usual order, and the hot loop. Its time is the wait from one rule to the next: so the first child stays in a
 * register, and no branch depends on a codon. */
static inline __attribute__((always_inline)) Reading map_leftmost(Workspace *w, Tape tape, Derivation *derivation,
                                                                  bool periodic) {
    Pending *bottom = w->stack;
    Pending *top = bottom + 1; /* the last leaf pops an entry that is never used */
    uint32_t *step = derivation->steps;
    uint32_t rule = 0;
    uint32_t height = w->limits.height;
    for (int64_t room = (int64_t)w->limits.steps - 1; top != bottom;) {
        const Move *move = next_move(w, &tape, rule, periodic);
        if (!move) return reading_of(w, tape, UNFINISHED);
        uint32_t arity = move->arity;
        uint32_t leaf = -(uint32_t)!arity;
        if (!height--) return reading_of(w, tape, TOO_DEEP);
        room -= arity;
        if (room < 0) return reading_of(w, tape, UNFINISHED);
        *step++ = move->production;
        Pending waiting = *top;
        top[1] = (Pending){move->children[2], height};
        top[2] = (Pending){move->children[1], height};
        if (arity > WIDE_CHILDREN)
            for (uint32_t child = 1; child < arity; child++)
                top[arity - child] = (Pending){CHILDREN[PRODUCTIONS[move->production].children + child], height};
        top += (ptrdiff_t)arity - 1;
        rule = move->children[0] | (waiting.rule & leaf);
        height ^= (height ^ waiting.height) & leaf;
    }
    derivation->length = (uint32_t)(step - derivation->steps);
    return reading_of(w, tape, COMPLETE);
}

/* The nodes that wait to be expanded: waiting[begin, end). Where a codon picks among them, they are in the text's
 * order. */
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
    case BREADTH_FIRST:
        return frontier->waiting[frontier->begin++];
    case DEPTH_FIRST:
        return frontier->waiting[--frontier->end];
    case BY_CODON:
        frontier->taken = position % frontier->end;
        return frontier->waiting[frontier->taken];
    default:
        break;
    }
    uint32_t at = random_below(&frontier->rng, frontier->end);
    uint32_t node = frontier->waiting[at];
    frontier->waiting[at] = frontier->waiting[--frontier->end];
    return node;
}

/* Adds the children of the node that was taken last. Their number cannot be predicted, so the first few are written
 * whether they exist or not, and the nearest of the nodes after them are moved by a copy of fixed size. */
static inline __attribute__((always_inline)) void frontier_add(Frontier *frontier, const Node *parent) {
    uint32_t arity = parent->arity;
    uint32_t *place = frontier->waiting + frontier->end;
    uint32_t nearest[WIDE_MOVE] = {0};
    bool inserts = frontier->order == BY_CODON;
    bool reversed = frontier->order == DEPTH_FIRST;
    uint32_t first = parent->children + (reversed ? arity - 1 : 0);
    uint32_t stride = reversed ? -1u : 1;
    if (inserts) {
        uint32_t after = --frontier->end - frontier->taken;
        place = frontier->waiting + frontier->taken;
        memcpy(nearest, place + 1, sizeof nearest);
        if (after > WIDE_MOVE)
            memmove(place + arity + WIDE_MOVE, place + 1 + WIDE_MOVE, (after - WIDE_MOVE) * sizeof *place);
    }
    for (uint32_t child = 0; child < WIDE_CHILDREN; child++)
        place[child] = first + child * stride;
    for (uint32_t child = WIDE_CHILDREN; child < arity; child++)
        place[child] = first + child * stride;
    if (inserts) memcpy(place + arity, nearest, sizeof nearest);
    frontier->end += arity;
}

static inline bool frontier_empty(const Frontier *frontier) {
    return frontier->begin == frontier->end;
}

/* Gives a node its production and its children. False if the tree would pass the limit on steps. */
static inline bool expand_node(Workspace *w, Node *node, const Move *move, uint32_t *count) {
    uint32_t production = move->production;
    uint32_t arity = move->arity;
    uint32_t height = node->symbol.height - 1;
    Node *children = w->nodes + *count;
    if (arity > w->limits.steps - *count) return false;
    node->production = production;
    node->arity = arity;
    node->children = *count;
    for (uint32_t child = 0; child < WIDE_CHILDREN; child++)
        children[child].symbol = (Pending){move->children[child], height};
    for (uint32_t child = WIDE_CHILDREN; child < arity; child++)
        children[child].symbol = (Pending){CHILDREN[PRODUCTIONS[production].children + child], height};
    *count += arity;
    return true;
}

static Reading map_in_order(Workspace *w, const Word *words, Tape tape, Derivation *derivation, bool periodic) {
    uint32_t count = 1;
    /* Where each node takes a codon, too many nodes show early that the codons will run out. A redraw must know which
     * comes first. */
    bool foresees = w->variant.eager && w->parameters.too_deep != REDRAW;
    uint64_t most = foresees ? (uint64_t)(tape.end - tape.first) / CODON_WORDS * (tape.wraps + 1ull) : UINT64_MAX;
    w->nodes[0].symbol = (Pending){0, w->limits.height};
    for (Frontier frontier = frontier_begin(w, w->variant.order, words); !frontier_empty(&frontier);) {
        Word position = 0;
        if (frontier.order == BY_CODON && !tape_read(&tape, &position)) return reading_of(w, tape, UNFINISHED);
        Node *node = &w->nodes[frontier_take(&frontier, position)];
        const Move *move = next_move(w, &tape, node->symbol.rule, periodic);
        if (!move) return reading_of(w, tape, UNFINISHED);
        if (!node->symbol.height) return reading_of(w, tape, TOO_DEEP);
        if (!expand_node(w, node, move, &count) || count > most) return reading_of(w, tape, UNFINISHED);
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
    if (BY_VOTES) {
        memset(w->votes, 0, sizeof w->votes);
        memset(w->votes_by_rule, 0, sizeof w->votes_by_rule);
    }
    Tape tape = tape_of(w, genome);
    bool periodic = PERIOD != 0 && w->variant.digits == DIGITS[0];
    if (w->variant.order != DEPTH_FIRST) return map_in_order(w, genome->words, tape, derivation, periodic);
    return periodic ? map_leftmost(w, tape, derivation, true) : map_leftmost(w, tape, derivation, false);
}

/* Writes the codons that map to a derivation, and no more. False if it passes a limit. */
static bool write_genome(Workspace *w, Rng *rng, const Derivation *derivation, Genome *genome) {
    uint32_t count = 1;
    uint32_t codons = 0;
    Word *words = genome->words;
    Word *word = words + header_words(w);
    const uint32_t *step = derivation->steps;
    w->nodes[0].symbol = (Pending){0, w->limits.height};
    for (Frontier frontier = frontier_begin(w, DEPTH_FIRST, words); !frontier_empty(&frontier);) {
        Node *node = &w->nodes[frontier_take(&frontier, 0)];
        codons += reads_codon(w, node->symbol.rule);
        if (!node->symbol.height || codons > w->limits.codons || !expand_node(w, node, w->moves + *step++, &count))
            return false;
        frontier_add(&frontier, node);
    }
    if (header_words(w)) words[0] = (Word)(random_bits(rng) >> (64 - CODON_BITS));
    for (Frontier frontier = frontier_begin(w, w->variant.order, words); !frontier_empty(&frontier);) {
        Word position = 0;
        if (frontier.order == BY_CODON) {
            position = random_codon(w, rng);
            *word++ = position;
        }
        const Node *node = &w->nodes[frontier_take(&frontier, position)];
        if (reads_codon(w, node->symbol.rule)) *word++ = codon_for(w, rng, node->production);
        frontier_add(&frontier, node);
    }
    genome->length = (uint32_t)(word - words);
    return true;
}
