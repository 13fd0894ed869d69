/* Skipping the passes of a `while` loop that has fallen into a cycle, as most evolved loops soon do.
 *
 * Now and then a lane's variables are compared with what they were two passes before. If only counters have changed,
 * the next two passes will do just the same, until a counter reaches a number that it is compared with, or the steps
 * run out. So the counters and the steps are moved on to just before that, and the result is as if all had been run. */
#pragma once
#include "domains/programs/lanes.h"
#include "engine/random.h"

enum {
    CYCLE_PASSES = 2,
    FIRST_WATCHED_PASS = 4, /* and then each pass whose number is this many times that of the last */
    MOST_CHANGED = 16       /* variables in a loop that is watched */
};

/* A counter is only added to, and perhaps compared with constants. Nothing else in the loop depends on it. */
typedef struct {
    Register place;
    bool is_counter;
    int64_t ceiling; /* the least constant that it is compared with */
    int64_t before[LANES];
} Changed;

typedef struct {
    Changed changed[MOST_CHANGED];
    uint32_t changed_count;
    Register variables; /* the registers below this outlast a pass */
    Mask lanes;         /* those whose state was noted */
    uint64_t states[LANES];
    int64_t steps[LANES];
} Watch;

static inline bool is_int_constant(const Program *program, Register place) {
    return place >= program->first_constant && program->constants[place].type == TYPE_INT;
}

static void find_role(Changed *changed, const Program *program, const Instruction *first, const Instruction *end) {
    Register place = changed->place;
    bool only_rises = true;
    changed->is_counter = false;
    changed->ceiling = INT64_MAX;
    for (const Instruction *instruction = first; instruction < end; instruction++) {
        const Register *operands = instruction->operands;
        uint32_t uses = 0;
        for (uint32_t at = 0; at < instruction->count; at++)
            uses += operands[at] == place;
        if (!uses && instruction->target != place) continue;
        Opcode opcode = instruction->opcode;
        Register other = operands[operands[0] == place];
        if ((opcode == DO_ADD || opcode == DO_SUBTRACT) && instruction->target == place && operands[0] == place) {
            if (other == place) return;
            only_rises &= opcode == DO_ADD && is_int_constant(program, other) && program->constants[other].as.whole > 0;
        } else if ((opcode == DO_BRANCH_LESS || opcode == DO_BRANCH_LESS_EQUAL) && is_int_constant(program, other)) {
            if (program->constants[other].as.whole < changed->ceiling)
                changed->ceiling = program->constants[other].as.whole;
            if (program->constants[other].as.whole == INT64_MAX) return;
        } else {
            return;
        }
    }
    changed->is_counter = only_rises || changed->ceiling == INT64_MAX;
}

/* Lists the variables that the loop assigns. False if there are too many. */
static bool survey_loop(Watch *watch, const Program *program, const Instruction *repeat) {
    const Instruction *first = program->code + repeat->jump;
    watch->variables = repeat->operands[LASTING_REGISTERS];
    watch->changed_count = 0;
    for (const Instruction *instruction = first; instruction < repeat; instruction++) {
        bool is_new = instruction->target < watch->variables;
        for (uint32_t at = 0; at < watch->changed_count; at++)
            is_new &= watch->changed[at].place != instruction->target;
        if (!is_new) continue;
        if (watch->changed_count == MOST_CHANGED) return false;
        watch->changed[watch->changed_count].place = instruction->target;
        find_role(&watch->changed[watch->changed_count++], program, first, repeat);
    }
    return true;
}

static inline uint64_t mixed(uint64_t state, uint64_t word) {
    return scramble(state + 1) + word;
}

/* Strings count by their letters. Anything else that is not a number counts by its address. */
static inline uint64_t mix_value(uint64_t state, Value value) {
    if (value.type != TYPE_STR) return mixed(mixed(state, value.type), (uint64_t)value.as.whole);
    Str text = *value.as.str;
    state = mixed(mixed(state, TYPE_STR), (uint64_t)text.length);
    for (int64_t at = 0; at < text.length; at++)
        state = mixed(state, text.letters[at]);
    return state;
}

