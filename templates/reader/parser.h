/* Reads a Python expression, with Python's precedence, into nodes that follow their arguments.
 *
 *     Lexicon lexicon = lexicon_of(&arena, words, count);   once; sgec/domains/table/vocabulary.py makes the words
 *     Tree tree = {0};                                      one for each thread; free(tree.memory.bytes) at the end
 *     if (parse(&tree, &lexicon, text) == PARSED) ...       the root is tree.nodes[tree.count - 1]
 *
 * The parser knows the operators of syntax.h, and every name through the lexicon. It gives no meaning to either.
 * `a < b < c` becomes `a < b and b < c`, the only case in which a node has two parents. */
#pragma once
#include "reader/lexer.h"
#include "reader/tree.h"

/* Python refuses more than 200 open brackets, and runs out of stack on a few thousand prefix operators. */
enum { MOST_BRACKETS = 200, MOST_DEPTH = 1500 };

enum Precedence { ENDS, IF, OR, AND, NOT, COMPARE, BITOR, BITXOR, BITAND, SUM, PRODUCT, PREFIX, POWER };

typedef struct {
    Tree *tree;
    const Lexicon *lexicon;
    uint32_t brackets, depth;
} Parser;

typedef struct {
    uint8_t op, precedence, length;
} Infix;

/* The functions below take the place in the text and return the place after what they read, or NULL.
 * What they read is then the last node. */
static const char *parse_expression(Parser *parser, const char *at, enum Precedence least);

static inline uint32_t last_node(const Parser *parser) {
    return parser->tree->count - 1;
}

/* Field by field: copying a struct that was just put together stalls the processor. */
static inline Syntax *add_node(Parser *parser, uint32_t op, uint32_t arity, uint32_t first, uint32_t second) {
    Syntax *node = memset(&parser->tree->nodes[parser->tree->count++], 0, sizeof *node);
    node->op = (uint16_t)op, node->arity = (uint8_t)arity, node->args[0] = first, node->args[1] = second;
    return node;
}

static inline void add_leaf(Parser *parser, uint32_t op, int32_t index, double number) {
    Syntax *leaf = add_node(parser, op, 0, 0, 0);
    leaf->index = index, leaf->number = number;
    parser->tree->fitted += op == OP_FITTED;
}

static inline const char *skip(const Parser *parser, const char *at) {
    return skip_blanks(at, parser->brackets > 0);
}

static inline const char *expect(const Parser *parser, const char *at, char wanted) {
    return at && *(at = skip(parser, at)) == wanted ? at + 1 : NULL;
}

static inline const char *parse_bracketed(Parser *parser, const char *at, uint32_t count, uint32_t *args) {
    if (++parser->brackets > MOST_BRACKETS) return NULL;
    for (uint32_t i = 0; at && i < count; i++) {
        at = expect(parser, parse_expression(parser, at, IF), i + 1 < count ? ',' : ')');
        args[i] = last_node(parser);
    }
    parser->brackets--;
    return count ? at : expect(parser, at, ')');
}

/* What follows "[": `3]`, `-1]` or `:, 3]`. */
static const char *parse_index(Parser *parser, const char *at, const Word *word) {
    at = skip_blanks(at, true);
    if (*at == ':' && word->op == OP_VARIABLE) {
        if (*(at = skip_blanks(at + 1, true)) != ',') return NULL;
        at = skip_blanks(at + 1, true);
    }
    bool negative = *at == '-', whole = true;
    double number;
    if (is_digit(at[0]) && at[1] == ']')
        number = *at++ - '0';
    else if (!(at = read_number(at + negative, &number, &whole)))
        return NULL;
    if (negative && number && word->op == OP_VARIABLE)
        number = word->index - number;
    else if (negative && number)
        return NULL;
    if (!whole || number < 0 || number >= (word->op == OP_VARIABLE ? word->index : INT32_MAX)) return NULL;
    add_leaf(parser, word->op, (int32_t)number, 0);
    return *(at = skip_blanks(at, true)) == ']' ? at + 1 : NULL;
}

