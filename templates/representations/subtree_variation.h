/* Variation by subtrees for the two kinds of SGE. A change to one list shifts the meaning of the integers after it;
 * these operators edit the derivation instead, and write it back with the representation's `transcribe`. */
#pragma once

static inline bool works_on_subtrees(const Workspace *w, Rng *rng) {
    return w->parameters.subtree > 0 && random_chance(rng, w->parameters.subtree);
}

static inline void copy_words(Genome *copy, const Genome *original) {
    memcpy(copy->words, original->words, original->length * sizeof(Word));
    copy->length = original->length;
}

static void cross_by_subtrees(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Surgery *surgery = &w->surgery;
    Genome donor = *father;
    if (!FIXED_LENGTH) copy_words(child, father); /* as mapping may complete it */
    map(w, rng, FIXED_LENGTH ? &donor : child, &surgery->donor);
    copy_words(child, mother);
    map(w, rng, child, &surgery->patient);
    if (graft(surgery, rng, &surgery->patient, &surgery->donor)) transcribe(w, rng, &surgery->result, child);
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    if (works_on_subtrees(workspace, rng))
        cross_by_subtrees(workspace, rng, mother, father, child);
    else
        cross_by_lists(workspace, rng, mother, father, child);
}

/* The genome is the one that was mapped last. */
static void mutate_by_subtrees(Workspace *w, Rng *rng, Genome *genome) {
    if (operate_on(&w->surgery, rng, w->surgery.mapped)) transcribe(w, rng, &w->surgery.result, genome);
}
