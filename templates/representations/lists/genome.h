/* The genome of dynamic SGE and its variants:
 *
 *     the length of each rule's list | the lists | PROBABILITY_COUNT probabilities | a mutation rate for each rule
 *
 * The last two parts are the trailer. The rates are there only under adaptive mutation. */
#pragma once

enum { ONE = 1 << 23 };                              /* a real number from 0 to 1 is stored as a share of this */
enum Initialisation { GROWN, POSITION_INDEPENDENT }; /* the choices of the setting */

/* Each variant says what its lists hold. */
static inline Word word_for_step(const Workspace *w, const Derivation *derivation, uint32_t at);
static inline Word mutated_word(const Workspace *w, Rng *rng, uint32_t rule, Word word);
static inline uint32_t word_limit(uint32_t rule);

static void prepare_lists(Workspace *w, Bounds *bounds) {
    const Parameters *p = &w->parameters;
    w->max_depth = (uint32_t)p->max_depth;
    w->max_steps = (uint32_t)p->max_steps;
    w->room = RULE_COUNT + 2 * w->max_steps;
    w->mutation = coin_of(p->mutation);
    *bounds = (Bounds){
        .words = w->room + PROBABILITY_COUNT + RULE_COUNT, .steps = w->max_steps, .fitter_first = p->adaptive_mutation};
    ARENA_ARRAY(&w->arena, w->spare, bounds->words);
    editor_open(&w->editor, &w->arena, w->max_steps);
    initialiser_open(&w->initialiser, &w->arena, w->max_steps, (uint32_t)p->min_initial_depth,
                     (uint32_t)p->initial_depth);
    bounds->redraw_repeats = has_least_height(&w->initialiser);
}

/* Notes where each list starts, and returns the trailer. */
static inline Word *find_lists(Workspace *w, const Genome *genome) {
    Word *words = genome->words;
    uint32_t start = RULE_COUNT;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        w->starts[rule] = start;
        start += words[rule];
    }
    return words + start;
}

static inline uint64_t key_of(const Genome *genome) {
    return hash_bytes(genome->words, genome->length * sizeof(Word));
}

static void count_used(Workspace *w, const Derivation *derivation) {
    memset(w->used, 0, sizeof w->used);
    for (uint32_t at = 0; at < derivation->length; at++)
        w->used[rule_of(derivation->steps[at])]++;
}

/* Copies the words from `start` on to the end of another genome. */
static inline void append_rest(Genome *to, const Genome *from, uint32_t start) {
    if (start == from->length) return;
    memcpy((Word *)to->words + to->length, (const Word *)from->words + start, (from->length - start) * sizeof(Word));
    to->length += from->length - start;
}

/* Makes the lists start with the derivation's words. With `keep`, unused words stay while there is room. */
static void write_lists(Workspace *w, const Derivation *derivation, Genome *genome, bool keep) {
    Word *old = genome->words;
    Word *new = w->spare;
    uint32_t room = w->room - RULE_COUNT - derivation->length;
    uint32_t end = RULE_COUNT;
    uint32_t old_start = RULE_COUNT;
    count_used(w, derivation);
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        uint32_t used = w->used[rule];
        uint32_t unused = keep && old[rule] > used ? old[rule] - used : 0;
        unused = unused < room ? unused : room;
        if (unused) memcpy(new + end + used, old + old_start + used, unused * sizeof(Word));
        new[rule] = used + unused;
        w->starts[rule] = end;
        room -= unused;
        old_start += old[rule];
        end += used + unused;
    }
    for (uint32_t at = 0; at < derivation->length; at++)
        new[w->starts[rule_of(derivation->steps[at])]++] = word_for_step(w, derivation, at);
    Genome written = {new, end};
    append_rest(&written, genome, old_start);
    memcpy(old, new, written.length * sizeof(Word));
    genome->length = written.length;
    memo_keep(&w->memo, key_of(genome), derivation);
}

/* Whether the parts have the right lengths, and every word is in its range. */
static bool check_lists(const Workspace *w, const Genome *genome) {
    const Word *words = genome->words;
    uint32_t at = RULE_COUNT;
    if (genome->length < RULE_COUNT) return false;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        if (words[rule] > genome->length - at) return false;
        for (uint32_t end = at + words[rule]; at < end; at++)
            if (words[at] >= word_limit(rule)) return false;
    }
    uint32_t trailer = genome->length - at;
    if (at > w->room || (trailer != PROBABILITY_COUNT && trailer != PROBABILITY_COUNT + RULE_COUNT)) return false;
    for (; at < genome->length; at++)
        if (words[at] > ONE) return false;
    return true;
}

/* Each list comes whole from either parent, and the trailer from the mother. */
static void cross_by_lists(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    const Word *parents[2] = {mother->words, father->words};
    Word *words = child->words;
    uint32_t starts[2] = {RULE_COUNT, RULE_COUNT};
    uint32_t end = RULE_COUNT;
    uint64_t mask = 0;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++) {
        mask = rule % 64 == 0 ? random_bits(rng) : mask >> 1;
        uint32_t length = parents[mask & 1][rule];
        if (length > w->room - end) length = w->room - end;
        words[rule] = length;
        memcpy(words + end, parents[mask & 1] + starts[mask & 1], length * sizeof(Word));
        end += length;
        starts[0] += parents[0][rule];
        starts[1] += parents[1][rule];
    }
    child->length = end;
    append_rest(child, mother, starts[0]);
}

/* Grows a tree for the first population, in the editor's original. */
static const Derivation *first_tree(Workspace *w, Rng *rng, uint32_t slot) {
    uint32_t height = (uint32_t)w->parameters.initial_depth;
    enum Method method = w->parameters.initialisation == POSITION_INDEPENDENT ? PI_GROW : GROW;
    if (method == PI_GROW) height = ramped_height(slot, RULES[0].height + 1, height);
    grow_first_tree(&w->initialiser, rng, method, height, w->max_steps, &w->editor.original);
    return &w->editor.original;
}
