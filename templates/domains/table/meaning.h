/* From a parsed text to the graph, with the meaning that Python gives it when the variables are numpy's floats.
 * All values are held as reals, so the types of Python and numpy are followed here. */
#pragma once
#include "domains/table/graph.h"
#include "reader/parser.h"

enum Kind { BOOLEAN, WHOLE, REAL };

typedef struct {
    uint32_t node;
    uint32_t kind : 2;
    uint32_t plain : 1;   /* Python's own number rather than numpy's: True + True is 2, and 1 / 0 raises */
    uint32_t raises : 1;  /* working it out raises an arithmetic error, or gives a complex number */
    uint32_t refused : 1; /* numpy has no such operation for the types, as with 1.5 & x */
} Value;

/* x**3 by multiplying is ten times faster than pow, and as accurate. */
static uint32_t power(Graph *graph, uint32_t base, uint32_t exponent) {
    double n = graph->nodes[exponent].value;
    if (is_constant(graph, base) || !is_constant(graph, exponent) || !(n >= -2 && n <= 8) || n == 0 || n != (int)n)
        return binary(graph, OP_POW, base, exponent);
    uint32_t result = 0;
    if (n < 0) base = binary(graph, OP_DIV, constant(graph, 1), base);
    for (int rest = abs((int)n); rest; rest /= 2) {
        if (rest & 1) result = result ? binary(graph, OP_MUL, result, base) : base;
        if (rest > 1) base = binary(graph, OP_MUL, base, base);
    }
    return result;
}

static bool plain_raises(const Graph *graph, uint32_t op, const uint32_t *args, uint32_t result) {
    if (!is_constant(graph, result)) return false;
    double a = graph->nodes[args[0]].value, b = graph->nodes[args[1]].value;
    if (op == OP_POW) return isfinite(a) && isfinite(b) && !isfinite(graph->nodes[result].value);
    return (op == OP_DIV || op == OP_FLOORDIV || op == OP_MOD) && b == 0;
}

/* The general case: truth values, whole numbers and Python's own arithmetic. */
static Value typed_value(Graph *graph, const Syntax *syntax, const Value *values) {
    uint32_t op = syntax->op, args[MOST_ARGUMENTS] = {0};
    enum Typing typing = PRIMITIVES[op].typing;
    if (!PRIMITIVES[op].kernel) return (Value){.refused = true};
    Value result = {.plain = !syntax->called && op != OP_PDIV};
    bool lazy = op == OP_AND || op == OP_OR || op == OP_IF;
    for (uint32_t i = 0; i < syntax->arity; i++) {
        Value argument = values[syntax->args[i]];
        args[i] = argument.node;
        result.raises |= argument.raises && !(lazy && i);
        result.refused |= argument.refused && !(lazy && i);
        if (typing == BRANCHES && !i) continue;
        result.plain &= argument.plain;
        if (argument.kind > result.kind) result.kind = argument.kind;
    }
    bool logical = result.kind == BOOLEAN && !result.plain;
    result.refused |= (typing == SIGNED && logical) || (typing == BITWISE && result.kind == REAL);
    if (typing == TO_REAL)
        result.kind = REAL;
    else if (typing == TO_TRUTH)
        result.kind = BOOLEAN;
    else if (result.kind == BOOLEAN && (typing == NUMERIC || (result.plain && (op <= OP_POS || op == OP_INVERT))))
        result.kind = WHOLE;
    result.plain |= op == OP_NOT;

    if (op == OP_POS)
        result.node = args[0];
    else if (op == OP_POW)
        result.node = power(graph, args[0], args[1]);
    else if (op == OP_INVERT && logical)
        result.node = binary(graph, OP_SUB, constant(graph, 1), args[0]);
    else
        result.node = apply(graph, op, syntax->arity, args);
    if (op == OP_ADD && logical)
        result.node = binary(graph, OP_SUB, result.node, binary(graph, OP_MUL, args[0], args[1]));
    if (op == OP_POW && graph->nodes[args[1]].value < 0 && is_constant(graph, args[1])) result.kind = REAL;

    if (result.plain && plain_raises(graph, op, args, result.node)) result.raises = true;
    if (result.raises || result.refused) result.node = constant(graph, NAN);
    /* Whole numbers have no negative zero. */
    else if (result.kind == WHOLE && op != OP_ADD && op != OP_SUB && op <= OP_NEG)
        result.node = binary(graph, OP_ADD, result.node, constant(graph, 0));
    return result;
}

/* The value of one node, given those of its arguments. A fitted constant is its `number`. */
INLINE Value value_of(Graph *graph, const Syntax *syntax, const Value *values) {
    uint32_t op = syntax->op;
    if (op == OP_VARIABLE) return (Value){.node = column_node((uint32_t)syntax->index), .kind = REAL};
    if (op <= OP_TUNED) {
        enum Kind kind = op == OP_TRUTH ? BOOLEAN : op == OP_INTEGER ? WHOLE : REAL;
        return (Value){.node = constant(graph, syntax->number), .kind = kind, .plain = true};
    }
    uint32_t two = syntax->arity == 2;
    Value a = values[syntax->args[0]], b = values[syntax->args[two]];
    bool real = (PRIMITIVES[op].typing == TO_REAL) | ((op <= OP_MUL) & ((a.kind | b.kind) >= REAL));
    if (!real | (syntax->arity - 1u > 1) | (a.plain & b.plain) | a.raises | b.raises | a.refused | b.refused)
        return typed_value(graph, syntax, values);
    return (Value){.node = binary(graph, op, a.node, b.node & -two), .kind = REAL};
}

/* `values` and `order` have room for each node of the tree. Setting the variables aside first saves a branch that
 * could not be predicted. */
static Value translate(Graph *graph, const Tree *tree, Value *values, uint32_t *order) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        values[i] = (Value){.node = column_node((uint32_t)tree->nodes[i].index), .kind = REAL};
        order[count] = i, count += tree->nodes[i].op != OP_VARIABLE;
    }
    for (uint32_t i = 0; i < count; i++)
        values[order[i]] = value_of(graph, &tree->nodes[order[i]], values);
    return values[tree->count - 1];
}
