/* Who is in the next population. The children stand straight after the members. */
#pragma once
#include "engine/selection.h"
#include "engine/spea2.h"

/* The children take every place but those of the best members. */
static void keep_elites(Run *run) {
    uint32_t count = run->member_count, elites = count - run->plan.offspring;
    for (uint32_t at = 0; at < count; at++)
        run->merits[at] = run->members[at].merit;
    double last = elites ? value_at_rank(run->merits, count, elites - 1) : NAN;
    for (uint32_t at = 0; at < count; at++)
        elites -= run->members[at].merit < last; /* which leaves the places for ties */
    Individual *child = run->children;
    for (Individual *member = run->members; member < run->members + count; member++) {
        if (member->merit == last && elites)
            elites--;
        else if (!(member->merit < last))
            swap_individuals(member, child++);
    }
}

/* Under PLUS and STEADY the members form a heap with the worst on top. */
static void sink(Run *run, size_t at) {
    Individual *heap = run->members, moving = heap[at];
    for (size_t below; (below = 2 * at + 1) < run->member_count; at = below) {
        below += below + 1 < run->member_count && heap[below + 1].merit > heap[below].merit;
        if (heap[below].merit < moving.merit) break;
        heap[at] = heap[below];
    }
    heap[at] = moving;
}

static void replace_worst(Run *run, uint32_t children) {
    for (uint32_t at = 0; at < children; at++)
        if (run->children[at].merit <= run->members[0].merit) {
            widen_range(run, run->children[at].merit);
            swap_individuals(&run->members[0], &run->children[at]);
            sink(run, 0);
            if (isfinite(run->members[0].merit)) run->highest = run->members[0].merit;
        }
}

/* A child that scores just as its mother does is most likely the same program in other words. It competes with her
 * alone, so that such copies cannot fill the population. It wins if it is no larger, and otherwise one time in four,
 * which lets a lineage drift across a plateau. */
static void replace_mothers(Run *run, uint32_t children) {
    for (Individual *child = run->children; child < run->children + children; child++) {
        Individual *mother = &run->members[child->mother];
        if (child->merit != mother->merit || child->merit == INFINITY) continue;
        if (child->scores[SIZE] <= mother->scores[SIZE] || child->key % 4 == 0) swap_individuals(child, mother);
        child->merit = NAN;
    }
}

bool pareto_ranks(const double *points, uint32_t count, uint32_t dimensions, uint32_t *ranks) {
    Sites sites = gather_sites(points, count, dimensions);
    rank_sites(&sites, ranks);
    arena_free(sites.arena);
    return !sites.arena.failed;
}

bool pareto_order(enum Search search, const double *points, uint32_t count, uint32_t dimensions, uint32_t keep,
                  uint32_t *order, double *merits) {
    Sites sites = gather_sites(points, count, dimensions);
    Ranked *ranking = arena_take(&sites.arena, count, sizeof(Ranked));
    if (!sites.arena.failed) {
        if (search == NSGA2)
            merit_by_nsga2(&sites, points, count, ranking, merits);
        else
            merit_by_spea2(&sites, count, keep, ranking, merits);
        qsort(ranking, count, sizeof(Ranked), compare_ranked);
        for (uint32_t at = 0; at < count; at++)
            order[at] = ranking[at].index;
    }
    arena_free(sites.arena);
    return !sites.arena.failed;
}

/* Keeps the best of the members and the `children` together. */
static void keep_pareto_best(Run *run, uint32_t children) {
    uint32_t count = run->member_count + children, dimensions = run->plan.objectives ? run->plan.objectives : 2, *order;
    Arena arena = {0};
    double *points, *merits;
    Individual *before;
    ARENA_ARRAY(&arena, points, (size_t)count * dimensions);
    ARENA_ARRAY(&arena, merits, count);
    ARENA_ARRAY(&arena, order, count);
    ARENA_ARRAY(&arena, before, count);
    for (uint32_t at = 0; at < count && !arena.failed; at++) {
        before[at] = run->members[at];
        const double *values = before[at].scores + (run->plan.objectives ? EXTRAS : FITNESS);
        /* A program that failed must not survive for being small. */
        for (uint32_t axis = 0; axis < dimensions; axis++)
            points[(size_t)at * dimensions + axis] = before[at].scores[FITNESS] == INFINITY ? INFINITY : values[axis];
    }
    if (allocated(run,
                  !arena.failed
                      && pareto_order(run->plan.search, points, count, dimensions, run->member_count, order, merits)))
        for (uint32_t at = 0; at < count; at++) {
            run->members[at] = before[order[at]];
            run->members[at].merit = merits[order[at]];
        }
    arena_free(arena);
}

static void admit_children(Run *run, uint32_t children) {
    switch (run->plan.search) {
    case GENERATIONAL:
        keep_elites(run);
        break;
    case PLUS:
        replace_mothers(run, children), replace_worst(run, children);
        break;
    case STEADY:
        replace_worst(run, children);
        break;
    case HILL:
        if (run->children->merit < run->members->merit || run->members->merit == INFINITY)
            swap_individuals(run->members, run->children);
        break;
    case NSGA2:
    case SPEA2:
        keep_pareto_best(run, children);
        break;
    }
}

static void admit_founders(Run *run, uint32_t count) {
    for (uint32_t at = 0; at < count; at++)
        swap_individuals(&run->members[at], &run->children[at]);
    run->member_count = count;
    run->seeded = 0;
    if (run->plan.search == PLUS || run->plan.search == STEADY)
        for (uint32_t at = count / 2; at--;)
            sink(run, at);
    if (run->plan.search == NSGA2 || run->plan.search == SPEA2) keep_pareto_best(run, 0);
    if (run->plan.search == HILL) { /* the climber is the best of the seeds */
        for (uint32_t at = 1; at < count; at++)
            if (run->members[at].merit < run->members[0].merit) swap_individuals(&run->members[0], &run->members[at]);
        run->member_count = 1;
    }
}
