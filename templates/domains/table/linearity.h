/* Finds, from the tree alone, which constants can be solved in closed form.
 *
 *   no link    c + c*x - c*sin(y)            linear as it stands
 *   sum        sqrt(c*x + c*y), x/(c + c*y)  linear once the outer operations are undone
 *   product    c * x**c * exp(c*y) * c**z    its logarithm is linear
 *   quotient   (c + c*x)/(1 + c*y)           target * denominator = numerator is linear
 *
 * A product or a quotient may be inside outer operations too. The form that solves the most constants is taken. */
#pragma once
#include "domains/table/model.h"

/* Where only some constants can be solved, a c counts for more than all the tune() values, which have starts. */
enum { TUNED_WORTH = 1, FITTED_WORTH = MOST_UNKNOWNS + 1 };

enum Sides { NEITHER_SIDE, LEFT_SIDE, RIGHT_SIDE, BOTH_SIDES };

/* To fit `a > b` to two classes is to fit a - b. */
static inline bool is_fitted_comparison(const Model *model, uint32_t i) {
    uint32_t op = model->tree->nodes[i].op;
    return CLASSES && i == root_of(model) && op >= OP_LT && op <= OP_GE;
}

static inline uint32_t fitted_op(const Model *model, uint32_t i) {
    return is_fitted_comparison(model, i) ? OP_SUB : model->tree->nodes[i].op;
}

/* And to fit `a < b` is to fit -(a - b). */
static inline bool is_fitted_negated(const Model *model) {
    uint32_t root = root_of(model);
    return is_fitted_comparison(model, root) && model->tree->nodes[root].op <= OP_LE && model->parts[root].in_sum;
}

/* The arguments through which a node is linear in constants. Of a product, that is the side with more. */
static inline enum Sides linear_sides(const Model *model, uint32_t i) {
    const uint32_t *args = model->tree->nodes[i].args;
    uint32_t op = fitted_op(model, i);
    if (op == OP_MUL) return model->parts[args[0]].in_sum >= model->parts[args[1]].in_sum ? LEFT_SIDE : RIGHT_SIDE;
    if (op == OP_ADD || op == OP_SUB) return BOTH_SIDES;
    return op == OP_DIV || op == OP_NEG || op == OP_POS ? LEFT_SIDE : NEITHER_SIDE;
}

static inline bool has_solved_base(const Model *model, const Syntax *power) {
    const Part *base = &model->parts[power->args[0]];
    return base->unknown >= 0 && base->in_product && !model->parts[power->args[1]].in_sum;
}

/* Sets `in_sum` and `in_product`, and leaves every node given. */
static void count_solvable(Model *model) {
    Part *parts = model->parts;
    for (uint32_t at = 0; at < model->active_count; at++) {
        uint32_t i = model->active[at];
        const Syntax *node = &model->tree->nodes[i];
        Part *part = &parts[i];
        part->role = ROLE_GIVEN;
        part->in_sum = 0;
        part->in_product = 0;
        if (part->unknown >= 0) {
            const Unknown *unknown = &model->unknowns[part->unknown];
            if (unknown->solved) part->in_sum = unknown->tuned ? TUNED_WORTH : FITTED_WORTH;
            if (!unknown->shared) part->in_product = part->in_sum;
            continue;
        }

        const Part *left = &parts[node->args[0]];
        const Part *right = &parts[node->args[1]];
        enum Sides sides = linear_sides(model, i);
        if (sides & LEFT_SIDE) part->in_sum += left->in_sum;
        if (sides & RIGHT_SIDE) part->in_sum += right->in_sum;
        if (node->op == OP_MUL || node->op == OP_DIV)
            part->in_product = left->in_product + right->in_product;
        else if (node->op == OP_NEG || node->op == OP_POS)
            part->in_product = left->in_product;
        else if (node->op == OP_POW)
            part->in_product = has_solved_base(model, node) ? left->in_product : right->in_sum;
        else if (node->op == OP_exp)
            part->in_product = left->in_sum;
    }
}

/* If a node can be undone, the argument that holds all its constants; or else NO_NODE. */
static uint32_t inner_argument(const Model *model, uint32_t i) {
    const Syntax *node = &model->tree->nodes[i];
    uint32_t op = node->op;
    if (op == OP_POS || op == OP_square || op == OP_tanh || OPERATIONS[op].inverse) return node->args[0];
    if (op != OP_ADD && op != OP_SUB && op != OP_MUL && op != OP_DIV && op != OP_POW) return NO_NODE;
    if (!model->parts[node->args[1]].has_unknowns) return node->args[0];
    return op != OP_POW && !model->parts[node->args[0]].has_unknowns ? node->args[1] : NO_NODE;
}

/* Whether undoing a node cannot tell the sign of its argument. */
static bool loses_sign(const Model *model, uint32_t i) {
    const Syntax *node = &model->tree->nodes[i];
    if (node->op != OP_POW) return node->op == OP_square;
    const Syntax *exponent = &model->tree->nodes[node->args[1]];
    if (exponent->op == OP_NEG) exponent = &model->tree->nodes[exponent->args[0]];
    return exponent->op > OP_INTEGER || exponent->number == floor(exponent->number);
}

