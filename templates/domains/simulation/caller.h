/* How a simulator calls the program that is being scored. Code that numba compiles reads the fields by their places.
 * A user's C file includes this too, so all names have a prefix and plain types. cffi reads this file. */
#pragma once

enum { SGEC_CANDIDATES = 64 };

/* Once a program has failed in a case, all its outputs are 0 until the case ends. Leaving the simulator at once would
 * lose the memory that it holds. */
typedef struct sgec_Caller {
    /* Really `double (sgec_Caller *, double, ...)`, with each input. It returns the first output. */
    void (*sgec_call)(void);
    /* Calls the program on each of the first `count` candidates. */
    void (*sgec_call_on_candidates)(struct sgec_Caller *caller, long long count);
    double *sgec_outputs;    /* of `sgec_call`, if there are several */
    double *sgec_candidates; /* a row of SGEC_CANDIDATES for each input, and then for each output */
    _Bool sgec_failed;
} sgec_Caller;

/* Runs one case. Returns 0 if the simulator raised an exception. */
typedef int (*sgec_Simulator)(sgec_Caller *caller, long long case_number, double *error);
