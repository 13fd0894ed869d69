/* The watchdog's signal handlers on Linux and macOS. */
#pragma once
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include "watchdog/calls.h"

enum { BREAK_OFF = SIGURG }; /* which does nothing by default, so a late one is harmless */
enum { HANDLER_STACK = 64 << 10 };
enum { MILLISECOND = 1000000, MOST_MILLISECONDS_TO_JUMP = 100 };

static struct sigaction handlers_before[NSIG];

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

static void install_stop_handlers(void) {
    install(SIGINT, on_stop, 0);
    install(SIGTERM, on_stop, 0);
    install(BREAK_OFF, on_break_off, SA_NODEFER);
}

static void uninstall_stop_handlers(void) {
    uninstall(SIGINT, on_stop);
    uninstall(SIGTERM, on_stop);
    uninstall(BREAK_OFF, on_break_off);
}

/* Code that prints in its endless loop must not be left holding a stream's lock. */
static void break_off(Call *call) {
    bool jumps = call->escape != NULL;
    if (jumps) {
        flockfile(stdout);
        flockfile(stderr);
    }
    call->overdue = true;
    pthread_kill(call->thread, BREAK_OFF);
    if (!jumps) return;
    for (int waited = 0; call->overdue && waited < MOST_MILLISECONDS_TO_JUMP; waited++)
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    funlockfile(stderr);
    funlockfile(stdout);
}
