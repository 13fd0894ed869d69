/* Compiling operators, conditions and literals. */
#pragma once
#include "domains/programs/compiler/scopes.h"
#include "domains/programs/lists.h"

static Register compile_expression(Compiler *compiler, const Syntax *node, Register wanted);
static Register compile_call(Compiler *compiler, const Syntax *call, Register wanted);
static Register compile_comprehension(Compiler *compiler, const Syntax *node, uint32_t stops);

ALWAYS_INLINE Register compile_argument(Compiler *compiler, const Syntax *node, int which) {
    return compile_expression(compiler, node_at(compiler, node->args[which]), ANYWHERE);
}

static inline void compile_into(Compiler *compiler, const Syntax *node, Register target) {
    uint32_t mark = compiler->free_register;
    emit_move(compiler, target, compile_expression(compiler, node, target));
    compiler->free_register = mark;
}

typedef struct {
    Operation operation;
    Opcode opcode, branch; /* DO_CALL where there is none */
    bool is_reversed;      /* a > b is b < a */
} Operator;

static inline Operator operator_for(uint32_t op) {
    static const Operator OF_FORMULAS[FIRST_FUNCTION] = {
        [OP_ADD] = {.operation = py_add, DO_ADD},
        [OP_SUB] = {.operation = py_subtract, DO_SUBTRACT},
        [OP_MUL] = {.operation = py_multiply, DO_MULTIPLY},
        [OP_DIV] = {.operation = py_divide, DO_DIVIDE},
        [OP_FLOORDIV] = {.operation = py_floor_divide, DO_FLOOR_DIVIDE},
        [OP_MOD] = {.operation = py_modulo, DO_MODULO},
        [OP_POW] = {.operation = py_power},
        [OP_NEG] = {.operation = py_negative, DO_NEGATIVE},
        [OP_POS] = {.operation = py_positive, DO_POSITIVE},
        [OP_LT] = {.operation = py_less, DO_LESS, DO_BRANCH_LESS},
        [OP_LE] = {.operation = py_less_equal, DO_LESS_EQUAL, DO_BRANCH_LESS_EQUAL},
        [OP_GT] = {.operation = py_less, DO_LESS, DO_BRANCH_LESS, true},
        [OP_GE] = {.operation = py_less_equal, DO_LESS_EQUAL, DO_BRANCH_LESS_EQUAL, true},
        [OP_EQ] = {.operation = py_equal, DO_EQUAL, DO_BRANCH_EQUAL},
        [OP_NE] = {.operation = py_not_equal, DO_NOT_EQUAL},
        [OP_BITAND] = {.operation = py_bit_and},
        [OP_BITOR] = {.operation = py_bit_or},
        [OP_BITXOR] = {.operation = py_bit_xor},
        [OP_INVERT] = {.operation = py_invert},
        [OP_NOT] = {.operation = py_not, DO_NOT},
    };
    static const Operation OF_PROGRAMS[OP_IS_NOT - OP_NAME + 1] = {
        [OP_LEFT_SHIFT - OP_NAME] = py_left_shift,
        [OP_RIGHT_SHIFT - OP_NAME] = py_right_shift,
        [OP_IN - OP_NAME] = py_in,
        [OP_NOT_IN - OP_NAME] = py_not_in,
        [OP_IS - OP_NAME] = py_is,
        [OP_IS_NOT - OP_NAME] = py_is_not,
    };
    if (op < FIRST_FUNCTION) return OF_FORMULAS[op];
    return (Operator){.operation = op >= OP_NAME && op <= OP_IS_NOT ? OF_PROGRAMS[op - OP_NAME] : NULL};
}

static inline Register compile_operator(Compiler *compiler, const Syntax *node, Register wanted) {
    Operator meaning = operator_for(node->op);
    if (!meaning.operation) refuse(compiler, "_div_");
    if (node->op == OP_MOD && node_at(compiler, node->args[0])->op == OP_STRING) refuse(compiler, "%");
    uint32_t mark = compiler->free_register;
    Operands operands = {.count = node->arity};
    for (int at = 0; at < node->arity; at++)
        operands.places[at ^ meaning.is_reversed] = compile_argument(compiler, node, at);
    compiler->free_register = mark;
    return compute(compiler, meaning.opcode, meaning.operation, &operands, wanted);
}

/* ---- Conditions. Each function jumps if its condition's truth is `sense`, and otherwise falls through. ---- */

