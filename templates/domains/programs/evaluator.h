/* The evaluator of programs on examples. Each text is compiled, and run on its cases in lockstep. A second program, the
 * judge, turns the results into errors. The fitness is their sum. */
#pragma once
#include "domains/programs/api.h"
#include "domains/programs/cases.h"
#include "domains/programs/lockstep.h"
#include "domains/programs/loop_names.h"

/* The steps of all the lanes together, which bound a thread's memory. */
enum { MOST_STEPS_IN_LOCKSTEP = 1 << 24 };

typedef struct {
    Lockstep running, judging;
    Compiler compiler;
    Buffer text;
    double *errors; /* for when the engine does not want them */
    bool is_open;
} Runner;

typedef struct {
    Evaluator base;
    Suite suite;
    Language language;
    Compiler judge;
    Arena arena;
    const List *cases;
    CaseGroups all, sample;
    Runner *runners; /* one for each thread, opened when it is first needed */
    uint32_t threads;
    Batch *batch;
    Team *team;
} Programs;

static bool open_runner(const Programs *programs, Runner *runner) {
    if (runner->is_open) return !runner->compiler.arena.failed;
    runner->is_open = true;
    size_t steps = programs->all.width * (size_t)programs->language.definition.steps;
    if (!compiler_open(&runner->compiler, &programs->language)) return false;
    ARENA_ARRAY(&runner->compiler.arena, runner->errors, (size_t)programs->all.count * programs->suite.errors_per_case);
    if (!lockstep_open(&runner->running, &runner->compiler.arena, 2 * steps)) return false; /* half to copy inputs */
    if (!lockstep_open(&runner->judging, &runner->compiler.arena, steps)) return false;
    load_constants(&runner->judging, &programs->judge.program, UINT64_MAX);
    return true;
}

/* Its bytes are NULL when memory ran out. */
static Text completed(const Suite *suite, Runner *runner, Text text) {
    if (!suite->numbers_loops && !*suite->before && !*suite->after) return text;
    size_t room = strlen(suite->before) + 2 * text.length + strlen(suite->after) + 1 + TEXT_PADDING;
    if (!buffer_reserve(&runner->text, room)) return (Text){0};
    char *start = runner->text.bytes, *end = copy_bytes(start, suite->before, strlen(suite->before));
    end = suite->numbers_loops ? number_loops(text, end) : copy_bytes(end, text.bytes, text.length);
    end = copy_bytes(end, suite->after, strlen(suite->after));
    memset(end, 0, TEXT_PADDING);
    return (Text){start, (size_t)(end - start)};
}

static enum Outcome prepare_program(const Programs *programs, Runner *runner, Text text, const CaseGroups *groups) {
    if (!open_runner(programs, runner)) return UNSCORED;
    text = completed(&programs->suite, runner, text);
    if (!text.bytes) return UNSCORED;
    enum Outcome outcome = compile_program(&runner->compiler, text, programs->language.definition.input_count);
    if (outcome == SCORED) load_constants(&runner->running, &runner->compiler.program, group_at(groups, 0).lanes);
    return outcome;
}

/* Gives a program that may change its arguments its own copies of the lists. Returns the lanes that have them. */
static Mask borrow_arguments(Lockstep *lockstep, uint32_t count, Mask lanes, int64_t steps) {
    lockstep->failed = 0;
    fill_lanes(&lockstep->steps, int_value(steps), lanes);
    for (Register place = 0; place < count; place++) {
        Instruction copying = {
            .opcode = DO_CALL, .count = 1, .target = place, .operands = {place}, .operation = borrow};
        Mask lists = lanes & ~lockstep->failed & ~number_lanes(&lockstep->registers[place]);
        if (lists) operate_on_lanes(lockstep, &copying, lists);
    }
    return lanes & ~lockstep->failed;
}

/* The arguments are in their registers. Returns the lanes that have a result. */
static inline Mask run_program(Lockstep *lockstep, const Program *program, uint32_t argument_count, Mask lanes,
                               int64_t steps) {
    lockstep->machine.free = lockstep->machine.heap;
    if (program->changes_lists && argument_count) lanes = borrow_arguments(lockstep, argument_count, lanes, steps);
    run_in_lockstep(lockstep, program, lanes, steps);
    return lanes & ~lockstep->failed;
}

static Mask run_group(const Programs *programs, Runner *runner, CaseGroup group) {
    const Definition *definition = &programs->language.definition;
    for (uint32_t input = 0; input < definition->input_count; input++)
        copy_lanes(&runner->running.registers[input], &group.columns[programs->suite.output_count + input],
                   group.lanes);
    return run_program(&runner->running, &runner->compiler.program, definition->input_count, group.lanes,
                       definition->steps);
}

ALWAYS_INLINE double as_error(Value value, double tolerance, double failure) {
    double error = value.type & NUMBER_TYPES ? real_of(value) : failure;
    return error <= tolerance ? 0 : error < failure ? error : failure;
}

/* Judges the results of the `answered` lanes. Writes the group's errors at their cases' places, and returns the sum. */
static double judge_group(const Programs *programs, Runner *runner, CaseGroup group, Mask answered, double *errors) {
    const Suite *suite = &programs->suite;
    Lockstep *judging = &runner->judging;
    copy_lanes(&judging->registers[0], &runner->running.results, group.lanes);
    for (uint32_t at = 1; at < suite->judge_argument_count; at++)
        copy_lanes(&judging->registers[at], &group.columns[at - 1], group.lanes);
    Mask judged = run_program(judging, &programs->judge.program, 0, answered, programs->language.definition.steps);
    double total = 0, failure = suite->failure;
    if (suite->errors_per_case == 1) {
        double tolerance = suite->tolerances[0];
        for (uint32_t lane = 0; lane < group.count; lane++) {
            double error =
                judged >> lane & 1 ? as_error(read_lane(&judging->results, lane), tolerance, failure) : failure;
            total += errors[group.numbers[lane]] = error;
        }
        return total;
    }
    for (uint32_t lane = 0; lane < group.count; lane++) {
        const List *each = judged >> lane & 1 ? judging->results.payloads[lane].list : NULL;
        for (uint32_t at = 0; at < suite->errors_per_case; at++) {
            double error = each ? as_error(each->items[at], suite->tolerances[at], failure) : failure;
            total += errors[(size_t)group.numbers[lane] * suite->errors_per_case + at] = error;
        }
    }
    return total;
}

