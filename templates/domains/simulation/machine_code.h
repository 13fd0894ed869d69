/* A program's instructions as x86-64 code, if they only do arithmetic on floats and branch forwards, as most
 * controllers do. Any other program, and every program on other processors, is left to the interpreter.
 *
 * The code is `sgec_call` of caller.h. The machine's first registers are the processor's, so the inputs arrive where
 * the program reads them. An int or a bool is held as a double, and refused where Python would work in integers. */
#pragma once
#include "domains/programs/routine.h"

#if defined(__x86_64__) && defined(__AVX__) && !defined(_WIN32) && !defined(SGEC_PORTABLE)
#include <sys/mman.h>
#include "domains/simulation/x86.h"

enum { ARGUMENT_REGISTERS = 8, HELD_REGISTERS = 14, SPARE_OPERAND = 14, SPARE_RESULT = 15 };
enum { MOST_TRANSLATED = 2048, MOST_BYTES_EACH = 256, CODE_BYTES = (MOST_TRANSLATED + 2) * MOST_BYTES_EACH };
static const enum GeneralRegister POOL = RSI, MEMORY = RDX, OUTPUTS = RCX; /* they hold the addresses */
enum { POOL_SIGN, POOL_MAGNITUDE, POOL_ZERO, POOL_ONE, POOL_PROGRAM };     /* places in the pool of constants */

typedef struct {
    uint8_t *code; /* NULL if the system allows none */
    double pool[POOL_PROGRAM + REGISTERS + 1];
    /* By instruction: */
    uint8_t *starts[MOST_TRANSLATED + 1], *jumps[MOST_TRANSLATED];
    uint16_t arriving_wholes[MOST_TRANSLATED + 1];
} MachineCode;

typedef struct {
    Assembler assembler;
    MachineCode *machine_code;
    const Program *program;
    uint16_t wholes; /* a bit for each register that may hold an int or a bool */
    bool refused;
} Translator;

static void machine_code_open(MachineCode *self) {
    const int64_t magnitude = INT64_MAX;
    void *code = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    self->code = code == MAP_FAILED ? NULL : code;
    self->pool[POOL_SIGN] = -0.0;
    memcpy(&self->pool[POOL_MAGNITUDE], &magnitude, sizeof magnitude);
    self->pool[POOL_ONE] = 1;
}

static void machine_code_close(MachineCode *self) {
    if (self->code) munmap(self->code, CODE_BYTES);
}

static inline Location pooled(unsigned index) {
    return double_at(POOL, index);
}

static inline bool is_pooled(const Translator *translator, Register place) {
    return place >= translator->program->first_constant && place < SCRATCH;
}

static Location location_of(Translator *translator, Register place) {
    if (!is_pooled(translator, place)) {
        translator->refused |= place >= HELD_REGISTERS;
        return xmm(place % HELD_REGISTERS);
    }
    const Value value = translator->program->constants[place];
    const unsigned index = POOL_PROGRAM + SCRATCH - place;
    if (value.type == TYPE_FLOAT || (value.type & WHOLE_TYPES && is_exact_in_double(value.as.whole)))
        translator->machine_code->pool[index] = real_of(value);
    else
        translator->refused = true;
    return pooled(index);
}

static inline bool may_be_whole(const Translator *translator, Register place) {
    if (is_pooled(translator, place)) return translator->program->constants[place].type != TYPE_FLOAT;
    return place < HELD_REGISTERS && translator->wholes >> place & 1;
}

/* Returns a register that holds the value. */
static unsigned held(Translator *translator, Register place) {
    const Location location = location_of(translator, place);
    if (!location.in_memory) return location.number;
    write_vector(&translator->assembler, X86_LOAD, SPARE_OPERAND, 0, location);
    return SPARE_OPERAND;
}

/* Returns the register that is about to be written. */
static unsigned target_of(Translator *translator, const Instruction *instruction, bool is_whole) {
    if (instruction->target == SCRATCH) return SPARE_RESULT;
    const unsigned number = location_of(translator, instruction->target).number;
    translator->wholes = (uint16_t)((translator->wholes & ~(1u << number)) | (unsigned)is_whole << number);
    return number;
}

