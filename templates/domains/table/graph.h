/* The subexpressions that a worker has met, each once. A node's values depend on the node alone. */
#pragma once
#include "domains/table/kernel.h"
#include "engine/hash.h"
#include "engine/memory.h"

/* Operations that no text spells. */
enum { OP_CLASSIFY = FIRST_INTERNAL, OP_CENTRE, OP_CENTRE_WEIGHTED, OP_WEIGHT, OP_FINITE };

/* Node 0 is a constant that stands for none, and column i of the table is node i + 1. Every constant is OP_FLOAT. */
typedef struct {
    uint32_t args[MOST_ARGUMENTS]; /* or a constant's bits */
    uint16_t op;
    uint8_t arity;    /* 0 for a node that is looked up by level */
    uint8_t seen;     /* how many tapes have computed it */
    bool known;       /* `value` is its fitness as a whole program, or the offset of a centred column */
    bool fused;       /* computed inside the step of its only reader */
    int16_t exponent; /* a centred column is (argument - value) * 2^-exponent */
    double value;
    uint32_t tape;    /* the last one that it was in */
    uint32_t readers; /* how many steps there have yet to read it */
    uint32_t cached;  /* 1 + the column of the cache that has its values, or 0 */
    uint32_t input;   /* the node of the only input that it depends on, if that has levels; 0 for a constant; or MANY */
    uint32_t levels;  /* then, where its value at each level is */
    uint32_t work;    /* and what computing it on each row would take */
    Place place;
} Node;

enum {
    MANY = INT32_MAX,
    NODE_BITS = 28,                        /* in a node's number */
    MOST_NODES = FITTING ? 120000 : 15000, /* after which the graph should start afresh */
    FIRST_CAPACITY = 4096,
    SLOTS_PER_NODE = 4,
    LEVEL_VECTORS = (4 << 20) / sizeof(Vec),
    LOOK_UP_WORK = 3, /* additions that take as long as looking a row's level up */
};

struct Graph {
    Node *nodes;
    uint32_t *slots; /* a hash table of the nodes */
    uint32_t count;
    uint32_t capacity;
    uint32_t columns;
    bool share;
    bool failed; /* memory ran out */
    const Setup *setup;
    Buffer level_memory;
    Vec *level_values; /* NULL if no input has levels */
    uint32_t level_count;
};

static inline void *aligned(const Buffer *buffer) {
    return (char *)buffer->bytes + -(uintptr_t)buffer->bytes % CACHE_LINE;
}

/* A block that starts on a cache line and never moves, or NULL. */
static void *take_block(Buffer *buffer, size_t bytes) {
    return buffer_reserve(buffer, bytes + CACHE_LINE) ? aligned(buffer) : NULL;
}

static inline uint32_t column_node(uint32_t column) {
    return column + 1;
}

/* 0 for a scale that the table lacks. */
static inline uint32_t response_node(const Setup *setup, enum Response response) {
    uint32_t column = setup->inputs + response;
    return setup->columns[column] ? column_node(column) : 0;
}

static inline uint32_t *slot_for(const Graph *graph, uint32_t op, uint64_t low, uint64_t high) {
    size_t mask = SLOTS_PER_NODE * (size_t)graph->capacity - 1;
    size_t hash = fold(low ^ 0xa0761d6478bd642fu, (high + op) * 0x9e3779b97f4a7c15u ^ 0xe7037ed1a0b428dbu);
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        const Node *node = &graph->nodes[graph->slots[i]];
        if (!graph->slots[i] || (node->op == op && load64(node->args) == low && load64(node->args + 2) == high))
            return &graph->slots[i];
    }
}

static bool graph_grow(Graph *graph) {
    uint32_t capacity = graph->capacity ? 2 * graph->capacity : FIRST_CAPACITY;
    while (capacity <= graph->columns + 1)
        capacity *= 2;
    Node *nodes = capacity < 1u << NODE_BITS ? realloc(graph->nodes, capacity * sizeof *nodes) : NULL;
    if (nodes) graph->nodes = nodes;
    uint32_t *slots = nodes ? calloc(SLOTS_PER_NODE * (size_t)capacity, sizeof *slots) : NULL;
    if (!slots) {
        graph->failed = true;
        return false;
    }
    free(graph->slots);
    graph->slots = slots;
    graph->capacity = capacity;
    for (uint32_t id = graph->columns + 1; graph->share && id < graph->count; id++)
        *slot_for(graph, nodes[id].op, load64(nodes[id].args), load64(nodes[id].args + 2)) = id;
    return true;
}

static inline uint32_t vectors_for(const Levels *levels) {
    return (levels->count + STRIDE - 1) / STRIDE * UNROLL;
}

/* Room for a node's value at each level of an input, if any is left. */
static Vec *take_levels(Graph *graph, Node *node, uint32_t input) {
    uint32_t vectors = vectors_for(&graph->setup->levels[input - 1]);
    if (!vectors || !graph->share || graph->level_count + vectors > LEVEL_VECTORS) return NULL;
    if (!graph->level_values) graph->level_values = take_block(&graph->level_memory, LEVEL_VECTORS * sizeof(Vec));
    if (!graph->level_values) return NULL;
    node->input = input;
    node->levels = graph->level_count;
    graph->level_count += vectors;
    return graph->level_values + node->levels;
}

