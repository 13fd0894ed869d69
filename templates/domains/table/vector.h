/* The widest vector of the machine, with C's operators on it. SINGLE chooses float over double.
 * Each lane of each function here gets the same bits on every processor. */
#pragma once
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if SINGLE
typedef float Real;
typedef uint32_t Unsigned;
typedef int32_t Integer;
#define BY_TYPE(single, other) single
#else
typedef double Real;
typedef uint64_t Unsigned;
typedef int64_t Integer;
#define BY_TYPE(single, other) other
#endif

#if defined(SGEC_PORTABLE)
#define VECTOR_BYTES 16
#elif defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define INTEL(name) BY_TYPE(_mm512_##name##_ps, _mm512_##name##_pd)
#define NATIVE_ANY(mask) _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask)
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BYTES 32
#ifdef __clang__
#include <immintrin.h>
#define INTEL(name) BY_TYPE(_mm256_##name##_ps, _mm256_##name##_pd)
#define NATIVE_ANY(mask) INTEL(movemask)((Vec)mask)
#else /* gcc takes a third of a second to read that header */
#define INTEL(name) BY_TYPE(__builtin_ia32_##name##ps256, __builtin_ia32_##name##pd256)
#define NATIVE_FMA INTEL(vfmadd)
#define NATIVE_ANY(mask) INTEL(movmsk)((Vec)mask)
#endif
#elif defined(__aarch64__)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#define NATIVE_FMA(a, b, c) BY_TYPE(vfmaq_f32, vfmaq_f64)(c, a, b)
#define NATIVE_SQRT BY_TYPE(vsqrtq_f32, vsqrtq_f64)
#define NATIVE_ANY(mask) vmaxvq_u32((uint32x4_t)mask)
#else
#define VECTOR_BYTES 16
#endif

#ifdef INTEL
#define NATIVE_SQRT INTEL(sqrt)
#ifndef NATIVE_FMA
#define NATIVE_FMA INTEL(fmadd)
#endif
#endif

typedef Real Vec __attribute__((vector_size(VECTOR_BYTES)));
typedef Unsigned Bits __attribute__((vector_size(VECTOR_BYTES)));
typedef Integer Signed __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES = VECTOR_BYTES / sizeof(Real),
    WIDTH = 8 * sizeof(Real),
    FRACTION = BY_TYPE(23, 52),
    BIAS = BY_TYPE(127, 1023)
};

#define INLINE static inline __attribute__((always_inline, unused))
#define SMALLEST BY_TYPE(FLT_MIN, DBL_MIN)
#define LARGEST BY_TYPE(FLT_MAX, DBL_MAX)
#define EPSILON ((double)BY_TYPE(FLT_EPSILON, DBL_EPSILON))
#define SIGN ((Unsigned)1 << (WIDTH - 1))

/* A scalar expression of `lane`, for each lane. */
#define EACH(expression)                                                                                               \
    ({                                                                                                                 \
        Vec each = {0};                                                                                                \
        for (int lane = 0; lane < LANES; lane++)                                                                       \
            each[lane] = (Real)(expression);                                                                           \
        each;                                                                                                          \
    })

/* `mask` is the result of a comparison. */
#define PICK(mask, yes, no) blend((Bits)(mask), yes, no)
#define TRUTH(mask) ((Vec)((Bits)(mask) & (Bits)all(1)))

INLINE Vec all(double value) {
    return (Real)value - (Vec){0};
}
INLINE Vec blend(Bits mask, Vec yes, Vec no) {
    return (Vec)((mask & (Bits)yes) | (~mask & (Bits)no));
}
INLINE Vec v_abs(Vec a) {
    return (Vec)((Bits)a & ~SIGN);
}
INLINE Vec flip(Vec a, Bits sign) {
    return (Vec)((Bits)a ^ (sign & SIGN));
}

/* As in numpy, NaN wins. */
INLINE Vec v_min(Vec a, Vec b) {
    return PICK((a <= b) | (a != a), a, b);
}
INLINE Vec v_max(Vec a, Vec b) {
    return PICK((a >= b) | (a != a), a, b);
}
INLINE Vec v_sign(Vec a) {
    return PICK(a != a, a, TRUTH(a > 0) - TRUTH(a < 0));
}
INLINE Vec nan_if_infinite(Vec a) {
    return a + (a - a);
}

