/* The subexpressions that a worker has met, each once. A node's values depend on the node alone. */
#pragma once
#include "domains/table/kernel.h"
#include "engine/hash.h"
#include "engine/memory.h"

/* Operations that no text spells. */
enum { OP_CENTRE = FIRST_INTERNAL, OP_CLASSIFY };

/* Node 0 is a constant that stands for none, and column i of the table is node i + 1. Every constant is OP_FLOAT. */
typedef struct {
    uint32_t args[MOST_ARGUMENTS]; /* a constant's bits */
    uint16_t op;
    uint8_t arity;    /* 0 for a node that is looked up by level */
    uint8_t seen;     /* how many plans have computed it */
    bool known;       /* `value` is its fitness as a whole program, or the offset of OP_CENTRE */
    bool fused;       /* computed inside the step of its only reader */
    int16_t exponent; /* OP_CENTRE gives (argument - value) * 2^-exponent */
    double value;
    uint32_t plan, readers; /* the last plan that it was in, and how many steps there have yet to read it */
    uint32_t column;        /* 1 + where its values are remembered, or 0 */
    uint32_t sole; /* the node of the only input that it depends on, if that has levels; 0 for a constant; or MANY */
    uint32_t levels, work; /* then: where its value at each level is, and what computing it on each row would take */
    Place place;
} Node;

enum { MANY = INT32_MAX, LEVEL_VECTORS = (4 << 20) / sizeof(Vec) };

struct Graph {
    Node *nodes;
    uint32_t *slots; /* a hash table of four times the capacity */
    uint32_t count, capacity, columns;
    bool share, failed;
    const Setup *setup;
    Vec *level_values; /* NULL if no input has levels */
    uint32_t level_count;
};

static inline uint32_t column_node(uint32_t column) {
    return column + 1;
}

static inline uint32_t *slot_for(const Graph *graph, uint32_t op, uint64_t low, uint64_t high) {
    size_t mask = 4 * (size_t)graph->capacity - 1;
    for (size_t i = fold(low ^ 0xa0761d6478bd642fu, (high + op) * 0x9e3779b97f4a7c15u ^ 0xe7037ed1a0b428dbu) & mask;;
         i = (i + 1) & mask) {
        const Node *node = &graph->nodes[graph->slots[i]];
        if (!graph->slots[i] || (node->op == op && load64(node->args) == low && load64(node->args + 2) == high))
            return &graph->slots[i];
    }
}

static bool graph_grow(Graph *graph) {
    uint32_t capacity = graph->capacity ? 2 * graph->capacity : 4096;
    while (capacity <= graph->columns + 1)
        capacity *= 2;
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

static inline uint32_t vectors_for(const Levels *levels) {
    return (levels->count + STRIDE - 1) / STRIDE * UNROLL;
}

/* Room for a value at each level of an input, if any is left. */
static Vec *take_levels(Graph *graph, Node *node, uint32_t input) {
    uint32_t vectors = vectors_for(&graph->setup->levels[input - 1]);
    if (!vectors || !graph->share || graph->level_count + vectors > LEVEL_VECTORS) return NULL;
    if (!graph->level_values && posix_memalign((void **)&graph->level_values, CACHE_LINE, LEVEL_VECTORS * sizeof(Vec)))
        return NULL;
    node->sole = input, node->levels = graph->level_count, graph->level_count += vectors;
    return graph->level_values + node->levels;
}

static void graph_clear(Graph *graph) {
    if (!graph->nodes && !graph_grow(graph)) return;
    if (graph->count && graph->share) memset(graph->slots, 0, 4 * (size_t)graph->capacity * sizeof *graph->slots);
    graph->nodes[0] = (Node){.op = OP_FLOAT};
    for (graph->count = 1; graph->count <= graph->columns; graph->count++)
        graph->nodes[graph->count] = (Node){.op = OP_VARIABLE, .sole = MANY};
    graph->level_count = 0;
    for (uint32_t input = 1; input <= graph->setup->inputs; input++) {
        const Levels *levels = &graph->setup->levels[input - 1];
        Real *values = (Real *)take_levels(graph, &graph->nodes[input], input);
        for (uint32_t i = 0; values && i < vectors_for(levels) * LANES; i++)
            values[i] = ((const Real *)levels->values)[i < levels->count ? i : 0];
    }
}

/* Runs a primitive on arguments that are constants, or are known at each level. */
static void compute_now(const Graph *graph, uint32_t op, const uint32_t *args, Vec *out, size_t vectors) {
    Vec constants[MOST_ARGUMENTS][UNROLL];
    Step step = {.out = MEMORY};
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        const Node *argument = &graph->nodes[args[i]];
        step.in[i] = argument->sole ? argument->levels * sizeof(Vec) | TABLE : sizeof constants[0] * i | CONSTANTS;
        for (int k = 0; k < UNROLL; k++)
            constants[i][k] = all(argument->value);
    }
    PRIMITIVES[op].kernel(&step, &(Tile){.starts = {[CONSTANTS] = (uintptr_t)constants,
                                                    [TABLE] = (uintptr_t)graph->level_values,
                                                    [MEMORY] = (uintptr_t)out},
                                         .vectors = vectors});
}

