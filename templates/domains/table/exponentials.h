/* Exponentials, logarithms, powers and the hyperbolic functions: see elementary.h. */
#pragma once
#include "domains/table/vector.h"

/* Polynomial fits of
 *   GROWTH     (exp(r) - 1 - r) / r^2    |r| <= log(2) / 2
 *   LOGARITHM  (2 atanh(s) / s - 2) / z  z = s^2, |s| <= 3 - 2 sqrt(2); FINE_LOGARITHM is for twice the precision
 * and log(2) as the sum of two parts. */
#if SINGLE
#define GROWTH 0.5f, 0.166665767f, 0.0416665542f, 0.00836323288f, 0.00139262508f
#define LOGARITHM 0.66666685f, 0.399887806f, 0.295799494f
#define FINE_LOGARITHM 0.666666666f, 0.400001218f, 0.285508208f, 0.233304672f
#define LOG_2(part) ((const Real[]){0x1.62e43p-1f, -0x1.05c61p-29f}[part])
#else
#define GROWTH                                                                                                         \
    0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326084, 0.0013888888888883583, 0.0001984126987500228,  \
        2.4801587325922206e-05, 2.755725517000089e-06, 2.7557273275364744e-07, 2.5105312729622103e-08,                 \
        2.0914816767220986e-09
#define LOGARITHM                                                                                                      \
    0.666666666666667, 0.39999999999899505, 0.28571428625975487, 0.2222221113479508, 0.18182889125261723,              \
        0.15331721600556042, 0.14616449685043406
#define FINE_LOGARITHM                                                                                                 \
    0.6666666666666666, 0.4000000000000088, 0.28571428570803614, 0.22222222391713917, 0.18181795640132906,             \
        0.15386239702814658, 0.13268773138656886, 0.13086626147840102
#define LOG_2(part) ((const Real[]){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}[part])
#endif

/* What M_LOG2E and M_LOG10E lose as a Real. */
#define REST_OF_LOG2E BY_TYPE(0x1.4ae0c0p-26, 0x1.777d0ffda0d24p-56)
#define REST_OF_LOG10E BY_TYPE(-0x1.5b235ep-27, 0x1.95355baaafad3p-57)

/* The exponential of a number within the first size is normal, and past the second it is 0 or infinite. Past the third,
 * 1 is lost beside it. */
enum { NORMAL_GROWTH = BY_TYPE(87, 708), ANY_GROWTH = BY_TYPE(110, 750), SWAMPING_GROWTH = 40 };

/* exp(a + low) is 2^k (1 + result), where `biased` ends in the bits of k + BIAS. */
INLINE Vec exp_reduced(Vec a, const Vec *low, Bits *biased) {
    Vec rounded = mad(a, all(M_LOG2E), ROUNDER + BIAS);
    Vec k = rounded - (ROUNDER + BIAS);
    Vec r = mad(k, all(-LOG_2(1)), mad(k, all(-LOG_2(0)), a));
    if (low) r += *low;
    *biased = (Bits)rounded;
    return mad(r * r, POLYNOMIAL(r, GROWTH), r);
}

INLINE Vec exp_of_sum(Vec a, const Vec *low) {
    Bits biased;
    Vec rest = exp_reduced(a, low, &biased);
    Vec scale = (Vec)(biased << FRACTION);
    if (__builtin_expect(!any((Bits)(v_abs(a) > NORMAL_GROWTH)), 1)) return mad(rest, scale, scale);
    /* 2^k in two factors, so that the product overflows or fades as it should. */
    Bits both = biased - (Bits)ROUNDER + BIAS;
    Bits half = both >> 1;
    Vec result = (1 + rest) * (Vec)(half << FRACTION) * (Vec)((both - half) << FRACTION);
    return PICK(v_abs(a) > ANY_GROWTH, PICK(a > 0, all(INFINITY), all(0)), result);
}

INLINE Vec v_exp(Vec a) {
    return exp_of_sum(a, 0);
}

