/* A program with constants to be fitted, and what is known of each node of its tree. */
#pragma once
#include "domains/table/meaning.h"

/* Constants past this many keep their starting values. */
enum { MOST_UNKNOWNS = 250 };

/* A constant to be fitted. */
typedef struct {
    double value;
    int32_t index;  /* of c[i], or FRESH */
    uint32_t leaf;  /* its first use */
    uint32_t term;  /* if it is solved, the node that it multiplies */
    bool shared;    /* it has several uses */
    bool tuned;     /* written as tune() */
    bool has_start; /* so no other is guessed */
    bool solved;    /* in closed form, given the others */
} Unknown;

/* How a node of the tree takes part in the linear problem. */
enum Role {
    ROLE_GIVEN,   /* it holds no solved constant */
    ROLE_OUTER,   /* it is undone, on the way from the target to the link's root */
    ROLE_SUM,     /* it is linear in the solved constants */
    ROLE_PRODUCT, /* its logarithm is */
    ROLE_BASE,    /* it is the constant of c**x */
};

typedef struct {
    int32_t unknown;     /* the one that it is, or -1 */
    uint32_t in_sum;     /* how many constants could be solved if it had ROLE_SUM; see TUNED_WORTH */
    uint32_t in_product; /* and if it had ROLE_PRODUCT */
    uint8_t role;
    bool has_unknowns;
    bool moved; /* its value is not the one that was last worked out */

    /* terms.h */
    bool negative;
    uint32_t factor;  /* what the nodes above multiply it by; 0 stands for 1 */
    int32_t weight;   /* if it is one solved constant times given factors, that constant; or -1 */
    uint32_t term;    /* and then those factors */
    bool inside_term; /* so is the node above it */

    uint32_t derivative; /* derivatives.h */

    /* starts.h */
    uint16_t above;
    int32_t column;
    float degree;
} Part;

/* Where the constants are linear once the outer operations have been undone. */
enum LinkKind { LINK_NONE, LINK_SUM, LINK_PRODUCT, LINK_QUOTIENT };

typedef struct {
    enum LinkKind kind;
    uint32_t root;
    bool is_exact;     /* the linear problem has the metric's own errors: a product under the log error */
    bool only_a_start; /* the closed form may be far from the best fit, so steps must follow */
    bool saves_little; /* it solves only one more constant than no link would, so the usual guesses are cheap */
} Link;

typedef struct {
    Tree *tree;
    Part *parts;       /* for each node */
    Value *values;     /* for each node */
    uint32_t *active;  /* the nodes that have unknowns, in order; most passes need no others */
    uint32_t *scratch; /* room for each node */
    uint32_t active_count;
    bool has_values;
    bool refused; /* numpy has no such operation as one of the given nodes */
    Link link;
    uint32_t count;
    uint32_t unsolved;
    Unknown unknowns[MOST_UNKNOWNS];
} Model;

static inline uint32_t root_of(const Model *model) {
    return model->tree->count - 1;
}

static inline bool is_constant_leaf(const Syntax *node) {
    return (node->op == OP_FITTED) | (node->op == OP_TUNED);
}

/* Unequal starts keep c - c from being 0, and two like terms from staying alike. */
static inline double default_start(uint32_t place) {
    enum { STEP = 5, DISTINCT = 13, DIVISOR = 32 };
    return 1 + (double)(place * STEP % DISTINCT) / DIVISOR;
}

/* The number of a leaf's unknown, which is new unless it is a c[i] that was met before; or -1 if there are too many. */
static int32_t unknown_for(Model *model, uint32_t leaf) {
    const Syntax *node = &model->tree->nodes[leaf];
    for (uint32_t k = 0; node->index != FRESH && k < model->count; k++) {
        if (model->unknowns[k].index != node->index) continue;
        model->unknowns[k].shared = true;
        return (int32_t)k;
    }
    if (model->count == MOST_UNKNOWNS) return -1;
    bool tuned = node->op == OP_TUNED;
    model->unknowns[model->count] = (Unknown){
        .value = tuned ? node->number : default_start(model->count),
        .index = node->index,
        .leaf = leaf,
        .tuned = tuned,
        .has_start = tuned,
    };
    return (int32_t)model->count++;
}

