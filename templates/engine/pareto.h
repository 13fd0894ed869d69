/* Multi-objective ranking: non-dominated sorting, NSGA-II and SPEA2. Every objective is minimised. */
#pragma once
#include "engine/run.h"

typedef struct {
    const double *values;
    uint32_t dimensions, index;
} Point;

static int compare_values(const Point *a, const Point *b) {
    for (uint32_t axis = 0; axis < a->dimensions; axis++)
        if (a->values[axis] != b->values[axis]) return a->values[axis] < b->values[axis] ? -1 : 1;
    return 0;
}

static int compare_points(const void *first, const void *second) {
    const Point *a = first, *b = second;
    int order = compare_values(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

typedef struct {
    double value;
    uint32_t index;
} Ranked;

static int compare_ranked(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    return a->value != b->value ? (a->value > b->value ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

/* Points in lexicographic order, with equal ones gathered at one site. Only an earlier site can dominate a later. */
typedef struct {
    Arena arena;
    Point *points;
    uint32_t *starts; /* site s has points [starts[s], starts[s + 1]) */
    double *values;   /* one row for each site */
    uint32_t count, dimensions;
} Sites;

static Sites gather_sites(const double *values, uint32_t count, uint32_t dimensions) {
    Sites sites = {.dimensions = dimensions};
    ARENA_ARRAY(&sites.arena, sites.points, count);
    ARENA_ARRAY(&sites.arena, sites.starts, count + 1);
    ARENA_ARRAY(&sites.arena, sites.values, (size_t)count * dimensions);
    if (sites.arena.failed) return sites;
    for (uint32_t at = 0; at < count; at++)
        sites.points[at] = (Point){values + (size_t)at * dimensions, dimensions, at};
    qsort(sites.points, count, sizeof(Point), compare_points);
    for (uint32_t at = 0; at < count; at++) {
        if (at && !compare_values(&sites.points[at - 1], &sites.points[at])) continue;
        memcpy(sites.values + (size_t)sites.count * dimensions, sites.points[at].values, dimensions * sizeof(double));
        sites.starts[sites.count++] = at;
    }
    sites.starts[sites.count] = count;
    return sites;
}

static inline uint32_t crowd_at(const Sites *sites, uint32_t site) {
    return sites->starts[site + 1] - sites->starts[site];
}

static inline bool dominates(const Sites *sites, uint32_t earlier, uint32_t later) {
    const double *a = sites->values + (size_t)earlier * sites->dimensions,
                 *b = sites->values + (size_t)later * sites->dimensions;
    bool no_worse = true;
    for (uint32_t axis = 1; axis < sites->dimensions; axis++)
        no_worse &= a[axis] <= b[axis];
    return no_worse;
}

/* Each site joins the first front with no member that dominates it, found by bisection. With two objectives only
 * a front's newest member can dominate. */
static void rank_sites(Sites *sites, uint32_t *ranks) {
    uint32_t *newest, *before, fronts = 0;
    ARENA_ARRAY(&sites->arena, newest, sites->count);
    ARENA_ARRAY(&sites->arena, before, sites->count);
    for (uint32_t site = 0; site < sites->count && !sites->arena.failed; site++) {
        uint32_t low = 0, high = fronts;
        while (low < high) {
            uint32_t middle = (low + high) / 2, member = newest[middle];
            while (!dominates(sites, member, site) && sites->dimensions > 2 && before[member] != member)
                member = before[member];
            if (dominates(sites, member, site))
                low = middle + 1;
            else
                high = middle;
        }
        before[site] = low == fronts ? site : newest[low];
        fronts += low == fronts;
        newest[low] = site;
        for (uint32_t at = sites->starts[site]; at < sites->starts[site + 1]; at++)
            ranks[sites->points[at].index] = low;
    }
}

/* Adds to each of one front's points the gap between its neighbours on each axis, over the front's range. */
static void measure_crowding(const double *values, uint32_t dimensions, Ranked *front, uint32_t count, double *gaps) {
    for (uint32_t axis = 0; axis < dimensions; axis++) {
        for (uint32_t at = 0; at < count; at++)
            front[at].value = values[(size_t)front[at].index * dimensions + axis];
        qsort(front, count, sizeof(Ranked), compare_ranked);
        double range = front[count - 1].value - front[0].value;
        for (uint32_t at = 1; at + 1 < count && range > 0 && isfinite(range); at++)
            gaps[front[at].index] += (front[at + 1].value - front[at - 1].value) / range;
        gaps[front[0].index] = gaps[front[count - 1].index] = INFINITY;
    }
}

/* The merit is the front's number plus 1 / (2 + crowding distance). */
static void merit_by_nsga2(Sites *sites, const double *values, uint32_t count, Ranked *ranking, double *merits) {
    uint32_t *ranks;
    if (!ARENA_ARRAY(&sites->arena, ranks, count)) return;
    rank_sites(sites, ranks);
    for (uint32_t at = 0; at < count; at++)
        ranking[at] = (Ranked){ranks[at], at}, merits[at] = 0;
    qsort(ranking, count, sizeof(Ranked), compare_ranked);
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && ranks[ranking[end].index] == ranks[ranking[begin].index])
            end++;
        measure_crowding(values, sites->dimensions, ranking + begin, end - begin, merits);
    }
    for (uint32_t at = 0; at < count; at++)
        ranking[at] = (Ranked){merits[at] = ranks[at] + 1 / (2 + merits[at]), at};
}
