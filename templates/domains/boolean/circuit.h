/* A boolean expression as a row of gates, each of which does a tile of up to 2,048 cases.
 * Every gate is a choice, so neither building the row nor running it has a branch to mispredict. */
#pragma once
#include "domains/boolean/api.h"
#include "domains/expression/parser.h"

/* A wire is a column of the table or, past the columns, a place in scratch memory. */
typedef struct {
    uint32_t test, yes, no, out;
    int32_t flip_yes, flip_no; /* 0 or -1 */
} Gate;

enum Pin { FIRST, SECOND, THIRD, LOW, HIGH, PINS };

/* An operation as `yes if FIRST else no`. */
typedef struct {
    bool known;
    uint8_t yes, no;
    int8_t flip_yes, flip_no;
} Wiring;

static const Wiring WIRINGS[OP_COUNT] = {
    [OP_VARIABLE] = {.known = true},
    [OP_INTEGER] = {.known = true},
    [OP_TRUTH] = {.known = true},
    [OP_AND] = {true, SECOND, LOW, 0, 0},
    [OP_BITAND] = {true, SECOND, LOW, 0, 0},
    [LOGIC_AND] = {true, SECOND, LOW, 0, 0},
    [OP_OR] = {true, HIGH, SECOND, 0, 0},
    [OP_BITOR] = {true, HIGH, SECOND, 0, 0},
    [LOGIC_OR] = {true, HIGH, SECOND, 0, 0},
    [OP_NOT] = {true, LOW, HIGH, 0, 0},
    [OP_INVERT] = {true, LOW, HIGH, 0, 0},
    [LOGIC_NOT] = {true, LOW, HIGH, 0, 0},
    [OP_NE] = {true, SECOND, SECOND, -1, 0},
    [OP_BITXOR] = {true, SECOND, SECOND, -1, 0},
    [LOGIC_XOR] = {true, SECOND, SECOND, -1, 0},
    [OP_EQ] = {true, SECOND, SECOND, 0, -1},
    [LOGIC_NAND] = {true, SECOND, HIGH, -1, 0},
    [LOGIC_NOR] = {true, LOW, SECOND, 0, -1},
    [OP_IF] = {true, SECOND, THIRD, 0, 0},
};

typedef struct {
    uint32_t wire;
    bool plain; /* it may be Python's own bool or an integer, rather than numpy's bool */
} Signal;

typedef struct {
    uint32_t gates, places, answer;
    bool known;    /* every operation and number has a boolean meaning */
    bool integers; /* `~` may meet a plain value, and give -1 or -2: see integers.h */
} Circuit;

/* `gates` and `signals` have room for each node of the tree. */
static Circuit wire_up(const Tree *tree, uint32_t inputs, Gate *gates, Signal *signals) {
    uint32_t columns = inputs + ADDED_COLUMNS, top = columns, highest = columns;
    uint32_t pins[PINS] = {[LOW] = inputs + ALL_FALSE, [HIGH] = inputs + ALL_TRUE};
    Circuit circuit = {.known = true};
    bool reusing = true; /* places form a stack, until a comparison: `a == b == c` reads b twice */
    signals[0] = (Signal){0};
    for (uint32_t at = 0; at < tree->count; at++) {
        const Syntax *node = &tree->nodes[at];
        Wiring wiring = WIRINGS[node->op];
        uint32_t freed = 0, is_gate = node->arity > 0, is_variable = node->op == OP_VARIABLE;
        bool plain = (node->op == OP_NOT) | !(is_gate | is_variable);
#pragma GCC unroll 3
        for (uint32_t pin = FIRST; pin <= THIRD; pin++) {
            Signal argument = signals[node->args[pin]];
            pins[pin] = argument.wire;
            freed += (pin < node->arity) & (argument.wire >= columns);
            plain |= (pin < node->arity) & argument.plain;
        }
        reusing &= (node->op != OP_EQ) & (node->op != OP_NE);
        top -= freed * reusing;
        gates[circuit.gates] = (Gate){pins[FIRST], pins[wiring.yes], pins[wiring.no], top, wiring.flip_yes, wiring.flip_no};
        uint32_t leaf = is_variable * (uint32_t)node->index + !is_variable * pins[LOW + (node->number != 0)];
        signals[at] = (Signal){leaf ^ ((leaf ^ top) & -is_gate), plain};
        circuit.gates += is_gate, top += is_gate;
        highest = top > highest ? top : highest;
        circuit.known &= wiring.known & (node->number <= 1);
        circuit.integers |= (node->op == OP_INVERT) & plain;
    }
    circuit.places = highest - columns, circuit.answer = signals[tree->count - 1].wire;
    return circuit;
}

typedef uint64_t Bits __attribute__((vector_size(8 * NARROW), aligned(8), may_alias));

/* Runs the gates on one tile, and returns the answer's words. */
static inline __attribute__((always_inline)) const uint64_t *
run_gates(Circuit circuit, const Gate *gates, const uint64_t *tile, uint32_t columns, uint64_t *scratch, size_t width) {
    const uintptr_t starts[] = {(uintptr_t)tile, (uintptr_t)scratch - 8 * width * columns};
#define AT(wire) ((Bits *)(starts[(wire) >= columns] + 8 * width * (wire)))
    for (const Gate *gate = gates; gate < gates + circuit.gates; gate++) {
        const Bits *test = AT(gate->test), *yes = AT(gate->yes), *no = AT(gate->no);
        Bits *out = AT(gate->out);
        uint64_t flip_no = (uint64_t)gate->flip_no, flips = (uint64_t)gate->flip_yes ^ flip_no;
#pragma GCC unroll 8
        for (size_t at = 0; at < width / NARROW; at++) out[at] = no[at] ^ flip_no ^ (test[at] & (yes[at] ^ no[at] ^ flips));
    }
    return (const uint64_t *)AT(circuit.answer);
#undef AT
}
