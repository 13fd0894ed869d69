/* Survival under NSGA-II and SPEA2. */
#pragma once
#include "engine/search.h"
#include "engine/spea2.h"

bool pareto_ranks(const double *points, uint32_t count, uint32_t dimensions, uint32_t *ranks) {
    PointGroups groups = group_points(points, count, dimensions);
    rank_groups(&groups, ranks);
    arena_free(groups.arena);
    return !groups.arena.failed;
}

bool pareto_order(enum Replacement method, const double *points, uint32_t count, uint32_t dimensions, uint32_t keep,
                  uint32_t *order, double *costs) {
    PointGroups groups = group_points(points, count, dimensions);
    Ranked *ranking = arena_take(&groups.arena, count, sizeof(Ranked));
    if (!groups.arena.failed) {
        if (method == NSGA2)
            cost_by_nsga2(&groups, points, count, ranking, costs);
        else
            cost_by_spea2(&groups, count, keep, ranking, costs);
        qsort(ranking, count, sizeof(Ranked), compare_ranked);
        for (uint32_t at = 0; at < count; at++)
            order[at] = ranking[at].index;
    }
    arena_free(groups.arena);
    return !groups.arena.failed;
}

/* Keeps the best of the members and the `children` together. */
static void keep_pareto_best(Search *search, uint32_t children) {
    uint32_t count = search->member_count + children, objectives = search->config.objectives;
    uint32_t dimensions = objectives ? objectives : EXTRAS, *order;
    Arena arena = {0};
    double *points, *costs;
    Individual *before;
    ARENA_ARRAY(&arena, points, (size_t)count * dimensions);
    ARENA_ARRAY(&arena, costs, count);
    ARENA_ARRAY(&arena, order, count);
    ARENA_ARRAY(&arena, before, count);
    for (uint32_t at = 0; at < count && !arena.failed; at++) {
        before[at] = search->members[at];
        const double *values = before[at].scores + (objectives ? EXTRAS : FITNESS);
        /* A program that failed must not survive for being small. */
        for (uint32_t axis = 0; axis < dimensions; axis++)
            points[(size_t)at * dimensions + axis] = before[at].scores[FITNESS] == INFINITY ? INFINITY : values[axis];
    }
    enum Replacement method = search->config.replacement;
    bool ordered = !arena.failed && pareto_order(method, points, count, dimensions, search->member_count, order, costs);
    if (allocated(search, ordered))
        for (uint32_t at = 0; at < count; at++) {
            search->members[at] = before[order[at]];
            search->members[at].selection_cost = costs[order[at]];
        }
    arena_free(arena);
}

static void rank_members(Search *search) {
    keep_pareto_best(search, 0);
}