static inline bool met_unsupported(const Lockstep *lockstep) {
    FOR_EACH_LANE(lane, lockstep->failed) {
        if (lockstep->endings[lane] == UNSUPPORTED) return true;
    }
    return false;
}

/* With a sample, only its errors count. One case can have several. */
static inline double sampled_total(const Batch *batch, const double *errors) {
    double total = 0;
    for (uint32_t at = 0; at < batch->case_count; at++)
        total += errors[batch->cases[at]];
    return total;
}

static enum Outcome score_program(const Programs *programs, uint32_t worker, Text text, double *row) {
    const Batch *batch = programs->batch;
    const CaseGroups *groups = batch->cases ? &programs->sample : &programs->all;
    Runner *runner = &programs->runners[worker];
    enum Outcome outcome = prepare_program(programs, runner, text, groups);
    if (outcome != SCORED) return outcome;
    double *errors = programs->base.extras ? row + EXTRAS : runner->errors, total = 0;
    row[SIZE] = runner->compiler.program.size;
    for (uint32_t number = 0; number < group_count(groups); number++) {
        CaseGroup group = group_at(groups, number);
        Mask answered = run_group(programs, runner, group);
        if (met_unsupported(&runner->running)) return MALFORMED;
        total += judge_group(programs, runner, group, answered, errors);
        if (total > batch->cutoff && !programs->base.extras) return SCORED;
        if (number && programs->team->stopped(programs->team, worker)) return UNSCORED;
    }
    row[FITNESS] = batch->cases ? sampled_total(batch, errors) : total;
    return SCORED;
}

static void score_some(void *context, uint32_t worker, size_t begin, size_t end) {
    const Programs *programs = context;
    Batch *batch = programs->batch;
    size_t width = EXTRAS + programs->base.extras;
    for (size_t at = begin; at < end; at++) {
        double *row = batch->scores + at * width;
        batch->outcomes[at] = (uint8_t)score_program(programs, worker, batch->texts[at], row);
        for (size_t column = 0; column < width && batch->outcomes[at] != SCORED; column++)
            row[column] = INFINITY;
        if (batch->outcomes[at] != UNSCORED) continue;
        if (!programs->team->stopped(programs->team, worker)) programs->team->stop(programs->team, STOP_MEMORY);
        return;
    }
}

static void take_sample(Programs *programs, const Batch *batch) {
    CaseGroups *sample = &programs->sample;
    sample->count = 0;
    for (uint32_t at = 0; at < batch->case_count; at++) {
        uint32_t number = batch->cases[at] / programs->suite.errors_per_case;
        if (!sample->count || sample->numbers[sample->count - 1] != number) sample->numbers[sample->count++] = number;
    }
    lay_out_cases(sample, programs->cases);
}

static void score_programs(Evaluator *self, Batch *batch, Team *team) {
    Programs *programs = (Programs *)self;
    programs->batch = batch;
    programs->team = team;
    if (batch->cases) take_sample(programs, batch);
    team->share(team, batch->count, 1, score_some, programs);
}

static void close_programs(Evaluator *self) {
    Programs *programs = (Programs *)self;
    for (uint32_t worker = 0; programs->runners && worker < programs->threads; worker++) {
        free(programs->runners[worker].text.bytes);
        compiler_close(&programs->runners[worker].compiler);
    }
    compiler_close(&programs->judge);
    language_close(&programs->language);
    arena_free(programs->arena);
    free(programs);
}

static bool read_suite(Programs *programs) {
    const Suite *suite = &programs->suite;
    const int64_t *encoded = suite->cases;
    programs->cases = decode_value(&encoded, &programs->arena, BORROWED).as.list;
    if (programs->arena.failed) return false;
    int64_t width = MOST_STEPS_IN_LOCKSTEP / programs->language.definition.steps;
    programs->all = new_case_groups(&programs->arena, programs->cases, width < LANES ? (uint32_t)width : LANES);
    programs->sample = new_case_groups(&programs->arena, programs->cases, programs->all.width);
    if (!ARENA_ARRAY(&programs->arena, programs->runners, programs->threads) || programs->arena.failed) return false;
    for (uint32_t number = 0; number < programs->all.count; number++)
        programs->all.numbers[number] = number;
    lay_out_cases(&programs->all, programs->cases);
    Text judge = {suite->judge, strlen(suite->judge)};
    return compiler_open(&programs->judge, &programs->language)
           && compile_program(&programs->judge, judge, suite->judge_argument_count) == SCORED;
}

/* NULL when out of memory, or if the helpers or the judge cannot be compiled. */
void *open_programs(const Definition *definition, const Suite *suite, uint32_t threads, bool with_cases) {
    Programs *programs = calloc(1, sizeof *programs);
    if (!programs) return NULL;
    programs->base = (Evaluator){.score = score_programs, .close = close_programs};
    programs->suite = *suite;
    programs->threads = threads;
    if (!language_open(&programs->language, definition) || !read_suite(programs)) {
        close_programs(&programs->base);
        return NULL;
    }
    if (with_cases) programs->base.extras = programs->all.count * suite->errors_per_case;
    return programs;
}
