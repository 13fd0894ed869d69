/* What Python calls. cffi reads this file too, so it holds declarations only. */
#pragma once
#include "engine/abi.h"

/* ---- Threads, which the searches of a run share ---- */

typedef struct Pool Pool;

/* `poll` lets Python handle signals, and returns true to stop. */
Pool *pool_open(uint32_t threads, bool (*poll)(void));
void pool_close(Pool *pool);
/* Work stops after so many more seconds. */
void pool_limit(Pool *pool, double seconds);

/* ---- One search: a population, and what it remembers ---- */

/* How children enter the population. Under BY_CALLER they wait for `search_admit`. */
enum Replacement { GENERATIONAL, PLUS, STEADY, HILL, NSGA2, SPEA2, BY_CALLER };
enum Selection { TOURNAMENT, PROPORTIONATE, LEXICASE, EPSILON_LEXICASE };

typedef struct {
    uint64_t seed;
    uint32_t population;
    uint32_t capacity;  /* the most members, if that is more than the population */
    uint32_t offspring; /* children in a generation */
    enum Replacement replacement;
    enum Selection selection;
    uint32_t tournament;
    double crossover;
    double parsimony;     /* a positive fitness is ranked as if it were exp(parsimony * size) times as large */
    uint32_t retries;     /* mutations to spend on a child whose phenotype has been seen */
    uint32_t local_steps; /* moves of local search for each child */
    uint32_t memory;      /* phenotypes remembered as seen */
    uint32_t cache;       /* rows of scores remembered */
    uint32_t objectives;  /* how many extras are objectives; with none, they are fitness and size */
    bool cuts_off;        /* the evaluator is given a cutoff */

    uint32_t sample_size; /* cases that each generation is judged on, or 0 for all; needs GENERATIONAL */
    uint64_t sample_seed;
    double goal;            /* a child that reaches it on a sample is run on all cases */
    bool evaluator_samples; /* the evaluator can run those cases alone */

    const uint32_t *arities; /* of the grammar's productions; without them depths are not measured */
} SearchConfig;

/* Where a generation must break off. Python sets these. */
typedef struct {
    uint64_t evaluations;
    double goal; /* a generation of many rounds ends early at this fitness */
} Limits;

/* Counts at the end of the last whole round. A round breeds, scores and admits one batch of children. */
typedef struct {
    uint64_t rounds;
    uint64_t generations; /* finished ones, the first population included */
    uint64_t individuals;
    uint64_t evaluations;
    uint64_t invalid, malformed, timed_out, crashed;
    uint64_t last_improved; /* `generations` when the population's best last improved */
    uint64_t last_restart;
    double population_best; /* since the last restart */
    double best;
    /* What a round that was stopped had done besides. */
    uint64_t unfinished_individuals, unfinished_evaluations;
    bool generation_incomplete; /* some of its rounds are done, so it cannot be repeated from its start */
} Tally;

/* What the history says of a generation's members. All but the last are of those with a finite fitness. */
typedef struct {
    double mean_fitness, median_fitness, mean_size, mean_depth;
    double diversity; /* distinct phenotypes, as a share of the members */
} Census;

/* The individuals that Python may read or replace. CHILDREN that are put in before a new population are part of it. */
enum Group { MEMBERS, CHILDREN, FRONT, UNFINISHED, FIRST_MALFORMED };
enum Memory { SEEN, CACHED };
enum Operation { CREATE, CROSS, MUTATE };
/* The stages of breeding, in order. */
enum Stage { SELECTION, CROSSOVER, MUTATION, EVALUATION };

typedef struct Search Search;

/* Without an evaluator a search can only vary and map. */
Search *search_open(const SearchConfig *config, const Mapper *mapper, const double *parameters, Evaluator *evaluator,
                    Pool *pool);
void search_close(Search *search);
Tally *search_tally(Search *search);
Limits *search_limits(Search *search);

/* Adds a derivation to the CHILDREN. False when it does not fit the genotype. */
bool search_seed(Search *search, const uint32_t *steps, uint32_t length);
/* Does a generation from the stage `first` on, or makes a new population if there are no members. */
enum Stop search_breed(Search *search, enum Stage first);
void search_end_generation(Search *search);
void search_restart(Search *search);
/* Of the members of one or more searches together. False when out of memory. */
bool take_census(Search **searches, uint32_t count, Census *census);
/* What the mapper has learnt. */
double *search_model(Search *search);
uint32_t search_model_size(Search *search);

/* For a caller that does some stages itself. SELECTION fills the parents: for each child, the places of its mother and
 * father among the members. CROSSOVER fills the CHILDREN. */
uint32_t *search_parents(Search *search);
enum Stop search_select(Search *search);
enum Stop search_cross(Search *search);
/* Moves each of the CHILDREN to its place among the members, unless that is negative. No gap may be left. */
void search_admit(Search *search, const int64_t *places);
/* The best program's score was false, and this is its fitness. */
enum Stop search_correct_best(Search *search, double fitness);

/* Batch operations on the members, outside a run. */
enum Stop search_operate(Search *search, enum Operation operation, enum Mutation how, uint32_t count);
enum Stop search_score(Search *search);
/* Scores texts that no mapper made. */
enum Stop score_batch(Evaluator *evaluator, Batch *batch, uint32_t threads, bool (*poll)(void));

uint32_t group_count(Search *search, enum Group group);
void group_lengths(Search *search, enum Group group, uint32_t *lengths);
void group_words(Search *search, enum Group group, uint8_t *words);
void group_depths(Search *search, enum Group group, uint32_t *depths);
/* Each row is the selection cost, then the first `width` scores. */
void group_scores(Search *search, enum Group group, uint32_t width, double *rows);
/* Phenotypes or derivations, one after another, valid until the next call. An invalid one has length -1. */
const void *group_map(Search *search, enum Group group, uint32_t count, bool as_text, int64_t *lengths);
/* Returns how many genomes were taken before the first bad one, or -1 when out of memory. `rows` may be NULL. */
int64_t group_replace(Search *search, enum Group group, uint32_t count, const uint32_t *lengths, const uint8_t *words,
                      const double *rows);

/* Each entry is a key, then for CACHED a row of scores. */
size_t memory_count(Search *search, enum Memory memory);
void memory_read(Search *search, enum Memory memory, uint64_t *entries);
bool memory_write(Search *search, enum Memory memory, const uint64_t *entries, size_t count);

/* Orders points as NSGA2 or SPEA2 would, best first, and gives each its selection cost; the first `keep` survive. */
bool pareto_order(enum Replacement method, const double *points, uint32_t count, uint32_t dimensions, uint32_t keep,
                  uint32_t *order, double *costs);
/* Gives each point the number of its non-dominated front, from 0. */
bool pareto_ranks(const double *points, uint32_t count, uint32_t dimensions, uint32_t *ranks);
