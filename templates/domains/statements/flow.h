/* Programs of actions, sequences and conditions, read into a flow graph.
 *
 *     Python:  if not a() and b():  elif c():  else:  pass   with indented blocks, or statements after the colon
 *     C:       if (a() == 1) { ... } else { ... }            with `;` after each action
 *     calls:   if_a(first, second)   progn(...)   prog2(...)   prog3(...)
 *
 * The includer defines ACTION_COUNT, SENSOR_COUNT and `read_primitive`, which takes the name at the cursor and
 * returns its number: the actions, the sensors, and then the sensors again as `if_` functions. */
#pragma once
#ifdef __SSE2__
#include <emmintrin.h>
#endif
#include "engine/hash.h"
#include "engine/memory.h"

/* Arcs lead forward only. One that leads to `count` ends the pass. */
typedef struct {
    uint32_t primitive;
    uint32_t next[2]; /* after a sensor that says no, and yes; after an action, the first */
} FlowNode;

typedef struct {
    Buffer memory;
    FlowNode *nodes;
    uint32_t count;
} Flow;

/* Python's own limits. */
enum { MOST_INDENTS = 100, MOST_BRACKETS = 200 };
enum { NO_PRIMITIVE = -1, NO_ARC = 0 };

/* Arcs that have no target yet. Each holds the next; arc n + 1 is next[n % 2] of node n / 2. */
typedef struct {
    uint32_t first, last;
} Arcs;

typedef struct {
    const char *at;
    FlowNode *nodes;
    uint32_t count, depth;
    int margin; /* of the line that the cursor starts; -1 at the end of the text */
    bool failed;
} FlowReader;

/* Letters, digits, `_`, `.` and whatever is not ASCII. */
static inline bool in_name(char letter) {
    static const uint64_t CODES[4] = {0x03ff400000000000u, 0x07fffffe87fffffeu, UINT64_MAX, UINT64_MAX};
    return CODES[(uint8_t)letter / 64] >> (uint8_t)letter % 64 & 1;
}

/* The word is a constant with room after it, so this folds to a comparison or two with the padded text. */
static inline __attribute__((always_inline)) bool starts_with(const char *at, const char *word, size_t length) {
    uint64_t mask = length < 8 ? ((uint64_t)1 << 8 * (length % 8)) - 1 : UINT64_MAX;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) mask = __builtin_bswap64(mask);
    size_t second = length <= 8 ? 0 : length < 16 ? length - 8 : 8;
    uint64_t differences = ((load64(at) ^ load64(word)) | (load64(at + second) ^ load64(word + second))) & mask;
    return length <= 16 ? !differences : !differences && !strncmp(at + 16, word + 16, length - 16);
}

#define STARTS_WITH(at, word) starts_with((at), word "                ", sizeof word - 1)
#define TAKE_WORD(at, word)                                                                                            \
    (STARTS_WITH(*(at), word) && !in_name((*(at))[sizeof word - 1]) && (*(at) += sizeof word - 1))

static inline int read_primitive(const char **at);

static inline void skip_blanks(FlowReader *r) {
    while (*r->at == ' ' || *r->at == '\t')
        r->at++;
}

static inline void skip_space(FlowReader *r) {
    while (*r->at == ' ' || *r->at == '\t' || *r->at == '\n')
        r->at++;
}

static inline bool take(FlowReader *r, char sign) {
    if (*r->at != sign) skip_blanks(r);
    return *r->at == sign && r->at++;
}

static inline void expect(FlowReader *r, char sign) {
    r->failed |= !take(r, sign);
}

static inline bool descend(FlowReader *r, uint32_t limit) {
    return !(r->failed |= ++r->depth >= limit);
}

/* Counts leading spaces, and may stop early. */
static inline size_t count_spaces(const char *at) {
#if defined(__SSE2__) && !defined(SGEC_PORTABLE)
    __m128i spaces = _mm_set1_epi8(' '), low = _mm_loadu_si128((const void *)at),
            high = _mm_loadu_si128((const void *)(at + 16));
    uint64_t found = (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(low, spaces))
                     | (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(high, spaces)) << 16;
    return (size_t)__builtin_ctzll(~found);
#else
    size_t count = 0;
    while (load64(at + count) == 0x2020202020202020u)
        count += 8;
    return count + 4 * STARTS_WITH(at + count, "    ");
#endif
}

/* Moves to the first word of the next line that has one. The cursor is at the start of a line. */
static inline void begin_line(FlowReader *r) {
    const char *at = r->at + count_spaces(r->at);
    int margin = (int)(at - r->at);
    for (; (uint8_t)*at <= ' '; at++) {
        if (*at == ' ')
            margin++;
        else if (*at == '\t')
            margin = (margin | 7) + 1;
        else if (*at == '\n')
            margin = 0;
        else
            break;
    }
    r->at = at;
    r->margin = *at ? margin : -1;
}

