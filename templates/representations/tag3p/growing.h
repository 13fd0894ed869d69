/* Growing random derivation trees. They are linked while they grow, so that each adjunction takes constant time. */
#pragma once
#include "representations/tag3p/genome.h"

enum { DRAW_TRIES = 4 };

static inline const Choice *draw_choice(const Workspace *w, Rng *rng, const State *state) {
    const Choice *choice = &CHOICES[state->first];
    if (state->choices == 1) return choice;
    uint32_t point = (uint32_t)random_bits(rng);
    uint32_t odds = (uint32_t)w->parameters.equal_odds;
    for (uint32_t span = state->choices; span > 1; span -= span / 2)
        choice += choice[span / 2].odds[odds] <= point ? span / 2 : 0;
    return choice->extra <= w->linked.spare ? choice : &CHOICES[state->first + state->smallest];
}

/* Makes a link the root of a random elementary tree, whose foot is `foot`. The state's least steps must be spare. */
static void draw_tree(Workspace *w, Rng *rng, uint32_t root, uint32_t root_state, Link foot) {
    LinkedTree *linked = &w->linked;
    uint32_t top = 1;
    w->visits[0] = (Visit){root, root_state};
    linked->spare -= STATES[root_state].steps;
    while (top) {
        Visit visit = w->visits[--top];
        Link link = foot;
        if (STATES[visit.label].choices) {
            const Choice *choice = draw_choice(w, rng, &STATES[visit.label]);
            link = (Link){choice->production + random_below(rng, choice->productions), linked->count};
            linked->spare -= choice->extra;
            for (uint32_t child = 0; child < TOKENS[link.word].arity; child++)
                w->visits[top++] = (Visit){linked->count++, STATES_BELOW[choice->below + child]};
        }
        linked->links[visit.node] = link;
        linked->sites[linked->site_count] = visit.node;
        linked->site_count += (TOKENS[link.word].flags & w->site_flags) != 0;
    }
}

/* What stood at the site moves under the new tree's foot. False if no tree of the rule fits the spare steps. */
static bool adjoin_at(Workspace *w, Rng *rng, uint32_t site, uint32_t rule) {
    LinkedTree *linked = &w->linked;
    uint32_t state = (uint32_t)ROOTS[rule].auxiliary;
    uint32_t moved = linked->count;
    uint32_t root = moved + 1;
    if (STATES[state].steps > linked->spare) return false;
    linked->count += 2;
    linked->links[moved] = linked->links[site];
    linked->links[site] = (Link){FIRST_ADJOIN + rule, root};
    draw_tree(w, rng, root, state, (Link){FIRST_FOOT + rule, moved});
    return true;
}

static inline void clear_linked_tree(Workspace *w, uint32_t steps) {
    w->linked.links[0] = (Link){HOLE_WORD, 0};
    w->linked.count = 1;
    w->linked.site_count = 0;
    w->linked.spare = steps;
}

/* Adjoins up to `count` trees at random open sites, and returns how many are missing. */
static uint32_t adjoin_more(Workspace *w, Rng *rng, uint32_t count) {
    LinkedTree *linked = &w->linked;
    while (count && linked->site_count) {
        uint32_t *chosen = &linked->sites[random_below(rng, linked->site_count)];
        uint32_t site = *chosen;
        *chosen = linked->sites[--linked->site_count];
        count -= adjoin_at(w, rng, site, TOKENS[linked->links[site].word].rule);
    }
    return count;
}

/* Writes the grown tree as words, and returns it as a branch. */
static Branch write_linked_tree(Workspace *w, Genome *genome) {
    Word *words = genome->words;
    uint32_t length = 0;
    uint32_t hole = 0;
    uint32_t top = 1;
    w->visits[0].node = 0;
    while (top) {
        Link link = w->linked.links[w->visits[--top].node];
        hole = link.word == HOLE_WORD ? length : hole;
        words[length++] = (Word)link.word;
        for (uint32_t child = TOKENS[link.word].arity; child--;)
            w->visits[top++].node = link.children + child;
    }
    genome->length = length;
    return hole ? (Branch){0, hole, hole + 1, length} : (Branch){0, length, length, length};
}

/* Grows a subtree of the rule's type in `fresh`, with `size` nodes if the limit on steps allows. */
static bool grow_branch(Workspace *w, Rng *rng, uint32_t rule, uint32_t size, Branch *branch) {
    clear_linked_tree(w, w->max_steps);
    if (!adjoin_at(w, rng, 0, rule)) return false;
    adjoin_more(w, rng, size - 1);
    *branch = write_linked_tree(w, &w->fresh);
    return true;
}

/* Grows one tree without a foot in `fresh`: an initial tree or a lexeme. */
static bool grow_alone(Workspace *w, Rng *rng, uint32_t state, Branch *branch) {
    if (STATES[state].steps > w->max_steps) return false;
    clear_linked_tree(w, w->max_steps);
    draw_tree(w, rng, 0, state, (Link){0});
    *branch = write_linked_tree(w, &w->fresh);
    return true;
}

/* An initial tree may have no site. Then another is drawn, a few times. */
static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Workspace *w = workspace;
    uint32_t size = w->min_size + random_below(rng, w->initial_size - w->min_size + 1);
    for (int tries = 0; tries < DRAW_TRIES; tries++) {
        clear_linked_tree(w, w->max_steps);
        draw_tree(w, rng, 0, INITIAL_STATE, (Link){0});
        if (!adjoin_more(w, rng, size - 1) || !HAS_AUXILIARY_TREES) break;
    }
    write_linked_tree(w, genome);
}
