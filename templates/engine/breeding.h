/* Making children, as far as their phenotypes. */
#pragma once
#include "engine/selection.h"

/* Points the worker's genome at room for a new one: the child's own buffer when it is sure to fit. */
static void begin_genome(Run *run, Worker *worker, Individual *child) {
    size_t bytes = (size_t)run->bounds.words * run->mapper->word_size;
    bool in_place = child && run->mapper->fixed_length && buffer_reserve(&child->words, bytes);
    worker->genome = (Genome){in_place ? child->words.bytes : worker->spare_words, 0};
}

static void copy_genome(Run *run, Worker *worker, const Individual *original) {
    if (worker->genome.words != original->words.bytes)
        memcpy(worker->genome.words, original->words.bytes, (size_t)original->length * run->mapper->word_size);
    worker->genome.length = original->length;
}

static bool print_phenotype(Run *run, Worker *worker) {
    if (worker->text_length < 0)
        worker->text_length = run->mapper->print(worker->workspace, &worker->derivation, worker->text);
    return worker->text_length >= 0;
}

static bool map_genome(Run *run, Worker *worker, Rng *rng) {
    worker->text_length = -1;
    return run->mapper->map(worker->workspace, rng, &worker->genome, &worker->derivation);
}

/* Whether the genome that was just mapped has a choice of the start rule that is not being searched now. */
static inline bool strays(const Run *run, const Worker *worker) {
    return run->plan.detour && (worker->derivation.steps[0] == run->plan.last_choice) != run->on_detour;
}

/* Maps the worker's genome, and returns the key of its phenotype or 0. */
static uint64_t identify(Run *run, Worker *worker, Rng *rng) {
    if (!map_genome(run, worker, rng)) return 0;
    uint64_t hash = hash_bytes(worker->derivation.steps, worker->derivation.length * sizeof(uint32_t));
    size_t slot = hash % MEMO_SLOTS;
    if (worker->memo[slot].derivation != hash) {
        worker->memo[slot].derivation = hash;
        worker->memo[slot].phenotype =
            print_phenotype(run, worker) ? hash_bytes(worker->text, (size_t)worker->text_length) : 0;
    }
    return worker->memo[slot].phenotype;
}

/* Fills in the scores of a child that is invalid or cached. Otherwise keeps its phenotype for the batch. */
static void request_scores(Run *run, Worker *worker, Individual *child, Request *request) {
    const uint64_t *known = child->key ? table_find(&run->cache, child->key) : NULL;
    request->wanted = child->key && !known;
    if (known) {
        memcpy(child->scores, known, run->width * sizeof(double));
    } else if (!child->key) {
        for (uint32_t at = 0; at < run->width; at++)
            child->scores[at] = INFINITY;
    } else {
        print_phenotype(run, worker);
        size_t length = (size_t)worker->text_length;
        if (!allocated(run, buffer_reserve(&worker->texts, worker->texts_used + length + 1 + TEXT_PADDING))) return;
        memcpy((char *)worker->texts.bytes + worker->texts_used, worker->text, length + 1);
        *request = (Request){true, worker->index, (uint32_t)length, worker->texts_used, 0};
        worker->texts_used += length + 1;
    }
}

static inline bool is_repeat(const Run *run, uint64_t key) {
    return table_find(&run->seen, key) || table_find(&run->siblings, key);
}

/* Finishes the worker's genome as a child, after mutating it up to `retries` times while it is a repeat or strays. A
 * genome that strays or has no phenotype seldom mutates into one that is fit for use, so the next try starts from the
 * parent, or else the first that was. */
static void deliver(Run *run, Worker *worker, Rng *rng, Individual *brood, size_t slot, const Individual *parent,
                    uint32_t retries) {
    Individual *child = &brood[slot];
    for (child->key = identify(run, worker, rng); retries; retries--) {
        bool usable = child->key && !strays(run, worker);
        if (usable && !is_repeat(run, child->key)) break;
        if (usable && !parent && store_genome(run, child, worker->genome)) parent = child;
        bool starts_again = !usable && parent;
        if (starts_again) copy_genome(run, worker, parent);
        run->mapper->mutate(worker->workspace, rng, &worker->genome, starts_again ? MUTATE_STEP : MUTATE_SURELY);
        child->key = identify(run, worker, rng);
    }
    if (store_genome(run, child, worker->genome)) request_scores(run, worker, child, &run->requests[slot]);
}

static void create_genome(Run *run, Worker *worker, Rng *rng, size_t slot) {
    enum { TRIES = 100 };
    for (uint32_t tries = 0;; tries++) {
        run->mapper->create(worker->workspace, rng, (uint32_t)slot, &worker->genome);
        if (!run->plan.detour || tries == TRIES || !map_genome(run, worker, rng) || !strays(run, worker)) return;
    }
}

static void create_children(void *context, uint32_t index, size_t begin, size_t end) {
    Run *run = context;
    Worker *worker = &run->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(run, slot, BREEDING);
        begin_genome(run, worker, &run->children[slot]);
        if (slot < run->seeded)
            copy_genome(run, worker, &run->children[slot]);
        else
            create_genome(run, worker, &rng, slot);
        deliver(run, worker, &rng, run->children, slot, NULL, slot < run->seeded ? 0 : run->plan.retries);
    }
}

static void breed_children(void *context, uint32_t index, size_t begin, size_t end) {
    Run *run = context;
    Worker *worker = &run->workers[index];
    bool climbing = run->plan.search == HILL;
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(run, slot, BREEDING);
        const Individual *mother = climbing ? run->members : select_parent(run, worker, &rng);
        run->children[slot].mother = (uint32_t)(mother - run->members);
        begin_genome(run, worker, &run->children[slot]);
        if (!climbing && random_chance(&rng, run->plan.crossover)) {
            Genome first = genome_of(mother), second = genome_of(select_parent(run, worker, &rng));
            run->mapper->cross(worker->workspace, &rng, &first, &second, &worker->genome);
        } else {
            copy_genome(run, worker, mother);
        }
        run->mapper->mutate(worker->workspace, &rng, &worker->genome, climbing ? MUTATE_STEP : MUTATE_AT_RATE);
        deliver(run, worker, &rng, run->children, slot, mother, run->plan.retries);
    }
}

static void try_neighbours(void *context, uint32_t index, size_t begin, size_t end) {
    Run *run = context;
    Worker *worker = &run->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(run, slot, LOCAL_SEARCH);
        begin_genome(run, worker, &run->trials[slot]);
        copy_genome(run, worker, &run->children[slot]);
        run->mapper->mutate(worker->workspace, &rng, &worker->genome, MUTATE_STEP);
        deliver(run, worker, &rng, run->trials, slot, &run->children[slot], run->plan.retries);
    }
}

/* Threads cannot see each other's children, so repeats among siblings are varied here, in the order of their slots. */
static void vary_twin(Run *run, Individual *brood, size_t slot) {
    Worker *worker = run->workers;
    Rng rng = stream_for(run, slot, RETRYING);
    begin_genome(run, worker, &brood[slot]);
    copy_genome(run, worker, &brood[slot]);
    deliver(run, worker, &rng, brood, slot, &brood[slot], run->plan.retries);
}
