/* Growing random derivation trees. They are linked while they grow, so that each adjunction takes constant time. */
#pragma once
#include "representations/tag3p/genome.h"

static inline const Choice *draw_choice(const Workspace *w, Rng *rng, const State *state) {
    const Choice *choice = &CHOICES[state->first];
    if (state->choices == 1) return choice;
    uint32_t point = (uint32_t)random_bits(rng), odds = (uint32_t)w->parameters.equal_odds;
    for (uint32_t span = state->choices; span > 1; span -= span / 2)
        choice += choice[span / 2].odds[odds] <= point ? span / 2 : 0;
    return choice->extra <= w->nursery.spare ? choice : &CHOICES[state->first + state->smallest];
}

/* Makes a bud the root of a random elementary tree, whose foot is `foot`. The state's least steps must be spare. */
static void draw_tree(Workspace *w, Rng *rng, uint32_t root, uint32_t root_state, Bud foot) {
    Nursery *nursery = &w->nursery;
    uint32_t top = 1;
    w->visits[0] = (Visit){root, root_state};
    nursery->spare -= STATES[root_state].steps;
    while (top) {
        Visit visit = w->visits[--top];
        Bud bud = foot;
        if (STATES[visit.label].choices) {
            const Choice *choice = draw_choice(w, rng, &STATES[visit.label]);
            bud = (Bud){choice->production + random_below(rng, choice->productions), nursery->count};
            nursery->spare -= choice->extra;
            for (uint32_t child = 0; child < TOKENS[bud.word].arity; child++)
                w->visits[top++] = (Visit){nursery->count++, STATES_BELOW[choice->below + child]};
        }
        nursery->buds[visit.node] = bud;
        nursery->sites[nursery->site_count] = visit.node;
        nursery->site_count += (TOKENS[bud.word].flags & w->site_flags) != 0;
    }
}

/* What stood at the site moves under the new tree's foot. False if no tree of the rule fits the spare steps. */
static bool adjoin_at(Workspace *w, Rng *rng, uint32_t site, uint32_t rule) {
    Nursery *nursery = &w->nursery;
    uint32_t state = (uint32_t)ROOTS[rule].auxiliary, moved = nursery->count, root = moved + 1;
    if (STATES[state].steps > nursery->spare) return false;
    nursery->count += 2;
    nursery->buds[moved] = nursery->buds[site];
    nursery->buds[site] = (Bud){FIRST_ADJOIN + rule, root};
    draw_tree(w, rng, root, state, (Bud){FIRST_FOOT + rule, moved});
    return true;
}

static inline void clear_nursery(Workspace *w, uint32_t steps) {
    w->nursery.buds[0] = (Bud){HOLE_WORD, 0};
    w->nursery.count = 1, w->nursery.site_count = 0, w->nursery.spare = steps;
}

/* Adjoins up to `count` trees at random open sites, and returns how many are missing. */
static uint32_t adjoin_more(Workspace *w, Rng *rng, uint32_t count) {
    Nursery *nursery = &w->nursery;
    while (count && nursery->site_count) {
        uint32_t *chosen = &nursery->sites[random_below(rng, nursery->site_count)], site = *chosen;
        *chosen = nursery->sites[--nursery->site_count];
        count -= adjoin_at(w, rng, site, TOKENS[nursery->buds[site].word].rule);
    }
    return count;
}

/* Writes the grown tree as words, and returns it as a branch. */
static Branch harvest(Workspace *w, Genome *genome) {
    Word *words = genome->words;
    uint32_t length = 0, hole = 0, top = 1;
    w->visits[0].node = 0;
    while (top) {
        Bud bud = w->nursery.buds[w->visits[--top].node];
        hole = bud.word == HOLE_WORD ? length : hole;
        words[length++] = (Word)bud.word;
        for (uint32_t child = TOKENS[bud.word].arity; child--;)
            w->visits[top++].node = bud.children + child;
    }
    genome->length = length;
    return hole ? (Branch){0, hole, hole + 1, length} : (Branch){0, length, length, length};
}

/* Grows a subtree of the rule's type in `fresh`, with `size` nodes if the limit on steps allows. */
static bool grow_branch(Workspace *w, Rng *rng, uint32_t rule, uint32_t size, Branch *branch) {
    clear_nursery(w, w->max_steps);
    if (!adjoin_at(w, rng, 0, rule)) return false;
    adjoin_more(w, rng, size - 1);
    *branch = harvest(w, &w->fresh);
    return true;
}

/* Grows one tree without a foot in `fresh`: an initial tree or a lexeme. */
static bool grow_alone(Workspace *w, Rng *rng, uint32_t state, Branch *branch) {
    if (STATES[state].steps > w->max_steps) return false;
    clear_nursery(w, w->max_steps);
    draw_tree(w, rng, 0, state, (Bud){0});
    *branch = harvest(w, &w->fresh);
    return true;
}

/* An initial tree may have no site. Then another is drawn, a few times. */
static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Workspace *w = workspace;
    uint32_t size = w->min_size + random_below(rng, w->initial_size - w->min_size + 1);
    for (int tries = 0; tries < 4; tries++) {
        clear_nursery(w, w->max_steps);
        draw_tree(w, rng, 0, INITIAL_STATE, (Bud){0});
        if (!adjoin_more(w, rng, size - 1) || !HAS_AUXILIARY_TREES) break;
    }
    harvest(w, genome);
}
