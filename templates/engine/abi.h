/* The seams between the three native parts of a run: the engine, a mapper and an evaluator.
 * Each part is built on its own. cffi reads this file too, so it holds declarations only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Threads, lent by the engine ---- */

/* Does items [begin, end). `worker` is below the team's size, and no two threads share one. */
typedef void (*Task)(void *context, uint32_t worker, size_t begin, size_t end);

enum Stop { RUNNING, STOP_TIME, STOP_PYTHON, STOP_EVALUATIONS, STOP_MEMORY };

typedef struct Team Team;
struct Team {
    uint32_t size;
    /* Shares `count` items, in multiples of `grain`, among as many threads as pay. Does not nest.
     * Items are left undone only when the run has been stopped. */
    void (*share)(Team *team, size_t count, size_t grain, Task task, void *context);
    /* Whether to give up now. `share` asks between tasks; a task that can last 0.1 s asks too. */
    bool (*stopped)(Team *team, uint32_t worker);
    void (*stop)(Team *team, enum Stop why);
};

/* ---- Evaluators: from text to scores ---- */

enum { TEXT_PADDING = 32 };

/* UTF-8, followed by a zero byte and at least TEXT_PADDING readable bytes. */
typedef struct {
    const char *bytes;
    size_t length;
} Text;

enum Outcome { UNSCORED, SCORED, MALFORMED, TIMED_OUT, CRASHED, OUTCOMES };

/* A row of scores: the fitness (minimised; NaN counts as infinity), the program's size, then the
 * evaluator's extras, which are the errors per case or the objectives. */
enum { FITNESS, SIZE, EXTRAS };

typedef struct {
    size_t count;
    const Text *texts;
    double *scores;    /* one row for each text, filled with infinity beforehand */
    uint8_t *outcomes; /* UNSCORED beforehand; set each when its row is complete */
    double cutoff;     /* a program worse than this will be discarded, so it may be scored infinity */
    /* The cases to run, ascending, or NULL for all. Each error keeps its usual place in the row, and the fitness is
     * that of these cases alone. Only an evaluator that says that it `samples` is given any. */
    const uint32_t *cases;
    uint32_t case_count;
} Batch;

/* A domain's state starts with this. A row depends on the text alone: never on the rest of the
 * batch, on earlier batches or on the threads. */
typedef struct Evaluator Evaluator;
struct Evaluator {
    void (*score)(Evaluator *self, Batch *batch, Team *team);
    void (*close)(Evaluator *self);
    uint32_t extras;
};

/* ---- Mappers: from genotypes to text ---- */

typedef struct {
    uint64_t state;
} Rng;

/* Unsigned words of the mapper's word size. One that a mapper may write has room for Bounds.words. */
typedef struct {
    void *words;
    uint32_t length;
} Genome;

/* Production numbers of the user's grammar, leftmost first, with room for Bounds.steps. */
typedef struct {
    uint32_t *steps;
    uint32_t length;
} Derivation;

typedef struct {
    uint32_t words;
    uint32_t steps;
    uint32_t model;    /* doubles that a population learns and shares; 0 for none */
    bool fitter_first; /* `cross` wants the fitter parent as the mother */
    bool
        redraw_repeats; /* a repeat in a new population is created anew: a mutation could undo what `create` promises */
} Bounds;

enum Mutation {
    MUTATE_AT_RATE, /* as the settings say, which may change nothing */
    MUTATE_SURELY,  /* one change, to a genome that the workspace has just mapped and found to be a repeat */
    MUTATE_STEP     /* one change, as a move of local search */
};

enum { PHENOTYPE_LIMIT = 4194304 };

/* Each thread opens a workspace of its own. No result depends on what a workspace did before. */
typedef struct {
    uint32_t word_size;
    bool fixed_length;                                       /* every genome has Bounds.words words */
    void *(*open)(const double *parameters, Bounds *bounds); /* NULL when out of memory */
    void (*close)(void *workspace);
    void (*create)(void *workspace, Rng *rng, uint32_t slot, Genome *genome);
    void (*cross)(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child);
    void (*mutate)(void *workspace, Rng *rng, Genome *genome, enum Mutation how);
    /* False for an invalid individual. May complete the genome, after which it maps the same way again. */
    bool (*map)(void *workspace, Rng *rng, Genome *genome, Derivation *derivation);
    /* Whether words from outside, no more than Bounds.words of them, are safe for the functions above. */
    bool (*check)(void *workspace, const Genome *genome);
    /* The reverse of `map`, for a complete derivation of any length. False when it does not fit. */
    bool (*encode)(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome);
    /* Writes into PHENOTYPE_LIMIT + 2 * TEXT_PADDING bytes. Returns the length, or -1 past the limit. */
    int64_t (*print)(void *workspace, const Derivation *derivation, char *text);
    /* The rest is NULL without a model. `attach` gives a workspace its population's, which only `learn` writes. All
     * zeros means that nothing has been learnt. */
    void (*attach)(void *workspace, double *model);
    /* Called on one thread after each generation, the first population included. */
    void (*learn)(void *workspace, const Genome *best_so_far, const Genome *best_of_generation);
} Mapper;
