/* Registers that hold a value for each of 64 cases, and the short cuts that work on their numbers with vector
 * instructions. A short cut returns the lanes that it has done; the rest are left to the instruction's operation. */
#pragma once
#include "domains/programs/arithmetic.h"
#include "domains/programs/code.h"

enum { LANES = 64 };
typedef uint64_t Mask; /* a bit for each lane */

typedef struct {
    _Alignas(CACHE_LINE) Payload payloads[LANES];
    uint8_t types[LANES]; /* of the lanes that are in none of the masks */
    Mask bools, ints, floats;
} Lanes;

#define FOR_EACH_LANE(lane, mask)                                                                                      \
    for (Mask rest = (mask), lane; rest && (lane = (Mask)__builtin_ctzll(rest), true); rest &= rest - 1)

ALWAYS_INLINE Mask whole_lanes(const Lanes *lanes) {
    return lanes->bools | lanes->ints;
}

ALWAYS_INLINE Mask number_lanes(const Lanes *lanes) {
    return whole_lanes(lanes) | lanes->floats;
}

ALWAYS_INLINE Value read_lane(const Lanes *lanes, Mask lane) {
    Value value = {lanes->payloads[lane], TYPE_INT};
    if (lanes->ints >> lane & 1) return value;
    value.type = lanes->floats >> lane & 1 ? TYPE_FLOAT : lanes->bools >> lane & 1 ? TYPE_BOOL : lanes->types[lane];
    return value;
}

/* Call `classify` after the last. */
ALWAYS_INLINE void write_lane(Lanes *lanes, Mask lane, Value value) {
    lanes->payloads[lane] = value.as;
    lanes->types[lane] = (uint8_t)value.type;
}

ALWAYS_INLINE void set_masks(Lanes *lanes, Mask changed, Mask bools, Mask ints, Mask floats) {
    lanes->bools = (lanes->bools & ~changed) | (bools & changed);
    lanes->ints = (lanes->ints & ~changed) | (ints & changed);
    lanes->floats = (lanes->floats & ~changed) | (floats & changed);
}

