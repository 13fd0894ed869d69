/* Compiling what `for` statements and comprehensions share, and the latter. */
#pragma once
#include "domains/programs/compiler/expressions.h"

static void assign(Compiler *compiler, const Syntax *target, Register value);

/* The operands are a sequence and a position in it. */
OPERATION(next_or_unbound) {
    int64_t position = args[1].as.whole;
    Value item;
    return next_item(machine, args[0], &position, &item) ? item : UNBOUND_VALUE;
}

typedef struct {
    uint16_t head;
    Jumps exhausted;
} Iteration;

/* Starts a loop that puts each item in `item`. The body must leave the sequence's register alone. */
static Iteration begin_iteration(Compiler *compiler, Register sequence, Register item) {
    Register position = new_register(compiler);
    emit_move(compiler, position, constant(compiler, int_value(0)));
    Iteration iteration = {label(compiler), NO_JUMPS};
    Instruction *next = emit_operation(compiler, DO_NEXT, next_or_unbound, OPERANDS(sequence, position), item);
    add_jump(compiler, next, &iteration.exhausted);
    return iteration;
}

static Iteration begin_for(Compiler *compiler, const Syntax *target, Register sequence) {
    Register item =
        is_name(target) ? find_variable(compiler, symbol_of(compiler, target))->place : new_register(compiler);
    Iteration iteration = begin_iteration(compiler, sequence, item);
    assign(compiler, target, item);
    return iteration;
}

static inline Instruction *end_iteration(Compiler *compiler, Iteration iteration) {
    Instruction *repeat = emit(compiler, DO_REPEAT, SCRATCH);
    repeat->jump = iteration.head;
    land(compiler, iteration.exhausted);
    return repeat;
}

/* A comprehension makes a list, except in `any` and `all`, which stop at the first item that decides. */
typedef struct {
    const Syntax *element;
    uint32_t stops; /* STOPS_AT_TRUE, STOPS_AT_FALSE or neither */
    Register result;
    Jumps stopped;
} Comprehension;

/* Compiles a clause and all that follow it. Only the first is given its sequence. */
static void compile_clauses(Compiler *compiler, Comprehension *whole, uint32_t number, Register sequence) {
    if (number == NO_NODE && whole->stops) {
        compile_branch(compiler, whole->element, whole->stops == STOPS_AT_TRUE, &whole->stopped);
        return;
    }
    if (number == NO_NODE) {
        Register item = compile_expression(compiler, whole->element, ANYWHERE);
        emit_operation(compiler, DO_CALL, py_append, OPERANDS(whole->result, item), SCRATCH);
        return;
    }
    const Syntax *clause = node_at(compiler, number), *first = node_at(compiler, clause->args[0]);
    uint32_t next = compiler->frame->tree->next_item[number];
    descend(compiler);
    if (clause->op == OP_IF_CLAUSE) {
        Jumps skipped = NO_JUMPS;
        compile_branch(compiler, first, false, &skipped);
        compile_clauses(compiler, whole, next, ANYWHERE);
        land(compiler, skipped);
    } else {
        if (sequence == ANYWHERE) {
            sequence = new_register(compiler);
            compile_into(compiler, node_at(compiler, clause->args[1]), sequence);
        }
        Iteration iteration = begin_for(compiler, first, sequence);
        compile_clauses(compiler, whole, next, ANYWHERE);
        end_iteration(compiler, iteration);
    }
    ascend(compiler);
}

/* The first sequence is evaluated outside the comprehension's own scope. */
static Register compile_comprehension(Compiler *compiler, const Syntax *node, uint32_t stops) {
    Comprehension whole = {node_at(compiler, node->args[0]), stops, new_register(compiler), NO_JUMPS};
    Register sequence = compile_argument(compiler, node_at(compiler, node->first_item), 1);
    uint32_t first_variable = compiler->variable_count;
    FOR_EACH_ITEM(number, compiler->frame->tree, node) {
        const Syntax *clause = node_at(compiler, number);
        if (clause->op == OP_FOR_CLAUSE) declare_target(compiler, node_at(compiler, clause->args[0]), first_variable);
    }
    if (stops)
        emit_move(compiler, whole.result, constant(compiler, bool_value(stops == STOPS_AT_TRUE)));
    else
        emit_operation(compiler, DO_CALL, build_list, &(Operands){.count = 0}, whole.result);
    compile_clauses(compiler, &whole, node->first_item, sequence);
    if (stops) emit_move(compiler, whole.result, constant(compiler, bool_value(stops != STOPS_AT_TRUE)));
    land(compiler, whole.stopped);
    forget_variables(compiler, first_variable);
    compiler->free_register = whole.result + 1;
    return whole.result;
}
