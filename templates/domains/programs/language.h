/* What the names in a program mean: its inputs, the built-in functions and the user's helpers. Threads share one. */
#pragma once
#include "domains/programs/code.h"
#include "domains/programs/definition.h"
#include "domains/programs/encoding.h"
#include "reader/python.h"

typedef struct {
    Definition definition; /* what it points to must outlive the language */
    Arena arena;
    Lexicon lexicon;
    Tree helpers;
    const Syntax **helper_named; /* by symbol */
    const List *constants;
    Text opening;
    uint32_t opening_size;
} Language;

/* The statements of a block are its items; any other node is a block of one. */
static inline uint32_t first_statement(const Tree *tree, uint32_t block) {
    return tree->nodes[block].op == OP_BLOCK ? tree->nodes[block].first_item : block;
}

static inline uint32_t next_statement(const Tree *tree, uint32_t block, uint32_t statement) {
    return statement == block ? NO_NODE : tree->next_item[statement];
}

#define FOR_EACH_STATEMENT(statement, tree, block)                                                                     \
    for (uint32_t statement = first_statement(tree, block); statement != NO_NODE;                                      \
         statement = next_statement(tree, block, statement))

static bool read_helpers(Language *language) {
    Tree *tree = &language->helpers;
    Text text = {language->definition.helpers, strlen(language->definition.helpers)};
    if (!text.length) return true;
    if (parse_python(tree, &language->lexicon, text) != PARSED) return false;
    FOR_EACH_STATEMENT(statement, tree, tree->count - 1) {
        const Syntax *node = &tree->nodes[statement], *name = &tree->nodes[node->args[0]];
        if (node->op != OP_DEF || name->op != OP_VARIABLE) return false;
        language->helper_named[name->index] = node;
    }
    return true;
}

static bool measure_opening(Language *language) {
    Tree tree = {0};
    language->opening = (Text){language->definition.opening, strlen(language->definition.opening)};
    bool is_read = !language->opening.length || parse_python(&tree, &language->lexicon, language->opening) == PARSED;
    language->opening_size = tree.count;
    free(tree.memory.bytes);
    return is_read;
}

/* False when out of memory, or if the helpers cannot be read. Close it in either case. */
static bool language_open(Language *language, const Definition *definition) {
    *language = (Language){.definition = *definition};
    Word *words;
    ARENA_ARRAY(&language->arena, words, definition->symbol_count);
    ARENA_ARRAY(&language->arena, language->helper_named, definition->symbol_count);
    if (language->arena.failed) return false;
    for (uint32_t at = 0; at < definition->symbol_count; at++) {
        const Symbol *symbol = &definition->symbols[at];
        words[at] = (Word){.text = symbol->name, .length = (uint32_t)strlen(symbol->name), .op = OP_VARIABLE};
        words[at].form = symbol->kind == SYMBOL_METHOD ? ATTRIBUTE : BARE;
        words[at].index = at;
    }
    language->lexicon = lexicon_of(&language->arena, words, definition->symbol_count);
    const int64_t *encoded = definition->constants;
    language->constants = decode_value(&encoded, &language->arena, FROZEN).as.list;
    return !language->arena.failed && read_helpers(language) && measure_opening(language);
}

static void language_close(Language *language) {
    free(language->helpers.memory.bytes);
    arena_free(language->arena);
}
