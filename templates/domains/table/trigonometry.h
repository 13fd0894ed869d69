/* The circular functions and their inverses: see elementary.h. */
#pragma once
#include "domains/table/vector.h"

/* Polynomial fits, where z = r^2, of
 *   SINE        (sin(r) / r - 1) / z        |r| <= pi / 4; WIDE_SINE, pi / 2
 *   COSINE      (cos(r) - 1 + z / 2) / z^2  |r| <= pi / 4
 *   ARCTANGENT  (atan(r) / r - 1) / z       |r| <= tan(pi / 8)
 * and pi / 2 as the sum of three parts. */
#if SINGLE
#define SINE -0.166666644f, 0.00833270025f, -0.000195777214f
#define WIDE_SINE -0.166666593f, 0.00833305795f, -0.000198089564f, 2.60427587e-06f
#define COSINE 0.0416666644f, -0.00138882549f, 2.45377508e-05f
#define HALF_PI(part) ((const Real[]){0x1.921fb4p+0f, 0x1.4442dp-24f, 0x1.846988p-48f}[part])
#define ARCTANGENT -0.333333318f, 0.199995405f, -0.142639556f, 0.107437315f, -0.0645192821f
#else
#define SINE                                                                                                           \
    -0.16666666666666663, 0.008333333333330428, -0.00019841269835985584, 2.7557315709635293e-06,                       \
        -2.505105158684691e-08, 1.5912461499839467e-10
#define COSINE                                                                                                         \
    0.041666666666666664, -0.001388888888888707, 2.4801587298282115e-05, -2.755731702592346e-07,                       \
        2.0876096058995368e-09, -1.1379086634729336e-11
#define HALF_PI(part) ((const Real[]){0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e08p-107}[part])
#define ARCTANGENT                                                                                                     \
    -0.3333333333333333, 0.1999999999999552, -0.14285714284666542, 0.11111111015256361, -0.09090904578123903,          \
        0.07692183190826087, -0.06664511447381948, 0.0585814891280221, -0.0508544973794026, 0.03923165829558719,       \
        -0.01917688711906226
#endif

/* The largest angle for which those parts are enough. */
#define REDUCIBLE BY_TYPE(0x1p17f, 0x1p46)

/* a - k quarters pi / 2. The parts are all positive, which keeps the sign of a zero. */
INLINE Vec less_turns(Vec a, Vec k, int quarters) {
    Vec rest = mad(k, all(-quarters * HALF_PI(0)), a);
    rest = mad(k, all(-quarters * HALF_PI(1)), rest);
    return mad(k, all(-quarters * HALF_PI(2)), rest);
}

/* Payne and Hanek's reduction of a huge, positive angle to k pi / 2 + r: only the bits of 2 / pi near its exponent
 * matter. Returns r, and sets `quadrant` to k modulo 4. */
static __attribute__((unused)) double reduce_exactly(double angle, Unsigned *quadrant) {
    enum { WORD = 64, WHOLE_BITS = 2 * WORD, QUADRANT_BITS = 2, WINDOW = 3 };
    static const uint64_t two_over_pi[] = {
        0x0000000000000000, 0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
        0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f,
        0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08,
        0x56033046fc7b6bab,
    };
    int exponent;
    uint64_t digits = (uint64_t)(frexp(angle, &exponent) * (double)(1ull << DBL_MANT_DIG));
    int first_bit = WHOLE_BITS + exponent - DBL_MANT_DIG - QUADRANT_BITS;
    uint64_t window[WINDOW];
    for (int i = 0; i < WINDOW; i++) {
        const uint64_t *words = two_over_pi + first_bit / WORD + i;
        window[i] = (uint64_t)(((__uint128_t)words[0] << WORD | words[1]) << first_bit % WORD >> WORD);
    }
    __uint128_t turns =
        digits * ((__uint128_t)window[0] << WORD | window[1]) + ((__uint128_t)digits * window[2] >> WORD);
    __int128_t fraction = (__int128_t)(turns << QUADRANT_BITS);
    *quadrant = (Unsigned)(turns >> (2 * WORD - QUADRANT_BITS)) + (fraction < 0);
    return (double)fraction * (M_PI_2 * 0x1p-128);
}

typedef struct {
    Vec angle;     /* within pi / 4 */
    Bits quadrant; /* ends in the bits of the number of quarter turns that were taken off */
} Reduced;

static __attribute__((noinline, unused)) void reduce_huge(Vec a, Reduced *reduced) {
    for (int lane = 0; lane < LANES; lane++) {
        if (!(a[lane] > REDUCIBLE && a[lane] <= LARGEST)) continue;
        Unsigned quadrant;
        reduced->angle[lane] = (Real)reduce_exactly(a[lane], &quadrant);
        reduced->quadrant[lane] = quadrant;
    }
}

