/* A hash table from a phenotype's key to a few words. It grows as it fills. */
#pragma once
#include "engine/memory.h"

/* Most slots are empty, so longer rows of words than this stand apart from them, in the order of their arrival. */
enum { MOST_IN_SLOT = 7 };

typedef struct {
    uint64_t *entries; /* a key, which is never 0, then its words or the number of their row */
    size_t words, stride, slots, count;
    Buffer rows;
} Table;

static inline Table table_of(size_t words) {
    return (Table){.words = words, .stride = 1 + (words > MOST_IN_SLOT ? 1 : words)};
}

static inline void table_free(Table table) {
    free(table.entries);
    free(table.rows.bytes);
}

static inline uint64_t *words_at(const Table *table, uint64_t *entry) {
    return table->words > MOST_IN_SLOT ? (uint64_t *)table->rows.bytes + entry[1] * table->words : entry + 1;
}

/* The key's entry, or the empty one where it belongs. */
static inline uint64_t *table_slot(const Table *table, uint64_t key) {
    for (size_t slot = key;; slot++) {
        uint64_t *entry = table->entries + (slot & (table->slots - 1)) * table->stride;
        if (*entry == key || !*entry) return entry;
    }
}

/* The key's words, or NULL. */
static inline uint64_t *table_find(const Table *table, uint64_t key) {
    if (!table->count) return NULL;
    uint64_t *entry = table_slot(table, key);
    return *entry ? words_at(table, entry) : NULL;
}

static inline void table_prefetch(const Table *table, uint64_t key) {
    if (table->slots) __builtin_prefetch(table->entries + (key & (table->slots - 1)) * table->stride);
}

/* Makes room for `more` new keys. False when out of memory. */
static inline bool table_reserve(Table *table, size_t more) {
    if (table->words > MOST_IN_SLOT
        && !buffer_reserve(&table->rows, (table->count + more) * table->words * sizeof(uint64_t)))
        return false;
    if (2 * (table->count + more) <= table->slots) return true;
    Table grown = *table;
    for (grown.slots = 16; grown.slots < 2 * (table->count + more);)
        grown.slots *= 2;
    if (!(grown.entries = calloc(grown.slots * grown.stride, sizeof *grown.entries))) return false;
    for (size_t slot = 0; slot < table->slots; slot++) {
        const uint64_t *entry = table->entries + slot * table->stride;
        if (*entry) memcpy(table_slot(&grown, *entry), entry, table->stride * sizeof *entry);
    }
    free(table->entries);
    *table = grown;
    return true;
}

/* The key's words, in a table that has room. Those of a new key are 0 if they stand in its slot. */
static inline uint64_t *table_insert(Table *table, uint64_t key) {
    uint64_t *entry = table_slot(table, key);
    if (table->words > MOST_IN_SLOT && !*entry) entry[1] = table->count;
    table->count += !*entry;
    *entry = key;
    return words_at(table, entry);
}

static inline void table_clear(Table *table) {
    if (table->count) memset(table->entries, 0, table->slots * table->stride * sizeof *table->entries);
    table->count = 0;
}
