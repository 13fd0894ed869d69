/* A program of actions and conditions as a flow graph. The tree's nodes are already in the order in which they run,
 * so each leads to the next unless a condition says otherwise. A node with nothing to do, such as a block, is passed
 * through. The includer defines COMPUTES: whether conditions may compare and compute with numbers. */
#pragma once
#include "reader/actions.h"

/* Arcs lead forward only. One that leads to `tree.count` ends the pass. */
typedef struct {
    uint32_t no, yes; /* they differ only where the node's value is tested */
} Arcs;

/* Starts zeroed; release with `free_flow`. */
typedef struct {
    Tree tree;
    Buffer memory;
    Arcs *arcs;    /* for each node of the tree */
    uint32_t size; /* of the program: its calls and its arithmetic operators */
} Flow;

static inline int primitive_of(const Syntax *node) {
    return (int)node->op - FIRST_FUNCTION;
}

static inline bool is_literal(const Syntax *node) {
    return node->op <= OP_TRUTH;
}

/* Makes a condition lead along the arcs. False if the domain cannot test it. */
static bool link_condition(Flow *flow, uint32_t at, Arcs arcs) {
    const Syntax *nodes = flow->tree.nodes;
    for (;; at = nodes[at].args[0]) {
        const uint32_t op = nodes[at].op;
        const uint32_t right = nodes[at].args[1];
        const uint32_t start_of_right = nodes[at].args[0] + 1;
        if (op == OP_AND || op == OP_OR) {
            if (!link_condition(flow, right, arcs)) return false;
            arcs = op == OP_AND ? (Arcs){arcs.no, start_of_right} : (Arcs){start_of_right, arcs.yes};
        } else if (op == OP_NOT) {
            arcs = (Arcs){arcs.yes, arcs.no};
        } else if (!COMPUTES && (op == OP_EQ || op == OP_NE)) {
            const double number = nodes[right].number;
            if (!is_literal(&nodes[right]) || (number != 0 && number != 1)) return false;
            if ((op == OP_EQ) != (number == 1)) arcs = (Arcs){arcs.yes, arcs.no};
        } else {
            flow->arcs[at] = arcs;
            return COMPUTES || is_sensor(primitive_of(&nodes[at]));
        }
    }
}

/* The `else` starts after the body, and the body jumps over it to the `if` node, which comes last. */
static inline bool link_if(Flow *flow, uint32_t at) {
    const uint32_t condition = flow->tree.nodes[at].args[0];
    const uint32_t body = flow->tree.nodes[at].args[1];
    const Arcs arcs = {.no = body + 1, .yes = condition + 1};
    flow->arcs[body] = (Arcs){at, at};
    flow->arcs[condition] = arcs;
    return is_sensor(primitive_of(&flow->tree.nodes[condition])) || link_condition(flow, condition, arcs);
}

/* Where `and` and `or` give a value, they still skip their right side once the left settles it. */
static inline void link_shortcut(Flow *flow, uint32_t at) {
    const Syntax *node = &flow->tree.nodes[at];
    const uint32_t left = node->args[0];
    if (node->op == OP_AND) flow->arcs[left].no = at;
    if (node->op == OP_OR) flow->arcs[left].yes = at;
}

/* Returns SCORED for a program, MALFORMED for other text, and UNSCORED when out of memory. */
static enum Outcome read_flow(Flow *flow, Text text) {
    const enum Parsed parsed = parse_actions(&flow->tree, text);
    if (parsed != PARSED) return parsed == NOT_PARSED ? MALFORMED : UNSCORED;
    const uint32_t count = flow->tree.count;
    if (!buffer_reserve(&flow->memory, count * (sizeof(Arcs) + sizeof(uint32_t)))) return UNSCORED;
    const Syntax *nodes = flow->tree.nodes;
    Arcs *arcs = flow->arcs = flow->memory.bytes;
    uint32_t *ifs = (uint32_t *)(arcs + count); /* listing them first spares a branch that cannot be predicted */
    uint32_t if_count = 0;
    uint32_t size = 0;
    for (uint32_t at = 0; at < count; at++) {
        const uint32_t op = nodes[at].op;
        arcs[at] = (Arcs){at + 1, at + 1};
        ifs[if_count] = at;
        if_count += op == OP_IF_STATEMENT;
        size += (op >= FIRST_FUNCTION && op < OP_NAME) | (COMPUTES && op >= OP_ADD && op <= OP_POW);
        if (COMPUTES) link_shortcut(flow, at);
    }
    flow->size = size;
    for (uint32_t i = 0; i < if_count; i++)
        if (!link_if(flow, ifs[i])) return MALFORMED;
    return SCORED;
}

static inline void free_flow(Flow *flow) {
    free(flow->tree.memory.bytes);
    free(flow->memory.bytes);
}