/* Gives a leaf its number, and its unknown unless it is to stay as it is. */
static int32_t list_constant(Model *model, const Setup *setup, uint32_t leaf, bool tuning, Constant use) {
    Syntax *node = &model->tree->nodes[leaf];
    if (node->op == OP_FITTED) {
        bool has_start = node->index != FRESH && (size_t)node->index < setup->start_count;
        if (isnan(use.value) && has_start) use.value = setup->starts[node->index];
        node->number = 1;
    }
    if (!isnan(use.value)) node->number = use.value;
    if (use.fixed || (node->op == OP_TUNED && !tuning && !node->called)) return -1;
    int32_t k = unknown_for(model, leaf);
    if (k >= 0 && !isnan(use.value)) {
        model->unknowns[k].value = use.value;
        model->unknowns[k].has_start = true;
    }
    return k;
}

/* Lists the constants to be fitted, and leaves every node given. A tune() is one if it is inside fit(), or with
 * `tuning`. `given` may be NULL. The shape of a tree cannot be predicted, so this has few branches on it. */
static void list_unknowns(Model *model, const Setup *setup, bool tuning, const Constant *given) {
    const Syntax *nodes = model->tree->nodes;
    Part *parts = model->parts;
    uint32_t count = model->tree->count;
    uint32_t leaves = 0;
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = (Part){.unknown = -1};
        model->scratch[leaves] = i;
        leaves += is_constant_leaf(&nodes[i]);
    }
    model->count = 0;
    model->has_values = false;
    for (uint32_t k = 0; k < leaves; k++) {
        Part *leaf = &parts[model->scratch[k]];
        leaf->unknown =
            list_constant(model, setup, model->scratch[k], tuning, given ? given[k] : (Constant){.value = NAN});
        leaf->has_unknowns = leaf->unknown >= 0;
    }
    uint32_t active = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Syntax *node = &nodes[i];
        bool has_unknowns = parts[node->arity > 0 ? node->args[0] : i].has_unknowns;
        has_unknowns |= parts[node->arity > 1 ? node->args[1] : i].has_unknowns;
        for (int k = 2; k < node->arity; k++)
            has_unknowns |= parts[node->args[k]].has_unknowns;
        parts[i].has_unknowns = has_unknowns;
        model->active[active] = i;
        active += has_unknowns;
    }
    model->active_count = active;
}

static inline void save_values(const Model *model, double *values) {
    for (uint32_t k = 0; k < model->count; k++)
        values[k] = model->unknowns[k].value;
}

static inline void restore_values(Model *model, const double *values) {
    for (uint32_t k = 0; k < model->count; k++)
        model->unknowns[k].value = values[k];
}

static __attribute__((noinline)) void set_value(Graph *graph, Model *model, uint32_t i) {
    model->values[i] = value_of(graph, &model->tree->nodes[i], model->values);
}

/* Works out the nodes that have no unknowns, which is needed only once. */
static void set_inactive(Graph *graph, Model *model) {
    const Syntax *nodes = model->tree->nodes;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->tree->count; i++) {
        model->values[i] = real_value(column_node((uint32_t)nodes[i].index));
        model->scratch[count] = i;
        count += (nodes[i].op != OP_VARIABLE) & !model->parts[i].has_unknowns;
    }
    bool refused = false;
    for (uint32_t k = 0; k < count; k++) {
        Value value = value_of(graph, &nodes[model->scratch[k]], model->values);
        model->values[model->scratch[k]] = value;
        refused |= value.refused;
    }
    model->refused = refused;
}

/* Brings the values of the given nodes up to date with the constants. */
static void update_given(Graph *graph, Model *model) {
    Part *parts = model->parts;
    if (!model->has_values) set_inactive(graph, model);
    for (uint32_t at = 0; at < model->active_count; at++) {
        uint32_t i = model->active[at];
        if (parts[i].role != ROLE_GIVEN) continue;
        Syntax *node = &model->tree->nodes[i];
        bool moved = !model->has_values;
        if (parts[i].unknown >= 0) {
            double value = model->unknowns[parts[i].unknown].value;
            moved |= load64(&value) != load64(&node->number);
            node->number = value;
        }
        for (int k = 0; k < node->arity; k++)
            moved |= parts[node->args[k]].moved;
        parts[i].moved = moved;
        if (moved) set_value(graph, model, i);
        model->refused |= model->values[i].refused;
    }
    model->has_values = true;
}

/* The program as it would be printed, with the present values of all its constants. */
static Value text_value(Graph *graph, Model *model) {
    update_given(graph, model);
    for (uint32_t at = 0; at < model->active_count; at++) {
        uint32_t i = model->active[at];
        const Part *part = &model->parts[i];
        if (part->role == ROLE_GIVEN) continue;
        if (part->unknown >= 0) model->tree->nodes[i].number = model->unknowns[part->unknown].value;
        set_value(graph, model, i);
    }
    return model->values[root_of(model)];
}