static void graph_clear(Graph *graph) {
    if (!graph->nodes && !graph_grow(graph)) return;
    if (graph->count && graph->share)
        memset(graph->slots, 0, SLOTS_PER_NODE * (size_t)graph->capacity * sizeof *graph->slots);
    graph->nodes[0] = (Node){.op = OP_FLOAT};
    for (uint32_t column = 0; column < graph->columns; column++) {
        Place place = (uintptr_t)graph->setup->columns[column] | TABLE;
        graph->nodes[column_node(column)] = (Node){.op = OP_VARIABLE, .input = MANY, .place = place};
    }
    graph->count = column_node(graph->columns);
    graph->level_count = 0;
    for (uint32_t input = 1; input <= graph->setup->inputs; input++) {
        const Levels *levels = &graph->setup->levels[input - 1];
        Real *values = (Real *)take_levels(graph, &graph->nodes[input], input);
        for (uint32_t i = 0; values && i < vectors_for(levels) * LANES; i++)
            values[i] = ((const Real *)levels->values)[i < levels->count ? i : 0];
    }
}

static void graph_free(Graph *graph) {
    free(graph->nodes);
    free(graph->slots);
    free(graph->level_memory.bytes);
}

/* Runs an operation on arguments that are constants, or are known at each level. */
static void compute_now(const Graph *graph, uint32_t op, const uint32_t *args, Vec *out, size_t vectors) {
    Vec constants[MOST_ARGUMENTS][UNROLL];
    Step step = {.out = CACHED};
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        const Node *argument = &graph->nodes[args[i]];
        step.in[i] = argument->input ? argument->levels * sizeof(Vec) | TABLE : sizeof constants[0] * i | CONSTANTS;
        for (int k = 0; k < UNROLL; k++)
            constants[i][k] = all(argument->value);
    }
    Tile tile = {.vectors = vectors};
    tile.starts[CONSTANTS] = (uintptr_t)constants;
    tile.starts[TABLE] = (uintptr_t)graph->level_values;
    tile.starts[CACHED] = (uintptr_t)out;
    OPERATIONS[op].kernel(&step, &tile);
}

/* A function of one input with few values, such as a category or an axis of a grid, is computed once for each value.
 * Rows then look it up, unless computing it is quicker still. */
static void compute_levels(Graph *graph, Node *node) {
    uint32_t input = 0;
    uint32_t work = OPERATIONS[node->op].costly ? LOOK_UP_WORK : 1;
    for (int i = 0; i < node->arity; i++) {
        const Node *argument = &graph->nodes[node->args[i]];
        if (argument->input == MANY || (argument->input && input && argument->input != input)) return;
        input |= argument->input;
        work += argument->work;
    }
    Vec *values = take_levels(graph, node, input);
    if (!values) return;
    compute_now(graph, node->op, node->args, values, vectors_for(&graph->setup->levels[input - 1]));
    node->work = work < LOOK_UP_WORK ? work : LOOK_UP_WORK;
    if (work >= LOOK_UP_WORK) node->arity = 0;
}

static void look_up_levels(const Step *step, const Tile *tile) {
    enum { AT_ONCE = 8 };
    const Node *node = &tile->graph->nodes[step->node];
    const Real *values = (const Real *)(tile->graph->level_values + node->levels);
    const uint8_t *codes = tile->setup->levels[node->input - 1].codes + tile->first;
    Real *out = (Real *)address(tile, step->out);
    for (size_t row = 0, rows = tile->vectors * LANES; row < rows; row += AT_ONCE) {
#pragma GCC unroll 8
        for (size_t i = 0; i < AT_ONCE; i++)
            out[row + i] = values[codes[row + i]];
    }
}

/* Finds or makes a node, which may move the others. When memory runs out this gives node 0. */
INLINE uint32_t intern(Graph *graph, uint32_t op, uint32_t arity, uint64_t low, uint64_t high, double value) {
    if (graph->count == graph->capacity && !graph_grow(graph)) return 0;
    if (graph->share) {
        uint32_t *slot = slot_for(graph, op, low, high);
        if (*slot) return *slot;
        *slot = graph->count;
    }
    Node *node = memset(&graph->nodes[graph->count], 0, sizeof *node);
    node->op = (uint16_t)op;
    node->arity = (uint8_t)arity;
    node->value = value;
    node->input = arity ? MANY : 0;
    memcpy(node->args, &low, sizeof low);
    memcpy(node->args + 2, &high, sizeof high);
    if (graph->level_values && arity && op < FIRST_INTERNAL) compute_levels(graph, node);
    return graph->count++;
}

static uint32_t constant(Graph *graph, double value) {
    return intern(graph, OP_FLOAT, 0, load64(&value), 0, value);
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
    double a = graph->nodes[first].value;
    double b = graph->nodes[second].value;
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
    uint32_t a = args[0];
    uint32_t b = args[1];
    const Node *nodes = graph->nodes;
    _Static_assert(OP_FLOAT == 0, "so that one test finds four constants");
    if (!(nodes[a].op | nodes[b].op | nodes[args[2]].op | nodes[args[3]].op) && op < FIRST_INTERNAL)
        return constant(graph, folded(graph, op, a, b, args[2], args[3]));
    /* a + b and b + a are one node. No branch, as their order cannot be predicted. */
    uint32_t out_of_order = ((op == OP_ADD) | (op == OP_MUL)) & (a > b);
    uint32_t swap = (a ^ b) & -out_of_order;
    return intern(graph, op, arity, pair_of(a ^ swap, b ^ swap), pair_of(args[2], args[3]), 0);
}

static uint32_t binary(Graph *graph, uint32_t op, uint32_t a, uint32_t b) {
    return apply(graph, op, 1 + (b != 0), (uint32_t[MOST_ARGUMENTS]){a, b});
}

static inline uint32_t unary(Graph *graph, uint32_t op, uint32_t a) {
    return binary(graph, op, a, 0);
}