static void write_comparison(Translator *translator, enum Predicate predicate, Register left, Location right) {
    write_vector(&translator->assembler, X86_COMPARE, SPARE_RESULT, held(translator, left), right);
    WRITE_BYTES(&translator->assembler, predicate);
}

/* Leaves an instruction's truth in SPARE_RESULT. */
static void write_condition(Translator *translator, const Instruction *instruction) {
    static const enum Predicate PREDICATES[] = {
        [DO_LESS] = X86_LESS,
        [DO_BRANCH_LESS] = X86_LESS,
        [DO_LESS_EQUAL] = X86_LESS_EQUAL,
        [DO_BRANCH_LESS_EQUAL] = X86_LESS_EQUAL,
        [DO_EQUAL] = X86_EQUAL,
        [DO_BRANCH_EQUAL] = X86_EQUAL,
        [DO_NOT] = X86_EQUAL,
        [DO_NOT_EQUAL] = X86_NOT_EQUAL,
        [DO_BRANCH_TRUE] = X86_NOT_EQUAL,
    };
    const bool has_one = instruction->opcode == DO_NOT || instruction->opcode == DO_BRANCH_TRUE;
    const Location right = has_one ? pooled(POOL_ZERO) : location_of(translator, instruction->operands[1]);
    write_comparison(translator, PREDICATES[instruction->opcode], instruction->operands[0], right);
}

static void write_operation(Translator *translator, const Instruction *instruction, enum VectorOpcode opcode,
                            Register first, Location second, bool is_whole) {
    const unsigned source = held(translator, first);
    write_vector(&translator->assembler, opcode, target_of(translator, instruction, is_whole), source, second);
}

/* `results` are the registers of the outputs. */
static void write_exit(Translator *translator, const Register *results) {
    Assembler *assembler = &translator->assembler;
    for (unsigned place = INPUT_COUNT; place < INPUT_COUNT + MEMORY_COUNT; place++) {
        translator->refused |= may_be_whole(translator, (Register)place);
        write_vector(assembler, X86_STORE, place, 0, double_at(MEMORY, place));
    }
    for (unsigned at = 1; at < OUTPUT_COUNT; at++)
        write_vector(assembler, X86_STORE, held(translator, results[at]), 0, double_at(OUTPUTS, at));
    write_vector(assembler, X86_COPY, 0, 0, location_of(translator, results[0]));
    write_return(assembler);
}

/* Returns the end of the jump that it wrote, if any. A division by zero goes to the start of the code. */
static uint8_t *translate_instruction(Translator *translator, const Instruction *instruction) {
    Assembler *assembler = &translator->assembler;
    const Register a = instruction->operands[0];
    const Register b = instruction->operands[1];
    const bool a_is_whole = may_be_whole(translator, a);
    const bool b_is_whole = may_be_whole(translator, b);
    const Opcode opcode = instruction->opcode;
    switch (opcode) {
    case DO_ADD:
    case DO_SUBTRACT:
    case DO_MULTIPLY:
        translator->refused |= a_is_whole && b_is_whole;
        write_operation(translator, instruction,
                        opcode == DO_ADD        ? X86_ADD
                        : opcode == DO_SUBTRACT ? X86_SUBTRACT
                                                : X86_MULTIPLY,
                        a, location_of(translator, b), false);
        return NULL;
    case DO_DIVIDE:
        write_comparison(translator, X86_EQUAL, b, pooled(POOL_ZERO));
        aim_jump(write_jump_if(assembler, SPARE_RESULT, true), translator->machine_code->code);
        write_operation(translator, instruction, X86_DIVIDE, a, location_of(translator, b), false);
        return NULL;
    case DO_NEGATIVE:
        translator->refused |= a_is_whole;
        write_operation(translator, instruction, X86_XOR, a, pooled(POOL_SIGN), false);
        return NULL;
    case DO_ABS:
        write_operation(translator, instruction, X86_AND, a, pooled(POOL_MAGNITUDE), a_is_whole);
        return NULL;
    case DO_MIN:
    case DO_MAX: /* Python keeps the first unless the second beats it */
        write_operation(translator, instruction, opcode == DO_MIN ? X86_MIN : X86_MAX, b, location_of(translator, a),
                        a_is_whole || b_is_whole);
        return NULL;
    case DO_POSITIVE:
    case DO_MOVE:
        write_vector(assembler, X86_COPY, target_of(translator, instruction, a_is_whole), 0,
                     location_of(translator, a));
        return NULL;
    case DO_NOT:
    case DO_LESS:
    case DO_LESS_EQUAL:
    case DO_EQUAL:
    case DO_NOT_EQUAL:
        write_condition(translator, instruction);
        write_vector(assembler, X86_AND, target_of(translator, instruction, true), SPARE_RESULT, pooled(POOL_ONE));
        return NULL;
    case DO_BRANCH_LESS:
    case DO_BRANCH_LESS_EQUAL:
    case DO_BRANCH_EQUAL:
    case DO_BRANCH_TRUE:
        write_condition(translator, instruction);
        return write_jump_if(assembler, SPARE_RESULT, instruction->sense);
    case DO_JUMP:
        return write_jump(assembler);
    case DO_RETURN:
        translator->refused |= OUTPUT_COUNT > 1;
        if (OUTPUT_COUNT == 1) write_exit(translator, &a);
        return NULL;
    default:
        translator->refused = true;
        return NULL;
    }
}

