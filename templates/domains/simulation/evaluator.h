/* Scores a program by running a simulator on each case. It serves one thread: the watchdog opens one for each. */
#pragma once
#include "domains/simulation/api.h"
#include "domains/simulation/controller.h"

typedef struct {
    Evaluator base;
    Arena arena;
    SimulationSetup setup;
    Language language;
    Controller controller;
} Simulation;

/* Finds one case's error, which is minimised. False if the simulator raised an exception. */
static bool run_case(Simulation *self, Text text, uint32_t at, double *error) {
    const SimulationSetup *setup = &self->setup;
    sgec_Caller *caller = &self->controller.caller;
    double value = NAN;
    begin_case(&self->controller);
    const bool returned = setup->simulate(caller, setup->first_case + at, &value);
    *error = caller->sgec_failed || isnan(value) ? INFINITY : setup->sign * value;
    if (returned || caller->sgec_failed) return true;
    setup->report(text.bytes, setup->first_case + at);
    return false;
}

static enum Outcome score_text(Simulation *self, const Batch *batch, Team *team, Text text, double *row) {
    const SimulationSetup *setup = &self->setup;
    const enum Outcome outcome = compile_controller(&self->controller, text);
    if (outcome == UNSCORED) team->stop(team, STOP_MEMORY);
    if (outcome != SCORED) return outcome;
    row[SIZE] = self->controller.routine.compiler.program.size;
    const uint32_t count = batch->cases ? batch->case_count : setup->case_count;
    double total = 0;
    double error = 0;
    bool is_dropped = false;
    for (uint32_t done = 0; done < count && (setup->keeps_cases || total < INFINITY); done++) {
        const uint32_t at = batch->cases ? batch->cases[done] : done;
        if (done && done == setup->trial_cases && total / done >= setup->hopeless) {
            is_dropped = true;
            error = total / done;
        }
        if (!is_dropped && done && team->stopped(team, 0)) return UNSCORED;
        if (!is_dropped && !run_case(self, text, at, &error)) {
            team->stop(team, STOP_PYTHON);
            return UNSCORED;
        }
        if (setup->keeps_cases) row[EXTRAS + at] = error;
        total += error;
    }
    row[FITNESS] = total;
    return SCORED;
}

static void score_simulations(Evaluator *base, Batch *batch, Team *team) {
    for (size_t at = 0; at < batch->count; at++) {
        double *row = batch->scores + at * (EXTRAS + base->extras);
        batch->outcomes[at] = (uint8_t)score_text((Simulation *)base, batch, team, batch->texts[at], row);
        if (batch->outcomes[at] == UNSCORED) return;
    }
}

static void close_simulation(Evaluator *base) {
    Simulation *self = (Simulation *)base;
    controller_close(&self->controller);
    language_close(&self->language);
    arena_free(self->arena);
}

Evaluator *simulation_open(const SimulationSetup *setup) {
    Arena arena = {0};
    Simulation *self = arena_take(&arena, 1, sizeof *self);
    if (!self) return NULL;
    self->base = (Evaluator){.score = score_simulations, .close = close_simulation};
    self->base.extras = setup->keeps_cases ? setup->case_count : 0;
    self->arena = arena;
    self->setup = *setup;
    if (language_open(&self->language, setup->definition)
        && controller_open(&self->controller, &self->arena, &self->language))
        return &self->base;
    close_simulation(&self->base);
    return NULL;
}

/* ---- For a simulator in Python ---- */

sgec_Caller *simulation_caller(Evaluator *evaluator) {
    return &((Simulation *)evaluator)->controller.caller;
}

uint32_t simulation_compile(Evaluator *evaluator, const char *text, size_t length) {
    Controller *controller = &((Simulation *)evaluator)->controller;
    if (compile_controller(controller, (Text){text, length}) != SCORED) return 0;
    return controller->routine.compiler.program.size;
}

Text simulation_refused_word(Evaluator *evaluator) {
    return ((Simulation *)evaluator)->controller.routine.compiler.refused;
}

void simulation_begin_case(sgec_Caller *caller) {
    begin_case((Controller *)caller);
}

int64_t simulation_call(sgec_Caller *caller, const double *inputs) {
    Routine *routine = &((Controller *)caller)->routine;
    memcpy(routine->inputs, inputs, INPUT_COUNT * sizeof *inputs);
    const Value result = routine_run(routine);
    const bool are_several = OUTPUT_COUNT > 1;
    if (are_several && (!has_items(result) || result.as.list->length != OUTPUT_COUNT)) return -1;
    int64_t wholes = 0;
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        const Value value = are_several ? result.as.list->items[output] : result;
        if (!(value.type & NUMBER_TYPES)) return -1;
        routine->outputs[output] = real_of(value);
        wholes |= (int64_t)(value.type != TYPE_FLOAT) << output;
    }
    return wholes;
}
