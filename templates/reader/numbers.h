/* Decimal numbers, as Python reads them. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include "reader/lexer.h"

/* The general case, by strtod. The point is left out, since strtod expects the locale's. */
static double long_number(const char *start, const char *end, long exponent) {
    enum { ENOUGH = 800, EXPONENT_ROOM = 32 }; /* later digits cannot change a double, except to break a tie */
    char digits[ENOUGH + EXPONENT_ROOM] = "0";
    size_t count = 1;
    for (; start < end; start++) {
        if (*start == '.' || (*start == '0' && count == 1)) continue;
        if (count < ENOUGH)
            digits[count++] = *start;
        else
            exponent++;
    }
    snprintf(digits + count, EXPONENT_ROOM, "e%ld", exponent);
    return strtod(digits, NULL);
}

/* Adds an exponent such as `e-3`, if there is one, and returns the place after it. */
static inline const char *read_exponent(const char *at, long *exponent) {
    enum { PAST_ANY_DOUBLE = 100000000 };
    if (*at != 'e' && *at != 'E') return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!is_digit(*digit)) return at;
    long power = 0;
    for (; is_digit(*digit); digit++)
        if (power < PAST_ANY_DOUBLE) power = power * 10 + (*digit - '0');
    *exponent += at[1] == '-' ? -power : power;
    return digit;
}

/* Returns the place after an unsigned number, or NULL if there is none. `07` is none; `07.5` and `00` are numbers. */
static inline const char *read_number(const char *start, double *number, bool *whole) {
    enum { EXACT_DIGITS = 15 }; /* with no more, the digits and the power of ten are exact, so one division rounds */
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = start;
    const char *point = NULL;
    uint64_t digits = 0;
    while (is_digit(*at))
        digits = digits * 10 + (uint64_t)(*at++ - '0');
    if (*at == '.')
        for (point = at++; is_digit(*at); at++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    const char *end = at;
    long count = end - start - (point != NULL);
    long exponent = point ? point + 1 - end : 0;
    if (!count) return NULL;
    at = read_exponent(at, &exponent);
    bool exact = count <= EXACT_DIGITS && exponent <= 0 && exponent >= -EXACT_DIGITS;
    *number = exact ? (double)(int64_t)digits / tens[-exponent] : long_number(start, end, exponent);
    *whole = !point && at == end;
    return *whole && *start == '0' && *number ? NULL : at;
}
