/* A run's threads. They start when work first looks long enough to share, and end with the run. */
#pragma once
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>
#include "engine/api.h"
#include "engine/clock.h"
#include "engine/memory.h"

/* Seconds. */
static const double WORTH_SHARING = 350e-6; /* less work than this does not pay for waking the others */
static const double CHUNK_TIME = 25e-6;     /* of the work that a thread takes at once */
static const double SPIN_TIME = 500e-6;     /* for which an idle thread stays awake */
static const double POLL_TIME = 0.05;       /* between Python's chances to handle signals */
static const double LEAST_ITEM_TIME = 1e-10;
/* Before a task has been timed, so few grains for each thread suggest that each is long. */
enum { FEW_GRAINS = 4 };
enum { TASK_KINDS = 16, THREAD_STACK = 8 << 20 };

typedef struct {
    Pool *pool;
    uint32_t worker;
    pthread_t handle;
} PoolThread;

struct Pool {
    Team team;
    Arena arena;
    double deadline, next_poll;
    bool (*poll)(void);
    struct {
        Task task;
        double seconds; /* for one item, when last measured */
    } costs[TASK_KINDS];

    PoolThread *threads; /* team.size of them; the first stands for the calling thread */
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

static void pool_stop(Team *team, enum Stop why) {
    int running = RUNNING;
    atomic_compare_exchange_strong(&((Pool *)team)->why, &running, (int)why);
}

static enum Stop pool_state(Pool *pool) {
    return atomic_load_explicit(&pool->why, memory_order_relaxed);
}

static bool stopped_at(Pool *pool, uint32_t worker, double time) {
    if (time > pool->deadline) pool_stop(&pool->team, STOP_TIME);
    if (worker == 0 && time > pool->next_poll && pool_state(pool) == RUNNING) {
        pool->next_poll = time + POLL_TIME;
        if (pool->poll()) pool_stop(&pool->team, STOP_PYTHON);
    }
    return pool_state(pool) != RUNNING;
}

static bool pool_stopped(Team *team, uint32_t worker) {
    return stopped_at((Pool *)team, worker, now());
}

/* Returns the number of items that this thread did. */
static size_t do_chunks(Pool *pool, uint32_t worker) {
    size_t begin, done = 0;
    while (!pool_stopped(&pool->team, worker) && (begin = atomic_fetch_add(&pool->next, pool->chunk)) < pool->count) {
        size_t end = begin + pool->chunk < pool->count ? begin + pool->chunk : pool->count;
        pool->task(pool->context, worker, begin, end);
        done += end - begin;
    }
    return done;
}

static void *wait_for_jobs(void *argument) {
    PoolThread *self = argument;
    Pool *pool = self->pool;
    for (unsigned served = 0;;) {
        for (double until = now() + SPIN_TIME; pool->jobs == served && now() < until;)
            sched_yield();
        if (pool->jobs == served) {
            pthread_mutex_lock(&pool->lock);
            while (pool->jobs == served)
                pthread_cond_wait(&pool->wake, &pool->lock);
            pthread_mutex_unlock(&pool->lock);
        }
        served = pool->jobs;
        if (pool->quit) return NULL;
        pool->inside++;
        if (pool->open) do_chunks(pool, self->worker);
        pool->inside--;
    }
}

static void wake_threads(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->jobs++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
}

/* A thread that cannot be started only leaves more work for the others. */
static void start_threads(Pool *pool) {
    if (pool->process == getpid()) return;
    pool->process = getpid();
    pool->inside = 0;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    for (pool->started = 1; pool->started < pool->team.size; pool->started++) {
        PoolThread *thread = &pool->threads[pool->started];
        *thread = (PoolThread){.pool = pool, .worker = pool->started};
        if (pthread_create(&thread->handle, &attributes, wait_for_jobs, thread)) break;
    }
    pthread_attr_destroy(&attributes);
}

static double *cost_of(Pool *pool, Task task) {
    int kind = 0;
    while (kind < TASK_KINDS - 1 && pool->costs[kind].task && pool->costs[kind].task != task)
        kind++;
    pool->costs[kind].task = task;
    return &pool->costs[kind].seconds;
}

static void share_now(Pool *pool, size_t begin, size_t count, size_t chunk, Task task, void *context, double *cost) {
    start_threads(pool);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->chunk = chunk;
    pool->next = begin;
    pool->open = true;
    wake_threads(pool);
    double start = now();
    size_t done = do_chunks(pool, 0);
    if (done) *cost = (now() - start) / (double)done;
    pool->open = false;
    while (pool->inside) {
        pool_stopped(&pool->team, 0);
        sched_yield();
    }
}

/* Works alone, timing itself, unless or until the rest looks long enough to be worth waking the others. */
static void pool_share(Team *team, size_t count, size_t grain, Task task, void *context) {
    Pool *pool = (Pool *)team;
    if (count <= grain) {
        if (count && pool_state(pool) == RUNNING) task(context, 0, 0, count);
        return;
    }
    double *cost = cost_of(pool, task), start = now();
    for (size_t begin = 0; begin < count && !stopped_at(pool, 0, start);) {
        size_t left = count - begin;
        size_t chunk = grain * (*cost > 0 ? 1 + (size_t)(CHUNK_TIME / (*cost * (double)grain)) : 1);
        bool long_enough = *cost > 0 ? *cost * (double)left > WORTH_SHARING : left <= FEW_GRAINS * grain * team->size;
        if (team->size > 1 && left > grain && long_enough) {
            share_now(pool, begin, count, chunk, task, context, cost);
            return;
        }
        if (chunk > left) chunk = left;
        task(context, 0, begin, begin + chunk);
        double end = now();
        *cost = fmax((end - start) / (double)chunk, LEAST_ITEM_TIME);
        start = end;
        begin += chunk;
    }
}

static void join_threads(Pool *pool) {
    pool->quit = true;
    wake_threads(pool);
    for (uint32_t worker = 1; worker < pool->started; worker++)
        pthread_join(pool->threads[worker].handle, NULL);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->wake);
}

Pool *pool_open(uint32_t threads, bool (*poll)(void)) {
    Arena arena = {0};
    Pool *pool = arena_take(&arena, 1, sizeof(Pool));
    if (!pool || !ARENA_ARRAY(&arena, pool->threads, threads)) {
        arena_free(arena);
        return NULL;
    }
    pool->arena = arena;
    pool->team = (Team){threads, pool_share, pool_stopped, pool_stop};
    pool->deadline = INFINITY;
    pool->next_poll = now() + POLL_TIME;
    pool->poll = poll;
    return pool;
}

void pool_close(Pool *pool) {
    if (pool->process == getpid()) join_threads(pool);
    arena_free(pool->arena);
}

void pool_limit(Pool *pool, double seconds) {
    pool->deadline = now() + seconds;
}

/* A stop ends one call from Python. This returns its cause, and lets the next call work. */
static enum Stop pool_take_stop(Pool *pool) {
    return atomic_exchange(&pool->why, RUNNING);
}
