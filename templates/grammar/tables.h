/* The types of the tables that describe the user's grammar in a mapper. Rules and productions are numbered from 0. */
#pragma once
#include "engine/abi.h"

/* `height` is the least height of a tree, and `size` the fewest steps when every choice is one of least height. */
typedef struct {
    uint32_t first, choices; /* its productions */
    uint32_t height, size;
    bool recursive; /* one of its productions is */
} Rule;

typedef struct {
    uint32_t rule;
    uint32_t arity, children; /* the rules that it refers to start at CHILDREN[children] */
    uint32_t height, size;
    uint32_t piece; /* its first piece of text */
    bool recursive; /* it can grow without end */
} Production;

enum Mark { NO_MARK, NEWLINE, INDENT, DEDENT };

/* What follows a piece: nothing more of its production, the next piece, a child and then the next piece,
 * or a child that ends the production. */
enum Then { END, NEXT, CHILD, LAST_CHILD };

/* A mark and then a stretch of text, in TEXT. */
typedef struct {
    uint32_t offset, length;
    uint8_t mark, then;
} Piece;
