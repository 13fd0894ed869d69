/* The tables and the scratch memory of TAG3P. */
#pragma once

/* SITE: a production whose rule has auxiliary trees. LEXEME: one that leads to no recursion, and VARIES: its rule has
 * another lexeme. The marks are described in genome.h. */
enum { SITE = 1, LEXEME = 2, VARIES = 4, ADJOIN = 8, FOOT = 16, HOLE = 32 };

/* A word is a production, a mark for a rule, or the hole in a subtree that is not attached. */
enum { FIRST_ADJOIN = PRODUCTION_COUNT, FIRST_FOOT = FIRST_ADJOIN + RULE_COUNT, HOLE_WORD = FIRST_FOOT + RULE_COUNT };

typedef struct {
    uint32_t arity;
    uint16_t rule, flags;
} Token;

/* The elementary trees are those of a grammar without recursion, whose rules are states. A foot has no choices. */
typedef struct {
    uint32_t first, choices;
    uint32_t smallest, steps;
} State;

typedef struct {
    uint32_t production, productions; /* any one of these */
    uint32_t below;                   /* its children's states start at STATES_BELOW[below] */
    uint32_t extra;                   /* the steps that it needs beyond the state's smallest choice */
    uint32_t odds[2];                 /* the least random number that picks it, for each value of equal_odds */
} Choice;

enum { NO_STATE = -1 };

typedef struct {
    int32_t auxiliary, lexicon;
} Roots;

/* A subtree of the derivation tree, as it lies in a genome: [begin, hole) and [hole_end, end). */
typedef struct {
    uint32_t begin, hole, hole_end, end;
} Branch;

/* A word of a tree that is being grown. Its children are the links from `children` on. */
typedef struct {
    uint32_t word, children;
} Link;

typedef struct {
    Link *links;
    uint32_t *sites; /* the open ones */
    uint32_t count, site_count;
    uint32_t spare; /* steps */
} LinkedTree;

/* An entry on the stack of a walk over a tree. */
typedef struct {
    uint32_t node, label;
} Visit;

/* A node of the derivation tree. */
typedef struct {
    uint32_t begin, parent;
    bool has_children, has_root, has_foot;
} TagNode;

/* A child or a lexeme of a node that is being replaced. */
typedef struct {
    Branch branch;
    bool placed;
} Part;

/* What `encode` knows of a step of a derivation. */
typedef struct {
    uint32_t end;
    uint32_t root;    /* the step that stands here once the auxiliary trees are taken out */
    uint32_t adjoins; /* the auxiliary trees that start here */
    bool under_foot;
} Reduction;
