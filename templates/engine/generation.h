/* One generation, as rounds of breeding, scoring and replacement. */
#pragma once
#include "engine/learning.h"
#include "engine/replacement.h"
#include "engine/scoring.h"

/* A round, and then the moves of local search for each child. False if the search was stopped. */
static bool make_children(Search *search, Round round) {
    if (!breed_and_evaluate(search, round)) return false;
    uint32_t count = round.count - round.elites;
    Round moves = {.make = step_from_children, .children = search->trials, .count = count, .cutoff = INFINITY};
    for (uint32_t step = 0; step < search->config.local_steps; step++) {
        if (!breed_and_evaluate(search, moves)) return false;
        for (uint32_t at = 0; at < count; at++)
            if (search->trials[at].selection_cost < search->children[at].selection_cost)
                swap_individuals(&search->trials[at], &search->children[at]);
    }
    if (search->model) note_best_child(search, count);
    return true;
}

/* A restart creates only as many as a generation breeds, and copies of them fill the other places. */
static void create_population(Search *search) {
    const SearchConfig *config = &search->config;
    uint32_t given = search->child_count, places = config->population;
    if (config->replacement == HILL) places = given ? given : 1;
    uint32_t count = search->tally.generations && !given && config->offspring < places ? config->offspring : places;
    Round round = {create_children, search->children, count, .given = given, .cutoff = INFINITY};
    if (!make_children(search, round)) return;
    for (uint32_t at = count; at < places; at++)
        copy_individual(search, &search->children[at], &search->children[at - count]);
    if (config->replacement == BY_CALLER)
        leave_to_caller(search, places);
    else
        replace_all(search, places);
}

/* Every member of the next population must have been judged on the same cases, so the elites are scored again. */
static void breed_on_sample(Search *search) {
    uint32_t count = search->config.population, elites = count - search->config.offspring;
    list_elites_first(search);
    Round round = {breed_children, search->children, count, .elites = elites, .cutoff = INFINITY};
    if (make_children(search, round)) replace_all(search, count);
}

static void breed_in_rounds(Search *search) {
    const SearchConfig *config = &search->config;
    const ReplacementRules *rules = &REPLACEMENTS[config->replacement];
    bool cuts_off = rules->discards_worse && config->cuts_off && !config->local_steps;
    Round round = {rules->breed, search->children, rules->one_at_a_time ? 1 : config->offspring, .cutoff = INFINITY};
    for (uint32_t bred = 0; bred < config->offspring; bred += round.count) {
        if (bred && search->tally.best <= search->limits.goal) return;
        if (bred && search->tally.evaluations >= search->limits.evaluations) return;
        if (cuts_off) round.cutoff = search->members[0].selection_cost;
        if (pool_stopped(&search->pool->team, 0) || !make_children(search, round)) return;
        rules->admit(search, round.count);
    }
}

enum Stop search_breed(Search *search, enum Stage first) {
    search->first_stage = first;
    if (search->config.sample_size) draw_sample(search);
    if (search->member_count && first == SELECTION) prepare_selection(search);
    if (!search->member_count)
        create_population(search);
    else if (search->config.sample_size)
        breed_on_sample(search);
    else
        breed_in_rounds(search);
    return pool_take_stop(search->pool);
}

static double best_member(const Search *search) {
    double best = INFINITY;
    for (uint32_t at = 0; at < search->member_count; at++)
        best = search->members[at].scores[FITNESS] < best ? search->members[at].scores[FITNESS] : best;
    return best;
}

void search_end_generation(Search *search) {
    Tally *tally = &search->tally;
    double best = best_member(search);
    if (best < tally->population_best) {
        tally->population_best = best;
        tally->last_improved = tally->generations;
    }
    if (search->model) learn_from_generation(search);
    search->child_count = 0;
    tally->generations++;
    tally->generation_incomplete = false;
}

/* The next generation is a new population. The front, and the memory of what has been seen, stay. */
void search_restart(Search *search) {
    search->member_count = 0;
    if (search->model) memset(search->model, 0, search->bounds.model * sizeof *search->model);
    search->tally.population_best = INFINITY;
    search->tally.last_improved = search->tally.last_restart = search->tally.generations;
    forget_cut_scores(search);
}

bool search_seed(Search *search, const uint32_t *steps, uint32_t length) {
    Worker *worker = search->workers;
    Rng rng = stream_for(search, search->child_count, SEEDING);
    Derivation derivation = {(uint32_t *)steps, length};
    begin_genome(search, worker, NULL);
    if (!search->mapper->encode(worker->workspace, &rng, &derivation, &worker->genome)) return false;
    return store_genome(search, &search->children[search->child_count++], worker->genome);
}

/* The false score may have pushed true ones off the front, so the members are offered to it again. */
enum Stop search_correct_best(Search *search, double fitness) {
    Individual *corrected = search->children;
    copy_individual(search, corrected, search->front);
    corrected->scores[FITNESS] = fitness;
    remove_from_front(search, 0);
    search->tally.best = search->front_count ? search->front->scores[FITNESS] : INFINITY;
    offer_to_front(search, corrected);
    forget_cut_scores(search);
    if (search->cache.count < search->config.cache && allocated(search, table_reserve(&search->cache, 1))
        && !search->config.sample_size)
        copy_scores(search, table_insert(&search->cache, corrected->key), corrected->scores);
    for (uint32_t at = 0; at < search->member_count && !search->config.sample_size; at++) {
        Individual *member = &search->members[at];
        if (member->key == corrected->key) {
            member->scores[FITNESS] = fitness;
            set_selection_cost(search, member, fitness);
        }
        if (member->key) offer_to_front(search, member);
    }
    search->tally.population_best = best_member(search);
    arrange_members(search);
    return pool_take_stop(search->pool);
}
