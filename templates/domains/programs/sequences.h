/* What strings, lists and tuples share: indices, slices, + and *. */
#pragma once
#include "domains/programs/comparison.h"

OPERATION(py_len) {
    return int_value(length_of(machine, args[0]));
}

ALWAYS_INLINE int64_t checked_index(Machine *machine, Value index, int64_t length) {
    int64_t at = as_whole(machine, index);
    if (at < 0) at += length;
    raise_if(machine, at < 0 || at >= length);
    return at;
}

OPERATION(py_get_item) {
    return item_at(machine, args[0], checked_index(machine, args[1], length_of(machine, args[0])));
}

/* One end of a slice, which lies from `least` to `most`. */
ALWAYS_INLINE int64_t slice_bound(Machine *machine, Value bound, int64_t length, int64_t least, int64_t missing) {
    if (bound.type == TYPE_NONE) return missing;
    int64_t at = as_whole(machine, bound), most = length + least;
    if (at < 0) at += length;
    return at < least ? least : at > most ? most : at;
}

/* The indices that [lower:upper:step] picks from a sequence. */
static inline Range slice_indices(Machine *machine, const Value *bounds, int64_t length) {
    int64_t step = bounds[2].type == TYPE_NONE ? 1 : as_whole(machine, bounds[2]);
    raise_if(machine, step == 0);
    if (step > 0) {
        int64_t start = slice_bound(machine, bounds[0], length, 0, 0);
        int64_t span = slice_bound(machine, bounds[1], length, 0, length) - start;
        return (Range){start, step, span <= 0 ? 0 : step == 1 ? span : (span - 1) / step + 1};
    }
    int64_t start = slice_bound(machine, bounds[0], length, -1, length - 1);
    int64_t span = slice_bound(machine, bounds[1], length, -1, -1) - start;
    return (Range){start, step, span >= 0 ? 0 : (span + 1) / step + 1};
}

OPERATION(py_get_slice) {
    Value sequence = args[0];
    Range picked = slice_indices(machine, args + 1, length_of(machine, sequence));
    if (sequence.type == TYPE_RANGE) fail(machine, UNSUPPORTED);
    if (sequence.type == TYPE_STR) {
        const uint32_t *from = sequence.as.str->letters;
        if (picked.step == 1) return str_value(machine, from + picked.start, picked.length);
        uint32_t *letters = new_letters(machine, picked.length);
        for (int64_t at = 0; at < picked.length; at++)
            letters[at] = from[picked.start + at * picked.step];
        return str_value(machine, letters, picked.length);
    }
    List *list = new_list(machine, picked.length);
    for (int64_t at = 0; at < picked.length; at++)
        list->items[at] = sequence.as.list->items[picked.start + at * picked.step];
    return (Value){{.list = list}, sequence.type};
}

ALWAYS_INLINE uint32_t *copy_letters(uint32_t *to, Str from) {
    memcpy(to, from.letters, (size_t)from.length * sizeof *to);
    return to + from.length;
}

ALWAYS_INLINE Value *copy_items(Value *to, const List *from) {
    memcpy(to, from->items, (size_t)from->length * sizeof *to);
    return to + from->length;
}

static Value concatenate(Machine *machine, Value a, Value b) {
    raise_if(machine, a.type != b.type);
    if (a.type == TYPE_STR) {
        int64_t length = a.as.str->length + b.as.str->length;
        if (length == a.as.str->length) return a;
        if (length == b.as.str->length) return b;
        uint32_t *letters = new_letters(machine, length);
        copy_letters(copy_letters(letters, *a.as.str), *b.as.str);
        return str_value(machine, letters, length);
    }
    raise_if(machine, !has_items(a));
    List *list = new_list(machine, (int64_t)a.as.list->length + b.as.list->length);
    copy_items(copy_items(list->items, a.as.list), b.as.list);
    return (Value){{.list = list}, a.type};
}

static Value repeat(Machine *machine, Value sequence, int64_t times) {
    raise_if(machine, sequence.type != TYPE_STR && !has_items(sequence));
    int64_t once = length_of(machine, sequence), length;
    limit_if(machine, __builtin_mul_overflow(once, times > 0 ? times : 0, &length));
    if (sequence.type == TYPE_STR) {
        uint32_t *letters = new_letters(machine, length);
        for (int64_t at = 0; at < length; at += once)
            copy_letters(letters + at, *sequence.as.str);
        return str_value(machine, letters, length);
    }
    List *list = new_list(machine, length);
    for (int64_t at = 0; at < length; at += once)
        copy_items(list->items + at, sequence.as.list);
    return (Value){{.list = list}, sequence.type};
}

OPERATION(py_index) {
    int64_t at = args[0].type == TYPE_STR ? find_in_str(machine, *args[0].as.str, as_str(machine, args[1]), 0)
                                          : find_item(machine, args[0], args[1]);
    raise_if(machine, at < 0 || args[0].type == TYPE_ITERATOR);
    return int_value(at);
}

static inline int64_t count_in_str(Machine *machine, Str text, Str part) {
    if (!part.length) return text.length + 1;
    int64_t found = 0;
    spend(machine, text.length / LETTERS_IN_STEP);
    for (int64_t at = 0; at + part.length <= text.length; at++) {
        if (!occurs_at(machine, text, part, at)) continue;
        found++;
        at += part.length - 1;
    }
    return found;
}

OPERATION(py_count) {
    if (args[0].type == TYPE_STR) return int_value(count_in_str(machine, *args[0].as.str, as_str(machine, args[1])));
    raise_if(machine, args[0].type == TYPE_ITERATOR);
    const List *list = read_items(machine, args[0]);
    int64_t found = 0;
    for (int32_t at = 0; at < list->length; at++)
        found += items_are_equal(machine, list->items[at], args[1], 0);
    return int_value(found);
}
