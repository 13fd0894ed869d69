/* The `math` module, and rounding. */
#pragma once
#include <stdio.h>
#include "domains/programs/arithmetic.h"

/* A result that is less finite than the argument is a ValueError or an OverflowError. */
ALWAYS_INLINE Value apply_math(Machine *machine, double (*function)(double), Value argument) {
    double x = as_real(machine, argument), y = function(x);
    raise_if(machine, (isnan(y) && !isnan(x)) || (isinf(y) && isfinite(x)));
    return float_value(y);
}

#define MATH_FUNCTION(name)                                                                                            \
    OPERATION(py_math_##name) {                                                                                        \
        return apply_math(machine, name, args[0]);                                                                     \
    }

MATH_FUNCTION(sqrt)
MATH_FUNCTION(exp)
MATH_FUNCTION(expm1)
MATH_FUNCTION(log2)
MATH_FUNCTION(log10)
MATH_FUNCTION(log1p)
MATH_FUNCTION(sin)
MATH_FUNCTION(cos)
MATH_FUNCTION(tan)
MATH_FUNCTION(asin)
MATH_FUNCTION(acos)
MATH_FUNCTION(atan)
MATH_FUNCTION(sinh)
MATH_FUNCTION(cosh)
MATH_FUNCTION(tanh)
MATH_FUNCTION(fabs)

OPERATION(py_math_log) {
    Value logarithm = apply_math(machine, log, args[0]);
    if (count == 1) return logarithm;
    return py_divide(machine, (Value[]){logarithm, apply_math(machine, log, args[1])}, 2);
}

OPERATION(py_math_pow) {
    double base = as_real(machine, args[0]), exponent = as_real(machine, args[1]), power = pow(base, exponent);
    raise_if(machine, isfinite(base) && isfinite(exponent) && !isfinite(power));
    return float_value(power);
}

OPERATION(py_math_atan2) {
    return float_value(atan2(as_real(machine, args[0]), as_real(machine, args[1])));
}

OPERATION(py_math_copysign) {
    double sign = as_real(machine, args[1]);
    limit_if(machine, isnan(sign)); /* its sign depends on how it was made */
    return float_value(copysign(as_real(machine, args[0]), sign));
}

OPERATION(py_math_isnan) {
    return bool_value(isnan(as_real(machine, args[0])));
}

OPERATION(py_math_isinf) {
    return bool_value(isinf(as_real(machine, args[0])));
}

OPERATION(py_math_isfinite) {
    return bool_value(isfinite(as_real(machine, args[0])));
}

ALWAYS_INLINE Value round_to_int(Machine *machine, double (*rounding)(double), Value number) {
    if (number.type != TYPE_FLOAT) return int_value(as_whole(machine, number));
    raise_if(machine, !isfinite(number.as.real));
    limit_if(machine, fabs(number.as.real) >= 0x1p63);
    return int_value((int64_t)rounding(number.as.real));
}

OPERATION(py_math_floor) {
    return round_to_int(machine, floor, args[0]);
}

OPERATION(py_math_ceil) {
    return round_to_int(machine, ceil, args[0]);
}

OPERATION(py_math_trunc) {
    return round_to_int(machine, trunc, args[0]);
}

/* The C library takes about as long as this many steps to print a float. */
enum { PRINTING_STEPS = 50 };

/* CPython rounds the exact decimal expansion, as printf does. */
OPERATION(py_round) {
    enum { MOST_DECIMALS = 40, MOST_WHOLE_DIGITS = 16 };
    if (count == 1 || args[1].type == TYPE_NONE) return round_to_int(machine, nearbyint, args[0]);
    int64_t decimals = as_whole(machine, args[1]);
    double number = as_real(machine, args[0]);
    if (decimals < 0) fail(machine, UNSUPPORTED);
    if (args[0].type != TYPE_FLOAT) return int_value(args[0].as.whole);
    if (!(fabs(number) < EXACT_IN_DOUBLE)) return args[0];
    limit_if(machine, decimals > MOST_DECIMALS);
    spend(machine, PRINTING_STEPS);
    char digits[MOST_WHOLE_DIGITS + MOST_DECIMALS + sizeof "-0."];
    limit_if(machine, snprintf(digits, sizeof digits, "%.*f", (int)decimals, number) >= (int)sizeof digits);
    return float_value(strtod(digits, NULL));
}

OPERATION(py_math_gcd) {
    int64_t a = as_whole(machine, py_abs(machine, args, 1)), b = as_whole(machine, py_abs(machine, args + 1, 1));
    while (b) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return int_value(a);
}

OPERATION(py_math_isqrt) {
    int64_t square = as_whole(machine, args[0]);
    raise_if(machine, square < 0);
    uint64_t root = (uint64_t)sqrt((double)square);
    return int_value((int64_t)(root - (root * root > (uint64_t)square)));
}

OPERATION(py_math_factorial) {
    int64_t last = as_whole(machine, args[0]), product = 1;
    raise_if(machine, last < 0);
    for (int64_t factor = 2; factor <= last; factor++)
        product = checked_product(machine, product, factor);
    return int_value(product);
}

OPERATION(py_math_prod) {
    const List *list = read_items(machine, args[0]);
    Value product = int_value(1);
    for (int32_t at = 0; at < list->length; at++)
        product = py_multiply(machine, (Value[]){product, list->items[at]}, 2);
    return product;
}

/* From Python 3.12, `sum` carries the rounding errors of floats along (Neumaier's method). */
OPERATION(py_sum) {
    const List *list = read_items(machine, args[0]);
    Value total = count > 1 ? args[1] : int_value(0);
    raise_if(machine, total.type == TYPE_STR);
    double lost = 0;
    for (int32_t at = 0; at < list->length; at++) {
        Value item = list->items[at], next = add_values(machine, total, item);
        if (PYTHON_MINOR >= 12 && total.type == TYPE_FLOAT && (item.type == TYPE_FLOAT || PYTHON_MINOR >= 14)) {
            double a = total.as.real, b = real_of(item);
            lost += fabs(a) >= fabs(b) ? (a - next.as.real) + b : (b - next.as.real) + a;
        }
        total = next;
    }
    return lost != 0 && isfinite(lost) ? float_value(total.as.real + lost) : total;
}