/* Any variable's list may have changed in place. Returns false if the state cannot be summed up so simply. */
static bool mix_lists(uint64_t *state, const Lanes *registers, const Register *places, uint32_t count, Mask lane) {
    for (uint32_t at = 0; at < count; at++) {
        Value value = read_lane(&registers[places[at]], lane);
        if (value.type == TYPE_ITERATOR) return false;
        if (!has_items(value)) continue;
        uint32_t alias = 0;
        while (registers[places[alias]].payloads[lane].list != value.as.list)
            alias++;
        const List *list = value.as.list;
        *state = mixed(mixed(*state, places[alias]), (uint64_t)list->length << 32 | (uint32_t)list->capacity);
        for (int32_t item = 0; item < list->length; item++) {
            if (has_items(list->items[item]) || list->items[item].type == TYPE_ITERATOR) return false;
            *state = mix_value(*state, list->items[item]);
        }
    }
    return true;
}

/* Hashes each lane's variables, apart from its counters. Returns the lanes for which that could be done. */
static Mask hash_states(const Watch *watch, const Lanes *registers, Mask lanes, uint64_t *states) {
    Register objects[REGISTERS];
    uint32_t object_count = 0;
    for (Register place = 0; place < watch->variables; place++)
        if (lanes & ~number_lanes(&registers[place])) objects[object_count++] = place;
    FOR_EACH_LANE(lane, lanes) {
        uint64_t state = 0;
        for (const Changed *changed = watch->changed; changed < watch->changed + watch->changed_count; changed++) {
            Value value = read_lane(&registers[changed->place], lane);
            if (has_items(value) || (changed->is_counter && value.type == TYPE_INT)) value.as.whole = 0;
            state = mix_value(state, value);
        }
        if (!mix_lists(&state, registers, objects, object_count, lane)) lanes &= ~(UINT64_C(1) << lane);
        states[lane] = state;
    }
    return lanes;
}

static void note_state(Watch *watch, const Lanes *registers, const Lanes *steps, Mask lanes) {
    watch->lanes = hash_states(watch, registers, lanes, watch->states);
    memcpy(watch->steps, steps->payloads, sizeof watch->steps);
    for (Changed *changed = watch->changed; changed < watch->changed + watch->changed_count; changed++)
        memcpy(changed->before, registers[changed->place].payloads, sizeof changed->before);
}

/* The cycles that leave a counter below its ceiling and far from overflow, if `cycles` is too many. */
static inline int64_t cycles_allowed(const Changed *counter, int64_t now, Mask lane, int64_t cycles) {
    int64_t before = counter->before[lane];
    if (now == before) return cycles;
    if (!is_exact_in_double(now) || !is_exact_in_double(before) || now >= counter->ceiling) return 0;
    int64_t room = (counter->ceiling < EXACT_IN_DOUBLE ? counter->ceiling - 1 : EXACT_IN_DOUBLE) - llabs(now);
    int64_t allowed = room > 0 ? room / llabs(now - before) : 0;
    return allowed < cycles ? allowed : cycles;
}

static void skip_cycles(const Watch *watch, Lanes *registers, Lanes *steps, Mask lanes) {
    const Changed *end = watch->changed + watch->changed_count;
    uint64_t states[LANES];
    FOR_EACH_LANE(lane, hash_states(watch, registers, lanes & watch->lanes, states)) {
        if (states[lane] != watch->states[lane]) continue;
        int64_t spent = watch->steps[lane] - steps->payloads[lane].whole, cycles = steps->payloads[lane].whole / spent;
        for (const Changed *changed = watch->changed; changed < end; changed++)
            if (changed->is_counter && registers[changed->place].ints >> lane & 1)
                cycles = cycles_allowed(changed, registers[changed->place].payloads[lane].whole, lane, cycles);
        for (const Changed *changed = watch->changed; changed < end && cycles; changed++) {
            int64_t *now = &registers[changed->place].payloads[lane].whole;
            if (changed->is_counter && registers[changed->place].ints >> lane & 1)
                *now += cycles * (*now - changed->before[lane]);
        }
        steps->payloads[lane].whole -= cycles * spent;
    }
}

static inline bool is_watched_pass(uint32_t pass) {
    while (pass > FIRST_WATCHED_PASS && pass % FIRST_WATCHED_PASS == 0)
        pass /= FIRST_WATCHED_PASS;
    return pass == FIRST_WATCHED_PASS;
}

/* Called when the lanes have finished a pass, counting from 1. */
static inline void watch_loop(Watch *watch, const Program *program, const Instruction *repeat, uint32_t pass,
                              Lanes *registers, Lanes *steps, Mask lanes) {
    if (is_watched_pass(pass)) {
        watch->lanes = 0;
        if (survey_loop(watch, program, repeat)) note_state(watch, registers, steps, lanes);
    } else if (pass > CYCLE_PASSES && is_watched_pass(pass - CYCLE_PASSES)) {
        skip_cycles(watch, registers, steps, lanes);
    }
}
