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
    const double *a = sites->values + (size_t)first * sites->dimensions, *b = sites->values + (size_t)second * sites->dimensions;
    double sum = 0;
    for (uint32_t axis = 0; axis < sites->dimensions; axis++) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

/* The distance to the k-th nearest other point. `nearest` has room for k + 1, and is kept in order. */
static double kth_distance(const Sites *sites, uint32_t site, uint32_t k, double *nearest) {
    for (uint32_t at = 0; at < k; at++) nearest[at] = at + 1 < crowd_at(sites, site) ? 0 : INFINITY;
    /* Outwards from the site, as neighbours in the order are likely to be near. */
    for (uint32_t step = 1; step <= site || site + step < sites->count; step++)
        for (int side = 0; side < 2; side++) {
            uint32_t other = side ? site + step : site - step;
            if (other >= sites->count) continue;
            double distance = squared_distance(sites, site, other);
            for (uint32_t copies = crowd_at(sites, other); copies && distance < nearest[k - 1]; copies--) {
                uint32_t at = k - 1;
                for (; at && nearest[at - 1] > distance; at--) nearest[at] = nearest[at - 1];
                nearest[at] = distance;
            }
        }
    return sqrt(nearest[k - 1]);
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
        if (raw[site] == 0) archive.sites[archive.count] = site, total += archive.left[archive.count++] = crowd_at(sites, site);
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

/* The merit is the summed strength of the dominating points, plus a density below 1. */
static void merit_by_spea2(Sites *sites, uint32_t count, uint32_t keep, Ranked *ranking, double *merits) {
    uint32_t k = (uint32_t)sqrt(count);
    double *raw, *nearest;
    ARENA_ARRAY(&sites->arena, raw, sites->count);
    ARENA_ARRAY(&sites->arena, nearest, k + 1);
    if (sites->arena.failed) return;
    for (uint32_t site = 0; site < sites->count; site++) {
        uint32_t strength = 0;
        for (uint32_t later = site + 1; later < sites->count; later++) strength += dominates(sites, site, later) * crowd_at(sites, later);
        double weight = (double)strength * crowd_at(sites, site);
        for (uint32_t later = site + 1; later < sites->count; later++) raw[later] += dominates(sites, site, later) * weight;
    }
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
