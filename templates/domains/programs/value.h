/* Python's values, and the machine that owns them. A value carries its type, so that text such as `max(0, x)` or
 * `[1, 0.5]` means just what it does in CPython. Nothing is freed while a case runs: memory is paid for in steps. */
#pragma once
#include <math.h>
#include "engine/jumps.h"
#include "engine/memory.h"

typedef enum {
    TYPE_UNBOUND, /* a variable that has not been assigned */
    TYPE_NONE,
    TYPE_STR,
    TYPE_LIST,
    TYPE_TUPLE,
    TYPE_RANGE,
    TYPE_ITERATOR,
    /* Each kind of number has a bit of its own. */
    TYPE_BOOL = 16,
    TYPE_INT = 32,
    TYPE_FLOAT = 64,
    WHOLE_TYPES = TYPE_BOOL | TYPE_INT,
    NUMBER_TYPES = WHOLE_TYPES | TYPE_FLOAT
} Type;

typedef struct {
    const uint32_t *letters; /* code points, which slices share */
    int64_t length;
} Str;

typedef struct {
    int64_t start, step, length;
} Range;

typedef struct List List;
typedef struct Iterator Iterator;

typedef union {
    int64_t whole; /* an int, or a bool as 0 or 1 */
    double real;
    const Str *str;
    List *list; /* a list or a tuple */
    const Range *range;
    Iterator *iterator;
} Payload;

typedef struct {
    Payload as;
    Type type;
} Value;

/* A capacity below the length says that the items are not the list's own. */
enum {
    BORROWED = -1, /* they are an example's, and are copied before the first change */
    FROZEN = -2    /* the list is a constant of the helpers, and may not change */
};

struct List {
    Value *items;
    int32_t length, capacity;
};

enum { MOST_OPERANDS = 4, DEEPEST_VALUE = 32, STEP_BYTES = 16, LETTERS_IN_STEP = 4, ASCII_END = 128 };

typedef enum {
    RETURNED,
    RAISED,     /* CPython raises an exception too */
    OVER_LIMIT, /* of steps or of an integer's size, say */
    UNSUPPORTED /* CPython has a meaning that the machine lacks */
} Ending;

typedef struct {
    char *heap, *free; /* with room for all that the steps can pay for */
    int64_t steps;     /* left to the case that is running */
    Ending ending;
    sigjmp_buf handler;
    Str ascii[ASCII_END]; /* the strings of one letter */
    uint32_t ascii_letters[ASCII_END];
} Machine;

/* An operator, a built-in function, or a method with its object first. */
typedef Value (*Operation)(Machine *machine, const Value *args, uint32_t count);

#define MAYBE_UNUSED __attribute__((unused))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define OPERATION(name)                                                                                                \
    static inline Value name(MAYBE_UNUSED Machine *machine, MAYBE_UNUSED const Value *args, MAYBE_UNUSED uint32_t count)

static bool machine_open(Machine *machine, Arena *arena, size_t steps) {
    machine->heap = machine->free = arena_take(arena, steps, STEP_BYTES);
    for (uint32_t letter = 0; letter < ASCII_END; letter++) {
        machine->ascii_letters[letter] = letter;
        machine->ascii[letter] = (Str){&machine->ascii_letters[letter], 1};
    }
    return !arena->failed;
}

/* Ends the case that is running, by a jump to whoever called the operation. */
static __attribute__((noreturn, noinline)) void fail(Machine *machine, Ending ending) {
    machine->ending = ending;
    siglongjmp(machine->handler, 1);
}

/* False if the operation fails, with the cause in machine->ending. */
static __attribute__((noinline)) bool attempt(Machine *machine, Operation operation, const Value *args, uint32_t count,
                                              Value *result) {
    if (sigsetjmp(machine->handler, 0)) return false;
    *result = operation(machine, args, count);
    return true;
}

ALWAYS_INLINE void raise_if(Machine *machine, bool condition) {
    if (__builtin_expect(condition, 0)) fail(machine, RAISED);
}

ALWAYS_INLINE void limit_if(Machine *machine, bool condition) {
    if (__builtin_expect(condition, 0)) fail(machine, OVER_LIMIT);
}

ALWAYS_INLINE void spend(Machine *machine, int64_t steps) {
    limit_if(machine, steps > machine->steps);
    machine->steps -= steps;
}

ALWAYS_INLINE void *allocate(Machine *machine, int64_t count, size_t size) {
    limit_if(machine, count > INT32_MAX);
    int64_t steps = (count * (int64_t)size + STEP_BYTES - 1) / STEP_BYTES;
    spend(machine, steps);
    void *memory = machine->free;
    machine->free += steps * STEP_BYTES;
    return memory;
}

