/* Arrays to and from Python: for the module's batch operations, for results and for checkpoints. */
#pragma once
#include "engine/scoring.h"

static Individual *group_start(Run *run, enum Group group) {
    return group == MEMBERS ? run->members : group == FRONT ? run->front : run->unfinished;
}

static uint32_t *group_counter(Run *run, enum Group group) {
    return group == MEMBERS ? &run->member_count : group == FRONT ? &run->front_count : &run->unfinished_count;
}

uint32_t group_count(Run *run, enum Group group) {
    return *group_counter(run, group);
}

void group_lengths(Run *run, enum Group group, uint32_t *lengths) {
    for (uint32_t at = 0; at < group_count(run, group); at++)
        lengths[at] = group_start(run, group)[at].length;
}

void group_words(Run *run, enum Group group, uint8_t *words) {
    for (Individual *one = group_start(run, group), *end = one + group_count(run, group); one < end; one++) {
        size_t bytes = (size_t)one->length * run->mapper->word_size;
        memcpy(words, one->words.bytes, bytes);
        words += bytes;
    }
}

void group_scores(Run *run, enum Group group, double *rows) {
    for (Individual *one = group_start(run, group), *end = one + group_count(run, group); one < end; one++) {
        *rows = one->merit;
        memcpy(rows + 1, one->scores, run->width * sizeof(double));
        rows += 1 + run->width;
    }
}

/* Whatever mapping has to add to an incomplete genome is the same wherever the genome stands. */
static Rng mapping_stream(void) {
    return random_stream(0, 0, 0, MAPPING);
}

const void *group_map(Run *run, enum Group group, uint32_t count, bool as_text, int64_t *lengths) {
    Worker *worker = run->workers;
    size_t used = 0;
    for (uint32_t at = 0; at < count; at++) {
        Rng rng = mapping_stream();
        begin_genome(run, worker, NULL);
        copy_genome(run, worker, &group_start(run, group)[at]);
        lengths[at] = -1;
        if (!map_genome(run, worker, &rng) || (as_text && !print_phenotype(run, worker))) continue;
        lengths[at] = as_text ? worker->text_length : (int64_t)(worker->derivation.length * sizeof(uint32_t));
        if (!buffer_reserve(&run->output, used + (size_t)lengths[at])) return NULL;
        memcpy((char *)run->output.bytes + used, as_text ? (void *)worker->text : worker->derivation.steps,
               (size_t)lengths[at]);
        used += (size_t)lengths[at];
    }
    return buffer_reserve(&run->output, used) ? run->output.bytes : NULL;
}

int64_t group_replace(Run *run, enum Group group, uint32_t count, const uint32_t *lengths, const uint8_t *words,
                      const double *rows) {
    uint32_t room = group == MEMBERS ? run->plan.population
                    : group == FRONT ? FRONT_LIMIT
                                     : 1,
             *taken = group_counter(run, group);
    for (*taken = 0; *taken < count && *taken < room; ++*taken) {
        Individual *one = &group_start(run, group)[*taken];
        Genome genome = {(void *)words, lengths[*taken]};
        if (run->mapper->fixed_length ? genome.length != run->bounds.words : genome.length > run->bounds.words) break;
        if (!run->mapper->check(run->workers->workspace, &genome)) break;
        if (!store_genome(run, one, genome)) return -1;
        words += (size_t)genome.length * run->mapper->word_size;
        if (rows) {
            memcpy(one->scores, rows + 1, run->width * sizeof(double));
            note_scores(run, one);
            one->merit = *rows;
            rows += 1 + run->width;
        }
    }
    return *taken;
}

typedef struct {
    Run *run;
    enum Operation operation;
    enum Mutation how;
    uint32_t count;
} Job;

/* Each result replaces the member in its slot. For a crossover, the fathers follow the mothers. */
static void operate(void *context, uint32_t index, size_t begin, size_t end) {
    const Job *job = context;
    Run *run = job->run;
    Worker *worker = &run->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Individual *member = &run->members[slot];
        Rng rng = random_stream(run->plan.seed, 4 * run->tally.rounds + job->operation, (uint32_t)slot, BREEDING);
        begin_genome(run, worker, job->operation == CROSS ? NULL : member);
        if (job->operation == CREATE) {
            run->mapper->create(worker->workspace, &rng, (uint32_t)slot, &worker->genome);
        } else if (job->operation == CROSS) {
            Genome mother = genome_of(member), father = genome_of(member + job->count);
            run->mapper->cross(worker->workspace, &rng, &mother, &father, &worker->genome);
        } else {
            copy_genome(run, worker, member);
            run->mapper->mutate(worker->workspace, &rng, &worker->genome, job->how);
        }
        if (!run->mapper->fixed_length) map_genome(run, worker, &rng); /* which completes it */
        store_genome(run, member, worker->genome);
    }
}

enum Stop run_operate(Run *run, enum Operation operation, enum Mutation how, uint32_t count) {
    crew_share(&run->crew.team, count, 1, operate, &(Job){run, operation, how, count});
    run->member_count = running(run) ? count : 0;
    return crew_state(&run->crew);
}

static void map_members(void *context, uint32_t index, size_t begin, size_t end) {
    Run *run = context;
    Worker *worker = &run->workers[index];
    for (size_t slot = begin; slot < end; slot++) {
        Rng rng = mapping_stream();
        begin_genome(run, worker, &run->members[slot]);
        copy_genome(run, worker, &run->members[slot]);
        deliver(run, worker, &rng, run->members, slot, NULL, 0);
    }
}

enum Stop run_score(Run *run) {
    raise_brood(run, map_members, run->members, run->member_count, INFINITY);
    return crew_state(&run->crew);
}

static Table *table_named(Run *run, enum Memory memory) {
    return memory == SEEN ? &run->seen : &run->cache;
}

size_t memory_count(Run *run, enum Memory memory) {
    return table_named(run, memory)->count;
}

void memory_read(Run *run, enum Memory memory, uint64_t *entries) {
    const Table *table = table_named(run, memory);
    for (size_t slot = 0; slot < table->slots; slot++) {
        uint64_t *entry = table->entries + slot * table->stride;
        if (!*entry) continue;
        *entries++ = *entry;
        for (size_t word = 0; word < table->words; word++)
            *entries++ = words_at(table, entry)[word];
    }
}

bool memory_write(Run *run, enum Memory memory, const uint64_t *entries, size_t count) {
    Table *table = table_named(run, memory);
    if (!table_reserve(table, count)) return false;
    for (; count--; entries += 1 + table->words)
        if (*entries) memcpy(table_insert(table, *entries), entries + 1, table->words * sizeof *entries);
    return true;
}

const Record *history_read(Run *run) {
    return run->history.bytes;
}

bool history_write(Run *run, const Record *records, size_t count) {
    if (!buffer_reserve(&run->history, count * sizeof(Record))) return false;
    if (count) memcpy(run->history.bytes, records, count * sizeof(Record));
    run->tally.generations = count;
    return true;
}
