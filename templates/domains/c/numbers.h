/* Names and numbers, as Python reads them. The text ends with a zero byte and padding. */
#pragma once
#include <stdio.h>
#include "reader/syntax.h"
#include "engine/hash.h"
#include "engine/memory.h"

static inline bool is_digit(char c) {
    return (uint8_t)(c - '0') < 10;
}

/* Dots may follow letters, so that np.sin is one name. */
enum { FOLLOWS = 1, STARTS = 3 };
static const uint8_t IN_NAME[256] = {['.'] = FOLLOWS, ['0' ... '9'] = FOLLOWS, ['A' ... 'Z'] = STARTS,
                                     ['_'] = STARTS,  ['a' ... 'z'] = STARTS,  [128 ... 255] = STARTS};

static inline bool starts_name(char c) {
    return IN_NAME[(uint8_t)c] == STARTS;
}

static inline const char *end_of_name(const char *at) {
    while (IN_NAME[(uint8_t)*at])
        at++;
    return at;
}

static inline const char *skip_blanks(const char *at, bool line_ends) {
    while ((uint8_t)*at <= ' ' && (*at == ' ' || *at == '\t' || (line_ends && (*at == '\n' || *at == '\r'))))
        at++;
    return at;
}

/* The general case, by strtod. The point is left out, since strtod expects the locale's. */
static double long_number(const char *start, const char *end, long exponent) {
    enum { ENOUGH = 800 }; /* later digits cannot change a double, except to break a tie */
    char digits[ENOUGH + 32] = "0";
    size_t count = 1;
    for (; start < end; start++) {
        if (*start == '.' || (*start == '0' && count == 1)) continue;
        if (count < ENOUGH)
            digits[count++] = *start;
        else
            exponent++;
    }
    snprintf(digits + count, 32, "e%ld", exponent);
    return strtod(digits, NULL);
}

/* Returns the place after an unsigned number, or NULL if there is none. `07` is none; `07.5` and `00` are numbers. */
static inline const char *read_number(const char *start, double *number, bool *whole) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = start, *point = NULL;
    uint64_t digits = 0;
    while (is_digit(*at))
        digits = digits * 10 + (uint64_t)(*at++ - '0');
    if (*at == '.')
        for (point = at++; is_digit(*at); at++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    const char *end = at;
    long count = end - start - (point != NULL), exponent = point ? point + 1 - end : 0;
    if (!count) return NULL;
    if ((*at | 32) == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        long sign = at[1] == '-' ? -1 : 1, power = 0;
        for (at += 1 + !is_digit(at[1]); is_digit(*at); at++)
            power = power < 100000000 ? power * 10 + (*at - '0') : power;
        exponent += sign * power;
    }
    bool exact = count <= 15 && exponent <= 0 && exponent >= -15;
    *number = exact ? (double)(int64_t)digits / tens[-exponent] : long_number(start, end, exponent);
    *whole = !point && at == end;
    return *whole && *start == '0' && *number ? NULL : at;
}

typedef struct {
    uint64_t head; /* the first eight bytes */
    const Word *word;
} Entry;

typedef struct {
    Entry *entries;
    size_t mask;
} Lexicon;

static inline uint64_t head_of(const char *text, size_t length) {
    static const uint8_t keep[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    return load64(text) & load64(keep + 8 - (length < 8 ? length : 8));
}

static inline size_t first_entry(const Lexicon *lexicon, uint64_t head, const char *text, size_t length) {
    return fold(head ^ (length > 8 ? load64(text + length - 8) * 31 : 0), 0x9e3779b97f4a7c15u) >> 20 & lexicon->mask;
}

/* Each word's text is followed by eight readable bytes. Test `arena->failed` afterwards. */
static inline Lexicon lexicon_of(Arena *arena, const Word *words, size_t count) {
    Lexicon lexicon = {.mask = 63};
    while (lexicon.mask < 4 * count)
        lexicon.mask = 2 * lexicon.mask + 1;
    if (!ARENA_ARRAY(arena, lexicon.entries, lexicon.mask + 1)) return lexicon;
    for (const Word *word = words; word < words + count; word++) {
        uint64_t head = head_of(word->text, word->length);
        size_t i = first_entry(&lexicon, head, word->text, word->length);
        while (lexicon.entries[i].word)
            i = (i + 1) & lexicon.mask;
        lexicon.entries[i] = (Entry){head, word};
    }
    return lexicon;
}

static inline const Word *look_up(const Lexicon *lexicon, const char *text, size_t length, enum Form form) {
    uint64_t head = head_of(text, length);
    for (size_t i = first_entry(lexicon, head, text, length);; i = (i + 1) & lexicon->mask) {
        const Word *word = lexicon->entries[i].word;
        if (!word) return NULL;
        if (lexicon->entries[i].head == head && word->form == form && word->length == length
            && (length <= 8 || !memcmp(word->text, text, length)))
            return word;
    }
}
