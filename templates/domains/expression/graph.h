/* The subexpressions that a worker has met, each once. A node's values depend on the node alone. */
#pragma once
#include "domains/expression/kernel.h"
#include "engine/hash.h"
#include "engine/memory.h"

/* Operations that no text spells. */
enum { OP_CENTRE = FIRST_INTERNAL, OP_CLASSIFY };

/* Node 0 is a constant that stands for none, and column i of the table is node i + 1. Every constant is OP_FLOAT. */
struct Node {
    uint32_t args[MOST_ARGUMENTS]; /* a constant's bits */
    uint16_t op;
    uint8_t arity;
    uint8_t seen;     /* how many plans have computed it */
    bool known;       /* `value` is its fitness as a whole program, or the offset of OP_CENTRE */
    bool fused;       /* computed inside the step of its only reader */
    int16_t exponent; /* OP_CENTRE gives (argument - value) * 2^-exponent */
    double value;
    uint32_t plan, readers; /* the last plan that it was in, and how many steps there have yet to read it */
    uint32_t column;        /* 1 + where its values are remembered, or 0 */
    Place place;
};

typedef struct {
    Node *nodes;
    uint32_t *slots; /* a hash table of four times the capacity */
    uint32_t count, capacity, columns;
    bool share, failed;
} Graph;

static inline uint32_t column_node(uint32_t column) { return column + 1; }

static inline uint32_t *slot_for(const Graph *graph, uint32_t op, uint64_t low, uint64_t high) {
    size_t mask = 4 * (size_t)graph->capacity - 1;
    for (size_t i = fold(low ^ 0xa0761d6478bd642fu, (high + op) * 0x9e3779b97f4a7c15u ^ 0xe7037ed1a0b428dbu) & mask;; i = (i + 1) & mask) {
        const Node *node = &graph->nodes[graph->slots[i]];
        if (!graph->slots[i] || (node->op == op && load64(node->args) == low && load64(node->args + 2) == high)) return &graph->slots[i];
    }
}

static bool graph_grow(Graph *graph) {
    uint32_t capacity = graph->capacity ? 2 * graph->capacity : 4096;
    while (capacity <= graph->columns + 1) capacity *= 2;
    Node *nodes = capacity < 1u << 28 ? realloc(graph->nodes, capacity * sizeof *nodes) : NULL;
    if (nodes) graph->nodes = nodes;
    uint32_t *slots = nodes ? calloc(4 * (size_t)capacity, sizeof *slots) : NULL;
    if (!slots) return !(graph->failed = true);
    free(graph->slots);
    graph->slots = slots, graph->capacity = capacity;
    for (uint32_t id = graph->columns + 1; graph->share && id < graph->count; id++)
        *slot_for(graph, nodes[id].op, load64(nodes[id].args), load64(nodes[id].args + 2)) = id;
    return true;
}

static void graph_clear(Graph *graph) {
    if (!graph->nodes && !graph_grow(graph)) return;
    if (graph->count && graph->share) memset(graph->slots, 0, 4 * (size_t)graph->capacity * sizeof *graph->slots);
    graph->nodes[0] = (Node){.op = OP_FLOAT};
    for (graph->count = 1; graph->count <= graph->columns; graph->count++) graph->nodes[graph->count] = (Node){.op = OP_VARIABLE};
}

/* The nodes may move. When memory runs out this gives node 0 and sets `failed`. */
INLINE uint32_t intern(Graph *graph, uint32_t op, uint32_t arity, uint64_t low, uint64_t high, double value) {
    if (graph->count == graph->capacity && !graph_grow(graph)) return 0;
    if (graph->share) {
        uint32_t *slot = slot_for(graph, op, low, high);
        if (*slot) return *slot;
        *slot = graph->count;
    }
    Node *node = &graph->nodes[graph->count];
    memset(node, 0, sizeof *node);
    node->op = (uint16_t)op, node->arity = (uint8_t)arity, node->value = value;
    memcpy(node->args, &low, sizeof low), memcpy(node->args + 2, &high, sizeof high);
    return graph->count++;
}

static uint32_t constant(Graph *graph, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return intern(graph, OP_FLOAT, 0, bits, 0, value);
}

static inline bool is_constant(const Graph *graph, uint32_t id) { return graph->nodes[id].op == OP_FLOAT; }

static inline uint64_t pair_of(uint32_t first, uint32_t second) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? (uint64_t)second << 32 | first : (uint64_t)first << 32 | second;
}

/* Arithmetic is Python's, in double. A function goes through its kernel, so that sin(1.0) equals sin(x) at x = 1. */
static __attribute__((noinline)) double folded(const Graph *graph, uint32_t op, uint32_t first, uint32_t second, uint32_t third, uint32_t fourth) {
    const uint32_t args[MOST_ARGUMENTS] = {first, second, third, fourth};
    double a = graph->nodes[args[0]].value, b = graph->nodes[args[1]].value;
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_DIV: return a / b;
    case OP_NEG: return -a;
    case OP_POW: return pow(a, b);
    }
    Vec values[MOST_ARGUMENTS + 1][UNROLL];
    Step step = {.out = sizeof values[0] * MOST_ARGUMENTS};
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        step.in[i] = sizeof values[0] * i;
        for (int k = 0; k < UNROLL; k++) values[i][k] = all(graph->nodes[args[i]].value);
    }
    PRIMITIVES[op].kernel(&step, &(Tile){.starts = {(uintptr_t)values}, .vectors = 1});
    return values[MOST_ARGUMENTS][0][0];
}

/* Arguments past the arity are 0. */
INLINE uint32_t apply(Graph *graph, uint32_t op, uint32_t arity, const uint32_t *args) {
    uint32_t a = args[0], b = args[1];
    const Node *nodes = graph->nodes;
    _Static_assert(OP_FLOAT == 0, "so that one test finds four constants");
    if (!(nodes[a].op | nodes[b].op | nodes[args[2]].op | nodes[args[3]].op) && op < FIRST_INTERNAL) return constant(graph, folded(graph, op, a, b, args[2], args[3]));
    uint32_t swap = (a ^ b) & -(uint32_t)(((op == OP_ADD) | (op == OP_MUL)) & (a > b));
    return intern(graph, op, arity, pair_of(a ^ swap, b ^ swap), pair_of(args[2], args[3]), 0);
}

static uint32_t binary(Graph *graph, uint32_t op, uint32_t a, uint32_t b) {
    return apply(graph, op, 1 + (b != 0), (uint32_t[MOST_ARGUMENTS]){a, b});
}

static inline uint32_t unary(Graph *graph, uint32_t op, uint32_t a) { return binary(graph, op, a, 0); }
