/* How Python describes what the names in a program mean. cffi reads this file too. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum SymbolKind {
    SYMBOL_PLAIN,    /* it means nothing unless it is a variable */
    SYMBOL_BUILTIN,  /* `index` is its place in BUILTINS */
    SYMBOL_METHOD,   /* likewise, after a dot */
    SYMBOL_CONSTANT, /* `index` is its place among the constants */
    SYMBOL_OPENED,   /* a variable to which the opening gives that constant */
    SYMBOL_HELPER,
    SYMBOL_FOREIGN /* it has a meaning in CPython that the machine lacks */
};

typedef struct {
    const char *name;
    uint32_t kind, index;
} Symbol;

/* Values are encoded as 64-bit words: the Type, and then a number's bits; or a length, and as many code points or
 * encoded items. */
typedef struct {
    const Symbol *symbols; /* the inputs come first, and then the variables that persist between calls */
    uint32_t symbol_count, input_count, memory_count;
    const uint32_t *outputs; /* the symbols in which statements leave their results */
    uint32_t output_count;
    uint32_t key_symbol, reverse_symbol;
    const char *helpers;      /* the text of their definitions, with a Text's padding */
    const char *opening;      /* lines that start every program and only set variables, so they are read just once */
    const int64_t *constants; /* an encoded tuple */
    int64_t steps;            /* for each call */
} Definition;
