/* The reader turns text into the tree of tree.h. A domain includes one of its three dialects:
 *
 *     formulas.h   one expression, in the names of a lexicon
 *     actions.h    actions, sensors and conditions, with indentation or braces
 *     python.h     Python's statements and expressions
 *
 * They share this file, operators.h and blocks.h. Each defines DIALECT first, so it pays for no other's syntax.
 *
 * A function named parse_... takes a place in the text. It returns the place after what it read, which is then the
 * last node, or NULL if the text is malformed. */
#pragma once
#include "reader/lexer.h"
#include "reader/lexicon.h"
#include "reader/tree.h"

enum Dialect { FORMULAS, ACTIONS, PYTHON };

/* Python refuses more than 200 open brackets, and runs out of stack on a few thousand prefix operators. */
enum { MOST_BRACKETS = 200, MOST_DEPTH = 1500, MOST_NAMES = 500 };

typedef struct {
    Syntax *nodes;
    size_t count;
    Tree *tree;
    const Lexicon *lexicon;
    uint32_t brackets, depth, indents, loops; /* how many of each are open */
    uint32_t letter_count;
    int64_t margin; /* of the line being read: see blocks.h */
} Parser;

/* Makes room for the largest tree that the text can give. False when out of memory. */
static inline bool begin_tree(Parser *parser, Tree *tree, const Lexicon *lexicon, Text text) {
    const size_t most_nodes = 2 * text.length + 2;
    const size_t link_bytes = DIALECT == FORMULAS ? 0 : most_nodes * sizeof *tree->next_item;
    const size_t name_bytes = DIALECT == PYTHON ? MOST_NAMES * sizeof *tree->names : 0;
    const size_t letter_bytes = DIALECT == PYTHON ? text.length * sizeof *tree->letters : 0;
    if (!buffer_reserve(&tree->memory, most_nodes * sizeof(Syntax) + name_bytes + link_bytes + letter_bytes))
        return false;
    tree->nodes = tree->memory.bytes;
    tree->fitted = 0;
    if (DIALECT != FORMULAS) {
        tree->names = (Text *)(tree->nodes + most_nodes);
        tree->next_item = (uint32_t *)((char *)tree->names + name_bytes);
        tree->letters = tree->next_item + most_nodes;
        tree->name_count = 0;
    }
    *parser = (Parser){.nodes = tree->nodes, .tree = tree, .lexicon = lexicon};
    return true;
}

/* `end` is where reading stopped. */
static inline enum Parsed end_tree(const Parser *parser, const char *end, Text text) {
    parser->tree->count = (uint32_t)parser->count;
    return end == text.bytes + text.length ? PARSED : NOT_PARSED;
}

static inline uint32_t last_node(const Parser *parser) {
    return (uint32_t)parser->count - 1;
}

/* Field by field: copying a struct that was just put together stalls the processor. */
static inline Syntax *add_node(Parser *parser, uint32_t op, uint32_t arity, uint32_t first, uint32_t second) {
    Syntax *node = memset(&parser->nodes[parser->count++], 0, sizeof *node);
    node->op = (uint16_t)op;
    node->arity = (uint8_t)arity;
    node->args[0] = first;
    node->args[1] = second;
    return node;
}

static inline Syntax *add_leaf(Parser *parser, uint32_t op, int32_t index, double number) {
    Syntax *leaf = add_node(parser, op, 0, 0, 0);
    leaf->index = index;
    leaf->number = number;
    return leaf;
}

/* The items of a node that is still to be added. Starts zeroed. */
typedef struct {
    uint32_t first, last, count;
} Items;

/* Appends the last node. */
static inline void append_item(Parser *parser, Items *items) {
    const uint32_t item = last_node(parser);
    if (items->count++)
        parser->tree->next_item[items->last] = item;
    else
        items->first = item;
    items->last = item;
}

static inline void give_items(Parser *parser, Syntax *node, Items items) {
    node->index = (int32_t)items.count;
    node->first_item = items.count ? items.first : NO_NODE;
    if (items.count) parser->tree->next_item[items.last] = NO_NODE;
}

/* Skips what means nothing: blanks, line ends inside brackets, and Python's comments and continued lines. */
static inline const char *skip(const Parser *parser, const char *at) {
    at = skip_blanks(at, parser->brackets > 0);
    while (DIALECT == PYTHON && (*at == '#' || (*at == '\\' && at[1] == '\n' && at[2])))
        at = skip_blanks(*at == '#' ? end_of_comment(at) : at + 2, parser->brackets > 0);
    return at;
}

/* Returns the place after the sign. Like the next two, it passes a NULL on. */
static inline const char *expect(const Parser *parser, const char *at, char sign) {
    if (!at) return NULL;
    if (*at != sign) at = skip(parser, at);
    return *at == sign ? at + 1 : NULL;
}

static inline const char *open_bracket(Parser *parser, const char *at, char sign) {
    at = expect(parser, at, sign);
    return ++parser->brackets <= MOST_BRACKETS ? at : NULL;
}

static inline const char *close_bracket(Parser *parser, const char *at, char sign) {
    at = expect(parser, at, sign);
    parser->brackets--;
    return at;
}
