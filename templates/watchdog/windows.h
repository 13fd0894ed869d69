/* The watchdog's handlers on Windows, where one thread cannot make another leave a call. */
#pragma once
#include <signal.h>
#define WIN32_LEAN_AND_MEAN
#define SIZE WINDOWS_SIZE /* abi.h has its own */
#include <windows.h>
#undef SIZE
#include "watchdog/calls.h"

static LPTOP_LEVEL_EXCEPTION_FILTER filter_before;

static LONG WINAPI on_crash(EXCEPTION_POINTERS *details) {
    report_end("error: your code crashed");
    return filter_before ? filter_before(details) : EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int number) {
    (void)number;
    report_end("error: your code crashed");
}

/* False lets Python's handler see the event too. */
static BOOL WINAPI on_stop(DWORD event) {
    (void)event;
    stop_signalled = true;
    return FALSE;
}

static void install_crash_handlers(void) {
    filter_before = SetUnhandledExceptionFilter(on_crash);
    signal(SIGABRT, on_abort);
    atexit(on_exit_call);
}

static void give_handlers_a_stack(void) {
}

static void install_stop_handlers(void) {
    SetConsoleCtrlHandler(on_stop, TRUE);
}

static void uninstall_stop_handlers(void) {
    SetConsoleCtrlHandler(on_stop, FALSE);
}

/* C can be ended only with the process. A Python function is left to return. */
static void break_off(Call *call) {
    if (call->escape) _exit(EXIT_ERROR);
}