/* ---- Making values ---- */

#define NONE_VALUE ((Value){.type = TYPE_NONE})
#define UNBOUND_VALUE ((Value){.type = TYPE_UNBOUND})

ALWAYS_INLINE Value int_value(int64_t whole) {
    return (Value){{.whole = whole}, TYPE_INT};
}

ALWAYS_INLINE Value bool_value(bool truth) {
    return (Value){{.whole = truth}, TYPE_BOOL};
}

ALWAYS_INLINE Value float_value(double real) {
    return (Value){{.real = real}, TYPE_FLOAT};
}

ALWAYS_INLINE Value list_value(List *list) {
    return (Value){{.list = list}, TYPE_LIST};
}

ALWAYS_INLINE Value str_value(Machine *machine, const uint32_t *letters, int64_t length) {
    Str *str = allocate(machine, 1, sizeof *str);
    *str = (Str){letters, length};
    return (Value){{.str = str}, TYPE_STR};
}

ALWAYS_INLINE Value letter_value(Machine *machine, const uint32_t *letter) {
    if (*letter >= ASCII_END) return str_value(machine, letter, 1);
    return (Value){{.str = &machine->ascii[*letter]}, TYPE_STR};
}

ALWAYS_INLINE uint32_t *new_letters(Machine *machine, int64_t length) {
    return allocate(machine, length, sizeof(uint32_t));
}

/* The caller fills in the items. */
ALWAYS_INLINE List *new_list(Machine *machine, int64_t length) {
    List *list = allocate(machine, 1, sizeof *list);
    Value *items = allocate(machine, length, sizeof *items);
    *list = (List){items, (int32_t)length, (int32_t)length};
    return list;
}

static inline List *list_of(Machine *machine, const Value *items, int64_t length) {
    List *list = new_list(machine, length);
    memcpy(list->items, items, (size_t)length * sizeof *items);
    return list;
}

/* Makes a list ready to change, with room for `length` items. */
static void reserve_items(Machine *machine, List *list, int64_t length) {
    enum { LEAST_CAPACITY = 8 };
    if (length <= list->capacity) return;
    if (list->capacity == FROZEN) fail(machine, UNSUPPORTED);
    int64_t capacity = length > 2 * (int64_t)list->capacity ? length : 2 * (int64_t)list->capacity;
    if (capacity < LEAST_CAPACITY) capacity = LEAST_CAPACITY;
    Value *items = allocate(machine, capacity, sizeof *items);
    list->items = memcpy(items, list->items, (size_t)list->length * sizeof *items);
    list->capacity = (int32_t)capacity;
}

ALWAYS_INLINE void push_item(Machine *machine, List *list, Value item) {
    if (list->length >= list->capacity) reserve_items(machine, list, list->length + 1);
    list->items[list->length++] = item;
}

/* ---- Reading values. Another type than the one asked for is Python's TypeError. ---- */

ALWAYS_INLINE bool has_items(Value value) {
    return value.type == TYPE_LIST || value.type == TYPE_TUPLE;
}

ALWAYS_INLINE int64_t as_whole(Machine *machine, Value value) {
    raise_if(machine, !(value.type & WHOLE_TYPES));
    return value.as.whole;
}

ALWAYS_INLINE double real_of(Value number) {
    return number.type == TYPE_FLOAT ? number.as.real : (double)number.as.whole;
}

ALWAYS_INLINE double as_real(Machine *machine, Value value) {
    raise_if(machine, !(value.type & NUMBER_TYPES));
    return real_of(value);
}

ALWAYS_INLINE Str as_str(Machine *machine, Value value) {
    raise_if(machine, value.type != TYPE_STR);
    return *value.as.str;
}

ALWAYS_INLINE List *as_list(Machine *machine, Value value) {
    raise_if(machine, value.type != TYPE_LIST);
    return value.as.list;
}

ALWAYS_INLINE int64_t length_of(Machine *machine, Value value) {
    if (has_items(value)) return value.as.list->length;
    if (value.type == TYPE_STR) return value.as.str->length;
    raise_if(machine, value.type != TYPE_RANGE);
    return value.as.range->length;
}

ALWAYS_INLINE bool is_true(Machine *machine, Value value) {
    if (value.type & WHOLE_TYPES) return value.as.whole != 0;
    if (value.type == TYPE_FLOAT) return value.as.real != 0;
    if (value.type == TYPE_NONE) return false;
    return value.type == TYPE_ITERATOR || length_of(machine, value) > 0;
}
