/* The exact meaning of the rare program that applies `~` to something other than numpy's bool. Python's `~True` and
 * `~(not a)` are the integers -2 and -1, so each case has a value from -2 to 1 and a type. */
#pragma once
#include "domains/boolean/circuit.h"

/* A bit for each of 64 cases. A value that is neither numpy's bool nor an integer is Python's bool. */
typedef struct {
    uint64_t odd, negative, numpy, integer;
} Typed;

/* Whether a `~` may meet such a value. `plain` has room for each node of the tree. */
static inline bool needs_types(const Tree *tree, Circuit circuit, uint32_t *plain) {
    if (!(circuit.operations & ONE(OP_INVERT))
        || !(circuit.operations & (ONE(OP_NOT) | ONE(OP_TRUTH) | ONE(OP_INTEGER))))
        return false;
    for (uint32_t at = 0; at < tree->count; at++) {
        const Syntax *node = &tree->nodes[at];
        plain[at] = node->op == OP_NOT || node->op < OP_VARIABLE;
        for (uint32_t i = 0; i < node->arity; i++)
            plain[at] |= plain[node->args[i]];
        if (node->op == OP_INVERT && plain[at]) return true;
    }
    return false;
}

static inline uint64_t is_true(Typed value) {
    return value.odd | value.negative;
}

static inline Typed choose(uint64_t test, Typed yes, Typed no) {
#define CHOSEN(part) ((test & yes.part) | (~test & no.part))
    return (Typed){CHOSEN(odd), CHOSEN(negative), CHOSEN(numpy), CHOSEN(integer)};
#undef CHOSEN
}

static Typed apply_typed(const Syntax *node, Typed a, Typed b, Typed c) {
    const uint64_t all = UINT64_MAX;
    const uint64_t numpy = a.numpy | b.numpy;
    const uint64_t integer = a.integer | b.integer;
    const uint64_t differ = (a.odd ^ b.odd) | (a.negative ^ b.negative);
    const uint64_t logical = a.numpy & ~a.integer;
    switch (node->op) {
    case OP_AND:
        return choose(is_true(a), b, a);
    case OP_OR:
        return choose(is_true(a), a, b);
    case OP_NOT:
        return (Typed){~is_true(a), 0, 0, 0};
    case OP_BITAND:
        return (Typed){a.odd & b.odd, a.negative & b.negative, numpy, integer};
    case OP_BITOR:
        return (Typed){a.odd | b.odd, a.negative | b.negative, numpy, integer};
    case OP_BITXOR:
        return (Typed){a.odd ^ b.odd, a.negative ^ b.negative, numpy, integer};
    case OP_INVERT:
        return (Typed){~a.odd, ~a.negative & ~logical, a.numpy, ~logical};
    case OP_EQ:
        return (Typed){~differ, 0, numpy, 0};
    case OP_NE:
        return (Typed){differ, 0, numpy, 0};
    case OP_IF: {
        Typed chosen = choose(is_true(a), b, c);
        return node->called ? (Typed){chosen.odd, chosen.negative, all, b.integer | c.integer} : chosen;
    }
    }
    Wiring wiring = WIRINGS[node->op];
    const uint64_t pins[PINS] = {[SECOND] = is_true(b), [HIGH] = all};
    uint64_t yes = pins[wiring.yes] ^ (uint64_t)wiring.flip_yes;
    uint64_t no = pins[wiring.no] ^ (uint64_t)wiring.flip_no;
    return (Typed){(is_true(a) & yes) | (~is_true(a) & no), 0, all, 0};
}

/* Writes the answer's words for one tile. `values` has room for each node of the tree. */
static void run_typed(const Tree *tree, const uint64_t *tile, size_t width, Typed *values, uint64_t *answer) {
    for (size_t word = 0; word < width; word++) {
        for (uint32_t at = 0; at < tree->count; at++) {
            const Syntax *node = &tree->nodes[at];
            if (node->op == OP_VARIABLE)
                values[at] = (Typed){tile[(size_t)node->index * width + word], 0, UINT64_MAX, 0};
            else if (!node->arity)
                values[at] = (Typed){-(uint64_t)node->number, 0, 0, -(uint64_t)(node->op == OP_INTEGER)};
            else
                values[at] = apply_typed(node, values[node->args[0]], values[node->args[1]], values[node->args[2]]);
        }
        answer[word] = is_true(values[tree->count - 1]);
    }
}
