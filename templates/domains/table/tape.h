/* A tape: the steps that give some measures of some nodes, in an order that can be run on each tile of rows.
 * Call tape_begin, then tape_measure for each measure; sweep.h runs it. */
#pragma once
#include "domains/table/graph.h"

/* Whole columns of values that later tapes may read, in a fixed amount of memory. */
typedef struct {
    Buffer memory;
    char *columns;
    uint32_t *owners;
    bool *used; /* since the hand last passed */
    uint32_t count;
    uint32_t capacity;
    uint32_t hand;
} ColumnCache;

typedef struct {
    uint32_t id;
    uint32_t next_argument;
} Visit;

typedef struct {
    Graph *graph;
    ColumnCache cache;
    size_t column_bytes;
    size_t slot_bytes; /* of scratch, for one tile of one node */
    uint32_t stamp;    /* tells this tape's nodes from those of earlier ones */
    bool all_rows;     /* so what it computes may be cached */

    Buffer step_memory, limit_memory, visits, constant_nodes, constants, free_slots;
    Step *steps;
    double *limits; /* for each sum */
    uint32_t step_count, sum_count, constant_count, slot_count;
} Tape;

enum { SUMS_PER_MEASURE = 2 };

typedef struct {
    Kernel kernel;
    uint32_t args[MOST_ARGUMENTS]; /* two at least */
    double limit;                  /* the measure is dropped once the size of its first sum is past this, or NaN */
    double *by_row;                /* for a kernel that writes rows */
} Measure;

/* Makes room for `count` items after `aligned`, or else marks the graph as failed. */
static inline bool reserve(Graph *graph, Buffer *buffer, size_t count, size_t size) {
    size_t bytes = count * size + CACHE_LINE;
    if (bytes <= buffer->capacity || buffer_reserve(buffer, bytes)) return true;
    graph->failed = true;
    return false;
}

static void tape_begin(Tape *tape, bool all_rows) {
    tape->stamp++;
    tape->all_rows = all_rows;
    tape->step_count = 0;
    tape->sum_count = 0;
    tape->constant_count = 0;
    tape->slot_count = 0;
}

/* Counts a reader of the node. True if the node has yet to be given a step. */
static inline bool needs_step(Tape *tape, uint32_t id) {
    Node *node = &tape->graph->nodes[id];
    if (node->tape == tape->stamp) {
        node->readers++;
        return false;
    }
    node->tape = tape->stamp;
    node->readers = 1;
    node->fused = false;
    if (node->op == OP_VARIABLE) return false;
    if (node->op == OP_FLOAT) {
        node->place = tape->constant_count * sizeof(Vec[UNROLL]) | CONSTANTS;
        ((uint32_t *)tape->constant_nodes.bytes)[tape->constant_count++] = id;
        return false;
    }
    if (node->cached) {
        node->place = (node->cached - 1) * tape->column_bytes | CACHED;
        tape->cache.used[node->cached - 1] = true;
        return false;
    }
    node->place = SCRATCH;
    return true;
}

/* Adds the steps that a node needs, arguments first. A sum may be a million deep, hence no recursion. */
static __attribute__((noinline)) void add_steps(Tape *tape, uint32_t root) {
    if (!needs_step(tape, root)) return;
    const Node *nodes = tape->graph->nodes;
    Visit *bottom = tape->visits.bytes;
    Visit *top = bottom;
    Visit visit = {root, 0};
    for (;;) {
        const Node *node = &nodes[visit.id];
        if (visit.next_argument < node->arity) {
            uint32_t child = node->args[visit.next_argument++];
            if (needs_step(tape, child)) {
                *top++ = visit;
                visit = (Visit){child, 0};
            }
            continue;
        }
        tape->steps[tape->step_count++].node = visit.id;
        if (top == bottom) return;
        visit = *--top;
    }
}

static inline void read_node(Tape *tape, uint32_t id) {
    Node *node = &tape->graph->nodes[id];
    if (node->tape == tape->stamp)
        node->readers++;
    else
        add_steps(tape, id);
}

/* For a step for every node, and one more measure. choose_kernels may write to the step before the first. */
static inline bool make_room(Tape *tape) {
    Graph *graph = tape->graph;
    size_t sums = (size_t)tape->sum_count + SUMS_PER_MEASURE;
    reserve(graph, &tape->step_memory, 1 + graph->count + sums, sizeof(Step));
    reserve(graph, &tape->limit_memory, sums, sizeof(double));
    reserve(graph, &tape->visits, graph->count, sizeof(Visit));
    reserve(graph, &tape->constant_nodes, graph->count, sizeof(uint32_t));
    tape->steps = (Step *)tape->step_memory.bytes + 1;
    tape->limits = tape->limit_memory.bytes;
    return !graph->failed;
}

/* Adds steps for the nodes from `first` on, which have just been made and so come in the right order. A measure would
 * find them too, but by a walk whose branches cannot be predicted. */
static void tape_add_newest(Tape *tape, uint32_t first) {
    if (!make_room(tape)) return;
    Node *nodes = tape->graph->nodes;
    nodes[0].tape = tape->stamp;
    for (uint32_t id = first; id < tape->graph->count; id++) {
        Node *node = &nodes[id];
        if (node->input != MANY) continue;
        for (int k = 0; k < 2 || k < node->arity; k++)
            read_node(tape, node->args[k]);
        node->tape = tape->stamp;
        node->place = SCRATCH;
        tape->steps[tape->step_count++].node = id;
    }
}

/* Returns the number of the measure's first sum. */
static uint32_t tape_measure(Tape *tape, const Measure *measure) {
    if (!make_room(tape)) return 0;
    for (int k = 0; k < MOST_ARGUMENTS && (k < 2 || measure->args[k]); k++)
        read_node(tape, measure->args[k]);
    Step *step = &tape->steps[tape->step_count++];
    step->kernel = measure->kernel;
    step->by_row = measure->by_row;
    step->node = 0;
    step->sum = tape->sum_count;
    for (int k = 0; k < MOST_ARGUMENTS; k++)
        step->args[k] = measure->args[k];
    tape->limits[step->sum] = measure->limit < DBL_MAX ? measure->limit : DBL_MAX;
    tape->sum_count += SUMS_PER_MEASURE;
    return step->sum;
}

static void tape_free(Tape *tape) {
    free(tape->step_memory.bytes);
    free(tape->limit_memory.bytes);
    free(tape->visits.bytes);
    free(tape->constant_nodes.bytes);
    free(tape->constants.bytes);
    free(tape->free_slots.bytes);
    free(tape->cache.memory.bytes);
}
