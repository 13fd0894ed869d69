/* Which production: reading codons by the modulo rule, the bucket rule or Chorus's votes, and writing them. */
#pragma once

static inline uint32_t header_words(const Workspace *w) {
    return w->variant.order == RANDOM_ORDER;
}

static inline uint32_t codon_count(const Workspace *w, const Genome *genome) {
    return genome->length > header_words(w) ? (genome->length - header_words(w)) / CODON_WORDS : 0;
}

static inline uint32_t digit_of(const Digit *digit, Word codon) {
    return (uint32_t)(((__uint128_t)(digit->reciprocal * codon) * digit->base) >> 64);
}

typedef struct {
    const Word *first, *next, *end;
    uint32_t wraps; /* still allowed */
} Tape;

static inline Tape tape_of(const Workspace *w, const Genome *genome) {
    const Word *first = (const Word *)genome->words + header_words(w);
    uint32_t count = codon_count(w, genome);
    return (Tape){first, first, first + count * CODON_WORDS, count ? w->variant.wraps : 0};
}

static inline bool tape_read(Tape *tape, Word *word) {
    if (__builtin_expect(tape->next == tape->end, 0)) {
        if (!tape->wraps) return false;
        tape->wraps--;
        tape->next = tape->first;
    }
    *word = *tape->next++;
    return true;
}

static inline Reading reading_of(const Workspace *w, Tape tape, enum Ending ending) {
    bool all = ending != COMPLETE || tape.wraps < w->variant.wraps;
    return (Reading){ending, (uint32_t)((all ? tape.end : tape.next) - tape.first) / CODON_WORDS};
}

static inline bool reads_codon(const Workspace *w, uint32_t rule) {
    return w->variant.eager | (RULES[rule].choices > 1);
}

/* Reads votes until the rule has one. Its production with the most wins, the first among equals, and spends one. */
static inline bool elect(Workspace *w, Tape *tape, uint32_t rule, uint32_t *winner) {
    for (Word codon; !w->votes_by_rule[rule];) {
        if (!tape_read(tape, &codon)) return false;
        uint32_t production = digit_of(DIGITS[0], codon);
        w->votes[production]++;
        w->votes_by_rule[rule_of(production)]++;
    }
    for (uint32_t rival = *winner + 1; rival < RULES[rule].first + RULES[rule].choices; rival++)
        if (w->votes[rival] > w->votes[*winner]) *winner = rival;
    w->votes[*winner]--;
    w->votes_by_rule[rule]--;
    return true;
}

/* False when the codons have run out. */
static inline bool choose(Workspace *w, Tape *tape, uint32_t rule, uint32_t *production) {
    Word codon;
    *production = RULES[rule].first;
    if (!reads_codon(w, rule)) return true;
    if (BY_VOTES) return elect(w, tape, rule, production);
    if (!tape_read(tape, &codon)) return false;
    *production += digit_of(&w->variant.digits[rule], codon);
    return true;
}

static inline Word random_codon(const Workspace *w, Rng *rng) {
    return random_below(rng, w->limits.codon_size);
}

/* A random codon among those that choose the production. */
static inline Word codon_for(const Workspace *w, Rng *rng, uint32_t production) {
    const Digit *digit = &w->variant.digits[BY_VOTES ? 0 : rule_of(production)];
    uint32_t wanted = BY_VOTES ? production : production - RULES[rule_of(production)].first;
    Word codon = random_codon(w, rng);
    codon += (wanted - digit_of(digit, codon)) * digit->unit;
    return codon < w->limits.codon_size ? codon : codon - digit->unit * digit->base;
}
