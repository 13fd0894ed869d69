/* Compiling statements. */
#pragma once
#include "domains/programs/compiler/calls.h"

/* The operands of list[lower:upper], to be changed. */
static inline Operands slice_to_change(Compiler *compiler, const Syntax *target, Operands operands) {
    if (node_at(compiler, target->args[1])->args[2] != NO_NODE) refuse(compiler, "::");
    operands.count--;
    return operands;
}

static void store_item(Compiler *compiler, const Syntax *target, Operands operands, Register value) {
    bool is_slice = operands.count > 2;
    if (is_slice) operands = slice_to_change(compiler, target, operands);
    operands.places[operands.count++] = value;
    emit_operation(compiler, DO_CALL, is_slice ? py_set_slice : py_set_item, &operands, SCRATCH);
    compiler->program.changes_lists = true;
}

static void assign(Compiler *compiler, const Syntax *target, Register value) {
    if (is_name(target)) {
        const Variable *variable = find_variable(compiler, symbol_of(compiler, target));
        emit_move(compiler, variable->place, value);
        compiler->assigned |= bit_of(compiler, variable);
    } else if (target->op == OP_SUBSCRIPT) {
        store_item(compiler, target, compile_subscript(compiler, target), value);
    } else if (target->op == OP_ATTRIBUTE) {
        refuse_name(compiler, node_at(compiler, target->args[1]));
    } else {
        Register length = constant(compiler, int_value(target->index));
        Register tuple = compute(compiler, DO_CALL, unpack, OPERANDS(value, length), ANYWHERE);
        int64_t at = 0;
        FOR_EACH_ITEM(item, compiler->frame->tree, target) {
            Register index = constant(compiler, int_value(at++));
            Register part = compute(compiler, DO_CALL, py_get_item, OPERANDS(tuple, index), ANYWHERE);
            assign(compiler, node_at(compiler, item), part);
        }
    }
}

/* a, b = b, a needs no tuple. */
static void assign_in_parallel(Compiler *compiler, const Syntax *targets, const Syntax *values) {
    Register place = (Register)compiler->free_register;
    FOR_EACH_ITEM(item, compiler->frame->tree, values) {
        compile_into(compiler, node_at(compiler, item), new_register(compiler));
    }
    FOR_EACH_ITEM(item, compiler->frame->tree, targets) {
        assign(compiler, node_at(compiler, item), place++);
    }
}

static inline void compile_assignment(Compiler *compiler, const Syntax *node) {
    const Syntax *value = node_at(compiler, node->args[0]), *target = node_at(compiler, node->first_item);
    if (node->index == 1 && target->op == OP_TUPLE && value->op == OP_TUPLE && target->index == value->index) {
        assign_in_parallel(compiler, target, value);
        return;
    }
    bool is_simple = node->index == 1 && is_name(target);
    Register place = is_simple ? find_variable(compiler, symbol_of(compiler, target))->place : new_register(compiler);
    compile_into(compiler, value, place);
    FOR_EACH_ITEM(item, compiler->frame->tree, node) {
        assign(compiler, node_at(compiler, item), place);
    }
}

static void compile_augmented(Compiler *compiler, const Syntax *node) {
    const Syntax *target = node_at(compiler, node->args[0]);
    Operator meaning = operator_for((uint32_t)node->index);
    if (node->index == OP_ADD || node->index == OP_MUL) {
        meaning.operation = node->index == OP_ADD ? py_add_in_place : py_multiply_in_place;
        compiler->program.changes_lists = true;
    }
    Operands item = {.count = 0};
    Register place;
    if (target->op == OP_SUBSCRIPT) {
        item = compile_subscript(compiler, target);
        place = emit_operation(compiler, DO_CALL, item.count > 2 ? py_get_slice : py_get_item, &item,
                               new_register(compiler))
                    ->target;
    } else {
        place = compile_argument(compiler, node, 0);
    }
    Register value = compile_argument(compiler, node, 1);
    emit_operation(compiler, meaning.opcode, meaning.operation, OPERANDS(place, value), place);
    if (item.count) store_item(compiler, target, item, place);
}

static void compile_delete(Compiler *compiler, const Syntax *target) {
    if (target->op != OP_SUBSCRIPT) refuse(compiler, "del");
    Operands operands = compile_subscript(compiler, target);
    bool is_slice = operands.count > 2;
    if (is_slice) operands = slice_to_change(compiler, target, operands);
    emit_operation(compiler, DO_CALL, is_slice ? py_set_slice : py_pop, &operands, SCRATCH);
    compiler->program.changes_lists = true;
}

