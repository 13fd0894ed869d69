/* Koza's lawnmower: mow the 64 squares of a lawn whose edges wrap around. Fitness is the squares left. */
#include <stdbool.h>

#define STEP_LIMIT 200
#define PASS_LIMIT 1
#define FITNESS_GOAL 0

enum { SIDE = 8 };

typedef struct {
    unsigned x, y, heading; /* north, west, south, east */
    int count;
    bool mown[SIDE][SIDE];
} Lawn;

static const int DX[] = {0, -1, 0, 1}, DY[] = {-1, 0, 1, 0};

void reset(Lawn *lawn) { lawn->x = lawn->y = 4; }

void left(Lawn *lawn) { lawn->heading = (lawn->heading + 1) % 4; }

/* Jumps, and mows where it lands. */
void frog(Lawn *lawn, int dx, int dy) {
    lawn->x = (lawn->x + dx) % SIDE;
    lawn->y = (lawn->y + dy) % SIDE;
    lawn->count += !lawn->mown[lawn->y][lawn->x];
    lawn->mown[lawn->y][lawn->x] = true;
}

void mow(Lawn *lawn) { frog(lawn, DX[lawn->heading], DY[lawn->heading]); }

bool mown_ahead(const Lawn *lawn) {
    return lawn->mown[(lawn->y + DY[lawn->heading]) % SIDE][(lawn->x + DX[lawn->heading]) % SIDE];
}

bool done(const Lawn *lawn) { return lawn->count == SIDE * SIDE; }

double score(const Lawn *lawn) { return SIDE * SIDE - lawn->count; }
