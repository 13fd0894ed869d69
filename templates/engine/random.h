/* Random streams. A stream is named by a seed and three counters, so threads cannot change a result. */
#pragma once
#include <math.h>
#include "engine/abi.h"

/* The 128-bit product, folded: the mixing step of both the streams and the hashes. */
static inline uint64_t fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

static inline Rng random_stream(uint64_t seed, uint64_t round, uint32_t slot, uint32_t purpose) {
    uint64_t base = scramble(scramble(seed + 0x9e3779b97f4a7c15u) + round);
    return (Rng){scramble(base ^ ((uint64_t)purpose << 32 | slot))};
}

static inline uint64_t random_bits(Rng *rng) {
    rng->state += 0xa0761d6478bd642fu;
    return fold(rng->state, rng->state ^ 0xe7037ed1a0b428dbu);
}

/* Uniform in [0, bound). */
static inline uint32_t random_below(Rng *rng, uint32_t bound) {
    return (uint32_t)(((__uint128_t)random_bits(rng) * bound) >> 64);
}

/* Uniform in [0, bound) without `current`. The bound is at least 2. */
static inline uint32_t random_other(Rng *rng, uint32_t bound, uint32_t current) {
    uint32_t value = random_below(rng, bound - 1);
    return value + (value >= current);
}

/* Uniform in [0, 1). */
static inline double random_unit(Rng *rng) {
    return (double)(int64_t)(random_bits(rng) >> 11) * 0x1p-53;
}

static inline bool random_chance(Rng *rng, double probability) {
    return random_unit(rng) < probability;
}

/* A biased coin, set up so that a run of misses costs one draw. */
typedef struct {
    double scale;
} Coin;

static inline Coin coin_of(double probability) {
    return (Coin){probability > 0 ? 1 / log1p(-probability) : -INFINITY};
}

/* The number of misses before the next hit, at most 2^30. If it is sure to be `enough`, just that. */
static inline uint32_t random_skip_within(Rng *rng, Coin coin, uint32_t enough) {
    double unit = random_unit(rng);
    if (unit * -coin.scale >= enough) return enough; /* as -log(1 - unit) is at least `unit` */
    double misses = log(1 - unit) * coin.scale;
    return misses < 0x1p30 ? (uint32_t)misses : 1u << 30;
}

static inline uint32_t random_skip(Rng *rng, Coin coin) {
    return random_skip_within(rng, coin, 1u << 30);
}
