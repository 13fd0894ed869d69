/* The normal equations of linear problems. Their entries are sums over the rows, which the programs of a population
 * mostly share, so they are cached. Columns are centred first, so that offsets and scales cost no digits. */
#pragma once
#include "domains/table/loss.h"
#include "domains/table/terms.h"

/* A system's columns are the weight, then the centred terms, then the centred target. */
enum { MOST_COLUMNS = MOST_TERMS + 2, SUM_SLOTS = 1 << 15 };

/* Which of the first rows a sum is over. */
enum Sample { ALL_ROWS, SMALL_SAMPLE, MEDIUM_SAMPLE, LARGE_SAMPLE };
static const size_t SAMPLE_ROWS[] = {[SMALL_SAMPLE] = 500, [MEDIUM_SAMPLE] = 1024, [LARGE_SAMPLE] = 16384};

static inline size_t chunks_in(const Sweep *sweep, enum Sample sample) {
    if (sample == ALL_ROWS) return sweep->cuts.chunks;
    return 1 + parts_of(SAMPLE_ROWS[sample], sweep->cuts.chunk_rows);
}

/* A sample that is nearly the whole table might as well be all of it, and share its cached sums. */
static inline enum Sample sample_for(const Sweep *sweep, enum Sample wanted) {
    return chunks_in(sweep, wanted) + 1 < sweep->cuts.chunks ? wanted : ALL_ROWS;
}

static void products(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(a * b);
}

/* The 16th root of this sum is at least the column's largest size, and not much more. */
static void sixteenth_powers(const Step *step, const Tile *tile) {
    tile->sums[step->sum] += SUM(squared(squared(squared(squared(a)))));
}

typedef struct {
    uint64_t key; /* two nodes, with the sample and the flags below in the bits that nodes leave free */
    double value; /* while AWAITED, the number of its sum on the tape */
} CachedSum;

static const uint64_t AWAITED = 1ull << 63;
static const uint64_t OF_POWERS = 1ull << 62;

typedef struct {
    uint64_t key;
    uint32_t entry;
    uint32_t sum;
} AwaitedSum;

/* The systems that wait for one tape. */
typedef struct {
    CachedSum *cache;
    enum Sample sample;
    Buffer columns, entries, awaited, matrix;
    uint32_t column_count, entry_count, awaited_count;
} Equations;

/* Its entries are the upper triangle by rows. For a product, each term's sum of powers follows, then the sum of signs.
 */
typedef struct {
    Shape shape;
    uint32_t size;
    uint32_t first_column;
    uint32_t first_entry;
} System;

static inline size_t triangle_of(size_t size) {
    return size * (size + 1) / 2;
}

static inline const uint32_t *columns_of(const Equations *equations, const System *system) {
    return (uint32_t *)equations->columns.bytes + system->first_column;
}

static inline const double *entries_of(const Equations *equations, const System *system) {
    return (double *)equations->entries.bytes + system->first_entry;
}

static inline double sum_of_signs(const Equations *equations, const System *system) {
    return entries_of(equations, system)[triangle_of(system->size) + system->shape.count];
}

/* A bound on the size of a product's term on any row. */
static inline double bound_of_term(const Equations *equations, const System *system, uint32_t term) {
    return sqrt(sqrt(sqrt(sqrt(entries_of(equations, system)[triangle_of(system->size) + term]))));
}

static inline size_t slot_of(uint64_t key) {
    return key * 0x9e3779b97f4a7c15u >> 32 & (SUM_SLOTS - 1);
}

static void equations_begin(Equations *equations, Tape *tape, enum Sample sample) {
    tape_begin(tape, sample == ALL_ROWS);
    equations->sample = sample;
    equations->column_count = 0;
    equations->entry_count = 0;
    equations->awaited_count = 0;
}

static void await_sum(Equations *equations, Tape *tape, uint64_t key, uint32_t high, uint32_t low, uint32_t entry) {
    CachedSum *cached = &equations->cache[slot_of(key)];
    if (cached->key != (key | AWAITED)) {
        Measure measure = {key & OF_POWERS ? sixteenth_powers : products, {high, low}, .limit = INFINITY};
        *cached = (CachedSum){key | AWAITED, tape_measure(tape, &measure)};
    }
    AwaitedSum *awaited = equations->awaited.bytes;
    awaited[equations->awaited_count++] = (AwaitedSum){key, entry, (uint32_t)cached->value};
}

