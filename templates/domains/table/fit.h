/* The stages of a fit: in the search, and to convergence. */
#pragma once
#include "domains/table/polish.h"
#include "domains/table/starts.h"

/* From a guess. */
static const Descent EXPLORING = {MEDIUM_SAMPLE, .trials = 8, .least_gain = 0.01, .least_eased = 5e-4};
/* In the search, from starts that the grammar gave: the search itself tries others. */
static const Descent ADJUSTING = {SMALL_SAMPLE, .trials = 4, .least_gain = 0.01, .least_eased = 5e-4};
static const Descent CONVERGING = {LARGE_SAMPLE, .trials = 100, .least_gain = BY_TYPE(1e-4, 1e-8),
                                   .least_eased = 1e-12};

enum { GLOBAL_PATIENCE = 10 }; /* times as many trials, for a start far along a curved valley */

static const uint32_t RESTARTS[] = {
    [EFFORT_SEARCH] = 1,
    [EFFORT_CONVERGE] = 1,
    [EFFORT_RESTART] = 30,
    [EFFORT_GLOBAL] = 750,
};

/* Steps cost more with more constants, and a guess is then less likely to help. */
static uint32_t restarts_for(enum Effort effort, uint32_t guessed) {
    enum { FEW = 6 };
    if (guessed <= FEW) return RESTARTS[effort];
    return 1 + FEW * FEW * (RESTARTS[effort] - 1) / (guessed * guessed);
}

static void fit_unsolved(Fitter fitter, enum Effort effort) {
    if (!fitter.model->unsolved) return;
    uint32_t guessed = count_guessed(fitter.model);
    if (guessed) try_starts(fitter, EXPLORING, restarts_for(effort, guessed));
    if (effort == EFFORT_SEARCH) {
        if (!guessed) descend(fitter, ADJUSTING);
        return;
    }
    Descent descent = CONVERGING;
    if (effort == EFFORT_GLOBAL) descent.trials *= GLOBAL_PATIENCE;
    descend(fitter, descent);
}

/* Sets the solved constants from all the rows. False if there is no finite fit. */
static bool solve_on_all_rows(Fitter fitter, Solved *solved) {
    LinearProblem problem;
    fitter.sample = ALL_ROWS;
    return fit_linear(&fitter, &problem, solved) < INFINITY;
}

/* Whether the closed form explains the target, and yet leaves the domain of an outer function, as sqrt(c*x + c) may by
 * a little on one row. */
static bool closed_form_overshoots(Fitter fitter, const Solved *solved) {
    const double good_fit = 0.1; /* the share of the target that is left */
    fitter.sample = ALL_ROWS;
    return solved->squares < good_fit * solved->total_squares && text_loss(&fitter) == INFINITY;
}

static void reset_to_defaults(Model *model) {
    for (uint32_t k = 0; k < model->count; k++)
        if (!model->unknowns[k].has_start) model->unknowns[k].value = default_start(k);
}

/* Whether the search can go straight to one linear system, which needs no tape of its own. */
static inline bool is_closed_form(const Model *model) {
    bool product = model->link.kind == LINK_PRODUCT && model->link.root == root_of(model);
    return !model->unsolved && !model->link.only_a_start && (model->link.kind == LINK_NONE || product);
}

static void keep_as_starts(Model *model) {
    for (uint32_t k = 0; k < model->count; k++)
        model->unknowns[k].has_start = true;
}

/* Drops the link, keeping its closed form as the start if that fits better than the usual one. */
static void start_from_link(Fitter fitter) {
    Model *model = fitter.model;
    bool needs_guesses = model->link.saves_little || count_guessed(model);
    LinearProblem problem;
    Solved solved;
    double closed_form[MOST_UNKNOWNS];
    fitter = on_sample(fitter, EXPLORING.sample);
    fit_linear(&fitter, &problem, &solved);
    save_values(model, closed_form);
    find_linear(model, fitter.sweep->setup, SOLVE_FITTED);
    double squares = fit_linear(&fitter, &problem, &solved);
    reset_to_defaults(model);
    if (squares < fit_linear(&fitter, &problem, &solved)) restore_values(model, closed_form);
    if (!needs_guesses) keep_as_starts(model);
}

/* Does all that the search does before it solves the model's linear problem on all the rows. */
static void fit_in_search(Fitter fitter) {
    Model *model = fitter.model;
    Solved solved;
    if (model->link.only_a_start) start_from_link(fitter);
    fit_unsolved(fitter, EFFORT_SEARCH);
    Link link = model->link;
    bool guessed = count_guessed(model) > 0; /* which took so long that steps on the real errors add little */
    if (link.kind == LINK_NONE || link.is_exact || (link.root == root_of(model) && !guessed)) return;
    bool is_finite = solve_on_all_rows(fitter, &solved);
    if (is_finite && closed_form_overshoots(fitter, &solved))
        reset_to_defaults(model);
    else if (is_finite && guessed)
        keep_as_starts(model);
    else
        return;
    find_linear(model, fitter.sweep->setup, SOLVE_FITTED);
    fit_unsolved(fitter, EFFORT_SEARCH);
}

/* A quotient's linear problem is solved by any numerator of 0, so guesses for its other constants are judged by the
 * text. */
static void guess_for_quotient(Fitter fitter, enum Effort effort) {
    Model *model = fitter.model;
    Rng rng = random_stream(0, 0, 0, 0);
    LinearProblem problem;
    Solved solved;
    double best[MOST_UNKNOWNS];
    double least = INFINITY;
    fitter = on_sample(fitter, EXPLORING.sample);
    find_surroundings(model);
    save_values(model, best);
    for (uint32_t i = 0; i <= RESTARTS[effort]; i++) {
        if (i) guess_again(model, fitter.sweep->setup, &rng);
        double loss = fit_linear(&fitter, &problem, &solved) < INFINITY ? text_loss(&fitter) : INFINITY;
        if (loss < least) {
            least = loss;
            save_values(model, best);
        }
        restore_values(model, best);
    }
}

/* Fits through the link, if there is one, and then as the program stands. The better of the two is polished. */
static void fit_to_convergence(Fitter fitter, enum Effort effort) {
    Model *model = fitter.model;
    Solved solved;
    double linked[MOST_UNKNOWNS];
    double linked_loss = INFINITY;
    fitter.sample = ALL_ROWS;
    if (model->link.kind != LINK_NONE) {
        if (model->link.kind != LINK_QUOTIENT)
            fit_unsolved(fitter, effort);
        else if (count_guessed(model))
            guess_for_quotient(fitter, effort);
        if (solve_on_all_rows(fitter, &solved)) linked_loss = text_loss(&fitter);
        if (linked_loss == INFINITY) reset_to_defaults(model);
    } else if (!CLASSES && fitter.sweep->setup->metric >= METRIC_LOG) {
        linked_loss = text_loss(&fitter); /* least squares may lead away from starts that suit this metric */
    }
    save_values(model, linked);
    find_linear(model, fitter.sweep->setup, SOLVE_TUNED);
    fit_unsolved(fitter, effort);
    solve_on_all_rows(fitter, &solved);
    if (CLASSES) return;
    if (linked_loss < INFINITY && !(text_loss(&fitter) <= linked_loss)) restore_values(model, linked);
    polish(fitter);
}
