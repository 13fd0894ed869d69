/* The state of a search. */
#pragma once
#include <float.h>
#include "engine/hash.h"
#include "engine/pool.h"
#include "engine/table.h"

enum { FRONT_LIMIT = 128, MEMO_BITS = 12, MEMO_SLOTS = 1 << MEMO_BITS };

/* What a random stream is for. */
enum Purpose { BREEDING, RETRYING, SEEDING, MAPPING, LOCAL_SEARCH, SELECTING, CROSSING, SAMPLING, DRIFTING };

/* Individuals move by swapping whole, so that each keeps a buffer and a row of its own. */
typedef struct {
    double selection_cost; /* what selection minimises: the fitness, or a multi-objective rank */
    double *scores;
    uint64_t key;       /* a hash of the phenotype; 0 for an invalid individual */
    uint64_t behaviour; /* a hash of the errors per case, under lexicase selection */
    Buffer words;
    uint32_t length;
    uint32_t depth;  /* of the derivation tree */
    uint32_t mother; /* a child's, among the members */
} Individual;

/* Members with the same errors per case. */
typedef struct {
    const Individual *example;
    uint32_t first, size; /* in `by_kind` */
} Kind;

/* Where a child's scores will come from. */
typedef struct {
    bool wanted; /* false when they are known already */
    uint32_t worker, length;
    size_t offset; /* of the phenotype, in that worker's texts */
    uint32_t row;  /* in the batch */
} Request;

/* What is known of a recent derivation, which spares printing and measuring it again. The low bits of its hash are
 * the memo's slot, so the depth takes their place, and four memos fill a cache line. */
typedef struct {
    uint64_t derivation : 64 - MEMO_BITS;
    uint64_t depth : MEMO_BITS; /* 0 until it is measured, or if it does not fit */
    uint64_t phenotype;
} Memo;

/* One thread's scratch space. */
typedef struct {
    _Alignas(CACHE_LINE) uint32_t index;
    void *workspace;
    Genome genome; /* the one being worked on */
    void *spare_words;
    Derivation derivation;
    uint32_t *open_depths; /* of the nodes that a walk of the derivation has yet to reach */
    char *text;
    int64_t text_length; /* -1 until the derivation has been printed */
    Buffer texts;        /* phenotypes that wait to be scored */
    size_t texts_used;
    Memo *memos, *memo;           /* all of them, and that of the derivation */
    uint32_t *candidates, *cases; /* for lexicase selection */
    uint64_t *candidate_bits;
    double *errors, *spans;
} Worker;

/* Texts and their scores, as they go to the evaluator. */
typedef struct {
    Text *texts;
    double *scores;
    uint8_t *outcomes;
    uint32_t count;
} Rows;

struct Search {
    Pool *pool;
    Arena arena;
    SearchConfig config;
    Limits limits;
    Tally tally;
    const Mapper *mapper;
    Evaluator *evaluator;
    Bounds bounds;
    uint32_t width;      /* of a row of scores */
    uint32_t case_count; /* the errors in a member's row that selection reads */
    Worker *workers;
    double *model; /* the mapper's, or NULL */

    Individual *everyone; /* the groups below, in one block; the children stand straight after the members */
    size_t everyone_count;
    Individual *members, *children, *trials, *front, *unfinished, *first_malformed, *best_child;
    uint32_t member_count, child_count, front_count, unfinished_count, malformed_count;

    enum Stage first_stage; /* of this generation */
    uint32_t *parents;
    uint32_t *ranking; /* the members' places, elites first */

    Table seen, cache, siblings, distinct;
    Request *requests;
    Rows batch;

    uint32_t *sample; /* from here on, for down-sampling */
    Rows checks;      /* children that are run again on all cases */
    uint32_t *checked_slots, *hard_cases;
    uint32_t checks_run; /* in this round */

    double lowest, highest; /* for proportionate selection */
    double *costs, *wheel;

    double *epsilons, *case_errors; /* for lexicase selection */
    uint64_t *case_sets;
    Kind *kinds;
    uint32_t kind_count, *kind_of, *by_kind;

    Buffer output;
};

static inline Rng stream_for(const Search *search, size_t slot, enum Purpose purpose) {
    return random_stream(search->config.seed, search->tally.rounds, (uint32_t)slot, purpose);
}

static inline bool running(Search *search) {
    return pool_state(search->pool) == RUNNING;
}

static inline void share(Search *search, size_t count, Task task) {
    pool_share(&search->pool->team, count, 1, task, search);
}

/* Stops the search unless an allocation worked. */
static inline bool allocated(Search *search, bool worked) {
    if (!worked) pool_stop(&search->pool->team, STOP_MEMORY);
    return worked;
}

static inline double *row_of(const Search *search, const Rows *rows, uint32_t row) {
    return rows->scores + (size_t)row * search->width;
}

static inline void copy_scores(const Search *search, void *copy, const void *original) {
    memcpy(copy, original, search->width * sizeof(double));
}

static inline void swap_individuals(Individual *a, Individual *b) {
    Individual held = *a;
    *a = *b;
    *b = held;
}

static inline Genome genome_of(const Individual *individual) {
    return (Genome){individual->words.bytes, individual->length};
}

static bool store_genome(Search *search, Individual *individual, Genome genome) {
    size_t bytes = (size_t)genome.length * search->mapper->word_size;
    if (!allocated(search, buffer_reserve(&individual->words, bytes))) return false;
    if (genome.words != individual->words.bytes) memcpy(individual->words.bytes, genome.words, bytes);
    individual->length = genome.length;
    return true;
}

static void copy_individual(Search *search, Individual *copy, const Individual *original) {
    store_genome(search, copy, genome_of(original));
    copy_scores(search, copy->scores, original->scores);
    copy->key = original->key;
    copy->depth = original->depth;
    copy->selection_cost = original->selection_cost;
    copy->behaviour = original->behaviour;
}

/* Sets what selection reads, given the error that the individual is judged by. */
static inline void set_selection_cost(const Search *search, Individual *individual, double error) {
    if (search->config.parsimony > 0 && error > 0 && error < INFINITY)
        error = fmin(DBL_MAX, error * exp(search->config.parsimony * individual->scores[SIZE]));
    individual->selection_cost = error;
    if (search->epsilons)
        individual->behaviour = hash_bytes(individual->scores + EXTRAS, search->case_count * sizeof(double));
}

/* The cache may hold scores that were cut short by a cutoff which no longer holds. */
static void forget_cut_scores(Search *search) {
    if (search->config.cuts_off) table_clear(&search->cache);
}
