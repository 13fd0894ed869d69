/* A run's threads. They start when work first looks long enough to share, and end with the run. */
#pragma once
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>
#include "engine/memory.h"

/* Seconds. */
static const double WORTH_SHARING = 350e-6, CHUNK_TIME = 25e-6, SPIN_TIME = 500e-6, POLL_TIME = 0.05;
enum { TASK_KINDS = 16, THREAD_STACK = 8 << 20 };

typedef struct Crew Crew;

typedef struct {
    Crew *crew;
    uint32_t worker;
    pthread_t thread;
} Hand;

struct Crew {
    Team team;
    double deadline, next_poll;
    bool (*poll)(void);
    struct {
        Task task;
        double seconds; /* for one item, when last measured */
    } costs[TASK_KINDS];

    Hand *hands; /* team.size of them; the first stands for the calling thread */
    uint32_t started;
    pid_t process; /* threads do not survive a fork */
    pthread_mutex_t lock;
    pthread_cond_t wake;

    /* The job, written only while it is closed and no thread is inside. */
    Task task;
    void *context;
    size_t count, chunk;
    _Alignas(CACHE_LINE) atomic_size_t next;
    _Alignas(CACHE_LINE) atomic_uint jobs, inside;
    atomic_bool open, quit;
    atomic_int why;
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void crew_stop(Team *team, enum Stop why) {
    int running = RUNNING;
    atomic_compare_exchange_strong(&((Crew *)team)->why, &running, (int)why);
}

static enum Stop crew_state(Crew *crew) {
    return atomic_load_explicit(&crew->why, memory_order_relaxed);
}

static bool stopped_at(Crew *crew, uint32_t worker, double time) {
    if (time > crew->deadline) crew_stop(&crew->team, STOP_TIME);
    if (worker == 0 && time > crew->next_poll && crew_state(crew) == RUNNING) {
        crew->next_poll = time + POLL_TIME;
        if (crew->poll()) crew_stop(&crew->team, STOP_PYTHON);
    }
    return crew_state(crew) != RUNNING;
}

static bool crew_stopped(Team *team, uint32_t worker) {
    return stopped_at((Crew *)team, worker, now());
}

/* Returns the number of items that this thread did. */
static size_t drain(Crew *crew, uint32_t worker) {
    size_t begin, done = 0;
    while (!crew_stopped(&crew->team, worker) && (begin = atomic_fetch_add(&crew->next, crew->chunk)) < crew->count) {
        size_t end = begin + crew->chunk < crew->count ? begin + crew->chunk : crew->count;
        crew->task(crew->context, worker, begin, end);
        done += end - begin;
    }
    return done;
}

static void *serve(void *argument) {
    Hand *hand = argument;
    Crew *crew = hand->crew;
    for (unsigned served = 0;;) {
        for (double until = now() + SPIN_TIME; crew->jobs == served && now() < until;)
            sched_yield();
        if (crew->jobs == served) {
            pthread_mutex_lock(&crew->lock);
            while (crew->jobs == served)
                pthread_cond_wait(&crew->wake, &crew->lock);
            pthread_mutex_unlock(&crew->lock);
        }
        served = crew->jobs;
        if (crew->quit) return NULL;
        crew->inside++;
        if (crew->open) drain(crew, hand->worker);
        crew->inside--;
    }
}

static void announce(Crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->jobs++;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
}

/* A thread that cannot be started only leaves more work for the others. */
static void start_threads(Crew *crew) {
    if (crew->process == getpid()) return;
    crew->process = getpid();
    crew->inside = 0;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->wake, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    for (crew->started = 1; crew->started < crew->team.size; crew->started++) {
        Hand *hand = &crew->hands[crew->started];
        *hand = (Hand){.crew = crew, .worker = crew->started};
        if (pthread_create(&hand->thread, &attributes, serve, hand)) break;
    }
    pthread_attr_destroy(&attributes);
}

static double *cost_of(Crew *crew, Task task) {
    int kind = 0;
    while (kind < TASK_KINDS - 1 && crew->costs[kind].task && crew->costs[kind].task != task)
        kind++;
    crew->costs[kind].task = task;
    return &crew->costs[kind].seconds;
}

static void share_now(Crew *crew, size_t begin, size_t count, size_t chunk, Task task, void *context, double *cost) {
    start_threads(crew);
    crew->task = task, crew->context = context, crew->count = count, crew->chunk = chunk, crew->next = begin;
    crew->open = true;
    announce(crew);
    double start = now();
    size_t done = drain(crew, 0);
    if (done) *cost = (now() - start) / (double)done;
    crew->open = false;
    while (crew->inside) {
        crew_stopped(&crew->team, 0);
        sched_yield();
    }
}

/* Works alone, timing itself, unless or until the rest looks long enough to be worth waking the others. */
static void crew_share(Team *team, size_t count, size_t grain, Task task, void *context) {
    Crew *crew = (Crew *)team;
    if (count <= grain) {
        if (count && crew_state(crew) == RUNNING) task(context, 0, 0, count);
        return;
    }
    double *cost = cost_of(crew, task), start = now();
    for (size_t begin = 0; begin < count && !stopped_at(crew, 0, start);) {
        size_t left = count - begin;
        size_t chunk = grain * (*cost > 0 ? 1 + (size_t)(CHUNK_TIME / (*cost * (double)grain)) : 1);
        bool long_enough = *cost > 0 ? *cost * (double)left > WORTH_SHARING : left <= 4 * grain * team->size;
        if (team->size > 1 && left > grain && long_enough) {
            share_now(crew, begin, count, chunk, task, context, cost);
            return;
        }
        if (chunk > left) chunk = left;
        task(context, 0, begin, begin + chunk);
        double end = now();
        *cost = fmax((end - start) / (double)chunk, 1e-10);
        start = end;
        begin += chunk;
    }
}

static void crew_open(Crew *crew, Arena *arena, uint32_t size, bool (*poll)(void)) {
    crew->team = (Team){size, crew_share, crew_stopped, crew_stop};
    crew->deadline = INFINITY;
    crew->next_poll = now() + POLL_TIME;
    crew->poll = poll;
    ARENA_ARRAY(arena, crew->hands, size);
}

static void crew_close(Crew *crew) {
    if (crew->process != getpid()) return;
    crew->quit = true;
    announce(crew);
    for (uint32_t worker = 1; worker < crew->started; worker++)
        pthread_join(crew->hands[worker].thread, NULL);
    pthread_mutex_destroy(&crew->lock);
    pthread_cond_destroy(&crew->wake);
}
