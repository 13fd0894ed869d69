/* Makes a tape ready to run: which results to cache, which steps to fuse, and where each result goes. */
#pragma once
#include "domains/table/internal.h"
#include "domains/table/tape.h"

enum {
    EVICTION_TRIES = 8,
    /* Most subexpressions are never met again, so one is cached only once so many tapes have computed it. */
    COSTLY_SIGHTINGS = 1,
    CHEAP_SIGHTINGS = 3,
};

static inline void uncache(Tape *tape, Node *node) {
    if (node->cached) tape->cache.owners[node->cached - 1] = 0;
    node->cached = 0;
}

/* Frees a column of the cache, by the clock algorithm. Returns 1 + its number, or 0 if all that were tried are in use.
 */
static uint32_t evict(Tape *tape) {
    ColumnCache *cache = &tape->cache;
    Node *nodes = tape->graph->nodes;
    for (int tries = 0; tries < EVICTION_TRIES; tries++) {
        cache->hand = cache->hand + 1 < cache->capacity ? cache->hand + 1 : 0;
        uint32_t owner = cache->owners[cache->hand];
        if (!owner || (!cache->used[cache->hand] && nodes[owner].tape != tape->stamp)) {
            uncache(tape, &nodes[owner]);
            return 1 + cache->hand;
        }
        cache->used[cache->hand] = false;
    }
    return 0;
}

static void cache_node(Tape *tape, uint32_t id) {
    ColumnCache *cache = &tape->cache;
    Node *node = &tape->graph->nodes[id];
    node->cached = cache->count < cache->capacity ? ++cache->count : evict(tape);
    if (!node->cached) return;
    uint32_t column = node->cached - 1;
    cache->owners[column] = id;
    cache->used[column] = false;
    node->place = column * tape->column_bytes | CACHED;
}

static void choose_cached(Tape *tape) {
    for (const Step *step = tape->steps; step < tape->steps + tape->step_count; step++) {
        Node *node = &tape->graph->nodes[step->node];
        bool costly = node->op >= FIRST_INTERNAL || !node->arity || OPERATIONS[node->op].costly;
        if (node->seen >= (costly ? COSTLY_SIGHTINGS : CHEAP_SIGHTINGS) && step->node) cache_node(tape, step->node);
        node->seen += (node->seen < UINT8_MAX) & (step->node != 0);
    }
}

static inline uint32_t is_arithmetic(const Node *node) {
    return (node->op - (unsigned)OP_ADD < ARITHMETIC_OPS) & (node->arity != 0);
}

static inline uint32_t can_fuse(const Node *node) {
    return is_arithmetic(node) & (node->readers == 1) & (node->place == SCRATCH);
}

/* `test` is 0 or 1. */
static inline uint32_t either(uint32_t test, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & -test);
}

/* Some index of FUSED, whatever the operation. */
static inline uint32_t arithmetic_index(const Node *node) {
    return (node->op - (unsigned)OP_ADD) % ARITHMETIC_OPS;
}

/* Gives each step its kernel and arguments, last step first, fusing an arithmetic node into its only reader.
 * Which nodes fuse cannot be predicted, so this has no branch on it. */
static void choose_kernels(Tape *tape) {
    Node *nodes = tape->graph->nodes;
    Step *end = tape->steps + tape->step_count;
    Step *next = end - 1;
    for (Step *step = end; step-- > tape->steps;) {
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
        Node *left = &nodes[node->args[0]];
        Node *right = &nodes[node->args[1]];
        uint32_t open = is_arithmetic(node) & !node->fused;
        uint32_t on_right = open & can_fuse(right);
        uint32_t on_left = open & can_fuse(left) & !on_right;
        uint32_t fuses = on_left | on_right;
        left->fused = on_left;
        right->fused = on_right;

        const Node *inner = &nodes[either(fuses, node->args[on_right], id)];
        uint32_t outer = arithmetic_index(node);
        uint32_t order_matters = outer % 2; /* - and / */
        uint32_t row = either(on_right & order_matters, ARITHMETIC_OPS + outer / 2, outer);
        const Kernel kernels[] = {kernel_of(node->op), FUSED[row][arithmetic_index(inner)]};
        next->kernel = kernels[fuses];
        next->node = id;
        next->args[0] = inner->args[0];
        next->args[1] = inner->args[1];
        next->args[2] = either(fuses, node->args[on_left], node->args[2]);
        next->args[3] = node->args[3];
        next -= !node->fused;
    }
    tape->steps = next + 1;
    tape->step_count = (uint32_t)(end - tape->steps);
}

/* Gives each result a slot of scratch. The last to be freed is the first to be reused, as it is in the cache. */
static void choose_places(Tape *tape) {
    Node *nodes = tape->graph->nodes;
    Place *free_slots = tape->free_slots.bytes;
    size_t free_count = 0;
    size_t slot_count = 0;
    for (Step *step = tape->steps, *end = step + tape->step_count; step < end; step++) {
#pragma GCC unroll 4
        for (int k = 0; k < MOST_ARGUMENTS; k++) {
            Node *argument = &nodes[step->args[k]];
            step->in[k] = argument->place;
            free_slots[free_count] = argument->place;
            bool is_scratch = space_of(argument->place) == SCRATCH;
            argument->readers--;
            free_count += (argument->readers == 0) & is_scratch;
        }
        if (!step->node) continue;
        Node *node = &nodes[step->node];
        if (node->place == SCRATCH)
            node->place = free_count ? free_slots[--free_count] : slot_count++ * tape->slot_bytes | SCRATCH;
        step->out = node->place;
    }
    tape->slot_count = (uint32_t)slot_count;
}

static void tape_lower(Tape *tape) {
    Graph *graph = tape->graph;
    if (!reserve(graph, &tape->free_slots, tape->step_count + MOST_ARGUMENTS, sizeof(Place))
        || !reserve(graph, &tape->constants, tape->constant_count + 1, sizeof(Vec[UNROLL])))
        return;
    Vec *constants = aligned(&tape->constants);
    const uint32_t *constant_nodes = tape->constant_nodes.bytes;
    for (size_t i = 0; i < tape->constant_count; i++)
        for (int k = 0; k < UNROLL; k++)
            constants[UNROLL * i + k] = all(graph->nodes[constant_nodes[i]].value);
    if (tape->all_rows && tape->cache.capacity) choose_cached(tape);
    choose_kernels(tape);
    choose_places(tape);
}

/* Drops the measures that are past their limits, making their sums infinite, and the steps that only they needed.
 * After tape_lower every node has no readers, so `readers` can mark the needed ones. */
static void tape_prune(Tape *tape, double *sums) {
    bool dropped = false;
    for (uint32_t i = 0; i < tape->sum_count; i += SUMS_PER_MEASURE) {
        if (fabs(sums[i]) <= tape->limits[i]) continue;
        sums[i] = INFINITY;
        tape->limits[i] = INFINITY;
        dropped = true;
    }
    if (!dropped) return;
    Node *nodes = tape->graph->nodes;
    Step *end = tape->steps + tape->step_count;
    Step *first = end;
    for (Step *step = end; step-- > tape->steps;) {
        Node *node = &nodes[step->node];
        bool needed = step->node ? node->readers != 0 : tape->limits[step->sum] < INFINITY;
        if (!needed) {
            uncache(tape, node);
            continue;
        }
        node->readers = 0;
        for (int k = 0; k < MOST_ARGUMENTS; k++)
            nodes[step->args[k]].readers = 1;
        *--first = *step;
    }
    tape->steps = first;
    tape->step_count = (uint32_t)(end - first);
}