static Link choose_link(const Model *model, const Setup *setup) {
    const Part *parts = model->parts;
    uint32_t root = root_of(model);
    uint32_t most = parts[root].in_sum;
    Link best = {.kind = LINK_NONE, .root = root};
    if (setup->metric == METRIC_LOG && most && parts[root].in_product == most) best.kind = LINK_PRODUCT;
    bool sign_lost = false;
    for (uint32_t i = root; i != NO_NODE; i = inner_argument(model, i)) {
        const Syntax *node = &model->tree->nodes[i];
        if (parts[i].in_sum > most) {
            most = parts[i].in_sum;
            best = (Link){LINK_SUM, i, .only_a_start = sign_lost};
        }
        if (parts[i].in_product > most) {
            most = parts[i].in_product;
            best = (Link){.kind = LINK_PRODUCT, .root = i};
        }
        if (node->op == OP_DIV && parts[node->args[0]].has_unknowns) {
            uint32_t both = parts[node->args[0]].in_sum + parts[node->args[1]].in_sum;
            if (both > most) {
                most = both;
                best = (Link){LINK_QUOTIENT, i, .only_a_start = true};
            }
        }
        sign_lost |= loses_sign(model, i);
    }
    best.is_exact = setup->metric == METRIC_LOG && best.kind == LINK_PRODUCT && best.root == root;
    best.saves_little = best.kind != LINK_NONE && !best.is_exact && most - parts[root].in_sum <= FITTED_WORTH;
    best.only_a_start |= best.saves_little;
    return best;
}

static inline void mark_sum(Part *part) {
    if (part->in_sum) part->role = ROLE_SUM;
}

static inline void mark_product(Part *part) {
    if (part->in_product) part->role = ROLE_PRODUCT;
}

static void mark_link(Model *model) {
    Link link = model->link;
    for (uint32_t i = root_of(model); i != link.root; i = inner_argument(model, i))
        model->parts[i].role = ROLE_OUTER;
    Part *root = &model->parts[link.root];
    if (link.kind == LINK_PRODUCT) {
        mark_product(root);
    } else if (link.kind == LINK_QUOTIENT) {
        root->role = ROLE_OUTER;
        mark_sum(&model->parts[model->tree->nodes[link.root].args[0]]);
        mark_sum(&model->parts[model->tree->nodes[link.root].args[1]]);
    } else {
        mark_sum(root);
    }
}

/* Gives each node its role. False if a shared constant turned out not to be solvable, which changes the counts. */
static bool assign_roles(Model *model) {
    Part *parts = model->parts;
    bool settled = true;
    mark_link(model);
    for (uint32_t at = model->active_count; at--;) {
        uint32_t i = model->active[at];
        const Syntax *node = &model->tree->nodes[i];
        if (parts[i].role == ROLE_GIVEN) {
            if (parts[i].unknown < 0) continue;
            Unknown *unknown = &model->unknowns[parts[i].unknown];
            if (unknown->solved && unknown->shared) settled = false;
            unknown->solved = false;
            continue;
        }
        Part *left = &parts[node->args[0]];
        Part *right = &parts[node->args[1]];
        if (parts[i].role == ROLE_SUM) {
            enum Sides sides = linear_sides(model, i);
            if (sides & LEFT_SIDE) mark_sum(left);
            if (sides & RIGHT_SIDE) mark_sum(right);
        } else if (parts[i].role != ROLE_PRODUCT || !node->arity) {
            continue;
        } else if (node->op == OP_exp) {
            mark_sum(left);
        } else if (node->op != OP_POW) {
            mark_product(left);
            if (node->arity == 2) mark_product(right);
        } else if (has_solved_base(model, node)) {
            left->role = ROLE_BASE;
        } else {
            mark_sum(right);
        }
    }
    return settled;
}

enum Solving {
    SOLVE_NONE,
    SOLVE_FITTED, /* each c that is linear as the program stands */
    SOLVE_LINKED, /* those that are linear through the best link */
    SOLVE_TUNED,  /* each c and tune() that is linear as the program stands */
};

/* Chooses the constants to be solved, and the link. The constants keep their values. */
static void find_linear(Model *model, const Setup *setup, enum Solving solving) {
    bool linking = solving == SOLVE_LINKED && !CLASSES;
    for (Unknown *unknown = model->unknowns; unknown < model->unknowns + model->count; unknown++) {
        unknown->solved = solving != SOLVE_NONE && (!unknown->tuned || solving == SOLVE_TUNED);
        if (unknown->has_start && !unknown->tuned) linking = false; /* a link would pass over the user's start */
    }
    do {
        count_solvable(model);
        model->link = linking ? choose_link(model, setup) : (Link){.kind = LINK_NONE, .root = root_of(model)};
    } while (!assign_roles(model));
    model->has_values = false;
    model->unsolved = 0;
    for (uint32_t k = 0; k < model->count; k++)
        model->unsolved += !model->unknowns[k].solved;
}
