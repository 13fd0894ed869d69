/* The GE family's initialisation, one-point crossover and integer flip, which every variant shares. */
#pragma once
#include "engine/hash.h"
#include "representations/ge/mapping.h"

enum { MOST_REDRAWS = 100, WORDS_PER_FOLD = 4 };

static inline uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}
static inline uint32_t greater(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t words_for(const Workspace *w, uint32_t codons) {
    return header_words(w) + codons * CODON_WORDS;
}

static void prepare(Workspace *w, Bounds *bounds) {
    const Parameters *p = &w->parameters;
    w->variant = variant_of(p);
    w->limits =
        (Limits){(uint32_t)p->max_depth, (uint32_t)p->max_steps, (uint32_t)p->max_codons, (uint32_t)p->codon_size};
    w->mutation = coin_of(p->mutation);
    *bounds = (Bounds){.words = words_for(w, w->limits.codons), .steps = w->limits.steps};
    ARENA_ARRAY(&w->arena, w->stack, w->limits.steps + WIDE_CHILDREN);
    ARENA_ARRAY(&w->arena, w->nodes, w->limits.steps + WIDE_CHILDREN);
    ARENA_ARRAY(&w->arena, w->waiting, w->limits.steps + WIDE_CHILDREN + WIDE_MOVE);
    ARENA_ARRAY(&w->arena, w->tree.steps, w->limits.steps);
    initialiser_open(&w->initialiser, &w->arena, w->limits.steps, (uint32_t)p->min_initial_depth,
                     (uint32_t)p->initial_depth);
    bounds->redraw_repeats = has_least_height(&w->initialiser);
    tabulate_moves(w);
}

/* A hash, never 0. Its products do not wait for each other, so it costs far less than a mapping. */
static inline uint64_t key_of(const Genome *genome) {
    const Word *word = genome->words;
    uint64_t sum = genome->length;
    uint64_t salt = 0xe7037ed1a0b428dbu;
    uint64_t stride = 0x9e3779b97f4a7c15u;
    uint32_t left = genome->length;
    for (; left >= WORDS_PER_FOLD; left -= WORDS_PER_FOLD) {
        sum += fold(load64(word) ^ salt, load64(word + WORDS_PER_FOLD / 2) ^ (salt + stride));
        word += WORDS_PER_FOLD;
        salt += 2 * stride;
    }
    for (; left; left--)
        sum = scramble(sum) + *word++;
    return scramble(sum) | (uint64_t)1 << 63;
}

/* Operators ask how a genome maps, and so does the engine after them. The workspace remembers how recent genomes
 * ended, and the last one's tree, so that each is mapped once. */
static Reading recall(Workspace *w, const Genome *genome, bool with_tree) {
    uint64_t key = key_of(genome);
    Memo *memo = &w->memo[key % MEMO_SLOTS];
    if (memo->key != key || (with_tree && memo->reading.ending == COMPLETE && w->tree_key != key)) {
        w->tree_key = key;
        *memo = (Memo){key, read_genome(w, genome, &w->tree)};
    }
    return memo->reading;
}

static bool map(void *workspace, Rng *rng, Genome *genome, Derivation *derivation) {
    (void)rng;
    Workspace *w = workspace;
    if (recall(w, genome, true).ending != COMPLETE) return false;
    derivation->length = 0;
    append_steps(derivation, w->tree.steps, w->tree.length);
    return true;
}

static bool check(void *workspace, const Genome *genome) {
    (void)workspace;
    (void)genome;
    return true; /* any integers can be read */
}

/* Fills the genome with random codons: up to the set length, or else with a tail. */
static void pad(Workspace *w, Rng *rng, Genome *genome) {
    double used = codon_count(w, genome);
    double tail = floor(used * w->parameters.tail);
    double wanted = w->parameters.codons ? w->parameters.codons : used + (tail > 1 ? tail : 1);
    uint32_t length = words_for(w, wanted < w->limits.codons ? (uint32_t)wanted : w->limits.codons);
    for (Word *words = genome->words; genome->length < length;)
        words[genome->length++] = random_codon(w, rng);
}

static bool encode(void *workspace, Rng *rng, const Derivation *derivation, Genome *genome) {
    if (!write_genome(workspace, rng, derivation, genome)) return false;
    pad(workspace, rng, genome);
    return true;
}

/* Sensible initialisation: the slots take turns at grow and full, and at each limit on height. */
static void create(void *workspace, Rng *rng, uint32_t slot, Genome *genome) {
    Workspace *w = workspace;
    const Parameters *p = &w->parameters;
    genome->length = 0;
    if (p->initialisation == RANDOM_CODONS) {
        pad(w, rng, genome);
        return;
    }
    uint32_t lowest = greater((uint32_t)fmax(p->min_ramp_depth, p->min_initial_depth), RULES[0].height);
    uint32_t highest = (uint32_t)p->initial_depth;
    enum Method method = p->initialisation == POSITION_INDEPENDENT ? PI_GROW : slot % 2 ? FULL : GROW;
    uint32_t height = ramped_height(method == PI_GROW ? slot : slot / 2, lowest, highest);
    if (method == FULL && p->initialisation == DEEP) height = highest;
    uint32_t steps = lesser(w->limits.steps, p->codons ? (uint32_t)p->codons : w->limits.codons);
    w->tree_key = 0;
    grow_first_tree(&w->initialiser, rng, method, height, greater(steps, RULES[0].size), &w->tree);
    encode(w, rng, &w->tree, genome);
}

/* The number of codons, from the first, that operators work on. */
static inline uint32_t codons_to_vary(Workspace *w, const Genome *genome) {
    return w->parameters.within == USED_CODONS ? recall(w, genome, false).used : codon_count(w, genome);
}

static inline bool must_redraw(Workspace *w, const Genome *genome) {
    return w->parameters.too_deep == REDRAW && recall(w, genome, false).ending == TOO_DEEP;
}

/* The child is the `front` up to one point, and the `back` from another. Points count codons. */
static void splice(const Workspace *w, const Genome *front, uint32_t until, const Genome *back, uint32_t from,
                   Genome *child) {
    uint32_t kept = lesser(words_for(w, until), front->length);
    uint32_t rest = lesser(codon_count(w, back) - from, w->limits.codons - until);
    memcpy(child->words, front->words, kept * sizeof(Word));
    if (rest) {
        memcpy((Word *)child->words + kept, (const Word *)back->words + words_for(w, from),
               rest * CODON_WORDS * sizeof(Word));
    }
    child->length = kept + rest * CODON_WORDS;
}

static inline uint32_t random_point(Rng *rng, uint32_t codons) {
    return codons ? 1 + random_below(rng, codons) : 0;
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Workspace *w = workspace;
    uint32_t mother_codons = codons_to_vary(w, mother);
    uint32_t father_codons = codons_to_vary(w, father);
    bool same = w->parameters.cut == SAME_POINT;
    for (int draws = 0; draws < MOST_REDRAWS; draws++) {
        uint32_t until = random_point(rng, same ? lesser(mother_codons, father_codons) : mother_codons);
        uint32_t from = same ? until : random_point(rng, father_codons);
        if (w->parameters.too_deep == REDRAW) { /* the points must suit the child's sibling too */
            splice(w, father, from, mother, until, child);
            if (must_redraw(w, child)) continue;
        }
        splice(w, mother, until, father, from, child);
        if (!must_redraw(w, child)) return;
    }
    splice(w, mother, codon_count(w, mother), mother, codon_count(w, mother), child);
}

static void mutate(void *workspace, Rng *rng, Genome *genome, enum Mutation how) {
    Workspace *w = workspace;
    if (how == MUTATE_AT_RATE && w->parameters.mutation == 0 && w->parameters.flips == 0) return;
    Word *words = (Word *)genome->words + header_words(w);
    uint32_t count = CODON_WORDS * (how == MUTATE_SURELY ? recall(w, genome, false).used : codons_to_vary(w, genome));
    Coin coin = w->parameters.flips && count ? coin_of(fmin(1, w->parameters.flips / count)) : w->mutation;
    for (int draws = 0; count && draws < MOST_REDRAWS; draws++) {
        if (how == MUTATE_AT_RATE) {
            for (uint32_t at = random_skip(rng, coin); at < count; at += 1 + random_skip(rng, coin))
                words[at] = random_codon(w, rng);
        } else {
            Word *word = &words[random_below(rng, count)];
            *word = random_other(rng, w->limits.codon_size, *word);
        }
        if (!must_redraw(w, genome)) return;
    }
}
