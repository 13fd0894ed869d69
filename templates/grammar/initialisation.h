/* The trees of a first population: grow, full and position-independent grow, each with a least height.
 * Needs the grammar's tables. */
#pragma once
#include "grammar/trees.h"

enum Method { GROW, FULL, PI_GROW };

/* A node of a tree that is built out of order. Its children stand together. */
typedef struct {
    Pending symbol;
    uint32_t production, children;
} TreeNode;

typedef struct {
    Pending *stack;
    TreeNode *nodes;
    uint32_t *open; /* the nodes that have no production yet */
    uint32_t node_count, open_count;
    uint32_t spare; /* as in Growth */
    uint32_t least_height;
    uint32_t *limits; /* see `limit_for` */
} Initialiser;

static const uint32_t UNREACHABLE = UINT32_MAX / 2;

/* The lowest limit on height under which a rule has a tree of at least `height`. */
static inline uint32_t *limit_for(const Initialiser *init, uint32_t rule, uint32_t height) {
    return &init->limits[(size_t)(height - 1) * RULE_COUNT + rule];
}

static void tabulate_limits(Initialiser *init) {
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
        *limit_for(init, rule, 1) = RULES[rule].height;
    for (uint32_t height = 2; height <= init->least_height; height++) {
        for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
            *limit_for(init, rule, height) = UNREACHABLE;
        for (const Production *p = PRODUCTIONS; p < PRODUCTIONS + PRODUCTION_COUNT; p++) {
            uint32_t *lowest = limit_for(init, p->rule, height);
            for (uint32_t child = 0; child < p->arity; child++) {
                uint32_t limit = 1 + *limit_for(init, CHILDREN[p->children + child], height - 1);
                if (limit < p->height) limit = p->height;
                if (limit < *lowest) *lowest = limit;
            }
        }
    }
}

/* The least height is lowered to one that the grammar can reach within the greatest. */
static void initialiser_open(Initialiser *init, Arena *arena, uint32_t most_steps, uint32_t least_height,
                             uint32_t greatest_height) {
    init->least_height = least_height;
    ARENA_ARRAY(arena, init->stack, most_steps);
    ARENA_ARRAY(arena, init->nodes, most_steps);
    ARENA_ARRAY(arena, init->open, most_steps + WIDE_PUSH);
    ARENA_ARRAY(arena, init->limits, (size_t)least_height * RULE_COUNT);
    if (arena->failed) return;
    tabulate_limits(init);
    while (init->least_height > 1 && *limit_for(init, 0, init->least_height) > greatest_height)
        init->least_height--;
}

/* Whether it asks for more than any tree has. */
static inline bool has_least_height(const Initialiser *init) {
    return init->least_height > RULES[0].height;
}

/* The slots take turns at each limit on height. */
static inline uint32_t ramped_height(uint32_t turn, uint32_t lowest, uint32_t highest) {
    return lowest < highest ? lowest + turn % (highest - lowest + 1) : highest;
}

static inline void begin_tree(Initialiser *init, uint32_t height, uint32_t steps) {
    init->spare = growth_begin(&init->nodes[0].symbol, 0, height, steps).spare;
    init->open[0] = 0;
    init->node_count = 1;
    init->open_count = 1;
}

/* A growth that has only this open node waiting. */
static inline Growth growth_at(Initialiser *init, uint32_t place) {
    return (Growth){&init->nodes[init->open[place]].symbol, 1, init->spare};
}

/* Gives an open node its production. Its children become the last open nodes. */
static void expand_open_node(Initialiser *init, uint32_t place, uint32_t production) {
    TreeNode *node = &init->nodes[init->open[place]];
    const Production *chosen = &PRODUCTIONS[production];
    init->open[place] = init->open[--init->open_count];
    init->spare += RULES[node->symbol.rule].size - chosen->size;
    node->production = production;
    node->children = init->node_count;
    for (uint32_t child = 0; child < chosen->arity; child++) {
        init->nodes[init->node_count].symbol = (Pending){CHILDREN[chosen->children + child], node->symbol.height - 1};
        init->open[init->open_count++] = init->node_count++;
    }
}

/* Writes the finished tree in leftmost order. */
static void write_tree(Initialiser *init, Derivation *tree) {
    uint32_t *waiting = init->open;
    tree->length = 0;
    waiting[0] = 0;
    for (uint32_t top = 1; top;) {
        const TreeNode *node = &init->nodes[waiting[--top]];
        tree->steps[tree->length++] = node->production;
        for (uint32_t child = PRODUCTIONS[node->production].arity; child--;)
            waiting[top++] = node->children + child;
    }
}

/* Open nodes are expanded in random order. They take recursive productions until one branch is as deep as it may be,
 * and so does the last node that could grow. */
static void grow_position_independently(Initialiser *init, Rng *rng) {
    bool at_limit = false;
    uint32_t can_grow = RULES[0].recursive;
    while (init->open_count) {
        uint32_t place = random_below(rng, init->open_count);
        Growth growth = growth_at(init, place);
        Pending next = growth_next(&growth);
        can_grow -= RULES[next.rule].recursive;
        uint32_t production = growth_choose(&growth, rng, !at_limit || !can_grow);
        const Production *chosen = &PRODUCTIONS[production];
        at_limit |= chosen->height == next.height;
        for (uint32_t child = 0; child < chosen->arity; child++)
            can_grow += RULES[CHILDREN[chosen->children + child]].recursive;
        expand_open_node(init, place, production);
    }
}

/* Expands one random branch from the root, far enough for the least height, or as far as the steps allow. */
static void grow_deep_branch(Initialiser *init, Rng *rng) {
    uint32_t place = 0;
    for (uint32_t height = init->least_height; height > 1; height--) {
        Growth growth = growth_at(init, place);
        Pending next = growth_next(&growth);
        const Rule *rule = &RULES[next.rule];
        uint32_t candidates = 0;
        uint32_t chosen = 0;
        uint32_t chosen_child = 0;
        for (uint32_t production = rule->first; production < rule->first + rule->choices; production++) {
            if (!growth_allows(&growth, production)) continue;
            for (uint32_t child = 0; child < PRODUCTIONS[production].arity; child++) {
                uint32_t below = CHILDREN[PRODUCTIONS[production].children + child];
                if (*limit_for(init, below, height - 1) >= next.height || random_below(rng, ++candidates)) continue;
                chosen = production;
                chosen_child = child;
            }
        }
        if (!candidates) return;
        expand_open_node(init, place, chosen);
        place = init->open_count - PRODUCTIONS[chosen].arity + chosen_child;
    }
}

/* A tree that comes out too low is grown again, around a branch that is deep enough. */
static void grow_first_tree(Initialiser *init, Rng *rng, enum Method method, uint32_t height, uint32_t steps,
                            Derivation *tree) {
    uint32_t lowest = *limit_for(init, 0, init->least_height);
    if (height < lowest) height = lowest;
    if (method == PI_GROW) {
        begin_tree(init, height, steps);
        grow_position_independently(init, rng);
        write_tree(init, tree);
    } else {
        tree->length = 0;
        grow(growth_begin(init->stack, 0, height, steps), rng, method == FULL, tree);
    }
    if (!has_least_height(init) || height_of(tree, init->open) >= init->least_height) return;
    begin_tree(init, height, steps);
    grow_deep_branch(init, rng);
    while (init->open_count) {
        uint32_t place = random_below(rng, init->open_count);
        Growth growth = growth_at(init, place);
        expand_open_node(init, place, growth_choose(&growth, rng, method == FULL));
    }
    write_tree(init, tree);
}
