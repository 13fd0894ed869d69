/* Expressions, with Python's operators and precedence. The dialect reads what stands between the operators. */
#pragma once
#include "reader/core.h"
#include "reader/numbers.h"

enum Precedence { ENDS, IF, OR, AND, NOT, COMPARE, BITOR, BITXOR, BITAND, SHIFT, SUM, PRODUCT, PREFIX, POWER };

typedef struct {
    uint16_t op, precedence;
    uint32_t length;
} Infix;

/* The dialect defines these two. */
static inline const char *parse_named(Parser *parser, const char *at);
static inline const char *parse_unnamed(Parser *parser, const char *at);

/* Reads as far as the operators bind at least as tightly as `least`, and skips the blanks after that. */
static const char *parse_expression(Parser *parser, const char *at, enum Precedence least);

static inline const char *parse_number(Parser *parser, const char *at) {
    double number;
    bool whole;
    at = read_number(at, &number, &whole);
    if (at) add_leaf(parser, whole ? OP_INTEGER : OP_FLOAT, 0, number);
    return at;
}

/* Reads `count` expressions in round brackets, and writes their nodes to `args`. */
static inline const char *parse_bracketed(Parser *parser, const char *at, uint32_t count, uint32_t *args) {
    at = open_bracket(parser, at, '(');
    for (uint32_t i = 0; at && i < count; i++) {
        at = parse_expression(parser, at, IF);
        args[i] = last_node(parser);
        if (i + 1 < count) at = expect(parser, at, ',');
    }
    return close_bracket(parser, at, ')');
}

/* Reads the arguments of a function that takes a fixed number. */
static inline const char *parse_arguments(Parser *parser, const char *at, uint32_t op, uint32_t arity) {
    uint32_t args[MOST_ARGUMENTS] = {0};
    at = parse_bracketed(parser, at, arity, args);
    if (!at) return NULL;
    Syntax *call = add_node(parser, op, arity, args[0], 0);
    call->called = true;
    for (uint32_t i = 1; i < arity; i++)
        call->args[i] = args[i];
    return at;
}

static inline const char *parse_prefixed(Parser *parser, const char *at, enum Op op, enum Precedence precedence) {
    at = parse_expression(parser, at, precedence);
    if (at) add_node(parser, op, 1, last_node(parser), 0);
    return at;
}

static inline const char *parse_operand(Parser *parser, const char *at, enum Precedence least) {
    at = skip(parser, at);
    if (starts_name(*at)) {
        if (!TAKE_KEYWORD(&at, "not")) return parse_named(parser, at);
        return least <= NOT ? parse_prefixed(parser, at, OP_NOT, NOT) : NULL;
    }
    if (*at == '(') return parse_unnamed(parser, at);
    if (*at == '-') return parse_prefixed(parser, at + 1, OP_NEG, PREFIX);
    if (*at == '+') return parse_prefixed(parser, at + 1, OP_POS, PREFIX);
    if (DIALECT != ACTIONS && *at == '~') return parse_prefixed(parser, at + 1, OP_INVERT, PREFIX);
    if (DIALECT == ACTIONS && *at == '!') return parse_prefixed(parser, at + 1, OP_NOT, PREFIX);
    return parse_unnamed(parser, at);
}

static inline Infix keyword_infix(const Parser *parser, const char *start) {
    const char *at = start;
    if (IS_KEYWORD(at, "and")) return (Infix){OP_AND, AND, 3};
    if (IS_KEYWORD(at, "or")) return (Infix){OP_OR, OR, 2};
    if (DIALECT != ACTIONS && IS_KEYWORD(at, "if")) return (Infix){OP_IF, IF, 2};
    if (DIALECT != PYTHON) return (Infix){0};
    if (IS_KEYWORD(at, "in")) return (Infix){OP_IN, COMPARE, 2};
    if (TAKE_KEYWORD(&at, "is")) {
        at = skip(parser, at);
        return TAKE_KEYWORD(&at, "not") ? (Infix){OP_IS_NOT, COMPARE, at - start} : (Infix){OP_IS, COMPARE, 2};
    }
    if (!TAKE_KEYWORD(&at, "not")) return (Infix){0};
    at = skip(parser, at);
    return TAKE_KEYWORD(&at, "in") ? (Infix){OP_NOT_IN, COMPARE, at - start} : (Infix){0};
}

/* `|`, C's `||`, or SGE's protected division, `|_div_|`. */
static inline Infix bar_infix(const Parser *parser, const char *start) {
    if (DIALECT == ACTIONS) return start[1] == '|' ? (Infix){OP_OR, OR, 2} : (Infix){0};
    const char *at = skip(parser, start + 1);
    at = DIALECT == FORMULAS && TAKE_KEYWORD(&at, "_div_") ? expect(parser, at, '|') : NULL;
    return at ? (Infix){OP_PDIV, BITOR, at - start} : (Infix){OP_BITOR, BITOR, 1};
}

