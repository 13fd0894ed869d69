/* The linear problem that is left when the constants which are not solved have their present values:
 *
 *     minimise the sum over the rows of (weight * (target - c1 * term1 - c2 * term2 - ...))^2
 *
 * Through a link, the weight is the slope of the outer operations, so that the sum approximates the real one. */
#pragma once
#include "domains/table/derivatives.h"

enum { MOST_TERMS = MOST_UNKNOWNS };

typedef struct {
    uint32_t target;
    uint32_t weight;   /* or 0 */
    uint32_t given;    /* the sum of the parts without a solved constant, which `target` has had taken off; or 0 */
    uint32_t factor;   /* the same for the factors of a product */
    uint32_t signs;    /* of a product: the sign that its scale should have, by row */
    int32_t intercept; /* the first term that is a constant, or -1 */
    int32_t scale;     /* the first unknown that multiplies a product, or -1 */
    uint32_t count;
    enum LinkKind link;
    bool at_root;     /* no outer operation was undone */
    bool approximate; /* the weights are a link's slopes */
    bool as_written;  /* the terms add up with the roundings of the text, give or take their order */
    bool refused;
} Shape;

typedef struct {
    Shape shape;
    uint32_t terms[MOST_TERMS];
    uint8_t unknowns[MOST_TERMS]; /* whose each term is */
} LinearProblem;

static void add_term(const Graph *graph, LinearProblem *problem, uint32_t unknown, uint32_t term) {
    Shape *shape = &problem->shape;
    if (shape->intercept < 0 && is_constant(graph, term) && isnormal(graph->nodes[term].value))
        shape->intercept = (int32_t)shape->count;
    problem->terms[shape->count] = term;
    problem->unknowns[shape->count] = (uint8_t)unknown;
    shape->count++;
}

/* Makes the target and the weight those of the argument `inner` of node `i`. */
static void undo(Graph *graph, const Model *model, uint32_t i, uint32_t inner, Shape *shape) {
    const Syntax *node = &model->tree->nodes[i];
    int side = inner == node->args[0] ? 0 : 1;
    uint32_t other = node->arity == 2 ? model->values[node->args[1 - side]].node : 0;
    uint32_t outer = shape->target;
    switch (node->op) {
    case OP_POS:
        return;
    case OP_ADD:
        shape->target = binary(graph, OP_SUB, outer, other);
        return;
    case OP_SUB:
        shape->target = side ? binary(graph, OP_SUB, other, outer) : binary(graph, OP_ADD, outer, other);
        return;
    case OP_MUL:
        shape->target = over(graph, outer, other);
        break;
    case OP_DIV:
        shape->target = side ? over(graph, other, outer) : times(graph, outer, other);
        break;
    case OP_POW:
        shape->target = power(graph, unary(graph, OP_abs, outer), over(graph, 0, other));
        if (is_constant(graph, other) && fabs(fmod(graph->nodes[other].value, 2)) == 1)
            shape->target = times(graph, shape->target, unary(graph, OP_sign, outer));
        break;
    case OP_square:
        shape->target = unary(graph, OP_sqrt, unary(graph, OP_abs, outer));
        break;
    case OP_tanh: {
        uint32_t one = constant(graph, 1);
        uint32_t above = binary(graph, OP_ADD, one, outer);
        uint32_t odds = over(graph, above, binary(graph, OP_SUB, one, outer));
        shape->target = scaled(graph, 0.5, unary(graph, OP_log, odds));
        break;
    }
    default:
        shape->target = unary(graph, OPERATIONS[node->op].inverse, outer);
    }
    uint32_t args[MOST_ARGUMENTS] = {0};
    args[side] = shape->target;
    args[1 - side] = other;
    shape->weight = times(graph, shape->weight, partial(graph, node->op, node->arity, args, outer, side));
}