static inline void end_line(FlowReader *r) {
    r->failed |= !take(r, '\n') && *r->at;
    begin_line(r);
}

static inline uint32_t *arc_at(FlowReader *r, uint32_t arc) {
    return &r->nodes[(arc - 1) / 2].next[(arc - 1) % 2];
}

static inline Arcs join(FlowReader *r, Arcs a, Arcs b) {
    if (a.first == NO_ARC || b.first == NO_ARC) return a.first == NO_ARC ? b : a;
    *arc_at(r, a.last) = b.first;
    return (Arcs){a.first, b.last};
}

static inline void aim(FlowReader *r, Arcs arcs, uint32_t target) {
    for (uint32_t arc = arcs.first, next; arc != NO_ARC; arc = next)
        next = *arc_at(r, arc), *arc_at(r, arc) = target;
}

/* Adds the node that the arcs lead to, and returns its first arc. */
static inline Arcs add_node(FlowReader *r, Arcs entering, int primitive) {
    aim(r, entering, r->count);
    r->nodes[r->count] = (FlowNode){(uint32_t)primitive, {NO_ARC, NO_ARC}};
    uint32_t arc = 2 * r->count++ + 1;
    return (Arcs){arc, arc};
}

typedef struct {
    Arcs no, yes;
} Fork;

static inline bool is_sensor(int primitive) {
    return primitive >= ACTION_COUNT && primitive < ACTION_COUNT + SENSOR_COUNT;
}

static inline Fork add_sensor(FlowReader *r, Arcs entering, int sensor) {
    Arcs no = add_node(r, entering, sensor);
    return (Fork){no, {no.first + 1, no.first + 1}};
}

static inline bool take_call(FlowReader *r) {
    if (!memcmp(r->at, "()", 2)) return r->at += 2;
    return take(r, '(') && (expect(r, ')'), true);
}

static Fork read_condition(FlowReader *r, Arcs entering);

static inline Fork read_test(FlowReader *r, Arcs entering) {
    Fork fork = {entering, {0}};
    bool negated = false;
    for (skip_blanks(r); TAKE_WORD(&r->at, "not") || take(r, '!'); skip_blanks(r))
        negated = !negated;
    int primitive = read_primitive(&r->at);
    if (is_sensor(primitive)) {
        fork = add_sensor(r, entering, primitive);
        r->failed |= !take_call(r);
    } else if (primitive == NO_PRIMITIVE && take(r, '(') && descend(r, MOST_BRACKETS)) {
        fork = read_condition(r, entering);
        expect(r, ')');
        r->depth--;
    } else {
        r->failed = true;
    }
    skip_blanks(r);
    if ((*r->at == '=' || *r->at == '!') && r->at[1] == '=') {
        negated ^= *r->at == '!';
        r->at += 2;
        skip_blanks(r);
        if (TAKE_WORD(&r->at, "0") || TAKE_WORD(&r->at, "False") || TAKE_WORD(&r->at, "false"))
            negated = !negated;
        else
            r->failed |= !(TAKE_WORD(&r->at, "1") || TAKE_WORD(&r->at, "True") || TAKE_WORD(&r->at, "true"));
        skip_blanks(r);
    }
    return negated ? (Fork){fork.yes, fork.no} : fork;
}

static inline bool take_twice(FlowReader *r, char sign) {
    return *r->at == sign && r->at[1] == sign && (r->at += 2);
}

__attribute__((noinline)) static Fork read_condition(FlowReader *r, Arcs entering) {
    Fork either = {entering, {0}};
    do {
        Fork both = {{0}, either.no};
        do {
            Fork test = read_test(r, both.yes);
            both = (Fork){join(r, both.no, test.no), test.yes};
        } while (!r->failed && (TAKE_WORD(&r->at, "and") || take_twice(r, '&')));
        either = (Fork){both.no, join(r, either.yes, both.yes)};
    } while (!r->failed && (TAKE_WORD(&r->at, "or") || take_twice(r, '|')));
    return either;
}

static Arcs read_combination(FlowReader *r, Arcs entering, int primitive);

/* As an argument, an action needs no brackets. */
static inline Arcs read_call(FlowReader *r, Arcs entering, bool is_argument) {
    int primitive = read_primitive(&r->at);
    if (primitive < 0 || primitive >= ACTION_COUNT) return read_combination(r, entering, primitive);
    r->failed |= !take_call(r) && !is_argument;
    return add_node(r, entering, primitive);
}

static Arcs read_argument(FlowReader *r, Arcs entering) {
    skip_space(r);
    Arcs leaving = read_call(r, entering, true);
    skip_space(r);
    return leaving;
}

