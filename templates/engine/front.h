/* The programs so far that no other beat on both fitness and size. They stand best first, so sizes fall. */
#pragma once
#include "engine/search.h"

static void remove_from_front(Search *search, uint32_t at) {
    for (search->front_count--; at < search->front_count; at++)
        swap_individuals(&search->front[at], &search->front[at + 1]);
}

/* A full front loses the inner member whose neighbours are nearest in size. */
static void thin_front(Search *search) {
    uint32_t crowded = 1;
    double least = INFINITY;
    for (uint32_t at = 1; at + 1 < search->front_count; at++) {
        double gap = search->front[at - 1].scores[SIZE] / search->front[at + 1].scores[SIZE];
        if (gap < least) {
            least = gap;
            crowded = at;
        }
    }
    remove_from_front(search, crowded);
}

static void offer_to_front(Search *search, const Individual *candidate) {
    double fitness = candidate->scores[FITNESS], size = candidate->scores[SIZE];
    Individual *front = search->front;
    if (search->front_count && fitness == INFINITY) return;
    if (search->front_count && front[0].scores[FITNESS] == INFINITY) search->front_count = 0;

    uint32_t place = search->front_count; /* after every member that is at least as fit */
    while (place && front[place - 1].scores[FITNESS] > fitness)
        place--;
    if (place && front[place - 1].scores[SIZE] <= size) return;
    if (place && front[place - 1].scores[FITNESS] == fitness) place--;
    while (place < search->front_count && front[place].scores[SIZE] >= size)
        remove_from_front(search, place);

    copy_individual(search, &front[search->front_count], candidate);
    for (uint32_t at = search->front_count++; at > place; at--)
        swap_individuals(&front[at], &front[at - 1]);
    if (search->front_count > FRONT_LIMIT) thin_front(search);
    search->tally.best = front[0].scores[FITNESS];
}
