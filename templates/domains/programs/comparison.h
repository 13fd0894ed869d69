/* ==, <, `in` and `is`. */
#pragma once
#include "domains/programs/iteration.h"

typedef enum { BELOW = 1, SAME = 2, ABOVE = 4, UNORDERED = 8 } Order;

ALWAYS_INLINE Order order_of_wholes(int64_t a, int64_t b) {
    return a < b ? BELOW : a == b ? SAME : ABOVE;
}

/* Exact, though a large integer is rounded on its way to a double. */
ALWAYS_INLINE Order order_of_numbers(Value a, Value b) {
    if (!((a.type | b.type) & TYPE_FLOAT)) return order_of_wholes(a.as.whole, b.as.whole);
    double x = real_of(a), y = real_of(b);
    if (x != y) return x < y ? BELOW : x > y ? ABOVE : UNORDERED;
    if (a.type == b.type) return SAME;
    if (x == 0x1p63) return a.type == TYPE_FLOAT ? ABOVE : BELOW;
    int64_t rounded = (int64_t)x;
    return a.type == TYPE_FLOAT ? order_of_wholes(rounded, b.as.whole) : order_of_wholes(a.as.whole, rounded);
}

ALWAYS_INLINE bool both_numbers(Value a, Value b) {
    return (a.type & NUMBER_TYPES) && (b.type & NUMBER_TYPES);
}

ALWAYS_INLINE bool is_nan(Value value) {
    return value.type == TYPE_FLOAT && isnan(value.as.real);
}

static inline int64_t common_prefix(Str a, Str b) {
    int64_t at = 0;
    while (at < a.length && at < b.length && a.letters[at] == b.letters[at])
        at++;
    return at;
}

static inline Order order_of_strs(Machine *machine, Str a, Str b) {
    int64_t at = common_prefix(a, b);
    spend(machine, at / LETTERS_IN_STEP);
    if (at == a.length || at == b.length) return order_of_wholes(a.length, b.length);
    return order_of_wholes(a.letters[at], b.letters[at]);
}

static bool are_equal(Machine *machine, Value a, Value b, int depth);

/* Inside a list CPython takes a NaN to equal itself if it is the same object, and the machine has no such identity. */
ALWAYS_INLINE bool items_are_equal(Machine *machine, Value a, Value b, int depth) {
    if (a.type & b.type & WHOLE_TYPES) return a.as.whole == b.as.whole;
    limit_if(machine, is_nan(a) && is_nan(b));
    return are_equal(machine, a, b, depth);
}

static int32_t first_difference(Machine *machine, const List *a, const List *b, int depth) {
    limit_if(machine, depth > DEEPEST_VALUE);
    int32_t at = 0;
    while (at < a->length && at < b->length && items_are_equal(machine, a->items[at], b->items[at], depth + 1))
        at++;
    spend(machine, at + 1);
    return at;
}

static bool are_equal(Machine *machine, Value a, Value b, int depth) {
    if (both_numbers(a, b)) return order_of_numbers(a, b) == SAME;
    if (a.type != b.type) return false;
    if (a.type == TYPE_NONE || a.as.whole == b.as.whole) return true;
    if (a.type == TYPE_ITERATOR) return false;
    int64_t length = length_of(machine, a);
    if (length != length_of(machine, b)) return false;
    if (a.type == TYPE_STR) return order_of_strs(machine, *a.as.str, *b.as.str) == SAME;
    if (a.type != TYPE_RANGE) return first_difference(machine, a.as.list, b.as.list, depth) == length;
    return !length || (a.as.range->start == b.as.range->start && (length == 1 || a.as.range->step == b.as.range->step));
}

static Order order_of(Machine *machine, Value a, Value b, int depth) {
    if (both_numbers(a, b)) return order_of_numbers(a, b);
    raise_if(machine, a.type != b.type);
    if (a.type == TYPE_STR) return order_of_strs(machine, *a.as.str, *b.as.str);
    raise_if(machine, !has_items(a));
    const List *x = a.as.list, *y = b.as.list;
    int32_t at = first_difference(machine, x, y, depth);
    if (at == x->length || at == y->length) return order_of_wholes(x->length, y->length);
    return order_of(machine, x->items[at], y->items[at], depth + 1);
}

OPERATION(py_equal) {
    return bool_value(are_equal(machine, args[0], args[1], 0));
}

OPERATION(py_not_equal) {
    return bool_value(!are_equal(machine, args[0], args[1], 0));
}

OPERATION(py_less) {
    return bool_value(order_of(machine, args[0], args[1], 0) == BELOW);
}

OPERATION(py_less_equal) {
    return bool_value(order_of(machine, args[0], args[1], 0) & (BELOW | SAME));
}

/* min(a, b) and max(a, b) give the first of two equals. */
OPERATION(py_smaller) {
    return args[order_of(machine, args[1], args[0], 0) == BELOW];
}

OPERATION(py_larger) {
    return args[order_of(machine, args[1], args[0], 0) == ABOVE];
}

OPERATION(py_bool) {
    return bool_value(count && is_true(machine, args[0]));
}

OPERATION(py_not) {
    return bool_value(!is_true(machine, args[0]));
}

/* Which numbers and strings are one object is CPython's own affair. */
OPERATION(py_is) {
    Value a = args[0], b = args[1];
    if (a.type != b.type) return bool_value(false);
    if (a.type != TYPE_NONE && a.type != TYPE_BOOL && a.type != TYPE_LIST) fail(machine, UNSUPPORTED);
    return bool_value(a.type == TYPE_NONE || a.as.whole == b.as.whole);
}

OPERATION(py_is_not) {
    return bool_value(!py_is(machine, args, count).as.whole);
}

ALWAYS_INLINE bool occurs_at(Machine *machine, Str text, Str part, int64_t at) {
    if (part.length && text.letters[at] != part.letters[0]) return false;
    int64_t matched = common_prefix((Str){text.letters + at, text.length - at}, part);
    spend(machine, matched / LETTERS_IN_STEP);
    return matched == part.length;
}

/* The first place from `start` at which the part occurs, or -1. */
static inline int64_t find_in_str(Machine *machine, Str text, Str part, int64_t start) {
    int64_t at = start;
    while (at + part.length <= text.length && !occurs_at(machine, text, part, at))
        at++;
    spend(machine, (at - start) / LETTERS_IN_STEP);
    return at + part.length <= text.length ? at : -1;
}

/* The place of the first item that equals `wanted`, or -1. */
static inline int64_t find_item(Machine *machine, Value source, Value wanted) {
    Value item;
    for (int64_t position = 0, at = 0; next_item(machine, source, &position, &item); at++) {
        if (items_are_equal(machine, item, wanted, 0)) return at;
        spend(machine, 1);
    }
    return -1;
}

OPERATION(py_in) {
    if (args[1].type != TYPE_STR) return bool_value(find_item(machine, args[1], args[0]) >= 0);
    return bool_value(find_in_str(machine, *args[1].as.str, as_str(machine, args[0]), 0) >= 0);
}

OPERATION(py_not_in) {
    return bool_value(!py_in(machine, args, count).as.whole);
}
