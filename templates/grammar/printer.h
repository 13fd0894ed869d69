/* From a derivation to its text. Needs the grammar's tables, and INDENTED. */
#pragma once
#include <string.h>

enum { INDENT_WIDTH = 4, WIDE_COPY = 16 };

/* Most pieces are short, and one wide copy beats an exact one. Both ends have room to spare. */
static inline void copy_piece(char *to, const char *from, size_t length) {
    memcpy(to, from, WIDE_COPY);
    if (length > WIDE_COPY) memcpy(to, from, length);
}

/* `stack` has room for one more than the derivation's length. It holds the pieces that follow unfinished
 * children, so no depth of tree can overflow the C stack. Branches here could not be predicted, so there are few. */
static int64_t print_derivation(const Derivation *derivation, uint32_t *stack, char *text) {
    const uint32_t *step = derivation->steps;
    uint32_t at = PRODUCTIONS[*step].piece, top = 1;
    size_t length = 0, level = 0;
    bool line_ended = true;
    stack[0] = PIECE_COUNT;
    while (at != PIECE_COUNT) {
        Piece piece = PIECES[at];
        if (INDENTED) {
            level += (size_t)(piece.mark == INDENT) - (size_t)(piece.mark == DEDENT && level);
            line_ended |= piece.mark != NO_MARK;
            while (BLANKS_AT_STARTS && line_ended && piece.length && (TEXT[piece.offset] == ' ' || TEXT[piece.offset] == '\t'))
                piece.offset++, piece.length--;
            size_t starts_line = line_ended & (piece.length > 0), margin = level * INDENT_WIDTH;
            if (length + 1 + margin > PHENOTYPE_LIMIT) return -1;
            text[length] = '\n';
            length += starts_line & (length > 0);
            memset(text + length, ' ', 2 * WIDE_COPY);
            if (margin > 2 * WIDE_COPY && starts_line) memset(text + length, ' ', margin);
            length += margin & -starts_line;
            line_ended &= !starts_line;
        }
        if (length + piece.length > PHENOTYPE_LIMIT) return -1;
        copy_piece(text + length, TEXT + piece.offset, piece.length);
        length += piece.length;

        uint32_t descends = piece.then >= CHILD, ends = piece.then == END;
        stack[top] = at + 1;
        step += descends;
        uint32_t child = PRODUCTIONS[*step].piece, onward = stack[top - ends];
        at = onward ^ ((onward ^ child) & -descends);
        top += (piece.then == CHILD) - ends;
    }
    text[length] = 0;
    return (int64_t)length;
}
