/* What stands between the operators of a Python program: names, literals, lists, tuples and comprehensions, with the
 * calls, subscripts and attributes that follow them. */
#pragma once
#include "reader/names.h"
#include "reader/operators.h"
#include "reader/strings.h"

/* Whether a comma that comes before this place was the last of its sequence. */
static inline bool ends_sequence(const char *at) {
    return !*at || strchr(")]=:;\n", *at) || IS_KEYWORD(at, "in");
}

/* Reads the rest of a sequence, after its first item, and adds it as a list or a tuple. */
static const char *parse_sequence(Parser *parser, const char *at, uint32_t op, enum Precedence least) {
    Items items = {0};
    append_item(parser, &items);
    while (*at == ',') {
        at = skip(parser, at + 1);
        if (ends_sequence(at)) break;
        at = parse_expression(parser, at, least);
        if (!at) return NULL;
        append_item(parser, &items);
    }
    give_items(parser, add_node(parser, op, 0, 0, 0), items);
    return at;
}

/* An expression, or a tuple without brackets. */
static inline const char *parse_values(Parser *parser, const char *at, enum Precedence least) {
    at = parse_expression(parser, at, least);
    return at && *at == ',' ? parse_sequence(parser, at, OP_TUPLE, least) : at;
}

/* What follows `for`: the target, and then `in`. */
static inline const char *parse_loop_target(Parser *parser, const char *at) {
    at = parse_values(parser, at, COMPARE + 1);
    return at && is_target(parser->tree, last_node(parser), true) && TAKE_KEYWORD(&at, "in") ? at : NULL;
}

/* Reads the `for` and `if` clauses that follow an element. */
static const char *parse_comprehension(Parser *parser, const char *at, uint32_t op) {
    const uint32_t element = last_node(parser);
    Items clauses = {0};
    for (;;) {
        if (TAKE_KEYWORD(&at, "for")) {
            at = parse_loop_target(parser, at);
            const uint32_t target = last_node(parser);
            if (at) at = parse_expression(parser, at, OR);
            if (!at) return NULL;
            add_node(parser, OP_FOR_CLAUSE, 2, target, last_node(parser));
        } else if (TAKE_KEYWORD(&at, "if")) {
            at = parse_expression(parser, at, OR);
            if (!at) return NULL;
            add_node(parser, OP_IF_CLAUSE, 1, last_node(parser), 0);
        } else {
            give_items(parser, add_node(parser, op, 1, element, 0), clauses);
            return at;
        }
        append_item(parser, &clauses);
    }
}

/* Whatever starts with "(" or "[". */
static const char *parse_enclosed(Parser *parser, const char *at) {
    const bool square = *at == '[';
    const char closing = square ? ']' : ')';
    const uint32_t sequence = square ? OP_LIST : OP_TUPLE;
    at = open_bracket(parser, at, *at);
    if (!at) return NULL;
    at = skip(parser, at);
    if (*at == closing) {
        give_items(parser, add_node(parser, sequence, 0, 0, 0), (Items){0});
        return close_bracket(parser, at, closing);
    }
    at = parse_expression(parser, at, IF);
    if (!at) return NULL;
    if (IS_KEYWORD(at, "for"))
        at = parse_comprehension(parser, at, square ? OP_COMPREHENSION : OP_GENERATOR);
    else if (square || *at == ',')
        at = parse_sequence(parser, at, sequence, IF);
    return close_bracket(parser, at, closing);
}

/* Reads a part of a slice, unless it is left out. Passes a NULL on. */
static inline const char *parse_bound(Parser *parser, const char *at, uint32_t *bound) {
    if (!at) return NULL;
    at = skip(parser, at);
    if (*at == ':' || *at == ']') return at;
    at = parse_expression(parser, at, IF);
    *bound = last_node(parser);
    return at;
}

