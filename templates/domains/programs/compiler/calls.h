/* Compiling calls of built-in functions, methods and helpers. */
#pragma once
#include "domains/programs/compiler/loops.h"

static bool compile_block(Compiler *compiler, uint32_t block);

enum { MOST_PARAMETERS = 64 };

typedef struct {
    Register places[MOST_PARAMETERS];
    uint32_t count;
} Arguments;

/* A parameter that the function never assigns stays in its argument's register. */
static void declare_parameters(Compiler *compiler, const Register *arguments, uint32_t count) {
    const Syntax *definition = compiler->frame->definition;
    uint32_t at = 0;
    FOR_EACH_ITEM(item, compiler->frame->tree, definition) {
        const Syntax *name = node_at(compiler, item);
        Register place = at < count ? arguments[at] : ANYWHERE;
        if (name->op == OP_KEYWORD) {
            Register fallback = compile_argument(compiler, name, 1);
            if (!is_constant(compiler, fallback)) break; /* CPython would evaluate it only once */
            if (place == ANYWHERE) place = fallback;
            name = node_at(compiler, name->args[0]);
        }
        if (place == ANYWHERE) break;
        declare(compiler, symbol_of(compiler, name), place, true)->is_callers = true;
        at++;
    }
    if (at < (uint32_t)definition->index || at < count) refuse_name(compiler, node_at(compiler, definition->args[0]));
}

static Register inline_function(Compiler *compiler, const Tree *tree, const Syntax *definition,
                                const Register *arguments, uint32_t count, Register wanted) {
    Frame *caller = compiler->frame;
    Frame frame = {tree, definition, caller, compiler->variable_count, wanted_or_new(compiler, wanted), NO_JUMPS, NULL};
    uint32_t mark = compiler->free_register;
    uint64_t assigned = compiler->assigned;
    compiler->frame = &frame;
    for (const Frame *outer = caller; outer; outer = outer->caller)
        if (outer->definition == definition) refuse_name(compiler, node_at(compiler, definition->args[0]));
    declare_parameters(compiler, arguments, count);
    declare_locals(compiler, definition->args[1]);
    if (compile_block(compiler, definition->args[1])) emit_move(compiler, frame.result, constant(compiler, NONE_VALUE));
    land(compiler, frame.returns);
    forget_variables(compiler, frame.first_variable);
    compiler->frame = caller;
    compiler->free_register = mark;
    compiler->assigned = assigned;
    return frame.result;
}

/* What a call calls: a built-in function or method, or else a definition. */
typedef struct {
    const Syntax *name;
    const Builtin *builtin;
    const Syntax *definition;
    const Tree *tree;
} Callee;

static inline Callee find_callee(Compiler *compiler, const Syntax *function) {
    Callee callee = {.name = function->op == OP_ATTRIBUTE ? node_at(compiler, function->args[1]) : function};
    if (!is_name(callee.name)) refuse(compiler, "(");
    if (callee.name == function) {
        if (find_variable(compiler, symbol_of(compiler, function))) refuse_name(compiler, function);
        callee.definition = find_definition(compiler, function, &callee.tree);
        if (callee.definition) return callee;
    }
    Symbol meaning = meaning_of(compiler, callee.name);
    if (meaning.kind != SYMBOL_BUILTIN && meaning.kind != SYMBOL_METHOD) refuse_name(compiler, callee.name);
    callee.builtin = &BUILTINS[meaning.index];
    return callee;
}

/* min(a, b, c) is min(min(a, b), c). */
static inline Register compute_extreme(Compiler *compiler, Opcode opcode, const Arguments *arguments, uint32_t mark,
                                       Register wanted) {
    Operation operation = opcode == DO_MIN ? py_smaller : py_larger;
    Register best = arguments->places[0];
    for (uint32_t at = 1; at < arguments->count - 1; at++)
        best = compute(compiler, opcode, operation, OPERANDS(best, arguments->places[at]), ANYWHERE);
    compiler->free_register = mark;
    return compute(compiler, opcode, operation, OPERANDS(best, arguments->places[arguments->count - 1]), wanted);
}

static inline Operands as_operands(const Arguments *arguments) {
    Operands operands = {.count = arguments->count};
    for (uint32_t at = 0; at < arguments->count; at++)
        operands.places[at] = arguments->places[at];
    return operands;
}

/* The registers from `mark` up hold only the arguments. */
static Register apply(Compiler *compiler, const Callee *callee, const Arguments *arguments, uint32_t mark,
                      Register wanted) {
    const Builtin *builtin = callee->builtin;
    if (!builtin)
        return inline_function(compiler, callee->tree, callee->definition, arguments->places, arguments->count, wanted);
    bool is_extreme = builtin->opcode == DO_MIN || builtin->opcode == DO_MAX;
    if (is_extreme && arguments->count > 1) return compute_extreme(compiler, builtin->opcode, arguments, mark, wanted);
    if (arguments->count < builtin->least || arguments->count > builtin->most) refuse_name(compiler, callee->name);
    if (builtin->traits & (MAKES_SET | MAKES_DICT | MAKES_MAP)) refuse_name(compiler, callee->name);
    compiler->program.changes_lists |= builtin->traits & CHANGES_LIST;
    compiler->free_register = mark;
    Operands operands = as_operands(arguments);
    return compute(compiler, is_extreme ? DO_CALL : builtin->opcode, builtin->operation, &operands, wanted);
}