static void emit_branch(Compiler *compiler, Opcode opcode, Operation operation, const Operands *operands, bool sense,
                        Jumps *jumps) {
    Value truth;
    if (!fold_constants(compiler, operation, operands, &truth)) {
        Instruction *branch = emit_operation(compiler, opcode, operation, operands, SCRATCH);
        branch->sense = sense;
        add_jump(compiler, branch, jumps);
    } else if (truth.as.whole == sense) {
        emit_jump(compiler, jumps);
    }
}

static inline void branch_on_truth(Compiler *compiler, Register value, bool sense, Jumps *jumps) {
    emit_branch(compiler, DO_BRANCH_TRUE, py_bool, OPERANDS(value), sense, jumps);
}

static void branch_on_comparison(Compiler *compiler, uint32_t op, Register left, Register right, bool sense,
                                 Jumps *jumps) {
    Operator meaning = operator_for(op == OP_NE ? OP_EQ : op);
    const Operands *operands = meaning.is_reversed ? OPERANDS(right, left) : OPERANDS(left, right);
    if (meaning.branch)
        emit_branch(compiler, meaning.branch, meaning.operation, operands, sense != (op == OP_NE), jumps);
    else
        branch_on_truth(compiler, compute(compiler, DO_CALL, meaning.operation, operands, ANYWHERE), sense, jumps);
}

/* a < b < c evaluates b once, and c only if a < b. */
static void branch_on_chain(Compiler *compiler, const Syntax *chain, bool sense, Jumps *jumps) {
    const Tree *tree = compiler->frame->tree;
    Jumps broken = NO_JUMPS;
    Register left = compile_argument(compiler, &tree->nodes[chain->first_item], 0);
    FOR_EACH_ITEM(item, tree, chain) {
        Register right = compile_argument(compiler, &tree->nodes[item], 1);
        if (tree->next_item[item] == NO_NODE)
            branch_on_comparison(compiler, tree->nodes[item].op, left, right, sense, jumps);
        else
            branch_on_comparison(compiler, tree->nodes[item].op, left, right, false, sense ? &broken : jumps);
        left = right;
    }
    land(compiler, broken);
}

static void compile_branch(Compiler *compiler, const Syntax *node, bool sense, Jumps *jumps) {
    uint32_t mark = compiler->free_register;
    descend(compiler);
    if (node->op == OP_NOT) {
        compile_branch(compiler, node_at(compiler, node->args[0]), !sense, jumps);
    } else if (node->op == OP_AND || node->op == OP_OR) {
        bool decides = node->op == OP_OR;
        Jumps decided = NO_JUMPS;
        compile_branch(compiler, node_at(compiler, node->args[0]), decides, decides == sense ? jumps : &decided);
        compile_branch(compiler, node_at(compiler, node->args[1]), sense, jumps);
        land(compiler, decided);
    } else if (node->op >= OP_LT && node->op <= OP_NE) {
        Register left = compile_argument(compiler, node, 0);
        branch_on_comparison(compiler, node->op, left, compile_argument(compiler, node, 1), sense, jumps);
    } else if (node->op == OP_CHAIN) {
        branch_on_chain(compiler, node, sense, jumps);
    } else {
        branch_on_truth(compiler, compile_expression(compiler, node, ANYWHERE), sense, jumps);
    }
    ascend(compiler);
    compiler->free_register = mark;
}

/* ---- Expressions that choose ---- */

static Register compile_and_or(Compiler *compiler, const Syntax *node) {
    Register result = new_register(compiler);
    Jumps decided = NO_JUMPS;
    compile_into(compiler, node_at(compiler, node->args[0]), result);
    branch_on_truth(compiler, result, node->op == OP_OR, &decided);
    compile_into(compiler, node_at(compiler, node->args[1]), result);
    land(compiler, decided);
    return result;
}

static Register compile_choice(Compiler *compiler, const Syntax *condition, const Syntax *yes, const Syntax *no,
                               Register wanted) {
    Register result = wanted_or_new(compiler, wanted);
    Jumps otherwise = NO_JUMPS, done = NO_JUMPS;
    compile_branch(compiler, condition, false, &otherwise);
    compile_into(compiler, yes, result);
    emit_jump(compiler, &done);
    land(compiler, otherwise);
    compile_into(compiler, no, result);
    land(compiler, done);
    return result;
}

/* ---- Sequences ---- */

