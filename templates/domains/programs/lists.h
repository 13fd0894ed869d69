/* The methods of lists, and the built-in functions that order or pick items. */
#pragma once
#include "domains/programs/arithmetic.h"

ALWAYS_INLINE List *list_to_change(Machine *machine, Value value) {
    List *list = as_list(machine, value);
    if (list->capacity < 0) reserve_items(machine, list, list->length);
    return list;
}

/* Takes several items for a long display, such as [a, b, c, d, e]. */
OPERATION(py_append) {
    List *list = as_list(machine, args[0]);
    for (uint32_t at = 1; at < count; at++)
        push_item(machine, list, args[at]);
    return NONE_VALUE;
}

/* Puts `added` items in place of the `removed` ones that begin at `start`. They may not be the list's own. */
static void splice(Machine *machine, List *list, int64_t start, int64_t removed, const Value *items, int64_t added) {
    int64_t length = list->length - removed + added, moved = list->length - start - removed;
    reserve_items(machine, list, length > list->length ? length : list->length);
    spend(machine, moved / LETTERS_IN_STEP);
    memmove(list->items + start + added, list->items + start + removed, (size_t)moved * sizeof *items);
    for (int64_t at = 0; at < added; at++)
        list->items[start + at] = items[at];
    list->length = (int32_t)length;
}

OPERATION(py_extend) {
    List *list = as_list(machine, args[0]);
    if (args[1].type == TYPE_ITERATOR) { /* which may be reading the list as it grows */
        for (Value item; advance_iterator(machine, args[1].as.iterator, &item);)
            push_item(machine, list, item);
    } else {
        const List *added = collect_items(machine, args[1]);
        splice(machine, list, list->length, 0, added->items, added->length);
    }
    return NONE_VALUE;
}

OPERATION(py_add_in_place) {
    if (args[0].type != TYPE_LIST) return py_add(machine, args, count);
    py_extend(machine, args, count);
    return args[0];
}

OPERATION(py_multiply_in_place) {
    Value product = py_multiply(machine, args, count);
    if (args[0].type != TYPE_LIST) return product;
    *list_to_change(machine, args[0]) = *product.as.list;
    return args[0];
}

OPERATION(py_insert) {
    List *list = as_list(machine, args[0]);
    Value index = int_value(as_whole(machine, args[1]));
    splice(machine, list, slice_bound(machine, index, list->length, 0, 0), 0, args + 2, 1);
    return NONE_VALUE;
}

OPERATION(py_pop) {
    List *list = as_list(machine, args[0]);
    int64_t at = checked_index(machine, count > 1 ? args[1] : int_value(-1), list->length);
    Value item = list->items[at];
    splice(machine, list, at, 1, NULL, 0);
    return item;
}

OPERATION(py_remove) {
    List *list = as_list(machine, args[0]);
    splice(machine, list, py_index(machine, args, count).as.whole, 1, NULL, 0);
    return NONE_VALUE;
}

OPERATION(py_clear) {
    list_to_change(machine, args[0])->length = 0;
    return NONE_VALUE;
}

OPERATION(py_copy) {
    const List *list = as_list(machine, args[0]);
    return list_value(list_of(machine, list->items, list->length));
}

OPERATION(py_reverse) {
    List *list = list_to_change(machine, args[0]);
    spend(machine, list->length);
    for (int32_t low = 0, high = list->length - 1; low < high; low++, high--) {
        Value item = list->items[low];
        list->items[low] = list->items[high];
        list->items[high] = item;
    }
    return NONE_VALUE;
}

/* list[index] = item */
OPERATION(py_set_item) {
    List *list = list_to_change(machine, args[0]);
    list->items[checked_index(machine, args[1], list->length)] = args[2];
    return NONE_VALUE;
}

/* list[lower:upper] = items; without the items, `del`. */
OPERATION(py_set_slice) {
    List *list = as_list(machine, args[0]);
    const List *added = count > 3 ? collect_items(machine, args[3]) : &(List){0};
    Range removed = slice_indices(machine, (Value[]){args[1], args[2], NONE_VALUE}, list->length);
    splice(machine, list, removed.start, removed.length, added->items, added->length);
    return NONE_VALUE;
}

