/* The types of static SGE's tables. There is a Gene for each rule of the unrolled grammar. */
#pragma once
#include "grammar/editing.h"

typedef struct {
    uint32_t offset, length; /* in the genome; a rule that was inlined has no length */
    uint32_t choices, first; /* in ALTERNATIVES */
} Gene;

typedef struct {
    uint32_t production; /* of the user's grammar */
    uint32_t children;   /* where their genes start in GENES_BELOW */
} Alternative;

typedef struct {
    const Word *words;
    uint32_t used[GENE_COUNT]; /* integers read from each gene that has a choice */
} Reading;
