/* The evaluator that hands each batch to Python. */
#include "engine/memory.h"

typedef bool (*PythonScore)(void *handle, Batch *batch, Team *team, const char *joined, size_t length);

typedef struct {
    Evaluator base;
    void *handle;
    PythonScore score;
    Buffer joined;
} Function;

/* The texts are joined by a byte that UTF-8 never has, so that Python can split them in one call. */
static void score_function(Evaluator *self, Batch *batch, Team *team) {
    Function *function = (Function *)self;
    size_t length = 0;
    if (!batch->count) return;
    for (const Text *text = batch->texts; text < batch->texts + batch->count; text++) {
        if (!buffer_reserve(&function->joined, length + text->length + 1)) {
            team->stop(team, STOP_MEMORY);
            return;
        }
        char *joined = function->joined.bytes;
        memcpy(joined + length, text->bytes, text->length);
        length += text->length;
        joined[length++] = '\xff';
    }
    if (!function->score(function->handle, batch, team, function->joined.bytes, length - 1))
        team->stop(team, STOP_PYTHON);
}

static void close_function(Evaluator *self) {
    free(((Function *)self)->joined.bytes);
    free(self);
}

static void *open_function(void *handle, PythonScore score, uint32_t extras) {
    Function *function = malloc(sizeof *function);
    if (function) *function = (Function){{score_function, close_function, extras}, handle, score, {0}};
    return function;
}

static bool out_of_time(Team *team) {
    return team->stopped(team, 0);
}
