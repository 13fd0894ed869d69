/* Multi-objective ranking: non-dominated sorting, NSGA-II and SPEA2. Every objective is minimised. */
#pragma once
#include <math.h>
#include "engine/memory.h"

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

/* Points in lexicographic order, with equal ones gathered in one group. Only an earlier group can dominate a later. */
typedef struct {
    Arena arena;
    Point *points;
    uint32_t *starts; /* group s has points [starts[s], starts[s + 1]) */
    double *values;   /* one row for each group */
    uint32_t count, dimensions;
} PointGroups;

static PointGroups group_points(const double *values, uint32_t count, uint32_t dimensions) {
    PointGroups groups = {.dimensions = dimensions};
    ARENA_ARRAY(&groups.arena, groups.points, count);
    ARENA_ARRAY(&groups.arena, groups.starts, count + 1);
    ARENA_ARRAY(&groups.arena, groups.values, (size_t)count * dimensions);
    if (groups.arena.failed) return groups;
    for (uint32_t at = 0; at < count; at++)
        groups.points[at] = (Point){values + (size_t)at * dimensions, dimensions, at};
    qsort(groups.points, count, sizeof(Point), compare_points);
    for (uint32_t at = 0; at < count; at++) {
        if (at && !compare_values(&groups.points[at - 1], &groups.points[at])) continue;
        memcpy(groups.values + (size_t)groups.count * dimensions, groups.points[at].values,
               dimensions * sizeof(double));
        groups.starts[groups.count++] = at;
    }
    groups.starts[groups.count] = count;
    return groups;
}

static inline uint32_t group_size(const PointGroups *groups, uint32_t group) {
    return groups->starts[group + 1] - groups->starts[group];
}

static inline bool dominates(const PointGroups *groups, uint32_t earlier, uint32_t later) {
    const double *a = groups->values + (size_t)earlier * groups->dimensions;
    const double *b = groups->values + (size_t)later * groups->dimensions;
    bool no_worse = true;
    for (uint32_t axis = 1; axis < groups->dimensions; axis++)
        no_worse &= a[axis] <= b[axis];
    return no_worse;
}

/* Each group joins the first front with no member that dominates it, found by bisection. With two objectives only
 * a front's newest member can dominate. */
static void rank_groups(PointGroups *groups, uint32_t *ranks) {
    uint32_t *newest, *before, fronts = 0;
    ARENA_ARRAY(&groups->arena, newest, groups->count);
    ARENA_ARRAY(&groups->arena, before, groups->count);
    for (uint32_t group = 0; group < groups->count && !groups->arena.failed; group++) {
        uint32_t low = 0, high = fronts;
        while (low < high) {
            uint32_t middle = (low + high) / 2, member = newest[middle];
            while (!dominates(groups, member, group) && groups->dimensions > 2 && before[member] != member)
                member = before[member];
            if (dominates(groups, member, group))
                low = middle + 1;
            else
                high = middle;
        }
        before[group] = low == fronts ? group : newest[low];
        fronts += low == fronts;
        newest[low] = group;
        for (uint32_t at = groups->starts[group]; at < groups->starts[group + 1]; at++)
            ranks[groups->points[at].index] = low;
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

/* The selection cost is the front's number plus 1 / (2 + crowding distance). */
static void cost_by_nsga2(PointGroups *groups, const double *values, uint32_t count, Ranked *ranking, double *costs) {
    uint32_t *ranks;
    if (!ARENA_ARRAY(&groups->arena, ranks, count)) return;
    rank_groups(groups, ranks);
    for (uint32_t at = 0; at < count; at++) {
        ranking[at] = (Ranked){ranks[at], at};
        costs[at] = 0;
    }
    qsort(ranking, count, sizeof(Ranked), compare_ranked);
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && ranks[ranking[end].index] == ranks[ranking[begin].index])
            end++;
        measure_crowding(values, groups->dimensions, ranking + begin, end - begin, costs);
    }
    for (uint32_t at = 0; at < count; at++) {
        costs[at] = ranks[at] + 1 / (2 + costs[at]);
        ranking[at] = (Ranked){costs[at], at};
    }
}
