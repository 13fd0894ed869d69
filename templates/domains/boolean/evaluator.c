/* Scores boolean expressions on a truth table: text -> tree (formulas.h) -> gates (circuit.h) -> wrong cases. */
#include <math.h>
#include "domains/boolean/integers.h"

enum { NODES_BETWEEN_LOOKS = 1 << 18 /* at whether the run has stopped */ };

/* On a small table a program is so quick that threads take several at a time. */
enum { MOST_SMALL_TILES = 8, SMALL_TABLE_GRAIN = 16 };

typedef struct {
    _Alignas(CACHE_LINE) Tree tree;
    Buffer gates, wires, scratch;
    size_t work;
} Worker;

typedef struct {
    Evaluator base;
    Arena arena;
    TruthTable table;
    Lexicon lexicon;
    Worker *workers;
    Batch *batch;
    Team *team;
} Booleans;

static enum Outcome out_of_memory(const Booleans *self) {
    self->team->stop(self->team, STOP_MEMORY);
    return UNSCORED;
}

/* Returns the number of wrong cases in a tile, and marks them in `errors` unless that is NULL. */
static size_t count_wrong(const TruthTable *table, size_t number, const uint64_t *tile, const uint64_t *answer,
                          double *errors) {
    const size_t width = table->width;
    const size_t first = number * width * 64;
    const uint64_t *target = tile + (table->inputs + TARGET) * width;
    const uint64_t *in_table = tile + (table->inputs + IN_TABLE) * width;
    size_t wrong = 0;
    for (size_t word = 0; word < width; word++)
        wrong += (size_t)__builtin_popcountll((answer[word] ^ target[word]) & in_table[word]);
    if (!errors) return wrong;
    static const double NIBBLES[16][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
        {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1}, {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1},
    };
    size_t row = 0;
    const size_t rows = table->rows - first < width * 64 ? table->rows - first : width * 64;
    for (; row + 4 <= rows; row += 4)
        memcpy(errors + first + row, NIBBLES[(answer[row / 64] ^ target[row / 64]) >> row % 64 & 15], sizeof *NIBBLES);
    for (; row < rows; row++)
        errors[first + row] = (double)((answer[row / 64] ^ target[row / 64]) >> row % 64 & 1);
    return wrong;
}

static enum Outcome score_text(const Booleans *self, uint32_t number, Text text, double *row) {
    const TruthTable *table = &self->table;
    Worker *worker = &self->workers[number];
    enum Parsed parsed = parse(&worker->tree, &self->lexicon, text);
    if (parsed != PARSED) return parsed == NOT_PARSED ? MALFORMED : out_of_memory(self);
    const size_t nodes = worker->tree.count;
    const size_t width = table->width;
    if (!buffer_reserve(&worker->gates, nodes * sizeof(Gate))
        || !buffer_reserve(&worker->wires, nodes * sizeof(uint32_t)))
        return out_of_memory(self);
    Circuit circuit = wire_up(&worker->tree, table->inputs, true, worker->gates.bytes, worker->wires.bytes);
    if (!is_boolean(&worker->tree, circuit)) return MALFORMED;
    if (circuit.operations & (ONE(OP_EQ) | ONE(OP_NE))) /* `a == b == c` reads b twice, which a stack cannot */
        circuit = wire_up(&worker->tree, table->inputs, false, worker->gates.bytes, worker->wires.bytes);
    const bool integers = needs_types(&worker->tree, circuit, worker->wires.bytes);
    if (!buffer_reserve(&worker->scratch, CACHE_LINE + (integers ? nodes * sizeof(Typed) : circuit.places * width * 8)))
        return out_of_memory(self);

    uint64_t *scratch = (uint64_t *)((char *)worker->scratch.bytes + -(uintptr_t)worker->scratch.bytes % CACHE_LINE);
    uint64_t typed[WIDE];
    const uint32_t columns = table->inputs + ADDED_COLUMNS;
    const bool may_give_up = table->tiles > 1 && !table->cases;
    size_t wrong = 0;
    row[SIZE] = (double)nodes;
    for (size_t at = 0; at < table->tiles; at++) {
        const uint64_t *tile = table->bits + at * columns * width;
        const uint64_t *answer = typed;
        if (integers)
            run_typed(&worker->tree, tile, width, (Typed *)scratch, typed);
        else if (width == WIDE)
            answer = run_gates(circuit, worker->gates.bytes, tile, columns, scratch, WIDE);
        else
            answer = run_gates(circuit, worker->gates.bytes, tile, columns, scratch, NARROW);
        wrong += count_wrong(table, at, tile, answer, table->cases ? row + EXTRAS : NULL);
        if (may_give_up && (double)wrong > self->batch->cutoff) return SCORED;
        if ((worker->work += nodes) < NODES_BETWEEN_LOOKS) continue;
        worker->work = 0;
        if (self->team->stopped(self->team, number)) return UNSCORED;
    }
    row[FITNESS] = (double)wrong;
    return SCORED;
}

static void score_range(void *context, uint32_t worker, size_t begin, size_t end) {
    const Booleans *self = context;
    const Batch *batch = self->batch;
    for (size_t at = begin; at < end; at++) {
        batch->outcomes[at] =
            (uint8_t)score_text(self, worker, batch->texts[at], batch->scores + at * (EXTRAS + self->base.extras));
        if (batch->outcomes[at] == UNSCORED) return;
    }
}

static void score_booleans(Evaluator *base, Batch *batch, Team *team) {
    Booleans *self = (Booleans *)base;
    self->batch = batch;
    self->team = team;
    team->share(team, batch->count, self->table.tiles > MOST_SMALL_TILES ? 1 : SMALL_TABLE_GRAIN, score_range, self);
}

static void close_booleans(Evaluator *base) {
    Booleans *self = (Booleans *)base;
    for (uint32_t number = 0; self->workers && number < self->table.threads; number++) {
        Worker *worker = &self->workers[number];
        free(worker->tree.memory.bytes);
        free(worker->gates.bytes);
        free(worker->wires.bytes);
        free(worker->scratch.bytes);
    }
    arena_free(self->arena);
}

Evaluator *boolean_open(const TruthTable *table) {
    Arena arena = {0};
    Booleans *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    *self = (Booleans){.base = {score_booleans, close_booleans, table->cases ? (uint32_t)table->rows : 0},
                       .arena = arena,
                       .table = *table};
    self->lexicon = lexicon_of(&self->arena, table->words, table->word_count);
    ARENA_ARRAY(&self->arena, self->workers, table->threads);
    if (!self->arena.failed) return &self->base;
    close_booleans(&self->base);
    return NULL;
}
