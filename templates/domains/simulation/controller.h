/* The program that a simulator is calling: one call at a time, or on many candidates in the lanes of vectors. */
#pragma once
#include "domains/programs/lockstep.h"
#include "domains/programs/routine.h"
#include "domains/simulation/caller.h"
#include "domains/simulation/machine_code.h"

_Static_assert((int)SGEC_CANDIDATES == (int)LANES, "a lane for each candidate");

/* Fewer candidates are quicker one by one. */
enum { FEWEST_IN_LOCKSTEP = 8 };

typedef struct {
    sgec_Caller caller;
    void (*call)(void); /* what `sgec_call` is until the program fails */
    Routine routine;
    MachineCode machine_code;
    bool lockstep_has_constants;
    Lockstep lockstep;
} Controller;

/* These take each input, so evaluator.c.j2 defines them. */
static double interpret_call(sgec_Caller *caller EACH_INPUT);
static double call_after_failure(sgec_Caller *caller EACH_INPUT);
static inline double call_on_candidate(sgec_Caller *caller, long long at);

static __attribute__((noinline)) double fail_case(Controller *controller) {
    controller->caller.sgec_failed = true;
    controller->caller.sgec_call = (void (*)(void))call_after_failure;
    memset(controller->routine.outputs, 0, OUTPUT_COUNT * sizeof(double));
    return 0;
}

/* The inputs are in their registers. */
static inline double interpret(Controller *controller) {
    if (!routine_call(&controller->routine)) return fail_case(controller);
    return controller->routine.outputs[0];
}

static void call_in_lockstep(Controller *controller, int count) {
    Lockstep *lockstep = &controller->lockstep;
    const Program *program = &controller->routine.compiler.program;
    const Mask lanes = UINT64_MAX >> (LANES - count);
    double *candidates = controller->caller.sgec_candidates;
    if (!controller->lockstep_has_constants) load_constants(lockstep, program, UINT64_MAX);
    controller->lockstep_has_constants = true;
    for (int input = 0; input < INPUT_COUNT; input++) {
        Lanes *place = &lockstep->registers[input];
        FOR_EACH_VECTOR(first, lanes) {
            memcpy(place->payloads + first, candidates + input * LANES + first, sizeof(Reals));
        }
        set_masks(place, lanes, 0, 0, lanes);
    }
    lockstep->machine.free = lockstep->machine.heap;
    run_in_lockstep(lockstep, program, lanes, controller->routine.definition->steps);

    const Lanes *results = &lockstep->results;
    double *outputs = candidates + INPUT_COUNT * LANES;
    if (lockstep->failed || lanes & ~number_lanes(results)) {
        fail_case(controller);
        memset(outputs, 0, LANES * sizeof *outputs);
        return;
    }
    FOR_EACH_VECTOR(first, lanes) {
        memcpy(outputs + first, results->payloads + first, sizeof(Reals));
    }
    FOR_EACH_LANE(lane, lanes & whole_lanes(results)) {
        outputs[lane] = (double)results->payloads[lane].whole;
    }
}

/* Variables that persist go from one candidate to the next, so those take turns. */
static void call_on_candidates(sgec_Caller *caller, long long count) {
    if (OUTPUT_COUNT == 1 && !MEMORY_COUNT && count >= FEWEST_IN_LOCKSTEP && !caller->sgec_failed) {
        call_in_lockstep((Controller *)caller, (int)count);
        return;
    }
    double *outputs = caller->sgec_candidates + INPUT_COUNT * LANES;
    for (long long at = 0; at < count; at++) {
        outputs[at] = call_on_candidate(caller, at);
        for (int output = 1; output < OUTPUT_COUNT; output++)
            outputs[output * LANES + at] = caller->sgec_outputs[output];
    }
}

static enum Outcome compile_controller(Controller *controller, Text text) {
    const enum Outcome outcome = routine_compile(&controller->routine, text);
    if (outcome != SCORED) return outcome;
    void *code = translate_routine(&controller->machine_code, &controller->routine, fail_case);
    controller->call = (void (*)(void))(code ? code : (void *)interpret_call);
    controller->lockstep_has_constants = false;
    return SCORED;
}

static inline void begin_case(Controller *controller) {
    controller->caller.sgec_failed = false;
    controller->caller.sgec_call = controller->call;
    routine_reset(&controller->routine);
}

/* False when out of memory. Close it in either case. */
static bool controller_open(Controller *controller, Arena *arena, const Language *language) {
    sgec_Caller *caller = &controller->caller;
    machine_code_open(&controller->machine_code);
    if (!routine_open(&controller->routine, language)) return false;
    caller->sgec_call_on_candidates = call_on_candidates;
    caller->sgec_outputs = controller->routine.outputs;
    ARENA_ARRAY(arena, caller->sgec_candidates, (INPUT_COUNT + OUTPUT_COUNT) * LANES);
    return lockstep_open(&controller->lockstep, arena, (size_t)language->definition.steps * LANES);
}

static void controller_close(Controller *controller) {
    machine_code_close(&controller->machine_code);
    routine_free(&controller->routine);
}
