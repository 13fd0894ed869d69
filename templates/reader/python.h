/* Reads a Python program, or the body of a function, into a tree of the shape that Python's `ast` gives it.
 *
 *     Lexicon lexicon = lexicon_of(&arena, words, count);      once
 *     if (parse_python(&tree, &lexicon, text) == PARSED) ...   the root is tree.nodes[tree.count - 1]
 *
 * What Python would not compile is malformed. So is the Python that syntax.h has no node for, such as dictionaries,
 * `lambda`, `try`, `import`, starred values, prefixed strings, and numbers that are not plain decimals. */
#pragma once
#define DIALECT PYTHON
#include "reader/atoms.h"
#include "reader/blocks.h"

enum { MOST_LOOPS = 20 }; /* inside one another: Python's limit */

/* What follows the first target of `a = b = value`. */
static const char *parse_assignment(Parser *parser, const char *at) {
    Items targets = {0};
    while (*at == '=') {
        if (!is_target(parser->tree, last_node(parser), true)) return NULL;
        append_item(parser, &targets);
        at = parse_values(parser, at + 1, IF);
        if (!at) return NULL;
    }
    give_items(parser, add_node(parser, OP_ASSIGN, 1, last_node(parser), 0), targets);
    return at;
}

/* An expression, alone or as the target of an assignment. */
static inline const char *parse_expression_statement(Parser *parser, const char *at) {
    at = parse_values(parser, at, IF);
    if (!at) return NULL;
    if (*at == '=') return parse_assignment(parser, at);
    const Infix infix = infix_at(parser, at);
    if (!is_augmenting(infix, at)) return at;
    const uint32_t target = last_node(parser);
    at = is_target(parser->tree, target, false) ? parse_values(parser, at + infix.length + 1, IF) : NULL;
    if (at) add_node(parser, OP_AUGMENTED, 2, target, last_node(parser))->index = infix.op;
    return at;
}

static const char *parse_return(Parser *parser, const char *at) {
    at = skip(parser, at);
    const bool has_value = *at && *at != '\n' && *at != ';';
    if (has_value) at = parse_values(parser, at, IF);
    if (at) add_node(parser, OP_RETURN, 1, has_value ? last_node(parser) : NO_NODE, 0);
    return at;
}

static const char *parse_delete(Parser *parser, const char *at) {
    at = parse_values(parser, at, IF);
    if (!at || !is_target(parser->tree, last_node(parser), true)) return NULL;
    add_node(parser, OP_DELETE, 1, last_node(parser), 0);
    return at;
}

static inline const char *parse_simple(Parser *parser, const char *at) {
    if (TAKE_KEYWORD(&at, "return")) return parse_return(parser, at);
    if (TAKE_KEYWORD(&at, "del")) return parse_delete(parser, at);
    if (TAKE_KEYWORD(&at, "pass"))
        add_leaf(parser, OP_PASS, 0, 0);
    else if (parser->loops && TAKE_KEYWORD(&at, "break"))
        add_leaf(parser, OP_BREAK, 0, 0);
    else if (parser->loops && TAKE_KEYWORD(&at, "continue"))
        add_leaf(parser, OP_CONTINUE, 0, 0);
    else
        return parse_expression_statement(parser, at);
    return at;
}

static inline const char *parse_condition(Parser *parser, const char *at) {
    return parse_expression(parser, at, IF);
}

/* Reads the body of a loop and its `else` into `blocks`. Passes a NULL on. */
static const char *parse_loop_blocks(Parser *parser, const char *at, uint32_t blocks[2]) {
    const int64_t margin = parser->margin;
    if (++parser->loops > MOST_LOOPS) return NULL;
    at = parse_suite(parser, at);
    parser->loops--;
    blocks[0] = last_node(parser);
    return parse_else(parser, at, margin, &blocks[1]);
}

static const char *parse_while(Parser *parser, const char *at) {
    uint32_t blocks[2];
    at = parse_condition(parser, at);
    const uint32_t condition = last_node(parser);
    at = parse_loop_blocks(parser, at, blocks);
    if (at) add_node(parser, OP_WHILE, 3, condition, blocks[0])->args[2] = blocks[1];
    return at;
}

static const char *parse_for(Parser *parser, const char *at) {
    uint32_t blocks[2];
    at = parse_loop_target(parser, at);
    const uint32_t target = last_node(parser);
    if (at) at = parse_values(parser, at, IF);
    const uint32_t iterable = last_node(parser);
    at = parse_loop_blocks(parser, at, blocks);
    if (at) memcpy(add_node(parser, OP_FOR, 4, target, iterable)->args + 2, blocks, sizeof blocks);
    return at;
}

static const char *parse_def(Parser *parser, const char *at) {
    const uint32_t loops_outside = parser->loops;
    Items parameters = {0};
    at = parse_identifier(parser, skip(parser, at), BARE);
    const uint32_t name = last_node(parser);
    at = parse_call_items(parser, at, &parameters, true);
    parser->loops = 0;
    at = parse_suite(parser, at);
    parser->loops = loops_outside;
    if (at) give_items(parser, add_node(parser, OP_DEF, 2, name, last_node(parser)), parameters);
    return at;
}

static inline const char *parse_compound(Parser *parser, const char *at) {
    if (TAKE_KEYWORD(&at, "for")) return parse_for(parser, at);
    if (TAKE_KEYWORD(&at, "while")) return parse_while(parser, at);
    if (TAKE_KEYWORD(&at, "def")) return parse_def(parser, at);
    return at;
}

static inline enum Parsed parse_python(Tree *tree, const Lexicon *lexicon, Text text) {
    Parser parser;
    if (!begin_tree(&parser, tree, lexicon, text)) return NO_MEMORY;
    return end_tree(&parser, parse_module(&parser, text.bytes), text);
}
