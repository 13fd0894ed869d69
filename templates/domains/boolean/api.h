/* What Python gives to the boolean evaluator. cffi reads this file too. */
#pragma once
#include "reader/syntax.h"
#include "engine/abi.h"

/* Functions, beside the operators of syntax.h. A choice such as np.where is OP_IF. */
enum Logic { LOGIC_AND = FIRST_FUNCTION, LOGIC_OR, LOGIC_XOR, LOGIC_NAND, LOGIC_NOR, LOGIC_NOT, OP_COUNT };

/* These columns follow the inputs. IN_TABLE is false for the rows that pad the last tile. */
enum { ALL_FALSE, ALL_TRUE, TARGET, IN_TABLE, ADDED_COLUMNS };

/* The words of a column in a tile: one vector, or eight. */
enum { NARROW = 4, WIDE = 32 };

typedef struct {
    const uint64_t *bits; /* by tile, then by column; row r of a tile is bit r % 64 of word r / 64 */
    size_t tiles, rows;
    uint32_t width, inputs;
    const Word *words;
    size_t word_count;
    uint32_t threads;
    bool cases;
} TruthTable;

/* NULL when out of memory. The table's arrays must outlive it. */
Evaluator *boolean_open(const TruthTable *table);
