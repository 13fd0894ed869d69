/* PonyGE2's grammars write `loopBreak%` and `forCounter%` for variables of which each loop needs its own. A loop's
 * counter begins with `loopBreak% = 0`, and is last used in `loopBreak% += 1`. */
#pragma once
#include <string.h>
#include "engine/abi.h"

enum { MOST_OPEN_LOOPS = 32, MOST_LOOP_NUMBER = 1000 };

/* Returns the copy's end. */
static inline char *copy_bytes(char *to, const char *from, size_t length) {
    return (char *)memcpy(to, from, length) + length;
}

static inline bool follows_name(Text text, const char *sign, const char *name) {
    size_t length = strlen(name);
    return (size_t)(sign - text.bytes) >= length && !memcmp(sign - length, name, length);
}

static inline char *write_loop_number(char *to, uint32_t number) {
    if (number >= 100) *to++ = (char)('0' + number / 100);
    if (number >= 10) *to++ = (char)('0' + number / 10 % 10);
    *to++ = (char)('0' + number % 10);
    return to;
}

/* Copies the text with a number for each such `%`, and returns the copy's end. It is at most twice as long. */
static inline char *number_loops(Text text, char *to) {
    uint32_t open[MOST_OPEN_LOOPS], depth = 0, counters = 0, variables = 0;
    const char *from = text.bytes, *end = from + text.length;
    for (const char *sign; (sign = memchr(from, '%', (size_t)(end - from))); from = sign + 1) {
        to = copy_bytes(to, from, (size_t)(sign - from));
        bool is_counter = follows_name(text, sign, "loopBreak");
        const char *next = sign + 1 + strspn(sign + 1, " ");
        if (is_counter && next[0] == '=' && next[1] != '=' && depth < MOST_OPEN_LOOPS) open[depth++] = counters++;
        if (is_counter && depth && counters <= MOST_LOOP_NUMBER) {
            to = write_loop_number(to, open[depth - 1]);
            depth -= next[0] == '+' && next[1] == '=';
        } else if (follows_name(text, sign, "forCounter") && variables < MOST_LOOP_NUMBER) {
            to = write_loop_number(to, variables++);
        } else {
            *to++ = '%';
        }
    }
    return copy_bytes(to, from, (size_t)(end - from));
}
