/* Lines, indented blocks and `if`. The dialect reads the other statements.
 * A statement is read with the end of its line, so the place returned is the first word of the next. */
#pragma once
#ifdef __SSE2__
#include <emmintrin.h>
#endif
#include "reader/operators.h"

enum { MOST_INDENTS = 99 /* Python's limit */, USUAL_INDENT = 4, TAB_WIDTH = 8, END_OF_TEXT = -1 };

/* A margin holds a line's indentation twice: in its high half with wide tabs, and in its low half with a tab as one
 * space. Python refuses lines whose order differs between the two. */
static const int64_t ONE_SPACE = ((int64_t)1 << 32) + 1;

/* The dialect defines these three. `parse_compound` returns `at` if no compound statement starts there. */
static inline const char *parse_simple(Parser *parser, const char *at);
static inline const char *parse_compound(Parser *parser, const char *at);
static inline const char *parse_condition(Parser *parser, const char *at);

/* A bit for each of the next 32 bytes that is no space, and all the bits above. It may say so of later spaces. */
static inline uint64_t non_spaces(const char *at) {
#if defined(__SSE2__) && !defined(SGEC_PORTABLE)
    const __m128i spaces = _mm_set1_epi8(' ');
    const uint64_t low = (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), spaces));
    const uint64_t high = (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + 16)), spaces));
    return ~(low | high << 16);
#else
    size_t count = 0;
    while (count < 32 && STARTS_WITH(at + count, "    "))
        count += 4;
    return UINT64_MAX << count;
#endif
}

/* The general case of `begin_line`. */
static __attribute__((noinline)) const char *measure_margin(Parser *parser, const char *at) {
    int64_t wide = 0;
    int64_t narrow = 0;
    for (;; at++) {
        if (DIALECT == PYTHON && *at == '#') at = end_of_comment(at);
        if (*at == '\n') {
            wide = 0;
            narrow = 0;
        } else if (*at == ' ' || *at == '\t') {
            wide += *at == ' ' ? 1 : TAB_WIDTH - wide % TAB_WIDTH;
            narrow++;
        } else {
            parser->margin = *at ? wide << 32 | narrow : END_OF_TEXT;
            return *at == '\\' ? NULL : at;
        }
    }
}

/* From the start of a line, moves to the first word of the next line that has one, and notes its margin. */
static inline const char *begin_line(Parser *parser, const char *start) {
    const char *at = start + __builtin_ctzll(non_spaces(start));
    if (!starts_name(*at)) return measure_margin(parser, start);
    parser->margin = (at - start) * ONE_SPACE;
    return at;
}

/* The same, given the likely margin. A right guess lets the processor go on before the spaces have been counted. */
static inline const char *begin_likely_line(Parser *parser, const char *start, int64_t margin) {
    enum { MOST_GUESSED = 31 };
    const uint64_t spaces = margin & MOST_GUESSED;
    const bool is_right = non_spaces(start) << (63 - spaces) == (uint64_t)1 << 63 && starts_name(start[spaces]);
    if (!is_right) return begin_line(parser, start);
    parser->margin = (int64_t)spaces * ONE_SPACE;
    return start + spaces;
}

static inline bool is_indented(int64_t margin, int64_t outer) {
    return margin >> 32 > outer >> 32 && (uint32_t)margin > (uint32_t)outer;
}

/* Makes one statement of any number. */
static inline void add_block(Parser *parser, Items statements) {
    if (statements.count == 1) return;
    give_items(parser, add_node(parser, statements.count ? OP_BLOCK : OP_PASS, 0, 0, 0), statements);
}

/* Reads the simple statements of one line into `statements`. */
static inline const char *parse_line(Parser *parser, const char *at, Items *statements) {
    for (;;) {
        at = parse_simple(parser, at);
        if (!at) return NULL;
        append_item(parser, statements);
        if (*at == '\n') return begin_line(parser, at + 1);
        at = skip(parser, at);
        const bool separated = *at == ';';
        if (separated) at = skip(parser, at + 1);
        if (*at == '\n' || !*at) return begin_line(parser, at);
        if (!separated) return NULL;
    }
}

static const char *parse_block(Parser *parser, const char *at);

static __attribute__((noinline)) const char *parse_line_as_block(Parser *parser, const char *at) {
    Items statements = {0};
    at = parse_line(parser, at, &statements);
    if (at) add_block(parser, statements);
    return at;
}

/* Reads a colon, and then an indented block or the rest of the line. Passes a NULL on. */
static inline const char *parse_suite(Parser *parser, const char *at) {
    const int64_t outer = parser->margin;
    at = expect(parser, at, ':');
    if (!at) return NULL;
    if (*at != '\n') at = skip(parser, at);
    if (*at != '\n') return parse_line_as_block(parser, at);
    at = begin_likely_line(parser, at + 1, outer + USUAL_INDENT);
    if (!at || !is_indented(parser->margin, outer) || ++parser->indents > MOST_INDENTS) return NULL;
    at = parse_block(parser, at);
    parser->indents--;
    return at;
}

/* Reads the `else` of a statement at `margin`, if it has one. Sets `*other` to that block, or NO_NODE. */
static inline const char *parse_else(Parser *parser, const char *at, int64_t margin, uint32_t *other) {
    *other = NO_NODE;
    if (!at || parser->margin != margin || !TAKE_KEYWORD(&at, "else")) return at;
    at = parse_suite(parser, at);
    *other = last_node(parser);
    return at;
}

static const char *parse_elif(Parser *parser, const char *at);

/* What follows `if` or `elif`. */
static inline const char *parse_if(Parser *parser, const char *at) {
    const int64_t margin = parser->margin;
    at = parse_condition(parser, at);
    const uint32_t condition = last_node(parser);
    at = parse_suite(parser, at);
    if (!at) return NULL;
    const uint32_t body = last_node(parser);
    uint32_t other;
    if (parser->margin == margin && TAKE_KEYWORD(&at, "elif")) {
        at = parse_elif(parser, at);
        other = last_node(parser);
    } else {
        at = parse_else(parser, at, margin, &other);
    }
    if (at) add_node(parser, OP_IF_STATEMENT, 3, condition, body)->args[2] = other;
    return at;
}

static __attribute__((noinline)) const char *parse_elif(Parser *parser, const char *at) {
    if (++parser->depth > MOST_DEPTH) return NULL;
    at = parse_if(parser, at);
    parser->depth--;
    return at;
}

/* Actions have so little syntax that one function can hold it all. */
#ifdef SMALL_STATEMENTS
#define INLINE_ALL __attribute__((flatten))
#else
#define INLINE_ALL
#endif

/* Reads the statements that have the margin of the first. */
static INLINE_ALL const char *parse_block(Parser *parser, const char *at) {
    const int64_t margin = parser->margin;
    Items statements = {0};
    do {
        const char *start = at;
        at = TAKE_KEYWORD(&at, "if") ? parse_if(parser, at) : parse_compound(parser, at);
        if (at == start)
            at = parse_line(parser, at, &statements);
        else if (at)
            append_item(parser, &statements);
    } while (at && parser->margin == margin);
    if (!at || parser->margin > margin) return NULL;
    add_block(parser, statements);
    return at;
}

/* Reads a whole text of lines. One without statements is `pass`. */
static inline const char *parse_module(Parser *parser, const char *at) {
    at = begin_line(parser, at);
    if (!at || parser->margin > 0) return NULL;
    if (parser->margin != END_OF_TEXT) return parse_block(parser, at);
    add_block(parser, (Items){0});
    return at;
}
