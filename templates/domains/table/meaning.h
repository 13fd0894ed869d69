/* From a parsed text to the graph, with the meaning that Python gives it when the variables are numpy's floats.
 * All values are held as reals, so the types of Python and numpy are followed here. */
#pragma once
#include "domains/table/graph.h"
#include "reader/formulas.h"

typedef struct {
    uint32_t node;
    uint32_t kind : 2;
    uint32_t plain : 1;   /* Python's own number rather than numpy's: True + True is 2, and 1 / 0 raises */
    uint32_t raises : 1;  /* working it out raises an arithmetic error, or gives a complex number */
    uint32_t refused : 1; /* numpy has no such operation for the types, as with 1.5 & x */
} Value;

static inline Value real_value(uint32_t node) {
    return (Value){.node = node, .kind = KIND_REAL};
}

/* x**3 by multiplying is ten times faster than pow, and as accurate. */
static inline bool is_small_power(const Graph *graph, uint32_t exponent) {
    enum { LEAST = -2, MOST = 8 };
    double n = graph->nodes[exponent].value;
    return is_constant(graph, exponent) && n >= LEAST && n <= MOST && n != 0 && n == (int)n;
}

static uint32_t power(Graph *graph, uint32_t base, uint32_t exponent) {
    if (is_constant(graph, base) || !is_small_power(graph, exponent)) return binary(graph, OP_POW, base, exponent);
    int n = (int)graph->nodes[exponent].value;
    uint32_t result = 0;
    if (n < 0) base = binary(graph, OP_DIV, constant(graph, 1), base);
    for (int rest = abs(n); rest; rest /= 2) {
        if (rest % 2) result = result ? binary(graph, OP_MUL, result, base) : base;
        if (rest > 1) base = binary(graph, OP_MUL, base, base);
    }
    return result;
}

static bool python_raises(const Graph *graph, uint32_t op, const uint32_t *args, uint32_t result) {
    if (!is_constant(graph, result)) return false;
    double a = graph->nodes[args[0]].value;
    double b = graph->nodes[args[1]].value;
    if (op == OP_POW) return isfinite(a) && isfinite(b) && !isfinite(graph->nodes[result].value);
    return (op == OP_DIV || op == OP_FLOORDIV || op == OP_MOD) && b == 0;
}

static inline bool can_give_negative_zero(uint32_t op) {
    return op == OP_MUL || op == OP_FLOORDIV || op == OP_MOD || op == OP_POW || op == OP_NEG;
}

/* The general case: truth values, whole numbers and Python's own arithmetic. */
static Value typed_value(Graph *graph, const Syntax *syntax, const Value *values) {
    uint32_t op = syntax->op;
    const Operation *operation = &OPERATIONS[op];
    if (!operation->kernel) return (Value){.refused = true};
    uint32_t args[MOST_ARGUMENTS] = {0};
    uint32_t widest = KIND_TRUTH;
    Value result = {.plain = !syntax->called && op != OP_PDIV};
    for (uint32_t i = 0; i < syntax->arity; i++) {
        Value argument = values[syntax->args[i]];
        args[i] = argument.node;
        if (!operation->lazy || i == 0) {
            result.raises |= argument.raises;
            result.refused |= argument.refused;
        }
        if (operation->has_condition && i == 0) continue;
        result.plain &= argument.plain;
        if (argument.kind > widest) widest = argument.kind;
    }
    uint32_t kind = operation->kinds[result.plain][widest];
    bool negative_power = op == OP_POW && is_constant(graph, args[1]) && graph->nodes[args[1]].value < 0;
    result.refused |= kind == KIND_REFUSED;
    result.kind = kind == KIND_REFUSED || negative_power ? KIND_REAL : kind;
    result.plain |= op == OP_NOT;

    if (op == OP_POS)
        result.node = args[0];
    else if (op == OP_POW)
        result.node = power(graph, args[0], args[1]);
    else
        result.node =
            apply(graph, kind == KIND_TRUTH && operation->on_truths ? operation->on_truths : op, syntax->arity, args);

    result.raises |= result.plain && python_raises(graph, op, args, result.node);
    if (result.raises || result.refused)
        result.node = constant(graph, NAN);
    else if (result.kind == KIND_WHOLE && can_give_negative_zero(op))
        result.node = binary(graph, OP_ADD, result.node, constant(graph, 0)); /* whole numbers have none */
    return result;
}

/* The value of one node, given those of its arguments. A fitted constant is its `number`. */
INLINE Value value_of(Graph *graph, const Syntax *syntax, const Value *values) {
    uint32_t op = syntax->op;
    if (op == OP_VARIABLE) return real_value(column_node((uint32_t)syntax->index));
    if (op <= OP_TUNED) {
        Value leaf = {.node = constant(graph, syntax->number), .kind = KIND_REAL, .plain = true};
        if (op == OP_TRUTH) leaf.kind = KIND_TRUTH;
        if (op == OP_INTEGER) leaf.kind = KIND_WHOLE;
        return leaf;
    }
    /* The usual case, one or two of numpy's reals, takes a single branch. */
    uint32_t has_two = syntax->arity == 2;
    Value a = values[syntax->args[0]];
    Value b = values[syntax->args[has_two]];
    uint32_t widest = a.kind > b.kind ? a.kind : b.kind;
    bool real = OPERATIONS[op].kinds[false][widest] == KIND_REAL;
    bool special = (op == OP_POW) | (op == OP_POS) | (syntax->arity - 1u > 1);
    if (!real | special | (a.plain & b.plain) | a.raises | b.raises | a.refused | b.refused)
        return typed_value(graph, syntax, values);
    return real_value(binary(graph, op, a.node, b.node & -has_two));
}

/* `values` and `order` have room for each node of the tree. Setting the variables aside first saves a branch that
 * could not be predicted. */
static Value translate(Graph *graph, const Tree *tree, Value *values, uint32_t *order) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        values[i] = real_value(column_node((uint32_t)tree->nodes[i].index));
        order[count] = i;
        count += tree->nodes[i].op != OP_VARIABLE;
    }
    for (uint32_t i = 0; i < count; i++)
        values[order[i]] = value_of(graph, &tree->nodes[order[i]], values);
    return values[tree->count - 1];
}
