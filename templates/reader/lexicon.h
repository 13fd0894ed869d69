/* The names that a domain knows, as a hash table. sgec/codegen/lexicon.py makes the words. */
#pragma once
#include "engine/hash.h"
#include "engine/memory.h"
#include "reader/syntax.h"

typedef struct {
    uint64_t head; /* the first eight bytes */
    const Word *word;
} Entry;

typedef struct {
    Entry *entries;
    size_t mask;
} Lexicon;

static inline uint64_t head_of(const char *text, size_t length) {
    static const uint8_t keep[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    return load64(text) & load64(keep + 8 - (length < 8 ? length : 8));
}

static inline size_t first_entry(const Lexicon *lexicon, uint64_t head, const char *text, size_t length) {
    return fold(head ^ (length > 8 ? load64(text + length - 8) * 31 : 0), 0x9e3779b97f4a7c15u) >> 20 & lexicon->mask;
}

/* Each word's text is followed by eight readable bytes. Test `arena->failed` afterwards. */
static inline Lexicon lexicon_of(Arena *arena, const Word *words, size_t count) {
    enum { FEWEST_ENTRIES = 256, ENTRIES_PER_WORD = 8 }; /* sparse, since each collision is a mispredicted branch */
    Lexicon lexicon = {.mask = FEWEST_ENTRIES - 1};
    while (lexicon.mask < ENTRIES_PER_WORD * count)
        lexicon.mask = 2 * lexicon.mask + 1;
    if (!ARENA_ARRAY(arena, lexicon.entries, lexicon.mask + 1)) return lexicon;
    for (const Word *word = words; word < words + count; word++) {
        uint64_t head = head_of(word->text, word->length);
        size_t i = first_entry(&lexicon, head, word->text, word->length);
        while (lexicon.entries[i].word)
            i = (i + 1) & lexicon.mask;
        lexicon.entries[i] = (Entry){head, word};
    }
    return lexicon;
}

static inline const Word *look_up(const Lexicon *lexicon, const char *text, size_t length, enum Form form) {
    uint64_t head = head_of(text, length);
    for (size_t i = first_entry(lexicon, head, text, length);; i = (i + 1) & lexicon->mask) {
        const Word *word = lexicon->entries[i].word;
        if (!word) return NULL;
        if (lexicon->entries[i].head == head && word->form == form && word->length == length
            && (length <= 8 || !memcmp(word->text, text, length)))
            return word;
    }
}
