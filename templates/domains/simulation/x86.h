/* Writes the few x86-64 instructions that machine_code.h needs. Those on doubles are AVX's, with three operands. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint8_t *at; /* where the next instruction goes */
} Assembler;

enum GeneralRegister { RAX = 0, RCX = 1, RDX = 2, RSI = 6 };

/* A vector register, or the bytes at `offset` from the address in a general one. */
typedef struct {
    uint8_t number;
    bool in_memory;
    int32_t offset;
} Location;

/* The high byte is the prefix, as VEX encodes it: 1 for both halves of a register, and 3 for one double. */
enum VectorOpcode {
    X86_COPY = 0x110,
    X86_AND = 0x154,
    X86_XOR = 0x157,
    X86_TO_GENERAL = 0x17e,
    X86_LOAD = 0x310,
    X86_STORE = 0x311,
    X86_ADD = 0x358,
    X86_MULTIPLY = 0x359,
    X86_SUBTRACT = 0x35c,
    X86_MIN = 0x35d, /* a < b ? a : b */
    X86_DIVIDE = 0x35e,
    X86_MAX = 0x35f,    /* a > b ? a : b */
    X86_COMPARE = 0x3c2 /* all ones or none; a Predicate follows */
};

enum Predicate { X86_EQUAL = 0, X86_LESS = 1, X86_LESS_EQUAL = 2, X86_NOT_EQUAL = 4 };

static inline void write_bytes(Assembler *assembler, const void *bytes, size_t count) {
    memcpy(assembler->at, bytes, count);
    assembler->at += count;
}

#define WRITE_BYTES(assembler, ...) write_bytes((assembler), (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static inline Location xmm(unsigned number) {
    return (Location){.number = (uint8_t)number};
}

static inline Location double_at(enum GeneralRegister base, unsigned index) {
    return (Location){.number = base, .in_memory = true, .offset = (int32_t)(index * sizeof(double))};
}

/* `target = first op second`. An instruction with one source takes 0 as `first`. */
static inline void write_vector(Assembler *assembler, enum VectorOpcode opcode, unsigned target, unsigned first,
                                Location second) {
    enum { VEX = 0xc4, NO_INDEX = 0x40, OPCODE_MAP = 1, WITH_OFFSET = 0x80, DIRECT = 0xc0 };
    const uint8_t extensions = (target < 8) << 7 | NO_INDEX | (second.number < 8) << 5 | OPCODE_MAP;
    const uint8_t first_and_prefix = (15 - first) << 3 | opcode >> 8;
    const uint8_t operands = (second.in_memory ? WITH_OFFSET : DIRECT) | target % 8 << 3 | second.number % 8;
    WRITE_BYTES(assembler, VEX, extensions, first_and_prefix, (uint8_t)opcode, operands);
    if (second.in_memory) write_bytes(assembler, &second.offset, sizeof second.offset);
}

static inline void write_function_start(Assembler *assembler) {
    WRITE_BYTES(assembler, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
}

static inline void write_address(Assembler *assembler, enum GeneralRegister target, const void *address) {
    WRITE_BYTES(assembler, 0x48, 0xb8 + target); /* movabs */
    write_bytes(assembler, &address, sizeof address);
}

static inline void write_tail_call(Assembler *assembler, const void *function) {
    write_address(assembler, RAX, function);
    WRITE_BYTES(assembler, 0xff, 0xe0); /* jmp *%rax */
}

static inline void write_return(Assembler *assembler) {
    WRITE_BYTES(assembler, 0xc3);
}

/* A jump ends with the distance to its destination, which `aim_jump` fills in. Each returns that end. */
static inline uint8_t *write_jump(Assembler *assembler) {
    WRITE_BYTES(assembler, 0xe9, 0, 0, 0, 0);
    return assembler->at;
}

/* Jumps if the result of X86_COMPARE in a register is `truth`. */
static inline uint8_t *write_jump_if(Assembler *assembler, unsigned result, bool truth) {
    write_vector(assembler, X86_TO_GENERAL, result, 0, (Location){.number = RAX});
    WRITE_BYTES(assembler, 0x85, 0xc0);                     /* test %eax, %eax */
    WRITE_BYTES(assembler, 0x0f, 0x84 + truth, 0, 0, 0, 0); /* jz or jnz */
    return assembler->at;
}

static inline void aim_jump(uint8_t *end, const uint8_t *destination) {
    const int32_t distance = (int32_t)(destination - end);
    memcpy(end - sizeof distance, &distance, sizeof distance);
}
