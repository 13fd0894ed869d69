/* Elementary functions on vectors, within a few units in the last place. NaN, infinities and arguments outside the
 * domain stay on the vector path, because evolved programs are full of them. A lane never depends on its neighbours.
 * The reductions need fused multiply-adds; without them, each lane goes to the C library. */
#pragma once
#include "domains/table/vector.h"

#ifndef NATIVE_FMA

INLINE Vec v_exp(Vec a) {
    return EACH(exp(a[lane]));
}
INLINE Vec v_log(Vec a) {
    return EACH(log(a[lane]));
}
INLINE Vec v_log1p(Vec a) {
    return EACH(log1p(a[lane]));
}
INLINE Vec v_tanh(Vec a) {
    return EACH(tanh(a[lane]));
}
INLINE Vec v_sin(Vec a) {
    return EACH(sin(a[lane]));
}
INLINE Vec v_cos(Vec a) {
    return EACH(cos(a[lane]));
}
INLINE Vec v_tan(Vec a) {
    return EACH(tan(a[lane]));
}
INLINE Vec v_pow(Vec a, Vec b) {
    return EACH(pow(a[lane], b[lane]));
}

#else

/* Polynomial fits, lowest power first, of
 *   SINE       (sin(r) / r - 1) / z              z = r^2, |r| <= pi / 4; WIDE_SINE, pi / 2
 *   COSINE     (cos(r) - 1 + z / 2) / z^2
 *   GROWTH     (exp(r) - 1 - r) / r^2            |r| <= log(2) / 2
 *   LOGARITHM  (2 atanh(s) / s - 2) / z          z = s^2, |s| <= 3 - 2 sqrt(2); FINE_LOGARITHM is for pow
 * and pi / 2 and log(2) as sums of ever smaller parts. */
#if SINGLE
#define SINE -0.166666644f, 0.00833270025f, -0.000195777214f
#define COSINE 0.0416666644f, -0.00138882549f, 2.45377508e-05f
#define GROWTH 0.5f, 0.166665767f, 0.0416665542f, 0.00836323288f, 0.00139262508f
#define LOGARITHM 0.66666685f, 0.399887806f, 0.295799494f
#define FINE_LOGARITHM 0.666666666f, 0.400001218f, 0.285508208f, 0.233304672f
#define WIDE_SINE -0.166666593f, 0.00833305795f, -0.000198089564f, 2.60427587e-06f
#define HALF_PI(part) ((const Real[]){0x1.921fb4p+0f, 0x1.4442dp-24f, 0x1.846988p-48f}[part])
#define LOG_2(part) ((const Real[]){0x1.62e43p-1f, -0x1.05c61p-29f}[part])
#else
#define SINE                                                                                                           \
    -0.16666666666666663, 0.008333333333330428, -0.00019841269835985584, 2.7557315709635293e-06,                       \
        -2.505105158684691e-08, 1.5912461499839467e-10
#define COSINE                                                                                                         \
    0.041666666666666664, -0.001388888888888707, 2.4801587298282115e-05, -2.755731702592346e-07,                       \
        2.0876096058995368e-09, -1.1379086634729336e-11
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
#define HALF_PI(part) ((const Real[]){0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e08p-107}[part])
#define LOG_2(part) ((const Real[]){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}[part])
#endif

/* Adding this rounds to a whole number, which is then the low bits of the sum. */
#define ROUNDER all(BY_TYPE(0x1.8p23, 0x1.8p52))

INLINE Vec polynomial(Vec x, const Real *terms, int count) {
    Vec sum = all(terms[count - 1]);
#pragma GCC unroll 16
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, x, all(terms[i]));
    return sum;
}

#define POLYNOMIAL(x, ...) polynomial(x, (const Real[]){__VA_ARGS__}, sizeof((Real[]){__VA_ARGS__}) / sizeof(Real))

/* exp(a + low) is 2^k (1 + result), where `biased` ends in the bits of k + BIAS. */
INLINE Vec exp_reduced(Vec a, const Vec *low, Bits *biased) {
    Vec rounded = mad(a, all(M_LOG2E), ROUNDER + BIAS), k = rounded - (ROUNDER + BIAS);
    Vec r = mad(k, all(-LOG_2(1)), mad(k, all(-LOG_2(0)), a));
    if (low) r += *low;
    *biased = (Bits)rounded;
    return mad(r * r, POLYNOMIAL(r, GROWTH), r);
}