/* Whether an instruction and the next return a tuple of the outputs. */
static inline bool returns_outputs(const Program *program, uint32_t at) {
    const Instruction *tuple = &program->code[at];
    if (OUTPUT_COUNT == 1 || OUTPUT_COUNT > (int)MOST_OPERANDS) return false;
    return at + 1 < program->length && tuple->opcode == DO_CALL && tuple->operation == build_tuple
           && tuple->count == OUTPUT_COUNT && tuple[1].opcode == DO_RETURN && tuple[1].operands[0] == tuple->target;
}

/* Returns the code for a routine's program, or NULL. Where that fails, the code ends by calling `fail`. */
static void *translate_routine(MachineCode *self, const Routine *routine, const void *fail) {
    const Program *program = &routine->compiler.program;
    if (!self->code || program->length > MOST_TRANSLATED) return NULL;
    if (INPUT_COUNT > (int)ARGUMENT_REGISTERS || INPUT_COUNT + MEMORY_COUNT > HELD_REGISTERS) return NULL;
    Translator translator = {.assembler = {self->code}, .machine_code = self, .program = program};
    Assembler *assembler = &translator.assembler;
    write_tail_call(assembler, fail);
    void *entry = assembler->at;
    write_function_start(assembler);
    write_address(assembler, POOL, self->pool);
    if (MEMORY_COUNT) write_address(assembler, MEMORY, routine->payloads);
    if (OUTPUT_COUNT > 1) write_address(assembler, OUTPUTS, routine->outputs);
    for (unsigned place = INPUT_COUNT; place < INPUT_COUNT + MEMORY_COUNT; place++)
        write_vector(assembler, X86_LOAD, place, 0, double_at(MEMORY, place));

    memset(self->starts, 0, (program->length + 1) * sizeof *self->starts);
    memset(self->jumps, 0, program->length * sizeof *self->jumps);
    memset(self->arriving_wholes, 0, (program->length + 1) * sizeof *self->arriving_wholes);
    for (uint32_t at = 0; at < program->length && !translator.refused; at++) {
        const Instruction *instruction = &program->code[at];
        self->starts[at] = assembler->at;
        translator.wholes |= self->arriving_wholes[at];
        if (returns_outputs(program, at)) {
            write_exit(&translator, instruction->operands);
            at++;
        } else {
            self->jumps[at] = translate_instruction(&translator, instruction);
        }
        if (self->jumps[at]) self->arriving_wholes[instruction->jump] |= translator.wholes;
        if (program->code[at].opcode == DO_JUMP || program->code[at].opcode == DO_RETURN) translator.wholes = 0;
    }
    for (uint32_t at = 0; at < program->length && !translator.refused; at++) {
        if (!self->jumps[at]) continue;
        const uint8_t *destination = self->starts[program->code[at].jump];
        if (!destination) return NULL;
        aim_jump(self->jumps[at], destination);
    }
    return translator.refused ? NULL : entry;
}

#else

typedef struct {
    bool unused;
} MachineCode;

#define machine_code_open(self) ((void)(self))
#define machine_code_close(self) ((void)(self))
#define translate_routine(self, routine, fail) NULL

#endif
