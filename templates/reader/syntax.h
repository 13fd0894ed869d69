/* The words that the parser knows, and the forms that it makes. cffi reads this file too. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { MOST_ARGUMENTS = 4 };

enum Op {
    /* Leaves. */
    OP_FLOAT,
    OP_INTEGER,
    OP_TRUTH,
    OP_VARIABLE,
    OP_FITTED, /* c[i], or a plain placeholder */
    OP_TUNED,  /* tune(2.5) */
    /* Python's operators. */
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_FLOORDIV,
    OP_MOD,
    OP_POW,
    OP_NEG,
    OP_POS,
    OP_LT,
    OP_LE,
    OP_GT,
    OP_GE,
    OP_EQ,
    OP_NE,
    OP_BITAND,
    OP_BITOR,
    OP_BITXOR,
    OP_INVERT,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_IF,   /* its arguments are the condition, then the two branches */
    OP_PDIV, /* a |_div_| b */
    FIRST_FUNCTION
};

/* What follows a word: nothing special, "(" or "[". */
enum Form { BARE, CALLED, INDEXED };

enum { ROLE_FIT = 65534, ROLE_ELSE };

/* A name with its meaning. The same text may come once in each form.
 *   BARE     op is a leaf with its `index` or `number`; or OP_AND, OP_OR, OP_NOT, OP_IF, ROLE_ELSE or OP_PDIV
 *   CALLED   op is a function of `index` arguments, OP_TUNED, OP_NOT or ROLE_FIT
 *   INDEXED  op is OP_VARIABLE with `index` columns, or OP_FITTED */
typedef struct {
    const char *text;
    uint32_t length;
    uint16_t form, op;
    uint32_t index;
    double number;
    const char *expansion; /* if not NULL, a BARE word stands for this operand */
} Word;
