/* Running a program on up to 64 cases at once, each in a lane, so that they share the cost of choosing instructions.
 *
 * Lanes that jump forwards wait where they land, while the others go on. The earliest instruction that has lanes is
 * always done next, so they join up again after each branch and loop. What a lane computes and spends does not depend
 * on the others. */
#pragma once
#include "domains/programs/compiler.h"
#include "domains/programs/cycles.h"

enum { WATCHED_DEPTH = 4 }; /* of `while` loops inside one another */

typedef struct {
    Lanes steps; /* left to each lane */
    Lanes results;
    Lanes *registers;
    Mask *waiting;  /* by instruction */
    Mask pending;   /* the lanes that the current instruction is still to do, one by one */
    Mask failed;    /* these have an ending; the others have a result */
    Mask exhausted; /* the lanes in which DO_NEXT found no item */
    uint8_t endings[LANES];
    uint32_t *passes; /* by DO_REPEAT, since the loop was entered */
    Watch *watches;   /* by depth */
    Machine machine;
} Lockstep;

static inline bool lockstep_open(Lockstep *lockstep, Arena *arena, size_t steps_in_all) {
    ARENA_ARRAY(arena, lockstep->registers, REGISTERS);
    ARENA_ARRAY(arena, lockstep->waiting, MOST_INSTRUCTIONS + 1);
    ARENA_ARRAY(arena, lockstep->passes, MOST_INSTRUCTIONS);
    ARENA_ARRAY(arena, lockstep->watches, WATCHED_DEPTH);
    return machine_open(&lockstep->machine, arena, steps_in_all);
}

static inline void load_constants(Lockstep *lockstep, const Program *program, Mask lanes) {
    for (uint32_t place = program->first_constant; place < SCRATCH; place++)
        fill_lanes(&lockstep->registers[place], program->constants[place], lanes);
}

/* ---- One lane at a time ---- */

/* With a constant count and operation, the loop is made for them. */
ALWAYS_INLINE void operate_on_pending(Lockstep *lockstep, const Instruction *instruction, Operation operation,
                                      uint32_t count) {
    Lanes *registers = lockstep->registers, *target = &registers[instruction->target];
    Machine *machine = &lockstep->machine;
    const Lanes *operands[MOST_OPERANDS];
    for (uint32_t at = 0; at < count; at++)
        operands[at] = &registers[instruction->operands[at]];
    FOR_EACH_LANE(lane, lockstep->pending) {
        Value args[MOST_OPERANDS];
        for (uint32_t at = 0; at < count; at++) {
            Value operand = read_lane(operands[at], lane);
            args[at].as = operand.as;
            args[at].type = operand.type;
        }
        lockstep->pending = rest;
        machine->steps = lockstep->steps.payloads[lane].whole;
        Value result = operation(machine, args, count);
        lockstep->steps.payloads[lane].whole = machine->steps;
        if (operation == next_or_unbound && result.type == TYPE_UNBOUND) {
            lockstep->exhausted |= UINT64_C(1) << lane;
            continue;
        }
        if (operation == next_or_unbound) registers[instruction->operands[1]].payloads[lane].whole++;
        write_lane(target, lane, result);
    }
}

static __attribute__((noinline)) void do_pending(Lockstep *lockstep, const Instruction *instruction) {
    Operation operation = instruction->operation;
    if (operation == next_or_unbound)
        operate_on_pending(lockstep, instruction, next_or_unbound, 2);
    else if (operation == py_append && instruction->count == 2)
        operate_on_pending(lockstep, instruction, py_append, 2);
    else if (operation == py_get_item)
        operate_on_pending(lockstep, instruction, py_get_item, 2);
    else if (operation == py_len)
        operate_on_pending(lockstep, instruction, py_len, 1);
    else if (instruction->count == 1)
        operate_on_pending(lockstep, instruction, operation, 1);
    else if (instruction->count == 2)
        operate_on_pending(lockstep, instruction, operation, 2);
    else
        operate_on_pending(lockstep, instruction, operation, instruction->count);
}

/* Does an instruction by its operation. */
static __attribute__((noinline)) void operate_on_lanes(Lockstep *lockstep, const Instruction *instruction, Mask lanes) {
    lockstep->pending = lanes;
    lockstep->exhausted = 0;
    if (sigsetjmp(lockstep->machine.handler, 0)) {
        int lane = __builtin_ctzll(lockstep->pending);
        lockstep->endings[lane] = (uint8_t)lockstep->machine.ending;
        lockstep->failed |= UINT64_C(1) << lane;
        lockstep->pending &= lockstep->pending - 1;
    }
    do_pending(lockstep, instruction);
    if (instruction->target != SCRATCH || instruction->opcode != DO_CALL)
        classify(&lockstep->registers[instruction->target], lanes & ~lockstep->failed & ~lockstep->exhausted);
}

/* ---- All lanes at once ---- */

/* Returns the lanes that jump. */
ALWAYS_INLINE Mask finish_branch(Lockstep *lockstep, const Instruction *instruction, Mask active, Decided decided) {
    if (decided.done != active) {
        operate_on_lanes(lockstep, instruction, active & ~decided.done);
        decided.truths |= test_lanes(&lockstep->registers[SCRATCH], active & ~decided.done).truths;
    }
    return (instruction->sense ? decided.truths : ~decided.truths) & active & ~lockstep->failed;
}

