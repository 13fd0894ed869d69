/* Reads programs of actions, sequences and conditions, in three styles that give the same tree:
 *
 *     Python:  if not a() and b() < 2:  elif c():  else:  pass   with indented blocks, or statements after the colon
 *     C:       if (!a() && b() < 2) { ... } else { ... }         with `;` after each action
 *     calls:   if_a(first, second)   progn(...)   prog2(...)   prog3(...)
 *
 * Primitives are numbered: the actions, the sensors, the sensors again as `if_` functions, and then functions of
 * numbers. A call is a node with the op FIRST_FUNCTION + that number. The includer defines ACTION_COUNT, SENSOR_COUNT
 * and the two functions declared below: see domains/statements/primitives.c.j2. */
#pragma once
#define DIALECT ACTIONS
#define SMALL_STATEMENTS
#include "reader/blocks.h"

enum { NO_PRIMITIVE = -1, FIRST_BRANCHING = ACTION_COUNT + SENSOR_COUNT, FIRST_MATH = FIRST_BRANCHING + SENSOR_COUNT };

/* Takes the name at the cursor if its number is in [first, end), and returns that or NO_PRIMITIVE. */
static inline int read_among(const char **cursor, int first, int end);
static inline uint32_t arity_of(int primitive);

static inline bool is_sensor(int primitive) {
    return primitive >= ACTION_COUNT && primitive < FIRST_BRANCHING;
}

static inline void add_call(Parser *parser, int primitive) {
    add_node(parser, FIRST_FUNCTION + (uint32_t)primitive, 0, 0, 0);
}

static __attribute__((noinline)) const char *parse_any_call(Parser *parser, const char *at, int primitive) {
    return parse_arguments(parser, at, FIRST_FUNCTION + (uint32_t)primitive, arity_of(primitive));
}

/* What follows a primitive's name. */
static inline const char *parse_call(Parser *parser, const char *at, int primitive) {
    if (arity_of(primitive) || !STARTS_WITH(at, "()")) return parse_any_call(parser, at, primitive);
    add_call(parser, primitive);
    return at + 2;
}

/* ---- Conditions and numbers ---- */

static inline const char *parse_named(Parser *parser, const char *at) {
    int primitive = read_among(&at, ACTION_COUNT, FIRST_BRANCHING);
    if (primitive == NO_PRIMITIVE) primitive = read_among(&at, FIRST_MATH, INT32_MAX);
    if (primitive != NO_PRIMITIVE) return parse_call(parser, at, primitive);
    const bool truth = TAKE_KEYWORD(&at, "True") || TAKE_KEYWORD(&at, "true");
    if (!truth && !TAKE_KEYWORD(&at, "False") && !TAKE_KEYWORD(&at, "false")) return NULL;
    add_leaf(parser, OP_TRUTH, 0, truth);
    return at;
}

static inline const char *parse_unnamed(Parser *parser, const char *at) {
    return *at == '(' ? parse_bracketed(parser, at, 1, &(uint32_t){0}) : parse_number(parser, at);
}

static __attribute__((noinline)) const char *parse_any_condition(Parser *parser, const char *at) {
    return parse_expression(parser, at, OR);
}

/* Most conditions are one sensor, which is quicker to look for first. */
static inline const char *parse_condition(Parser *parser, const char *start) {
    const char *at = start + 1;
    const int primitive = *start == ' ' ? read_among(&at, ACTION_COUNT, FIRST_BRANCHING) : NO_PRIMITIVE;
    if (primitive == NO_PRIMITIVE || arity_of(primitive) || !STARTS_WITH(at, "():"))
        return parse_any_condition(parser, start);
    add_call(parser, primitive);
    return at + 2;
}

/* ---- Statements that are calls ---- */

static const char *parse_combination(Parser *parser, const char *at);

static inline const char *parse_simple(Parser *parser, const char *at) {
    const int action = read_among(&at, 0, ACTION_COUNT);
    return action == NO_PRIMITIVE ? parse_combination(parser, at) : parse_call(parser, at, action);
}

/* As an argument, an action needs no brackets. Passes a NULL on. */
static const char *parse_argument(Parser *parser, const char *at) {
    if (!at) return NULL;
    at = skip(parser, at);
    const int primitive = read_among(&at, 0, ACTION_COUNT);
    if (primitive == NO_PRIMITIVE) return parse_combination(parser, at);
    at = skip(parser, at);
    if (*at == '(' || arity_of(primitive)) return parse_call(parser, at, primitive);
    add_call(parser, primitive);
    return at;
}

