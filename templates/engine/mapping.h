/* A worker's genome, on its way to a phenotype. */
#pragma once
#include "engine/search.h"

/* Points the worker's genome at room for a new one: the child's own buffer when it is sure to fit. */
static void begin_genome(Search *search, Worker *worker, Individual *child) {
    size_t bytes = (size_t)search->bounds.words * search->mapper->word_size;
    bool in_place = child && search->mapper->fixed_length && buffer_reserve(&child->words, bytes);
    worker->genome = (Genome){in_place ? child->words.bytes : worker->spare_words, 0};
}

static void copy_genome(Search *search, Worker *worker, const Individual *original) {
    if (worker->genome.words != original->words.bytes)
        memcpy(worker->genome.words, original->words.bytes, (size_t)original->length * search->mapper->word_size);
    worker->genome.length = original->length;
}

static bool map_genome(Search *search, Worker *worker, Rng *rng) {
    worker->text_length = -1;
    return search->mapper->map(worker->workspace, rng, &worker->genome, &worker->derivation);
}

static bool print_phenotype(Search *search, Worker *worker) {
    if (worker->text_length < 0)
        worker->text_length = search->mapper->print(worker->workspace, &worker->derivation, worker->text);
    return worker->text_length >= 0;
}

/* Whatever mapping has to add to an incomplete genome from outside is the same wherever the genome stands. */
static Rng mapping_stream(void) {
    return random_stream(0, 0, 0, MAPPING);
}

/* Maps the worker's genome, and returns the key of its phenotype or 0. */
static uint64_t phenotype_key(Search *search, Worker *worker, Rng *rng) {
    if (!map_genome(search, worker, rng)) return 0;
    uint64_t hash = hash_bytes(worker->derivation.steps, worker->derivation.length * sizeof(uint32_t));
    worker->memo = &worker->memos[hash % MEMO_SLOTS];
    if (worker->memo->derivation != hash >> MEMO_BITS) {
        uint64_t key = print_phenotype(search, worker) ? hash_bytes(worker->text, (size_t)worker->text_length) : 0;
        *worker->memo = (Memo){.derivation = hash >> MEMO_BITS, .phenotype = key};
    }
    table_prefetch(&search->cache, worker->memo->phenotype);
    return worker->memo->phenotype;
}

/* Storing this many depths whatever the arity spares a branch that could not be predicted. */
enum { USUAL_ARITY = 4 };

static uint32_t measure_depth(const Search *search, const Worker *worker) {
    const uint32_t *arities = search->config.arities, *steps = worker->derivation.steps;
    uint32_t *restrict open = worker->open_depths;
    size_t top = 0;
    uint32_t deepest = open[0] = 1;
    for (size_t at = 0; at < worker->derivation.length; at++) {
        uint32_t depth = open[top], arity = arities[steps[at]];
        deepest = depth > deepest ? depth : deepest;
        for (size_t child = 0; child < USUAL_ARITY; child++)
            open[top + child] = depth + 1;
        for (size_t child = USUAL_ARITY; child < arity; child++)
            open[top + child] = depth + 1;
        top = top + arity - 1;
    }
    return deepest;
}

/* The depth of the derivation that `phenotype_key` has just given this key. */
static uint32_t depth_of(const Search *search, Worker *worker, uint64_t key) {
    if (!key || !search->config.arities) return 0;
    if (worker->memo->depth) return worker->memo->depth;
    uint32_t depth = measure_depth(search, worker);
    if (depth < MEMO_SLOTS) worker->memo->depth = depth;
    return depth;
}
