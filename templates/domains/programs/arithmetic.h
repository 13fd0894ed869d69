/* Python's operators on numbers. An integer that does not fit 64 bits is over the limit. */
#pragma once
#include "domains/programs/sequences.h"

/* Up to this, every integer is a double. */
#define EXACT_IN_DOUBLE (INT64_C(1) << 53)

ALWAYS_INLINE bool both_whole(Value a, Value b) {
    return (a.type & WHOLE_TYPES) && (b.type & WHOLE_TYPES);
}

ALWAYS_INLINE Value add_values(Machine *machine, Value a, Value b) {
    if (!both_numbers(a, b)) return concatenate(machine, a, b);
    if (!both_whole(a, b)) return float_value(real_of(a) + real_of(b));
    int64_t sum;
    limit_if(machine, __builtin_add_overflow(a.as.whole, b.as.whole, &sum));
    return int_value(sum);
}

OPERATION(py_add) {
    return add_values(machine, args[0], args[1]);
}

OPERATION(py_subtract) {
    if (!both_whole(args[0], args[1])) return float_value(as_real(machine, args[0]) - as_real(machine, args[1]));
    int64_t difference;
    limit_if(machine, __builtin_sub_overflow(args[0].as.whole, args[1].as.whole, &difference));
    return int_value(difference);
}

ALWAYS_INLINE int64_t checked_product(Machine *machine, int64_t a, int64_t b) {
    int64_t product;
    limit_if(machine, __builtin_mul_overflow(a, b, &product));
    return product;
}

OPERATION(py_multiply) {
    Value a = args[0], b = args[1];
    if (both_whole(a, b)) return int_value(checked_product(machine, a.as.whole, b.as.whole));
    if (both_numbers(a, b)) return float_value(real_of(a) * real_of(b));
    return a.type & WHOLE_TYPES ? repeat(machine, b, a.as.whole) : repeat(machine, a, as_whole(machine, b));
}

ALWAYS_INLINE bool is_exact_in_double(int64_t whole) {
    return whole >= -EXACT_IN_DOUBLE && whole <= EXACT_IN_DOUBLE;
}

OPERATION(py_divide) {
    double dividend = as_real(machine, args[0]), divisor = as_real(machine, args[1]);
    raise_if(machine, divisor == 0);
    if (both_whole(args[0], args[1])) /* CPython rounds once, after dividing */
        limit_if(machine, !is_exact_in_double(args[0].as.whole) || !is_exact_in_double(args[1].as.whole));
    return float_value(dividend / divisor);
}

typedef struct {
    Value quotient, remainder;
} Division;

/* The quotient is rounded down, so the remainder has the divisor's sign. */
ALWAYS_INLINE Division divide_down(Machine *machine, Value a, Value b) {
    double dividend = as_real(machine, a), divisor = as_real(machine, b);
    raise_if(machine, divisor == 0);
    if (both_whole(a, b)) {
        limit_if(machine, a.as.whole == INT64_MIN && b.as.whole == -1);
        int64_t quotient = a.as.whole / b.as.whole, remainder = a.as.whole % b.as.whole;
        bool rounded_up = remainder && (remainder < 0) != (b.as.whole < 0);
        return (Division){int_value(quotient - rounded_up), int_value(remainder + (rounded_up ? b.as.whole : 0))};
    }
    double remainder = fmod(dividend, divisor), nearly_whole = (dividend - remainder) / divisor;
    if (remainder == 0) {
        remainder = copysign(0, divisor);
    } else if ((remainder < 0) != (divisor < 0)) {
        remainder += divisor;
        nearly_whole -= 1;
    }
    double quotient = nearly_whole == 0 ? copysign(0, dividend / divisor) : floor(nearly_whole);
    if (nearly_whole - quotient > 0.5) quotient += 1;
    return (Division){float_value(quotient), float_value(remainder)};
}

OPERATION(py_floor_divide) {
    return divide_down(machine, args[0], args[1]).quotient;
}

OPERATION(py_modulo) {
    if (args[0].type == TYPE_STR) fail(machine, UNSUPPORTED); /* formatting */
    return divide_down(machine, args[0], args[1]).remainder;
}

OPERATION(py_divmod) {
    Division division = divide_down(machine, args[0], args[1]);
    return build_tuple(machine, (Value[]){division.quotient, division.remainder}, 2);
}

OPERATION(py_power) {
    if (both_whole(args[0], args[1]) && args[1].as.whole >= 0) {
        int64_t power = 1, square = args[0].as.whole;
        for (int64_t exponent = args[1].as.whole; exponent; exponent /= 2) {
            if (exponent % 2) power = checked_product(machine, power, square);
            if (exponent > 1) square = checked_product(machine, square, square);
        }
        return int_value(power);
    }
    double base = as_real(machine, args[0]), exponent = as_real(machine, args[1]), power = pow(base, exponent);
    if (isfinite(base) && isfinite(exponent)) {
        limit_if(machine, isnan(power)); /* a complex number */
        raise_if(machine, isinf(power));
    }
    return float_value(power);
}

OPERATION(py_negative) {
    if (args[0].type == TYPE_FLOAT) return float_value(-args[0].as.real);
    return int_value(checked_product(machine, as_whole(machine, args[0]), -1));
}

OPERATION(py_positive) {
    return args[0].type == TYPE_FLOAT ? args[0] : int_value(as_whole(machine, args[0]));
}

OPERATION(py_abs) {
    if (args[0].type == TYPE_FLOAT) return float_value(fabs(args[0].as.real));
    return as_whole(machine, args[0]) < 0 ? py_negative(machine, args, 1) : int_value(args[0].as.whole);
}

/* Two bools give a bool. */
ALWAYS_INLINE Value bits_value(const Value *args, int64_t bits) {
    return (Value){{.whole = bits}, args[0].type & args[1].type & TYPE_BOOL ? TYPE_BOOL : TYPE_INT};
}

OPERATION(py_bit_and) {
    return bits_value(args, as_whole(machine, args[0]) & as_whole(machine, args[1]));
}

OPERATION(py_bit_or) {
    return bits_value(args, as_whole(machine, args[0]) | as_whole(machine, args[1]));
}

OPERATION(py_bit_xor) {
    return bits_value(args, as_whole(machine, args[0]) ^ as_whole(machine, args[1]));
}

OPERATION(py_invert) {
    return int_value(~as_whole(machine, args[0]));
}

enum { SIGN_BIT = 63 };

OPERATION(py_left_shift) {
    int64_t bits = as_whole(machine, args[0]), places = as_whole(machine, args[1]);
    raise_if(machine, places < 0);
    if (!bits) return int_value(0);
    limit_if(machine, places >= SIGN_BIT);
    return int_value(checked_product(machine, bits, INT64_C(1) << places));
}

OPERATION(py_right_shift) {
    int64_t bits = as_whole(machine, args[0]), places = as_whole(machine, args[1]);
    raise_if(machine, places < 0);
    return int_value(bits >> (places < SIGN_BIT ? places : SIGN_BIT));
}
