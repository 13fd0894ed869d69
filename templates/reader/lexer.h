/* Blanks, names and keywords. The text ends with a zero byte and padding, so looking ahead is safe. */
#pragma once
#include <stdbool.h>
#include "engine/hash.h"

static inline bool is_digit(char letter) {
    return (uint8_t)(letter - '0') < 10;
}

enum { IN_DOTTED_NAME = 1, IN_IDENTIFIER = 2, STARTS_NAME = 4 };
enum { A_DIGIT = IN_DOTTED_NAME | IN_IDENTIFIER, A_LETTER = A_DIGIT | STARTS_NAME };
static const uint8_t LETTER_CLASSES[256] = {
    ['.'] = IN_DOTTED_NAME, ['0' ... '9'] = A_DIGIT,  ['A' ... 'Z'] = A_LETTER,
    ['_'] = A_LETTER,       ['a' ... 'z'] = A_LETTER, [128 ... 255] = A_LETTER,
};

static inline bool starts_name(char letter) {
    return LETTER_CLASSES[(uint8_t)letter] & STARTS_NAME;
}

static inline bool in_identifier(char letter) {
    return LETTER_CLASSES[(uint8_t)letter] & IN_IDENTIFIER;
}

/* Dots may follow letters, so that np.sin is one name. */
static inline bool in_dotted_name(char letter) {
    return LETTER_CLASSES[(uint8_t)letter];
}

static inline const char *end_of_identifier(const char *at) {
    while (in_identifier(*at))
        at++;
    return at;
}

static inline const char *end_of_dotted_name(const char *at) {
    while (in_dotted_name(*at))
        at++;
    return at;
}

static inline const char *skip_blanks(const char *at, bool line_ends) {
    while ((uint8_t)*at <= ' ' && (*at == ' ' || *at == '\t' || (line_ends && (*at == '\n' || *at == '\r'))))
        at++;
    return at;
}

static inline const char *end_of_comment(const char *at) {
    return at + strcspn(at, "\r\n");
}

/* The word is a constant with room after it, so this folds to a comparison or two with the padded text. */
static inline __attribute__((always_inline)) bool starts_with(const char *at, const char *word, size_t length) {
    uint64_t mask = length < 8 ? ((uint64_t)1 << 8 * (length % 8)) - 1 : UINT64_MAX;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) mask = __builtin_bswap64(mask);
    size_t second = length <= 8 ? 0 : length < 16 ? length - 8 : 8;
    uint64_t differences = ((load64(at) ^ load64(word)) | (load64(at + second) ^ load64(word + second))) & mask;
    return length <= 16 ? !differences : !differences && !strncmp(at + 16, word + 16, length - 16);
}

#define STARTS_WITH(at, word) starts_with((at), word "                ", sizeof word - 1)
#define IS_KEYWORD(at, word) (STARTS_WITH(at, word) && !in_identifier((at)[sizeof word - 1]))

/* Whether the keyword is at `*cursor`, which then moves past it. */
#define TAKE_KEYWORD(cursor, word) (IS_KEYWORD(*(cursor), word) && (*(cursor) += sizeof word - 1))
