/* ORDER, MAJORITY and LID: problems about a tree's leaves and shape. J joins the two trees that follow it; a leaf
 * is X, or P or N with an index. Blanks, brackets and commas mean nothing. */
#include <math.h>
#include "engine/memory.h"

enum Puzzle { ORDER, MAJORITY, LID };
enum { DEPTH_WEIGHT = 30, LEAVES_WEIGHT = 70 }; /* in LID's fitness */

typedef struct {
    uint32_t positives, negatives;
    bool positive_first;
} Pair;

typedef struct {
    _Alignas(CACHE_LINE) Buffer depths;
    Pair *pairs;
} Workspace;

typedef struct {
    Evaluator base;
    Arena arena;
    enum Puzzle puzzle;
    uint32_t pairs, depth, leaves, threads;
    Workspace *workspaces;
    Batch *batch;
    Team *team;
} Structure;

typedef struct {
    uint32_t depth, leaves;
} Shape;

/* Counts the leaf whose P or N is at `at`. Returns its last byte, or NULL for a bad index. */
static const char *count_leaf(const Structure *problem, Workspace *workspace, const char *at) {
    const char *sign = at;
    uint32_t index = 0;
    while (at[1] >= '0' && at[1] <= '9' && index < problem->pairs)
        index = 10 * index + (uint32_t)(*++at - '0');
    if (at == sign || index >= problem->pairs) return NULL;
    Pair *pair = &workspace->pairs[index];
    pair->positive_first |= *sign == 'P' && !pair->negatives;
    pair->positives += *sign == 'P';
    pair->negatives += *sign == 'N';
    return at;
}

/* False unless the text is one whole tree. The stack holds the depths of the trees that are still to come. */
static bool read_tree(const Structure *problem, Workspace *workspace, Text text, Shape *result) {
    uint32_t *depths = workspace->depths.bytes, top = 1;
    Shape shape = {0, 0};
    depths[0] = 0;
    memset(workspace->pairs, 0, problem->pairs * sizeof(Pair));
    for (const char *at = text.bytes, *end = at + text.length; at < end; at++) {
        uint32_t joins = *at == 'J';
        if (joins + (*at == 'X') == 0) {
            if (*at == ' ' || *at == '(' || *at == ')' || *at == ',') continue;
            if ((*at != 'P' && *at != 'N') || !(at = count_leaf(problem, workspace, at))) return false;
        }
        if (!top) return false;
        uint32_t depth = depths[top - 1];
        depths[top - 1] = depths[top] = depth + 1;
        top += 2 * joins - 1;
        shape.leaves += !joins;
        shape.depth = depth > shape.depth ? depth : shape.depth;
    }
    *result = shape;
    return !top;
}

static double miss(uint32_t value, uint32_t target) {
    return fabs((double)target - value) / target;
}

static void score_tree(const Structure *problem, const Workspace *workspace, Shape shape, double *row) {
    row[SIZE] = 2.0 * shape.leaves - 1;
    row[FITNESS] = 0;
    if (problem->puzzle == LID)
        row[FITNESS] = DEPTH_WEIGHT * miss(shape.depth, problem->depth)
                       + LEAVES_WEIGHT * (shape.depth == problem->depth ? miss(shape.leaves, problem->leaves) : 1);
    for (uint32_t index = 0; index < problem->pairs; index++) {
        Pair pair = workspace->pairs[index];
        bool expressed =
            problem->puzzle == ORDER ? pair.positive_first : pair.positives && pair.positives >= pair.negatives;
        row[FITNESS] += !expressed;
        if (problem->base.extras) row[EXTRAS + index] = !expressed;
    }
}

static void score_trees(void *context, uint32_t worker, size_t begin, size_t end) {
    Structure *problem = context;
    Workspace *workspace = &problem->workspaces[worker];
    Batch *batch = problem->batch;
    for (size_t at = begin; at < end; at++) {
        Shape shape;
        if (!buffer_reserve(&workspace->depths, (batch->texts[at].length + 2) * sizeof(uint32_t))) {
            problem->team->stop(problem->team, STOP_MEMORY);
            return;
        }
        bool whole = read_tree(problem, workspace, batch->texts[at], &shape);
        if (whole) score_tree(problem, workspace, shape, batch->scores + at * (EXTRAS + problem->base.extras));
        batch->outcomes[at] = whole ? SCORED : MALFORMED;
    }
}

static void score_structures(Evaluator *self, Batch *batch, Team *team) {
    Structure *problem = (Structure *)self;
    problem->batch = batch;
    problem->team = team;
    team->share(team, batch->count, 1, score_trees, problem);
}

static void close_structure(Evaluator *self) {
    Structure *problem = (Structure *)self;
    for (uint32_t worker = 0; problem->workspaces && worker < problem->threads; worker++)
        free(problem->workspaces[worker].depths.bytes);
    arena_free(problem->arena);
}

static void *open_structure(uint32_t puzzle, uint32_t pairs, uint32_t depth, uint32_t leaves, uint32_t threads,
                            bool cases) {
    Arena arena = {0};
    Structure *problem = arena_take(&arena, 1, sizeof(Structure));
    if (!problem) return NULL;
    *problem = (Structure){.base = {score_structures, close_structure, cases ? pairs : 0},
                           .arena = arena,
                           .puzzle = puzzle,
                           .pairs = pairs,
                           .depth = depth,
                           .leaves = leaves,
                           .threads = threads};
    if (ARENA_ARRAY(&problem->arena, problem->workspaces, threads))
        for (uint32_t worker = 0; worker < threads; worker++)
            ARENA_ARRAY(&problem->arena, problem->workspaces[worker].pairs, pairs);
    if (problem->arena.failed) {
        close_structure(&problem->base);
        return NULL;
    }
    return problem;
}
