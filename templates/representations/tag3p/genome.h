/* TAG3P's genome: the derived tree in preorder, with two marks for each auxiliary tree. ADJOIN comes before its root,
 * and FOOT before the subtree that hangs from its foot. With b adjoined at the node s:
 *
 *     ... ADJOIN [b, left of its foot] FOOT [the subtree s] [b, right of its foot] ...
 *
 * Each mark has one child, and the marks nest like brackets. So a subtree of the derivation tree is two stretches of
 * words, a site is open unless a FOOT comes just before it, and to map is to drop the marks. */
#pragma once

enum { ANY_RULE = RULE_COUNT, POSITION_TRIES = 12 };

static inline Word word_at(const Genome *genome, uint32_t at) {
    return ((const Word *)genome->words)[at];
}

static inline const Token *token_at(const Genome *genome, uint32_t at) {
    return &TOKENS[word_at(genome, at)];
}

static inline bool is_adjoin(Word word) {
    return (Word)(word - FIRST_ADJOIN) < RULE_COUNT;
}

static inline uint32_t count_adjoins(const Genome *genome, uint32_t at, uint32_t end) {
    enum { BLOCK = 16 }; /* a loop of fixed length becomes vector instructions */
    const Word *words = genome->words;
    uint32_t total = 0;
    for (; at + BLOCK <= end; at += BLOCK) {
        Word count = 0;
        for (size_t lane = 0; lane < BLOCK; lane++)
            count += is_adjoin(words[at + lane]);
        total += count;
    }
    for (; at < end; at++)
        total += is_adjoin(words[at]);
    return total;
}

/* The number of nodes in the derivation tree. */
static inline uint32_t size_of(const Genome *genome) {
    return 1 + count_adjoins(genome, 0, genome->length);
}

static inline uint32_t nodes_in(const Genome *genome, Branch branch) {
    return count_adjoins(genome, branch.begin, branch.hole) + count_adjoins(genome, branch.hole_end, branch.end);
}

/* The position after the part of the derived tree that starts at `at`. */
static inline uint32_t end_of(const Genome *genome, uint32_t at) {
    for (uint32_t open = 1; open; at++)
        open += token_at(genome, at)->arity - 1;
    return at;
}

/* The subtree whose ADJOIN is at `begin`. */
static inline Branch branch_at(const Genome *genome, uint32_t begin) {
    uint32_t at = begin + 1;
    uint32_t open = 1;
    for (uint32_t marks = 1; marks; at++) {
        const Token *token = token_at(genome, at);
        marks += (uint32_t)(token->flags == ADJOIN) - (uint32_t)(token->flags == FOOT);
        open += token->arity - 1;
    }
    uint32_t hole = at;
    uint32_t hole_end = end_of(genome, hole);
    open--;
    for (at = hole_end; open; at++)
        open += token_at(genome, at)->arity - 1;
    return (Branch){begin, hole, hole_end, at};
}

/* An open site, as a subtree without words. */
static inline Branch site_at(const Genome *genome, uint32_t at) {
    uint32_t end = end_of(genome, at);
    return (Branch){at, at, end, end};
}

/* A lexeme, as a subtree with nothing in its hole. */
static inline Branch lexeme_at(const Genome *genome, uint32_t at) {
    uint32_t end = end_of(genome, at);
    return (Branch){at, end, end, end};
}

static inline bool qualifies(const Genome *genome, uint32_t at, uint32_t flags, uint32_t rule) {
    const Token *token = token_at(genome, at);
    bool taken = (flags & SITE) && at && token_at(genome, at - 1)->flags == FOOT;
    return ((token->flags & flags) != 0) & ((rule == ANY_RULE) | (token->rule == rule)) & !taken;
}

/* Finds a word with one of the flags and the rule, uniformly. A site must be open. False if there is none. */
static inline bool find_random(const Genome *genome, Rng *rng, uint32_t flags, uint32_t rule, uint32_t *found) {
    for (int tries = 0; tries < POSITION_TRIES; tries++) { /* usually quicker than counting, and as even */
        *found = random_below(rng, genome->length);
        if (qualifies(genome, *found, flags, rule)) return true;
    }
    uint32_t count = 0;
    uint32_t at = 0;
    for (uint32_t each = 0; each < genome->length; each++)
        count += qualifies(genome, each, flags, rule);
    if (!count) return false;
    for (uint32_t left = 1 + random_below(rng, count); left; at++)
        left -= qualifies(genome, at, flags, rule);
    *found = at - 1;
    return true;
}

static inline void append_words(Genome *to, const Genome *from, uint32_t begin, uint32_t end) {
    memcpy((Word *)to->words + to->length, (const Word *)from->words + begin, (end - begin) * sizeof(Word));
    to->length += end - begin;
}

static inline void copy_words(Genome *to, const Genome *from) {
    to->length = 0;
    append_words(to, from, 0, from->length);
}

/* Writes the original with the donor's branch `incoming` in the place of its branch `place`. */
static void splice_words(Genome *result, const Genome *original, Branch place, const Genome *donor, Branch incoming) {
    result->length = 0;
    append_words(result, original, 0, place.begin);
    append_words(result, donor, incoming.begin, incoming.hole);
    append_words(result, original, place.hole, place.hole_end);
    append_words(result, donor, incoming.hole_end, incoming.end);
    append_words(result, original, place.end, original->length);
}

static inline void cut_out(Genome *result, const Genome *original, Branch place) {
    splice_words(result, original, place, original, (Branch){0});
}

static inline bool within_limits(const Workspace *w, uint32_t length, uint32_t size) {
    return size <= w->max_size && length - 2 * (size - 1) <= w->max_steps;
}

/* Makes the draft the child, unless it passes a limit. A parent below the least size may at least not shrink. */
static bool accept_edit(Workspace *w, const Genome *parent, Genome *child) {
    uint32_t size = size_of(&w->draft);
    if (!within_limits(w, w->draft.length, size) || (size < w->min_size && size < size_of(parent))) return false;
    copy_words(child, &w->draft);
    return true;
}
