/* Making children, as far as their phenotypes. */
#pragma once
#include "engine/mapping.h"
#include "engine/selection.h"

/* Fills in the scores of a child that is invalid or cached. Otherwise keeps its phenotype for the batch. */
static void request_scores(Search *search, Worker *worker, Individual *child, Request *request) {
    const uint64_t *known = child->key ? table_find(&search->cache, child->key) : NULL;
    request->wanted = child->key && !known;
    if (known) {
        copy_scores(search, child->scores, known);
    } else if (!child->key) {
        for (uint32_t at = 0; at < search->width; at++)
            child->scores[at] = INFINITY;
    } else {
        print_phenotype(search, worker);
        size_t length = (size_t)worker->text_length;
        if (!allocated(search, buffer_reserve(&worker->texts, worker->texts_used + length + 1 + TEXT_PADDING))) return;
        memcpy((char *)worker->texts.bytes + worker->texts_used, worker->text, length + 1);
        *request = (Request){true, worker->index, (uint32_t)length, worker->texts_used, 0};
        worker->texts_used += length + 1;
    }
}

static inline bool is_repeat(const Search *search, uint64_t key) {
    return table_find(&search->seen, key) || table_find(&search->siblings, key);
}

/* Makes the worker's genome a child, after mutating it up to `retries` times while it is invalid or a repeat. An
 * invalid genome seldom mutates into a valid one, so the next try starts from the parent, or else from the first try
 * that was valid. */
static void finish_child(Search *search, Worker *worker, Rng *rng, Individual *children, size_t slot,
                         const Individual *parent, uint32_t retries) {
    Individual *child = &children[slot];
    bool redraws = search->bounds.redraw_repeats && !search->member_count && children == search->children;
    uint64_t key = phenotype_key(search, worker, rng);
    for (; retries && (!key || is_repeat(search, key)); retries--) {
        if (redraws) {
            search->mapper->create(worker->workspace, rng, (uint32_t)slot, &worker->genome);
            key = phenotype_key(search, worker, rng);
            continue;
        }
        if (key && !parent && store_genome(search, child, worker->genome)) parent = child;
        bool starts_again = !key && parent;
        if (starts_again) copy_genome(search, worker, parent);
        search->mapper->mutate(worker->workspace, rng, &worker->genome, starts_again ? MUTATE_STEP : MUTATE_SURELY);
        key = phenotype_key(search, worker, rng);
    }
    child->key = key;
    child->depth = depth_of(search, worker, key);
    if (store_genome(search, child, worker->genome)) request_scores(search, worker, child, &search->requests[slot]);
}

/* The children that were given stay as they are, and the rest are random. */
static void create_children(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    Worker *worker = &search->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(search, slot, BREEDING);
        bool given = slot < search->child_count;
        begin_genome(search, worker, &search->children[slot]);
        if (given)
            copy_genome(search, worker, &search->children[slot]);
        else
            search->mapper->create(worker->workspace, &rng, (uint32_t)slot, &worker->genome);
        finish_child(search, worker, &rng, search->children, slot, NULL, given ? 0 : search->config.retries);
    }
}

enum Parent { MOTHER, FATHER, PARENTS };

static inline const Individual *parent_for(const Search *search, Worker *worker, Rng *rng, size_t slot,
                                           enum Parent which) {
    if (search->first_stage > SELECTION) return &search->members[search->parents[PARENTS * slot + which]];
    return &search->members[select_parent(search, worker, rng)];
}

static inline void cross_or_copy(Search *search, Worker *worker, Rng *rng, size_t slot, const Individual *mother) {
    if (random_chance(rng, search->config.crossover)) {
        const Individual *father = parent_for(search, worker, rng, slot, FATHER);
        bool swapped = search->bounds.fitter_first && father->selection_cost < mother->selection_cost;
        Genome first = genome_of(swapped ? father : mother), second = genome_of(swapped ? mother : father);
        search->mapper->cross(worker->workspace, rng, &first, &second, &worker->genome);
    } else {
        copy_genome(search, worker, mother);
    }
}

static inline void breed_child(Search *search, Worker *worker, Rng *rng, size_t slot) {
    const Individual *mother = parent_for(search, worker, rng, slot, MOTHER);
    search->children[slot].mother = (uint32_t)(mother - search->members);
    if (search->first_stage <= CROSSOVER)
        cross_or_copy(search, worker, rng, slot, mother);
    else
        copy_genome(search, worker, &search->children[slot]);
    if (search->first_stage <= MUTATION)
        search->mapper->mutate(worker->workspace, rng, &worker->genome, MUTATE_AT_RATE);
    finish_child(search, worker, rng, search->children, slot, mother, search->config.retries);
}

/* Slots past the offspring take the elites as they are, to be scored on a new sample of the cases. */
static void breed_children(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    Worker *worker = &search->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(search, slot, BREEDING);
        begin_genome(search, worker, &search->children[slot]);
        if (slot < search->config.offspring) {
            breed_child(search, worker, &rng, slot);
        } else {
            copy_genome(search, worker, &search->members[search->ranking[slot - search->config.offspring]]);
            finish_child(search, worker, &rng, search->children, slot, NULL, 0);
        }
    }
}

static void make_neighbour(Search *search, Worker *worker, Individual *neighbours, size_t slot,
                           const Individual *original, enum Purpose purpose) {
    Rng rng = stream_for(search, slot, purpose);
    begin_genome(search, worker, &neighbours[slot]);
    copy_genome(search, worker, original);
    search->mapper->mutate(worker->workspace, &rng, &worker->genome, MUTATE_STEP);
    finish_child(search, worker, &rng, neighbours, slot, original, search->config.retries);
}

/* A hill climber's child. */
static void step_from_member(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    for (size_t slot = begin; slot < end; slot++)
        make_neighbour(search, &search->workers[index], search->children, slot, search->members, BREEDING);
}

/* A move of local search for each child. */
static void step_from_children(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    for (size_t slot = begin; slot < end; slot++)
        make_neighbour(search, &search->workers[index], search->trials, slot, &search->children[slot], LOCAL_SEARCH);
}

/* Threads cannot see each other's children, so repeats among siblings are mutated here, in the order of their slots. */
static void mutate_repeated_sibling(Search *search, Individual *children, size_t slot) {
    Worker *worker = search->workers;
    Rng rng = stream_for(search, slot, RETRYING);
    begin_genome(search, worker, &children[slot]);
    copy_genome(search, worker, &children[slot]);
    finish_child(search, worker, &rng, children, slot, &children[slot], search->config.retries);
}
