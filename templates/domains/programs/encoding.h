/* Values to and from the words that Python sends and reads. definition.h gives the form. */
#pragma once
#include "domains/programs/value.h"

/* Reads one value and moves past it. Its lists get the given capacity, BORROWED or FROZEN. */
static Value decode_value(const int64_t **words, Arena *arena, int32_t capacity) {
    Value value = {.type = (Type)(*words)[0], .as.whole = (*words)[1]};
    int64_t length = value.as.whole;
    *words += 2;
    if (value.type == TYPE_STR) {
        Str *str = arena_take(arena, 1, sizeof *str + (size_t)length * sizeof(uint32_t));
        if (!str) return NONE_VALUE;
        uint32_t *letters = (uint32_t *)(str + 1);
        for (int64_t at = 0; at < length; at++)
            letters[at] = (uint32_t)(*words)[at];
        *words += length;
        *str = (Str){letters, length};
        value.as.str = str;
    } else if (has_items(value)) {
        List *list = arena_take(arena, 1, sizeof *list + (size_t)length * sizeof(Value));
        if (!list) return NONE_VALUE;
        *list = (List){(Value *)(list + 1), (int32_t)length, capacity};
        for (int64_t at = 0; at < length && !arena->failed; at++)
            list->items[at] = decode_value(words, arena, capacity);
        value.as.list = list;
    }
    return value;
}

typedef struct {
    int64_t *next, *end;
} Encoder;

/* False if there is no room, or the value is too deep. Ranges and iterators are written as their type alone. */
static inline bool encode_value(Encoder *encoder, Value value, int depth) {
    bool is_str = value.type == TYPE_STR;
    int64_t length = is_str ? value.as.str->length : has_items(value) ? value.as.list->length : 0;
    if (depth > DEEPEST_VALUE || encoder->end - encoder->next < 2 + length) return false;
    *encoder->next++ = value.type;
    *encoder->next++ = value.type & NUMBER_TYPES ? value.as.whole : length;
    for (int64_t at = 0; at < length; at++) {
        if (is_str)
            *encoder->next++ = value.as.str->letters[at];
        else if (!encode_value(encoder, value.as.list->items[at], depth + 1))
            return false;
    }
    return true;
}

/* A copy that a program may change. It shares the items until then, unless they are lists too. */
static inline Value borrow_value(Machine *machine, Value value) {
    if (value.type != TYPE_LIST) return value;
    const List *original = value.as.list;
    if (original->length && original->items[0].type == TYPE_LIST) {
        List *copy = new_list(machine, original->length);
        for (int32_t at = 0; at < original->length; at++)
            copy->items[at] = borrow_value(machine, original->items[at]);
        return list_value(copy);
    }
    List *copy = allocate(machine, 1, sizeof *copy);
    *copy = (List){original->items, original->length, BORROWED};
    return list_value(copy);
}

OPERATION(borrow) {
    return borrow_value(machine, args[0]);
}