/* Takes the target and the weight through the link. Returns the target of the link's root itself. */
static uint32_t follow_link(Graph *graph, const Setup *setup, const Model *model, Shape *shape) {
    for (uint32_t i = root_of(model); i != model->link.root;) {
        uint32_t inner = inner_argument(model, i);
        undo(graph, model, i, inner, shape);
        i = inner;
    }
    uint32_t own = shape->target;
    if (shape->link == LINK_PRODUCT) shape->target = unary(graph, OP_log, unary(graph, OP_abs, own));
    if (model->link.is_exact) {
        shape->weight = response_node(setup, LOSS_SCALE);
        return own;
    }
    if (shape->link == LINK_PRODUCT) shape->weight = times(graph, shape->weight, own);
    shape->weight = binary(graph, OP_WEIGHT, shape->weight ? shape->weight : constant(graph, 1), shape->target);
    shape->approximate = true;
    return own;
}

/* Finds the nodes such as c*x/y, and their terms. Those are worked out in the text's order, so they overflow with it.
 */
static void find_weighted_terms(Graph *graph, Model *model) {
    Part *parts = model->parts;
    for (uint32_t at = 0; at < model->active_count; at++) {
        uint32_t i = model->active[at];
        if (parts[i].role != ROLE_SUM) continue;
        const Syntax *node = &model->tree->nodes[i];
        enum Sides sides = linear_sides(model, i);
        parts[i].weight = parts[i].unknown;
        parts[i].term = 0;
        parts[i].inside_term = false;
        if (sides == NEITHER_SIDE || sides == BOTH_SIDES) continue;
        Part *inner = &parts[node->args[sides == RIGHT_SIDE]];
        if (inner->weight < 0) continue;
        inner->inside_term = true;
        parts[i].weight = inner->weight;
        if (node->arity == 1)
            parts[i].term = node->op == OP_NEG ? times(graph, inner->term, constant(graph, -1)) : inner->term;
        else if (node->op == OP_MUL)
            parts[i].term = times(graph, inner->term, model->values[node->args[sides == LEFT_SIDE]].node);
        else
            parts[i].term = over(graph, inner->term, model->values[node->args[1]].node);
    }
}

/* Notes that node `i` is added to the whole, times `factor`. */
static void pass_addend(Graph *graph, Model *model, Shape *shape, uint32_t i, uint32_t factor, bool negative) {
    Part *part = &model->parts[i];
    part->factor = factor;
    part->negative = negative;
    if (part->role != ROLE_GIVEN) return;
    if (shape->given) shape->as_written = false; /* two given parts may cancel, hiding what they did to the rest */
    shape->given = plus(graph, shape->given, times(graph, factor, model->values[i].node), negative);
}

/* Notes that node `i` multiplies the whole, or divides it. */
static void pass_factor(Graph *graph, Model *model, Shape *shape, uint32_t i, bool divides) {
    model->parts[i].negative = divides;
    if (model->parts[i].role != ROLE_GIVEN) return;
    shape->factor = (divides ? over : times)(graph, shape->factor, model->values[i].node);
}

static void expand_sum(Graph *graph, Model *model, Shape *shape, uint32_t i) {
    const Part *part = &model->parts[i];
    if (part->weight >= 0) {
        Unknown *unknown = &model->unknowns[part->weight];
        uint32_t term = times(graph, part->factor, part->term ? part->term : constant(graph, 1));
        unknown->term = plus(graph, unknown->term, term, part->negative);
        if (unknown->shared) shape->as_written = false;
        return;
    }
    const uint32_t *args = model->tree->nodes[i].args;
    uint32_t op = fitted_op(model, i);
    enum Sides sides = linear_sides(model, i);
    uint32_t factor = part->factor;
    if (op == OP_MUL) factor = times(graph, factor, model->values[args[sides == LEFT_SIDE]].node);
    if (op == OP_DIV) factor = over(graph, factor, model->values[args[1]].node);
    if (op == OP_MUL || op == OP_DIV) shape->as_written = false;
    if (sides & LEFT_SIDE) pass_addend(graph, model, shape, args[0], factor, part->negative != (op == OP_NEG));
    if (sides & RIGHT_SIDE) pass_addend(graph, model, shape, args[1], factor, part->negative != (op == OP_SUB));
}

