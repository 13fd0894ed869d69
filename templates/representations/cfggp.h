/* CFG-GP. The genome is the leftmost derivation, so a subtree is a stretch of it. */
#pragma once

enum { CROSSOVER_TRIES = 8, POINT_TRIES = 16, ANY_RULE = RULE_COUNT };
enum Initialisation { SENSIBLE, POSITION_INDEPENDENT }; /* the choices of the setting */

static void prepare(Workspace *w, Bounds *bounds) {
    w->max_depth = (uint32_t)w->parameters.max_depth;
    w->initial_depth = (uint32_t)w->parameters.initial_depth;
    w->max_steps = (uint32_t)w->parameters.max_steps;
    *bounds = (Bounds){.words = w->max_steps, .steps = w->max_steps};
    ARENA_ARRAY(&w->arena, w->depths, w->max_steps + WIDE_PUSH);
    editor_open(&w->editor, &w->arena, w->max_steps);
    initialiser_open(&w->initialiser, &w->arena, w->max_steps, (uint32_t)w->parameters.min_initial_depth,
                     w->initial_depth);
    bounds->redraw_repeats = has_least_height(&w->initialiser);
}

static inline Derivation tree_of(const Genome *genome) {
    return (Derivation){genome->words, genome->length};
}

static bool within_limits(Workspace *w, const Derivation *tree) {
    if (tree->length > w->max_steps) return false;
    if (tree->length <= w->max_depth) return true;
    return height_of(tree, w->depths) <= w->max_depth;
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    (void)rng;
    if (!within_limits(workspace, derivation)) return false;
    memcpy(genome->words, derivation->steps, derivation->length * sizeof(Word));
    genome->length = derivation->length;
    return true;
}

/* Makes the editor's result the genome, unless it passes a limit. */
static inline bool accept_edit(Workspace *w, Genome *genome) {
    return encode(w, NULL, &w->editor.result, genome);
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Workspace *w = workspace;
    Derivation tree = {genome->words, 0};
    uint32_t height = w->initial_depth;
    bool ramped = w->parameters.ramped;
    bool full = ramped && random_below(rng, 2);
    if (ramped) height -= random_below(rng, height - RULES[0].height); /* the lowest is one above the least */
    enum Method method = w->parameters.initialisation == POSITION_INDEPENDENT ? PI_GROW : full ? FULL : GROW;
    grow_first_tree(&w->initialiser, rng, method, height, w->max_steps, &tree);
    genome->length = tree.length;
}

static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)workspace;
    (void)rng;
    derivation->length = 0;
    append_steps(derivation, genome->words, genome->length);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    Workspace *w = workspace;
    Derivation tree = tree_of(genome);
    uint32_t *waiting = w->depths;
    uint32_t top = 1;
    waiting[0] = 0;
    for (uint32_t at = 0; at < tree.length; at++) {
        if (!top || tree.steps[at] >= PRODUCTION_COUNT) return false;
        const Production *production = &PRODUCTIONS[tree.steps[at]];
        if (production->rule != waiting[--top] || top + production->arity >= tree.length - at) return false;
        for (uint32_t child = production->arity; child--;)
            waiting[top++] = CHILDREN[production->children + child];
    }
    return !top && within_limits(w, &tree);
}

/* Where to cut: at a node of the given rule, or of any. The tree's length if it has no such node. */
static uint32_t random_point(const Workspace *w, Rng *rng, const Derivation *tree, uint32_t rule) {
    if (w->parameters.inner_points > 0) {
        bool inner = random_chance(rng, w->parameters.inner_points);
        for (int tries = 0; tries < POINT_TRIES; tries++) {
            uint32_t at = random_below(rng, tree->length);
            const Production *production = &PRODUCTIONS[tree->steps[at]];
            if ((rule == ANY_RULE || rule == production->rule) && inner == (production->arity > 0)) return at;
        }
    }
    if (rule == ANY_RULE) return random_choice_point(tree, rng);
    for (int tries = 0; tries < GUESSES; tries++) {
        uint32_t at = random_below(rng, tree->length);
        if (rule_of(tree->steps[at]) == rule) return at;
    }
    return random_node_of(tree, rng, rule);
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Workspace *w = workspace;
    Editor *editor = &w->editor;
    Derivation original = tree_of(mother);
    Derivation donor = tree_of(father);
    for (int tries = 0; tries < CROSSOVER_TRIES; tries++) {
        uint32_t at = random_point(w, rng, &original, ANY_RULE);
        uint32_t from = random_point(w, rng, &donor, rule_of(original.steps[at]));
        if (from == donor.length) continue;
        begin_result(editor, &original, at);
        append_stretch(editor, &donor, from, subtree_end(donor.steps, from));
        append_stretch(editor, &original, subtree_end(original.steps, at), original.length);
        if (accept_edit(w, child)) return;
    }
    encode(w, rng, &original, child);
}

/* The new subtree's height is at most one drawn from its rule's least up to the initial depth. */
static bool subtree_mutation(Workspace *w, Rng *rng, Genome *genome) {
    Editor *editor = &w->editor;
    Derivation original = tree_of(genome);
    uint32_t at = random_point(w, rng, &original, ANY_RULE);
    uint32_t end = subtree_end(original.steps, at);
    uint32_t rule = rule_of(original.steps[at]);
    uint32_t room = w->max_steps - (original.length - (end - at));
    uint32_t least = RULES[rule].height;
    if (room < RULES[rule].size) return false;
    uint32_t height =
        least + random_below(rng, w->initial_depth > least ? w->initial_depth - least + 1 : EXTRA_HEIGHT + 1);
    begin_result(editor, &original, at);
    grow(growth_begin(editor->stack, rule, height, room), rng, false, &editor->result);
    append_stretch(editor, &original, end, original.length);
    return accept_edit(w, genome);
}

typedef bool (*Edit)(Editor *editor, Rng *rng, const Derivation *original, uint32_t at);

static inline bool edit_somewhere(Workspace *w, Rng *rng, Genome *genome, Edit edit) {
    Derivation original = tree_of(genome);
    return edit(&w->editor, rng, &original, random_choice_point(&original, rng)) && accept_edit(w, genome);
}

static bool insertion(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, insert_node);
}
static bool deletion(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, hoist);
}
static bool node_replacement(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, replace_node);
}
