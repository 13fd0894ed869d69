/* Hands each program to the user's unit, as a flow graph if INTERPRETED and otherwise as text.
 * It serves one thread: the watchdog opens one for each. */
#pragma once
#include "domains/c/link.h"
#include "engine/memory.h"

typedef struct {
    Evaluator base;
    Arena arena;
    sgec_Job job;
    Team *team;
    bool stopped;
    uint32_t values;
    double sign;
#if INTERPRETED
    Program program;
#else
    Buffer text;
#endif
} FileEvaluator;

static bool job_stopped(sgec_Job *job) {
    FileEvaluator *self = (FileEvaluator *)((char *)job - offsetof(FileEvaluator, job));
    self->stopped = self->team->stopped(self->team, 0);
    return self->stopped;
}

static enum Outcome prepare_job(FileEvaluator *self, Text text, double *size) {
    memset(self->job.sgec_values, 0, self->values * sizeof(double));
#if INTERPRETED
    const enum Outcome outcome = read_program(&self->program, text);
    self->job.sgec_program = self->program.start;
    if (outcome == SCORED) *size = self->program.flow.size;
    return outcome;
#else
    if (!buffer_reserve(&self->text, text.length + 1)) return UNSCORED;
    self->job.sgec_text = memcpy(self->text.bytes, text.bytes, text.length + 1);
    self->job.sgec_length = text.length;
    *size = (double)text.length;
    return SCORED;
#endif
}

static void score_batch(Evaluator *base, Batch *batch, Team *team) {
    FileEvaluator *self = (FileEvaluator *)base;
    self->team = team;
    self->stopped = false;
    for (size_t at = 0; at < batch->count; at++) {
        double *row = batch->scores + at * (EXTRAS + base->extras);
        const enum Outcome outcome = prepare_job(self, batch->texts[at], &row[SIZE]);
        if (outcome == UNSCORED) team->stop(team, STOP_MEMORY);
        const double fitness = outcome == SCORED ? sgec_score(&self->job) : 0;
        if (outcome == UNSCORED || self->stopped) return;
        batch->outcomes[at] = (uint8_t)outcome;
        if (outcome != SCORED) continue;
        row[FITNESS] = self->sign * fitness;
        for (uint32_t i = 0; i < base->extras; i++)
            row[EXTRAS + i] = self->sign * self->job.sgec_values[i];
    }
}

static void close_file_evaluator(Evaluator *base) {
    FileEvaluator *self = (FileEvaluator *)base;
#if INTERPRETED
    free_program(&self->program);
#else
    free(self->text.bytes);
#endif
    arena_free(self->arena);
}

/* `values` is the number of cases or objectives, and `extras` is that or 0. */
static void *open_file_evaluator(uint64_t steps, uint64_t passes, uint32_t values, uint32_t extras, double sign) {
    Arena arena = {0};
    FileEvaluator *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    *self = (FileEvaluator){
        .base = {.score = score_batch, .close = close_file_evaluator, .extras = extras},
        .arena = arena,
        .job = {.sgec_steps = steps, .sgec_passes = passes, .sgec_stopped = job_stopped},
        .values = values,
        .sign = sign,
    };
    self->job.sgec_state = arena_take(&self->arena, 1, sgec_settings().sgec_state_size);
    ARENA_ARRAY(&self->arena, self->job.sgec_values, values);
    if (!self->arena.failed) return self;
    close_file_evaluator(&self->base);
    return NULL;
}

/* Whether a text is a program, without running it. */
static bool is_program(const char *text, size_t length) {
#if INTERPRETED
    Program program = {0};
    const enum Outcome outcome = read_program(&program, (Text){text, length});
    free_program(&program);
    return outcome != MALFORMED;
#else
    (void)text;
    (void)length;
    return true;
#endif
}
