/* Names the program on which a user's code crashes, and breaks off one that outlasts the run.
 * Each thread notes a program before it gives it to its inner evaluator. A thread looks at those notes. */
#include <time.h>
#include "watchdog/api.h"
#ifdef _WIN32
#include "watchdog/windows.h"
#else
#include "watchdog/posix.h"
#endif

enum { LOOK_MILLISECONDS = 100, NANOSECONDS = 1000000000 };
/* Looks at one call, after the run has been stopped. */
enum { LOOKS_TO_BREAK_OFF = 10, LOOKS_TO_EXIT = 40 };
enum { EXIT_INTERRUPTED = 128 + SIGINT };

typedef struct {
    uint64_t programs;
    int looks;
} Sighting;

typedef struct {
    Evaluator base;
    Arena arena;
    Evaluator *const *inner;
    WatchSettings settings;
    Call *calls; /* one for each thread */
    Sighting *sightings;

    pthread_mutex_t lock; /* over `team` and `closing` */
    pthread_cond_t wake;
    pthread_t thread;
    pid_t process; /* in which the thread runs, or 0 */
    bool closing;

    Team *team; /* the engine's, during a batch */
    Batch *batch;
} Watch;

/* One thread of the engine's team, as a team of its own. */
typedef struct {
    Team team;
    Team *whole;
    uint32_t worker;
} TeamOfOne;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t crash_handlers_once = PTHREAD_ONCE_INIT;
static int batches_running;

/* ---- The threads that score ---- */

static Call *begin_call(Watch *watch, uint32_t worker, sigjmp_buf *escape) {
    Call *call = &watch->calls[worker];
    give_handlers_a_stack();
    call->thread = pthread_self();
    call->escape = escape;
    current_call = call;
    return call;
}

static void end_call(Call *call, Call *outer) {
    call->program = NULL;
    call->overdue = false;
    current_call = outer;
}

static void share_with_no_one(Team *team, size_t count, size_t grain, Task task, void *context) {
    (void)team;
    (void)grain;
    task(context, 0, 0, count);
}

static bool whole_team_stopped(Team *team, uint32_t worker) {
    TeamOfOne *one = (TeamOfOne *)team;
    (void)worker;
    return one->whole->stopped(one->whole, one->worker);
}

static void stop_whole_team(Team *team, enum Stop why) {
    Team *whole = ((TeamOfOne *)team)->whole;
    whole->stop(whole, why);
}

static void score_each(Watch *watch, Call *call, uint32_t worker, size_t begin, size_t end) {
    Evaluator *inner = watch->inner[worker];
    TeamOfOne one = {{.size = 1, .share = share_with_no_one, .stopped = whole_team_stopped, .stop = stop_whole_team},
                     watch->team,
                     worker};
    for (size_t at = begin; at < end; at++) {
        Batch single = *watch->batch;
        single.count = 1;
        single.texts += at;
        single.scores += at * (EXTRAS + inner->extras);
        single.outcomes += at;
        note(call, single.texts->bytes);
        inner->score(inner, &single, &one.team);
    }
}

static void score_range(void *context, uint32_t worker, size_t begin, size_t end) {
    Watch *watch = context;
    Call *outer = current_call;
    sigjmp_buf escape;
    if (sigsetjmp(escape, 0) == 0) {
        score_each(watch, begin_call(watch, worker, &escape), worker, begin, end);
        end_call(&watch->calls[worker], outer);
        return;
    }
    end_call(&watch->calls[worker], outer);
    watch->team->stop(watch->team, stop_signalled ? STOP_PYTHON : STOP_TIME);
}

/* ---- The thread that watches ---- */

static void look_at(Watch *watch, Call *call, Sighting *seen) {
    const char *program = call->program;
    if (!program || call->programs != seen->programs) {
        *seen = (Sighting){call->programs, 0};
        return;
    }
    seen->looks++;
    if (seen->looks == LOOKS_TO_BREAK_OFF) report("The run has stopped, and your code was still working", program);
    if (seen->looks >= LOOKS_TO_BREAK_OFF) break_off(call);
    if (seen->looks >= LOOKS_TO_EXIT && stop_signalled && watch->settings.may_exit) _exit(EXIT_INTERRUPTED);
}

