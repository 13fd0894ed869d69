/* From a derivation to its text. Needs the grammar's tables, and INDENTED. */
#pragma once
#include <string.h>

enum { INDENT_WIDTH = 4, WIDE_COPY = 16, PRINT_SCRATCH_MARGIN = 4 };

/* Most pieces are short, and one wide copy beats an exact one. Both ends have room to spare. */
static inline void copy_piece(char *to, const char *from, size_t length) {
    memcpy(to, from, WIDE_COPY);
    if (length > WIDE_COPY) memcpy(to, from, length);
}

/* `scratch` has room for twice the derivation's length, and its margin. It holds each step's cue, and a stack of the
 * pieces that follow unfinished children, so no depth of tree can overflow the C stack. Branches here could not be
 * predicted, so there are few. */
static int64_t print_derivation(const Derivation *derivation, uint32_t *scratch, char *restrict text) {
    static const char MARGIN[] = "\n                               ";
    const uint32_t FINISHED = CUE(PIECE_COUNT, END);
    uint32_t *child = scratch;
    uint32_t *top = scratch + derivation->length + 1;
    for (uint32_t step = 0; step < derivation->length; step++)
        child[step] = PRODUCTIONS[derivation->steps[step]].cue;
    *top++ = FINISHED;
    size_t length = 0;
    size_t line_ended = 1;
    ptrdiff_t level = 0;
    for (uint32_t cue = *child++; cue != FINISHED;) {
        const Piece *piece = &PIECES[cue / THEN_COUNT];
        const char *bytes = TEXT + piece->offset;
        size_t size = piece->length;
        if (INDENTED) {
            level += piece->indent;
            level += level < 0;
            line_ended |= piece->new_line;
            while (BLANKS_AT_STARTS && line_ended && size && (*bytes == ' ' || *bytes == '\t')) {
                bytes++;
                size--;
            }
            size_t starts_line = line_ended & (size > 0);
            size_t margin = (1 + (size_t)level * INDENT_WIDTH) & -starts_line;
            memcpy(text + length, MARGIN, sizeof MARGIN - 1);
            if (__builtin_expect(margin >= sizeof MARGIN || !length, 0)) {
                if (length + margin > PHENOTYPE_LIMIT) return -1;
                margin -= !length && margin; /* the first line needs no line end before it */
                memset(text + length + (length > 0), ' ', margin);
            }
            length += margin;
            line_ended ^= starts_line;
        }
        if (length + size > PHENOTYPE_LIMIT) return -1;
        copy_piece(text + length, bytes, size);
        length += size;

        uint32_t descends = (cue & LAST_CHILD) / LAST_CHILD;
        *top = piece->next;
        top += cue & NEXT;
        uint32_t onward = top[-1];
        cue = onward ^ ((onward ^ *child) & -descends);
        child += descends;
        top -= 1 - descends;
    }
    text[length] = 0;
    return (int64_t)length;
}