/* A function of one input with few values, such as a category or an axis of a grid, is computed once for each value.
 * Rows then look it up, unless computing it is quicker still. */
static void compute_levels(Graph *graph, Node *node) {
    enum { LOOK_UP = 3 };
    uint32_t input = 0, work = PRIMITIVES[node->op].costly ? LOOK_UP : 1;
    for (int i = 0; i < node->arity; i++) {
        const Node *argument = &graph->nodes[node->args[i]];
        if (argument->sole == MANY || (argument->sole && input && argument->sole != input)) return;
        input |= argument->sole, work += argument->work;
    }
    Vec *values = take_levels(graph, node, input);
    if (!values) return;
    compute_now(graph, node->op, node->args, values, vectors_for(&graph->setup->levels[input - 1]));
    node->work = work < LOOK_UP ? work : LOOK_UP;
    if (work >= LOOK_UP) node->arity = 0;
}

static void look_up_levels(const Step *step, const Tile *tile) {
    const Node *node = &tile->graph->nodes[step->node];
    const Real *values = (const Real *)(tile->graph->level_values + node->levels);
    const uint8_t *codes = tile->setup->levels[node->sole - 1].codes + tile->first;
    Real *out = (Real *)address(tile, step->out);
    for (const uint8_t *end = codes + tile->vectors * LANES; codes < end; codes += 8, out += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            out[i] = values[codes[i]];
    }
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
    node->op = (uint16_t)op, node->arity = (uint8_t)arity, node->value = value, node->sole = arity ? MANY : 0;
    memcpy(node->args, &low, sizeof low), memcpy(node->args + 2, &high, sizeof high);
    if (graph->level_values && arity && op < FIRST_INTERNAL) compute_levels(graph, node);
    return graph->count++;
}

static uint32_t constant(Graph *graph, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return intern(graph, OP_FLOAT, 0, bits, 0, value);
}

static inline bool is_constant(const Graph *graph, uint32_t id) {
    return graph->nodes[id].op == OP_FLOAT;
}

static inline uint64_t pair_of(uint32_t first, uint32_t second) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? (uint64_t)second << 32 | first : (uint64_t)first << 32 | second;
}

/* Arithmetic is Python's, in double. A function goes through its kernel, so that sin(1.0) equals sin(x) at x = 1. */
static __attribute__((noinline)) double folded(const Graph *graph, uint32_t op, uint32_t first, uint32_t second,
                                               uint32_t third, uint32_t fourth) {
    const uint32_t args[MOST_ARGUMENTS] = {first, second, third, fourth};
    double a = graph->nodes[args[0]].value, b = graph->nodes[args[1]].value;
    switch (op) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_DIV:
        return a / b;
    case OP_NEG:
        return -a;
    case OP_POW:
        return pow(a, b);
    }
    Vec values[UNROLL];
    compute_now(graph, op, args, values, 1);
    return values[0][0];
}

/* Arguments past the arity are 0. */
INLINE uint32_t apply(Graph *graph, uint32_t op, uint32_t arity, const uint32_t *args) {
    uint32_t a = args[0], b = args[1];
    const Node *nodes = graph->nodes;
    _Static_assert(OP_FLOAT == 0, "so that one test finds four constants");
    if (!(nodes[a].op | nodes[b].op | nodes[args[2]].op | nodes[args[3]].op) && op < FIRST_INTERNAL)
        return constant(graph, folded(graph, op, a, b, args[2], args[3]));
    uint32_t swap = (a ^ b) & -(uint32_t)(((op == OP_ADD) | (op == OP_MUL)) & (a > b));
    return intern(graph, op, arity, pair_of(a ^ swap, b ^ swap), pair_of(args[2], args[3]), 0);
}

static uint32_t binary(Graph *graph, uint32_t op, uint32_t a, uint32_t b) {
    return apply(graph, op, 1 + (b != 0), (uint32_t[MOST_ARGUMENTS]){a, b});
}

static inline uint32_t unary(Graph *graph, uint32_t op, uint32_t a) {
    return binary(graph, op, a, 0);
}