static inline void spend_a_step(Lockstep *lockstep, Mask active) {
    Mask spent = 0;
    FOR_EACH_VECTOR(first, active) {
        Wholes steps = load_wholes(&lockstep->steps, first) - 1;
        store_wholes(&lockstep->steps, active, first, steps);
        spent |= signs_of(steps, first);
    }
    FOR_EACH_LANE(lane, spent & active) {
        lockstep->endings[lane] = OVER_LIMIT;
        lockstep->failed |= UINT64_C(1) << lane;
    }
}

/* Does an instruction, and returns the lanes that leave the sequence of instructions there. */
ALWAYS_INLINE Mask do_instruction(Lockstep *lockstep, const Instruction *instruction, Mask active) {
    Lanes *registers = lockstep->registers, *target = &registers[instruction->target];
    const Lanes *a = &registers[instruction->operands[0]], *b = &registers[instruction->operands[1]];
    Mask done = 0;
    switch ((Opcode)instruction->opcode) {
    case DO_CALL:
        break;
    case DO_ADD:
        done = calculate(DO_ADD, target, a, b, active);
        break;
    case DO_SUBTRACT:
        done = calculate(DO_SUBTRACT, target, a, b, active);
        break;
    case DO_MULTIPLY:
        done = calculate(DO_MULTIPLY, target, a, b, active);
        break;
    case DO_DIVIDE:
        done = calculate(DO_DIVIDE, target, a, b, active);
        break;
    case DO_FLOOR_DIVIDE:
        done = calculate(DO_FLOOR_DIVIDE, target, a, b, active);
        break;
    case DO_MODULO:
        done = calculate(DO_MODULO, target, a, b, active);
        break;
    case DO_NEGATIVE:
        done = calculate(DO_NEGATIVE, target, a, a, active);
        break;
    case DO_POSITIVE:
        done = calculate(DO_POSITIVE, target, a, a, active);
        break;
    case DO_ABS:
        done = calculate(DO_ABS, target, a, a, active);
        break;
    case DO_MIN:
        done = choose_lanes(target, a, b, compare_lanes(DO_LESS, b, a, active));
        break;
    case DO_MAX:
        done = choose_lanes(target, a, b, compare_lanes(DO_LESS, a, b, active));
        break;
    case DO_NOT:
        done = store_truths(target, test_lanes(a, active), true);
        break;
    case DO_LESS:
        done = store_truths(target, compare_lanes(DO_LESS, a, b, active), false);
        break;
    case DO_LESS_EQUAL:
        done = store_truths(target, compare_lanes(DO_LESS_EQUAL, a, b, active), false);
        break;
    case DO_EQUAL:
    case DO_NOT_EQUAL:
        done = store_truths(target, compare_lanes(DO_EQUAL, a, b, active), instruction->opcode == DO_NOT_EQUAL);
        break;
    case DO_BRANCH_LESS:
        return finish_branch(lockstep, instruction, active, compare_lanes(DO_LESS, a, b, active));
    case DO_BRANCH_LESS_EQUAL:
        return finish_branch(lockstep, instruction, active, compare_lanes(DO_LESS_EQUAL, a, b, active));
    case DO_BRANCH_EQUAL:
        return finish_branch(lockstep, instruction, active, compare_lanes(DO_EQUAL, a, b, active));
    case DO_BRANCH_TRUE:
        return finish_branch(lockstep, instruction, active, test_lanes(a, active));
    case DO_MOVE:
        move_lanes(target, a, active);
        return 0;
    case DO_JUMP:
        return active;
    case DO_REPEAT:
        spend_a_step(lockstep, active);
        return active & ~lockstep->failed;
    case DO_NEXT:
        operate_on_lanes(lockstep, instruction, active);
        return lockstep->exhausted;
    case DO_RETURN:
        move_lanes(&lockstep->results, a, active);
        return active;
    }
    if (done != active) operate_on_lanes(lockstep, instruction, active & ~done);
    return 0;
}

static inline void finish_pass(Lockstep *lockstep, const Program *program, uint32_t at, Mask lanes) {
    const Instruction *repeat = &program->code[at];
    uint32_t depth = repeat->operands[WHILE_DEPTH];
    if (!depth || depth > WATCHED_DEPTH) return;
    watch_loop(&lockstep->watches[depth - 1], program, repeat, ++lockstep->passes[at], lockstep->registers,
               &lockstep->steps, lanes);
}

/* The arguments and constants are in their registers. Leaves `results`, `failed` and `endings`. */
static void run_in_lockstep(Lockstep *lockstep, const Program *program, Mask active, int64_t steps) {
    Mask *waiting = lockstep->waiting;
    lockstep->failed = 0;
    if (active) fill_lanes(&lockstep->steps, int_value(steps), active);
    /* A watch reads every variable, so none may point at what an earlier run left. */
    for (uint32_t place = program->argument_count; place < program->lasting_registers; place++)
        set_masks(&lockstep->registers[place], UINT64_MAX, 0, UINT64_MAX, 0);
    for (uint32_t at = 0; at < program->length; at++) {
        const Instruction *instruction = &program->code[at];
        active |= waiting[at];
        waiting[at] = 0;
        Mask leaving = active ? do_instruction(lockstep, instruction, active) : 0;
        active &= ~leaving & ~lockstep->failed;
        if (instruction->opcode != DO_REPEAT) {
            if (leaving && instruction->opcode != DO_RETURN) waiting[instruction->jump] |= leaving;
        } else if (leaving) {
            finish_pass(lockstep, program, at, leaving);
            active = leaving;
            at = instruction->jump - 1u;
        } else {
            lockstep->passes[at] = 0;
        }
    }
}
