/* From text to the nodes that the user's unit interprets: those of the flow graph that have something to do.
 * Each node of the tree has a place for its value, which is where its parent reads it. */
#pragma once
#include <math.h>
#include "domains/c/link.h"
#include "domains/statements/flow.h"

typedef struct {
    Flow flow;
    Buffer memory;
    const sgec_Node *start;
} Program;

/* Whether a node is a number with at most a sign, and then its value. */
static inline bool is_signed_literal(const Syntax *nodes, uint32_t at, double *value) {
    const Syntax *node = &nodes[at];
    const Syntax *number = node->op == OP_NEG || node->op == OP_POS ? &nodes[node->args[0]] : node;
    *value = node->op == OP_NEG ? -number->number : number->number;
    return is_literal(number);
}

/* A literal that is passed as an integer must be one. */
static inline bool fits_parameters(const Syntax *nodes, const Syntax *call) {
    for (uint32_t i = 0; i < call->arity; i++) {
        double value;
        if (!(INSTRUCTIONS[call->op].whole >> i & 1) || !is_signed_literal(nodes, call->args[i], &value)) continue;
        if (!(fabs(value) <= 0x1p53) || value != (double)(int64_t)value) return false;
    }
    return true;
}

/* Returns SCORED for a program, MALFORMED for other text, and UNSCORED when out of memory. */
static enum Outcome read_program(Program *program, Text text) {
    const enum Outcome outcome = read_flow(&program->flow, text);
    if (outcome != SCORED) return outcome;
    const Syntax *syntax = program->flow.tree.nodes;
    const size_t end = program->flow.tree.count;
    if (!buffer_reserve(&program->memory, (end + 1) * (sizeof(sgec_Node) + sizeof(double) + sizeof(sgec_Node *))))
        return UNSCORED;
    sgec_Node *nodes = program->memory.bytes;
    double *values = (double *)(nodes + end + 1);
    const sgec_Node **entries = (const sgec_Node **)(values + end + 1); /* the first node to run from each place */

    sgec_Node *node = &nodes[end];
    node->sgec_label = 0;
    entries[end] = node;
    for (uint32_t at = (uint32_t)end; at--;) {
        const Arcs arcs = program->flow.arcs[at];
        const bool is_tested = arcs.no != arcs.yes;
        const bool is_fixed = is_signed_literal(syntax, at, &values[at]);
        entries[at] = entries[arcs.no];
        if (syntax[at].op >= OP_NAME || (is_fixed && !is_tested)) continue;
        const uint32_t instruction = INSTRUCTIONS[is_fixed ? OP_FLOAT : syntax[at].op].number;
        if (!instruction || !fits_parameters(syntax, &syntax[at])) return MALFORMED;
        entries[at] = --node;
        node->sgec_label = 2 * instruction + is_tested;
        node->sgec_next[0] = entries[arcs.no];
        node->sgec_next[1] = entries[arcs.yes];
        node->sgec_value = &values[at];
        for (uint32_t i = 0; i < SGEC_MOST_NUMBERS; i++)
            node->sgec_numbers[i] = &values[syntax[at].args[i]];
    }
    program->start = entries[0];
    return SCORED;
}

static void free_program(Program *program) {
    free_flow(&program->flow);
    free(program->memory.bytes);
}