static const char *parse_subscript(Parser *parser, const char *at) {
    const uint32_t value = last_node(parser);
    uint32_t bounds[3] = {NO_NODE, NO_NODE, NO_NODE};
    uint32_t colons = 0;
    at = parse_bound(parser, open_bracket(parser, at, '['), &bounds[0]);
    while (at && *at == ':' && colons < 2)
        at = parse_bound(parser, at + 1, &bounds[++colons]);
    if (!at || (!colons && bounds[0] == NO_NODE)) return NULL;
    if (colons) add_node(parser, OP_SLICE, 3, bounds[0], bounds[1])->args[2] = bounds[2];
    add_node(parser, OP_SUBSCRIPT, 2, value, last_node(parser));
    return close_bracket(parser, at, ']');
}

static inline bool starts_keyword_item(const Parser *parser, const char *at) {
    if (!starts_name(*at)) return false;
    at = skip(parser, end_of_identifier(at));
    return *at == '=' && at[1] != '=';
}

/* `name=value`. */
static const char *parse_keyword_item(Parser *parser, const char *at) {
    at = expect(parser, parse_identifier(parser, at, BARE), '=');
    const uint32_t name = last_node(parser);
    if (at) at = parse_expression(parser, at, IF);
    if (at) add_node(parser, OP_KEYWORD, 2, name, last_node(parser));
    return at;
}

/* Reads the arguments of a call in their brackets, or with `naming` the parameters of a `def`. */
static const char *parse_call_items(Parser *parser, const char *at, Items *items, bool naming) {
    uint32_t first_named = NO_NODE;
    uint32_t named = 0;
    bool has_keywords = false;
    at = open_bracket(parser, at, '(');
    while (at && *(at = skip(parser, at)) != ')') {
        const bool is_keyword = starts_keyword_item(parser, at);
        if (has_keywords && !is_keyword) return NULL;
        has_keywords = is_keyword;
        if (is_keyword)
            at = parse_keyword_item(parser, at);
        else
            at = naming ? parse_identifier(parser, at, BARE) : parse_expression(parser, at, IF);
        if (!at) return NULL;
        if (is_keyword || naming) {
            if (repeats_name(parser, first_named, named)) return NULL;
            if (!named++) first_named = last_node(parser);
        } else if (!items->count && IS_KEYWORD(at, "for")) {
            at = parse_comprehension(parser, at, OP_GENERATOR);
            if (!at || *at != ')') return NULL;
        }
        append_item(parser, items);
        at = skip(parser, at);
        if (*at != ')') at = expect(parser, at, ',');
    }
    return close_bracket(parser, at, ')');
}

/* Reads the calls, subscripts and attributes that follow a value. Passes a NULL on. */
static const char *parse_trailers(Parser *parser, const char *at) {
    while (at) {
        const uint32_t value = last_node(parser);
        at = skip(parser, at);
        if (*at == '(') {
            Items arguments = {0};
            at = parse_call_items(parser, at, &arguments, false);
            if (at) give_items(parser, add_node(parser, OP_CALL, 1, value, 0), arguments);
        } else if (*at == '[') {
            at = parse_subscript(parser, at);
        } else if (*at == '.') {
            at = parse_identifier(parser, skip(parser, at + 1), ATTRIBUTE);
            if (at) add_node(parser, OP_ATTRIBUTE, 2, value, last_node(parser));
        } else {
            break;
        }
    }
    return at;
}

/* A number, with the exact value of an integer. */
static inline const char *parse_exact_number(Parser *parser, const char *start) {
    if (*start == '0' && start[1] == 'o') return NULL; /* Python takes `0or` for octal */
    const char *end = parse_number(parser, start);
    if (!end) return NULL;
    Syntax *leaf = &parser->nodes[last_node(parser)];
    int64_t value = 0;
    for (const char *digit = start; leaf->op == OP_INTEGER && digit < end; digit++)
        if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *digit - '0', &value))
            leaf->op = OP_HUGE_INTEGER;
    leaf->args[0] = (uint32_t)value;
    leaf->args[1] = (uint32_t)((uint64_t)value >> 32);
    return end;
}

static inline const char *parse_named(Parser *parser, const char *at) {
    return parse_trailers(parser, parse_name(parser, at));
}

static inline const char *parse_unnamed(Parser *parser, const char *at) {
    if (*at == '(' || *at == '[') return parse_trailers(parser, parse_enclosed(parser, at));
    return parse_trailers(parser, is_quote(*at) ? parse_string(parser, at) : parse_exact_number(parser, at));
}
