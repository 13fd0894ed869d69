/* A plan: the steps that give some measures of some nodes, to be run on each tile of rows.
 * Call plan_begin, then plan_measure for each measure, then plan_finish. */
#pragma once
#include "domains/expression/graph.h"

static void centre(const Step *step, const Tile *tile);
static void classify(const Step *step, const Tile *tile);

/* Whole columns of values that later plans may read, in a fixed amount of memory. */
typedef struct {
    char *columns;
    size_t column_bytes;
    uint32_t *owners;
    bool *used; /* since the hand last passed */
    uint32_t count, capacity, hand;
} Memory;

typedef struct {
    uint32_t id, next;
} Visit;

typedef struct {
    Graph *graph;
    Memory memory;
    size_t table_bytes, tile_bytes; /* from one column to the next, and from one slot of scratch to the next */
    uint32_t stamp;
    bool whole; /* the plan will see every row, so what it computes may be remembered */

    Buffer step_memory, limit_memory, visits, constant_nodes, constants, free_slots;
    Step *steps;
    double *limits; /* a measure is dropped once the size of its first sum is past its limit, or NaN */
    uint32_t step_count, sum_count, constant_count, slot_count;
} Plan;

static inline void *aligned(const Buffer *buffer) { return (char *)buffer->bytes + -(uintptr_t)buffer->bytes % CACHE_LINE; }

static inline bool reserve(Graph *graph, Buffer *buffer, size_t count, size_t size) {
    if (count * size + CACHE_LINE <= buffer->capacity || buffer_reserve(buffer, count * size + CACHE_LINE)) return true;
    return !(graph->failed = true);
}

static void plan_begin(Plan *plan, bool whole) {
    plan->stamp++;
    plan->whole = whole;
    plan->step_count = plan->sum_count = plan->constant_count = plan->slot_count = 0;
}

/* Counts a reader. True if the node has yet to be given a step. */
static inline bool is_new(Plan *plan, uint32_t id) {
    Node *node = &plan->graph->nodes[id];
    if (node->plan == plan->stamp) return node->readers++, false;
    node->plan = plan->stamp, node->readers = 1, node->fused = false;
    if (node->op == OP_VARIABLE) {
        node->place = (id - 1) * plan->table_bytes | TABLE;
    } else if (node->op == OP_FLOAT) {
        node->place = plan->constant_count * sizeof(Vec[UNROLL]) | CONSTANTS;
        ((uint32_t *)plan->constant_nodes.bytes)[plan->constant_count++] = id;
    } else if (node->column) {
        node->place = (node->column - 1) * plan->memory.column_bytes | MEMORY;
        plan->memory.used[node->column - 1] = true;
    } else {
        node->place = SCRATCH;
        return true;
    }
    return false;
}

/* Adds the steps that a node needs, arguments first. A sum may be a million deep, hence no recursion. */
static inline void plan_node(Plan *plan, uint32_t root) {
    if (!is_new(plan, root)) return;
    const Node *nodes = plan->graph->nodes;
    Visit *bottom = plan->visits.bytes, *top = bottom;
    for (Visit visit = {root, 0};;) {
        const Node *node = &nodes[visit.id];
        if (visit.next < node->arity) {
            uint32_t child = node->args[visit.next++];
            if (is_new(plan, child)) *top++ = visit, visit = (Visit){child, 0};
            continue;
        }
        plan->steps[plan->step_count++].node = visit.id;
        if (top == bottom) return;
        visit = *--top;
    }
}

/* Returns the number of the measure's first sum. */
static uint32_t plan_measure(Plan *plan, Kernel kernel, uint32_t a, uint32_t b, uint32_t c, double limit, double *cases) {
    Graph *graph = plan->graph;
    size_t most = (size_t)graph->count + plan->sum_count + 2;
    if (!(reserve(graph, &plan->step_memory, most, sizeof(Step)) && reserve(graph, &plan->limit_memory, plan->sum_count + 2, sizeof(double))
          && reserve(graph, &plan->visits, graph->count, sizeof(Visit)) && reserve(graph, &plan->constant_nodes, graph->count, sizeof(uint32_t))))
        return 0;
    plan->steps = plan->step_memory.bytes, plan->limits = plan->limit_memory.bytes;
    Step step = {.kernel = kernel, .cases = cases, .args = {a, b, c}, .sum = plan->sum_count};
    for (int i = 0; i < 3 && step.args[i]; i++) plan_node(plan, step.args[i]);
    plan->steps[plan->step_count++] = step;
    plan->limits[step.sum] = limit < DBL_MAX ? limit : DBL_MAX;
    plan->sum_count += 2;
    return step.sum;
}

static inline void forget(Plan *plan, Node *node) {
    if (node->column) plan->memory.owners[node->column - 1] = 0;
    node->column = 0;
}

/* Gives a node a column, by the clock algorithm. */
static void remember(Plan *plan, uint32_t id) {
    Memory *memory = &plan->memory;
    Node *nodes = plan->graph->nodes;
    uint32_t column = memory->count;
    if (column < memory->capacity) {
        memory->count++;
    } else {
        for (int tries = 0;; tries++) {
            if (tries == 8) return;
            column = memory->hand = memory->hand + 1 < memory->capacity ? memory->hand + 1 : 0;
            uint32_t owner = memory->owners[column];
            if (!owner || (!memory->used[column] && nodes[owner].plan != plan->stamp)) break;
            memory->used[column] = false;
        }
        forget(plan, &nodes[memory->owners[column]]);
    }
    memory->owners[column] = id, memory->used[column] = false;
    nodes[id].column = column + 1;
    nodes[id].place = column * memory->column_bytes | MEMORY;
}

