/* Variation by subtrees for the two kinds of SGE. A change to one list shifts the meaning of the integers after it;
 * these operators edit the derivation instead, and write it back with the representation's `write_derivation`. */
#pragma once

static inline bool works_on_subtrees(const Workspace *w, Rng *rng) {
    return w->parameters.subtree > 0 && random_chance(rng, w->parameters.subtree);
}

static inline void copy_words(Genome *copy, const Genome *original) {
    memcpy(copy->words, original->words, original->length * sizeof(Word));
    copy->length = original->length;
}

static void cross_by_subtrees(Workspace *w, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    Editor *editor = &w->editor;
    Genome donor = *father;
    if (!FIXED_LENGTH) copy_words(child, father); /* as mapping may complete it */
    map(w, rng, FIXED_LENGTH ? &donor : child, &editor->donor);
    copy_words(child, mother);
    map(w, rng, child, &editor->original);
    if (take_subtree(editor, rng, &editor->original, &editor->donor)) write_derivation(w, rng, &editor->result, child);
}

static void cross(void *workspace, Rng *rng, const Genome *mother, const Genome *father, Genome *child) {
    if (works_on_subtrees(workspace, rng))
        cross_by_subtrees(workspace, rng, mother, father, child);
    else
        cross_by_lists(workspace, rng, mother, father, child);
}

/* The genome is the one that was mapped last. */
static void mutate_by_subtrees(Workspace *w, Rng *rng, Genome *genome) {
    if (edit_at_random(&w->editor, rng, w->editor.mapped)) write_derivation(w, rng, &w->editor.result, genome);
}