__attribute__((noinline)) static Arcs read_combination(FlowReader *r, Arcs arcs, int primitive) {
    if (primitive == NO_PRIMITIVE && TAKE_WORD(&r->at, "pass")) return arcs;
    bool sequence = primitive == NO_PRIMITIVE
                    && (TAKE_WORD(&r->at, "progn") || TAKE_WORD(&r->at, "prog2") || TAKE_WORD(&r->at, "prog3"));
    r->failed |= !(sequence || primitive >= ACTION_COUNT + SENSOR_COUNT) || !take(r, '(');
    if (!descend(r, MOST_BRACKETS)) return arcs;
    if (sequence) {
        do
            arcs = read_argument(r, arcs);
        while (!r->failed && take(r, ','));
    } else {
        Fork fork = add_sensor(r, arcs, primitive - SENSOR_COUNT);
        arcs = read_argument(r, fork.yes);
        expect(r, ',');
        arcs = join(r, arcs, read_argument(r, fork.no));
    }
    expect(r, ')');
    r->depth--;
    return arcs;
}

/* ---- With braces, where line ends mean nothing ---- */

static Arcs read_braced_if(FlowReader *r, Fork fork);

static Arcs read_braced_statement(FlowReader *r, Arcs arcs) {
    skip_space(r);
    if (!descend(r, MOST_BRACKETS)) return arcs;
    if (take(r, '{')) {
        for (skip_space(r); !r->failed && !take(r, '}'); skip_space(r))
            arcs = read_braced_statement(r, arcs);
    } else if (TAKE_WORD(&r->at, "if")) {
        arcs = read_braced_if(r, read_condition(r, arcs));
    } else if (!take(r, ';')) {
        arcs = read_call(r, arcs, false);
        take(r, ';');
    }
    r->depth--;
    return arcs;
}

static Arcs read_braced_if(FlowReader *r, Fork fork) {
    Arcs leaving = read_braced_statement(r, fork.yes);
    skip_space(r);
    return join(r, leaving, TAKE_WORD(&r->at, "else") ? read_braced_statement(r, fork.no) : fork.no);
}

/* ---- With indentation ---- */

static inline Arcs read_line(FlowReader *r, Arcs arcs) {
    for (arcs = read_call(r, arcs, false); *r->at != '\n' && !r->failed && take(r, ';');
         arcs = read_call(r, arcs, false)) {
        skip_blanks(r);
        if (*r->at == '\n' || !*r->at) break;
    }
    end_line(r);
    return arcs;
}

static Arcs read_block(FlowReader *r, Arcs arcs);

/* What follows the colon of a line with the given margin. */
static inline Arcs read_suite(FlowReader *r, Arcs arcs, int margin) {
    expect(r, ':');
    if (!take(r, '\n')) return read_line(r, arcs);
    begin_line(r);
    r->failed |= r->margin <= margin;
    if (descend(r, MOST_INDENTS)) arcs = read_block(r, arcs);
    r->depth--;
    return arcs;
}

/* Most conditions are one sensor, which is quicker to look for first. */
static inline Fork read_header(FlowReader *r, Arcs entering) {
    const char *at = r->at + 1;
    int primitive = *r->at == ' ' ? read_primitive(&at) : NO_PRIMITIVE;
    if (!is_sensor(primitive) || !STARTS_WITH(at, "():")) return read_condition(r, entering);
    r->at = at + 2;
    return add_sensor(r, entering, primitive);
}

__attribute__((flatten)) static Arcs read_block(FlowReader *r, Arcs arcs) {
    int margin = r->margin;
    while (r->margin == margin && !r->failed) {
        if (!TAKE_WORD(&r->at, "if")) {
            arcs = read_line(r, arcs);
            continue;
        }
        Fork fork = {arcs, {0}};
        arcs = (Arcs){0};
        do {
            fork = read_header(r, fork.no);
            arcs = join(r, arcs, read_suite(r, fork.yes, margin));
        } while (r->margin == margin && !r->failed && TAKE_WORD(&r->at, "elif"));
        arcs =
            join(r, arcs, r->margin == margin && TAKE_WORD(&r->at, "else") ? read_suite(r, fork.no, margin) : fork.no);
    }
    r->failed |= r->margin > margin;
    return arcs;
}

/* Returns SCORED for a program, MALFORMED for other text, and UNSCORED when out of memory. */
static enum Outcome read_flow(Flow *flow, Text text) {
    if (!buffer_reserve(&flow->memory, (text.length + 1) * sizeof(FlowNode))) return UNSCORED;
    FlowReader r = {.at = text.bytes, .nodes = flow->memory.bytes};
    Arcs arcs = {0};
    if (memchr(text.bytes, ':', text.length)) {
        begin_line(&r);
        r.failed = r.margin != 0;
        arcs = read_block(&r, arcs);
    } else {
        for (skip_space(&r); *r.at && !r.failed; skip_space(&r))
            arcs = read_braced_statement(&r, arcs);
    }
    if (r.failed || r.at != text.bytes + text.length) return MALFORMED;
    aim(&r, arcs, r.count);
    flow->nodes = r.nodes, flow->count = r.count;
    return SCORED;
}
