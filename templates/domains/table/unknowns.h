/* A program's constants, and the program as fixed + c1 * term1 + c2 * term2 + ... in those that enter it linearly. */
#pragma once
#include "domains/table/meaning.h"
#include "domains/table/plan.h"

/* Constants past this many keep their starting values. */
enum { MOST_UNKNOWNS = 250 };

typedef struct {
    double value;
    int32_t index; /* of c[i], or FRESH */
    bool linear, tuned;
    uint16_t above; /* see starts.h */
    int32_t input;
    uint32_t term; /* what a linear one multiplies */
} Unknown;

/* What is known of a node of the tree. */
typedef struct {
    int32_t unknown; /* the one that it is, or -1 */
    uint32_t linear; /* how many constants below it enter it linearly */
    uint32_t factor; /* the program is linear in it, with this factor; 0 stands for 1 */
    bool reached, negative;
    bool moved;     /* its value is not the one of the split before */
    uint16_t above; /* see starts.h */
    int32_t input;
} Part;

typedef struct {
    Tree *tree;
    Part *parts;
    Value *values;
    Unknown unknowns[MOST_UNKNOWNS];
    uint32_t count, nonlinear;
    bool has_values; /* from an earlier split */
} Model;

/* To fit `a > b` to two classes is to fit a - b. */
static inline uint32_t fitted_op(const Model *model, uint32_t i) {
    uint32_t op = model->tree->nodes[i].op;
    return CLASSES && i + 1 == model->tree->count && op >= OP_LT && op <= OP_GE ? OP_SUB : op;
}

/* The arguments, as bits, through which a node is linear in constants. Of a product, that is the side with more. */
static inline uint32_t linear_sides(const Model *model, uint32_t i) {
    const uint32_t *args = model->tree->nodes[i].args;
    uint32_t op = fitted_op(model, i);
    if (op == OP_MUL) return model->parts[args[0]].linear >= model->parts[args[1]].linear ? 1 : 2;
    return op == OP_ADD || op == OP_SUB ? 3 : op == OP_DIV || op == OP_NEG || op == OP_POS;
}

static int32_t unknown_for(Model *model, const Syntax *leaf) {
    for (uint32_t k = 0; leaf->index != FRESH && k < model->count; k++)
        if (model->unknowns[k].index == leaf->index) return (int32_t)k;
    if (model->count == MOST_UNKNOWNS) return -1;
    /* Unequal starts keep c - c from being 0, and two like terms from staying alike. */
    double start = leaf->op == OP_TUNED ? leaf->number : 1 + model->count * 5 % 13 / 32.0;
    model->unknowns[model->count] =
        (Unknown){.value = start, .index = leaf->index, .linear = leaf->op == OP_FITTED, .tuned = leaf->op == OP_TUNED};
    return (int32_t)model->count++;
}

static void count_linear(Model *model) {
    Part *parts = model->parts;
    for (uint32_t i = 0; i < model->tree->count; i++) {
        const uint32_t *args = model->tree->nodes[i].args;
        uint32_t sides = linear_sides(model, i),
                 own = parts[i].unknown >= 0 && model->unknowns[parts[i].unknown].linear;
        parts[i].linear = own + (sides & 1 ? parts[args[0]].linear : 0) + (sides & 2 ? parts[args[1]].linear : 0);
        parts[i].reached = false;
    }
}

/* Lists the constants, and finds those that are linear wherever they occur. With `tuning`, every tune() is one too. */
static void find_unknowns(Model *model, bool tuning) {
    Tree *tree = model->tree;
    Part *parts = model->parts;
    model->count = 0, model->has_values = false;
    for (uint32_t i = 0; i < tree->count; i++) {
        Syntax *node = &tree->nodes[i];
        if (node->op == OP_FITTED) node->number = 1;
        bool is_unknown = node->op == OP_FITTED || (node->op == OP_TUNED && (tuning || node->called));
        parts[i] = (Part){.unknown = is_unknown ? unknown_for(model, node) : -1};
    }
    for (bool changed = true; changed;) {
        changed = false;
        count_linear(model);
        parts[tree->count - 1].reached = true;
        for (uint32_t i = tree->count; i--;) {
            uint32_t sides = parts[i].reached && parts[i].linear ? linear_sides(model, i) : 0;
            for (int side = 0; side < 2; side++)
                if (sides >> side & 1) parts[tree->nodes[i].args[side]].reached = true;
            if (parts[i].reached || parts[i].unknown < 0) continue;
            changed |= model->unknowns[parts[i].unknown].linear;
            model->unknowns[parts[i].unknown].linear = false;
        }
    }
    model->nonlinear = 0;
    for (uint32_t k = 0; k < model->count; k++)
        model->nonlinear += !model->unknowns[k].linear;
}

/* These two take 0 for an empty product and an empty sum. */
static inline uint32_t times(Graph *graph, uint32_t factor, uint32_t node) {
    return factor ? binary(graph, OP_MUL, factor, node) : node;
}

static inline uint32_t plus(Graph *graph, uint32_t sum, uint32_t node, bool negative) {
    return sum ? binary(graph, negative ? OP_SUB : OP_ADD, sum, node) : negative ? unary(graph, OP_NEG, node) : node;
}

/* Sets each linear constant's term, at the present values of the others. Returns the fixed part, whose node is 0 if
 * there is none. */
static Value split(Graph *graph, Model *model) {
    Tree *tree = model->tree;
    Part *parts = model->parts;
    Value fixed = {.kind = REAL}, *values = model->values;
    if (!model->has_values) values[0] = fixed;
    for (uint32_t i = 0; i < tree->count; i++) {
        Syntax *node = &tree->nodes[i];
        if (parts[i].linear) continue;
        bool moved = !model->has_values;
        if (parts[i].unknown >= 0) {
            double value = model->unknowns[parts[i].unknown].value;
            moved |= memcmp(&value, &node->number, sizeof value) != 0, node->number = value;
        }
        for (int k = 0; k < node->arity; k++)
            moved |= parts[node->args[k]].moved;
        if ((parts[i].moved = moved)) values[i] = value_of(graph, node, values);
        fixed.refused |= values[i].refused;
    }
    model->has_values = true;
    for (uint32_t k = 0; k < model->count; k++)
        model->unknowns[k].term = 0;
    uint32_t root = tree->count - 1, one = constant(graph, 1);
    parts[root].negative = fitted_op(model, root) == OP_SUB
                           && (tree->nodes[root].op == OP_LT || tree->nodes[root].op == OP_LE) && parts[root].linear;
    for (uint32_t i = root + 1; i--;) {
        Part part = parts[i];
        if (!part.reached) continue;
        const uint32_t *args = tree->nodes[i].args;
        uint32_t op = fitted_op(model, i), sides = linear_sides(model, i);
        if (!part.linear) {
            fixed.node = plus(graph, fixed.node, times(graph, part.factor, values[i].node), part.negative);
        } else if (op == OP_FITTED) {
            uint32_t *term = &model->unknowns[part.unknown].term;
            *term = plus(graph, *term, part.factor ? part.factor : one, part.negative);
        } else {
            if (op == OP_MUL) part.factor = times(graph, part.factor, values[args[sides == 1]].node);
            if (op == OP_DIV)
                part.factor = binary(graph, OP_DIV, part.factor ? part.factor : one, values[args[1]].node);
            for (int side = 0; side < 2; side++) {
                if (!(sides >> side & 1)) continue;
                parts[args[side]].factor = part.factor;
                parts[args[side]].negative = part.negative ^ (op == OP_NEG || (op == OP_SUB && side));
            }
        }
    }
    return fixed;
}
