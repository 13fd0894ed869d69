/* CFG-GP. The genome is the leftmost derivation, so a subtree is a stretch of it. */
#pragma once

enum { CROSSOVER_TRIES = 8, POINT_TRIES = 16, ANY_RULE = RULE_COUNT };

static void prepare(Workspace *w, Bounds *bounds) {
    w->max_depth = (uint32_t)w->parameters.max_depth;
    w->initial_depth = (uint32_t)w->parameters.initial_depth;
    w->max_steps = (uint32_t)w->parameters.max_steps;
    *bounds = (Bounds){.words = w->max_steps, .steps = w->max_steps};
    ARENA_ARRAY(&w->arena, w->depths, w->max_steps + WIDE_PUSH);
    surgery_open(&w->surgery, &w->arena, w->max_steps);
}

static inline Derivation tree_of(const Genome *genome) {
    return (Derivation){genome->words, genome->length};
}

static bool within_limits(Workspace *w, const Derivation *tree) {
    if (tree->length > w->max_steps) return false;
    if (tree->length <= w->max_depth) return true;
    uint32_t *top = w->depths, deepest = *top = 1;
    for (const uint32_t *step = tree->steps, *end = step + tree->length; step < end; step++) {
        uint32_t depth = *top, arity = PRODUCTIONS[*step].arity;
        deepest = depth > deepest ? depth : deepest;
        for (uint32_t child = 0; child < WIDE_PUSH; child++)
            top[child] = depth + 1;
        for (uint32_t child = WIDE_PUSH; child < arity; child++)
            top[child] = depth + 1;
        top += (ptrdiff_t)arity - 1;
    }
    return deepest <= w->max_depth;
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    (void)rng;
    if (!within_limits(workspace, derivation)) return false;
    memcpy(genome->words, derivation->steps, derivation->length * sizeof(Word));
    genome->length = derivation->length;
    return true;
}

/* Makes the surgery's result the genome, unless it passes a limit. */
static inline bool adopt(Workspace *w, Genome *genome) {
    return encode(w, NULL, &w->surgery.result, genome);
}

static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    (void)slot;
    Workspace *w = workspace;
    Derivation tree = {genome->words, 0};
    uint32_t height = w->initial_depth;
    bool ramped = w->parameters.ramped, full = ramped && random_below(rng, 2);
    if (ramped) height -= random_below(rng, height - RULES[0].height); /* the lowest is one above the least */
    grow(growth_begin(w->surgery.stack, 0, height, w->max_steps), rng, full, &tree);
    genome->length = tree.length;
}

static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)workspace, (void)rng;
    derivation->length = 0;
    append_steps(derivation, genome->words, genome->length);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    Workspace *w = workspace;
    Derivation tree = tree_of(genome);
    uint32_t *waiting = w->depths, top = 1;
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
    for (int tries = 0; tries < 4; tries++) { /* usually quicker than counting, and as even */
        uint32_t at = random_below(rng, tree->length);
        if (rule_of(tree->steps[at]) == rule) return at;
    }
    return random_node_of(tree, rng, rule);
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Workspace *w = workspace;
    Surgery *surgery = &w->surgery;
    Derivation patient = tree_of(mother), donor = tree_of(father);
    for (int tries = 0; tries < CROSSOVER_TRIES; tries++) {
        uint32_t at = random_point(w, rng, &patient, ANY_RULE),
                 from = random_point(w, rng, &donor, rule_of(patient.steps[at]));
        if (from == donor.length) continue;
        begin_result(surgery, &patient, at);
        append_stretch(surgery, &donor, from, subtree_end(donor.steps, from));
        append_stretch(surgery, &patient, subtree_end(patient.steps, at), patient.length);
        if (adopt(w, child)) return;
    }
    encode(w, rng, &patient, child);
}

/* The new subtree's height is at most one drawn from its rule's least up to the initial depth. */
static bool subtree_mutation(Workspace *w, Rng *rng, Genome *genome) {
    Surgery *surgery = &w->surgery;
    Derivation patient = tree_of(genome);
    uint32_t at = random_point(w, rng, &patient, ANY_RULE), end = subtree_end(patient.steps, at);
    uint32_t rule = rule_of(patient.steps[at]), room = w->max_steps - (patient.length - (end - at)),
             least = RULES[rule].height;
    if (room < RULES[rule].size) return false;
    uint32_t height =
        least + random_below(rng, w->initial_depth > least ? w->initial_depth - least + 1 : SPROUT_HEIGHT + 1);
    begin_result(surgery, &patient, at);
    grow(growth_begin(surgery->stack, rule, height, room), rng, false, &surgery->result);
    append_stretch(surgery, &patient, end, patient.length);
    return adopt(w, genome);
}

typedef bool (*Edit)(Surgery *surgery, Rng *rng, const Derivation *patient, uint32_t at);

static inline bool edit_somewhere(Workspace *w, Rng *rng, Genome *genome, Edit edit) {
    Derivation patient = tree_of(genome);
    return edit(&w->surgery, rng, &patient, random_choice_point(&patient, rng)) && adopt(w, genome);
}

static bool insertion(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, wrap);
}
static bool deletion(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, hoist);
}
static bool node_replacement(Workspace *w, Rng *rng, Genome *genome) {
    return edit_somewhere(w, rng, genome, rechoose);
}
