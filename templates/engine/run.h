/* The state of a run. */
#pragma once
#include <float.h>
#include "engine/api.h"
#include "engine/hash.h"
#include "engine/table.h"
#include "engine/team.h"

enum { FRONT_LIMIT = 128, MEMO_SLOTS = 4096 };

/* What a random stream is for. */
enum Purpose { BREEDING, RETRYING, SEEDING, MAPPING, LOCAL_SEARCH };

/* Individuals move by swapping whole, so that each keeps a buffer and a row of its own. */
typedef struct {
    double merit; /* what selection minimises: the fitness, or a multi-objective rank */
    double *scores;
    uint64_t key;       /* a hash of the phenotype; 0 for an invalid individual */
    uint64_t behaviour; /* a hash of the errors per case, under lexicase selection */
    Buffer words;
    uint32_t length;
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

typedef struct {
    _Alignas(CACHE_LINE) uint32_t index;
    void *workspace;
    Genome genome; /* the one being worked on */
    void *spare_words;
    Derivation derivation;
    char *text;
    int64_t text_length; /* -1 until the derivation has been printed */
    Buffer texts;        /* phenotypes that wait to be scored */
    size_t texts_used;
    struct {
        uint64_t derivation, phenotype;
    } *memo;                      /* spares printing a recent derivation again */
    uint32_t *candidates, *cases; /* for lexicase selection */
    uint64_t *pool;
    double *errors, *spans;
} Worker;

struct Run {
    Crew crew;
    Arena arena;
    Plan plan;
    Tally tally;
    const Mapper *mapper;
    Evaluator *evaluator;
    Bounds bounds;
    uint32_t width; /* of a row of scores */
    Worker *workers;
    uint64_t most_evaluations;
    double started; /* on the clock, as if the run had never paused */

    Individual *everyone; /* the members, the children, the trials, the parked, the front and the unfinished best */
    size_t headcount;
    Individual *members, *children, *trials, *front, *unfinished;
    Individual *parked; /* the members, while `on_detour` */
    uint32_t member_count, seeded, front_count, unfinished_count;
    bool on_detour;

    Table seen, cache, siblings;
    Request *requests;
    Text *texts;
    double *batch_scores;
    uint8_t *outcomes;

    double lowest, highest; /* for proportionate selection */
    double *merits, *wheel;
    double *epsilons, *case_errors; /* from here on, for lexicase selection */
    uint64_t *case_sets;
    Kind *kinds;
    uint32_t kind_count, *kind_of, *by_kind;

    Buffer history, output;
};

static inline Rng stream_for(const Run *run, size_t slot, enum Purpose purpose) {
    return random_stream(run->plan.seed, run->tally.rounds, (uint32_t)slot, purpose);
}

static inline bool running(Run *run) {
    return crew_state(&run->crew) == RUNNING;
}

/* Stops the run unless an allocation worked. */
static inline bool allocated(Run *run, bool worked) {
    if (!worked) crew_stop(&run->crew.team, STOP_MEMORY);
    return worked;
}

static inline void swap_individuals(Individual *a, Individual *b) {
    Individual held = *a;
    *a = *b;
    *b = held;
}

static inline Genome genome_of(const Individual *individual) {
    return (Genome){individual->words.bytes, individual->length};
}

static bool store_genome(Run *run, Individual *individual, Genome genome) {
    size_t bytes = (size_t)genome.length * run->mapper->word_size;
    if (!allocated(run, buffer_reserve(&individual->words, bytes))) return false;
    if (genome.words != individual->words.bytes) memcpy(individual->words.bytes, genome.words, bytes);
    individual->length = genome.length;
    return true;
}

static void copy_individual(Run *run, Individual *copy, const Individual *original) {
    store_genome(run, copy, genome_of(original));
    memcpy(copy->scores, original->scores, run->width * sizeof(double));
    copy->key = original->key, copy->merit = original->merit, copy->behaviour = original->behaviour;
}

/* Sets what follows from the scores. */
static inline void note_scores(const Run *run, Individual *individual) {
    individual->merit = individual->scores[FITNESS];
    if (run->plan.parsimony > 0 && individual->merit > 0 && individual->merit < INFINITY)
        individual->merit = fmin(DBL_MAX, individual->merit * exp(run->plan.parsimony * individual->scores[SIZE]));
    if (run->epsilons)
        individual->behaviour = hash_bytes(individual->scores + EXTRAS, (run->width - EXTRAS) * sizeof(double));
}

/* The value that has `rank` before it in order, by quickselect. It overwrites the values, of which none is NaN. */
static double value_at_rank(double *values, size_t count, size_t rank) {
    for (Rng rng = {count};;) {
        double pivot = values[random_below(&rng, (uint32_t)count)];
        size_t below = 0, above = 0, kept = 0;
        for (size_t at = 0; at < count; at++)
            below += values[at]<pivot, above += values[at]> pivot;
        if (rank >= below && rank < count - above) return pivot;
        if (rank < below)
            for (size_t at = 0; at < count; at++)
                kept += (values[kept] = values[at]) < pivot;
        else
            for (size_t at = 0; at < count; at++)
                kept += (values[kept] = values[at]) > pivot;
        rank -= rank < below ? 0 : count - above;
        count = kept;
    }
}
