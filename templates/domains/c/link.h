/* Between the evaluator and the unit that holds the user's file. That file's macros must not reach these names,
 * and no header may come before its own, so all have a prefix and plain types. cffi reads this file too. */
#pragma once

enum { SGEC_MOST_NUMBERS = 4 };

/* A node of a program's flow graph. */
typedef struct sgec_Node {
    const struct sgec_Node *sgec_next[2]; /* after a test that says no, and yes; after any other node, the first */
    unsigned sgec_label; /* twice the number of its instruction, and one more for a test; 0 ends a pass */
    const double *sgec_numbers[SGEC_MOST_NUMBERS];
    double *sgec_value;
} sgec_Node;

/* One program to score. */
typedef struct sgec_Job {
    char *sgec_text; /* a copy that the user may change; or */
    unsigned long sgec_length;
    const sgec_Node *sgec_program;
    unsigned long long sgec_steps, sgec_passes;
    void *sgec_state;
    double *sgec_values; /* room for the cases or objectives */
    _Bool (*sgec_stopped)(struct sgec_Job *job);
} sgec_Job;

/* The file's own settings; one that it does not define is NaN. */
typedef struct {
    double sgec_STEP_LIMIT, sgec_PASS_LIMIT, sgec_CASE_COUNT, sgec_OBJECTIVE_COUNT;
    unsigned long sgec_state_size;
} sgec_Settings;

sgec_Settings sgec_settings(void);
double sgec_score(sgec_Job *job);
