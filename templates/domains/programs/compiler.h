/* From a program's text to its instructions, in one pass over the reader's tree. The text is one of:
 *
 *     an expression, whose value is the result;
 *     the body of a function, which returns the result or leaves it in the output variables;
 *     definitions of functions, of which the last is called with the inputs.
 */
#pragma once
#include "domains/programs/compiler/statements.h"

/* False when out of memory. Close it in either case. */
static bool compiler_open(Compiler *compiler, const Language *language) {
    *compiler = (Compiler){.language = language};
    ARENA_ARRAY(&compiler->arena, compiler->program.code, MOST_INSTRUCTIONS);
    ARENA_ARRAY(&compiler->arena, compiler->program.constants, REGISTERS);
    ARENA_ARRAY(&compiler->arena, compiler->literals, REGISTERS);
    ARENA_ARRAY(&compiler->arena, compiler->variables, REGISTERS);
    ARENA_ARRAY(&compiler->arena, compiler->variable_named, language->definition.symbol_count + MOST_NAMES);
    return machine_open(&compiler->folder, &compiler->arena, FOLDING_STEPS);
}

static void compiler_close(Compiler *compiler) {
    free(compiler->tree.memory.bytes);
    arena_free(compiler->arena);
}

/* What a body that does not return leaves: its output, a tuple of several, or None unless it has them all. */
static Register gather_outputs(Compiler *compiler) {
    const Definition *definition = &compiler->language->definition;
    Register list = ANYWHERE;
    for (uint32_t at = 0; at < definition->output_count; at++)
        if (!find_variable(compiler, definition->outputs[at]) && !opening_value(compiler, definition->outputs[at]))
            return constant(compiler, NONE_VALUE);
    Operands outputs = {.count = 0};
    for (uint32_t at = 0; at < definition->output_count; at++) {
        Register output =
            compile_name(compiler, &(Syntax){.op = OP_VARIABLE, .index = (int32_t)definition->outputs[at]});
        if (definition->output_count == 1) return output;
        if (at == MOST_OPERANDS) list = compute(compiler, DO_CALL, build_list, &outputs, ANYWHERE);
        if (at < MOST_OPERANDS)
            outputs.places[outputs.count++] = output;
        else
            emit_operation(compiler, DO_CALL, py_append, OPERANDS(list, output), SCRATCH);
    }
    if (list != ANYWHERE) return compute(compiler, DO_CALL, py_tuple, OPERANDS(list), ANYWHERE);
    return outputs.count ? compute(compiler, DO_CALL, build_tuple, &outputs, ANYWHERE) : constant(compiler, NONE_VALUE);
}

static Register call_last_definition(Compiler *compiler, uint32_t root, uint32_t argument_count) {
    const Syntax *last = NULL;
    FOR_EACH_STATEMENT(statement, &compiler->tree, root) {
        last = node_at(compiler, statement);
        if (last->op != OP_DEF) refuse(compiler, "def");
    }
    Register arguments[MOST_PARAMETERS];
    refuse_as_too_large_if(compiler, argument_count > MOST_PARAMETERS);
    for (uint32_t at = 0; at < argument_count; at++)
        arguments[at] = (Register)at;
    return inline_function(compiler, &compiler->tree, last, arguments, argument_count, ANYWHERE);
}

static __attribute__((noinline)) void compile_tree(Compiler *compiler, uint32_t argument_count) {
    const Definition *definition = &compiler->language->definition;
    Frame frame = {.tree = &compiler->tree};
    uint32_t root = compiler->tree.count - 1, variables = definition->input_count + definition->memory_count;
    Program *program = &compiler->program;
    *program = (Program){.code = program->code, .constants = program->constants, .first_constant = SCRATCH};
    program->size = compiler->tree.count + (compiler->after_opening ? compiler->language->opening_size : 0);
    program->argument_count = argument_count > variables ? argument_count : variables;
    compiler->frame = &frame;
    compiler->variable_count = compiler->last_label = compiler->depth = compiler->visits = compiler->open_whiles = 0;
    compiler->free_register = program->argument_count;
    compiler->assigned = 0;
    compiler->folder.free = compiler->folder.heap;
    compiler->folder.steps = FOLDING_STEPS;
    refuse_as_too_large_if(compiler, compiler->free_register >= FIRST_FOR_CONSTANTS);
    for (uint32_t symbol = 0; symbol < variables; symbol++)
        declare(compiler, symbol, (Register)symbol, true);

    if (!compiler->after_opening && node_at(compiler, first_statement(&compiler->tree, root))->op == OP_DEF) {
        emit_return(compiler, call_last_definition(compiler, root, argument_count));
    } else if (!compiler->after_opening && node_at(compiler, root)->op < OP_BLOCK) {
        emit_return(compiler, compile_expression(compiler, node_at(compiler, root), ANYWHERE));
    } else {
        declare_locals(compiler, root);
        if (compile_block(compiler, root)) emit_return(compiler, gather_outputs(compiler));
    }
    compiler->frame = NULL;
}

/* Returns SCORED when compiler->program is ready, MALFORMED, or UNSCORED when out of memory.
 * `argument_count` is the number of parameters of a text that is a definition. */
static enum Outcome compile_program(Compiler *compiler, Text text, uint32_t argument_count) {
    compiler->refused = (Text){"", 0};
    Text opening = compiler->language->opening;
    compiler->after_opening = opening.length && text.length > opening.length
                              && !memcmp(text.bytes, opening.bytes, opening.length)
                              && starts_name(text.bytes[opening.length]);
    if (compiler->after_opening) text = (Text){text.bytes + opening.length, text.length - opening.length};
    enum Parsed parsed = parse_python(&compiler->tree, &compiler->language->lexicon, text);
    if (parsed == NO_MEMORY) return UNSCORED;
    if (parsed != PARSED || !compiler->tree.count) return MALFORMED;
    compiler->clears_locals = false;
    switch (sigsetjmp(compiler->handler, 0)) {
    case REFUSED:
        return MALFORMED;
    case START_AGAIN:
        compiler->clears_locals = true;
    }
    compile_tree(compiler, argument_count);
    return SCORED;
}
