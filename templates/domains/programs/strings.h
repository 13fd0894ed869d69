/* The methods of strings that search, cut and join. */
#pragma once
#include "domains/programs/letters.h"

ALWAYS_INLINE Value substring(Machine *machine, Str text, int64_t start, int64_t end) {
    return str_value(machine, text.letters + start, end - start);
}

OPERATION(py_find) {
    return int_value(find_in_str(machine, as_str(machine, args[0]), as_str(machine, args[1]), 0));
}

OPERATION(py_rfind) {
    Str text = as_str(machine, args[0]), part = as_str(machine, args[1]);
    spend(machine, text.length / LETTERS_IN_STEP);
    int64_t at = text.length - part.length;
    while (at >= 0 && !occurs_at(machine, text, part, at))
        at--;
    return int_value(at < 0 ? -1 : at);
}

static inline Value has_affix(Machine *machine, const Value *args, bool at_end) {
    Str text = as_str(machine, args[0]);
    const List *choices = args[1].type == TYPE_TUPLE ? read_items(machine, args[1]) : NULL;
    for (int32_t at = 0; at < (choices ? choices->length : 1); at++) {
        Str part = as_str(machine, choices ? choices->items[at] : args[1]);
        if (part.length <= text.length && occurs_at(machine, text, part, at_end ? text.length - part.length : 0))
            return bool_value(true);
    }
    return bool_value(false);
}

OPERATION(py_startswith) {
    return has_affix(machine, args, false);
}

OPERATION(py_endswith) {
    return has_affix(machine, args, true);
}

/* `unwanted` is a string of letters, or None for white space. */
static inline bool is_stripped(Machine *machine, const uint32_t *letter, Value unwanted) {
    spend(machine, 1);
    if (unwanted.type == TYPE_NONE) return letter_is_space(*letter);
    return find_in_str(machine, *unwanted.as.str, (Str){letter, 1}, 0) >= 0;
}

static inline Value strip_ends(Machine *machine, const Value *args, uint32_t count, bool left, bool right) {
    Str text = as_str(machine, args[0]);
    Value unwanted = count > 1 ? args[1] : NONE_VALUE;
    raise_if(machine, unwanted.type != TYPE_NONE && unwanted.type != TYPE_STR);
    int64_t start = 0, end = text.length;
    while (left && start < end && is_stripped(machine, text.letters + start, unwanted))
        start++;
    while (right && start < end && is_stripped(machine, text.letters + end - 1, unwanted))
        end--;
    return end - start == text.length ? args[0] : substring(machine, text, start, end);
}

OPERATION(py_strip) {
    return strip_ends(machine, args, count, true, true);
}

OPERATION(py_lstrip) {
    return strip_ends(machine, args, count, true, false);
}

OPERATION(py_rstrip) {
    return strip_ends(machine, args, count, false, true);
}

static inline Value split_words(Machine *machine, Str text) {
    List *words = new_list(machine, 0);
    spend(machine, text.length / LETTERS_IN_STEP);
    for (int64_t at = 0; at < text.length; at++) {
        int64_t start = at;
        while (at < text.length && !letter_is_space(text.letters[at]))
            at++;
        if (at > start) push_item(machine, words, substring(machine, text, start, at));
    }
    return list_value(words);
}

OPERATION(py_split) {
    Str text = as_str(machine, args[0]);
    if (count == 1 || args[1].type == TYPE_NONE) return split_words(machine, text);
    Str separator = as_str(machine, args[1]);
    raise_if(machine, !separator.length);
    List *parts = new_list(machine, 0);
    int64_t start = 0;
    for (int64_t end; (end = find_in_str(machine, text, separator, start)) >= 0; start = end + separator.length)
        push_item(machine, parts, substring(machine, text, start, end));
    push_item(machine, parts, substring(machine, text, start, text.length));
    return list_value(parts);
}

/* Most pieces here are one letter, which is not worth a call of memcpy. */
ALWAYS_INLINE uint32_t *copy_few_letters(uint32_t *to, Str from) {
    if (from.length > 1) return copy_letters(to, from);
    if (from.length) *to++ = from.letters[0];
    return to;
}

OPERATION(py_join) {
    Str separator = as_str(machine, args[0]);
    const List *parts = read_items(machine, args[1]);
    int64_t length = parts->length ? (parts->length - 1) * separator.length : 0;
    for (int32_t at = 0; at < parts->length; at++)
        length += as_str(machine, parts->items[at]).length;
    uint32_t *letters = new_letters(machine, length), *to = letters;
    for (int32_t at = 0; at < parts->length; at++)
        to = copy_few_letters(at ? copy_few_letters(to, separator) : to, *parts->items[at].as.str);
    return str_value(machine, letters, length);
}

OPERATION(py_replace) {
    Str text = as_str(machine, args[0]), old = as_str(machine, args[1]), replacement = as_str(machine, args[2]);
    int64_t found = count_in_str(machine, text, old), length = text.length + found * (replacement.length - old.length);
    if (!found) return args[0];
    uint32_t *letters = new_letters(machine, length), *to = letters;
    for (int64_t at = 0; at <= text.length;) {
        bool matches = at + old.length <= text.length && occurs_at(machine, text, old, at);
        if (matches) to = copy_few_letters(to, replacement);
        if (matches && old.length) {
            at += old.length;
            continue;
        }
        if (at < text.length) *to++ = text.letters[at];
        at++;
    }
    return str_value(machine, letters, length);
}

OPERATION(py_ord) {
    Str text = as_str(machine, args[0]);
    raise_if(machine, text.length != 1);
    return int_value(text.letters[0]);
}

OPERATION(py_chr) {
    enum { LAST_CODE_POINT = 0x10FFFF };
    int64_t code = as_whole(machine, args[0]);
    raise_if(machine, code < 0 || code > LAST_CODE_POINT);
    if (code < ASCII_END) return letter_value(machine, &machine->ascii_letters[code]);
    uint32_t *letter = new_letters(machine, 1);
    *letter = (uint32_t)code;
    return str_value(machine, letter, 1);
}
