/* The engine: everything that is done for each individual and depends on neither the grammar nor the domain. */
#include "engine/census.h"
#include "engine/exchange.h"
#include "engine/generation.h"
#include "engine/operations.h"
#include "engine/stages.h"

static bool open_worker(Search *search, uint32_t index, const double *parameters) {
    Worker *worker = &search->workers[index];
    Arena *arena = &search->arena;
    size_t members = search->config.capacity;
    worker->index = index;
    worker->workspace = search->mapper->open(parameters, &search->bounds);
    worker->text = malloc(PHENOTYPE_LIMIT + 2 * TEXT_PADDING); /* not zeroed, so it costs only what is used */
    if (!worker->workspace || !worker->text) return false;
    if (search->bounds.model) {
        if (!search->model && !ARENA_ARRAY(arena, search->model, search->bounds.model)) return false;
        search->mapper->attach(worker->workspace, search->model);
    }
    worker->spare_words = arena_take(arena, search->bounds.words, search->mapper->word_size);
    ARENA_ARRAY(arena, worker->derivation.steps, search->bounds.steps);
    if (search->config.arities) ARENA_ARRAY(arena, worker->open_depths, (size_t)search->bounds.steps + USUAL_ARITY);
    if (search->evaluator) ARENA_ARRAY(arena, worker->memos, MEMO_SLOTS);
    if (search->epsilons) {
        ARENA_ARRAY(arena, worker->candidates, members);
        ARENA_ARRAY(arena, worker->candidate_bits, members / 64 + 1);
        ARENA_ARRAY(arena, worker->cases, search->case_count);
        ARENA_ARRAY(arena, worker->spans, 2 * (size_t)search->case_count);
        ARENA_ARRAY(arena, worker->errors, 2 * members);
    }
    return !arena->failed;
}

static void open_rows(Search *search, Rows *rows, size_t count) {
    ARENA_ARRAY(&search->arena, rows->texts, count);
    ARENA_ARRAY(&search->arena, rows->outcomes, count);
    ARENA_ARRAY(&search->arena, rows->scores, count * search->width);
}

/* What a search needs to breed and score, and not only to vary and map. */
static void open_breeding(Search *search) {
    Arena *arena = &search->arena;
    size_t members = search->config.capacity, children = search->config.population, cases = search->case_count;
    open_rows(search, &search->batch, children);
    ARENA_ARRAY(arena, search->requests, children);
    ARENA_ARRAY(arena, search->parents, PARENTS * children);
    ARENA_ARRAY(arena, search->ranking, members);
    ARENA_ARRAY(arena, search->costs, members);
    ARENA_ARRAY(arena, search->wheel, members);
    if (search->config.sample_size) {
        open_rows(search, &search->checks, children);
        ARENA_ARRAY(arena, search->checked_slots, children);
        ARENA_ARRAY(arena, search->hard_cases, cases);
        ARENA_ARRAY(arena, search->sample, cases);
    }
    if (search->config.selection >= LEXICASE) {
        ARENA_ARRAY(arena, search->epsilons, cases);
        ARENA_ARRAY(arena, search->kinds, members);
        ARENA_ARRAY(arena, search->kind_of, members);
        ARENA_ARRAY(arena, search->by_kind, members);
        ARENA_ARRAY(arena, search->case_errors, cases * members);
        ARENA_ARRAY(arena, search->case_sets, 2 * cases * (members / 64 + 1));
    }
}

static bool open_individuals(Search *search) {
    size_t members = search->config.capacity, children = search->config.population;
    size_t trials = search->config.local_steps ? children : 0;
    size_t front = FRONT_LIMIT + 1; /* a newcomer joins before it is thinned */
    size_t singles = 3;             /* the unfinished best, the first malformed and the best child */
    size_t count = members + children + trials + singles + (search->evaluator ? front : 0);
    double *rows = arena_take(&search->arena, count, search->width * sizeof(double));
    ARENA_ARRAY(&search->arena, search->everyone, count);
    if (search->arena.failed) return false;
    search->everyone_count = count;
    for (size_t at = 0; at < count; at++)
        search->everyone[at].scores = rows + at * search->width;
    search->members = search->everyone;
    search->children = search->members + members;
    search->trials = search->children + children;
    search->unfinished = search->trials + trials;
    search->first_malformed = search->unfinished + 1;
    search->best_child = search->first_malformed + 1;
    search->front = search->best_child + 1;
    return true;
}

Search *search_open(const SearchConfig *config, const Mapper *mapper, const double *parameters, Evaluator *evaluator,
                    Pool *pool) {
    Arena arena = {0};
    Search *search = arena_take(&arena, 1, sizeof(Search));
    if (!search) return NULL;
    search->arena = arena;
    search->pool = pool;
    search->mapper = mapper;
    search->evaluator = evaluator;
    search->config = *config;
    if (config->capacity < config->population) search->config.capacity = config->population;
    search->limits = (Limits){.evaluations = UINT64_MAX, .goal = -INFINITY};
    search->width = EXTRAS + (evaluator ? evaluator->extras : 0);
    search->case_count = config->sample_size ? config->sample_size : search->width - EXTRAS;
    search->tally.best = search->tally.population_best = INFINITY;
    search->seen = search->distinct = table_of(0);
    search->cache = table_of(search->width);
    search->siblings = table_of(1);
    if (evaluator) open_breeding(search);
    bool ready = ARENA_ARRAY(&search->arena, search->workers, pool->team.size) && open_individuals(search);
    for (uint32_t index = 0; ready && index < pool->team.size; index++)
        ready = open_worker(search, index, parameters);
    if (!ready) search_close(search);
    return ready ? search : NULL;
}

void search_close(Search *search) {
    for (uint32_t index = 0; search->workers && index < search->pool->team.size; index++) {
        Worker *worker = &search->workers[index];
        if (worker->workspace) search->mapper->close(worker->workspace);
        free(worker->text);
        free(worker->texts.bytes);
    }
    for (size_t at = 0; at < search->everyone_count; at++)
        free(search->everyone[at].words.bytes);
    table_free(search->seen);
    table_free(search->cache);
    table_free(search->siblings);
    table_free(search->distinct);
    free(search->output.bytes);
    arena_free(search->arena);
}

Tally *search_tally(Search *search) {
    return &search->tally;
}

Limits *search_limits(Search *search) {
    return &search->limits;
}
