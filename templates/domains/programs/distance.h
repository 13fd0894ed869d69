/* How far an answer is from the right one. */
#pragma once
#include "domains/programs/arithmetic.h"

enum { BAND_ROWS = 64 };

static inline uint64_t places_of_letter(Str band, uint32_t letter) {
    uint64_t places = 0;
    for (int64_t at = 0; at < band.length; at++)
        places |= (uint64_t)(band.letters[at] == letter) << at;
    return places;
}

/* Myers's bit-parallel method, on up to 64 rows of the table of distances. Neighbouring cells differ by -1, 0 or 1.
 * `slopes` holds those differences along the row above the band, and is left with those along its last row. */
static inline void advance_band(Str band, Str text, int8_t *slopes) {
    uint64_t ascii_places[ASCII_END] = {0}, rises = UINT64_MAX, falls = 0;
    for (int64_t at = 0; at < band.length; at++)
        if (band.letters[at] < ASCII_END) ascii_places[band.letters[at]] |= UINT64_C(1) << at;
    for (int64_t column = 0; column < text.length; column++) {
        uint32_t letter = text.letters[column];
        uint64_t matches = letter < ASCII_END ? ascii_places[letter] : places_of_letter(band, letter);
        uint64_t rose_above = slopes[column] > 0, fell_above = slopes[column] < 0;
        uint64_t free_down = matches | falls;
        matches |= fell_above;
        uint64_t free_across = (((matches & rises) + rises) ^ rises) | matches;
        uint64_t rises_across = falls | ~(free_across | rises), falls_across = rises & free_across;
        slopes[column] = (int8_t)((rises_across >> (band.length - 1) & 1) - (falls_across >> (band.length - 1) & 1));
        rises_across = rises_across << 1 | rose_above;
        falls_across = falls_across << 1 | fell_above;
        rises = falls_across | ~(free_down | rises_across);
        falls = rises_across & free_down;
    }
}

/* The fewest letters to insert, delete or replace. */
static inline int64_t edit_distance(Machine *machine, Str a, Str b) {
    Str longer = a.length > b.length ? a : b, shorter = a.length > b.length ? b : a;
    int64_t shared = common_prefix(longer, shorter);
    longer = (Str){longer.letters + shared, longer.length - shared};
    shorter = (Str){shorter.letters + shared, shorter.length - shared};
    while (shorter.length && shorter.letters[shorter.length - 1] == longer.letters[longer.length - 1]) {
        shorter.length--;
        longer.length--;
    }
    if (!shorter.length) return longer.length;
    int8_t *slopes = memset(allocate(machine, shorter.length, 1), 1, (size_t)shorter.length);
    for (int64_t row = 0; row < longer.length; row += BAND_ROWS) {
        spend(machine, 1 + shorter.length / BAND_ROWS);
        Str band = {longer.letters + row, longer.length - row < BAND_ROWS ? longer.length - row : BAND_ROWS};
        advance_band(band, shorter, slopes);
    }
    int64_t distance = longer.length;
    for (int64_t column = 0; column < shorter.length; column++)
        distance += slopes[column];
    return distance;
}

/* Levenshtein.distance, which PonyGE2's frames call. */
OPERATION(py_edit_distance) {
    return int_value(edit_distance(machine, as_str(machine, args[0]), as_str(machine, args[1])));
}

/* An item that is missing or too many costs as much as the worst item can. */
#define MOST_ITEM_DISTANCE 1000.0

static inline double distance_between(Machine *machine, Value answer, Value right, double tolerance) {
    if (right.type == TYPE_STR) return (double)edit_distance(machine, as_str(machine, answer), *right.as.str);
    if (right.type != TYPE_LIST) {
        double distance = real_of(py_abs(machine, (Value[]){py_subtract(machine, (Value[]){answer, right}, 2)}, 1));
        raise_if(machine, isnan(distance));
        return distance <= tolerance ? 0 : distance;
    }
    const List *answers = as_list(machine, answer), *rights = right.as.list;
    double total = MOST_ITEM_DISTANCE * abs(answers->length - rights->length);
    for (int32_t at = 0; at < answers->length && at < rights->length; at++) {
        double distance = distance_between(machine, answers->items[at], rights->items[at], tolerance);
        total += distance < MOST_ITEM_DISTANCE ? distance : MOST_ITEM_DISTANCE;
    }
    return total;
}

/* The arguments are the answer, the right one, and the distance within which numbers count as equal. */
OPERATION(py_distance) {
    return float_value(distance_between(machine, args[0], args[1], as_real(machine, args[2])));
}