/* Operators that their first character does not settle. */
static Infix long_infix(const Parser *parser, const char *at) {
    const bool doubled = at[1] == at[0];
    switch (*at) {
    case '*':
        return (Infix){OP_POW, POWER, 2};
    case '/':
        return (Infix){OP_FLOORDIV, PRODUCT, 2};
    case '<':
        if (DIALECT == PYTHON && doubled) return (Infix){OP_LEFT_SHIFT, SHIFT, 2};
        return at[1] == '=' ? (Infix){OP_LE, COMPARE, 2} : (Infix){OP_LT, COMPARE, 1};
    case '>':
        if (DIALECT == PYTHON && doubled) return (Infix){OP_RIGHT_SHIFT, SHIFT, 2};
        return at[1] == '=' ? (Infix){OP_GE, COMPARE, 2} : (Infix){OP_GT, COMPARE, 1};
    case '=':
        return doubled ? (Infix){OP_EQ, COMPARE, 2} : (Infix){0};
    case '!':
        return at[1] == '=' ? (Infix){OP_NE, COMPARE, 2} : (Infix){0};
    case '&':
        if (DIALECT != ACTIONS) return (Infix){OP_BITAND, BITAND, 1};
        return doubled ? (Infix){OP_AND, AND, 2} : (Infix){0};
    case '|':
        return bar_infix(parser, at);
    }
    return keyword_infix(parser, at);
}

/* The operator at a place. If there is none, its precedence is ENDS. */
static inline Infix infix_at(const Parser *parser, const char *at) {
    enum { LONG = 9 };
    static const Infix table[256] = {
        ['+'] = {OP_ADD, SUM, 1},     ['-'] = {OP_SUB, SUM, 1},     ['*'] = {OP_MUL, PRODUCT, 1},
        ['/'] = {OP_DIV, PRODUCT, 1}, ['%'] = {OP_MOD, PRODUCT, 1}, ['^'] = {OP_BITXOR, BITXOR, 1},
        ['<'] = {.length = LONG},     ['>'] = {.length = LONG},     ['='] = {.length = LONG},
        ['!'] = {.length = LONG},     ['&'] = {.length = LONG},     ['|'] = {.length = LONG},
        ['a'] = {.length = LONG},     ['o'] = {.length = LONG},     ['i'] = {.length = LONG},
        ['n'] = {.length = LONG},
    };
    const Infix infix = table[(uint8_t)*at];
    const bool doubled = (at[1] == at[0]) & (infix.op == OP_MUL || infix.op == OP_DIV);
    return infix.length == LONG || doubled ? long_infix(parser, at) : infix;
}

/* Whether an operator starts a sign such as `+=`. */
static inline bool is_augmenting(Infix infix, const char *at) {
    return DIALECT == PYTHON && infix.precedence > COMPARE && at[infix.length] == '=';
}

/* What follows `chosen if`. */
static const char *parse_choice(Parser *parser, const char *at) {
    const uint32_t chosen = last_node(parser);
    at = parse_expression(parser, at, OR);
    const uint32_t condition = last_node(parser);
    if (!at || !TAKE_KEYWORD(&at, "else")) return NULL;
    at = parse_expression(parser, at, IF);
    const uint32_t other = last_node(parser);
    if (at) add_node(parser, OP_IF, 3, condition, chosen)->args[2] = other;
    return at;
}

/* What follows the first operand of `a < b < c`. In Python that is an OP_CHAIN, and elsewhere `a < b and b < c`.
 * These are the only cases in which a node has two parents. */
static const char *parse_comparisons(Parser *parser, const char *at, Infix infix) {
    Items comparisons = {0};
    uint32_t left = last_node(parser);
    for (bool first = true; infix.precedence == COMPARE; first = false) {
        const uint32_t so_far = last_node(parser);
        at = parse_expression(parser, at + infix.length, COMPARE + 1);
        if (!at) return NULL;
        const uint32_t right = last_node(parser);
        add_node(parser, infix.op, 2, left, right);
        if (DIALECT == PYTHON)
            append_item(parser, &comparisons);
        else if (!first)
            add_node(parser, OP_AND, 2, so_far, last_node(parser));
        left = right;
        infix = infix_at(parser, at);
    }
    if (comparisons.count > 1) give_items(parser, add_node(parser, OP_CHAIN, 0, 0, 0), comparisons);
    return at;
}

static const char *parse_expression(Parser *parser, const char *at, enum Precedence least) {
    if (++parser->depth > MOST_DEPTH) return NULL;
    at = parse_operand(parser, at, least);
    while (at) {
        at = skip(parser, at);
        const Infix infix = infix_at(parser, at);
        if (infix.precedence < least || is_augmenting(infix, at)) break;
        if (infix.precedence == IF) {
            at = parse_choice(parser, at + infix.length);
        } else if (infix.precedence == COMPARE) {
            at = parse_comparisons(parser, at, infix);
        } else {
            const uint32_t left = last_node(parser);
            at = parse_expression(parser, at + infix.length, infix.op == OP_POW ? PREFIX : infix.precedence + 1);
            if (at) add_node(parser, infix.op, 2, left, last_node(parser));
        }
    }
    parser->depth--;
    return at;
}