INLINE Vec exp_of_sum(Vec a, const Vec *low) {
    Bits biased;
    Vec rest = exp_reduced(a, low, &biased), scale = (Vec)(biased << FRACTION);
    if (__builtin_expect(!any((Bits)(v_abs(a) > BY_TYPE(87, 708))), 1)) return mad(rest, scale, scale);
    /* 2^k in two factors, so that the product overflows or fades as it should. */
    Bits both = biased - (Bits)ROUNDER + BIAS, half = both >> 1;
    Vec result = (1 + rest) * (Vec)(half << FRACTION) * (Vec)((both - half) << FRACTION);
    return PICK(v_abs(a) > BY_TYPE(110, 750), PICK(a > 0, all(INFINITY), all(0)), result);
}

INLINE Vec v_exp(Vec a) {
    return exp_of_sum(a, 0);
}

INLINE Vec v_tanh(Vec a) {
    Bits biased;
    Vec size = at_most(v_abs(a), all(20)), rest = exp_reduced(size + size, 0, &biased);
    Vec scale = (Vec)(biased << FRACTION), grown = mad(rest, scale, scale - 1);
    return flip(grown / (grown + 2), (Bits)a);
}

/* A positive, normal a is 2^k (1 + result), with 1 + result between sqrt(1/2) and sqrt(2). */
INLINE Vec log_reduced(Vec a, Vec *k) {
    Bits shifted = (Bits)a - (Bits)all(M_SQRT1_2);
#if SINGLE
    *k = __builtin_convertvector((Signed)shifted >> FRACTION, Vec);
#else
    *k = (Vec)((shifted >> FRACTION) ^ (Bits)(ROUNDER + 2048)) - (ROUNDER + 2048);
#endif
    return (Vec)((Bits)a - (shifted & ~(Unsigned)0 << FRACTION)) - 1;
}

INLINE Vec log_of_reduced(Vec f, Vec k) {
    Vec s = f / (f + 2), z = s * s, rest = mad(z, POLYNOMIAL(z, LOGARITHM), -f);
    return mad(k, all(LOG_2(0)), SINGLE ? mad(s, rest, f) : f + mad(s, rest, k * LOG_2(1)));
}

INLINE Vec v_log(Vec a) {
    /* As signed numbers, the positive, normal ones come first after this shift. */
    Bits shift = SIGN - (Bits)all(SMALLEST);
    Vec k, f = log_reduced(a, &k);
    if (__builtin_expect(!any((Bits)((Signed)((Bits)a + shift) > (Signed)((Bits)all(LARGEST) + shift))), 1))
        return log_of_reduced(f, k);
    Bits tiny = (Bits)((a > 0) & (a < SMALLEST));
    if (__builtin_expect(any(tiny), 0)) {
        f = log_reduced(PICK(tiny, a * 0x1p60f, a), &k);
        k -= 60 * TRUTH(tiny);
    }
    /* All bits set is a NaN. */
    return (Vec)((Bits)PICK(a == 0, all(-INFINITY), PICK(a < (Real)INFINITY, log_of_reduced(f, k), a)) | (Bits)(a < 0));
}

INLINE Vec v_log1p(Vec a) {
    Vec sum = 1 + a, lost = (a - (sum - 1)) / sum;
    return v_log(sum) + PICK(lost == lost, lost, all(0));
}

/* a - k quarters pi / 2. The parts are all positive, which keeps the sign of a zero. */
INLINE Vec less_turns(Vec a, Vec k, int quarters) {
    return mad(k, all(-quarters * HALF_PI(2)),
               mad(k, all(-quarters * HALF_PI(1)), mad(k, all(-quarters * HALF_PI(0)), a)));
}

/* a is k pi / 2 + r, where `quadrant` ends in the bits of k. */
INLINE void sine_and_cosine(Vec a, Vec *sine, Vec *cosine, Bits *quadrant) {
    Vec rounded = mad(a, all(M_2_PI), ROUNDER), k = rounded - ROUNDER;
    Vec r = less_turns(a, k, 1), z = r * r;
    *sine = mad(r * z, POLYNOMIAL(z, SINE), r);
    *cosine = mad(z, mad(z, POLYNOMIAL(z, COSINE), all(-0.5)), all(1));
    *quadrant = (Bits)rounded;
}

