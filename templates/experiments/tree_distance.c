/* Tree edit distance, by Zhang and Shasha's algorithm. A tree is its productions in preorder. */
#include "engine/memory.h"

enum { TOO_LARGE = -1, NO_MEMORY = -2 };
static const double MOST_CELLS = 25e6, MOST_WORK = 4e9;

/* A tree or its mirror image, in postorder. */
typedef struct {
    uint32_t count, *names;
    uint32_t *starts; /* of each node's subtree */
    bool *keys;       /* whether a node is the highest with its start */
    double work;      /* the summed sizes of those */
} Order;

static uint32_t *measure_subtrees(Arena *arena, const uint32_t *steps, uint32_t count, const uint32_t *arities) {
    uint32_t *sizes = arena_take(arena, count, sizeof *sizes);
    for (uint32_t at = count; sizes && at--;) {
        sizes[at] = 1;
        for (uint32_t child = 0; child < arities[steps[at]]; child++)
            sizes[at] += sizes[at + sizes[at]];
    }
    return sizes;
}

static Order order_of(Arena *arena, const uint32_t *steps, const uint32_t *sizes, bool mirrored) {
    Order order = {.count = sizes[0]};
    uint32_t *depths;
    ARENA_ARRAY(arena, order.names, order.count);
    ARENA_ARRAY(arena, order.starts, order.count);
    ARENA_ARRAY(arena, order.keys, order.count);
    ARENA_ARRAY(arena, depths, order.count);
    for (uint32_t at = 0; at < order.count && !arena->failed; at++) {
        uint32_t end = at + sizes[at], place = mirrored ? order.count - 1 - at : end - 1 - depths[at];
        order.names[place] = steps[at];
        order.starts[place] = place + 1 - sizes[at];
        for (uint32_t child = at + 1; child < end; child += sizes[child])
            depths[child] = depths[at] + 1;
    }
    bool *taken = arena_take(arena, order.count, sizeof *taken);
    for (uint32_t place = order.count; !arena->failed && place--;) {
        order.keys[place] = !taken[order.starts[place]];
        taken[order.starts[place]] = true;
        order.work += order.keys[place] * (place + 1 - order.starts[place]);
    }
    return order;
}

static inline uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Finds the distances between the forests that start where two subtrees do. Some of those are trees, and are kept. */
static void compare_subtrees(const Order *a, uint32_t a_root, const Order *b, uint32_t b_root, uint32_t *trees,
                             uint32_t *forests) {
    size_t a_start = a->starts[a_root], b_start = b->starts[b_root], width = b_root - b_start + 2;
    for (uint32_t column = 0; column < width; column++)
        forests[column] = column;
    for (size_t i = a_start; i <= a_root; i++) {
        uint32_t *row = forests + (i - a_start + 1) * width, *above = row - width, *between = trees + i * b->count;
        const uint32_t *before = forests + (a->starts[i] - a_start) * width;
        row[0] = above[0] + 1;
        for (size_t j = b_start, column = 1; j <= b_root; j++, column++) {
            bool whole = a->starts[i] == a_start && b->starts[j] == b_start;
            uint32_t matched =
                whole ? above[column - 1] + (a->names[i] != b->names[j]) : before[b->starts[j] - b_start] + between[j];
            row[column] = least(row[column - 1] + 1, least(above[column] + 1, matched));
            if (whole) between[j] = row[column];
        }
    }
}

static int64_t count_edits(Arena *arena, const Order *a, const Order *b) {
    if ((double)a->count * b->count > MOST_CELLS || a->work * b->work > MOST_WORK) return TOO_LARGE;
    size_t cells = (size_t)a->count * b->count;
    uint32_t *trees, *forests;
    if (!ARENA_ARRAY(arena, trees, cells) || !ARENA_ARRAY(arena, forests, cells + a->count + b->count + 1))
        return NO_MEMORY;
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t j = 0; a->keys[i] && j < b->count; j++)
            if (b->keys[j]) compare_subtrees(a, i, b, j, trees, forests);
    return trees[cells - 1];
}

static int64_t measure(Arena *arena, const uint32_t *a, uint32_t a_count, const uint32_t *b, uint32_t b_count,
                       const uint32_t *arities) {
    uint32_t *a_sizes = measure_subtrees(arena, a, a_count, arities),
             *b_sizes = measure_subtrees(arena, b, b_count, arities);
    if (arena->failed) return NO_MEMORY;
    /* Some best edit leaves alone all that lies outside the smallest subtree that holds every difference. */
    uint32_t shorter = least(a_count, b_count), head = 0, tail = 0;
    while (head < shorter && a[head] == b[head])
        head++;
    if (head == shorter) return 0;
    while (tail < shorter && a[a_count - 1 - tail] == b[b_count - 1 - tail])
        tail++;
    uint32_t root = head;
    while (a_count - a_sizes[root] != b_count - b_sizes[root] || a_count - a_sizes[root] - root > tail
           || root + a_sizes[root] <= head)
        root--;

    /* A list that grows to one side is slow to compare from the other. */
    Order orders[2][2];
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        orders[mirrored][0] = order_of(arena, a + root, a_sizes + root, mirrored);
        orders[mirrored][1] = order_of(arena, b + root, b_sizes + root, mirrored);
    }
    const Order *chosen = orders[orders[1][0].work * orders[1][1].work < orders[0][0].work * orders[0][1].work];
    return arena->failed ? NO_MEMORY : count_edits(arena, chosen, chosen + 1);
}

static int64_t tree_distance(const uint32_t *a, uint32_t a_count, const uint32_t *b, uint32_t b_count,
                             const uint32_t *arities) {
    Arena arena = {0};
    int64_t distance = measure(&arena, a, a_count, b, b_count, arities);
    arena_free(arena);
    return distance;
}
