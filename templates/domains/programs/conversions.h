/* int(), float() and str(). */
#pragma once
#include <locale.h>
#include "domains/programs/letters.h"
#include "domains/programs/mathematics.h"

/* Unlike `strip`, a number's reader keeps ASCII's four separator characters. */
static inline bool pads_number(uint32_t letter) {
    return letter_is_space(letter) && !is_between(letter, '\x1c', '\x1f');
}

static inline Str without_padding(Machine *machine, Str text) {
    spend(machine, text.length / LETTERS_IN_STEP);
    while (text.length && pads_number(text.letters[text.length - 1]))
        text.length--;
    while (text.length && pads_number(text.letters[0]))
        text = (Str){text.letters + 1, text.length - 1};
    return text;
}

/* Or -1. */
static inline int digit_value(uint32_t letter) {
    if (letter >= ASCII_END) return _PyUnicode_ToDecimalDigit(letter);
    return is_between(letter, '0', '9') ? (int)letter - '0' : -1;
}

/* An underscore may stand between two digits. */
static inline bool separates_digits(Str text, int64_t at) {
    return text.letters[at] == '_' && at > 0 && at + 1 < text.length && digit_value(text.letters[at - 1]) >= 0
           && digit_value(text.letters[at + 1]) >= 0;
}

enum { LONGEST_NUMBER = 400 };

static inline Value read_int(Machine *machine, Str text) {
    limit_if(machine, text.length > LONGEST_NUMBER);
    bool negative = text.length && text.letters[0] == '-';
    int64_t first = negative || (text.length && text.letters[0] == '+'), whole = 0;
    raise_if(machine, first == text.length);
    for (int64_t at = first; at < text.length; at++) {
        if (separates_digits(text, at)) continue;
        int digit = digit_value(text.letters[at]);
        raise_if(machine, digit < 0);
        limit_if(machine, __builtin_add_overflow(checked_product(machine, whole, 10), digit, &whole));
    }
    return int_value(negative ? -whole : whole);
}

OPERATION(py_int) {
    if (!count) return int_value(0);
    if (args[0].type == TYPE_STR) return read_int(machine, without_padding(machine, *args[0].as.str));
    return round_to_int(machine, trunc, args[0]);
}

static inline Value read_float(Machine *machine, Str text) {
    limit_if(machine, text.length > LONGEST_NUMBER);
    char ascii[LONGEST_NUMBER + 1], *to = ascii, *end;
    for (int64_t at = 0; at < text.length; at++) {
        if (separates_digits(text, at)) continue;
        int digit = digit_value(text.letters[at]);
        uint32_t letter = digit < 0 ? text.letters[at] : (uint32_t)('0' + digit);
        /* strtod also reads hexadecimal, and the locale's decimal point. */
        raise_if(machine, !is_between(letter, '+', 'z') || !strchr("0123456789+-.eEiInNfFtTyYaA", (int)letter));
        *to++ = letter == '.' ? localeconv()->decimal_point[0] : (char)letter;
    }
    *to = '\0';
    spend(machine, PRINTING_STEPS);
    double real = strtod(ascii, &end);
    raise_if(machine, end != to || to == ascii);
    return float_value(real);
}

OPERATION(py_float) {
    if (!count) return float_value(0);
    if (args[0].type == TYPE_STR) return read_float(machine, without_padding(machine, *args[0].as.str));
    return float_value(as_real(machine, args[0]));
}

static inline Value ascii_value(Machine *machine, const char *ascii) {
    int64_t length = (int64_t)strlen(ascii);
    uint32_t *letters = new_letters(machine, length);
    for (int64_t at = 0; at < length; at++)
        letters[at] = (uint8_t)ascii[at];
    return str_value(machine, letters, length);
}

enum { NUMBER_ROOM = 64 };

static inline Value print_int(Machine *machine, int64_t whole) {
    char ascii[NUMBER_ROOM], *start = ascii + sizeof ascii;
    *--start = '\0';
    uint64_t rest = whole < 0 ? -(uint64_t)whole : (uint64_t)whole;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (whole < 0) *--start = '-';
    return ascii_value(machine, start);
}

/* Writes the fewest digits that read back as the number, and returns the power of ten of the first. */
static inline int shortest_digits(Machine *machine, double magnitude, char *digits) {
    enum { ALWAYS_KEPT = 15, ALWAYS_ENOUGH = 17 };
    char printed[NUMBER_ROOM];
    int precision = ALWAYS_KEPT, binary_exponent;
    for (;; precision++) {
        spend(machine, PRINTING_STEPS);
        snprintf(printed, sizeof printed, "%.*e", precision - 1, magnitude);
        if (precision == ALWAYS_ENOUGH || strtod(printed, NULL) == magnitude) break;
    }
    /* Where doubles are unevenly spaced, shorter digits than the nearest ones may read back too. */
    bool is_power_of_two = frexp(magnitude, &binary_exponent) == 0.5;
    limit_if(machine, fpclassify(magnitude) == FP_SUBNORMAL || (precision == ALWAYS_ENOUGH && is_power_of_two));
    const char *at = printed;
    int length = 0;
    for (; *at != 'e'; at++)
        if (is_between((uint8_t)*at, '0', '9')) digits[length++] = *at;
    while (length > 1 && digits[length - 1] == '0')
        length--;
    digits[length] = '\0';
    return atoi(at + 1);
}

static inline Value print_float(Machine *machine, double real) {
    enum { LEAST_PLAIN_POWER = -4, MOST_PLAIN_POWER = 15 };
    if (!isfinite(real)) return ascii_value(machine, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
    char digits[NUMBER_ROOM], ascii[2 * NUMBER_ROOM], *to = ascii;
    int power = shortest_digits(machine, fabs(real), digits), length = (int)strlen(digits);
    if (signbit(real)) *to++ = '-';
    if (power < LEAST_PLAIN_POWER || power > MOST_PLAIN_POWER) {
        sprintf(to, "%c%s%se%+03d", digits[0], length > 1 ? "." : "", digits + 1, power);
        return ascii_value(machine, ascii);
    }
    for (int place = power > 0 ? power : 0; place >= -1 || place > power - length; place--) {
        if (place == -1) *to++ = '.';
        *to++ = place <= power && place > power - length ? digits[power - place] : '0';
    }
    *to = '\0';
    return ascii_value(machine, ascii);
}

OPERATION(py_str) {
    if (!count) return ascii_value(machine, "");
    switch (args[0].type) {
    case TYPE_STR:
        return args[0];
    case TYPE_INT:
        return print_int(machine, args[0].as.whole);
    case TYPE_FLOAT:
        return print_float(machine, args[0].as.real);
    case TYPE_BOOL:
        return ascii_value(machine, args[0].as.whole ? "True" : "False");
    case TYPE_NONE:
        return ascii_value(machine, "None");
    default:
        fail(machine, UNSUPPORTED);
    }
}
