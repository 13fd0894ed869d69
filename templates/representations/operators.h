/* Mutation by one of several weighted operators. Needs the tables of operators.c.j2. */
#pragma once

/* An operator that cannot apply, or would pass a limit, is tried again; then another is drawn. In the end the
 * genome stays as it was. */
enum { OPERATOR_DRAWS = 8, OPERATOR_TRIES = 4 };

static Operator draw_operator(Rng *rng, const double *weights) {
    double total = 0;
    double sum = 0;
    uint32_t chosen = 0;
    for (uint32_t at = 0; at < OPERATOR_COUNT; at++)
        total += weights[at];
    double point = random_unit(rng) * total;
    for (uint32_t at = 0; at + 1 < OPERATOR_COUNT; at++) {
        sum += weights[at];
        chosen += sum <= point;
    }
    return OPERATORS[chosen];
}

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    if (how == MUTATE_AT_RATE && !random_chance(rng, w->parameters.mutation)) return;
    double weights[OPERATOR_COUNT];
    uint32_t move = how == MUTATE_STEP ? (uint32_t)w->parameters.local_operator : 0;
    read_weights(&w->parameters, weights);
    for (int draws = 0; draws < OPERATOR_DRAWS; draws++) {
        Operator apply = draw_operator(rng, move ? MOVES[move - 1] : weights);
        for (int tries = 0; tries < OPERATOR_TRIES; tries++)
            if (apply(w, rng, genome)) return;
    }
}
