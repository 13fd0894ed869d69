/* Derivatives of a program by its constants, as nodes of the graph. Here node 0 stands for a derivative of 0. */
#pragma once
#include "domains/table/linearity.h"

static inline bool is_one(const Graph *graph, uint32_t id) {
    return is_constant(graph, id) && graph->nodes[id].value == 1;
}

/* These take node 0 for an empty product, or an empty sum. */

static uint32_t times(Graph *graph, uint32_t product, uint32_t node) {
    if (!product || is_one(graph, product)) return node;
    return is_one(graph, node) ? product : binary(graph, OP_MUL, product, node);
}

static uint32_t over(Graph *graph, uint32_t product, uint32_t node) {
    return binary(graph, OP_DIV, product ? product : constant(graph, 1), node);
}

static uint32_t plus(Graph *graph, uint32_t sum, uint32_t node, bool negative) {
    if (!node) return sum;
    if (sum) return binary(graph, negative ? OP_SUB : OP_ADD, sum, node);
    return negative ? unary(graph, OP_NEG, node) : node;
}

static uint32_t scaled(Graph *graph, double factor, uint32_t node) {
    return times(graph, constant(graph, factor), node);
}

static __attribute__((noinline)) uint32_t apply_any(Graph *graph, uint32_t op, uint32_t arity, const uint32_t *args) {
    return apply(graph, op, arity, args);
}

/* A central difference, which serves any function, a user's too. */
static uint32_t partial_by_difference(Graph *graph, uint32_t op, uint32_t arity, const uint32_t *args, int k) {
    const double step = BY_TYPE(0x1p-8, 0x1p-17); /* about the cube root of EPSILON */
    uint32_t above[MOST_ARGUMENTS];
    uint32_t below[MOST_ARGUMENTS];
    memcpy(above, args, sizeof above);
    memcpy(below, args, sizeof below);
    above[k] = scaled(graph, 1 + step, args[k]);
    below[k] = scaled(graph, 1 - step, args[k]);
    uint32_t high = apply_any(graph, op, arity, above);
    uint32_t rise = binary(graph, OP_SUB, high, apply_any(graph, op, arity, below));
    return over(graph, rise, binary(graph, OP_SUB, above[k], below[k]));
}

static uint32_t partial_of_power(Graph *graph, uint32_t base, uint32_t exponent, uint32_t value) {
    uint32_t less_one = binary(graph, OP_SUB, exponent, constant(graph, 1));
    uint32_t lower = is_small_power(graph, less_one) ? power(graph, base, less_one) : over(graph, value, base);
    return times(graph, exponent, lower);
}

/* The derivative of an operation by its argument `k`, where its result is `value`. */
static uint32_t partial(Graph *graph, uint32_t op, uint32_t arity, const uint32_t *args, uint32_t value, int k) {
    uint32_t a = args[0];
    uint32_t b = args[1];
    switch (op) {
    case OP_ADD:
    case OP_POS:
        return constant(graph, 1);
    case OP_SUB:
        return constant(graph, k ? -1 : 1);
    case OP_NEG:
        return constant(graph, -1);
    case OP_MUL:
        return k ? a : b;
    case OP_DIV:
    case OP_PDIV:
        return over(graph, k ? unary(graph, OP_NEG, value) : 0, b);
    case OP_POW:
        return k ? times(graph, value, unary(graph, OP_log, a)) : partial_of_power(graph, a, b, value);
    case OP_exp:
        return value;
    case OP_log:
        return over(graph, 0, a);
    case OP_sqrt:
        return over(graph, constant(graph, 0.5), value);
    case OP_sin:
        return unary(graph, OP_cos, a);
    case OP_cos:
        return unary(graph, OP_NEG, unary(graph, OP_sin, a));
    case OP_tanh:
        return binary(graph, OP_SUB, constant(graph, 1), times(graph, value, value));
    case OP_arcsin:
        return over(graph, 0, unary(graph, OP_cos, value));
    case OP_arccos:
        return over(graph, constant(graph, -1), unary(graph, OP_sin, value));
    case OP_abs:
        return unary(graph, OP_sign, a);
    }
    return partial_by_difference(graph, op, arity, args, k);
}

