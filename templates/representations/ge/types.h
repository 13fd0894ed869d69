/* The GE family. A genome is a row of codons; in random order, the seed of that order stands before them. */
#pragma once

/* These follow the choices of the settings. */
enum Order { DEPTH_FIRST, BREADTH_FIRST, RANDOM_ORDER, BY_CODON };
enum Initialisation { SENSIBLE, DEEP, RANDOM_CODONS, POSITION_INDEPENDENT };
enum Cut { SEPARATE_POINTS, SAME_POINT };
enum Within { USED_CODONS, ALL_CODONS };
enum TooDeep { LEAVE_INVALID, REDRAW };

/* The part of a codon that makes a choice: codon / unit % base. `reciprocal` is 2^64 / (unit * base), rounded up. */
typedef struct {
    uint64_t reciprocal;
    uint32_t unit, base;
} Digit;

/* What sets one member of the family apart. */
typedef struct {
    enum Order order;
    const Digit *digits; /* one for each rule, or the one by which a codon votes */
    bool eager;          /* a rule of one choice reads a codon */
    uint32_t wraps;
} Variant;

typedef struct {
    uint32_t height, steps, codons, codon_size;
} Limits;

enum { CODON_BITS = 31 };
enum { WIDE_CHILDREN = 3, WIDE_MOVE = 8 }; /* children, and waiting nodes, that are handled without a branch */

/* A production, laid out for the hot loop: its first three children, the second repeated if it is the last. */
typedef struct {
    _Alignas(CACHE_LINE / 2) uint32_t production;
    uint32_t arity, children[WIDE_CHILDREN];
} Move;

/* A node of a tree that is built out of order. Its children stand together. */
typedef struct {
    Pending symbol;
    uint32_t production, arity, children;
} Node;

enum Ending { COMPLETE, UNFINISHED, TOO_DEEP };

/* How a mapping ended, and how many codons it used: all of them, unless it was complete without wrapping. */
typedef struct {
    enum Ending ending;
    uint32_t used;
} Reading;

enum { MEMO_SLOTS = 4096 };

typedef struct {
    uint64_t key;
    Reading reading;
} Memo;