/* ---- Ordering. After the items may come their keys or None, and then `reverse`. ---- */

ALWAYS_INLINE bool comes_before(Machine *machine, Value a, Value b, Order direction) {
    if (a.type & b.type & WHOLE_TYPES) return direction == BELOW ? a.as.whole < b.as.whole : a.as.whole > b.as.whole;
    Order order = order_of(machine, a, b, 0);
    limit_if(machine, order == UNORDERED); /* where a NaN goes depends on the method of sorting */
    return order == direction;
}

/* The places of the keys in order, by a stable merge sort. */
static inline const int32_t *sorted_places(Machine *machine, const List *keys, Order direction) {
    int64_t length = keys->length;
    int32_t *from = allocate(machine, length, sizeof *from), *to = allocate(machine, length, sizeof *to);
    for (int32_t at = 0; at < length; at++)
        from[at] = at;
    for (int64_t run = 1; run < length; run *= 2) {
        spend(machine, length);
        for (int64_t start = 0; start < length; start += 2 * run) {
            int64_t middle = start + run < length ? start + run : length;
            int64_t end = middle + run < length ? middle + run : length;
            for (int64_t at = start, left = start, right = middle; at < end; at++) {
                bool takes_right = left == middle;
                if (left < middle && right < end)
                    takes_right = comes_before(machine, keys->items[from[right]], keys->items[from[left]], direction);
                to[at] = from[takes_right ? right : left];
                right += takes_right;
                left += !takes_right;
            }
        }
        int32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

ALWAYS_INLINE const List *keys_for(Machine *machine, const List *list, const Value *args, uint32_t count) {
    if (count < 2 || args[1].type == TYPE_NONE) return list;
    raise_if(machine, args[1].as.list->length != list->length); /* the key function changed the list */
    return args[1].as.list;
}

OPERATION(py_sorted) {
    const List *list = read_items(machine, args[0]);
    Order direction = count > 2 && as_whole(machine, args[2]) ? ABOVE : BELOW;
    const int32_t *places = sorted_places(machine, keys_for(machine, list, args, count), direction);
    List *sorted = new_list(machine, list->length);
    for (int32_t at = 0; at < list->length; at++)
        sorted->items[at] = list->items[places[at]];
    return list_value(sorted);
}

OPERATION(py_sort) {
    List *list = list_to_change(machine, args[0]);
    *list = *py_sorted(machine, args, count).as.list;
    return NONE_VALUE;
}

static inline Value extreme_item(Machine *machine, const Value *args, uint32_t count, Order direction) {
    const List *list = read_items(machine, args[0]), *keys = keys_for(machine, list, args, count);
    raise_if(machine, !list->length);
    int32_t best = 0;
    for (int32_t at = 1; at < list->length; at++)
        if (comes_before(machine, keys->items[at], keys->items[best], direction)) best = at;
    return list->items[best];
}

OPERATION(py_min) {
    return extreme_item(machine, args, count, BELOW);
}

OPERATION(py_max) {
    return extreme_item(machine, args, count, ABOVE);
}

/* The first of each group of equal items: what is in `set(items)` or `dict.fromkeys(items)`. */
OPERATION(py_distinct) {
    const List *list = read_items(machine, args[0]);
    List *kept = new_list(machine, list->length);
    kept->length = 0;
    for (int32_t at = 0; at < list->length; at++) {
        Value item = list->items[at];
        raise_if(machine, item.type == TYPE_LIST);
        if (item.type == TYPE_TUPLE) fail(machine, UNSUPPORTED); /* it may hold a list, which has no hash */
        int32_t earlier = 0;
        while (earlier < kept->length && !items_are_equal(machine, kept->items[earlier], item, 0))
            earlier++;
        spend(machine, earlier / LETTERS_IN_STEP);
        if (earlier == kept->length) kept->items[kept->length++] = item;
    }
    return list_value(kept);
}
