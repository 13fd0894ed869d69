/* Hands each program of a batch to the user's unit, as a flow graph if INTERPRETED and otherwise as text. */
#pragma once
#include <pthread.h>
#include "domains/c/link.h"
#include "engine/memory.h"

#if TAKES_TURNS
/* The user's file has global state, which two runs in one process would share as well. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
#endif

typedef struct {
    _Alignas(CACHE_LINE) sgec_Job job;
    Team *team;
    uint32_t number;
    bool stopped;
#if INTERPRETED
    Program program;
#else
    Buffer text;
#endif
} Worker;

typedef struct {
    Evaluator base;
    Arena arena;
    Worker *workers;
    uint32_t threads, values;
    double sign;
    Batch *batch;
    Team *team;
} FileEvaluator;

static bool job_stopped(sgec_Job *job) {
    Worker *worker = (Worker *)job;
    worker->stopped = worker->team->stopped(worker->team, worker->number);
    return worker->stopped;
}

static enum Outcome prepare_job(Worker *worker, Text text, double *size) {
#if INTERPRETED
    enum Outcome outcome = read_program(&worker->program, text);
    worker->job.sgec_program = worker->program.start;
    if (outcome == SCORED) *size = worker->program.flow.size;
    return outcome;
#else
    if (!buffer_reserve(&worker->text, text.length + 1)) return UNSCORED;
    worker->job.sgec_text = memcpy(worker->text.bytes, text.bytes, text.length + 1);
    worker->job.sgec_length = text.length;
    *size = (double)text.length;
    return SCORED;
#endif
}

static double score_job(const FileEvaluator *self, sgec_Job *job) {
    memset(job->sgec_values, 0, self->values * sizeof(double));
#if TAKES_TURNS
    pthread_mutex_lock(&turn);
#endif
    double fitness = sgec_score(job);
#if TAKES_TURNS
    pthread_mutex_unlock(&turn);
#endif
    return fitness;
}

static void score_range(void *context, uint32_t number, size_t begin, size_t end) {
    const FileEvaluator *self = context;
    Worker *worker = &self->workers[number];
    worker->team = self->team;
    worker->stopped = false;
    for (size_t at = begin; at < end; at++) {
        double *row = self->batch->scores + at * (EXTRAS + self->base.extras);
        enum Outcome outcome = prepare_job(worker, self->batch->texts[at], &row[SIZE]);
        if (outcome == UNSCORED) self->team->stop(self->team, STOP_MEMORY);
        double fitness = outcome == SCORED ? score_job(self, &worker->job) : 0;
        if (outcome == UNSCORED || worker->stopped) return;
        self->batch->outcomes[at] = (uint8_t)outcome;
        if (outcome != SCORED) continue;
        row[FITNESS] = self->sign * fitness;
        for (uint32_t i = 0; i < self->base.extras; i++)
            row[EXTRAS + i] = self->sign * worker->job.sgec_values[i];
    }
}

/* A file with global state sees the programs in order, so that a seed still fixes the result. */
static void score_batch(Evaluator *base, Batch *batch, Team *team) {
    FileEvaluator *self = (FileEvaluator *)base;
    self->batch = batch;
    self->team = team;
    if (!TAKES_TURNS) team->share(team, batch->count, 1, score_range, self);
    for (size_t at = 0; TAKES_TURNS && at < batch->count && !team->stopped(team, 0); at++)
        score_range(self, 0, at, at + 1);
}

static void close_file_evaluator(Evaluator *base) {
    FileEvaluator *self = (FileEvaluator *)base;
    for (uint32_t number = 0; self->workers && number < self->threads; number++) {
#if INTERPRETED
        free_program(&self->workers[number].program);
#else
        free(self->workers[number].text.bytes);
#endif
    }
    arena_free(self->arena);
}

/* `values` is the number of cases or objectives, and `extras` is that or 0. */
static void *open_file_evaluator(uint32_t threads, uint64_t steps, uint64_t passes, uint32_t values, uint32_t extras,
                                 double sign) {
    Arena arena = {0};
    FileEvaluator *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    *self = (FileEvaluator){.base = {score_batch, close_file_evaluator, extras},
                            .arena = arena,
                            .threads = threads,
                            .values = values,
                            .sign = sign};
    ARENA_ARRAY(&self->arena, self->workers, threads);
    for (uint32_t number = 0; !self->arena.failed && number < threads; number++) {
        Worker *worker = &self->workers[number];
        *worker = (Worker){.job = {.sgec_steps = steps, .sgec_passes = passes, .sgec_stopped = job_stopped},
                           .number = number};
        worker->job.sgec_state = arena_take(&self->arena, 1, sgec_settings().sgec_state_size);
        ARENA_ARRAY(&self->arena, worker->job.sgec_values, values);
    }
    if (!self->arena.failed) return self;
    close_file_evaluator(&self->base);
    return NULL;
}

/* Whether a text is a program, without running it. */
static bool is_program(const char *text, size_t length) {
#if INTERPRETED
    Program program = {0};
    enum Outcome outcome = read_program(&program, (Text){text, length});
    free_program(&program);
    return outcome != MALFORMED;
#else
    (void)text;
    (void)length;
    return true;
#endif
}