/* A list of the function's value on each item, for `map` and `key`. */
static Register compile_mapping(Compiler *compiler, const Syntax *function, Register sequence) {
    Callee callee = find_callee(compiler, function);
    if (!is_name(function)) refuse_name(compiler, callee.name);
    Register list =
        emit_operation(compiler, DO_CALL, build_list, &(Operands){.count = 0}, new_register(compiler))->target;
    Arguments item = {{new_register(compiler)}, 1};
    Iteration iteration = begin_iteration(compiler, sequence, item.places[0]);
    Register value = apply(compiler, &callee, &item, compiler->free_register, ANYWHERE);
    emit_operation(compiler, DO_CALL, py_append, OPERANDS(list, value), SCRATCH);
    end_iteration(compiler, iteration);
    return list;
}

/* An argument that is read at once. It may be a generator, a map, a set or a dict, for which a list stands in. */
static Register compile_items(Compiler *compiler, const Syntax *node, uint32_t traits) {
    if (node->op == OP_GENERATOR && traits & READS_ALL) return compile_comprehension(compiler, node, 0);
    if (node->op != OP_CALL || !node->index) return compile_expression(compiler, node, ANYWHERE);
    const Builtin *maker = find_callee(compiler, node_at(compiler, node->args[0])).builtin;
    uint32_t makes = maker && (uint32_t)node->index == maker->most ? maker->traits : 0;
    const Syntax *first = node_at(compiler, node->first_item);
    Register result;
    descend(compiler);
    if (makes & MAKES_MAP && traits & READS_ALL) {
        const Syntax *second = node_at(compiler, compiler->frame->tree->next_item[node->first_item]);
        result = compile_mapping(compiler, first, compile_items(compiler, second, READS_ALL));
    } else if (makes & MAKES_DICT || (makes & MAKES_SET && traits & IGNORES_ORDER)) {
        Register items = compile_items(compiler, first, READS_ALL);
        result = compute(compiler, DO_CALL, maker->operation, OPERANDS(items), ANYWHERE);
    } else {
        result = compile_expression(compiler, node, ANYWHERE);
    }
    ascend(compiler);
    return result;
}

/* sorted(items, key=len, reverse=True) and its like. The keywords start at `item`. */
static Register apply_with_keywords(Compiler *compiler, const Callee *callee, const Arguments *arguments,
                                    uint32_t item) {
    const Definition *definition = &compiler->language->definition;
    uint32_t traits = callee->builtin && arguments->count == 1 ? callee->builtin->traits : 0;
    Operands operands = {{arguments->places[0], constant(compiler, NONE_VALUE)}, 2};
    const Syntax *key = NULL;
    for (; item != NO_NODE; item = compiler->frame->tree->next_item[item]) {
        const Syntax *keyword = node_at(compiler, item), *name = node_at(compiler, keyword->args[0]);
        if (symbol_of(compiler, name) == definition->key_symbol && traits & TAKES_KEY)
            key = node_at(compiler, keyword->args[1]);
        else if (symbol_of(compiler, name) == definition->reverse_symbol && traits & TAKES_REVERSE)
            operands.places[operands.count++] = compile_argument(compiler, keyword, 1);
        else
            refuse_name(compiler, name);
    }
    if (key && traits & READS_ALL)
        operands.places[0] = compute(compiler, DO_CALL, py_list, OPERANDS(operands.places[0]), ANYWHERE);
    if (key) operands.places[1] = compile_mapping(compiler, key, operands.places[0]);
    compiler->program.changes_lists |= traits & CHANGES_LIST;
    return compute(compiler, DO_CALL, callee->builtin->operation, &operands, ANYWHERE);
}

static Register compile_call(Compiler *compiler, const Syntax *call, Register wanted) {
    const Syntax *function = node_at(compiler, call->args[0]);
    Callee callee = find_callee(compiler, function);
    uint32_t traits = callee.builtin ? callee.builtin->traits : 0, mark = compiler->free_register;
    uint32_t stops = traits & (STOPS_AT_TRUE | STOPS_AT_FALSE);
    if (stops && call->index == 1 && node_at(compiler, call->first_item)->op == OP_GENERATOR)
        return compile_comprehension(compiler, node_at(compiler, call->first_item), stops);

    Arguments arguments;
    arguments.count = 0;
    arguments.places[0] = SCRATCH;
    if (function->op == OP_ATTRIBUTE) arguments.places[arguments.count++] = compile_argument(compiler, function, 0);
    FOR_EACH_ITEM(item, compiler->frame->tree, call) {
        const Syntax *node = node_at(compiler, item);
        if (node->op == OP_KEYWORD) return apply_with_keywords(compiler, &callee, &arguments, item);
        refuse_as_too_large_if(compiler, arguments.count == MOST_PARAMETERS);
        uint32_t next = compiler->frame->tree->next_item[item];
        bool is_alone = item == call->first_item && (next == NO_NODE || node_at(compiler, next)->op == OP_KEYWORD);
        if (is_alone && traits & (READS_ALL | IGNORES_ORDER))
            arguments.places[arguments.count++] = compile_items(compiler, node, next == NO_NODE ? traits : READS_ALL);
        else
            arguments.places[arguments.count++] = compile_expression(compiler, node, ANYWHERE);
    }
    return apply(compiler, &callee, &arguments, mark, wanted);
}