#define REDUCIBLE BY_TYPE(0x1p17f, 0x1p46)

static __attribute__((noinline, unused)) Vec mend_huge(Vec a, Vec result, double (*function)(double)) {
    for (int lane = 0; lane < LANES; lane++)
        if (fabs(a[lane]) > REDUCIBLE && isfinite(a[lane])) result[lane] = (Real)function(a[lane]);
    return result;
}

/* Only the C library can reduce a huge angle. */
INLINE Vec mended(Vec a, Vec result, double (*function)(double)) {
    return __builtin_expect(any((Bits)(v_abs(a) > REDUCIBLE)), 0) ? mend_huge(a, result, function) : result;
}

#if SINGLE

/* One polynomial over half a turn is quicker than two over a quarter, for one more unit in the last place. */
INLINE Vec wide_sine(Vec r, Vec odd) {
    Vec z = r * r, sine = r * mad(z, POLYNOMIAL(z, WIDE_SINE), all(1));
    return at_most(at_least((Vec)((Bits)sine ^ (Bits)odd << (WIDTH - 1)), all(-1)), all(1));
}

INLINE Vec v_sin(Vec a) {
    Vec rounded = mad(a, all(M_1_PI), ROUNDER);
    return mended(a, wide_sine(less_turns(a, rounded - ROUNDER, 2), rounded), sin);
}

INLINE Vec v_cos(Vec a) {
    Vec rounded = mad(v_abs(a), all(M_1_PI), all(0.5)) + ROUNDER;
    return mended(a, wide_sine(less_turns(v_abs(a), rounded - ROUNDER - 0.5f, 2), rounded), cos);
}

#else

INLINE Vec turned_sine(Vec a, Unsigned quarters) {
    Vec sine, cosine;
    Bits quadrant;
    sine_and_cosine(a, &sine, &cosine, &quadrant);
    quadrant += quarters;
    return flip(by_sign(quadrant << (WIDTH - 1), cosine, sine), quadrant << (WIDTH - 2));
}

INLINE Vec v_sin(Vec a) {
    return flip(mended(v_abs(a), turned_sine(v_abs(a), 0), sin), (Bits)a);
}
INLINE Vec v_cos(Vec a) {
    return mended(a, turned_sine(a, 1), cos);
}

#endif

INLINE Vec v_tan(Vec a) {
    Vec sine, cosine, size = v_abs(a);
    Bits quadrant;
    sine_and_cosine(size, &sine, &cosine, &quadrant);
    Bits odd = quadrant << (WIDTH - 1);
    return flip(mended(size, by_sign(odd, -cosine, sine) / by_sign(odd, sine, cosine), tan), (Bits)a);
}

/* exp(b log|a|), with the logarithm and the product in twice the precision. */
INLINE Vec v_pow(Vec a, Vec b) {
    Vec k, size = v_abs(a), f = log_reduced(size, &k);
    Vec divisor = f + 2, inverse = 1 / divisor, s = f * inverse, z = s * s;
    Vec s_low = mad(-s, f - (divisor - 2), mad(-s, divisor, f)) * inverse;
    Vec tail = mad(s * z, POLYNOMIAL(z, FINE_LOGARITHM), mad(k, all(LOG_2(1)), 2 * mad(s_low, z, s_low)));
    Vec whole = k * LOG_2(0), sum = whole + 2 * s;
    tail += mad(k, all(LOG_2(0)), -whole) + ((whole - sum) + 2 * s);
    Vec high = sum + tail, low = (sum - high) + tail;
    Vec product = b * high, product_low = mad(b, low, mad(b, high, -product));
    Vec result = exp_of_sum(product, &product_low), rounded = b + ROUNDER;
    result = PICK(a < 0, PICK(rounded - ROUNDER == b, flip(result, (Bits)rounded << (WIDTH - 1)), all(NAN)), result);
    Bits unknown = (Bits)((a != a) | (b != b));
    result = PICK(unknown, PICK((a == 1) | (b == 0), all(1), all(NAN)), result);
    Bits odd = ~unknown & (Bits)((size < SMALLEST) | (size == (Real)INFINITY) | (v_abs(b) > BY_TYPE(0x1p22f, 0x1p51)));
    return any(odd) ? EACH(odd[lane] ? pow(a[lane], b[lane]) : result[lane]) : result;
}

#endif
