/* Who is in the next population: each way to decide, and a table of them. */
#pragma once
#include "engine/breeding.h"
#include "engine/multi_objective.h"

/* Fills the ranking with the elites and then the others, each in the order of their places. */
static void list_elites_first(Search *search) {
    uint32_t count = search->member_count, elites = count - search->config.offspring, tied = elites;
    for (uint32_t at = 0; at < count; at++)
        search->costs[at] = search->members[at].selection_cost;
    double last = elites ? value_at_rank(search->costs, count, elites - 1) : NAN;
    for (uint32_t at = 0; at < count; at++)
        tied -= search->members[at].selection_cost < last; /* which leaves the places for ties */
    uint32_t *elite = search->ranking, *other = search->ranking + elites;
    for (uint32_t at = 0; at < count; at++) {
        double cost = search->members[at].selection_cost;
        if (cost == last && tied) {
            tied--;
            *elite++ = at;
        } else if (cost < last) {
            *elite++ = at;
        } else {
            *other++ = at;
        }
    }
}

/* The children take every place but those of the best members. */
static void keep_elites(Search *search, uint32_t children) {
    uint32_t elites = search->member_count - children;
    list_elites_first(search);
    for (uint32_t at = 0; at < children; at++)
        swap_individuals(&search->members[search->ranking[elites + at]], &search->children[at]);
}

/* Under PLUS and STEADY the members form a heap with the worst on top. */
static void sift_down(Search *search, size_t at) {
    Individual *heap = search->members, moving = heap[at];
    for (size_t below = 2 * at + 1; below < search->member_count; below = 2 * at + 1) {
        below += below + 1 < search->member_count && heap[below + 1].selection_cost > heap[below].selection_cost;
        if (heap[below].selection_cost < moving.selection_cost) break;
        heap[at] = heap[below];
        at = below;
    }
    heap[at] = moving;
}

static void make_heap(Search *search) {
    for (uint32_t at = search->member_count / 2; at--;)
        sift_down(search, at);
}

static void replace_worst(Search *search, uint32_t children) {
    Individual *worst = search->members;
    for (Individual *child = search->children; child < search->children + children; child++) {
        if (!(child->selection_cost <= worst->selection_cost)) continue;
        widen_range(search, child->selection_cost);
        swap_individuals(worst, child);
        sift_down(search, 0);
        if (isfinite(worst->selection_cost)) search->highest = worst->selection_cost;
    }
}

/* A larger child with its mother's score wins one time in so many, which lets a lineage drift across a plateau. */
enum { DRIFT_ODDS = 4 };

/* A child that scores just as its mother does is most likely the same program in other words. It competes with her
 * alone, so that such copies cannot fill the population. */
static void replace_mothers_or_worst(Search *search, uint32_t children) {
    Rng rng = stream_for(search, 0, DRIFTING);
    for (Individual *child = search->children; child < search->children + children; child++) {
        Individual *mother = &search->members[child->mother];
        if (child->selection_cost != mother->selection_cost || child->selection_cost == INFINITY) continue;
        if (child->scores[SIZE] <= mother->scores[SIZE] || random_below(&rng, DRIFT_ODDS) == 0)
            swap_individuals(child, mother);
        child->selection_cost = NAN; /* which enters nowhere else */
    }
    replace_worst(search, children);
}

static void replace_if_better(Search *search, uint32_t children) {
    Individual *climber = search->members;
    for (Individual *child = search->children; child < search->children + children; child++)
        if (child->selection_cost < climber->selection_cost || climber->selection_cost == INFINITY)
            swap_individuals(climber, child);
}

static void keep_only_best(Search *search) {
    for (uint32_t at = 1; at < search->member_count; at++)
        if (search->members[at].selection_cost < search->members[0].selection_cost)
            swap_individuals(&search->members[0], &search->members[at]);
    if (search->member_count) search->member_count = 1;
}

static void leave_to_caller(Search *search, uint32_t children) {
    search->child_count = children;
}

typedef struct {
    Task breed;
    void (*admit)(Search *search, uint32_t children);
    void (*arrange)(Search *search); /* if any: puts members that came by another way in the order that `admit` needs */
    bool one_at_a_time;              /* a round has a single child */
    bool discards_worse;             /* a child that is worse than the first member is of no use, whatever its scores */
} ReplacementRules;

static const ReplacementRules REPLACEMENTS[] = {
    [GENERATIONAL] = {breed_children, keep_elites, NULL, false, false},
    [PLUS] = {breed_children, replace_mothers_or_worst, make_heap, false, true},
    [STEADY] = {breed_children, replace_worst, make_heap, true, true},
    [HILL] = {step_from_member, replace_if_better, keep_only_best, true, true},
    [NSGA2] = {breed_children, keep_pareto_best, rank_members, false, false},
    [SPEA2] = {breed_children, keep_pareto_best, rank_members, false, false},
    [BY_CALLER] = {breed_children, leave_to_caller, NULL, false, false},
};

static void arrange_members(Search *search) {
    const ReplacementRules *rules = &REPLACEMENTS[search->config.replacement];
    if (rules->arrange) rules->arrange(search);
}

static void replace_all(Search *search, uint32_t children) {
    for (uint32_t at = 0; at < children; at++)
        swap_individuals(&search->members[at], &search->children[at]);
    search->member_count = children;
    arrange_members(search);
}

void search_admit(Search *search, const int64_t *places) {
    for (uint32_t at = 0; at < search->child_count; at++) {
        if (places[at] < 0) continue;
        swap_individuals(&search->members[places[at]], &search->children[at]);
        if (places[at] >= search->member_count) search->member_count = (uint32_t)places[at] + 1;
    }
    search->child_count = 0;
    if (REPLACEMENTS[search->config.replacement].discards_worse) forget_cut_scores(search);
    arrange_members(search);
}