/* For an argument within SWAMPING_GROWTH. */
INLINE Vec modest_expm1(Vec a) {
    Bits biased;
    Vec rest = exp_reduced(a, 0, &biased);
    Vec scale = (Vec)(biased << FRACTION);
    return mad(rest, scale, scale - 1);
}

INLINE Vec v_expm1(Vec a) {
    Vec result = PICK(v_abs(a) > SWAMPING_GROWTH, v_exp(a) - 1, modest_expm1(a));
    return PICK(a == 0, a, result);
}

INLINE Vec v_tanh(Vec a) {
    Vec grown = modest_expm1(at_most(2 * v_abs(a), all(SWAMPING_GROWTH)));
    return flip(grown / (grown + 2), (Bits)a);
}

/* exp(a) / 2, which is finite a little further than exp(a) is. */
INLINE Vec half_exp(Vec a) {
    Bits large = (Bits)(a > NORMAL_GROWTH);
    Vec factor = v_exp(PICK(large, a / 2, a));
    return factor / 2 * PICK(large, factor, all(1));
}

INLINE Vec v_sinh(Vec a) {
    Vec size = v_abs(a);
    Vec grown = modest_expm1(size);
    return flip(PICK(size > SWAMPING_GROWTH, half_exp(size), (grown + grown / (grown + 1)) / 2), (Bits)a);
}

INLINE Vec v_cosh(Vec a) {
    Vec half = half_exp(v_abs(a));
    return half + 0.25f / half;
}

/* A positive, normal a is 2^k (1 + result), with 1 + result between sqrt(1/2) and sqrt(2). */
INLINE Vec log_reduced(Vec a, Vec *k) {
    Bits shifted = (Bits)a - (Bits)all(M_SQRT1_2);
#if SINGLE
    *k = __builtin_convertvector((Signed)shifted >> FRACTION, Vec);
#else
    enum { SIGN_OF_EXPONENT = 1 << 11 }; /* most machines cannot convert 64-bit integers as vectors */
    *k = (Vec)((shifted >> FRACTION) ^ (Bits)(ROUNDER + SIGN_OF_EXPONENT)) - (ROUNDER + SIGN_OF_EXPONENT);
#endif
    return (Vec)((Bits)a - (shifted & ~(Unsigned)0 << FRACTION)) - 1;
}

/* The same for a subnormal a too. */
INLINE Vec any_log_reduced(Vec a, Vec *k) {
    enum { LIFT = 60 };
    Bits tiny = (Bits)((a > 0) & (a < SMALLEST));
    if (__builtin_expect(!any(tiny), 1)) return log_reduced(a, k);
    Vec f = log_reduced(PICK(tiny, a * (Real)(1ull << LIFT), a), k);
    *k -= LIFT * TRUTH(tiny);
    return f;
}

INLINE Vec log_of_reduced(Vec f, Vec k) {
    Vec s = f / (f + 2);
    Vec z = s * s;
    Vec rest = mad(z, POLYNOMIAL(z, LOGARITHM), -f);
    return mad(k, all(LOG_2(0)), SINGLE ? mad(s, rest, f) : f + mad(s, rest, k * LOG_2(1)));
}

/* Mends a logarithm where its argument is not positive and finite. All bits set is a NaN. */
INLINE Vec log_anywhere(Vec a, Vec logarithm) {
    return (Vec)((Bits)PICK(a == 0, all(-INFINITY), PICK(a < (Real)INFINITY, logarithm, a)) | (Bits)(a < 0));
}

INLINE Vec v_log(Vec a) {
    /* As signed numbers, the positive, normal ones come first after this shift. */
    Bits shift = SIGN - (Bits)all(SMALLEST);
    Bits unusual = (Bits)((Signed)((Bits)a + shift) > (Signed)((Bits)all(LARGEST) + shift));
    Vec k;
    if (__builtin_expect(!any(unusual), 1)) {
        Vec f = log_reduced(a, &k);
        return log_of_reduced(f, k);
    }
    Vec f = any_log_reduced(a, &k);
    return log_anywhere(a, log_of_reduced(f, k));
}

