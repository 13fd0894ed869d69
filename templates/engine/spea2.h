/* SPEA2's fitness and its truncation of the archive, computed once for each group of equal points. */
#pragma once
#include "engine/pareto.h"
#include "engine/quickselect.h"

/* Scales each axis so that its finite values span 0 to 1. Infinite ones stand one span beyond. */
static void normalise_groups(PointGroups *groups) {
    for (uint32_t axis = 0; axis < groups->dimensions; axis++) {
        double low = INFINITY, high = -INFINITY, *end = groups->values + (size_t)groups->count * groups->dimensions;
        for (double *value = groups->values + axis; value < end; value += groups->dimensions) {
            if (!isfinite(*value)) continue;
            low = fmin(low, *value / 2);
            high = fmax(high, *value / 2);
        }
        for (double *value = groups->values + axis; value < end; value += groups->dimensions)
            *value = !isfinite(*value) ? (*value > 0 ? 2 : -1) : high > low ? (*value / 2 - low) / (high - low) : 0;
    }
}

static inline double squared_distance(const PointGroups *groups, uint32_t first, uint32_t second) {
    const double *a = groups->values + (size_t)first * groups->dimensions;
    const double *b = groups->values + (size_t)second * groups->dimensions;
    double sum = 0;
    for (uint32_t axis = 0; axis < groups->dimensions; axis++)
        sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

/* The k-th least of the distances. Those below it move to the front. They have as much room again after them. */
static double keep_nearest(double *distances, uint32_t count, uint32_t k) {
    memcpy(distances + count, distances, count * sizeof *distances);
    double limit = value_at_rank(distances + count, count, k - 1);
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count; at++) {
        distances[kept] = distances[at];
        kept += distances[at] < limit;
    }
    while (kept < k)
        distances[kept++] = limit;
    return limit;
}

/* The distance to the k-th nearest other point. `nearest` has room for 4 k. */
static double kth_distance(const PointGroups *groups, uint32_t group, uint32_t k, double *nearest) {
    if (group_size(groups, group) > k) return 0;
    uint32_t count = 0, ends[2] = {group, groups->count - 1 - group};
    double limit = INFINITY;
    while (count + 1 < group_size(groups, group))
        nearest[count++] = 0;
    /* Outwards from the group, on each side until the first axis alone is too far. */
    for (uint32_t step = 1; step <= ends[0] || step <= ends[1]; step++)
        for (int side = 0; side < 2; side++) {
            if (step > ends[side]) continue;
            uint32_t other = side ? group + step : group - step;
            double along =
                groups->values[(size_t)other * groups->dimensions] - groups->values[(size_t)group * groups->dimensions];
            double distance = squared_distance(groups, group, other);
            if (along * along >= limit) ends[side] = 0;
            for (uint32_t copies = group_size(groups, other); copies && distance < limit; copies--) {
                nearest[count++] = distance;
                if (count == 2 * k) {
                    limit = keep_nearest(nearest, count, k);
                    count = k;
                }
            }
        }
    return count < k ? INFINITY : sqrt(value_at_rank(nearest, count, k - 1));
}

/* The non-dominated groups while they are thinned. */
typedef struct {
    uint32_t count, *groups, *left;
    Ranked *neighbours; /* for each group, all of them by distance */
} Archive;

/* A walk over the distances from one point to the other points that are left, nearest first. */
typedef struct {
    const Ranked *next, *end;
    uint32_t self, copies;
    double distance;
} Walk;

static bool walk_on(const Archive *archive, Walk *walk) {
    for (; !walk->copies && walk->next < walk->end; walk->next++) {
        walk->copies = archive->left[walk->next->index] - (walk->next->index == walk->self);
        walk->distance = walk->next->value;
    }
    return walk->copies;
}

static Walk walk_from(const Archive *archive, uint32_t member) {
    const Ranked *row = archive->neighbours + (size_t)member * archive->count;
    return (Walk){row, row + archive->count, member, 0, 0};
}

static bool more_crowded(const Archive *archive, uint32_t first, uint32_t second) {
    Walk a = walk_from(archive, first), b = walk_from(archive, second);
    while (walk_on(archive, &a) && walk_on(archive, &b)) {
        if (a.distance != b.distance) return a.distance < b.distance;
        uint32_t shared = a.copies < b.copies ? a.copies : b.copies;
        a.copies -= shared;
        b.copies -= shared;
    }
    return false;
}

