/* The engine: everything that is done for each individual and depends on neither the grammar nor the domain. */
#include "engine/exchange.h"
#include "engine/generation.h"

static bool open_worker(Run *run, uint32_t index, const double *parameters) {
    Worker *worker = &run->workers[index];
    Arena *arena = &run->arena;
    worker->index = index;
    worker->workspace = run->mapper->open(parameters, &run->bounds);
    worker->text = malloc(PHENOTYPE_LIMIT + 2 * TEXT_PADDING); /* not zeroed, so it costs only what is used */
    if (!worker->workspace || !worker->text) return false;
    worker->spare_words = arena_take(arena, run->bounds.words, run->mapper->word_size);
    ARENA_ARRAY(arena, worker->derivation.steps, run->bounds.steps);
    if (run->evaluator) ARENA_ARRAY(arena, worker->memo, MEMO_SLOTS);
    if (run->epsilons) {
        uint32_t cases = run->width - EXTRAS;
        ARENA_ARRAY(arena, worker->candidates, run->plan.population);
        ARENA_ARRAY(arena, worker->pool, run->plan.population / 64 + 1);
        ARENA_ARRAY(arena, worker->cases, cases);
        ARENA_ARRAY(arena, worker->spans, 2 * (size_t)cases);
        ARENA_ARRAY(arena, worker->errors, 2 * (size_t)run->plan.population);
    }
    return !arena->failed;
}

static bool open_population(Run *run) {
    Arena *arena = &run->arena;
    size_t size = run->plan.population, children = run->evaluator ? size : 0, trials = run->plan.local_steps ? size : 0;
    size_t parked = run->plan.detour ? size : 0;
    size_t headcount = size + children + trials + parked + (run->evaluator ? FRONT_LIMIT + 2 : 0);
    double *rows = arena_take(arena, headcount, run->width * sizeof(double));
    ARENA_ARRAY(arena, run->everyone, headcount);
    ARENA_ARRAY(arena, run->requests, children);
    ARENA_ARRAY(arena, run->texts, children);
    ARENA_ARRAY(arena, run->outcomes, children);
    ARENA_ARRAY(arena, run->batch_scores, children * run->width);
    ARENA_ARRAY(arena, run->merits, children);
    ARENA_ARRAY(arena, run->wheel, children);
    if (run->plan.selection >= LEXICASE) {
        size_t cases = run->width - EXTRAS;
        ARENA_ARRAY(arena, run->epsilons, cases);
        ARENA_ARRAY(arena, run->kinds, size);
        ARENA_ARRAY(arena, run->kind_of, size);
        ARENA_ARRAY(arena, run->by_kind, size);
        ARENA_ARRAY(arena, run->case_errors, cases * size);
        ARENA_ARRAY(arena, run->case_sets, 2 * cases * (size / 64 + 1));
    }
    if (arena->failed) return false;
    run->headcount = headcount;
    for (size_t at = 0; at < headcount; at++)
        run->everyone[at].scores = rows + at * run->width;
    run->members = run->everyone;
    run->children = run->members + size;
    run->trials = run->children + children;
    run->parked = run->trials + trials;
    run->unfinished = run->parked + parked;
    run->front = run->unfinished + 1;
    return true;
}

Run *run_open(const Plan *plan, const Mapper *mapper, const double *parameters, Evaluator *evaluator,
              bool (*poll)(void)) {
    Arena arena = {0};
    Run *run = arena_take(&arena, 1, sizeof(Run));
    if (!run) return NULL;
    run->arena = arena, run->plan = *plan, run->mapper = mapper, run->evaluator = evaluator;
    run->width = EXTRAS + (evaluator ? evaluator->extras : 0);
    run->tally.best = run->tally.population_best = INFINITY;
    run->seen = table_of(0), run->cache = table_of(run->width), run->siblings = table_of(1);
    crew_open(&run->crew, &run->arena, plan->threads, poll);
    run_limit(run, INFINITY, UINT64_MAX);
    bool ready = ARENA_ARRAY(&run->arena, run->workers, plan->threads) && open_population(run);
    for (uint32_t index = 0; ready && index < plan->threads; index++)
        ready = open_worker(run, index, parameters);
    if (!ready) run_close(run);
    return ready ? run : NULL;
}

void run_close(Run *run) {
    crew_close(&run->crew);
    for (uint32_t index = 0; run->workers && index < run->plan.threads; index++) {
        Worker *worker = &run->workers[index];
        if (worker->workspace) run->mapper->close(worker->workspace);
        free(worker->text), free(worker->texts.bytes);
    }
    for (size_t at = 0; at < run->headcount; at++)
        free(run->everyone[at].words.bytes);
    table_free(run->seen), table_free(run->cache), table_free(run->siblings);
    free(run->history.bytes), free(run->output.bytes);
    arena_free(run->arena);
}

Tally *run_tally(Run *run) {
    return &run->tally;
}

enum Stop score_batch(Evaluator *evaluator, Batch *batch, uint32_t threads, bool (*poll)(void)) {
    Arena arena = {0};
    Crew crew = {0};
    crew_open(&crew, &arena, threads, poll);
    if (arena.failed) return STOP_MEMORY;
    evaluator->score(evaluator, batch, &crew.team);
    crew_close(&crew);
    arena_free(arena);
    return crew_state(&crew);
}
