/* What Python calls. cffi reads this file too, so it holds declarations only. */
#pragma once
#include "engine/abi.h"

enum Search { GENERATIONAL, PLUS, STEADY, HILL, NSGA2, SPEA2 };
enum Selection { TOURNAMENT, PROPORTIONATE, LEXICASE, EPSILON_LEXICASE };

typedef struct {
    uint64_t seed;
    uint32_t threads;
    uint32_t population;
    uint32_t offspring; /* children in a generation */
    enum Search search;
    enum Selection selection;
    uint32_t tournament;
    double crossover;
    double parsimony;     /* a positive fitness is ranked as if it were exp(parsimony * size) times as large */
    uint32_t retries;     /* mutations to spend on a child whose phenotype has been seen */
    uint32_t local_steps; /* moves of local search for each child */
    uint32_t detour;      /* generations between detours, or 0 */
    uint32_t last_choice; /* the start rule's, which only detours search */
    uint32_t memory;      /* phenotypes remembered as seen */
    uint32_t cache;       /* rows of scores remembered */
    uint32_t objectives;  /* how many extras are objectives; with none, they are fitness and size */
    bool cuts_off;        /* the evaluator is given a cutoff */
    double goal;          /* a generation of many rounds ends early at this fitness */
} Plan;

/* Counts at the end of the last whole round. A round breeds, scores and admits one batch of children. */
typedef struct {
    uint64_t rounds;
    uint64_t generations; /* finished ones, the first population included */
    uint64_t individuals;
    uint64_t evaluations;
    uint64_t invalid, malformed, timed_out, crashed;
    uint64_t last_new;      /* `generations` when a program was last run */
    uint64_t last_improved; /* `generations` when the population's best last improved */
    uint64_t last_restart;
    double population_best; /* since the last restart */
    double best;
    double seconds;
    /* What a round that was stopped had done besides. */
    uint64_t unfinished_individuals, unfinished_evaluations;
    bool torn; /* stopped within a generation, after some of its rounds */
} Tally;

/* One generation in the history. */
typedef struct {
    double individuals, evaluations, best, mean_fitness, mean_size, seconds;
} Record;

/* The individuals that Python may read or replace. */
enum Group { MEMBERS, FRONT, UNFINISHED };
enum Memory { SEEN, CACHED };
enum Operation { CREATE, CROSS, MUTATE };

typedef struct Run Run;

/* `poll` lets Python handle signals, and returns true to stop. Without an evaluator a run can only vary and map. */
Run *run_open(const Plan *plan, const Mapper *mapper, const double *parameters, Evaluator *evaluator,
              bool (*poll)(void));
void run_close(Run *run);
Tally *run_tally(Run *run);
void run_limit(Run *run, double seconds, uint64_t evaluations);

bool run_seed(Run *run, const uint32_t *steps, uint32_t length);
enum Stop run_generation(Run *run);
void run_restart(Run *run);

enum Stop run_operate(Run *run, enum Operation operation, enum Mutation how, uint32_t count);
enum Stop run_score(Run *run);
/* Scores texts that no mapper made. */
enum Stop score_batch(Evaluator *evaluator, Batch *batch, uint32_t threads, bool (*poll)(void));

uint32_t group_count(Run *run, enum Group group);
void group_lengths(Run *run, enum Group group, uint32_t *lengths);
void group_words(Run *run, enum Group group, uint8_t *words);
/* Each row is the merit, then the scores. */
void group_scores(Run *run, enum Group group, double *rows);
/* Phenotypes or derivations, one after another, valid until the next call. An invalid one has length -1. */
const void *group_map(Run *run, enum Group group, uint32_t count, bool as_text, int64_t *lengths);
/* Returns how many genomes were taken before the first bad one, or -1 when out of memory. `rows` may be NULL. */
int64_t group_replace(Run *run, enum Group group, uint32_t count, const uint32_t *lengths, const uint8_t *words,
                      const double *rows);

/* Each entry is a key, then for CACHED a row of scores. */
size_t memory_count(Run *run, enum Memory memory);
void memory_read(Run *run, enum Memory memory, uint64_t *entries);
bool memory_write(Run *run, enum Memory memory, const uint64_t *entries, size_t count);

const Record *history_read(Run *run);
bool history_write(Run *run, const Record *records, size_t count);

/* Orders points as the search would, best first, and gives each its merit; the first `keep` survive. */
bool pareto_order(enum Search search, const double *points, uint32_t count, uint32_t dimensions, uint32_t keep,
                  uint32_t *order, double *merits);
/* Gives each point the number of its non-dominated front, from 0. */
bool pareto_ranks(const double *points, uint32_t count, uint32_t dimensions, uint32_t *ranks);
