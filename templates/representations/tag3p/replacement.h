/* Node replacement: one node gets another elementary tree, and keeps its children and what it can of its lexemes. */
#pragma once
#include "representations/tag3p/growing.h"

typedef struct {
    Part *items;
    uint32_t count, first; /* those before `first` are placed */
} Parts;

/* Lists the children and the lexemes of the node whose own words start at `at`, in preorder. */
static void take_apart(Workspace *w, const Genome *genome, Branch node, uint32_t at, Parts *children, Parts *lexemes) {
    uint32_t top = 0; /* the stack holds the children whose right parts are still to be skipped */
    while (at < node.end) {
        uint32_t flags = token_at(genome, at)->flags;
        if (top && at == w->visits[top - 1].node) {
            at = w->visits[--top].label;
        } else if (flags == ADJOIN) {
            Branch child = branch_at(genome, at);
            children->items[children->count++] = (Part){child, false};
            w->visits[top++] = (Visit){child.hole_end, child.end};
            at = child.hole;
        } else if (flags & LEXEME) {
            lexemes->items[lexemes->count] = (Part){lexeme_at(genome, at), false};
            at = lexemes->items[lexemes->count++].branch.end;
        } else {
            at = flags == FOOT ? node.hole_end : at + 1;
        }
    }
}

/* The first one of the rule that has no place yet, or NULL. */
static const Part *place_next(Parts *kept, const Genome *genome, uint32_t rule) {
    for (Part *item = kept->items + kept->first; item < kept->items + kept->count; item++) {
        if (item->placed || token_at(genome, item->branch.begin)->rule != rule) continue;
        item->placed = true;
        while (kept->first < kept->count && kept->items[kept->first].placed)
            kept->first++;
        return item;
    }
    return NULL;
}

/* Drafts the genome with the tree in `fresh` at the node. Sites and slots are filled in preorder. */
static void put_together(Workspace *w, const Genome *genome, Branch node, Parts *children, Parts *lexemes) {
    Genome *draft = &w->draft;
    Genome *fresh = &w->fresh;
    uint32_t top = 0; /* the stack holds the children whose right parts are still to be written, and where */
    draft->length = 0;
    append_words(draft, genome, 0, node.begin);
    for (uint32_t at = 0, next; at < fresh->length; at = next) {
        const Token *token = token_at(fresh, at);
        const Part *child = token->flags & w->site_flags ? place_next(children, genome, token->rule) : NULL;
        const Part *lexeme = token->flags & LEXEME ? place_next(lexemes, genome, token->rule) : NULL;
        if (child) {
            append_words(draft, genome, child->branch.begin, child->branch.hole);
            w->visits[top++] = (Visit){end_of(fresh, at), (uint32_t)(child - children->items)};
        }
        next = token->flags & LEXEME ? end_of(fresh, at) : at + 1;
        if (lexeme)
            append_words(draft, genome, lexeme->branch.begin, lexeme->branch.end);
        else if (token->flags == HOLE)
            append_words(draft, genome, node.hole, node.hole_end);
        else
            append_words(draft, fresh, at, next);
        while (top && w->visits[top - 1].node == next) {
            Branch closed = children->items[w->visits[--top].label].branch;
            append_words(draft, genome, closed.hole_end, closed.end);
        }
    }
    append_words(draft, genome, node.end, genome->length);
}

static inline bool accept_if_changed(Workspace *w, Genome *genome) {
    bool same =
        w->draft.length == genome->length && !memcmp(w->draft.words, genome->words, genome->length * sizeof(Word));
    return !same && accept_edit(w, genome, genome);
}

static bool node_replacement(Workspace *w, Rng *rng, Genome *genome) {
    Branch node = {0, genome->length, genome->length, genome->length};
    Branch drawn;
    uint32_t at;
    bool root = !random_below(rng, size_of(genome)) || !find_random(genome, rng, ADJOIN, ANY_RULE, &at);
    if (!root) node = branch_at(genome, at);
    if (!(root ? grow_alone(w, rng, INITIAL_STATE, &drawn)
               : grow_branch(w, rng, token_at(genome, at)->rule, 1, &drawn))) {
        return false;
    }
    Parts children = {w->children, 0, 0};
    Parts lexemes = {w->lexemes, 0, 0};
    take_apart(w, genome, node, node.begin + !root, &children, &lexemes);
    put_together(w, genome, node, &children, &lexemes);
    return children.first == children.count && accept_if_changed(w, genome);
}
