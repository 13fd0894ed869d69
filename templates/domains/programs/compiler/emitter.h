/* The compiler's state, and how it adds instructions, constants and jumps to a program.
 *
 * Variables and intermediate values take registers from the bottom, as on a stack. A function that compiles an
 * expression returns the register of its value. It is given a `wanted` register, which it may use for its last write.
 */
#pragma once
#include "domains/programs/language.h"

enum {
    ANYWHERE = REGISTERS, /* in place of a wanted register */
    FIRST_FOR_CONSTANTS = REGISTERS / 2,
    NO_JUMPS = UINT16_MAX, /* see Jumps */
    DEEPEST_TREE = 400,    /* with the helpers inlined */
    MOST_VISITS = 200000,  /* of nodes, likewise */
    FOLDING_STEPS = 4096   /* for the values that are worked out while compiling */
};

/* The jumps to a place that is still to come, linked through their `jump` fields. */
typedef uint16_t Jumps;

typedef struct {
    uint32_t symbol;
    uint32_t hidden; /* the variable that had this symbol before */
    Register place;
    bool always_bound;
    bool is_callers; /* the register still is the argument's own */
} Variable;

typedef struct {
    Jumps breaks, continues;
} Loop;

/* The program's own text, or a function that is being inlined. */
typedef struct Frame {
    const Tree *tree;
    const Syntax *definition; /* NULL for the former */
    const struct Frame *caller;
    uint32_t first_variable;
    Register result;
    Jumps returns;
    Loop *loop;
} Frame;

typedef struct {
    const Language *language;
    Program program;
    Tree tree;
    Arena arena;
    Machine folder; /* its heap holds the constants */
    Str *literals;  /* by register */
    Variable *variables;
    uint32_t *variable_named; /* by symbol; an entry may be stale */
    Frame *frame;
    uint32_t variable_count, free_register, last_label, depth, visits, open_whiles;
    bool after_opening; /* the text began with the definition's opening, which was not read */
    uint64_t assigned;  /* the variables that are sure to have a value here; see bit_of */
    bool clears_locals; /* some variable may be read before it has a value */
    Text refused;       /* the word that the machine lacks, if that is why a text was not compiled */
    sigjmp_buf handler;
} Compiler;

enum Interruption { REFUSED = 1, START_AGAIN };

static __attribute__((noreturn, noinline)) void refuse_word(Compiler *compiler, Text word) {
    compiler->refused = word;
    siglongjmp(compiler->handler, REFUSED);
}

static inline __attribute__((noreturn)) void refuse(Compiler *compiler, const char *word) {
    refuse_word(compiler, (Text){word, strlen(word)});
}

ALWAYS_INLINE void refuse_as_too_large_if(Compiler *compiler, bool condition) {
    if (__builtin_expect(condition, 0)) refuse(compiler, "");
}

ALWAYS_INLINE const Syntax *node_at(const Compiler *compiler, uint32_t number) {
    return &compiler->frame->tree->nodes[number];
}

/* Each function that recurses calls these around its work. */
ALWAYS_INLINE void descend(Compiler *compiler) {
    refuse_as_too_large_if(compiler, ++compiler->depth > DEEPEST_TREE || ++compiler->visits > MOST_VISITS);
}

ALWAYS_INLINE void ascend(Compiler *compiler) {
    compiler->depth--;
}

/* ---- Registers ---- */

ALWAYS_INLINE Register new_register(Compiler *compiler) {
    refuse_as_too_large_if(compiler, compiler->free_register >= FIRST_FOR_CONSTANTS);
    return (Register)compiler->free_register++;
}

ALWAYS_INLINE Register wanted_or_new(Compiler *compiler, Register wanted) {
    return wanted == ANYWHERE ? new_register(compiler) : wanted;
}

ALWAYS_INLINE bool is_constant(const Compiler *compiler, Register place) {
    return place >= compiler->program.first_constant;
}

