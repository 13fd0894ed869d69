/* A plan: the steps that give some measures of some nodes, to be run on each tile of rows.
 * Call plan_begin, then plan_measure for each measure, then plan_finish. */
#pragma once
#include "domains/table/graph.h"

static void centre(const Step *step, const Tile *tile);
static void classify(const Step *step, const Tile *tile);

static inline Kernel kernel_of(uint32_t op) {
    return op < FIRST_INTERNAL ? PRIMITIVES[op].kernel : FITTING && op == OP_CENTRE ? centre : classify;
}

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

static inline void *aligned(const Buffer *buffer) {
    return (char *)buffer->bytes + -(uintptr_t)buffer->bytes % CACHE_LINE;
}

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
static __attribute__((noinline)) void plan_unmet(Plan *plan, uint32_t root) {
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

static inline void plan_node(Plan *plan, uint32_t id) {
    Node *node = &plan->graph->nodes[id];
    if (node->plan == plan->stamp)
        node->readers++;
    else
        plan_unmet(plan, id);
}

static inline bool make_room(Plan *plan) {
    Graph *graph = plan->graph;
    reserve(graph, &plan->step_memory, (size_t)graph->count + plan->sum_count + 3, sizeof(Step));
    reserve(graph, &plan->limit_memory, plan->sum_count + 2, sizeof(double));
    reserve(graph, &plan->visits, graph->count, sizeof(Visit));
    reserve(graph, &plan->constant_nodes, graph->count, sizeof(uint32_t));
    plan->steps = (Step *)plan->step_memory.bytes + 1, plan->limits = plan->limit_memory.bytes;
    return !graph->failed;
}

/* Adds steps for the nodes from `first` on, which have just been made and so come in the right order. A measure would
 * find them too, but by a walk whose branches cannot be predicted. */
static void plan_newest(Plan *plan, uint32_t first) {
    if (!make_room(plan)) return;
    Node *nodes = plan->graph->nodes;
    nodes[0].plan = plan->stamp;
    for (uint32_t id = first; id < plan->graph->count; id++) {
        Node *node = &nodes[id];
        if (node->sole != MANY) continue;
        for (int k = 0; k < 2 || k < node->arity; k++)
            plan_node(plan, node->args[k]);
        node->plan = plan->stamp, node->place = SCRATCH;
        plan->steps[plan->step_count++].node = id;
    }
}

/* Returns the number of the measure's first sum. */
static uint32_t plan_measure(Plan *plan, Kernel kernel, uint32_t a, uint32_t b, uint32_t c, double limit,
                             double *cases) {
    if (!make_room(plan)) return 0;
    plan_node(plan, a), plan_node(plan, b);
    if (c) plan_node(plan, c);
    Step *step = &plan->steps[plan->step_count++];
    step->kernel = kernel, step->cases = cases, step->node = 0, step->sum = plan->sum_count;
    step->args[0] = a, step->args[1] = b, step->args[2] = c, step->args[3] = 0;
    plan->limits[step->sum] = limit < DBL_MAX ? limit : DBL_MAX;
    plan->sum_count += 2;
    return step->sum;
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
    bool costly = node->op >= FIRST_INTERNAL || !node->arity || PRIMITIVES[node->op].costly;
    return node->seen >= (costly ? 1 : 3);
}

static inline uint32_t is_arithmetic(const Node *node) {
    return (node->op - (unsigned)OP_ADD < 4) & (node->arity != 0);
}

static inline uint32_t can_fuse(const Node *node) {
    return is_arithmetic(node) & (node->readers == 1) & (node->place == SCRATCH);
}

static inline uint32_t either(uint32_t test, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & -test);
}

/* Gives each step its kernel and arguments, last step first, fusing an arithmetic node into its only reader.
 * Which nodes fuse cannot be predicted, so this has no branch on it. */