static void *keep_watch(void *argument) {
    Watch *watch = argument;
    pthread_mutex_lock(&watch->lock);
    while (!watch->closing) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += LOOK_MILLISECONDS * (NANOSECONDS / 1000);
        until.tv_sec += until.tv_nsec / NANOSECONDS;
        until.tv_nsec %= NANOSECONDS;
        pthread_cond_timedwait(&watch->wake, &watch->lock, &until);
        /* Asked as any worker but the first, `stopped` does not call Python. */
        if (!watch->team || !(stop_signalled || watch->team->stopped(watch->team, 1))) continue;
        for (uint32_t worker = 0; worker < watch->settings.threads; worker++)
            look_at(watch, &watch->calls[worker], &watch->sightings[worker]);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

/* ---- The evaluator ---- */

/* Python sets handlers between batches, so ours stand in front of them only during one. */
static void count_batch(int change) {
    pthread_mutex_lock(&handlers_lock);
    if (batches_running == 0) {
        stop_signalled = false;
        install_stop_handlers();
    }
    batches_running += change;
    if (batches_running == 0) uninstall_stop_handlers();
    pthread_mutex_unlock(&handlers_lock);
}

static void set_team(Watch *watch, Team *team) {
    pthread_mutex_lock(&watch->lock);
    watch->team = team;
    pthread_mutex_unlock(&watch->lock);
}

static void watched_score(Evaluator *base, Batch *batch, Team *team) {
    Watch *watch = (Watch *)base;
    if (watch->settings.takes_turns) pthread_mutex_lock(&turn);
    count_batch(1);
    watch->batch = batch;
    set_team(watch, team);
    if (watch->settings.in_python) {
        Call *outer = current_call;
        Call *call = begin_call(watch, 0, NULL);
        watch->inner[0]->score(watch->inner[0], batch, team);
        end_call(call, outer);
    } else if (watch->settings.threads < team->size) {
        for (size_t at = 0; at < batch->count && !team->stopped(team, 0); at++)
            score_range(watch, 0, at, at + 1);
    } else {
        team->share(team, batch->count, 1, score_range, watch);
    }
    set_team(watch, NULL);
    count_batch(-1);
    if (watch->settings.takes_turns) pthread_mutex_unlock(&turn);
}

static void watched_close(Evaluator *base) {
    Watch *watch = (Watch *)base;
    if (watch->process == getpid()) {
        pthread_mutex_lock(&watch->lock);
        watch->closing = true;
        pthread_mutex_unlock(&watch->lock);
        pthread_cond_signal(&watch->wake);
        pthread_join(watch->thread, NULL);
    }
    arena_free(watch->arena);
}

Evaluator *watch_open(Evaluator *const *inner, const WatchSettings *settings) {
    Arena arena = {0};
    Watch *watch = arena_take(&arena, 1, sizeof *watch);
    if (!watch) return NULL;
    *watch = (Watch){.base = *inner[0], .arena = arena, .inner = inner, .settings = *settings};
    watch->base.score = watched_score;
    watch->base.close = watched_close;
    ARENA_ARRAY(&watch->arena, watch->calls, settings->threads);
    ARENA_ARRAY(&watch->arena, watch->sightings, settings->threads);
    if (watch->arena.failed) {
        watched_close(&watch->base);
        return NULL;
    }
    pthread_once(&crash_handlers_once, install_crash_handlers);
    pthread_mutex_init(&watch->lock, NULL);
    pthread_cond_init(&watch->wake, NULL);
    if (pthread_create(&watch->thread, NULL, keep_watch, watch) == 0) watch->process = getpid();
    return &watch->base;
}

void watch_note(const char *program) {
    static _Thread_local Call outside_a_batch;
    if (!current_call) {
        pthread_once(&crash_handlers_once, install_crash_handlers);
        give_handlers_a_stack();
        current_call = &outside_a_batch;
    }
    note(current_call, program);
}

void watch_quietly(void) {
    quiet = true;
}
