/* The tree that the reader makes of any text. It is an array, in which a node follows all that it is made of, so the
 * root is last. The kinds of node are listed in syntax.h.
 *
 *     Tree tree = {0};                    one for each thread, used for text after text
 *     ...
 *     free(tree.memory.bytes);
 *
 * `a + b + c + ...` is as deep as it is long, so a pass that recurses must count its own depth. */
#pragma once
#include "engine/memory.h"
#include "reader/syntax.h"

#define NO_NODE UINT32_MAX
enum { FRESH = -1 };

typedef struct {
    uint16_t op;
    uint8_t arity; /* how many of `args` are nodes, or NO_NODE where one was left out */
    bool called;   /* written as a function, such as add(a, b); or a tune() inside fit() */
    int32_t index; /* a word's own; a variable's column; the i of c[i], or FRESH; the number of items */
    uint32_t args[MOST_ARGUMENTS];
    union {
        double number;       /* of a leaf */
        uint32_t first_item; /* NO_NODE if there are none */
        uint32_t start;      /* of a string */
    };
} Syntax;

typedef struct {
    Buffer memory;
    Syntax *nodes;
    uint32_t count;
    uint32_t fitted; /* how many nodes are constants that the search fits */
    /* For programs only: */
    uint32_t *next_item; /* for each node that is an item, the next one or NO_NODE */
    uint32_t *letters;   /* the code points of all the strings */
    Text *names;         /* the distinct names that the lexicon lacks; they point into the text */
    uint32_t name_count;
} Tree;

enum Parsed { PARSED, NOT_PARSED, NO_MEMORY };

#define FOR_EACH_ITEM(item, tree, node)                                                                                \
    for (uint32_t item = (node)->first_item; item != NO_NODE; item = (tree)->next_item[item])

/* The exact value of an OP_INTEGER in a Python program, of which `number` is the nearest double. */
static inline int64_t integer_of(const Syntax *leaf) {
    return (int64_t)((uint64_t)leaf->args[1] << 32 | leaf->args[0]);
}
