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
    uint32_t cue;   /* of its first piece of text */
    bool recursive; /* it can grow without end */
} Production;

/* What follows a piece: nothing more of its production, the next piece, a child that ends the production, or a
 * child and then the next piece. */
enum Then { END, NEXT, LAST_CHILD, CHILD, THEN_COUNT };

/* A piece's number with what follows it, so that the printer can go on before it has loaded the piece. */
#define CUE(piece, then) (THEN_COUNT * (piece) + (then))

/* A stretch of TEXT, which may start a line at another indentation. */
typedef struct {
    uint32_t offset, length;
    uint32_t next; /* the cue of the piece after it */
    bool new_line;
    int8_t indent;
} Piece;

/* A production of a real constant: its leading digits. The `repeats` productions from `first` on are all the same. */
typedef struct {
    uint32_t first, repeats; /* no repeats for a production of any other rule */
    bool negative;           /* so higher digits make a lower number */
} Cell;
