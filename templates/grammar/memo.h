/* Recent derivations, by the hash of their genomes. The same parents are chosen again and again, and copying a
 * derivation is far quicker than mapping it. New ones overwrite the oldest. */
#pragma once
#include "engine/hash.h"
#include "grammar/trees.h"

enum { MEMO_SLOTS = 2048, MEMO_STEPS = 1 << 17 };

typedef struct {
    uint64_t key, start;
    uint32_t length;
} MemoEntry;

typedef struct {
    MemoEntry entries[MEMO_SLOTS];
    uint64_t end; /* like `start`, it counts on past MEMO_STEPS */
    uint32_t steps[MEMO_STEPS];
} Memo;

static inline void memo_keep(Memo *memo, uint64_t key, const Derivation *derivation) {
    uint32_t length = derivation->length;
    uint32_t room = MEMO_STEPS - memo->end % MEMO_STEPS;
    if (length > MEMO_STEPS) return;
    if (length > room) memo->end += room;
    memo->entries[key % MEMO_SLOTS] = (MemoEntry){key, memo->end, length};
    memcpy(memo->steps + memo->end % MEMO_STEPS, derivation->steps, length * sizeof *memo->steps);
    memo->end += length;
}

static inline bool memo_recall(const Memo *memo, uint64_t key, Derivation *derivation) {
    MemoEntry entry = memo->entries[key % MEMO_SLOTS];
    if (entry.key != key || memo->end - entry.start > MEMO_STEPS) return false;
    derivation->length = 0;
    append_steps(derivation, memo->steps + entry.start % MEMO_STEPS, entry.length);
    return true;
}