/* Fills entries from the cache with the sums of `a` and each of `others`, or else asks the tape for them. `kind` is 0
 * or OF_POWERS. Returns the next entry. */
INLINE uint32_t request_sums(Equations *equations, Tape *tape, uint64_t kind, uint32_t a, const uint32_t *others,
                             uint32_t count, uint32_t entry) {
    const CachedSum *cache = equations->cache;
    double *entries = (double *)equations->entries.bytes + entry;
    uint64_t flags = kind | (uint64_t)equations->sample << NODE_BITS;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t low = a < others[i] ? a : others[i];
        uint32_t high = a ^ others[i] ^ low;
        uint64_t key = flags | (uint64_t)high << 32 | low;
        const CachedSum *cached = &cache[slot_of(key)];
        entries[i] = cached->value;
        if (__builtin_expect(cached->key != key, 0)) await_sum(equations, tape, key, high, low, entry + i);
    }
    return entry + count;
}

/* A link's weights only guide the fit, so a row where a term is infinite, such as log(0), may be passed over. */
static uint32_t centred(Graph *graph, const Shape *shape, uint32_t node) {
    if (!shape->weight) return unary(graph, OP_CENTRE, node);
    uint32_t largest = constant(graph, shape->approximate ? LARGEST : INFINITY);
    return apply_any(graph, OP_CENTRE_WEIGHTED, 3, (uint32_t[MOST_ARGUMENTS]){node, shape->weight, largest});
}

/* Adds a problem's equations, and asks the tape for the sums that are not cached. */
static System add_system(Equations *equations, Tape *tape, const LinearProblem *problem) {
    Graph *graph = tape->graph;
    const Shape *shape = &problem->shape;
    System system = {*shape, shape->count + 2, equations->column_count, equations->entry_count};
    size_t entries = triangle_of(system.size) + system.size;
    if (!reserve(graph, &equations->columns, system.first_column + system.size, sizeof(uint32_t))
        || !reserve(graph, &equations->entries, system.first_entry + entries, sizeof(double))
        || !reserve(graph, &equations->awaited, equations->awaited_count + entries, sizeof(AwaitedSum))
        || !reserve(graph, &equations->matrix, round_up(system.size, SUMS_PER_LINE) * system.size, sizeof(double)))
        return system;
    uint32_t *columns = (uint32_t *)equations->columns.bytes + system.first_column;
    columns[0] = shape->weight ? shape->weight : constant(graph, 1);
    for (uint32_t i = 0; i < shape->count; i++)
        columns[i + 1] = centred(graph, shape, problem->terms[i]);
    columns[shape->count + 1] = centred(graph, shape, shape->target);

    uint32_t entry = system.first_entry;
    for (uint32_t i = 0; i < system.size; i++)
        entry = request_sums(equations, tape, 0, columns[i], columns + i, system.size - i, entry);
    if (shape->link == LINK_PRODUCT) {
        for (uint32_t i = 0; i < shape->count; i++)
            entry = request_sums(equations, tape, OF_POWERS, problem->terms[i], problem->terms + i, 1, entry);
        uint32_t votes = shape->approximate ? shape->weight : constant(graph, 1);
        uint32_t signs = shape->approximate ? unary(graph, OP_FINITE, shape->signs) : shape->signs;
        entry = request_sums(equations, tape, 0, votes, &signs, 1, entry);
    }
    equations->column_count += system.size;
    equations->entry_count = entry;
    return system;
}

/* Runs the tape and fills in what was awaited. False if halted. */
static bool measure_sums(Equations *equations, Sweep *sweep) {
    sweep_rows(sweep, chunks_in(sweep, equations->sample));
    if (halted(sweep)) return false;
    const AwaitedSum *awaited = equations->awaited.bytes;
    for (uint32_t i = 0; i < equations->awaited_count; i++) {
        double sum = sweep->sums[awaited[i].sum];
        ((double *)equations->entries.bytes)[awaited[i].entry] = sum;
        equations->cache[slot_of(awaited[i].key)] = (CachedSum){awaited[i].key, sum};
    }
    return true;
}

static void equations_clear(Equations *equations, Graph *graph) {
    free(equations->cache);
    equations->cache = calloc(SUM_SLOTS, sizeof(CachedSum));
    if (!equations->cache) graph->failed = true;
}

static void equations_free(Equations *equations) {
    free(equations->cache);
    free(equations->columns.bytes);
    free(equations->entries.bytes);
    free(equations->awaited.bytes);
    free(equations->matrix.bytes);
}