ALWAYS_INLINE Register constant(Compiler *compiler, Value value) {
    Program *program = &compiler->program;
    refuse_as_too_large_if(compiler, program->first_constant == FIRST_FOR_CONSTANTS);
    Register place = (Register)--program->first_constant;
    program->constants[place].as = value.as;
    program->constants[place].type = value.type;
    return place;
}

/* ---- Instructions ---- */

ALWAYS_INLINE Instruction *emit(Compiler *compiler, Opcode opcode, Register target) {
    refuse_as_too_large_if(compiler, compiler->program.length == MOST_INSTRUCTIONS);
    Instruction *instruction = memset(&compiler->program.code[compiler->program.length++], 0, sizeof *instruction);
    instruction->opcode = (uint8_t)opcode;
    instruction->target = target;
    return instruction;
}

ALWAYS_INLINE void emit_move(Compiler *compiler, Register target, Register source) {
    if (target == source) return;
    Instruction *move = emit(compiler, DO_MOVE, target);
    move->operands[0] = source;
    move->count = 1;
}

typedef struct {
    Register places[MOST_OPERANDS];
    uint32_t count;
} Operands;

#define OPERANDS(...) (&(Operands){{__VA_ARGS__}, sizeof((Register[]){__VA_ARGS__}) / sizeof(Register)})

static Instruction *emit_operation(Compiler *compiler, Opcode opcode, Operation operation, const Operands *operands,
                                   Register target) {
    Instruction *instruction = emit(compiler, opcode, target);
    instruction->operation = operation;
    instruction->count = (uint8_t)operands->count;
    for (uint32_t at = 0; at < operands->count; at++)
        instruction->operands[at] = operands->places[at];
    return instruction;
}

/* Works an operation out now, if its operands are constants and its result cannot change. */
static inline bool fold_constants(Compiler *compiler, Operation operation, const Operands *operands, Value *result) {
    Value args[MOST_OPERANDS];
    for (uint32_t at = 0; at < operands->count; at++) {
        if (!is_constant(compiler, operands->places[at])) return false;
        args[at].as = compiler->program.constants[operands->places[at]].as;
        args[at].type = compiler->program.constants[operands->places[at]].type;
    }
    if (!attempt(&compiler->folder, operation, args, operands->count, result)) return false;
    return result->type != TYPE_LIST && result->type != TYPE_ITERATOR;
}

static Register compute(Compiler *compiler, Opcode opcode, Operation operation, const Operands *operands,
                        Register wanted) {
    Value result;
    if (fold_constants(compiler, operation, operands, &result)) return constant(compiler, result);
    return emit_operation(compiler, opcode, operation, operands, wanted_or_new(compiler, wanted))->target;
}

/* ---- Jumps ---- */

ALWAYS_INLINE void add_jump(Compiler *compiler, Instruction *instruction, Jumps *jumps) {
    instruction->jump = *jumps;
    *jumps = (Jumps)(instruction - compiler->program.code);
}

static inline void emit_jump(Compiler *compiler, Jumps *jumps) {
    add_jump(compiler, emit(compiler, DO_JUMP, SCRATCH), jumps);
}

/* The place of the next instruction, for jumps to go to. */
ALWAYS_INLINE uint16_t label(Compiler *compiler) {
    compiler->last_label = compiler->program.length;
    return (uint16_t)compiler->last_label;
}

/* Makes the jumps arrive at the next instruction. One that would only skip itself is dropped. */
static void land(Compiler *compiler, Jumps jumps) {
    Program *program = &compiler->program;
    if (jumps == program->length - 1 && program->code[jumps].opcode == DO_JUMP
        && compiler->last_label < program->length)
        jumps = program->code[--program->length].jump;
    while (jumps != NO_JUMPS) {
        Instruction *instruction = &program->code[jumps];
        jumps = instruction->jump;
        instruction->jump = label(compiler);
    }
}