static void choose_kernels(Plan *plan) {
    Node *nodes = plan->graph->nodes;
    Step *end = plan->steps + plan->step_count, *next = end - 1;
    for (Step *step = end; step-- > plan->steps;) {
        uint32_t id = step->node;
        if (!id) {
            *next-- = *step;
            continue;
        }
        const Node *node = &nodes[id];
        if (!node->arity) {
            *next-- = (Step){.kernel = look_up_levels, .node = id};
            continue;
        }
        Node *left = &nodes[node->args[0]], *right = &nodes[node->args[1]];
        uint32_t open = is_arithmetic(node) & !node->fused, outer = (node->op - OP_ADD) & 3;
        uint32_t on_right = open & can_fuse(right), on_left = open & can_fuse(left) & !on_right,
                 fuses = on_left | on_right;
        left->fused = on_left, right->fused = on_right;
        const Node *source = &nodes[either(fuses, node->args[on_right], id)];
        const Kernel kernels[] = {kernel_of(node->op),
                                  FUSED[either(on_right & outer, 4 + outer / 2, outer)][(source->op - OP_ADD) & 3]};
        next->kernel = kernels[fuses], next->node = id;
        next->args[0] = source->args[0], next->args[1] = source->args[1];
        next->args[2] = either(fuses, node->args[on_left], node->args[2]), next->args[3] = node->args[3];
        next -= !node->fused;
    }
    plan->steps = next + 1, plan->step_count = (uint32_t)(end - plan->steps);
}

/* Gives each result a slot of scratch. The last to be freed is the first to be reused, as it is in the cache. */
static void choose_places(Plan *plan) {
    Node *nodes = plan->graph->nodes;
    Place *free_slots = plan->free_slots.bytes;
    size_t free_count = 0, slot_count = 0;
    for (Step *step = plan->steps, *end = step + plan->step_count; step < end; step++) {
#pragma GCC unroll 4
        for (int k = 0; k < MOST_ARGUMENTS; k++) {
            Node *argument = &nodes[step->args[k]];
            free_slots[free_count] = step->in[k] = argument->place;
            free_count += (--argument->readers == 0) & ((argument->place & 3) == SCRATCH);
        }
        if (!step->node) continue;
        Node *node = &nodes[step->node];
        if (node->place == SCRATCH)
            node->place = free_count ? free_slots[--free_count] : slot_count++ * plan->tile_bytes | SCRATCH;
        step->out = node->place;
    }
    plan->slot_count = (uint32_t)slot_count;
}

static void plan_finish(Plan *plan) {
    Graph *graph = plan->graph;
    Node *nodes = graph->nodes;
    if (!reserve(graph, &plan->free_slots, plan->step_count + MOST_ARGUMENTS, sizeof(Place))
        || !reserve(graph, &plan->constants, plan->constant_count + 1, sizeof(Vec[UNROLL])))
        return;
    Vec *constants = aligned(&plan->constants);
    for (size_t i = 0; i < plan->constant_count; i++)
        for (int k = 0; k < UNROLL; k++)
            constants[UNROLL * i + k] = all(nodes[((uint32_t *)plan->constant_nodes.bytes)[i]].value);
    if (plan->whole && plan->memory.capacity)
        for (Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
            Node *node = &nodes[step->node];
            if (worth_remembering(node) && step->node) remember(plan, step->node);
            node->seen += (node->seen < 255) & (step->node != 0);
        }
    choose_kernels(plan);
    choose_places(plan);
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
            for (int k = 0; k < MOST_ARGUMENTS; k++)
                nodes[step->args[k]].readers = 1;
            *--first = *step;
        } else {
            forget(plan, node);
        }
    }
    plan->steps = first, plan->step_count = (uint32_t)(end - first);
}

static void plan_free(Plan *plan) {
    const Buffer buffers[] = {plan->step_memory,    plan->limit_memory, plan->visits,
                              plan->constant_nodes, plan->constants,    plan->free_slots};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        free(buffers[i].bytes);
    free(plan->memory.columns);
}