/* Gathers one bit from each of eight bytes. */
ALWAYS_INLINE Mask bytes_having(uint64_t bytes, unsigned bit) {
    return (bytes / bit & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

/* Brings the masks up to date with the lanes that were written one by one. */
static inline void classify(Lanes *lanes, Mask written) {
    Mask bools = 0, ints = 0, floats = 0;
    for (int first = 0; first < LANES && written >> first; first += 8) {
        uint64_t bytes;
        memcpy(&bytes, lanes->types + first, sizeof bytes);
        bools |= bytes_having(bytes, TYPE_BOOL) << first;
        ints |= bytes_having(bytes, TYPE_INT) << first;
        floats |= bytes_having(bytes, TYPE_FLOAT) << first;
    }
    set_masks(lanes, written, bools, ints, floats);
}

/* ---- Vectors ---- */

#if defined(__AVX512DQ__) && !defined(SGEC_PORTABLE)
#define VECTOR_LANES 8
#elif defined(__AVX2__) && !defined(SGEC_PORTABLE)
#define VECTOR_LANES 4
#else
#define VECTOR_LANES 2
#endif

typedef long long Wholes __attribute__((vector_size(8 * VECTOR_LANES), may_alias));
typedef unsigned long long Wrapping __attribute__((vector_size(8 * VECTOR_LANES)));
typedef double Reals __attribute__((vector_size(8 * VECTOR_LANES)));

/* `first` is the first lane of each vector from the mask's lowest lane to its highest. The mask is not empty. */
#define FOR_EACH_VECTOR(first, mask)                                                                                   \
    for (int first = __builtin_ctzll(mask) & -VECTOR_LANES, end = LANES - __builtin_clzll(mask); first < end;          \
         first += VECTOR_LANES)

/* The lanes whose numbers are negative, as those of a true comparison are. */
ALWAYS_INLINE Mask signs_of(Wholes wholes, int first) {
#if VECTOR_LANES == 8
    return (Mask)(uint8_t)__builtin_ia32_cvtq2mask512(wholes) << first;
#elif VECTOR_LANES == 4
    return (Mask)__builtin_ia32_movmskpd256((Reals)wholes) << first;
#else
    return ((Mask)(wholes[0] < 0) | (Mask)(wholes[1] < 0) << 1) << first;
#endif
}

ALWAYS_INLINE Wholes blend(Mask mask, int first, Wholes inside, Wholes outside) {
#if VECTOR_LANES == 8
    Wholes chosen = __builtin_ia32_cvtmask2q512((uint8_t)(mask >> first));
#else
    static const _Alignas(CACHE_LINE) long long BITS[] = {1, 2, 4, 8};
    Wholes chosen = (Wholes)((*(const Wholes *)BITS & (long long)(mask >> first)) != 0);
#endif
    return (inside & chosen) | (outside & ~chosen);
}

ALWAYS_INLINE Wholes load_wholes(const Lanes *lanes, int first) {
    return *(const Wholes *)&lanes->payloads[first];
}

ALWAYS_INLINE void store_wholes(Lanes *lanes, Mask mask, int first, Wholes wholes) {
    *(Wholes *)&lanes->payloads[first] = blend(mask, first, wholes, load_wholes(lanes, first));
}

/* True in the lanes that are not between -limit and limit. */
ALWAYS_INLINE Wholes exceeds(Wholes wholes, int64_t limit) {
    return (Wholes)((Wrapping)wholes + (uint64_t)limit > 2 * (uint64_t)limit);
}

/* Converts the integers, and adds to `inexact` those that a double may not hold. */
ALWAYS_INLINE Reals load_reals(const Lanes *lanes, int first, Mask *inexact) {
    Wholes payloads = load_wholes(lanes, first);
    *inexact |= signs_of(exceeds(payloads, EXACT_IN_DOUBLE), first) & ~lanes->floats;
    return (Reals)blend(lanes->floats, first, payloads, (Wholes) __builtin_convertvector(payloads, Reals));
}

static inline void fill_lanes(Lanes *lanes, Value value, Mask mask) {
    FOR_EACH_VECTOR(first, mask) {
        *(Wholes *)&lanes->payloads[first] = (Wholes){0} + value.as.whole;
    }
    memset(lanes->types, value.type, LANES);
    lanes->bools = -(Mask)(value.type == TYPE_BOOL);
    lanes->ints = -(Mask)(value.type == TYPE_INT);
    lanes->floats = -(Mask)(value.type == TYPE_FLOAT);
}

/* Like `fill_lanes`, this may change the other lanes too. */
static inline void copy_lanes(Lanes *target, const Lanes *source, Mask mask) {
    FOR_EACH_VECTOR(first, mask) {
        *(Wholes *)&target->payloads[first] = load_wholes(source, first);
    }
    memcpy(target->types, source->types, LANES);
    set_masks(target, UINT64_MAX, source->bools, source->ints, source->floats);
}

static inline void move_lanes(Lanes *target, const Lanes *source, Mask mask) {
    if (!mask) return;
    FOR_EACH_VECTOR(first, mask) {
        store_wholes(target, mask, first, load_wholes(source, first));
    }
    FOR_EACH_LANE(lane, mask & ~number_lanes(source)) {
        target->types[lane] = source->types[lane];
    }
    set_masks(target, mask, source->bools, source->ints, source->floats);
}

/* ---- Arithmetic. An operator with one operand is given it twice. ---- */

/* Sets `trouble` where the result may have overflowed, or the divisor is zero. */
ALWAYS_INLINE Wholes whole_result(Opcode opcode, Wholes a, Wholes b, Wholes *trouble) {
    if (opcode == DO_ADD || opcode == DO_SUBTRACT) {
        Wholes result = (Wholes)(opcode == DO_ADD ? (Wrapping)a + (Wrapping)b : (Wrapping)a - (Wrapping)b);
        *trouble = (a ^ result) & (opcode == DO_ADD ? b ^ result : a ^ b);
        return result;
    }
    if (opcode == DO_MULTIPLY) {
        *trouble = exceeds(a, INT32_MAX) | exceeds(b, INT32_MAX);
        return (Wholes)((Wrapping)a * (Wrapping)b);
    }
    if (opcode == DO_FLOOR_DIVIDE || opcode == DO_MODULO) { /* small enough, they divide exactly as doubles */
        *trouble = exceeds(a, EXACT_IN_DOUBLE / 2) | exceeds(b, EXACT_IN_DOUBLE / 2) | (Wholes)(b == 0);
        a &= ~*trouble;
        b |= *trouble;
        Reals ratio = __builtin_convertvector(a, Reals) / __builtin_convertvector(b, Reals);
        Wholes quotient = __builtin_convertvector(ratio, Wholes);
        quotient += (Wholes)(__builtin_convertvector(quotient, Reals) > ratio);
        if (opcode == DO_MODULO) return a - quotient * b;
        return quotient;
    }
    Wholes negated = (Wholes){0} - (opcode == DO_NEGATIVE);
    if (opcode == DO_ABS) negated = (Wholes)(a < 0);
    *trouble = (Wholes)(a == INT64_MIN);
    return (Wholes)((Wrapping)(a ^ negated) - (Wrapping)negated);
}

ALWAYS_INLINE Reals real_result(Opcode opcode, Reals a, Reals b) {
    switch (opcode) {
    case DO_ADD:
        return a + b;
    case DO_SUBTRACT:
        return a - b;
    case DO_MULTIPLY:
        return a * b;
    case DO_DIVIDE:
        return a / b;
    case DO_NEGATIVE:
        return -a;
    case DO_ABS:
        return (Reals)((Wholes)a & INT64_MAX);
    default:
        return a;
    }
}

ALWAYS_INLINE Mask calculate(Opcode opcode, Lanes *target, const Lanes *a, const Lanes *b, Mask active) {
    Mask wholes = opcode == DO_DIVIDE ? 0 : active & whole_lanes(a) & whole_lanes(b);
    Mask reals = active & number_lanes(a) & number_lanes(b) & ~wholes, trouble = 0;
    if (opcode == DO_FLOOR_DIVIDE || opcode == DO_MODULO) reals = 0;
    if (wholes) {
        FOR_EACH_VECTOR(first, wholes) {
            Wholes signs, result = whole_result(opcode, load_wholes(a, first), load_wholes(b, first), &signs);
            Mask failed = signs_of(signs, first);
            store_wholes(target, wholes & ~failed, first, result);
            trouble |= failed & wholes;
        }
    }
    if (reals) {
        FOR_EACH_VECTOR(first, reals) {
            Mask failed = 0;
            Reals left = load_reals(a, first, &failed), right = load_reals(b, first, &failed);
            if (opcode == DO_DIVIDE) failed |= signs_of((Wholes)(right == 0), first);
            store_wholes(target, reals & ~failed, first, (Wholes)real_result(opcode, left, right));
            trouble |= failed & reals;
        }
    }
    Mask done = (wholes | reals) & ~trouble;
    set_masks(target, done, 0, wholes, reals);
    return done;
}

/* ---- Conditions ---- */

typedef struct {
    Mask done, truths;
} Decided;

#define COMPARED(opcode, a, b)                                                                                         \
    (Wholes)((opcode) == DO_LESS ? (a) < (b) : (opcode) == DO_EQUAL ? (a) == (b) : (a) <= (b))

/* The opcode is DO_LESS, DO_LESS_EQUAL or DO_EQUAL. */
ALWAYS_INLINE Decided compare_lanes(Opcode opcode, const Lanes *a, const Lanes *b, Mask active) {
    Mask wholes = active & whole_lanes(a) & whole_lanes(b);
    Mask reals = active & number_lanes(a) & number_lanes(b) & ~wholes, whole_truths = 0, real_truths = 0, inexact = 0;
    if (wholes) {
        FOR_EACH_VECTOR(first, wholes) {
            whole_truths |= signs_of(COMPARED(opcode, load_wholes(a, first), load_wholes(b, first)), first);
        }
    }
    if (reals) {
        FOR_EACH_VECTOR(first, reals) {
            Reals left = load_reals(a, first, &inexact), right = load_reals(b, first, &inexact);
            real_truths |= signs_of(COMPARED(opcode, left, right), first);
        }
    }
    reals &= ~inexact;
    return (Decided){wholes | reals, (whole_truths & wholes) | (real_truths & reals)};
}

static inline Decided test_lanes(const Lanes *lanes, Mask active) {
    Decided decided = {active & whole_lanes(lanes), 0};
    if (!decided.done) return decided;
    FOR_EACH_VECTOR(first, decided.done) {
        decided.truths |= signs_of((Wholes)(load_wholes(lanes, first) != 0), first);
    }
    decided.truths &= decided.done;
    return decided;
}

static inline Mask store_truths(Lanes *target, Decided decided, bool negated) {
    if (!decided.done) return 0;
    Mask truths = negated ? ~decided.truths : decided.truths;
    FOR_EACH_VECTOR(first, decided.done) {
        store_wholes(target, decided.done, first, blend(truths, first, (Wholes){0} + 1, (Wholes){0}));
    }
    set_masks(target, decided.done, decided.done, 0, 0);
    return decided.done;
}

static inline Mask choose_lanes(Lanes *target, const Lanes *first, const Lanes *second, Decided takes_second) {
    move_lanes(target, second, takes_second.truths);
    move_lanes(target, first, takes_second.done & ~takes_second.truths);
    return takes_second.done;
}
