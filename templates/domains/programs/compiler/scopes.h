/* Python's rules for names: one that a function assigns anywhere is its local variable everywhere. */
#pragma once
#include "domains/programs/compiler/emitter.h"

ALWAYS_INLINE bool is_name(const Syntax *node) {
    return node->op == OP_VARIABLE || node->op == OP_NAME;
}

/* The language's symbols come first, and then the text's other names. */
ALWAYS_INLINE uint32_t symbol_of(const Compiler *compiler, const Syntax *name) {
    return (uint32_t)name->index + (name->op == OP_NAME ? compiler->language->definition.symbol_count : 0);
}

ALWAYS_INLINE Symbol meaning_of(const Compiler *compiler, const Syntax *name) {
    return name->op == OP_NAME ? (Symbol){0} : compiler->language->definition.symbols[name->index];
}

static __attribute__((noreturn)) void refuse_name(Compiler *compiler, const Syntax *name) {
    if (name->op == OP_NAME) refuse_word(compiler, compiler->frame->tree->names[name->index]);
    refuse(compiler, meaning_of(compiler, name).name);
}

/* NULL unless the current function or comprehension has one. */
ALWAYS_INLINE Variable *find_variable(const Compiler *compiler, uint32_t symbol) {
    uint32_t number = compiler->variable_named[symbol];
    if (number < compiler->frame->first_variable || number >= compiler->variable_count) return NULL;
    return compiler->variables[number].symbol == symbol ? &compiler->variables[number] : NULL;
}

/* Its bit in Compiler.assigned. A variable that has none is checked whenever it is read. */
ALWAYS_INLINE uint64_t bit_of(const Compiler *compiler, const Variable *variable) {
    uint64_t number = (uint64_t)(variable - compiler->variables) - compiler->language->definition.input_count;
    return number < 64 ? UINT64_C(1) << number : 0;
}

static inline Variable *declare(Compiler *compiler, uint32_t symbol, Register place, bool always_bound) {
    refuse_as_too_large_if(compiler, compiler->variable_count == REGISTERS);
    Variable *variable = &compiler->variables[compiler->variable_count];
    *variable = (Variable){symbol, compiler->variable_named[symbol], place, always_bound, false};
    compiler->variable_named[symbol] = compiler->variable_count++;
    compiler->assigned &= ~bit_of(compiler, variable);
    return variable;
}

static inline void forget_variables(Compiler *compiler, uint32_t first) {
    while (compiler->variable_count > first) {
        const Variable *variable = &compiler->variables[--compiler->variable_count];
        compiler->variable_named[variable->symbol] = variable->hidden;
    }
}

/* The value that the text's opening gave a variable, or NULL. */
ALWAYS_INLINE const Value *opening_value(const Compiler *compiler, uint32_t symbol) {
    const Definition *definition = &compiler->language->definition;
    if (!compiler->after_opening || compiler->frame->definition || symbol >= definition->symbol_count) return NULL;
    const Symbol *meaning = &definition->symbols[symbol];
    return meaning->kind == SYMBOL_OPENED ? &compiler->language->constants->items[meaning->index] : NULL;
}

/* Gives each name in a target a variable, unless it has one that is numbered `first` or later. */
static void declare_target(Compiler *compiler, const Syntax *target, uint32_t first) {
    if (target->op == OP_TUPLE || target->op == OP_LIST) {
        FOR_EACH_ITEM(item, compiler->frame->tree, target) {
            declare_target(compiler, node_at(compiler, item), first);
        }
    }
    if (!is_name(target)) return;
    Variable *variable = find_variable(compiler, symbol_of(compiler, target));
    if (!variable || variable < compiler->variables + first) {
        variable = declare(compiler, symbol_of(compiler, target), new_register(compiler), false);
        const Value *initial = first ? NULL : opening_value(compiler, variable->symbol);
        variable->always_bound = initial != NULL;
        if (initial || compiler->clears_locals)
            emit_move(compiler, variable->place, constant(compiler, initial ? *initial : UNBOUND_VALUE));
    } else if (variable->is_callers) {
        Register argument = variable->place;
        variable->place = new_register(compiler);
        variable->is_callers = false;
        emit_move(compiler, variable->place, argument);
    } else if (variable->place < compiler->language->definition.input_count) {
        compiler->program.assigns_arguments = true;
    }
}

static void declare_locals(Compiler *compiler, uint32_t block) {
    const Tree *tree = compiler->frame->tree;
    if (block == NO_NODE) return;
    descend(compiler);
    FOR_EACH_STATEMENT(statement, tree, block) {
        const Syntax *node = &tree->nodes[statement];
        if (node->op == OP_ASSIGN) {
            FOR_EACH_ITEM(target, tree, node) {
                declare_target(compiler, &tree->nodes[target], 0);
            }
        }
        if (node->op == OP_AUGMENTED || node->op == OP_FOR) declare_target(compiler, &tree->nodes[node->args[0]], 0);
        if (node->op == OP_IF_STATEMENT || node->op == OP_WHILE || node->op == OP_FOR) {
            declare_locals(compiler, node->args[node->arity - 2]);
            declare_locals(compiler, node->args[node->arity - 1]);
        }
        if (node->op == OP_BLOCK) declare_locals(compiler, statement);
    }
    ascend(compiler);
}

OPERATION(check_bound) {
    raise_if(machine, args[0].type == TYPE_UNBOUND);
    return NONE_VALUE;
}

/* Most programs assign before they read, so variables are marked as unbound only in those that need it. */
ALWAYS_INLINE Register read_variable(Compiler *compiler, const Variable *variable) {
    if (variable->always_bound || compiler->assigned & bit_of(compiler, variable)) return variable->place;
    if (!compiler->clears_locals) siglongjmp(compiler->handler, START_AGAIN);
    emit_operation(compiler, DO_CALL, check_bound, OPERANDS(variable->place), SCRATCH);
    return variable->place;
}

/* The function of that name which the text or the helpers define, or NULL. Sets the tree that it is in. */
static inline const Syntax *find_definition(const Compiler *compiler, const Syntax *name, const Tree **tree) {
    const Syntax *found = NULL;
    *tree = &compiler->tree;
    if (compiler->frame->definition && compiler->frame->tree == *tree) {
        FOR_EACH_STATEMENT(statement, *tree, compiler->tree.count - 1) {
            const Syntax *node = node_at(compiler, statement);
            if (symbol_of(compiler, node_at(compiler, node->args[0])) == symbol_of(compiler, name)) found = node;
        }
    }
    if (found || name->op == OP_NAME) return found;
    *tree = &compiler->language->helpers;
    return compiler->language->helper_named[name->index];
}

static inline Register compile_name(Compiler *compiler, const Syntax *name) {
    const Variable *variable = find_variable(compiler, symbol_of(compiler, name));
    if (variable) return read_variable(compiler, variable);
    const Value *initial = opening_value(compiler, symbol_of(compiler, name));
    if (initial) return constant(compiler, *initial);
    const Tree *tree;
    Symbol meaning = meaning_of(compiler, name);
    if (find_definition(compiler, name, &tree)) refuse_name(compiler, name);
    if (meaning.kind == SYMBOL_CONSTANT) return constant(compiler, compiler->language->constants->items[meaning.index]);
    if (meaning.kind != SYMBOL_PLAIN && meaning.kind != SYMBOL_OPENED) refuse_name(compiler, name);
    emit_operation(compiler, DO_CALL, check_bound, OPERANDS(constant(compiler, UNBOUND_VALUE)),
                   SCRATCH); /* NameError */
    return constant(compiler, NONE_VALUE);
}
