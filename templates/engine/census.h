/* Statistics of a generation, for the history. */
#pragma once
#include "engine/quickselect.h"
#include "engine/search.h"

bool take_census(Search **searches, uint32_t count, Census *census) {
    size_t members = 0, finite = 0;
    for (uint32_t at = 0; at < count; at++)
        members += searches[at]->member_count;
    Table *distinct = &searches[0]->distinct; /* the first lends the scratch space */
    Buffer *scratch = &searches[0]->output;
    table_clear(distinct);
    if (!table_reserve(distinct, members) || !buffer_reserve(scratch, 2 * members * sizeof(double))) return false;

    double *fitnesses = scratch->bytes, total_fitness = 0, total_size = 0, total_depth = 0;
    for (uint32_t at = 0; at < count; at++) {
        const Individual *first = searches[at]->members, *end = first + searches[at]->member_count;
        for (const Individual *member = first; member < end; member++) {
            if (member->key) table_insert(distinct, member->key);
            if (!isfinite(member->scores[FITNESS])) continue;
            fitnesses[finite++] = member->scores[FITNESS];
            total_fitness += member->scores[FITNESS];
            total_size += member->scores[SIZE];
            total_depth += member->depth;
        }
    }
    *census = (Census){
        .mean_fitness = total_fitness / (double)finite,
        .median_fitness = finite ? median(fitnesses, (uint32_t)finite, fitnesses + finite) : NAN,
        .mean_size = total_size / (double)finite,
        .mean_depth = total_depth / (double)finite,
        .diversity = (double)distinct->count / (double)members,
    };
    return true;
}
