/* What Python asks of an evaluator of programs, apart from scores. api.h describes each. */
#pragma once
#include "domains/programs/evaluator.h"

Text complete_text(void *evaluator, Text text) {
    Programs *programs = evaluator;
    return completed(&programs->suite, programs->runners, text);
}

enum Outcome check_text(void *evaluator, Text text, Text *refused) {
    Programs *programs = evaluator;
    enum Outcome outcome = prepare_program(programs, programs->runners, text, &programs->all);
    *refused = programs->runners->compiler.refused;
    return outcome;
}

bool run_cases(void *evaluator, int64_t *words, size_t room) {
    Programs *programs = evaluator;
    const Lockstep *running = &programs->runners->running;
    Encoder encoder = {words, words + room};
    for (uint32_t number = 0; number < group_count(&programs->all); number++) {
        CaseGroup group = group_at(&programs->all, number);
        Mask answered = run_group(programs, programs->runners, group);
        for (uint32_t lane = 0; lane < group.count; lane++) {
            if (encoder.next == encoder.end) return false;
            int64_t *ending = encoder.next++;
            *ending = answered >> lane & 1 ? RETURNED : running->endings[lane];
            if (*ending != RETURNED || encode_value(&encoder, read_lane(&running->results, lane), 0)) continue;
            *ending = OVER_LIMIT;
            encoder.next = ending + 1;
        }
    }
    return true;
}

bool judge_results(void *evaluator, const int64_t *encoded, double *errors) {
    Programs *programs = evaluator;
    Runner *runner = programs->runners;
    Arena arena = {0};
    const List *results = decode_value(&encoded, &arena, BORROWED).as.list;
    bool is_ready = !arena.failed && open_runner(programs, runner);
    for (uint32_t number = 0; is_ready && number < group_count(&programs->all); number++) {
        CaseGroup group = group_at(&programs->all, number);
        Mask answered = 0;
        for (uint32_t lane = 0; lane < group.count; lane++) {
            Value result = results->items[group.numbers[lane]];
            write_lane(&runner->running.results, lane, result);
            answered |= (Mask)(result.type != TYPE_NONE) << lane;
        }
        classify(&runner->running.results, group.lanes);
        judge_group(programs, runner, group, answered, errors);
    }
    arena_free(arena);
    return is_ready;
}