static const char *parse_progn(Parser *parser, const char *at) {
    Items statements = {0};
    for (const char *next = open_bracket(parser, at, '('); next; next = expect(parser, at, ',')) {
        at = parse_argument(parser, next);
        if (!at) return NULL;
        append_item(parser, &statements);
    }
    if (!statements.count) return NULL;
    add_block(parser, statements);
    return close_bracket(parser, at, ')');
}

static const char *parse_branching(Parser *parser, const char *at, int sensor) {
    if (arity_of(sensor)) return NULL;
    add_call(parser, sensor);
    const uint32_t condition = last_node(parser);
    at = parse_argument(parser, open_bracket(parser, at, '('));
    const uint32_t body = last_node(parser);
    at = parse_argument(parser, expect(parser, at, ','));
    const uint32_t other = last_node(parser);
    if (at) add_node(parser, OP_IF_STATEMENT, 3, condition, body)->args[2] = other;
    return close_bracket(parser, at, ')');
}

/* A statement that is no action. */
static __attribute__((noinline)) const char *parse_combination(Parser *parser, const char *at) {
    const int primitive = read_among(&at, FIRST_BRANCHING, FIRST_MATH);
    if (primitive != NO_PRIMITIVE) return parse_branching(parser, at, primitive - SENSOR_COUNT);
    if (TAKE_KEYWORD(&at, "progn") || TAKE_KEYWORD(&at, "prog2") || TAKE_KEYWORD(&at, "prog3"))
        return parse_progn(parser, at);
    if (!TAKE_KEYWORD(&at, "pass")) return NULL;
    add_leaf(parser, OP_PASS, 0, 0);
    return at;
}

static inline const char *parse_compound(Parser *parser, const char *at) {
    (void)parser;
    return at;
}

/* ---- With braces, where line ends mean nothing ---- */

static const char *parse_braced_statement(Parser *parser, const char *at);

/* Reads statements up to a closing brace or the end of the text. */
static const char *parse_braced_block(Parser *parser, const char *at) {
    Items statements = {0};
    for (at = skip(parser, at); *at && *at != '}'; at = skip(parser, at)) {
        at = parse_braced_statement(parser, at);
        if (!at) return NULL;
        append_item(parser, &statements);
    }
    add_block(parser, statements);
    return at;
}

static const char *parse_braced_if(Parser *parser, const char *at) {
    at = parse_expression(parser, at, OR);
    const uint32_t condition = last_node(parser);
    if (at) at = parse_braced_statement(parser, at);
    if (!at) return NULL;
    const uint32_t body = last_node(parser);
    uint32_t other = NO_NODE;
    at = skip(parser, at);
    if (TAKE_KEYWORD(&at, "else")) {
        at = parse_braced_statement(parser, at);
        other = last_node(parser);
    }
    if (at) add_node(parser, OP_IF_STATEMENT, 3, condition, body)->args[2] = other;
    return at;
}

static const char *parse_braced_statement(Parser *parser, const char *at) {
    if (++parser->indents > MOST_BRACKETS) return NULL;
    at = skip(parser, at);
    if (*at == '{') {
        at = expect(parser, parse_braced_block(parser, at + 1), '}');
    } else if (TAKE_KEYWORD(&at, "if")) {
        at = parse_braced_if(parser, at);
    } else if (*at == ';') {
        add_leaf(parser, OP_PASS, 0, 0);
        at++;
    } else {
        at = parse_simple(parser, at);
        const char *after_semicolon = expect(parser, at, ';');
        if (after_semicolon) at = after_semicolon;
    }
    parser->indents--;
    return at;
}

/* A text with a colon has indented blocks. */
static inline enum Parsed parse_actions(Tree *tree, Text text) {
    Parser parser;
    if (!begin_tree(&parser, tree, NULL, text)) return NO_MEMORY;
    if (memchr(text.bytes, ':', text.length)) return end_tree(&parser, parse_module(&parser, text.bytes), text);
    parser.brackets = 1;
    return end_tree(&parser, parse_braced_block(&parser, text.bytes), text);
}
