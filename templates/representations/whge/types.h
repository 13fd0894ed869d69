/* Weighted hierarchical GE. A genome is a string of bits, one in each word. */
#pragma once

typedef struct {
    uint32_t weight;          /* its claim on its parent's bits */
    uint32_t first, shortest; /* its productions of least height, in SHORTEST */
    uint32_t smallest;        /* the one of those that every limit allows */
} WeightedRule;

/* The bits that belong to a node. */
typedef struct {
    uint32_t begin, length;
} Span;
