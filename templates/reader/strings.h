/* Python's string literals, without prefixes, as code points. */
#pragma once
#include "reader/core.h"

enum { LAST_CODE_POINT = 0x10ffff };

/* The three functions below write one code point, and return the place after it or NULL. */

static inline const char *read_utf8(const char *at, uint32_t *letter) {
    enum { FIRST_LEAD = 0xc0, BITS_PER_BYTE = 6 };
    const uint8_t lead = (uint8_t)*at++;
    *letter = lead;
    if (lead < 0x80) return at;
    if (lead < FIRST_LEAD) return NULL;
    const int following = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    *letter &= 0x3fu >> following;
    for (int i = 0; i < following; i++, at++) {
        if (((uint8_t)*at & FIRST_LEAD) != 0x80) return NULL;
        *letter = *letter << BITS_PER_BYTE | (*at & 0x3f);
    }
    return *letter <= LAST_CODE_POINT ? at : NULL;
}

static inline const char *read_hexadecimal(const char *at, int digits, uint32_t *letter) {
    *letter = 0;
    for (int i = 0; i < digits; i++, at++) {
        const char lower = *at | ('a' - 'A');
        if (!is_digit(*at) && (lower < 'a' || lower > 'f')) return NULL;
        *letter = *letter * 16 + (uint32_t)(is_digit(*at) ? *at - '0' : lower - 'a' + 10);
    }
    return *letter <= LAST_CODE_POINT ? at : NULL;
}

/* What follows a backslash. If that is no escape, the backslash stands for itself. */
static const char *read_escape(const char *at, uint32_t *letter) {
    static const char SIMPLE[256] = {['\\'] = '\\', ['\''] = '\'', ['"'] = '"',  ['a'] = '\a', ['b'] = '\b',
                                     ['f'] = '\f',  ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t', ['v'] = '\v'};
    *letter = (uint32_t)SIMPLE[(uint8_t)*at];
    if (*letter) return at + 1;
    if (*at == 'x') return read_hexadecimal(at + 1, 2, letter);
    if (*at == 'u') return read_hexadecimal(at + 1, 4, letter);
    if (*at == 'U') return read_hexadecimal(at + 1, 8, letter);
    if (*at == 'N') return NULL; /* Unicode's names are not known here */
    const char *start = at;
    for (; at < start + 3 && *at >= '0' && *at <= '7'; at++)
        *letter = *letter * 8 + (uint32_t)(*at - '0');
    if (at == start) *letter = '\\';
    return at;
}

static inline bool is_quote(char letter) {
    return letter == '"' || letter == '\'';
}

/* Appends the letters of one literal to the tree's. */
static const char *read_literal(Parser *parser, const char *at) {
    const char quote = *at;
    const bool triple = at[1] == quote && at[2] == quote;
    at += triple ? 3 : 1;
    while (*at != quote || (triple && (at[1] != quote || at[2] != quote))) {
        if (!*at || *at == '\r' || (*at == '\n' && !triple)) return NULL;
        if (*at == '\\' && at[1] == '\n') {
            at += 2;
            continue;
        }
        uint32_t *letter = &parser->tree->letters[parser->letter_count++];
        at = *at == '\\' ? read_escape(at + 1, letter) : read_utf8(at, letter);
        if (!at) return NULL;
    }
    return at + (triple ? 3 : 1);
}

/* Literals that follow one another are one string. */
static const char *parse_string(Parser *parser, const char *at) {
    const uint32_t start = parser->letter_count;
    while (is_quote(*at)) {
        at = read_literal(parser, at);
        if (!at) return NULL;
        at = skip(parser, at);
    }
    add_leaf(parser, OP_STRING, (int32_t)(parser->letter_count - start), 0)->start = start;
    return at;
}