INLINE Vec v_log1p(Vec a) {
    Vec sum = 1 + a;
    Vec lost = (a - (sum - 1)) / sum;
    return v_log(sum) + PICK(lost == lost, lost, all(0));
}

/* The logarithm of a positive, finite number in twice the precision: the result plus `low`. */
INLINE Vec fine_log(Vec a, Vec *low) {
    Vec k;
    Vec f = any_log_reduced(a, &k);
    Vec divisor = f + 2;
    Vec inverse = 1 / divisor;
    Vec s = f * inverse;
    Vec z = s * s;
    Vec s_low = mad(-s, f - (divisor - 2), mad(-s, divisor, f)) * inverse;
    Vec tail = mad(s * z, POLYNOMIAL(z, FINE_LOGARITHM), mad(k, all(LOG_2(1)), 2 * mad(s_low, z, s_low)));
    Vec whole = k * LOG_2(0);
    Vec sum = whole + 2 * s;
    tail += mad(k, all(LOG_2(0)), -whole) + ((whole - sum) + 2 * s);
    Vec high = sum + tail;
    *low = (sum - high) + tail;
    return high;
}

/* Rounded once, so that a power of the base gives a whole number. */
INLINE Vec log_times(Vec a, Real factor, Real rest_of_factor) {
    Vec low;
    Vec high = fine_log(a, &low);
    return log_anywhere(a, mad(high, all(factor), low * factor + high * rest_of_factor));
}

INLINE Vec v_log2(Vec a) {
    return log_times(a, (Real)M_LOG2E, REST_OF_LOG2E);
}

INLINE Vec v_log10(Vec a) {
    return log_times(a, (Real)M_LOG10E, REST_OF_LOG10E);
}

/* Newton's first step gives the digits, and the second makes the root of a cube exact. */
INLINE Vec v_cbrt(Vec a) {
    Vec size = v_abs(a);
    Vec root = v_exp(v_log(size) / 3);
    root += (size / root / root - root) / 3;
    root += (size / root / root - root) / 3;
    return PICK((size > 0) & (size <= LARGEST), flip(root, (Bits)a), a);
}

/* exp(b log|a|), with the logarithm and the product in twice the precision. */
INLINE Vec v_pow(Vec a, Vec b) {
    const Real roundable = BY_TYPE(0x1p22f, 0x1p51); /* by ROUNDER */
    Vec size = v_abs(a);
    Vec low;
    Vec high = fine_log(size, &low);
    Vec product = b * high;
    Vec product_low = mad(b, low, mad(b, high, -product));
    Vec result = exp_of_sum(product, &product_low);
    Vec rounded = b + ROUNDER;
    Vec of_negative = PICK(rounded - ROUNDER == b, flip(result, (Bits)rounded << (WIDTH - 1)), all(NAN));
    result = PICK(a < 0, of_negative, result);
    Bits unknown = (Bits)((a != a) | (b != b));
    result = PICK(unknown, PICK((a == 1) | (b == 0), all(1), all(NAN)), result);
    Bits extreme = ~unknown & (Bits)((size == 0) | (size == (Real)INFINITY) | (v_abs(b) > roundable));
    if (__builtin_expect(!any(extreme), 1)) return result;
    /* The C standard fixes these: powers of 0 and of infinity, and the sign of any power. */
    Vec limits = EACH(extreme[lane] ? pow(a[lane], b[lane]) : result[lane]);
    Bits is_ordinary = extreme & (Bits)((v_abs(limits) > 0) & (v_abs(limits) <= LARGEST) & (v_abs(limits) != 1));
    return PICK(is_ordinary, flip(exp_of_sum(product, &product_low), (Bits)limits), limits);
}
