/* Feeding the model of a mapper that learns from its population. */
#pragma once
#include "engine/search.h"

/* NULL if none is valid. */
static const Individual *best_of(const Individual *individuals, uint32_t count) {
    const Individual *best = NULL;
    for (const Individual *one = individuals; one < individuals + count; one++)
        if (one->key && (!best || one->selection_cost < best->selection_cost)) best = one;
    return best;
}

static void note_best_child(Search *search, uint32_t children) {
    const Individual *best = best_of(search->children, children);
    if (best && (!search->best_child->key || best->selection_cost < search->best_child->selection_cost))
        copy_individual(search, search->best_child, best);
}

static void learn_from_generation(Search *search) {
    const Individual *best = best_of(search->members, search->member_count);
    if (best) {
        Genome so_far = genome_of(best), latest = genome_of(search->best_child->key ? search->best_child : best);
        search->mapper->learn(search->workers->workspace, &so_far, &latest);
    }
    search->best_child->key = 0;
}

double *search_model(Search *search) {
    return search->model;
}

uint32_t search_model_size(Search *search) {
    return search->bounds.model;
}
