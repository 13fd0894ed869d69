/* Going through a sequence, and the iterators that `reversed`, `enumerate` and `zip` make. These are lazy, as
 * CPython's are, so a loop sees the changes that it makes to its list. */
#pragma once
#include "domains/programs/value.h"

struct Iterator {
    enum { REVERSING, ENUMERATING, ZIPPING, EXHAUSTED } kind;
    uint32_t count, depth;
    int64_t number; /* the next index or count */
    struct {
        Value sequence;
        int64_t position;
    } sources[];
};

/* The index is in bounds. */
ALWAYS_INLINE Value item_at(Machine *machine, Value sequence, int64_t index) {
    if (has_items(sequence)) return sequence.as.list->items[index];
    if (sequence.type == TYPE_STR) return letter_value(machine, sequence.as.str->letters + index);
    return int_value(sequence.as.range->start + index * sequence.as.range->step);
}

static bool advance_iterator(Machine *machine, Iterator *iterator, Value *item);

/* False at the end. `position` starts at 0. */
ALWAYS_INLINE bool next_item(Machine *machine, Value source, int64_t *position, Value *item) {
    if (source.type == TYPE_ITERATOR) return advance_iterator(machine, source.as.iterator, item);
    if (*position >= length_of(machine, source)) return false;
    *item = item_at(machine, source, (*position)++);
    return true;
}

static bool next_of_kind(Machine *machine, Iterator *iterator, Value *item) {
    if (iterator->kind == REVERSING) {
        Value sequence = iterator->sources[0].sequence;
        if (iterator->number < 0 || iterator->number >= length_of(machine, sequence)) return false;
        *item = item_at(machine, sequence, iterator->number--);
        return true;
    }
    Value parts[MOST_OPERANDS];
    uint32_t count = 0;
    if (iterator->kind == ENUMERATING) {
        limit_if(machine, iterator->number == INT64_MAX);
        parts[count++] = int_value(iterator->number++);
    }
    for (uint32_t at = 0; at < iterator->count; at++)
        if (!next_item(machine, iterator->sources[at].sequence, &iterator->sources[at].position, &parts[count++]))
            return false;
    *item = (Value){{.list = list_of(machine, parts, count)}, TYPE_TUPLE};
    return true;
}

static bool advance_iterator(Machine *machine, Iterator *iterator, Value *item) {
    if (iterator->kind != EXHAUSTED && next_of_kind(machine, iterator, item)) return true;
    iterator->kind = EXHAUSTED;
    return false;
}

static inline Value new_iterator(Machine *machine, int kind, const Value *sources, uint32_t count, int64_t number) {
    Iterator *iterator = allocate(machine, 1, sizeof *iterator + count * sizeof iterator->sources[0]);
    *iterator = (Iterator){.kind = kind, .count = count, .number = number};
    for (uint32_t at = 0; at < count; at++) {
        if (sources[at].type != TYPE_ITERATOR)
            length_of(machine, sources[at]); /* raises unless it is a sequence */
        else if (sources[at].as.iterator->depth >= iterator->depth)
            iterator->depth = sources[at].as.iterator->depth + 1;
        iterator->sources[at].sequence = sources[at];
        iterator->sources[at].position = 0;
    }
    limit_if(machine, iterator->depth > DEEPEST_VALUE);
    return (Value){{.iterator = iterator}, TYPE_ITERATOR};
}

OPERATION(py_reversed) {
    return new_iterator(machine, REVERSING, args, 1, length_of(machine, args[0]) - 1);
}

OPERATION(py_enumerate) {
    return new_iterator(machine, ENUMERATING, args, 1, count > 1 ? as_whole(machine, args[1]) : 0);
}

OPERATION(py_zip) {
    return new_iterator(machine, ZIPPING, args, count, 0);
}

OPERATION(py_range) {
    int64_t start = count > 1 ? as_whole(machine, args[0]) : 0;
    int64_t stop = as_whole(machine, args[count > 1]);
    int64_t step = count > 2 ? as_whole(machine, args[2]) : 1;
    raise_if(machine, step == 0);
    int64_t span;
    limit_if(machine, __builtin_sub_overflow(stop, start, &span) || span == INT64_MIN);
    Range *range = allocate(machine, 1, sizeof *range);
    *range = (Range){start, step, 0};
    if (step > 0 && span > 0) range->length = (span - 1) / step + 1;
    if (step < 0 && span < 0) range->length = (span + 1) / step + 1;
    return (Value){{.range = range}, TYPE_RANGE};
}

/* A new list of all that a value yields. */
static List *collect_items(Machine *machine, Value source) {
    if (source.type == TYPE_ITERATOR) {
        List *list = new_list(machine, 0);
        for (Value item; advance_iterator(machine, source.as.iterator, &item);)
            push_item(machine, list, item);
        return list;
    }
    List *list = new_list(machine, length_of(machine, source));
    for (int32_t at = 0; at < list->length; at++)
        list->items[at] = item_at(machine, source, at);
    return list;
}

/* All that a value yields, to be read once. */
ALWAYS_INLINE const List *read_items(Machine *machine, Value source) {
    if (!has_items(source)) return collect_items(machine, source);
    spend(machine, source.as.list->length);
    return source.as.list;
}

OPERATION(py_list) {
    return list_value(count ? collect_items(machine, args[0]) : new_list(machine, 0));
}

OPERATION(py_tuple) {
    return (Value){py_list(machine, args, count).as, TYPE_TUPLE};
}

/* [a, b] and (a, b). */
OPERATION(build_list) {
    return list_value(list_of(machine, args, count));
}

OPERATION(build_tuple) {
    return (Value){{.list = list_of(machine, args, count)}, TYPE_TUPLE};
}

/* For `a, b = value`: a tuple of its items, which must be as many as the second argument says. */
OPERATION(unpack) {
    Value tuple = args[0].type == TYPE_TUPLE ? args[0] : py_tuple(machine, args, 1);
    raise_if(machine, tuple.as.list->length != args[1].as.whole);
    return tuple;
}

static inline Value any_item_is(Machine *machine, Value source, bool wanted) {
    Value item;
    for (int64_t position = 0; next_item(machine, source, &position, &item); spend(machine, 1))
        if (is_true(machine, item) == wanted) return bool_value(wanted);
    return bool_value(!wanted);
}

OPERATION(py_any) {
    return any_item_is(machine, args[0], true);
}

OPERATION(py_all) {
    return any_item_is(machine, args[0], false);
}
