/* The classes and cases of letters. Beyond ASCII they come from the running CPython's own tables, so that they follow
 * its version of Unicode. */
#pragma once
#include "domains/programs/sequences.h"

/* Plain look-ups, which need no interpreter lock. */
int _PyUnicode_IsAlpha(uint32_t), _PyUnicode_IsDigit(uint32_t), _PyUnicode_IsNumeric(uint32_t);
int _PyUnicode_IsLowercase(uint32_t), _PyUnicode_IsUppercase(uint32_t), _PyUnicode_IsTitlecase(uint32_t);
int _PyUnicode_IsWhitespace(uint32_t), _PyUnicode_ToDecimalDigit(uint32_t);
uint32_t _PyUnicode_ToLowercase(uint32_t), _PyUnicode_ToUppercase(uint32_t), _PyUnicode_ToTitlecase(uint32_t);

ALWAYS_INLINE bool is_between(uint32_t letter, uint32_t first, uint32_t last) {
    return letter - first <= last - first;
}

static inline bool letter_is_lower(uint32_t letter) {
    return letter < ASCII_END ? is_between(letter, 'a', 'z') : _PyUnicode_IsLowercase(letter);
}

static inline bool letter_is_upper(uint32_t letter) {
    return letter < ASCII_END ? is_between(letter, 'A', 'Z') : _PyUnicode_IsUppercase(letter);
}

static inline bool letter_is_cased(uint32_t letter) {
    return letter_is_lower(letter) || letter_is_upper(letter)
           || (letter >= ASCII_END && _PyUnicode_IsTitlecase(letter));
}

static inline bool letter_is_alpha(uint32_t letter) {
    return letter < ASCII_END ? letter_is_cased(letter) : _PyUnicode_IsAlpha(letter);
}

static inline bool letter_is_digit(uint32_t letter) {
    return letter < ASCII_END ? is_between(letter, '0', '9') : _PyUnicode_IsDigit(letter);
}

static inline bool letter_is_alnum(uint32_t letter) {
    return letter_is_alpha(letter) || letter_is_digit(letter) || (letter >= ASCII_END && _PyUnicode_IsNumeric(letter));
}

static inline bool letter_is_space(uint32_t letter) {
    if (letter >= ASCII_END) return _PyUnicode_IsWhitespace(letter);
    return is_between(letter, '\t', '\r') || is_between(letter, '\x1c', ' ');
}

ALWAYS_INLINE Value all_letters_are(Machine *machine, Value value, bool (*is_of_class)(uint32_t)) {
    Str text = as_str(machine, value);
    spend(machine, text.length / LETTERS_IN_STEP);
    for (int64_t at = 0; at < text.length; at++)
        if (!is_of_class(text.letters[at])) return bool_value(false);
    return bool_value(text.length > 0);
}

OPERATION(py_isalpha) {
    return all_letters_are(machine, args[0], letter_is_alpha);
}

OPERATION(py_isdigit) {
    return all_letters_are(machine, args[0], letter_is_digit);
}

OPERATION(py_isalnum) {
    return all_letters_are(machine, args[0], letter_is_alnum);
}

OPERATION(py_isspace) {
    return all_letters_are(machine, args[0], letter_is_space);
}

ALWAYS_INLINE Value cased_letters_are(Machine *machine, Value value, bool (*is_of_case)(uint32_t)) {
    Str text = as_str(machine, value);
    spend(machine, text.length / LETTERS_IN_STEP);
    bool found = false;
    for (int64_t at = 0; at < text.length; at++) {
        if (!letter_is_cased(text.letters[at])) continue;
        if (!is_of_case(text.letters[at])) return bool_value(false);
        found = true;
    }
    return bool_value(found);
}

OPERATION(py_islower) {
    return cased_letters_are(machine, args[0], letter_is_lower);
}

OPERATION(py_isupper) {
    return cased_letters_are(machine, args[0], letter_is_upper);
}

/* ---- Changing case ---- */

