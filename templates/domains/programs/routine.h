/* A program that is compiled once and then called many times, one call after another, as a simulator does.
 *
 *     routine_open(&routine, &language);          one for each thread
 *     routine_compile(&routine, text);
 *     routine.inputs[0] = position;
 *     if (routine_call(&routine)) push = routine.outputs[0];
 */
#pragma once
#include "domains/programs/compiler.h"

typedef struct {
    double *inputs; /* the first registers: a program that assigns an input changes it */
    double *outputs;
    Payload *payloads; /* by register */
    uint8_t *types;
    const Definition *definition;
    Machine machine;
    Compiler compiler; /* which holds the program */
} Routine;

/* False when out of memory. Free it in either case. */
static inline bool routine_open(Routine *routine, const Language *language) {
    const Definition *definition = &language->definition;
    *routine = (Routine){.definition = definition};
    if (!compiler_open(&routine->compiler, language)) return false;
    Arena *arena = &routine->compiler.arena;
    ARENA_ARRAY(arena, routine->payloads, REGISTERS);
    ARENA_ARRAY(arena, routine->types, REGISTERS);
    ARENA_ARRAY(arena, routine->outputs, definition->output_count + 1);
    if (!machine_open(&routine->machine, arena, (size_t)definition->steps)) return false;
    routine->inputs = &routine->payloads->real;
    return true;
}

static inline void routine_free(Routine *routine) {
    compiler_close(&routine->compiler);
}

ALWAYS_INLINE Value read_register(const Routine *routine, Register place) {
    return (Value){routine->payloads[place], (Type)routine->types[place]};
}

ALWAYS_INLINE void write_register(Routine *routine, Register place, Value value) {
    routine->payloads[place] = value.as;
    routine->types[place] = (uint8_t)value.type;
}

/* Sets the variables that persist between calls to 0.0. */
static inline void routine_reset(Routine *routine) {
    for (uint32_t at = 0; at < routine->definition->memory_count; at++)
        write_register(routine, (Register)(routine->definition->input_count + at), float_value(0));
}

/* Returns SCORED, MALFORMED, or UNSCORED when out of memory. */
static inline enum Outcome routine_compile(Routine *routine, Text text) {
    const Program *program = &routine->compiler.program;
    enum Outcome outcome = compile_program(&routine->compiler, text, routine->definition->input_count);
    if (outcome != SCORED) return outcome;
    for (uint32_t place = program->first_constant; place < SCRATCH; place++)
        write_register(routine, (Register)place, program->constants[place]);
    memset(routine->types, TYPE_FLOAT, routine->definition->input_count);
    routine_reset(routine);
    return SCORED;
}

/* Does an instruction by its operation, leaving the result in `target`. False if that fails. */
static __attribute__((noinline)) bool operate(Routine *routine, const Instruction *instruction, Register target) {
    Value args[MOST_OPERANDS], result;
    for (uint32_t at = 0; at < instruction->count; at++)
        args[at] = read_register(routine, instruction->operands[at]);
    if (!attempt(&routine->machine, instruction->operation, args, instruction->count, &result)) return false;
    write_register(routine, target, result);
    return true;
}

/* The short cuts are for floats, alone or with an int that a double holds exactly. */
ALWAYS_INLINE bool are_floats(const Payload *payloads, const uint8_t *types, const Instruction *instruction, double *a,
                              double *b) {
    Register left = instruction->operands[0], right = instruction->operands[1];
    *a = payloads[left].real;
    *b = payloads[right].real;
    if (__builtin_expect(types[left] & types[right] & TYPE_FLOAT, 1)) return true;
    if ((types[left] | types[right]) != (TYPE_FLOAT | TYPE_INT)) return false;
    int64_t whole = payloads[types[left] == TYPE_INT ? left : right].whole;
    if (types[left] == TYPE_INT)
        *a = (double)whole;
    else
        *b = (double)whole;
    return is_exact_in_double(whole);
}

/* Each instruction ends with a jump of its own to the next, which the processor predicts better than one `switch`. */
#define GO_TO(next) goto *HANDLERS[(now = (next))->opcode]
#define ON_FLOATS(condition)                                                                                           \
    if (!are_floats(payloads, types, now, &a, &b) || !(condition)) goto call
#define GIVE(field, value, type)                                                                                       \
    payloads[now->target].field = (value);                                                                             \
    types[now->target] = (type);                                                                                       \
    GO_TO(now + 1)
#define GIVE_OPERAND(which)                                                                                            \
    place = now->operands[which];                                                                                      \
    GIVE(whole, payloads[place].whole, types[place])
#define BRANCH(truth)                                                                                                  \
    if ((truth) == now->sense) GO_TO(code + now->jump);                                                                \
    GO_TO(now + 1)

