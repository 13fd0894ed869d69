/* A boolean expression as a row of gates, each of which does a tile of up to 2,048 cases.
 * Every gate is a choice, so neither building the row nor running it has a branch to mispredict. */
#pragma once
#include "domains/boolean/api.h"
#include "reader/formulas.h"

/* A wire is a column of the table or, past the columns, a place in scratch memory. */
typedef struct {
    uint32_t test, yes, no, out;
    int32_t flip_yes, flip_no; /* 0 or -1 */
} Gate;

enum Pin { FIRST, SECOND, THIRD, LOW, HIGH, PINS };

/* An operation as `yes if FIRST else no`. */
typedef struct {
    uint8_t yes, no;
    int8_t flip_yes, flip_no;
} Wiring;

static const Wiring WIRINGS[OP_COUNT] = {
    [OP_AND] = {SECOND, LOW, 0, 0},    [OP_BITAND] = {SECOND, LOW, 0, 0},     [LOGIC_AND] = {SECOND, LOW, 0, 0},
    [OP_OR] = {HIGH, SECOND, 0, 0},    [OP_BITOR] = {HIGH, SECOND, 0, 0},     [LOGIC_OR] = {HIGH, SECOND, 0, 0},
    [OP_NOT] = {LOW, HIGH, 0, 0},      [OP_INVERT] = {LOW, HIGH, 0, 0},       [LOGIC_NOT] = {LOW, HIGH, 0, 0},
    [OP_NE] = {SECOND, SECOND, -1, 0}, [OP_BITXOR] = {SECOND, SECOND, -1, 0}, [LOGIC_XOR] = {SECOND, SECOND, -1, 0},
    [OP_EQ] = {SECOND, SECOND, 0, -1}, [LOGIC_NAND] = {SECOND, HIGH, -1, 0},  [LOGIC_NOR] = {LOW, SECOND, 0, -1},
    [OP_IF] = {SECOND, THIRD, 0, 0},
};

typedef struct {
    uint32_t gates, places, answer;
    uint64_t operations; /* a bit for each that occurs */
} Circuit;

_Static_assert(OP_COUNT <= 64, "a bit for each operation");
#define ONE(op) ((uint64_t)1 << (op))

/* `gates` and `wires` have room for each node of the tree. A node's result replaces its arguments if `stacked`. */
static inline Circuit wire_up(const Tree *tree, uint32_t inputs, bool stacked, Gate *restrict gates,
                              uint32_t *restrict wires) {
    const uint32_t columns = inputs + ADDED_COLUMNS;
    const uint32_t low = inputs + ALL_FALSE;
    const uint32_t nodes = tree->count;
    uint32_t top = columns;
    uint32_t highest = columns;
    uint32_t count = 0;
    uint64_t operations = 0;
    wires[0] = 0;
    for (uint32_t at = 0; at < nodes; at++) {
        const Syntax *node = &tree->nodes[at];
        const Wiring *wiring = &WIRINGS[node->op];
        const uint32_t is_gate = node->arity > 0;
        const uint32_t out = top - node->arity * stacked;
        const uint32_t pins[PINS] = {wires[node->args[0]], wires[node->args[1]], wires[node->args[2]], low, low + 1};
        gates[count] = (Gate){pins[FIRST], pins[wiring->yes], pins[wiring->no], out, wiring->flip_yes, wiring->flip_no};
        uint32_t leaf = (uint32_t)node->index;
        if (__builtin_expect(node->op < OP_VARIABLE, 0)) leaf = low + (node->number != 0);
        wires[at] = leaf ^ ((leaf ^ out) & -is_gate);
        count += is_gate;
        top = out + 1;
        highest = top > highest ? top : highest;
        operations |= ONE(node->op);
    }
    return (Circuit){count, highest - columns, wires[nodes - 1], operations};
}

/* Whether every operation and number has a boolean meaning. */
static inline bool is_boolean(const Tree *tree, Circuit circuit) {
    uint64_t known = ONE(OP_VARIABLE) | ONE(OP_TRUTH) | ONE(OP_INTEGER);
#pragma GCC unroll 64
    for (int op = 0; op < OP_COUNT; op++)
        known |= (uint64_t)(WIRINGS[op].yes != FIRST) << op;
    for (uint32_t at = 0; circuit.operations & ONE(OP_INTEGER) && at < tree->count; at++)
        if (tree->nodes[at].number > 1) return false;
    return !(circuit.operations & ~known);
}

typedef uint64_t Bits __attribute__((vector_size(8 * NARROW), aligned(8), may_alias));

/* Runs the gates on one tile, and returns the answer's words. */
static inline __attribute__((always_inline)) const uint64_t *
run_gates(Circuit circuit, const Gate *gates, const uint64_t *tile, uint32_t columns, uint64_t *scratch, size_t width) {
    const uintptr_t starts[] = {(uintptr_t)tile, (uintptr_t)scratch - 8 * width * columns};
#define AT(wire) ((Bits *)(starts[(wire) >= columns] + 8 * width * (wire)))
    for (const Gate *gate = gates; gate < gates + circuit.gates; gate++) {
        const Bits *test = AT(gate->test);
        const Bits *yes = AT(gate->yes);
        const Bits *no = AT(gate->no);
        Bits *out = AT(gate->out);
        uint64_t flip_no = (uint64_t)gate->flip_no;
        uint64_t flips = (uint64_t)gate->flip_yes ^ flip_no;
#pragma GCC unroll 8
        for (size_t at = 0; at < width / NARROW; at++)
            out[at] = no[at] ^ flip_no ^ (test[at] & (yes[at] ^ no[at] ^ flips));
    }
    return (const uint64_t *)AT(circuit.answer);
#undef AT
}
