/* What each thread is running, and the signal handlers that use it.
 * Handlers get no argument of ours, so this file has static variables. No score depends on them. */
#pragma once
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include "engine/memory.h"

enum { BREAK_OFF = SIGURG }; /* which does nothing by default, so a late one is harmless */
enum { HANDLER_STACK = 64 << 10 };

typedef struct {
    _Alignas(CACHE_LINE) const char *_Atomic program; /* NULL between programs */
    _Atomic uint64_t programs;                        /* begun so far */
    pthread_t thread;
    sigjmp_buf *escape; /* NULL for Python */
    atomic_bool overdue;
} Call;

static _Thread_local Call *current_call;
static struct sigaction handlers_before[NSIG];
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

static void pass_on(int number, siginfo_t *details, void *context) {
    const struct sigaction *before = &handlers_before[number];
    if (before->sa_handler == SIG_DFL) {
        if (number == BREAK_OFF) return;
        signal(number, SIG_DFL);
        raise(number);
    } else if (before->sa_handler == SIG_IGN) {
        return;
    } else if (before->sa_flags & SA_SIGINFO) {
        before->sa_sigaction(number, details, context);
    } else {
        before->sa_handler(number);
    }
}

static void on_crash(int number, siginfo_t *details, void *context) {
    report_end("error: your code crashed");
    pass_on(number, details, context);
}

static void on_exit_call(void) {
    report_end("error: your code called exit()");
}

static void on_stop(int number, siginfo_t *details, void *context) {
    if (handlers_before[number].sa_handler == SIG_DFL) report_end("The process was stopped while your code worked");
    if (handlers_before[number].sa_handler != SIG_IGN) stop_signalled = true;
    pass_on(number, details, context);
}

static void on_break_off(int number, siginfo_t *details, void *context) {
    Call *call = current_call;
    if (call && call->overdue && call->escape) siglongjmp(*call->escape, 1);
    pass_on(number, details, context);
}

typedef void (*Handler)(int, siginfo_t *, void *);

static void install(int number, Handler handler, int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | flags};
    sigaction(number, &action, &handlers_before[number]);
}

/* Puts the earlier handler back, unless the user's code has set one of its own. */
static void uninstall(int number, Handler handler) {
    struct sigaction found;
    sigaction(number, &handlers_before[number], &found);
    if (found.sa_sigaction != handler) sigaction(number, &found, NULL);
}

/* A process that the user's code forks may end as it likes. */
static void forget_call(void) {
    current_call = NULL;
}

static void install_crash_handlers(void) {
    static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < sizeof CRASHES / sizeof *CRASHES; i++)
        install(CRASHES[i], on_crash, 0);
    atexit(on_exit_call);
    pthread_atfork(NULL, NULL, forget_call);
}

/* Endless recursion leaves no room for a handler on the thread's own stack. */
static void give_handlers_a_stack(void) {
    static _Thread_local bool given;
    static _Thread_local char room[HANDLER_STACK];
    stack_t existing;
    if (given) return;
    given = true;
    if (sigaltstack(NULL, &existing) == 0 && (existing.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}