/* A NaN in `a` stays. */
#ifdef INTEL
INLINE Vec at_most(Vec a, Vec most) {
    return INTEL(min)(most, a);
}
INLINE Vec at_least(Vec a, Vec least) {
    return INTEL(max)(least, a);
}
#else
INLINE Vec at_most(Vec a, Vec most) {
    return PICK(a > most, most, a);
}
INLINE Vec at_least(Vec a, Vec least) {
    return PICK(a < least, least, a);
}
#endif

#if defined(INTEL) && VECTOR_BYTES == 32
INLINE Vec by_sign(Bits test, Vec negative, Vec other) {
    return INTEL(blendv)(other, negative, (Vec)test);
}
#else
INLINE Vec by_sign(Bits test, Vec negative, Vec other) {
    return PICK((Signed)test < 0, negative, other);
}
#endif

/* `mad` is a * b + c, rounded once. */
#ifdef NATIVE_FMA
INLINE Vec mad(Vec a, Vec b, Vec c) {
    return NATIVE_FMA(a, b, c);
}
INLINE Vec v_sqrt(Vec a) {
    return NATIVE_SQRT(a);
}
INLINE bool any(Bits mask) {
    return NATIVE_ANY(mask) != 0;
}
#else
static __attribute__((noinline, unused)) Vec mad_by_lane(Vec a, Vec b, Vec c) {
    return EACH(BY_TYPE(fmaf, fma)(a[lane], b[lane], c[lane]));
}
INLINE Vec mad(Vec a, Vec b, Vec c) {
#if defined(__x86_64__) && !defined(__clang__)
    /* A build for any x86-64 mostly runs on one that has the instruction. */
    if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) {
        __asm__ volatile("vfmadd231p" BY_TYPE("s", "d") " %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
        return c;
    }
#endif
    return mad_by_lane(a, b, c);
}
INLINE Vec v_sqrt(Vec a) {
    return EACH(sqrt(a[lane]));
}
INLINE bool any(Bits mask) {
    Unsigned found = 0;
    for (int lane = 0; lane < LANES; lane++)
        found |= mask[lane];
    return found;
}
#endif

/* Quicker than fmax, which is a call. If `a` is NaN it gives `b`. */
INLINE double larger(double a, double b) {
    return a > b ? a : b;
}

/* Adding this rounds to a whole number, which is then the low bits of the sum. */
#define ROUNDER all(BY_TYPE(0x1.8p23, 0x1.8p52))

INLINE Vec polynomial(Vec x, const Real *terms, int count) {
    Vec sum = all(terms[count - 1]);
#pragma GCC unroll 16
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, x, all(terms[i]));
    return sum;
}

/* The terms come lowest power first. */
#define POLYNOMIAL(x, ...) polynomial(x, (const Real[]){__VA_ARGS__}, sizeof((Real[]){__VA_ARGS__}) / sizeof(Real))

/* Python's % and //, whose remainder has the sign of the divisor. */
INLINE double python_mod(double a, double b) {
    double rest = fmod(a, b);
    if (rest == 0) return copysign(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

INLINE double python_floordiv(double a, double b) {
    if (b == 0) return a / b;
    double rest = fmod(a, b);
    double quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
    if (quotient == 0) return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

/* Python's &, | and ^ on whole numbers. Those that meet them are nearly always truth values. */
INLINE int64_t bits_of(double a) {
    return fabs(a) < 0x1p63 ? (int64_t)a : 0;
}
#define BITWISE_OPERATOR(name, symbol)                                                                                 \
    INLINE Vec name(Vec a, Vec b) {                                                                                    \
        if (!any((Bits)((a * a != a) | (b * b != b)))) return TRUTH((a != 0) symbol(b != 0));                          \
        return EACH(bits_of(a[lane]) symbol bits_of(b[lane]));                                                         \
    }
BITWISE_OPERATOR(v_and, &)
BITWISE_OPERATOR(v_or, |)
BITWISE_OPERATOR(v_xor, ^)