/* What follows "tune(": a number with an optional sign. */
static const char *parse_tuned(Parser *parser, const char *at) {
    at = skip_blanks(at, true);
    bool negative = *at == '-', whole;
    double number;
    if (!(at = read_number(skip_blanks(at + (negative || *at == '+'), true), &number, &whole))) return NULL;
    add_leaf(parser, OP_TUNED, FRESH, negative ? -number : number);
    return expect(parser, at, ')');
}

/* What follows "fit(": the same as brackets, but for the tune() values inside. */
static const char *parse_fit(Parser *parser, const char *at) {
    Tree *tree = parser->tree;
    Syntax *node = tree->nodes + tree->count;
    for (at = parse_bracketed(parser, at, 1, &(uint32_t){0}); node < tree->nodes + tree->count; node++)
        if (node->op == OP_TUNED) node->called = true, tree->fitted++;
    return at;
}

static inline const char *parse_prefixed(Parser *parser, const char *at, enum Op op, enum Precedence precedence) {
    if ((at = parse_expression(parser, at, precedence))) add_node(parser, op, 1, last_node(parser), 0);
    return at;
}

static inline const char *parse_word(Parser *parser, const char *start, enum Precedence least) {
    const char *end = end_of_name(start), *at = skip(parser, end);
    enum Form form = (*at == '(') * CALLED + (*at == '[') * INDEXED;
    const Word *word = look_up(parser->lexicon, start, (size_t)(end - start), form);
    if (!word) return NULL;
    if (word->op == OP_NOT) return least <= NOT ? parse_prefixed(parser, at, OP_NOT, NOT) : NULL;
    if (form == INDEXED) return parse_index(parser, at + 1, word);
    if (word->expansion) return parse_expression(parser, word->expansion, POWER) ? at : NULL;
    if (form == BARE) {
        add_leaf(parser, word->op, word->op == OP_FITTED ? FRESH : (int32_t)word->index, word->number);
        return word->op <= OP_FITTED ? at : NULL;
    }
    if (word->op == OP_TUNED) return parse_tuned(parser, at + 1);
    if (word->op == ROLE_FIT) return parse_fit(parser, at + 1);
    uint32_t args[MOST_ARGUMENTS] = {0};
    if (!(at = parse_bracketed(parser, at + 1, word->index, args))) return NULL;
    Syntax *call = add_node(parser, word->op, word->index, args[0], 0);
    call->called = true;
    for (uint32_t i = 1; i < word->index; i++)
        call->args[i] = args[i];
    return at;
}

static inline const char *parse_operand(Parser *parser, const char *at, enum Precedence least) {
    at = skip(parser, at);
    if (starts_name(*at)) return parse_word(parser, at, least);
    if (*at == '(') return parse_bracketed(parser, at + 1, 1, &(uint32_t){0});
    if (*at == '-' || *at == '+' || *at == '~')
        return parse_prefixed(parser, at + 1, *at == '-' ? OP_NEG : *at == '+' ? OP_POS : OP_INVERT, PREFIX);
    double number;
    bool whole;
    if ((at = read_number(at, &number, &whole))) add_leaf(parser, whole ? OP_INTEGER : OP_FLOAT, 0, number);
    return at;
}

static inline uint32_t keyword_at(const Parser *parser, const char *at, const char **end) {
    *end = end_of_name(at);
    const Word *word = look_up(parser->lexicon, at, (size_t)(*end - at), BARE);
    return word ? word->op : OP_FLOAT;
}

