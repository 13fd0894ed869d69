/* One generation, as rounds of breeding, scoring and replacement. */
#pragma once
#include "engine/replacement.h"
#include "engine/scoring.h"

static bool improve_children(Run *run, uint32_t count) {
    for (uint32_t step = 0; step < run->plan.local_steps; step++) {
        if (!raise_brood(run, try_neighbours, run->trials, count, INFINITY)) return false;
        for (uint32_t at = 0; at < count; at++)
            if (run->trials[at].merit < run->children[at].merit) swap_individuals(&run->trials[at], &run->children[at]);
    }
    return true;
}

/* A restart creates only as many as a generation breeds, and copies of them fill the other places. */
static void found_population(Run *run) {
    uint32_t places = run->plan.search != HILL ? run->plan.population : run->seeded ? run->seeded : 1;
    uint32_t count = run->tally.generations && run->plan.offspring < places ? run->plan.offspring : places;
    if (!raise_brood(run, create_children, run->children, count, INFINITY) || !improve_children(run, count)) return;
    for (uint32_t at = count; at < places; at++)
        copy_individual(run, &run->children[at], &run->children[at - count]);
    admit_founders(run, places);
}

static void breed_generation(Run *run) {
    const Plan *plan = &run->plan;
    uint32_t count = plan->search == STEADY || plan->search == HILL ? 1 : plan->offspring;
    /* In these searches a child that is worse than the first member is thrown away, whatever its scores. */
    bool discards = plan->search == PLUS || plan->search == STEADY || plan->search == HILL;
    if (run->epsilons && sort_into_kinds(run))
        crew_share(&run->crew.team, run->width - EXTRAS, CASES_TOGETHER, survey_cases, run);
    if (plan->selection == PROPORTIONATE) prepare_wheel(run);
    for (uint32_t bred = 0; bred < plan->offspring; bred += count) {
        if (bred && (run->tally.best <= plan->goal || run->tally.evaluations >= run->most_evaluations)) return;
        if (crew_stopped(&run->crew.team, 0)) return;
        double cutoff = discards && plan->cuts_off && !plan->local_steps ? run->members[0].merit : INFINITY;
        if (!raise_brood(run, breed_children, run->children, count, cutoff) || !improve_children(run, count)) return;
        admit_children(run, count);
    }
}

static inline bool goes_on(Run *run) {
    return running(run) && !(run->tally.best <= run->plan.goal);
}

static double best_member(const Run *run) {
    double best = INFINITY;
    for (uint32_t at = 0; at < run->member_count; at++)
        best = run->members[at].scores[FITNESS] < best ? run->members[at].scores[FITNESS] : best;
    return best;
}

/* The cache may hold scores that another population's cutoff cut short. */
static void forget_cut_scores(Run *run) {
    if (run->plan.cuts_off) table_clear(&run->cache);
}

static void swap_parked(Run *run) {
    for (uint32_t at = 0; at < run->plan.population; at++)
        swap_individuals(&run->members[at], &run->parked[at]);
    run->on_detour = !run->on_detour;
    forget_cut_scores(run);
}

/* A new population searches the start rule's last choice for as long as it gains fast. Only the front keeps what it
 * finds. */
static void take_detour(Run *run) {
    enum { PATIENCE = 8, MOST_GENERATIONS = 100 };
    const double least_gain = 0.05;
    uint32_t member_count = run->member_count;
    swap_parked(run);
    found_population(run);
    double mark = best_member(run);
    for (uint32_t done = 0, marked = 0; done < MOST_GENERATIONS && done - marked < PATIENCE && goes_on(run);) {
        breed_generation(run), done++;
        double best = best_member(run);
        if (best + least_gain * fabs(best) < mark) mark = best, marked = done;
    }
    swap_parked(run);
    run->member_count = member_count;
}

static void record_generation(Run *run) {
    Tally *tally = &run->tally;
    double fitness = 0, size = 0, finite = 0, best = best_member(run);
    for (uint32_t at = 0; at < run->member_count; at++) {
        const double *scores = run->members[at].scores;
        if (isfinite(scores[FITNESS])) fitness += scores[FITNESS], size += scores[SIZE], finite++;
    }
    if (best < tally->population_best) tally->population_best = best, tally->last_improved = tally->generations;
    if (!allocated(run, buffer_reserve(&run->history, (tally->generations + 1) * sizeof(Record)))) return;
    ((Record *)run->history.bytes)[tally->generations++] = (Record){(double)tally->individuals,
                                                                    (double)tally->evaluations,
                                                                    tally->best,
                                                                    fitness / finite,
                                                                    size / finite,
                                                                    tally->seconds};
    run->tally.torn = false;
}

enum Stop run_generation(Run *run) {
    if (run->member_count)
        breed_generation(run);
    else
        found_population(run);
    bool due = run->plan.detour && run->tally.generations && run->tally.generations % run->plan.detour == 0;
    if (due && goes_on(run)) take_detour(run);
    run->tally.seconds = now() - run->started;
    if (running(run)) record_generation(run);
    return crew_state(&run->crew);
}

/* The next generation is a new random population. The front, and the memory of what has been seen, stay. */
void run_restart(Run *run) {
    run->member_count = 0;
    run->tally.population_best = INFINITY;
    run->tally.last_improved = run->tally.last_restart = run->tally.generations;
    forget_cut_scores(run);
}

void run_limit(Run *run, double seconds, uint64_t evaluations) {
    run->started = now() - run->tally.seconds;
    run->crew.deadline = run->started + seconds;
    run->most_evaluations = evaluations;
}

bool run_seed(Run *run, const uint32_t *steps, uint32_t length) {
    Worker *worker = run->workers;
    Rng rng = stream_for(run, run->seeded, SEEDING);
    begin_genome(run, worker, NULL);
    if (!run->mapper->encode(worker->workspace, &rng, &(Derivation){(uint32_t *)steps, length}, &worker->genome))
        return false;
    return store_genome(run, &run->children[run->seeded++], worker->genome);
}
