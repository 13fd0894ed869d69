/* The programs so far that no other beat on both fitness and size. They stand best first, so sizes fall. */
#pragma once
#include "engine/run.h"

static void remove_from_front(Run *run, uint32_t at) {
    for (run->front_count--; at < run->front_count; at++)
        swap_individuals(&run->front[at], &run->front[at + 1]);
}

/* A full front loses the inner member whose neighbours are nearest in size. */
static void thin_front(Run *run) {
    uint32_t crowded = 1;
    double least = INFINITY;
    for (uint32_t at = 1; at + 1 < run->front_count; at++) {
        double gap = run->front[at - 1].scores[SIZE] / run->front[at + 1].scores[SIZE];
        if (gap < least) least = gap, crowded = at;
    }
    remove_from_front(run, crowded);
}

static void offer_to_front(Run *run, const Individual *candidate) {
    double fitness = candidate->scores[FITNESS], size = candidate->scores[SIZE];
    Individual *front = run->front;
    if (run->front_count && fitness == INFINITY) return;
    if (run->front_count && front[0].scores[FITNESS] == INFINITY) run->front_count = 0;

    uint32_t place = run->front_count; /* after every member that is at least as fit */
    while (place && front[place - 1].scores[FITNESS] > fitness)
        place--;
    if (place && front[place - 1].scores[SIZE] <= size) return;
    if (place && front[place - 1].scores[FITNESS] == fitness) place--;
    while (place < run->front_count && front[place].scores[SIZE] >= size)
        remove_from_front(run, place);

    copy_individual(run, &front[run->front_count], candidate);
    for (uint32_t at = run->front_count++; at > place; at--)
        swap_individuals(&front[at], &front[at - 1]);
    if (run->front_count > FRONT_LIMIT) thin_front(run);
    run->tally.best = front[0].scores[FITNESS];
}