/* Operators of several characters, and what their first characters mean alone. */
static Infix long_infix(const Parser *parser, const char *at) {
    const char *end;
    switch (*at) {
    case '*':
        return (Infix){OP_POW, POWER, 2};
    case '/':
        return (Infix){OP_FLOORDIV, PRODUCT, 2};
    case '<':
        return at[1] == '=' ? (Infix){OP_LE, COMPARE, 2} : (Infix){OP_LT, COMPARE, 1};
    case '>':
        return at[1] == '=' ? (Infix){OP_GE, COMPARE, 2} : (Infix){OP_GT, COMPARE, 1};
    case '=':
        return at[1] == '=' ? (Infix){OP_EQ, COMPARE, 2} : (Infix){0};
    case '!':
        return at[1] == '=' ? (Infix){OP_NE, COMPARE, 2} : (Infix){0};
    case '|':
        if (keyword_at(parser, skip(parser, at + 1), &end) == OP_PDIV && (end = expect(parser, end, '|'))
            && end - at < 256)
            return (Infix){OP_PDIV, BITOR, (uint8_t)(end - at)};
        return (Infix){OP_BITOR, BITOR, 1};
    }
    uint32_t op = keyword_at(parser, at, &end);
    return (Infix){(uint8_t)op, op == OP_AND ? AND : op == OP_OR ? OR : op == OP_IF ? IF : ENDS, (uint8_t)(end - at)};
}

static inline Infix infix_at(const Parser *parser, const char *at) {
    enum { LONG = 9 };
    static const Infix table[256] = {
        ['+'] = {OP_ADD, SUM, 1},       ['-'] = {OP_SUB, SUM, 1},     ['*'] = {OP_MUL, PRODUCT, 1},
        ['/'] = {OP_DIV, PRODUCT, 1},   ['%'] = {OP_MOD, PRODUCT, 1}, ['&'] = {OP_BITAND, BITAND, 1},
        ['^'] = {OP_BITXOR, BITXOR, 1}, ['<'] = {.length = LONG},     ['>'] = {.length = LONG},
        ['='] = {.length = LONG},       ['!'] = {.length = LONG},     ['|'] = {.length = LONG},
        ['a'] = {.length = LONG},       ['o'] = {.length = LONG},     ['i'] = {.length = LONG},
    };
    Infix infix = table[(uint8_t)*at];
    bool doubled = (at[1] == at[0]) & (infix.op == OP_MUL || infix.op == OP_DIV);
    return infix.length == LONG || doubled ? long_infix(parser, at) : infix;
}

/* What follows `chosen if`. */
static const char *parse_choice(Parser *parser, const char *at, uint32_t chosen) {
    if (!(at = parse_expression(parser, at, OR))) return NULL;
    uint32_t condition = last_node(parser);
    if (keyword_at(parser, skip(parser, at), &at) != ROLE_ELSE || !(at = parse_expression(parser, at, IF))) return NULL;
    uint32_t other = last_node(parser);
    add_node(parser, OP_IF, 3, condition, chosen)->args[2] = other;
    return at;
}

static const char *parse_expression(Parser *parser, const char *at, enum Precedence least) {
    if (++parser->depth > MOST_DEPTH) return NULL;
    uint32_t compared = 0; /* the right side of a comparison that was just read */
    for (at = parse_operand(parser, at, least); at;) {
        Infix infix = infix_at(parser, at = skip(parser, at));
        if (infix.precedence < least) break;
        uint32_t left = last_node(parser);
        if (infix.op == OP_IF) {
            at = parse_choice(parser, at + infix.length, left);
            break;
        }
        if (!(at = parse_expression(parser, at + infix.length, infix.op == OP_POW ? PREFIX : infix.precedence + 1)))
            break;
        uint32_t right = last_node(parser);
        bool chained = infix.precedence == COMPARE && compared;
        add_node(parser, infix.op, 2, chained ? compared : left, right);
        if (chained) add_node(parser, OP_AND, 2, left, right + 1);
        compared = infix.precedence == COMPARE ? right : 0;
    }
    parser->depth--;
    return at;
}

static inline enum Parsed parse(Tree *tree, const Lexicon *lexicon, Text text) {
    if (!buffer_reserve(&tree->memory, (2 * text.length + 2) * sizeof(Syntax))) return NO_MEMORY;
    *tree = (Tree){.memory = tree->memory, .nodes = tree->memory.bytes};
    Parser parser = {.tree = tree, .lexicon = lexicon};
    const char *end = parse_expression(&parser, skip_blanks(text.bytes, true), IF);
    return end && skip_blanks(end, true) == text.bytes + text.length ? PARSED : NOT_PARSED;
}
