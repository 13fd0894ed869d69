/* From text to the nodes that the user's unit interprets. flow.h reads calls without arguments, so numbers are taken
 * out of the text first, and given back to the nodes, which are in the order of the text. */
#pragma once
#include "domains/c/link.h"
#include "domains/statements/flow.h"

/* The expressions' reader of numbers; flow.h has a function of this name too. */
#define skip_blanks skip_number_blanks
#include "domains/c/numbers.h"
#undef skip_blanks

typedef struct {
    int primitive;
    double numbers[SGEC_MOST_NUMBERS];
} Call;

typedef struct {
    Flow flow;
    Buffer text, calls, nodes;
} Program;

static inline bool starts_number(char letter) {
    return is_digit(letter) || letter == '-' || letter == '+' || letter == '.';
}

/* Reads the numbers after a call's "(". Returns the place of its ")", or NULL. */
static inline const char *read_numbers(const char *at, Call *call) {
    uint32_t count = PARAMETERS[call->primitive].count;
    for (uint32_t i = 0; i < count; i++) {
        at = skip_number_blanks(at, true);
        bool negative = *at == '-', whole = false;
        double number = 0;
        if (!(at = read_number(skip_number_blanks(at + (negative || *at == '+'), true), &number, &whole))) return NULL;
        if (PARAMETERS[call->primitive].whole >> i & 1 && !(number <= 0x1p53 && number == (double)(int64_t)number))
            return NULL;
        call->numbers[i] = negative ? -number : number;
        if (*(at = skip_number_blanks(at, true)) != (i + 1 < count ? ',' : ')')) return NULL;
        at += i + 1 < count;
    }
    return count ? at : NULL;
}

/* Copies the text without its numbers. Returns the number of calls that had some, or -1 if they do not fit. */
static inline int64_t take_numbers(Text *text, char *bare, Call *calls) {
    const char *start = text->bytes, *end = start + text->length, *copied = start;
    char *to = bare;
    int64_t count = 0;
    for (const char *at = start; (at = memchr(at, '(', (size_t)(end - at)));) {
        const char *name = at++;
        if (*at == ')' || !starts_number(*skip_number_blanks(at, true))) continue;
        while (name > copied && (name[-1] == ' ' || name[-1] == '\t'))
            name--;
        while (name > copied && in_name(name[-1]))
            name--;
        Call *call = &calls[count++];
        call->primitive = read_primitive(&name);
        if (call->primitive < 0 || call->primitive >= ACTION_COUNT + SENSOR_COUNT) return -1;
        memcpy(to, copied, (size_t)(at - copied));
        to += at - copied;
        if (!(at = copied = read_numbers(at, call))) return -1;
    }
    memcpy(to, copied, (size_t)(end - copied));
    to += end - copied;
    memset(to, 0, TEXT_PADDING + 1);
    *text = (Text){bare, (size_t)(to - bare)};
    return count;
}

/* Returns SCORED for a program, MALFORMED for other text, and UNSCORED when out of memory. */
static enum Outcome read_program(Program *program, Text text) {
    int64_t calls = 0, given = 0;
    if (TAKES_NUMBERS) {
        if (!buffer_reserve(&program->text, text.length + TEXT_PADDING + 1)) return UNSCORED;
        if (!buffer_reserve(&program->calls, (text.length / 4 + 1) * sizeof(Call))) return UNSCORED;
        if ((calls = take_numbers(&text, program->text.bytes, program->calls.bytes)) < 0) return MALFORMED;
    }
    enum Outcome outcome = read_flow(&program->flow, text);
    if (outcome != SCORED) return outcome;
    const uint32_t count = program->flow.count;
    if (!buffer_reserve(&program->nodes, ((size_t)count + 1) * sizeof(sgec_Node))) return UNSCORED;
    sgec_Node *nodes = program->nodes.bytes;
    for (uint32_t at = 0; at < count; at++) {
        FlowNode node = program->flow.nodes[at];
        nodes[at].sgec_primitive = node.primitive;
        nodes[at].sgec_next[0] = nodes + node.next[0], nodes[at].sgec_next[1] = nodes + node.next[1];
        if (!PARAMETERS[node.primitive].count) continue;
        if (given == calls) return MALFORMED;
        memcpy(nodes[at].sgec_numbers, ((Call *)program->calls.bytes)[given++].numbers, sizeof nodes[at].sgec_numbers);
    }
    nodes[count].sgec_primitive = ACTION_COUNT + SENSOR_COUNT;
    return SCORED;
}

static void free_program(Program *program) {
    free(program->flow.memory.bytes), free(program->text.bytes), free(program->calls.bytes), free(program->nodes.bytes);
}