static uint32_t chain_rule(Graph *graph, const Model *model, uint32_t i) {
    const Syntax *node = &model->tree->nodes[i];
    uint32_t op = model->parts[i].role == ROLE_SUM ? fitted_op(model, i) : node->op;
    uint32_t args[MOST_ARGUMENTS] = {0};
    uint32_t inner[MOST_ARGUMENTS] = {0};
    for (int k = 0; k < node->arity; k++) {
        args[k] = model->values[node->args[k]].node;
        inner[k] = model->parts[node->args[k]].derivative;
    }
    if (op == OP_ADD || op == OP_SUB) return plus(graph, inner[0], inner[1], op == OP_SUB);
    if (!OPERATIONS[op].kernel || model->values[i].kind != KIND_REAL) return 0;
    if (op == OP_IF) {
        uint32_t zero = constant(graph, 0);
        uint32_t branches[MOST_ARGUMENTS] = {args[0], inner[1] ? inner[1] : zero, inner[2] ? inner[2] : zero};
        return apply_any(graph, OP_IF, node->arity, branches);
    }
    uint32_t sum = 0;
    for (int k = 0; k < node->arity; k++) {
        if (!inner[k]) continue;
        uint32_t outer = partial(graph, op, node->arity, args, model->values[i].node, k);
        sum = plus(graph, sum, times(graph, inner[k], outer), false);
    }
    return sum;
}

static uint32_t derivative_of_log(Graph *graph, const Model *model, uint32_t i) {
    const Part *part = &model->parts[i];
    if (!part->derivative || part->role == ROLE_PRODUCT) return part->derivative;
    return over(graph, part->derivative, model->values[i].node);
}

/* A node with ROLE_PRODUCT gets the derivative of its logarithm, which needs none of the powers. */
static uint32_t product_rule(Graph *graph, const Model *model, uint32_t i) {
    const Syntax *node = &model->tree->nodes[i];
    if (node->op == OP_exp) return model->parts[node->args[0]].derivative;
    uint32_t left = derivative_of_log(graph, model, node->args[0]);
    if (node->arity == 1) return left;
    if (node->op != OP_POW)
        return plus(graph, left, derivative_of_log(graph, model, node->args[1]), node->op == OP_DIV);
    uint32_t sum = left ? times(graph, left, model->values[node->args[1]].node) : 0;
    uint32_t of_exponent = model->parts[node->args[1]].derivative;
    if (!of_exponent) return sum;
    uint32_t log_base = unary(graph, OP_log, model->values[node->args[0]].node);
    return plus(graph, sum, times(graph, of_exponent, log_base), false);
}

/* The derivative of what is fitted at the link's root. It is made of the nodes of the last text_value. */
static uint32_t derivative_by(Graph *graph, Model *model, uint32_t unknown) {
    Part *parts = model->parts;
    for (uint32_t at = 0; at < model->active_count && model->active[at] <= model->link.root; at++) {
        uint32_t i = model->active[at];
        const Syntax *node = &model->tree->nodes[i];
        bool depends = false;
        for (int k = 0; k < node->arity; k++)
            depends |= parts[node->args[k]].derivative != 0;
        if (!depends)
            parts[i].derivative = parts[i].unknown == (int32_t)unknown ? constant(graph, 1) : 0;
        else if (parts[i].role == ROLE_PRODUCT)
            parts[i].derivative = product_rule(graph, model, i);
        else
            parts[i].derivative = chain_rule(graph, model, i);
    }
    uint32_t result = plus(graph, 0, parts[model->link.root].derivative, is_fitted_negated(model));
    if (!result) return constant(graph, 0);
    /* The chain rule gives 0 times infinity for x**c at 0, and for 1/exp(x) far out. */
    return model->unknowns[unknown].solved ? result : unary(graph, OP_FINITE, result);
}
