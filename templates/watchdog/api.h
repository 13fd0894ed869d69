/* An evaluator that watches others, whose work is done by a user's code. cffi reads this file too. */
#pragma once
#include "engine/abi.h"

typedef struct {
    uint32_t threads; /* the number of inner evaluators: each is for one thread */
    bool takes_turns; /* the user's code has global state: one batch at a time in the process */
    bool in_python;   /* it cannot be jumped out of: Python's handler of SIGURG raises an exception instead */
    bool may_exit;    /* the process ends if, after Ctrl-C or SIGTERM, the code cannot be broken off */
} WatchSettings;

/* The caller closes the inner evaluators, after this one. NULL when out of memory. */
Evaluator *watch_open(Evaluator *const *inner, const WatchSettings *settings);

/* Python says what this thread is about to run. The text must last until the next note, which may be NULL. */
void watch_note(const char *program);

/* For a worker whose crashes are only counted. */
void watch_quietly(void);