static bool compile_if(Compiler *compiler, const Syntax *node) {
    const Syntax *condition = node_at(compiler, node->args[0]);
    Jumps otherwise = NO_JUMPS, done = NO_JUMPS;
    if (node_at(compiler, node->args[1])->op == OP_BREAK) { /* which is one branch, not a branch round a jump */
        compile_branch(compiler, condition, true, &compiler->frame->loop->breaks);
        return compile_block(compiler, node->args[2]);
    }
    compile_branch(compiler, condition, false, &otherwise);
    uint64_t before = compiler->assigned;
    bool body_goes_on = compile_block(compiler, node->args[1]);
    uint64_t after_body = body_goes_on ? compiler->assigned : UINT64_MAX;
    if (body_goes_on && node->args[2] != NO_NODE) emit_jump(compiler, &done);
    land(compiler, otherwise);
    compiler->assigned = before;
    bool else_goes_on = compile_block(compiler, node->args[2]);
    compiler->assigned = after_body & (else_goes_on ? compiler->assigned : UINT64_MAX);
    land(compiler, done);
    return body_goes_on || else_goes_on;
}

static void compile_loop(Compiler *compiler, const Syntax *node) {
    Loop loop = {NO_JUMPS, NO_JUMPS}, *outer = compiler->frame->loop;
    uint64_t before = compiler->assigned;
    Iteration iteration;
    if (node->op == OP_FOR) {
        Register sequence = new_register(compiler);
        compile_into(compiler, node_at(compiler, node->args[1]), sequence);
        iteration = begin_for(compiler, node_at(compiler, node->args[0]), sequence);
    } else {
        iteration = (Iteration){label(compiler), NO_JUMPS};
        compiler->open_whiles++;
        compile_branch(compiler, node_at(compiler, node->args[0]), false, &iteration.exhausted);
    }
    compiler->frame->loop = &loop;
    compile_block(compiler, node->args[node->arity - 2]);
    compiler->frame->loop = outer;
    land(compiler, loop.continues);
    Instruction *repeat = end_iteration(compiler, iteration);
    if (node->op == OP_WHILE) {
        repeat->operands[WHILE_DEPTH] = (Register)compiler->open_whiles--;
        repeat->operands[LASTING_REGISTERS] = (Register)compiler->free_register;
        if (compiler->free_register > compiler->program.lasting_registers)
            compiler->program.lasting_registers = compiler->free_register;
    }
    compiler->assigned = before;
    compile_block(compiler, node->args[node->arity - 1]);
    compiler->assigned = before;
    land(compiler, loop.breaks);
}

static inline void emit_return(Compiler *compiler, Register value) {
    emit_operation(compiler, DO_RETURN, NULL, OPERANDS(value), SCRATCH);
}

static inline void compile_return(Compiler *compiler, const Syntax *node) {
    static const Syntax NONE_LEAF = {.op = OP_NONE};
    const Syntax *value = node->args[0] == NO_NODE ? &NONE_LEAF : node_at(compiler, node->args[0]);
    Frame *frame = compiler->frame;
    if (frame->definition) {
        compile_into(compiler, value, frame->result);
        emit_jump(compiler, &frame->returns);
    } else {
        emit_return(compiler, compile_expression(compiler, value, ANYWHERE));
    }
}

/* Returns whether the statement after it can be reached. */
static inline bool compile_statement(Compiler *compiler, uint32_t number) {
    const Syntax *node = node_at(compiler, number);
    switch (node->op) {
    case OP_ASSIGN:
        compile_assignment(compiler, node);
        return true;
    case OP_AUGMENTED:
        compile_augmented(compiler, node);
        return true;
    case OP_DELETE:
        compile_delete(compiler, node_at(compiler, node->args[0]));
        return true;
    case OP_IF_STATEMENT:
        return compile_if(compiler, node);
    case OP_WHILE:
    case OP_FOR:
        compile_loop(compiler, node);
        return true;
    case OP_RETURN:
        compile_return(compiler, node);
        return false;
    case OP_BREAK:
        emit_jump(compiler, &compiler->frame->loop->breaks);
        return false;
    case OP_CONTINUE:
        emit_jump(compiler, &compiler->frame->loop->continues);
        return false;
    case OP_BLOCK:
        return compile_block(compiler, number);
    case OP_DEF:
        refuse(compiler, "def");
    case OP_PASS:
        return true;
    default:
        compile_expression(compiler, node, ANYWHERE);
        return true;
    }
}

static bool compile_block(Compiler *compiler, uint32_t block) {
    bool goes_on = true;
    if (block == NO_NODE) return true;
    FOR_EACH_STATEMENT(statement, compiler->frame->tree, block) {
        uint32_t mark = compiler->free_register;
        descend(compiler);
        goes_on &= compile_statement(compiler, statement);
        ascend(compiler);
        compiler->free_register = mark;
    }
    return goes_on;
}
