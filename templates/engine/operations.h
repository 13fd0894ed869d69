/* The module's batch operations, which work on the members outside any generation. */
#pragma once
#include "engine/scoring.h"

/* Each operation has rounds of random streams to itself, of which there are so many to a round of the tally. */
enum { OPERATION_STREAMS = 4 };

typedef struct {
    Search *search;
    enum Operation operation;
    enum Mutation how;
    uint32_t count;
} BatchOperation;

/* Each result replaces the member in its slot. For a crossover, the fathers follow the mothers. */
static void operate(void *context, uint32_t index, size_t begin, size_t end) {
    const BatchOperation *job = context;
    Search *search = job->search;
    Worker *worker = &search->workers[index];
    uint64_t round = OPERATION_STREAMS * search->tally.rounds + job->operation;
    for (size_t slot = begin; slot < end; slot++) {
        Individual *member = &search->members[slot];
        Rng rng = random_stream(search->config.seed, round, (uint32_t)slot, BREEDING);
        begin_genome(search, worker, job->operation == CROSS ? NULL : member);
        if (job->operation == CREATE) {
            search->mapper->create(worker->workspace, &rng, (uint32_t)slot, &worker->genome);
        } else if (job->operation == CROSS) {
            Genome mother = genome_of(member), father = genome_of(member + job->count);
            search->mapper->cross(worker->workspace, &rng, &mother, &father, &worker->genome);
        } else {
            copy_genome(search, worker, member);
            search->mapper->mutate(worker->workspace, &rng, &worker->genome, job->how);
        }
        if (!search->mapper->fixed_length) map_genome(search, worker, &rng); /* which completes it */
        store_genome(search, member, worker->genome);
    }
}

enum Stop search_operate(Search *search, enum Operation operation, enum Mutation how, uint32_t count) {
    pool_share(&search->pool->team, count, 1, operate, &(BatchOperation){search, operation, how, count});
    search->member_count = running(search) ? count : 0;
    return pool_take_stop(search->pool);
}

static void map_members(void *context, uint32_t index, size_t begin, size_t end) {
    Search *search = context;
    Worker *worker = &search->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = mapping_stream();
        begin_genome(search, worker, &search->members[slot]);
        copy_genome(search, worker, &search->members[slot]);
        finish_child(search, worker, &rng, search->members, slot, NULL, 0);
    }
}

enum Stop search_score(Search *search) {
    breed_and_evaluate(search, (Round){map_members, search->members, search->member_count, .cutoff = INFINITY});
    return pool_take_stop(search->pool);
}

enum Stop score_batch(Evaluator *evaluator, Batch *batch, uint32_t threads, bool (*poll)(void)) {
    Pool *pool = pool_open(threads, poll);
    if (!pool) return STOP_MEMORY;
    evaluator->score(evaluator, batch, &pool->team);
    enum Stop stop = pool_take_stop(pool);
    pool_close(pool);
    return stop;
}
