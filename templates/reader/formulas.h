/* Reads one Python expression, whose names are all in a lexicon. The reader gives no meaning to any of it.
 *
 *     Lexicon lexicon = lexicon_of(&arena, words, count);   once
 *     if (parse(&tree, &lexicon, text) == PARSED) ...       the root is tree.nodes[tree.count - 1] */
#pragma once
#define DIALECT FORMULAS
#include "reader/operators.h"

/* The column that x[index] stands for, or -1. */
static inline int32_t column_at(const Word *table, double index) {
    if (index < 0) index += table->index;
    if (index < 0 || index >= table->index) return -1;
    return table->columns ? table->columns[(int32_t)index] : (int32_t)index;
}

/* What follows "[": `3]`, `-1]` or `:, 3]`. */
static const char *parse_index(Parser *parser, const char *at, const Word *word) {
    at = skip_blanks(at, true);
    if (*at == ':' && word->op == OP_VARIABLE) {
        at = skip_blanks(at + 1, true);
        if (*at != ',') return NULL;
        at = skip_blanks(at + 1, true);
    }
    const bool negative = *at == '-';
    bool whole = true;
    double number;
    if (is_digit(at[0]) && at[1] == ']')
        number = *at++ - '0';
    else
        at = read_number(at + negative, &number, &whole);
    if (!at || !whole || number >= INT32_MAX) return NULL;
    if (negative) number = -number;
    const int32_t index = word->op == OP_VARIABLE ? column_at(word, number) : (int32_t)number;
    add_leaf(parser, word->op, index, 0);
    parser->tree->fitted += word->op == OP_FITTED;
    at = skip_blanks(at, true);
    return index >= 0 && *at == ']' ? at + 1 : NULL;
}

/* What follows "tune(": a number with an optional sign. */
static const char *parse_tuned(Parser *parser, const char *at) {
    at = skip_blanks(at, true);
    const bool negative = *at == '-';
    bool whole;
    double number;
    at = read_number(skip_blanks(at + (negative || *at == '+'), true), &number, &whole);
    if (!at) return NULL;
    add_leaf(parser, OP_TUNED, FRESH, negative ? -number : number);
    return expect(parser, at, ')');
}

/* What follows "fit": the same as brackets, but for the tune() values inside. */
static const char *parse_fit(Parser *parser, const char *at) {
    Syntax *node = parser->nodes + parser->count;
    at = parse_bracketed(parser, at, 1, &(uint32_t){0});
    for (; node < parser->nodes + parser->count; node++) {
        if (node->op != OP_TUNED) continue;
        node->called = true;
        parser->tree->fitted++;
    }
    return at;
}

static inline const char *parse_named(Parser *parser, const char *start) {
    const char *end = end_of_dotted_name(start);
    const char *at = skip(parser, end);
    const enum Form form = (*at == '(') * CALLED + (*at == '[') * INDEXED;
    const Word *word = look_up(parser->lexicon, start, (size_t)(end - start), form);
    if (!word) return NULL;
    if (form == INDEXED) return parse_index(parser, at + 1, word);
    if (word->expansion) return parse_expression(parser, word->expansion, POWER) ? at : NULL;
    if (form == BARE) {
        add_leaf(parser, word->op, word->op == OP_FITTED ? FRESH : (int32_t)word->index, word->number);
        parser->tree->fitted += word->op == OP_FITTED;
        return word->op <= OP_FITTED ? at : NULL;
    }
    if (word->op == OP_TUNED) return parse_tuned(parser, at + 1);
    if (word->op == ROLE_FIT) return parse_fit(parser, at);
    return parse_arguments(parser, at, word->op, word->index);
}

/* A text in quotes, such as a category, is a word of the lexicon with its quotes and escapes. */
static const char *parse_quoted(Parser *parser, const char *start) {
    const char *at = start + 1;
    while (*at && *at != *start)
        at += *at == '\\' && at[1] ? 2 : 1;
    const Word *word = *at ? look_up(parser->lexicon, start, (size_t)(at + 1 - start), BARE) : NULL;
    if (!word) return NULL;
    add_leaf(parser, word->op, (int32_t)word->index, word->number);
    return at + 1;
}

static inline const char *parse_unnamed(Parser *parser, const char *at) {
    if (*at == '(') return parse_bracketed(parser, at, 1, &(uint32_t){0});
    if (*at == '"' || *at == '\'') return parse_quoted(parser, at);
    return parse_number(parser, at);
}

static inline enum Parsed parse(Tree *tree, const Lexicon *lexicon, Text text) {
    Parser parser;
    if (!begin_tree(&parser, tree, lexicon, text)) return NO_MEMORY;
    const char *end = parse_expression(&parser, skip_blanks(text.bytes, true), IF);
    return end_tree(&parser, end ? skip_blanks(end, true) : NULL, text);
}