/* Removes the most crowded non-dominated point until `keep` are left, by sending it to the end of the ranking. */
static void truncate_archive(PointGroups *groups, const double *raw, uint32_t keep, Ranked *ranking) {
    Archive archive = {0};
    uint32_t total = 0;
    ARENA_ARRAY(&groups->arena, archive.groups, groups->count);
    ARENA_ARRAY(&groups->arena, archive.left, groups->count);
    for (uint32_t group = 0; group < groups->count && !groups->arena.failed; group++) {
        if (raw[group] != 0) continue;
        archive.groups[archive.count] = group;
        archive.left[archive.count++] = group_size(groups, group);
        total += group_size(groups, group);
    }
    if (total <= keep || !ARENA_ARRAY(&groups->arena, archive.neighbours, (size_t)archive.count * archive.count))
        return;
    for (uint32_t member = 0; member < archive.count; member++) {
        Ranked *row = archive.neighbours + (size_t)member * archive.count;
        for (uint32_t other = 0; other < archive.count; other++)
            row[other] = (Ranked){squared_distance(groups, archive.groups[member], archive.groups[other]), other};
        qsort(row, archive.count, sizeof(Ranked), compare_ranked);
    }
    for (; total > keep; total--) {
        uint32_t worst = UINT32_MAX;
        for (uint32_t member = 0; member < archive.count; member++)
            if (archive.left[member] && (worst == UINT32_MAX || more_crowded(&archive, member, worst))) worst = member;
        /* The earliest point of a group goes first, so that children replace equal parents. */
        uint32_t earliest = groups->starts[archive.groups[worst] + 1] - archive.left[worst]--;
        ranking[groups->points[earliest].index].value = INFINITY;
    }
}

/* A Fenwick tree: running sums that can be changed in logarithmic time. */
static void add_at(double *tree, uint32_t count, uint32_t place, double amount) {
    for (; place < count; place |= place + 1)
        tree[place] += amount;
}

static double sum_before(const double *tree, uint32_t place) {
    double sum = 0;
    for (; place; place &= place - 1)
        sum += tree[place - 1];
    return sum;
}

static void sum_strengths(const PointGroups *groups, double *raw) {
    for (uint32_t group = 0; group < groups->count; group++) {
        uint32_t strength = 0;
        for (uint32_t later = group + 1; later < groups->count; later++)
            strength += dominates(groups, group, later) * group_size(groups, later);
        double weight = (double)strength * group_size(groups, group);
        for (uint32_t later = group + 1; later < groups->count; later++)
            raw[later] += dominates(groups, group, later) * weight;
    }
}

/* With two objectives a group dominates the later ones that are no lower on the second, so no pairs need be compared.
 */
static void sum_strengths_of_two(PointGroups *groups, double *raw, Ranked *heights) {
    uint32_t count = groups->count, *places, seen = 0;
    double *sizes, *weights, *strengths;
    ARENA_ARRAY(&groups->arena, places, count);
    ARENA_ARRAY(&groups->arena, strengths, count);
    ARENA_ARRAY(&groups->arena, sizes, count);
    ARENA_ARRAY(&groups->arena, weights, count);
    if (groups->arena.failed) return;
    for (uint32_t group = 0; group < count; group++)
        heights[group] = (Ranked){groups->values[2 * (size_t)group + 1], group};
    qsort(heights, count, sizeof(Ranked), compare_ranked);
    for (uint32_t place = 0; place < count; place++)
        places[heights[place].index] = place;
    for (uint32_t group = count; group--; seen += group_size(groups, group)) {
        strengths[group] = seen - sum_before(sizes, places[group]);
        add_at(sizes, count, places[group], group_size(groups, group));
    }
    for (uint32_t group = 0; group < count; group++) {
        raw[group] = sum_before(weights, places[group]);
        add_at(weights, count, places[group], strengths[group] * group_size(groups, group));
    }
}

/* The selection cost is the summed strength of the dominating points, plus a density below 1. */
static void cost_by_spea2(PointGroups *groups, uint32_t count, uint32_t keep, Ranked *ranking, double *costs) {
    uint32_t k = (uint32_t)sqrt(count);
    double *raw, *nearest;
    ARENA_ARRAY(&groups->arena, raw, groups->count);
    ARENA_ARRAY(&groups->arena, nearest, 4 * k);
    if (groups->arena.failed) return;
    if (groups->dimensions == 2)
        sum_strengths_of_two(groups, raw, ranking);
    else
        sum_strengths(groups, raw);
    normalise_groups(groups);
    for (uint32_t group = 0; group < groups->count; group++) {
        double cost = raw[group] + 1 / (kth_distance(groups, group, k, nearest) + 2);
        for (uint32_t at = groups->starts[group]; at < groups->starts[group + 1]; at++) {
            uint32_t index = groups->points[at].index;
            costs[index] = cost;
            ranking[index] = (Ranked){cost, index};
        }
    }
    truncate_archive(groups, raw, keep, ranking);
}
