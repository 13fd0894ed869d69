/* The names in a Python program. One in the lexicon becomes a leaf with its word's op, index and number. Any other is
 * an OP_NAME, numbered in the order of its first use. */
#pragma once
#include "reader/core.h"

/* Whether an identifier that the lexicon lacks may be a name. Python would normalise one that is not ASCII. */
static bool is_plain_name(const char *start, size_t length) {
    static const char RESERVED[][10] = {
        "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
        "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
        "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
        "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield",    "__debug__",
    };
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)start[i] > 127) return false;
    if (length >= sizeof *RESERVED) return true;
    for (size_t i = 0; i < sizeof RESERVED / sizeof *RESERVED; i++)
        if (RESERVED[i][0] == *start && !RESERVED[i][length] && !memcmp(RESERVED[i], start, length)) return false;
    return true;
}

static bool add_unknown_name(Parser *parser, const char *start, size_t length) {
    Tree *tree = parser->tree;
    const uint64_t head = head_of(start, length);
    uint32_t number = 0;
    for (; number < tree->name_count; number++) {
        const Text name = tree->names[number];
        if (name.length == length && head_of(name.bytes, length) == head && !memcmp(name.bytes, start, length)) break;
    }
    if (number == tree->name_count) {
        if (number == MOST_NAMES || !is_plain_name(start, length)) return false;
        tree->names[tree->name_count++] = (Text){start, length};
    }
    add_leaf(parser, OP_NAME, (int32_t)number, 0);
    return true;
}

static inline bool add_known_name(Parser *parser, const char *start, const char *end, enum Form form) {
    const Word *word = look_up(parser->lexicon, start, (size_t)(end - start), form);
    if (word) add_leaf(parser, word->op, (int32_t)word->index, word->number);
    return word;
}

static inline const char *parse_identifier(Parser *parser, const char *start, enum Form form) {
    if (!starts_name(*start)) return NULL;
    const char *end = end_of_identifier(start);
    if (add_known_name(parser, start, end, form)) return end;
    return add_unknown_name(parser, start, (size_t)(end - start)) ? end : NULL;
}

/* An identifier, a keyword that is a value, or a name such as math.pi that the lexicon has whole. */
static inline const char *parse_name(Parser *parser, const char *start) {
    const char *end = end_of_identifier(start);
    if (*end == '.') {
        const char *dotted_end = end_of_identifier(end + 1);
        if (add_known_name(parser, start, dotted_end, BARE)) return dotted_end;
    }
    if (add_known_name(parser, start, end, BARE)) return end;
    if (IS_KEYWORD(start, "True") || IS_KEYWORD(start, "False"))
        add_leaf(parser, OP_TRUTH, 0, *start == 'T');
    else if (IS_KEYWORD(start, "None"))
        add_leaf(parser, OP_NONE, 0, 0);
    else if (!add_unknown_name(parser, start, (size_t)(end - start)))
        return NULL;
    return end;
}

/* Whether a value may be given to a node. Only `=` and `for` may unpack one into several. */
static bool is_target(const Tree *tree, uint32_t target, bool may_unpack) {
    const Syntax *node = &tree->nodes[target];
    if (node->op == OP_TUPLE || node->op == OP_LIST) {
        FOR_EACH_ITEM(item, tree, node) {
            if (!is_target(tree, item, true)) return false;
        }
        return may_unpack;
    }
    const bool is_name = node->op == OP_VARIABLE || (node->op >= FIRST_FUNCTION && node->op <= OP_NAME);
    return is_name || node->op == OP_SUBSCRIPT || node->op == OP_ATTRIBUTE;
}

/* The name of a parameter or a keyword argument. */
static inline const Syntax *name_in(const Parser *parser, uint32_t item) {
    const Syntax *node = &parser->nodes[item];
    return node->op == OP_KEYWORD ? &parser->nodes[node->args[0]] : node;
}

/* Whether the last node has the name of one of the `count` items from `first`. */
static inline bool repeats_name(const Parser *parser, uint32_t first, uint32_t count) {
    const Syntax *name = name_in(parser, last_node(parser));
    for (uint32_t item = first; count; count--) {
        const Syntax *earlier = name_in(parser, item);
        if (earlier->op == name->op && earlier->index == name->index) return true;
        if (count > 1) item = parser->tree->next_item[item];
    }
    return false;
}
