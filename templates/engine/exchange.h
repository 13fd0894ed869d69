/* Arrays to and from Python: for the module's batch operations, for results and for checkpoints. */
#pragma once
#include "engine/mapping.h"

typedef struct {
    Individual *first;
    uint32_t *count, room;
} GroupView;

static GroupView view_of(Search *search, enum Group group) {
    switch (group) {
    case MEMBERS:
        return (GroupView){search->members, &search->member_count, search->config.capacity};
    case CHILDREN:
        return (GroupView){search->children, &search->child_count, search->config.population};
    case FRONT:
        return (GroupView){search->front, &search->front_count, FRONT_LIMIT};
    case UNFINISHED:
        return (GroupView){search->unfinished, &search->unfinished_count, 1};
    default:
        return (GroupView){search->first_malformed, &search->malformed_count, 1};
    }
}

uint32_t group_count(Search *search, enum Group group) {
    return *view_of(search, group).count;
}

void group_lengths(Search *search, enum Group group, uint32_t *lengths) {
    GroupView view = view_of(search, group);
    for (uint32_t at = 0; at < *view.count; at++)
        lengths[at] = view.first[at].length;
}

void group_depths(Search *search, enum Group group, uint32_t *depths) {
    GroupView view = view_of(search, group);
    for (uint32_t at = 0; at < *view.count; at++)
        depths[at] = view.first[at].depth;
}

void group_words(Search *search, enum Group group, uint8_t *words) {
    GroupView view = view_of(search, group);
    for (uint32_t at = 0; at < *view.count; at++) {
        size_t bytes = (size_t)view.first[at].length * search->mapper->word_size;
        memcpy(words, view.first[at].words.bytes, bytes);
        words += bytes;
    }
}

void group_scores(Search *search, enum Group group, uint32_t width, double *rows) {
    GroupView view = view_of(search, group);
    for (uint32_t at = 0; at < *view.count; at++) {
        *rows = view.first[at].selection_cost;
        memcpy(rows + 1, view.first[at].scores, width * sizeof *rows);
        rows += 1 + width;
    }
}

const void *group_map(Search *search, enum Group group, uint32_t count, bool as_text, int64_t *lengths) {
    Worker *worker = search->workers;
    const Individual *first = view_of(search, group).first;
    size_t used = 0;
    for (uint32_t at = 0; at < count; at++) {
        Rng rng = mapping_stream();
        begin_genome(search, worker, NULL);
        copy_genome(search, worker, &first[at]);
        lengths[at] = -1;
        if (!map_genome(search, worker, &rng) || (as_text && !print_phenotype(search, worker))) continue;
        const void *source = as_text ? (void *)worker->text : worker->derivation.steps;
        size_t bytes = as_text ? (size_t)worker->text_length : worker->derivation.length * sizeof(uint32_t);
        if (!buffer_reserve(&search->output, used + bytes)) return NULL;
        memcpy((char *)search->output.bytes + used, source, bytes);
        lengths[at] = (int64_t)bytes;
        used += bytes;
    }
    return buffer_reserve(&search->output, used) ? search->output.bytes : NULL;
}

static bool fits_mapper(Search *search, const Genome *genome) {
    if (genome->length > search->bounds.words) return false;
    if (search->mapper->fixed_length && genome->length < search->bounds.words) return false;
    return search->mapper->check(search->workers->workspace, genome);
}

/* Gives an individual from outside its scores, and all that breeding would have given it. */
static void restore_individual(Search *search, Individual *individual, const double *row) {
    Worker *worker = search->workers;
    Rng rng = mapping_stream();
    begin_genome(search, worker, NULL);
    copy_genome(search, worker, individual);
    individual->key = phenotype_key(search, worker, &rng);
    individual->depth = depth_of(search, worker, individual->key);
    copy_scores(search, individual->scores, row + 1);
    set_selection_cost(search, individual, row[0]);
    individual->selection_cost = row[0]; /* which has its parsimony already */
}

int64_t group_replace(Search *search, enum Group group, uint32_t count, const uint32_t *lengths, const uint8_t *words,
                      const double *rows) {
    GroupView view = view_of(search, group);
    uint32_t taken = 0;
    *view.count = 0;
    for (; taken < count && taken < view.room; taken++) {
        Genome genome = {(void *)words, lengths[taken]};
        if (!fits_mapper(search, &genome)) break;
        if (!store_genome(search, &view.first[taken], genome)) return -1;
        if (rows) restore_individual(search, &view.first[taken], rows + (size_t)taken * (1 + search->width));
        words += (size_t)genome.length * search->mapper->word_size;
    }
    *view.count = taken;
    return taken;
}

static Table *table_named(Search *search, enum Memory memory) {
    return memory == SEEN ? &search->seen : &search->cache;
}

size_t memory_count(Search *search, enum Memory memory) {
    return table_named(search, memory)->count;
}

void memory_read(Search *search, enum Memory memory, uint64_t *entries) {
    const Table *table = table_named(search, memory);
    for (size_t slot = 0; slot < table->slots; slot++) {
        uint64_t *entry = table->entries + slot * table->stride;
        if (!*entry) continue;
        *entries++ = *entry;
        for (size_t word = 0; word < table->words; word++)
            *entries++ = words_at(table, entry)[word];
    }
}

bool memory_write(Search *search, enum Memory memory, const uint64_t *entries, size_t count) {
    Table *table = table_named(search, memory);
    table_clear(table);
    if (!table_reserve(table, count)) return false;
    for (; count--; entries += 1 + table->words)
        if (*entries) memcpy(table_insert(table, *entries), entries + 1, table->words * sizeof *entries);
    return true;
}
