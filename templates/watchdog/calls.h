/* What each thread is running.
 * Signal handlers get no argument of ours, so this file has static variables. No score depends on them. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include "engine/jumps.h"
#include "engine/memory.h"

enum { EXIT_ERROR = 2 };

typedef struct {
    _Alignas(CACHE_LINE) const char *_Atomic program; /* NULL between programs */
    _Atomic uint64_t programs;                        /* begun so far */
    pthread_t thread;
    sigjmp_buf *escape; /* NULL for Python */
    atomic_bool overdue;
} Call;

static _Thread_local Call *current_call;
static atomic_bool stop_signalled;
static atomic_bool quiet;

static void note(Call *call, const char *program) {
    uint64_t begun = atomic_load_explicit(&call->programs, memory_order_relaxed);
    atomic_store_explicit(&call->programs, begun + 1, memory_order_relaxed);
    atomic_store_explicit(&call->program, program, memory_order_release);
}

/* Safe in a signal handler. */
static void report(const char *what_happened, const char *program) {
    const char *parts[] = {what_happened, " on this program:\n", program, "\n"};
    for (size_t i = 0; program && i < sizeof parts / sizeof *parts; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) return;
}

/* Once only: the handlers after ours may raise the signal again. */
static void report_end(const char *what_happened) {
    if (current_call && !quiet) report(what_happened, atomic_exchange(&current_call->program, NULL));
}

static void on_exit_call(void) {
    if (!current_call || !current_call->program) return;
    report_end("error: your code called exit()");
    _exit(EXIT_ERROR); /* whatever status it gave, the run has failed */
}
