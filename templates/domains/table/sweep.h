/* Runs a plan over the rows. They are cut into chunks, and those into tiles, by their number alone. Each chunk's sums
 * are made apart and then added in order, so threads change no bit. Chunk 0 is a short probe that finds the programs
 * which are not finite. */
#pragma once
#include "domains/table/plan.h"

enum { TILE_BYTES = 4096, PROBE_ROWS = STRIDE > 32 ? STRIDE : 32, MOST_CHUNKS = 256, STEPS_BETWEEN_CHECKS = 512 };

typedef struct {
    size_t probe, tile_rows, chunk_rows;
    size_t chunks;
} Cuts;

static inline size_t parts_of(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static Cuts cuts_for(size_t rows) {
    if (rows <= 4 * PROBE_ROWS) return (Cuts){rows, parts_of(rows, STRIDE) * STRIDE, rows, 1};
    size_t rest = rows - PROBE_ROWS, usual = TILE_BYTES / sizeof(Real),
           tiles = rest < usual ? 1 : (rest + usual / 2) / usual;
    size_t tile_rows = parts_of(parts_of(rest, tiles), STRIDE) * STRIDE,
           chunk_rows = parts_of(tiles, MOST_CHUNKS) * tile_rows;
    return (Cuts){PROBE_ROWS, tile_rows, chunk_rows, 1 + parts_of(rest, chunk_rows)};
}

/* What a thread needs to run steps. */
typedef struct {
    _Alignas(CACHE_LINE) Buffer scratch;
    size_t steps_done;
    bool stopped;
} Bench;

typedef struct {
    Plan plan;
    const Setup *setup;
    Cuts cuts;
    Bench *benches; /* of all the threads */
    Team *team;     /* NULL outside a run */
    uint32_t worker;
    bool by_rows; /* the team is free to share the chunks */
    Buffer sum_memory;
    double *sums; /* the plan's, then those of each chunk under way */
    size_t first_chunk;
} Sweep;

static inline size_t chunk_start(const Sweep *sweep, size_t chunk) {
    size_t row = chunk ? sweep->cuts.probe + (chunk - 1) * sweep->cuts.chunk_rows : 0;
    return row < sweep->setup->rows ? row : sweep->setup->rows;
}

static inline double *sums_of(const Sweep *sweep, size_t index) {
    return sweep->sums + parts_of(sweep->plan.sum_count, 8) * 8 * (index + 1);
}

static void run_chunks(void *context, uint32_t worker, size_t begin, size_t end) {
    const Sweep *sweep = context;
    const Plan *plan = &sweep->plan;
    Bench *bench = &sweep->benches[worker];
    Tile tile = {.starts = {(uintptr_t)aligned(&plan->constants), (uintptr_t)aligned(&bench->scratch)},
                 .graph = plan->graph,
                 .setup = sweep->setup};
    for (size_t index = begin; index < end && !bench->stopped; index++) {
        tile.sums = memset(sums_of(sweep, index), 0, plan->sum_count * sizeof(double));
        size_t last = chunk_start(sweep, sweep->first_chunk + index + 1);
        for (tile.first = chunk_start(sweep, sweep->first_chunk + index); tile.first < last; tile.first += tile.rows) {
            tile.rows = last - tile.first < sweep->cuts.tile_rows ? last - tile.first : sweep->cuts.tile_rows;
            tile.vectors = parts_of(tile.rows, STRIDE) * UNROLL;
            tile.starts[TABLE] = (uintptr_t)sweep->setup->table + tile.first * sizeof(Real);
            tile.starts[MEMORY] = (uintptr_t)plan->memory.columns + tile.first * sizeof(Real);
            for (const Step *step = plan->steps, *stop = step + plan->step_count; step < stop; step++) {
                step->kernel(step, &tile);
                if (++bench->steps_done % STEPS_BETWEEN_CHECKS == 0 && sweep->team
                    && (bench->stopped = sweep->team->stopped(sweep->team, worker)))
                    return;
            }
        }
    }
}

static inline bool halted(const Sweep *sweep) {
    return sweep->plan.graph->failed || sweep->benches[sweep->worker].stopped;
}

/* Finishes the plan and runs it on the first `chunks`. Then `sums` holds its measures, unless `halted`. */
static void sweep_rows(Sweep *sweep, size_t chunks) {
    Plan *plan = &sweep->plan;
    Graph *graph = plan->graph;
    if (!plan->sum_count || halted(sweep)) return;
    plan_finish(plan);
    uint32_t threads = sweep->by_rows ? sweep->team->size : 1;
    size_t together = threads > 1 ? 32 * (size_t)threads : 1;
    if (together > chunks) together = chunks;
    for (uint32_t i = 0; i < threads; i++)
        reserve(graph, &sweep->benches[sweep->worker + i].scratch, plan->slot_count, plan->tile_bytes);
    if (!reserve(graph, &sweep->sum_memory, (plan->sum_count + 8) * (together + 1), sizeof(double)) || graph->failed)
        return;
    sweep->sums = memset(aligned(&sweep->sum_memory), 0, plan->sum_count * sizeof(double));

    for (sweep->first_chunk = 0; sweep->first_chunk < chunks && plan->step_count;) {
        size_t count = !sweep->first_chunk                      ? 1
                       : chunks - sweep->first_chunk < together ? chunks - sweep->first_chunk
                                                                : together;
        if (count > 1) {
            sweep->team->share(sweep->team, count, 1, run_chunks, sweep);
            sweep->benches[sweep->worker].stopped = sweep->team->stopped(sweep->team, sweep->worker);
        } else {
            run_chunks(sweep, sweep->worker, 0, 1);
        }
        if (halted(sweep)) return;
        for (size_t index = 0; index < count; index++) {
            const double *part = sums_of(sweep, index);
            for (uint32_t i = 0; i < plan->sum_count; i++)
                sweep->sums[i] += part[i];
        }
        sweep->first_chunk += count;
        if (sweep->first_chunk < chunks) plan_prune(plan, sweep->sums);
    }
}