static void expand_product(Graph *graph, Model *model, Shape *shape, uint32_t i) {
    const Syntax *node = &model->tree->nodes[i];
    const uint32_t *args = node->args;
    bool divides = model->parts[i].negative;
    if (!node->arity) {
        shape->scale = model->parts[i].unknown;
        model->unknowns[shape->scale].term = constant(graph, divides ? -1 : 1);
    } else if (node->op == OP_exp) {
        pass_addend(graph, model, shape, args[0], 0, divides);
    } else if (node->op != OP_POW) {
        pass_factor(graph, model, shape, args[0], divides);
        if (node->arity == 2) pass_factor(graph, model, shape, args[1], divides != (node->op == OP_DIV));
        if (node->op == OP_NEG) shape->factor = times(graph, shape->factor, constant(graph, -1));
    } else if (model->parts[args[0]].role == ROLE_BASE) {
        model->unknowns[model->parts[args[0]].unknown].term = plus(graph, 0, model->values[args[1]].node, divides);
    } else {
        pass_addend(graph, model, shape, args[1], unary(graph, OP_log, model->values[args[0]].node), divides);
    }
}

/* Sets each solved constant's term, and the shape's given parts. */
static void expand(Graph *graph, Model *model, Shape *shape, uint32_t roots_target) {
    uint32_t root = model->link.root;
    const uint32_t *args = model->tree->nodes[root].args;
    for (uint32_t k = 0; k < model->count; k++)
        model->unknowns[k].term = 0;
    find_weighted_terms(graph, model);
    if (shape->link == LINK_PRODUCT) {
        pass_factor(graph, model, shape, root, false);
    } else if (shape->link == LINK_QUOTIENT) {
        pass_addend(graph, model, shape, args[0], 0, false);
        pass_addend(graph, model, shape, args[1], roots_target, true);
    } else {
        pass_addend(graph, model, shape, root, 0, is_fitted_negated(model));
    }
    for (uint32_t at = model->active_count; at--;) {
        uint32_t i = model->active[at];
        const Part *part = &model->parts[i];
        if (part->role == ROLE_PRODUCT) expand_product(graph, model, shape, i);
        if (part->role == ROLE_SUM && !part->inside_term) expand_sum(graph, model, shape, i);
    }
}

/* A quotient without a given part is the same at any scale, so its denominator's first constant is set to 1. */
static void fix_scale_of_quotient(Model *model, Shape *shape) {
    uint32_t numerator = model->tree->nodes[model->link.root].args[0];
    for (Unknown *unknown = model->unknowns; unknown < model->unknowns + model->count; unknown++) {
        if (shape->given || !unknown->solved || unknown->leaf <= numerator) continue;
        shape->given = unknown->term;
        unknown->term = 0;
        unknown->value = 1;
    }
}

static void list_terms(Graph *graph, const Setup *setup, Model *model, LinearProblem *problem) {
    update_given(graph, model);
    Shape *shape = &problem->shape;
    *shape = (Shape){
        .target = response_node(setup, FIT_TARGET),
        .weight = response_node(setup, FIT_SCALE),
        .intercept = -1,
        .scale = -1,
        .link = model->link.kind,
        .at_root = model->link.root == root_of(model),
        .as_written = true,
        .refused = model->refused,
    };
    uint32_t roots_target = shape->link == LINK_NONE ? 0 : follow_link(graph, setup, model, shape);
    expand(graph, model, shape, roots_target);
    if (shape->link == LINK_QUOTIENT) {
        fix_scale_of_quotient(model, shape);
        shape->target = constant(graph, 0);
    } else if (shape->link == LINK_PRODUCT) {
        shape->signs = unary(graph, OP_sign, roots_target);
    }
    if (shape->factor) {
        shape->signs = times(graph, shape->signs, unary(graph, OP_sign, shape->factor));
        shape->target = plus(graph, shape->target, unary(graph, OP_log, unary(graph, OP_abs, shape->factor)), true);
    }
    shape->target = plus(graph, shape->target, shape->given, true);
    for (uint32_t k = 0; k < model->count; k++)
        if (model->unknowns[k].term) add_term(graph, problem, k, model->unknowns[k].term);
}