/* The angle is not negative. */
INLINE void sine_and_cosine(Vec a, Vec *sine, Vec *cosine, Bits *quadrant) {
    Vec rounded = mad(a, all(M_2_PI), ROUNDER);
    Vec r = less_turns(a, rounded - ROUNDER, 1);
    *quadrant = (Bits)rounded;
    if (__builtin_expect(any((Bits)(a > REDUCIBLE)), 0)) {
        Reduced reduced = {r, *quadrant};
        reduce_huge(a, &reduced);
        r = reduced.angle;
        *quadrant = reduced.quadrant;
    }
    Vec z = r * r;
    *sine = mad(r * z, POLYNOMIAL(z, SINE), r);
    *cosine = mad(z, mad(z, POLYNOMIAL(z, COSINE), all(-0.5)), all(1));
}

/* The sine of |a| plus so many quarter turns. */
INLINE Vec turned_sine(Vec a, Unsigned quarters) {
    Vec sine;
    Vec cosine;
    Bits quadrant;
    sine_and_cosine(v_abs(a), &sine, &cosine, &quadrant);
    quadrant += quarters;
    return flip(by_sign(quadrant << (WIDTH - 1), cosine, sine), quadrant << (WIDTH - 2));
}

#if SINGLE

/* One polynomial over half a turn is quicker than two over a quarter, for one more unit in the last place. */
INLINE Vec wide_sine(Vec r, Vec half_turns) {
    Vec z = r * r;
    Vec sine = r * mad(z, POLYNOMIAL(z, WIDE_SINE), all(1));
    return at_most(at_least(flip(sine, (Bits)half_turns << (WIDTH - 1)), all(-1)), all(1));
}

static __attribute__((noinline, unused)) Vec mend_huge(Vec a, Vec result, bool is_cosine) {
    Vec exact = is_cosine ? turned_sine(a, 1) : flip(turned_sine(a, 0), (Bits)a);
    return PICK(v_abs(a) > REDUCIBLE, exact, result);
}

INLINE Vec mended(Vec a, Vec result, bool is_cosine) {
    return __builtin_expect(any((Bits)(v_abs(a) > REDUCIBLE)), 0) ? mend_huge(a, result, is_cosine) : result;
}

INLINE Vec v_sin(Vec a) {
    Vec rounded = mad(a, all(M_1_PI), ROUNDER);
    return mended(a, wide_sine(less_turns(a, rounded - ROUNDER, 2), rounded), false);
}

INLINE Vec v_cos(Vec a) {
    Vec rounded = mad(v_abs(a), all(M_1_PI), all(0.5)) + ROUNDER;
    return mended(a, wide_sine(less_turns(v_abs(a), rounded - ROUNDER - 0.5f, 2), rounded), true);
}

#else

INLINE Vec v_sin(Vec a) {
    return flip(turned_sine(a, 0), (Bits)a);
}

INLINE Vec v_cos(Vec a) {
    return turned_sine(a, 1);
}

#endif

INLINE Vec v_tan(Vec a) {
    Vec sine;
    Vec cosine;
    Bits quadrant;
    sine_and_cosine(v_abs(a), &sine, &cosine, &quadrant);
    Bits odd = quadrant << (WIDTH - 1);
    return flip(by_sign(odd, -cosine, sine) / by_sign(odd, sine, cosine), (Bits)a);
}

/* The angle of the point (x, y): some eighths of a turn, and the arctangent of a small ratio. */
INLINE Vec v_arctan2(Vec y, Vec x) {
    Bits steep = (Bits)(v_abs(y) > v_abs(x));
    Vec ratio = v_abs(PICK(steep, x, y) / PICK(steep, y, x));
    ratio = PICK(v_abs(x) == v_abs(y), TRUTH(x != 0), ratio); /* both may be 0, or infinite */
    Bits near_diagonal = (Bits)(ratio > (Real)(M_SQRT2 - 1));
    Vec r = PICK(near_diagonal, (ratio - 1) / (ratio + 1), ratio);
    Vec z = r * r;
    Vec rest = mad(r * z, POLYNOMIAL(z, ARCTANGENT), r);
    Vec eighths = TRUTH(near_diagonal);
    eighths = PICK(steep, 2 - eighths, eighths);
    eighths = by_sign((Bits)x, 4 - eighths, eighths);
    rest = flip(rest, steep ^ (Bits)x);
    return flip(mad(eighths, all(HALF_PI(0) / 2), mad(eighths, all(HALF_PI(1) / 2), rest)), (Bits)y);
}

INLINE Vec v_arctan(Vec a) {
    return v_arctan2(a, all(1));
}

INLINE Vec v_arcsin(Vec a) {
    return v_arctan2(a, v_sqrt(mad(-a, a, all(1))));
}

INLINE Vec v_arccos(Vec a) {
    return v_arctan2(v_sqrt(mad(-a, a, all(1))), a);
}