static Register compile_display(Compiler *compiler, const Syntax *node, Register wanted) {
    uint32_t mark = compiler->free_register;
    Operands items = {.count = 0};
    if (node->index <= MOST_OPERANDS) {
        FOR_EACH_ITEM(item, compiler->frame->tree, node) {
            items.places[items.count++] = compile_expression(compiler, node_at(compiler, item), ANYWHERE);
        }
        compiler->free_register = mark;
        if (node->op == OP_TUPLE) return compute(compiler, DO_CALL, build_tuple, &items, wanted);
        return emit_operation(compiler, DO_CALL, build_list, &items, wanted_or_new(compiler, wanted))->target;
    }
    Register list = emit_operation(compiler, DO_CALL, build_list, &items, new_register(compiler))->target;
    items.places[items.count++] = list;
    FOR_EACH_ITEM(item, compiler->frame->tree, node) {
        items.places[items.count++] = compile_expression(compiler, node_at(compiler, item), ANYWHERE);
        if (items.count < MOST_OPERANDS && compiler->frame->tree->next_item[item] != NO_NODE) continue;
        emit_operation(compiler, DO_CALL, py_append, &items, SCRATCH);
        items.count = 1;
        compiler->free_register = list + 1;
    }
    return node->op == OP_TUPLE ? compute(compiler, DO_CALL, py_tuple, &items, list) : list;
}

/* The sequence, and then the index or the three parts of the slice. */
static Operands compile_subscript(Compiler *compiler, const Syntax *node) {
    Operands operands = {{compile_argument(compiler, node, 0)}, 1};
    const Syntax *index = node_at(compiler, node->args[1]);
    if (index->op != OP_SLICE) operands.places[operands.count++] = compile_argument(compiler, node, 1);
    for (int part = 0; index->op == OP_SLICE && part < index->arity; part++) {
        bool is_missing = index->args[part] == NO_NODE;
        operands.places[operands.count++] =
            is_missing ? constant(compiler, NONE_VALUE) : compile_argument(compiler, index, part);
    }
    return operands;
}

static inline Register compile_item(Compiler *compiler, const Syntax *node, Register wanted) {
    uint32_t mark = compiler->free_register;
    Operands operands = compile_subscript(compiler, node);
    compiler->free_register = mark;
    return compute(compiler, DO_CALL, operands.count == 2 ? py_get_item : py_get_slice, &operands, wanted);
}

static inline Register compile_string(Compiler *compiler, const Syntax *node) {
    Str *literal = &compiler->literals[compiler->program.first_constant];
    *literal = (Str){compiler->frame->tree->letters + node->start, node->index};
    return constant(compiler, (Value){{.str = literal}, TYPE_STR});
}

OPERATION(exceed_limit) {
    fail(machine, OVER_LIMIT);
}

static inline Register compile_compound(Compiler *compiler, const Syntax *node, Register wanted) {
    static const Syntax TRUE_LEAF = {.op = OP_TRUTH, .number = 1}, FALSE_LEAF = {.op = OP_TRUTH};
    switch (node->op) {
    case OP_CALL:
        return compile_call(compiler, node, wanted);
    case OP_AND:
    case OP_OR:
        return compile_and_or(compiler, node);
    case OP_IF:
        return compile_choice(compiler, node_at(compiler, node->args[0]), node_at(compiler, node->args[1]),
                              node_at(compiler, node->args[2]), wanted);
    case OP_CHAIN:
        return compile_choice(compiler, node, &TRUE_LEAF, &FALSE_LEAF, wanted);
    case OP_LIST:
    case OP_TUPLE:
        return compile_display(compiler, node, wanted);
    case OP_SUBSCRIPT:
        return compile_item(compiler, node, wanted);
    case OP_COMPREHENSION:
        return compile_comprehension(compiler, node, 0);
    case OP_GENERATOR:
        refuse(compiler, "for");
    case OP_ATTRIBUTE:
        refuse_name(compiler, node_at(compiler, node->args[1]));
    case OP_HUGE_INTEGER:
        return compute(compiler, DO_CALL, exceed_limit, &(Operands){.count = 0}, wanted);
    default:
        return compile_operator(compiler, node, wanted);
    }
}

static Register compile_expression(Compiler *compiler, const Syntax *node, Register wanted) {
    switch (node->op) {
    case OP_VARIABLE:
    case OP_NAME:
        return compile_name(compiler, node);
    case OP_INTEGER:
        return constant(compiler, int_value(integer_of(node)));
    case OP_FLOAT:
        return constant(compiler, float_value(node->number));
    case OP_TRUTH:
        return constant(compiler, bool_value(node->number != 0));
    case OP_NONE:
        return constant(compiler, NONE_VALUE);
    case OP_STRING:
        return compile_string(compiler, node);
    }
    descend(compiler);
    Register result = compile_compound(compiler, node, wanted);
    ascend(compiler);
    return result;
}
