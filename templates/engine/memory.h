/* Two ways to hold memory: blocks that are freed together, and arrays that grow. */
#pragma once
#include <stdlib.h>
#include <string.h>
#include "engine/abi.h"

enum { CACHE_LINE = 64 };

/* Take everything, test `failed` once, and free it all with one call. Starts zeroed. */
typedef struct {
    void *last; /* each block starts with a pointer to the one before */
    bool failed;
} Arena;

/* Zeroed, aligned to a cache line, and followed by a spare line for wide loads and stores. */
static inline void *arena_take(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    void **block = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2
                       ? NULL
                       : calloc(1, bytes + 3 * CACHE_LINE);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->last;
    arena->last = block;
    return (char *)block + (CACHE_LINE - (uintptr_t)block % CACHE_LINE);
}

#define ARENA_ARRAY(arena, pointer, count) ((pointer) = arena_take((arena), (count), sizeof *(pointer)))

/* By value, so that an arena may live inside one of its own blocks. */
static inline void arena_free(Arena arena) {
    while (arena.last) {
        void *before = *(void **)arena.last;
        free(arena.last);
        arena.last = before;
    }
}

/* Starts zeroed; release with free(buffer.bytes). */
typedef struct {
    void *bytes;
    size_t capacity;
} Buffer;

/* Keeps the contents, which may move. False when out of memory. */
static inline bool buffer_reserve(Buffer *buffer, size_t size) {
    if (size <= buffer->capacity && buffer->bytes) return true;
    size_t capacity = size + (buffer->bytes ? size / 2 : 0) + CACHE_LINE;
    void *bytes = realloc(buffer->bytes, capacity);
    if (!bytes) return false;
    *buffer = (Buffer){bytes, capacity};
    return true;
}
