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

/* What only programs have. Arguments are in brackets, in the order of `args`; one marked ? may be NO_NODE, and `items`
 * is a sequence of any length: see tree.h. The numbers are above those of any domain's functions. */
enum ProgramOp {
    /* Leaves. */
    OP_NAME = 0x8000, /* one that the lexicon lacks: Tree.names[index] */
    OP_NONE,
    OP_STRING,       /* `index` code points, from Tree.letters + start */
    OP_HUGE_INTEGER, /* past 2**63 - 1 */
    /* Expressions. */
    OP_LEFT_SHIFT,
    OP_RIGHT_SHIFT,
    OP_IN,
    OP_NOT_IN,
    OP_IS,
    OP_IS_NOT,
    OP_CHAIN,         /* a < b < c: items are comparisons, and each starts with the node that ends the one before */
    OP_LIST,          /* items */
    OP_TUPLE,         /* items */
    OP_SUBSCRIPT,     /* (value, index or OP_SLICE) */
    OP_SLICE,         /* (lower?, upper?, step?) */
    OP_ATTRIBUTE,     /* (value, name); the name is looked up as an ATTRIBUTE */
    OP_CALL,          /* (function) and items; for a method, the function is an OP_ATTRIBUTE */
    OP_KEYWORD,       /* (name, value): an item of a call, or a parameter with a default */
    OP_COMPREHENSION, /* (element) and items, which are OP_FOR_CLAUSE and OP_IF_CLAUSE; in square brackets */
    OP_GENERATOR,     /* the same, in round brackets */
    OP_FOR_CLAUSE,    /* (target, iterable) */
    OP_IF_CLAUSE,     /* (condition) */
    /* Statements. An expression is one too. A target is a name, subscript or attribute, or a tuple or list of them. */
    OP_BLOCK,        /* two or more items; a block of one statement is that statement */
    OP_ASSIGN,       /* (value) and items, which are the targets: a = b = value */
    OP_AUGMENTED,    /* (target, value); `index` is the operator, such as OP_ADD for += */
    OP_DELETE,       /* (target) */
    OP_IF_STATEMENT, /* (condition, body, else?); `elif` is an `if` in the else */
    OP_WHILE,        /* (condition, body, else?) */
    OP_FOR,          /* (target, iterable, body, else?) */
    OP_DEF,          /* (name, body) and items, which are the parameters */
    OP_RETURN,       /* (value?) */
    OP_BREAK,
    OP_CONTINUE,
    OP_PASS
};

/* What follows a word: nothing special, "(" or "[". An ATTRIBUTE comes after a dot. */
enum Form { BARE, CALLED, INDEXED, ATTRIBUTE };

enum { ROLE_FIT = 65534 };

/* A name with its meaning. The same text may come once in each form. In formulas:
 *   BARE     op is a leaf with its `index` or `number`; the text may be in quotes
 *   CALLED   op is a function of `index` arguments, OP_TUNED or ROLE_FIT
 *   INDEXED  op is OP_VARIABLE with `index` columns, or OP_FITTED
 * In Python programs, a BARE word or an ATTRIBUTE becomes a leaf with its op, `index` and `number`. */
typedef struct {
    const char *text;
    uint32_t length;
    uint16_t form, op;
    uint32_t index;
    double number;
    const char *expansion;  /* if not NULL, a BARE word stands for this operand */
    const int32_t *columns; /* if not NULL, the column for each index of an INDEXED word, or -1 */
} Word;
