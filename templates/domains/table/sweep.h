/* Runs a tape over the rows. They are cut into chunks, and those into tiles, by their number alone. Each chunk's sums
 * are made apart and then added in order, so threads change no bit. Chunk 0 is a short probe that finds the programs
 * which are not finite. */
#pragma once
#include "domains/table/lowering.h"
#include "engine/clock.h"

enum {
    TILE_ROWS = 4096 / sizeof(Real),
    PROBE_ROWS = SUM_LANES,
    MOST_UNPROBED_ROWS = 4 * PROBE_ROWS,
    MOST_CHUNKS = 256,
    CHUNKS_PER_THREAD = 32, /* between two prunings */
    STEPS_BETWEEN_CHECKS = 512,
    SUMS_PER_LINE = CACHE_LINE / sizeof(double),
};

typedef struct {
    size_t probe_rows, tile_rows, chunk_rows;
    size_t chunks;
} Cuts;

static inline size_t parts_of(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static inline size_t round_up(size_t count, size_t size) {
    return parts_of(count, size) * size;
}

static Cuts cuts_for(size_t rows) {
    if (rows <= MOST_UNPROBED_ROWS) return (Cuts){rows, round_up(rows, SUM_LANES), rows, 1};
    size_t rest = rows - PROBE_ROWS;
    size_t tiles = rest < TILE_ROWS ? 1 : (rest + TILE_ROWS / 2) / TILE_ROWS;
    size_t tile_rows = round_up(parts_of(rest, tiles), SUM_LANES);
    size_t chunk_rows = parts_of(tiles, MOST_CHUNKS) * tile_rows;
    return (Cuts){PROBE_ROWS, tile_rows, chunk_rows, 1 + parts_of(rest, chunk_rows)};
}

/* What a thread needs to run steps. */
typedef struct {
    _Alignas(CACHE_LINE) Buffer scratch;
    size_t steps_done;
    bool stopped;
} ThreadState;

typedef struct {
    Tape tape;
    const Setup *setup;
    Cuts cuts;
    ThreadState *threads;
    Team *team;      /* NULL outside a run */
    uint32_t worker; /* whose sweep this is */
    bool by_rows;    /* the team is free to share the chunks */
    Buffer sum_memory;
    double *sums; /* the tape's, then those of each chunk under way */
    size_t first_chunk;
    double deadline; /* of a fit outside a run, or 0 */
} Sweep;

static inline size_t chunk_start(const Sweep *sweep, size_t chunk) {
    size_t row = chunk ? sweep->cuts.probe_rows + (chunk - 1) * sweep->cuts.chunk_rows : 0;
    return row < sweep->setup->rows ? row : sweep->setup->rows;
}

static inline double *sums_of(const Sweep *sweep, size_t index) {
    return sweep->sums + round_up(sweep->tape.sum_count, SUMS_PER_LINE) * (index + 1);
}

/* False if the run was stopped. */
static inline bool run_tile(const Sweep *sweep, uint32_t worker, const Tile *tile) {
    ThreadState *thread = &sweep->threads[worker];
    for (const Step *step = sweep->tape.steps, *end = step + sweep->tape.step_count; step < end; step++) {
        step->kernel(step, tile);
        if (++thread->steps_done % STEPS_BETWEEN_CHECKS || !sweep->team) continue;
        thread->stopped = sweep->team->stopped(sweep->team, worker);
        if (thread->stopped) return false;
    }
    return true;
}

static void run_chunks(void *context, uint32_t worker, size_t begin, size_t end) {
    const Sweep *sweep = context;
    const Tape *tape = &sweep->tape;
    ThreadState *thread = &sweep->threads[worker];
    Tile tile = {.graph = tape->graph, .setup = sweep->setup};
    tile.starts[CONSTANTS] = (uintptr_t)aligned(&tape->constants);
    tile.starts[SCRATCH] = (uintptr_t)aligned(&thread->scratch);
    for (size_t index = begin; index < end && !thread->stopped; index++) {
        tile.sums = memset(sums_of(sweep, index), 0, tape->sum_count * sizeof(double));
        size_t last = chunk_start(sweep, sweep->first_chunk + index + 1);
        for (tile.first = chunk_start(sweep, sweep->first_chunk + index); tile.first < last; tile.first += tile.rows) {
            tile.rows = last - tile.first < sweep->cuts.tile_rows ? last - tile.first : sweep->cuts.tile_rows;
            tile.vectors = parts_of(tile.rows, STRIDE) * UNROLL;
            tile.starts[TABLE] = tile.first * sizeof(Real); /* a column's place is its address */
            tile.starts[CACHED] = (uintptr_t)tape->cache.columns + tile.first * sizeof(Real);
            if (!run_tile(sweep, worker, &tile)) return;
        }
    }
}

/* Empties the graph, and with it the cache of columns. */
static void sweep_clear(Sweep *sweep) {
    graph_clear(sweep->tape.graph);
    sweep->tape.cache.count = 0;
    sweep->tape.stamp = 0;
}

static inline bool halted(const Sweep *sweep) {
    return sweep->tape.graph->failed || sweep->threads[sweep->worker].stopped;
}

/* Whether a fit should end with the values that it has. */
static inline bool is_late(const Sweep *sweep) {
    return sweep->deadline && now() > sweep->deadline;
}

/* Runs the next `count` chunks, and adds their sums to the tape's. */
static void run_next_chunks(Sweep *sweep, size_t count) {
    if (count > 1) {
        sweep->team->share(sweep->team, count, 1, run_chunks, sweep);
        sweep->threads[sweep->worker].stopped = sweep->team->stopped(sweep->team, sweep->worker);
    } else {
        run_chunks(sweep, sweep->worker, 0, 1);
    }
    if (halted(sweep)) return;
    for (size_t index = 0; index < count; index++) {
        const double *part = sums_of(sweep, index);
        for (uint32_t i = 0; i < sweep->tape.sum_count; i++)
            sweep->sums[i] += part[i];
    }
    sweep->first_chunk += count;
}

/* Runs the tape on the first `chunks`. Then `sums` holds its measures, unless `halted`. */
static void sweep_rows(Sweep *sweep, size_t chunks) {
    Tape *tape = &sweep->tape;
    Graph *graph = tape->graph;
    if (!tape->sum_count || halted(sweep)) return;
    tape_lower(tape);
    uint32_t threads = sweep->by_rows ? sweep->team->size : 1;
    size_t at_once = threads > 1 ? CHUNKS_PER_THREAD * (size_t)threads : 1;
    if (at_once > chunks) at_once = chunks;
    for (uint32_t i = 0; i < threads; i++)
        reserve(graph, &sweep->threads[sweep->worker + i].scratch, tape->slot_count, tape->slot_bytes);
    reserve(graph, &sweep->sum_memory, round_up(tape->sum_count, SUMS_PER_LINE) * (at_once + 1), sizeof(double));
    if (graph->failed) return;
    sweep->sums = memset(aligned(&sweep->sum_memory), 0, tape->sum_count * sizeof(double));

    sweep->first_chunk = 0;
    run_next_chunks(sweep, 1);
    while (sweep->first_chunk < chunks && !halted(sweep)) {
        tape_prune(tape, sweep->sums);
        if (!tape->step_count) return;
        size_t left = chunks - sweep->first_chunk;
        run_next_chunks(sweep, left < at_once ? left : at_once);
    }
}
