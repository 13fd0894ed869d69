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

/* What lies ahead of a node of the flow graph. */
typedef struct {
    uint32_t action[2]; /* the node of the next action, without food ahead and with */
    uint32_t call;      /* the node of the next action or sensor */
    uint32_t state;     /* its number, from 1, once it is found to be one */
} Lookahead;

/* Without a branch to mispredict. */
static inline uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
    return no ^ ((no ^ yes) & -(uint32_t)condition);
}

static inline void look_ahead(const Flow *flow, Lookahead *restrict ahead) {
    const uint32_t end = flow->tree.count;
    ahead[end] = (Lookahead){{end, end}, end, 0};
    for (uint32_t at = end; at--;) {
        const int primitive = primitive_of(&flow->tree.nodes[at]);
        const Arcs arcs = flow->arcs[at];
        ahead[at].action[0] = choose(is_action(primitive), at, ahead[arcs.no].action[0]);
        ahead[at].action[1] = choose(is_action(primitive), at, ahead[arcs.yes].action[1]);
        ahead[at].call = choose((unsigned)primitive < FIRST_BRANCHING, at, ahead[arcs.no].call);
        ahead[at].state = 0;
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
    const uint32_t start = ahead[0].call;
    uint32_t states = 1;
    node_of_state[0] = start;
    ahead[start].state = 1;
    ahead[end].state = 1;
    for (uint32_t state = 0; state < states; state++) {
        for (uint16_t food = 0; food < 2; food++) {
            uint32_t node = ahead[node_of_state[state]].action[food];
            node = choose(node == end, ahead[start].action[food], node);
            const uint32_t action = node == end ? STAY : (uint32_t)primitive_of(&flow->tree.nodes[node]);
            const uint32_t next = node == end ? end : ahead[flow->arcs[node].no].call;
            const bool is_new = !ahead[next].state;
            node_of_state[states] = next;
            states += is_new;
            ahead[next].state = choose(is_new, states, ahead[next].state);
            const int32_t distance = (int32_t)ahead[next].state - 1 - (int32_t)state;
            table[2 * state + food] = (Reflex){2 * distance, (uint16_t)action, food & (action != MOVE)};
        }
    }
    *used += 2 * (size_t)states;
    return true;
}
