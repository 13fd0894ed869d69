/* An ant's program as a table from (state, food ahead) to (action, next state). Only the states that the ant can
 * reach are kept, in the order in which they are found, so programs that differ in dead code get the same table. */
#pragma once

enum Action { LEFT, RIGHT, MOVE, STAY };

/* A state is a pair of these: without food ahead, and with. */
typedef struct {
    int32_t next; /* from this state to the next, in reflexes */
    uint16_t action, food_left;
} Reflex;

typedef struct {
    uint32_t action[2]; /* the node of the next action from here, without food ahead and with */
    uint32_t state;     /* its number, from 1, once it is found to be one */
    uint32_t found;     /* the node of the state with this index */
} Lookahead;

/* Appends the table after the `*used` reflexes of `tables`. False when out of memory.
 * Sensing is free, so each state runs on to its next action. The end of the program leads to its start, and a pass
 * without an action would go on for ever: such an ant stays. */
static bool compile_reflexes(const Flow *flow, Buffer *scratch, Buffer *tables, size_t *used) {
    uint32_t end = flow->count;
    if (!buffer_reserve(scratch, ((size_t)end + 1) * sizeof(Lookahead))) return false;
    if (!buffer_reserve(tables, (*used + 2 * ((size_t)end + 2)) * sizeof(Reflex))) return false;
    Lookahead *ahead = scratch->bytes;
    ahead[end] = (Lookahead){{end, end}, 0, 0};
    for (uint32_t at = end; at--;) {
        FlowNode node = flow->nodes[at];
        uint32_t acts = -(uint32_t)(node.primitive < ACTION_COUNT); /* all ones or none, to spare a branch */
        uint32_t without = ahead[node.next[0]].action[0], with = ahead[node.next[1]].action[1];
        ahead[at] = (Lookahead){{without ^ ((without ^ at) & acts), with ^ ((with ^ at) & acts)}, 0, 0};
    }

    Reflex *table = (Reflex *)tables->bytes + *used;
    uint32_t states = ahead[0].state = 1;
    for (uint32_t state = 0; state < states; state++)
        for (uint16_t food = 0; food < 2; food++) {
            uint32_t node = ahead[ahead[state].found].action[food];
            if (node == end) node = ahead[0].action[food];
            uint32_t action = node == end ? STAY : flow->nodes[node].primitive;
            uint32_t next = node == end || flow->nodes[node].next[0] == end ? 0 : flow->nodes[node].next[0];
            if (!ahead[next].state) ahead[states].found = next, ahead[next].state = ++states;
            table[2 * state + food] = (Reflex){2 * ((int32_t)ahead[next].state - 1 - (int32_t)state), (uint16_t)action,
                                               food && action != MOVE};
        }
    *used += 2 * (size_t)states;
    return true;
}
