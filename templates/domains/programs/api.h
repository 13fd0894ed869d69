/* What Python gives the evaluator of programs, and may ask of it. cffi reads this file too. */
#pragma once
#include "domains/programs/definition.h"
#include "engine/abi.h"

/* Each text here has a Text's padding. */
typedef struct {
    const int64_t *cases; /* an encoded tuple of tuples: the right outputs, and then the inputs */
    uint32_t output_count;
    /* The definition of a function that gives a case's error, or a tuple of several. Its arguments are the program's
     * result, and then as many of the case's values as it has parameters for. */
    const char *judge;
    uint32_t judge_argument_count, errors_per_case;
    const double *tolerances;   /* for each of those errors, the most that counts as none */
    double failure;             /* the error where a program fails, which is also the largest */
    const char *before, *after; /* statements to put round each program */
    bool numbers_loops;         /* see loop_names.h */
} Suite;

void *open_programs(const Definition *definition, const Suite *suite, uint32_t threads, bool with_cases);

/* The text as it is run, which lasts until the next call. */
Text complete_text(void *evaluator, Text text);

/* Compiles a text. If it is MALFORMED for want of a word, `refused` is that word. */
enum Outcome check_text(void *evaluator, Text text, Text *refused);

/* Runs the text that was just checked. For each case, writes its Ending and then any result, encoded. */
bool run_cases(void *evaluator, int64_t *words, size_t room);

/* Takes an encoded tuple of results, with None for a failure, and writes their errors. */
bool judge_results(void *evaluator, const int64_t *results, double *errors);
