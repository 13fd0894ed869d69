/* A compiled program: instructions for a register machine. Helpers are inlined, so there are no calls or frames. */
#pragma once
#include "domains/programs/value.h"

/* Each instruction's `operation` is its whole meaning. Its opcode says which short cut an executor may take, when the
 * operands are plain numbers and nothing can fail. */
typedef enum {
    DO_CALL, /* no short cut */
    DO_ADD,
    DO_SUBTRACT,
    DO_MULTIPLY,
    DO_DIVIDE,
    DO_FLOOR_DIVIDE,
    DO_MODULO,
    DO_NEGATIVE,
    DO_POSITIVE,
    DO_ABS,
    DO_MIN,
    DO_MAX,
    DO_NOT,
    DO_LESS,
    DO_LESS_EQUAL,
    DO_EQUAL,
    DO_NOT_EQUAL,
    /* These jump when the operation's result is `sense`. */
    DO_BRANCH_LESS,
    DO_BRANCH_LESS_EQUAL,
    DO_BRANCH_EQUAL,
    DO_BRANCH_TRUE,
    /* These have no operation. */
    DO_MOVE,
    DO_JUMP,   /* forwards */
    DO_REPEAT, /* backwards, for one step */
    DO_NEXT,   /* the operands are a sequence and a position in it; jumps at the end */
    DO_RETURN
} Opcode;

/* The DO_REPEAT of a `while` has these in place of operands: how many such loops are open there, and the first register
 * whose value does not outlast a pass. */
enum { WHILE_DEPTH, LASTING_REGISTERS };

typedef uint16_t Register;

enum {
    MOST_INSTRUCTIONS = 32768,
    REGISTERS = 4096,
    SCRATCH = REGISTERS - 1 /* for results that are not wanted */
};

typedef struct {
    uint8_t opcode, count;
    bool sense;
    Register target, operands[MOST_OPERANDS];
    uint16_t jump;
    Operation operation;
} Instruction;

/* The arguments are in the first registers, and the constants in those from `first_constant` up to SCRATCH. */
typedef struct {
    Instruction *code;
    uint32_t length;
    Value *constants; /* by register */
    uint32_t first_constant;
    uint32_t argument_count;
    uint32_t lasting_registers; /* the most that any `while` has */
    uint32_t size;              /* the nodes of the text's tree */
    bool changes_lists;         /* if not, its arguments need no copying */
    bool assigns_arguments;     /* if not, they stay in their registers */
} Program;

/* A function or method that the grammar uses. BUILTINS, the table of them, is generated. */
typedef struct {
    Operation operation;
    Opcode opcode;
    uint32_t least, most; /* arguments, counting a method's object */
    uint32_t traits;
} Builtin;

enum Trait {
    CHANGES_LIST = 1,
    READS_ALL = 2,      /* its sequence is read at once and to the end, so a generator can be made a list first */
    IGNORES_ORDER = 4,  /* and the order of the items does not matter, so it can be given a set */
    TAKES_KEY = 8,      /* the keyword */
    TAKES_REVERSE = 16, /* the keyword */
    STOPS_AT_TRUE = 32,
    STOPS_AT_FALSE = 64,
    /* These make what the machine has no type for, so they can only be read at once. */
    MAKES_SET = 128,
    MAKES_DICT = 256,
    MAKES_MAP = 512
};