typedef enum { LOWER_CASE, UPPER_CASE, TITLE_CASE, KEEP_CASE } LetterCase;
enum { LONGEST_CASING = 3, CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* SPECIAL_CASINGS is generated. It has a row for each letter that becomes several in some case: the letter, then its
 * lower, upper and title case, each padded with zeros. A row of zeros ends it. */
static inline uint32_t *write_unicode_case(uint32_t *to, uint32_t letter, LetterCase wanted) {
    for (size_t row = 0; SPECIAL_CASINGS[row][0]; row++) {
        if (SPECIAL_CASINGS[row][0] != letter) continue;
        const uint32_t *letters = &SPECIAL_CASINGS[row][1 + LONGEST_CASING * wanted];
        for (int at = 0; at < LONGEST_CASING && letters[at]; at++)
            *to++ = letters[at];
        return to;
    }
    if (wanted == LOWER_CASE)
        *to = _PyUnicode_ToLowercase(letter);
    else
        *to = wanted == UPPER_CASE ? _PyUnicode_ToUppercase(letter) : _PyUnicode_ToTitlecase(letter);
    return to + 1;
}

/* CPython looks past accents and some punctuation to tell whether a sigma ends a word, by a table that it keeps to
 * itself. So a neighbour that could be one of those is over the limit. */
static inline bool is_cased_neighbour(Machine *machine, Str text, int64_t at) {
    if (at < 0 || at >= text.length) return false;
    uint32_t letter = text.letters[at];
    if (letter < ASCII_END)
        limit_if(machine, letter && strchr("'.:^`", (int)letter));
    else
        limit_if(machine, _PyUnicode_ToLowercase(letter) == _PyUnicode_ToUppercase(letter) || !letter_is_alpha(letter));
    return letter_is_cased(letter);
}

ALWAYS_INLINE Value change_case(Machine *machine, Value value, LetterCase (*case_at)(Str, int64_t)) {
    Str text = as_str(machine, value);
    uint32_t all_bits = 0;
    for (int64_t at = 0; at < text.length; at++)
        all_bits |= text.letters[at];
    uint32_t *letters = new_letters(machine, text.length * (all_bits < ASCII_END ? 1 : LONGEST_CASING)), *to = letters;
    for (int64_t at = 0; at < text.length; at++) {
        uint32_t letter = text.letters[at];
        LetterCase wanted = case_at(text, at);
        if (wanted == KEEP_CASE)
            *to++ = letter;
        else if (letter < ASCII_END && wanted == LOWER_CASE)
            *to++ = letter + (letter_is_upper(letter) ? 'a' - 'A' : 0);
        else if (letter < ASCII_END)
            *to++ = letter - (letter_is_lower(letter) ? 'a' - 'A' : 0);
        else if (letter == CAPITAL_SIGMA && wanted == LOWER_CASE && is_cased_neighbour(machine, text, at - 1)
                 && !is_cased_neighbour(machine, text, at + 1))
            *to++ = FINAL_SIGMA;
        else
            to = write_unicode_case(to, letter, wanted);
    }
    return str_value(machine, letters, to - letters);
}

static inline LetterCase case_in_lower(MAYBE_UNUSED Str text, MAYBE_UNUSED int64_t at) {
    return LOWER_CASE;
}

static inline LetterCase case_in_upper(MAYBE_UNUSED Str text, MAYBE_UNUSED int64_t at) {
    return UPPER_CASE;
}

static inline LetterCase case_in_capitalized(MAYBE_UNUSED Str text, int64_t at) {
    return at ? LOWER_CASE : TITLE_CASE;
}

static inline LetterCase case_in_title(Str text, int64_t at) {
    return at && letter_is_cased(text.letters[at - 1]) ? LOWER_CASE : TITLE_CASE;
}

static inline LetterCase case_in_swapped(Str text, int64_t at) {
    return letter_is_upper(text.letters[at]) ? LOWER_CASE : letter_is_lower(text.letters[at]) ? UPPER_CASE : KEEP_CASE;
}

OPERATION(py_lower) {
    return change_case(machine, args[0], case_in_lower);
}

OPERATION(py_upper) {
    return change_case(machine, args[0], case_in_upper);
}

OPERATION(py_capitalize) {
    return change_case(machine, args[0], case_in_capitalized);
}

OPERATION(py_title) {
    return change_case(machine, args[0], case_in_title);
}

OPERATION(py_swapcase) {
    return change_case(machine, args[0], case_in_swapped);
}
