/* An ant's program as a table from (state, food ahead) to (action, next state). Only the states that the ant can
 * reach are kept, in the order in which they are found, so programs that differ in dead code get the same table. */
#pragma once
#include "domains/statements/flow.h"

enum Action { LEFT, RIGHT, MOVE, STAY };

/* A state is a pair of these: without food ahead, and with. */
typedef struct {
    int32_t next; /* from this state to the next, in reflexes */
    uint16_t action, food_left;
} Reflex;

/* What lies ahead of a node of the flow graph: the node of the next action without food ahead and with, and that of
 * the next action or sensor. Last comes the node's number as a state, from 1, once it is found to be one. */
enum { WITHOUT_FOOD, WITH_FOOD, NEXT_CALL, STATE };
typedef uint32_t Lookahead __attribute__((vector_size(16), aligned(4)));

/* As vectors, there is no branch to mispredict. */
static inline void look_ahead(const Flow *flow, Lookahead *restrict ahead) {
    const Lookahead from_no = {~0u, 0, ~0u, 0};
    const Lookahead from_yes = {0, ~0u, 0, 0};
    const Lookahead own_below = {ACTION_COUNT, ACTION_COUNT, FIRST_BRANCHING, 0};
    const Syntax *nodes = flow->tree.nodes;
    const Arcs *arcs = flow->arcs;
    const uint32_t end = flow->tree.count;
    Lookahead here = {end, end, end, 0};
    ahead[end] = here;
    for (uint32_t at = end; at--;) {
        here -= 1;
        const Lookahead own = (Lookahead)((uint32_t)primitive_of(&nodes[at]) < own_below);
        const Lookahead later = (ahead[arcs[at].no] & from_no) | (ahead[arcs[at].yes] & from_yes);
        ahead[at] = (here & own) | (later & ~own);
    }
}

/* Appends the table after the `*used` reflexes of `tables`. False when out of memory.
 * Sensing is free, so each state runs on to its next action. The end of the program leads to its start, and a pass
 * without an action would go on for ever: such an ant stays. */
static bool compile_reflexes(const Flow *flow, Buffer *scratch, Buffer *tables, size_t *used) {
    const uint32_t end = flow->tree.count;
    const size_t most_states = (size_t)end + 2;
    if (!buffer_reserve(scratch, most_states * (sizeof(Lookahead) + sizeof(uint32_t)))) return false;
    if (!buffer_reserve(tables, (*used + 2 * most_states) * sizeof(Reflex))) return false;
    Lookahead *ahead = scratch->bytes;
    uint32_t *node_of_state = (uint32_t *)(ahead + most_states);
    look_ahead(flow, ahead);

    Reflex *table = (Reflex *)tables->bytes + *used;
    const uint32_t start = ahead[0][NEXT_CALL];
    uint32_t states = 1;
    node_of_state[0] = start;
    ahead[start][STATE] = 1;
    ahead[end][STATE] = 1;
    for (uint32_t state = 0; state < states; state++) {
        for (uint16_t food = WITHOUT_FOOD; food <= WITH_FOOD; food++) {
            uint32_t node = ahead[node_of_state[state]][food];
            if (node == end) node = ahead[start][food];
            const uint32_t action = node == end ? STAY : (uint32_t)primitive_of(&flow->tree.nodes[node]);
            const uint32_t next = node == end ? end : ahead[flow->arcs[node].no][NEXT_CALL];
            if (!ahead[next][STATE]) {
                node_of_state[states++] = next;
                ahead[next][STATE] = states;
            }
            const int32_t distance = (int32_t)ahead[next][STATE] - 1 - (int32_t)state;
            table[2 * state + food] = (Reflex){2 * distance, (uint16_t)action, food && action != MOVE};
        }
    }
    *used += 2 * (size_t)states;
    return true;
}
