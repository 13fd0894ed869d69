/* SPEA2's fitness and its truncation of the archive, computed once for each site of equal points. */
#pragma once
#include "engine/pareto.h"

/* Scales each axis so that its finite values span 0 to 1. Infinite ones stand one span beyond. */
static void normalise_sites(Sites *sites) {
    for (uint32_t axis = 0; axis < sites->dimensions; axis++) {
        double low = INFINITY, high = -INFINITY, *end = sites->values + (size_t)sites->count * sites->dimensions;
        for (double *value = sites->values + axis; value < end; value += sites->dimensions)
            if (isfinite(*value)) low = fmin(low, *value / 2), high = fmax(high, *value / 2);
        for (double *value = sites->values + axis; value < end; value += sites->dimensions)
            *value = !isfinite(*value) ? (*value > 0 ? 2 : -1) : high > low ? (*value / 2 - low) / (high - low) : 0;
    }
}

static inline double squared_distance(const Sites *sites, uint32_t first, uint32_t second) {
    const double *a = sites->values + (size_t)first * sites->dimensions,
                 *b = sites->values + (size_t)second * sites->dimensions;
    double sum = 0;
    for (uint32_t axis = 0; axis < sites->dimensions; axis++)
        sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

/* The k-th least of the distances. Those below it move to the front. They have as much room again after them. */
static double keep_nearest(double *distances, uint32_t count, uint32_t k) {
    double limit = value_at_rank(memcpy(distances + count, distances, count * sizeof *distances), count, k - 1);
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count; at++)
        kept += (distances[kept] = distances[at]) < limit;
    while (kept < k)
        distances[kept++] = limit;
    return limit;
}

/* The distance to the k-th nearest other point. `nearest` has room for 4 k. */
static double kth_distance(const Sites *sites, uint32_t site, uint32_t k, double *nearest) {
    if (crowd_at(sites, site) > k) return 0;
    uint32_t count = 0, ends[2] = {site, sites->count - 1 - site};
    double limit = INFINITY;
    while (count + 1 < crowd_at(sites, site))
        nearest[count++] = 0;
    /* Outwards from the site, on each side until the first axis alone is too far. */
    for (uint32_t step = 1; step <= ends[0] || step <= ends[1]; step++)
        for (int side = 0; side < 2; side++) {
            if (step > ends[side]) continue;
            uint32_t other = side ? site + step : site - step;
            double along =
                sites->values[(size_t)other * sites->dimensions] - sites->values[(size_t)site * sites->dimensions];
            double distance = squared_distance(sites, site, other);
            if (along * along >= limit) ends[side] = 0;
            for (uint32_t copies = crowd_at(sites, other); copies && distance < limit; copies--) {
                nearest[count++] = distance;
                if (count == 2 * k) limit = keep_nearest(nearest, count, k), count = k;
            }
        }
    return count < k ? INFINITY : sqrt(value_at_rank(nearest, count, k - 1));
}

/* The non-dominated sites while they are thinned. */
typedef struct {
    uint32_t count, *sites, *left;
    Ranked *neighbours; /* for each site, all of them by distance */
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
        a.copies -= shared, b.copies -= shared;
    }
    return false;
}

/* Removes the most crowded non-dominated point until `keep` are left, by sending it to the end of the ranking. */
static void truncate_archive(Sites *sites, const double *raw, uint32_t keep, Ranked *ranking) {
    Archive archive = {0};
    uint32_t total = 0;
    ARENA_ARRAY(&sites->arena, archive.sites, sites->count);
    ARENA_ARRAY(&sites->arena, archive.left, sites->count);
    for (uint32_t site = 0; site < sites->count && !sites->arena.failed; site++)
        if (raw[site] == 0)
            archive.sites[archive.count] = site, total += archive.left[archive.count++] = crowd_at(sites, site);
    if (total <= keep || !ARENA_ARRAY(&sites->arena, archive.neighbours, (size_t)archive.count * archive.count)) return;
    for (uint32_t member = 0; member < archive.count; member++) {
        Ranked *row = archive.neighbours + (size_t)member * archive.count;
        for (uint32_t other = 0; other < archive.count; other++)
            row[other] = (Ranked){squared_distance(sites, archive.sites[member], archive.sites[other]), other};
        qsort(row, archive.count, sizeof(Ranked), compare_ranked);
    }
    for (; total > keep; total--) {
        uint32_t worst = UINT32_MAX;
        for (uint32_t member = 0; member < archive.count; member++)
            if (archive.left[member] && (worst == UINT32_MAX || more_crowded(&archive, member, worst))) worst = member;
        /* The earliest point of a site goes first, so that children replace equal parents. */
        ranking[sites->points[sites->starts[archive.sites[worst] + 1] - archive.left[worst]--].index].value = INFINITY;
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

static void sum_strengths(const Sites *sites, double *raw) {
    for (uint32_t site = 0; site < sites->count; site++) {
        uint32_t strength = 0;
        for (uint32_t later = site + 1; later < sites->count; later++)
            strength += dominates(sites, site, later) * crowd_at(sites, later);
        double weight = (double)strength * crowd_at(sites, site);
        for (uint32_t later = site + 1; later < sites->count; later++)
            raw[later] += dominates(sites, site, later) * weight;
    }
}

/* With two objectives a site dominates the later ones that are no lower on the second, so no pairs need be compared. */
static void sum_strengths_of_two(Sites *sites, double *raw, Ranked *heights) {
    uint32_t count = sites->count, *places, seen = 0;
    double *crowds, *weights, *strengths;
    ARENA_ARRAY(&sites->arena, places, count), ARENA_ARRAY(&sites->arena, strengths, count);
    ARENA_ARRAY(&sites->arena, crowds, count), ARENA_ARRAY(&sites->arena, weights, count);
    if (sites->arena.failed) return;
    for (uint32_t site = 0; site < count; site++)
        heights[site] = (Ranked){sites->values[2 * (size_t)site + 1], site};
    qsort(heights, count, sizeof(Ranked), compare_ranked);
    for (uint32_t place = 0; place < count; place++)
        places[heights[place].index] = place;
    for (uint32_t site = count; site--; seen += crowd_at(sites, site)) {
        strengths[site] = seen - sum_before(crowds, places[site]);
        add_at(crowds, count, places[site], crowd_at(sites, site));
    }
    for (uint32_t site = 0; site < count; site++) {
        raw[site] = sum_before(weights, places[site]);
        add_at(weights, count, places[site], strengths[site] * crowd_at(sites, site));
    }
}

/* The merit is the summed strength of the dominating points, plus a density below 1. */
static void merit_by_spea2(Sites *sites, uint32_t count, uint32_t keep, Ranked *ranking, double *merits) {
    uint32_t k = (uint32_t)sqrt(count);
    double *raw, *nearest;
    ARENA_ARRAY(&sites->arena, raw, sites->count);
    ARENA_ARRAY(&sites->arena, nearest, 4 * k);
    if (sites->arena.failed) return;
    if (sites->dimensions == 2)
        sum_strengths_of_two(sites, raw, ranking);
    else
        sum_strengths(sites, raw);
    normalise_sites(sites);
    for (uint32_t site = 0; site < sites->count; site++) {
        double merit = raw[site] + 1 / (kth_distance(sites, site, k, nearest) + 2);
        for (uint32_t at = sites->starts[site]; at < sites->starts[site + 1]; at++) {
            uint32_t index = sites->points[at].index;
            ranking[index] = (Ranked){merits[index] = merit, index};
        }
    }
    truncate_archive(sites, raw, keep, ranking);
}
