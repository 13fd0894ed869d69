/* A 64-bit hash of bytes, for telling phenotypes apart. */
#pragma once
#include <string.h>
#include "engine/random.h"

static inline uint64_t load64(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Never 0, which marks an empty slot. Reads up to 16 bytes past the end, and ignores them. */
static inline uint64_t hash_bytes(const void *start, size_t length) {
    static const uint8_t keep[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    const uint8_t *bytes = start;
    uint64_t hash = 0x8ebc6af09c88c6e3u + length * 0x9e3779b97f4a7c15u;
    if (length > 64) { /* four chains, so that the multiplications overlap */
        uint64_t chains[4] = {hash, hash * 3, hash * 5, hash * 7};
        for (; length > 64; length -= 64, bytes += 64)
#pragma GCC unroll 4
            for (int chain = 0; chain < 4; chain++)
                chains[chain] = fold(load64(bytes + 16 * chain) ^ 0xe7037ed1a0b428dbu,
                                     load64(bytes + 16 * chain + 8) ^ chains[chain]);
        hash = fold(chains[0], chains[1] ^ 0xa0761d6478bd642fu)
               + fold(chains[2] ^ 0x589965cc75374cc3u, chains[3] ^ 0x1d8e4e27c47d124fu);
    }
    for (; length > 16; length -= 16, bytes += 16)
        hash = fold(load64(bytes) ^ 0xe7037ed1a0b428dbu, load64(bytes + 8) ^ hash);
    uint64_t low = load64(bytes) & load64(keep + 16 - length), high = load64(bytes + 8) & load64(keep + 24 - length);
    hash = scramble(fold(low ^ 0xe7037ed1a0b428dbu, high ^ hash));
    return hash ? hash : 1;
}
