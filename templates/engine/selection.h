/* Choosing parents among the members. */
#pragma once
#include "engine/lexicase.h"

static uint32_t select_by_tournament(const Search *search, Rng *rng) {
    uint32_t winner = random_below(rng, search->member_count);
    double best = search->members[winner].selection_cost;
    for (uint32_t round = 1; round < search->config.tournament; round++) {
        uint32_t rival = random_below(rng, search->member_count);
        double cost = search->members[rival].selection_cost;
        winner ^= (winner ^ rival) & -(uint32_t)(cost < best); /* a branch here could never be predicted */
        best = cost < best ? cost : best;
    }
    return winner;
}

/* Errors are weighted 1 / (1 + error), as Koza does. Values below zero, as a maximised fitness has, are
 * weighted by their distance from zero or from the worst value, whichever is higher. */
static inline double weight_of(const Search *search, double cost) {
    if (!isfinite(cost)) return 0;
    return search->lowest < 0 ? (fmax(search->highest, 0) / 2 - cost / 2) / search->member_count : 1 / (1 + cost);
}

/* Keeps the range of the members' finite costs. */
static inline void widen_range(Search *search, double cost) {
    if (!isfinite(cost)) return;
    search->lowest = cost < search->lowest ? cost : search->lowest;
    search->highest = cost > search->highest ? cost : search->highest;
}

static void prepare_wheel(Search *search) {
    double total = 0;
    search->lowest = INFINITY;
    search->highest = -INFINITY;
    for (uint32_t at = 0; at < search->member_count; at++)
        widen_range(search, search->members[at].selection_cost);
    for (uint32_t at = 0; at < search->member_count; at++) {
        total += weight_of(search, search->members[at].selection_cost);
        search->wheel[at] = total;
    }
}

static uint32_t select_by_wheel(const Search *search, Rng *rng) {
    double total = search->wheel[search->member_count - 1], point = random_unit(rng) * total;
    if (!(total > 0)) return random_below(rng, search->member_count);
    uint32_t low = 0;
    for (uint32_t span = search->member_count; span > 1; span -= span / 2)
        low += search->wheel[low + span / 2 - 1] <= point ? span / 2 : 0;
    return low;
}

/* The wheel's odds without a wheel, which in a steady state would be out of date after each child. */
static uint32_t select_by_acceptance(const Search *search, Rng *rng) {
    double greatest = weight_of(search, search->lowest);
    for (;;) {
        uint32_t at = random_below(rng, search->member_count);
        if (!(greatest > 0) || random_unit(rng) < weight_of(search, search->members[at].selection_cost) / greatest)
            return at;
    }
}

/* Once a generation, before any parent is selected. */
static void prepare_selection(Search *search) {
    if (search->config.selection == PROPORTIONATE) prepare_wheel(search);
    if (search->epsilons && sort_into_kinds(search))
        pool_share(&search->pool->team, search->case_count, CASES_TOGETHER, survey_cases, search);
}

/* Returns a place among the members. */
static inline uint32_t select_parent(const Search *search, Worker *worker, Rng *rng) {
    switch (search->config.selection) {
    case TOURNAMENT:
        return select_by_tournament(search, rng);
    case PROPORTIONATE:
        return search->config.replacement == STEADY ? select_by_acceptance(search, rng) : select_by_wheel(search, rng);
    default:
        return select_by_lexicase(search, worker, rng);
    }
}
