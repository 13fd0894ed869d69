/* What Python calls in the evaluator of simulations. cffi reads this file too. */
#pragma once
#include "domains/programs/definition.h"
#include "domains/simulation/caller.h"
#include "engine/abi.h"

/* Is told of an exception in the simulator, before the run is stopped. */
typedef void (*Reporter)(const char *text, uint32_t case_number);

typedef struct {
    const Definition *definition;
    sgec_Simulator simulate;
    uint32_t first_case, case_count;
    bool keeps_cases; /* as extras */
    double sign;      /* -1 if the simulator's value is maximised */
    /* A program whose mean error on its first `trial_cases` is at least `hopeless` gets that mean on the rest. */
    uint32_t trial_cases;
    double hopeless;
    Reporter report;
} SimulationSetup;

/* For one thread. NULL when out of memory. */
Evaluator *simulation_open(const SimulationSetup *setup);

/* A simulator in Python compiles a program in the evaluator, and calls it through this. */
sgec_Caller *simulation_caller(Evaluator *evaluator);
/* Returns the program's size, or 0 if it is malformed. */
uint32_t simulation_compile(Evaluator *evaluator, const char *text, size_t length);
/* After a malformed one: the word that the machine lacks, if that is the cause. */
Text simulation_refused_word(Evaluator *evaluator);
void simulation_begin_case(sgec_Caller *caller);
/* Returns a bit for each output that is an integer, or -1 if the program fails. */
int64_t simulation_call(sgec_Caller *caller, const double *inputs);