/* Returns the result's register, or -1 with the cause in routine->machine.ending. */
static inline int execute(Routine *routine) {
    static const void *const HANDLERS[] = {
        [DO_CALL] = &&call,
        [DO_ADD] = &&add,
        [DO_SUBTRACT] = &&subtract,
        [DO_MULTIPLY] = &&multiply,
        [DO_DIVIDE] = &&divide,
        [DO_FLOOR_DIVIDE] = &&call,
        [DO_MODULO] = &&call,
        [DO_NEGATIVE] = &&negative,
        [DO_POSITIVE] = &&call,
        [DO_ABS] = &&absolute,
        [DO_MIN] = &&smaller,
        [DO_MAX] = &&larger,
        [DO_NOT] = &&call,
        [DO_LESS] = &&less,
        [DO_LESS_EQUAL] = &&less_equal,
        [DO_EQUAL] = &&call,
        [DO_NOT_EQUAL] = &&call,
        [DO_BRANCH_LESS] = &&branch_less,
        [DO_BRANCH_LESS_EQUAL] = &&branch_less_equal,
        [DO_BRANCH_EQUAL] = &&branch_equal,
        [DO_BRANCH_TRUE] = &&branch_true,
        [DO_MOVE] = &&move,
        [DO_JUMP] = &&jump,
        [DO_REPEAT] = &&repeat,
        [DO_NEXT] = &&next,
        [DO_RETURN] = &&finish,
    };
    const Instruction *code = routine->compiler.program.code, *now;
    Payload *payloads = routine->payloads;
    uint8_t *types = routine->types;
    Register place;
    double a, b;
    GO_TO(code);
call:
    if (!operate(routine, now, now->target)) return -1;
    if (now->opcode < DO_BRANCH_LESS) GO_TO(now + 1);
    BRANCH(payloads[SCRATCH].whole != 0);
add:
    ON_FLOATS(true);
    GIVE(real, a + b, TYPE_FLOAT);
subtract:
    ON_FLOATS(true);
    GIVE(real, a - b, TYPE_FLOAT);
multiply:
    ON_FLOATS(true);
    GIVE(real, a * b, TYPE_FLOAT);
divide:
    ON_FLOATS(b != 0);
    GIVE(real, a / b, TYPE_FLOAT);
negative:
    if (types[now->operands[0]] != TYPE_FLOAT) goto call;
    GIVE(real, -payloads[now->operands[0]].real, TYPE_FLOAT);
absolute:
    if (types[now->operands[0]] != TYPE_FLOAT) goto call;
    GIVE(real, fabs(payloads[now->operands[0]].real), TYPE_FLOAT);
smaller:
    ON_FLOATS(true);
    GIVE_OPERAND(b < a);
larger:
    ON_FLOATS(true);
    GIVE_OPERAND(b > a);
less:
    ON_FLOATS(true);
    GIVE(whole, a < b, TYPE_BOOL);
less_equal:
    ON_FLOATS(true);
    GIVE(whole, a <= b, TYPE_BOOL);
branch_less:
    ON_FLOATS(true);
    BRANCH(a < b);
branch_less_equal:
    ON_FLOATS(true);
    BRANCH(a <= b);
branch_equal:
    ON_FLOATS(true);
    BRANCH(a == b);
branch_true:
    if (!(types[now->operands[0]] & WHOLE_TYPES)) goto call;
    BRANCH(payloads[now->operands[0]].whole != 0);
move:
    GIVE_OPERAND(0);
repeat:
    routine->machine.ending = OVER_LIMIT;
    if (--routine->machine.steps < 0) return -1;
jump:
    GO_TO(code + now->jump);
next:
    if (!operate(routine, now, SCRATCH)) return -1;
    if (types[SCRATCH] == TYPE_UNBOUND) GO_TO(code + now->jump);
    payloads[now->operands[1]].whole++;
    GIVE(whole, payloads[SCRATCH].whole, types[SCRATCH]);
finish:
    return now->operands[0];
}

#undef GO_TO
#undef ON_FLOATS
#undef GIVE
#undef GIVE_OPERAND
#undef BRANCH

/* Only numbers persist, since the heap does not. Any other value is over the limit, and resets them all. */
static inline bool memory_holds_numbers(Routine *routine) {
    for (uint32_t at = 0; at < routine->definition->memory_count; at++) {
        if (routine->types[routine->definition->input_count + at] & NUMBER_TYPES) continue;
        routine_reset(routine);
        routine->machine.ending = OVER_LIMIT;
        return false;
    }
    return true;
}

/* Returns the result, which lasts until the next call; or TYPE_UNBOUND, with the cause in routine->machine.ending. */
ALWAYS_INLINE Value routine_run(Routine *routine) {
    routine->machine.free = routine->machine.heap;
    routine->machine.steps = routine->definition->steps;
    int place = execute(routine);
    Value result = place < 0 ? UNBOUND_VALUE : read_register(routine, (Register)place);
    if (routine->compiler.program.assigns_arguments)
        memset(routine->types, TYPE_FLOAT, routine->definition->input_count);
    return memory_holds_numbers(routine) ? result : UNBOUND_VALUE;
}

/* Leaves the results in routine->outputs. False if the program fails, or gives anything but those numbers. */
static inline bool routine_call(Routine *routine) {
    Value result = routine_run(routine);
    int32_t count = (int32_t)routine->definition->output_count;
    if (count <= 1) {
        routine->outputs[0] = real_of(result);
        return result.type & NUMBER_TYPES;
    }
    if (!has_items(result) || result.as.list->length != count) return false;
    for (int32_t at = 0; at < count; at++) {
        if (!(result.as.list->items[at].type & NUMBER_TYPES)) return false;
        routine->outputs[at] = real_of(result.as.list->items[at]);
    }
    return true;
}
