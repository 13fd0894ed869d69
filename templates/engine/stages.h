/* Single stages of breeding, for a caller that does the others itself. */
#pragma once
#include "engine/breeding.h"

static void select_parents(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    for (size_t place = begin; place < end; place++) {
        Rng rng = stream_for(search, place, SELECTING);
        search->parents[place] = select_parent(search, &search->workers[index], &rng);
    }
}

static void cross_parents(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    Worker *worker = &search->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = stream_for(search, slot, CROSSING);
        begin_genome(search, worker, &search->children[slot]);
        cross_or_copy(search, worker, &rng, slot, parent_for(search, worker, &rng, slot, MOTHER));
        if (!search->mapper->fixed_length) map_genome(search, worker, &rng); /* which completes it */
        store_genome(search, &search->children[slot], worker->genome);
    }
}

uint32_t *search_parents(Search *search) {
    return search->parents;
}

enum Stop search_select(Search *search) {
    prepare_selection(search);
    share(search, PARENTS * (size_t)search->config.offspring, select_parents);
    return pool_take_stop(search->pool);
}

enum Stop search_cross(Search *search) {
    search->first_stage = CROSSOVER;
    share(search, search->config.offspring, cross_parents);
    search->child_count = running(search) ? search->config.offspring : 0;
    return pool_take_stop(search->pool);
}