/* Most subexpressions are never met again, so one is remembered only once it has come back. */
static inline bool worth_remembering(const Node *node) {
    bool costly = node->op >= FIRST_INTERNAL || PRIMITIVES[node->op].costly;
    return node->seen >= (costly ? 1 : 4);
}

static inline bool is_arithmetic(const Node *node) { return node->op - (unsigned)OP_ADD < 4; }

static inline bool can_fuse(const Node *node) {
    return is_arithmetic(node) & (node->readers == 1) & (node->place == SCRATCH);
}

/* Chooses the kernel and its arguments. */
static inline void choose_kernel(Step *step, const Node *nodes) {
    const Node *node = &nodes[step->node], *left = &nodes[node->args[0]], *right = &nodes[node->args[1]];
    if (left->fused | right->fused) {
        const Node *inner = left->fused ? left : right;
        uint32_t outer = node->op - OP_ADD, other = node->args[left->fused];
        step->kernel = FUSED[right->fused & outer ? 4 + outer / 2 : outer][inner->op - OP_ADD];
        memcpy(step->args, (uint32_t[MOST_ARGUMENTS]){inner->args[0], inner->args[1], other}, sizeof step->args);
    } else {
        step->kernel = node->op < FIRST_INTERNAL ? PRIMITIVES[node->op].kernel : FITTING && node->op == OP_CENTRE ? centre : classify;
        memcpy(step->args, node->args, sizeof step->args);
    }
}

/* Decides what is remembered and what is fused, and gives the rest slots of scratch, reused to stay in the cache. */
static void plan_finish(Plan *plan) {
    Graph *graph = plan->graph;
    Node *nodes = graph->nodes;
    if (!reserve(graph, &plan->free_slots, plan->step_count + MOST_ARGUMENTS, sizeof(Place)) || !reserve(graph, &plan->constants, plan->constant_count + 1, sizeof(Vec[UNROLL]))) return;
    Vec *constants = aligned(&plan->constants);
    for (size_t i = 0; i < plan->constant_count; i++)
        for (int k = 0; k < UNROLL; k++) constants[UNROLL * i + k] = all(nodes[((uint32_t *)plan->constant_nodes.bytes)[i]].value);

    if (plan->whole && plan->memory.capacity)
        for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
            Node *node = &nodes[step->node];
            if (step->node && worth_remembering(node)) remember(plan, step->node);
            node->seen += node->seen < 255;
        }
    for (uint32_t i = plan->step_count; i--;) {
        const Node *node = &nodes[plan->steps[i].node];
        if (!is_arithmetic(node) || node->fused) continue;
        Node *left = &nodes[node->args[0]], *right = &nodes[node->args[1]];
        right->fused = can_fuse(right);
        left->fused = can_fuse(left) & !right->fused;
    }

    Place *free_slots = plan->free_slots.bytes;
    uint32_t kept = 0, free_count = 0;
    for (uint32_t i = 0; i < plan->step_count; i++) {
        Step *step = &plan->steps[kept];
        Node *node = &nodes[plan->steps[i].node];
        if (!plan->steps[i].node) *step = plan->steps[i];
        else if (node->fused) continue;
        else step->node = plan->steps[i].node, choose_kernel(step, nodes);
        for (int k = 0; k < MOST_ARGUMENTS; k++) {
            Node *argument = &nodes[step->args[k]];
            free_slots[free_count] = step->in[k] = argument->place;
            free_count += (--argument->readers == 0) & ((argument->place & 3) == SCRATCH);
        }
        if (step->node && node->place == SCRATCH) node->place = free_count ? free_slots[--free_count] : plan->slot_count++ * plan->tile_bytes | SCRATCH;
        if (step->node) step->out = node->place;
        kept++;
    }
    plan->step_count = kept;
}

/* Drops the measures that are past their limits, making their sums infinite, and the steps that only they needed.
 * After plan_finish every node has no readers, so `readers` can mark the needed ones. */
static void plan_prune(Plan *plan, double *sums) {
    uint32_t hopeless = 0;
    for (uint32_t i = 0; i < plan->sum_count; i += 2)
        if (!(fabs(sums[i]) <= plan->limits[i])) hopeless++, sums[i] = plan->limits[i] = INFINITY;
    if (!hopeless) return;
    Node *nodes = plan->graph->nodes;
    Step *end = plan->steps + plan->step_count, *first = end;
    for (Step *step = end; step-- > plan->steps;) {
        Node *node = &nodes[step->node];
        if (step->node ? node->readers : plan->limits[step->sum] < INFINITY) {
            node->readers = 0;
            for (int k = 0; k < MOST_ARGUMENTS; k++) nodes[step->args[k]].readers = 1;
            *--first = *step;
        } else {
            forget(plan, node);
        }
    }
    plan->steps = first, plan->step_count = (uint32_t)(end - first);
}

static void plan_free(Plan *plan) {
    const Buffer buffers[] = {plan->step_memory, plan->limit_memory, plan->visits, plan->constant_nodes, plan->constants, plan->free_slots};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) free(buffers[i].bytes);
    free(plan->memory.columns);
}
