/* The artificial ant. A program becomes a table from (state, food ahead) to (action, next state), so that a step
 * is three loads and no branch. One ant would wait on each load, so several walk in turn. */
#pragma once

enum Action { LEFT, RIGHT, MOVE, STAY };
enum { LANES = 8, STRIDE = 128 /* steps between looks at whether the ants are done */ };

/* A pose is 16 * the cell ahead + 4 * the heading, so `poses[pose + action]` is the next one. */
enum { POSES_PER_CELL = 16, POSES_PER_HEADING = 4 };

/* A state is a pair of these: without food ahead, and with. */
typedef struct Reflex {
    const struct Reflex *next;
    uint32_t action;
    uint8_t food_left;
} Reflex;

typedef union {
    uint8_t lanes[LANES];
    uint64_t all;
} Cell;

typedef struct {
    _Alignas(CACHE_LINE) Flow flow;
    Buffer reflexes[LANES];
    Cell *cells;
} Colony;

typedef struct {
    Evaluator base;
    Arena arena;
    uint32_t threads, pellet_count, start;
    uint64_t steps;
    uint32_t *poses, *pellets;
    Colony *colonies;
    Batch *batch;
    Team *team;
} World;

/* Sensing is free, so each state runs on to its next action. The end of the program leads to its start, and a
 * pass without an action would go on for ever: such an ant stays. */
static const Reflex *compile_reflexes(const Flow *flow, Buffer *memory) {
    if (!buffer_reserve(memory, 2 * ((size_t)flow->count + 1) * sizeof(Reflex))) return NULL;
    Reflex *states = memory->bytes, *end = states + 2 * flow->count;
    for (uint8_t food = 0; food < 2; food++) {
        uint32_t first = 0;
        while (first < flow->count && flow->nodes[first].primitive >= ACTION_COUNT) first = flow->nodes[first].next[food];
        end[food] = (Reflex){end, STAY, food};
        if (first < flow->count) {
            FlowNode node = flow->nodes[first];
            end[food] = (Reflex){states + 2 * node.next[0], node.primitive, food && node.primitive != MOVE};
        }
    }
    for (uint32_t at = flow->count; at--;) {
        FlowNode node = flow->nodes[at];
        if (node.primitive < ACTION_COUNT) {
            states[2 * at] = (Reflex){states + 2 * node.next[0], node.primitive, 0};
            states[2 * at + 1] = (Reflex){states + 2 * node.next[0], node.primitive, node.primitive != MOVE};
        } else {
            states[2 * at] = states[2 * node.next[0]];
            states[2 * at + 1] = states[2 * node.next[1] + 1];
        }
    }
    return states;
}

static const Reflex ASLEEP[2] = {{ASLEEP, STAY, 0}, {ASLEEP, STAY, 1}};

typedef struct {
    const Reflex *states[LANES];
    size_t poses[LANES];
} Ants;

static inline void take_step(const uint32_t *poses, Cell *cells, Ants *ants, int lane) {
    uint8_t *food = &cells[ants->poses[lane] / POSES_PER_CELL].lanes[lane];
    const Reflex *reflex = ants->states[lane] + *food;
    ants->poses[lane] = poses[ants->poses[lane] + reflex->action];
    ants->states[lane] = reflex->next;
    *food = reflex->food_left;
}

/* The lanes are written out so that the ants stay in registers: compilers do not reliably unroll a loop of them. */
static void walk(const uint32_t *poses, Cell *cells, Ants *ants, int count, uint64_t steps) {
    Ants now = *ants;
    for (; steps && count <= 2; steps--) take_step(poses, cells, &now, 0), take_step(poses, cells, &now, 1);
    for (; steps; steps--) {
        take_step(poses, cells, &now, 0), take_step(poses, cells, &now, 1), take_step(poses, cells, &now, 2);
        take_step(poses, cells, &now, 3), take_step(poses, cells, &now, 4), take_step(poses, cells, &now, 5);
        take_step(poses, cells, &now, 6), take_step(poses, cells, &now, 7);
    }
    *ants = now;
}

static void lay_trail(const World *world, Cell *cells) {
    for (uint32_t at = 0; at < world->pellet_count; at++) cells[world->pellets[at]].all = 0x0101010101010101u;
}

static void count_pellets(const World *world, const Cell *cells, uint32_t *left) {
    memset(left, 0, LANES * sizeof *left);
    for (uint32_t at = 0; at < world->pellet_count;) {
        Cell sums = {.all = 0}; /* a byte for each lane, so 255 pellets at a time */
        for (uint32_t end = at + 255 < world->pellet_count ? at + 255 : world->pellet_count; at < end; at++)
            sums.all += cells[world->pellets[at]].all;
        for (int lane = 0; lane < LANES; lane++) left[lane] += sums.lanes[lane];
    }
}

/* A long budget ends early once every ant has eaten all or is back where it was with no more eaten.
 * The place to compare with moves on after twice as long each time, which finds a cycle of any length. */
static bool run_ants(World *world, uint32_t worker, Ants *ants, int count, uint32_t *left) {
    Cell *cells = world->colonies[worker].cells;
    uint64_t stride = 8 * (STRIDE + (uint64_t)world->pellet_count);
    uint32_t marked_left[LANES] = {0}, done = 0;
    Ants marked = *ants;
    lay_trail(world, cells);
    for (uint64_t steps = world->steps, strides = 1;; steps -= stride, strides++) {
        walk(world->poses, cells, ants, count, steps < stride ? steps : stride);
        count_pellets(world, cells, left);
        for (int lane = 0; lane < count; lane++) {
            bool again = left[lane] == marked_left[lane] && ants->poses[lane] == marked.poses[lane] && ants->states[lane] == marked.states[lane];
            done |= (uint32_t)(again || !left[lane]) << lane;
        }
        if (steps <= stride || done == (1u << count) - 1) return true;
        if (world->team->stopped(world->team, worker)) return false;
        if (!(strides & (strides - 1))) marked = *ants, memcpy(marked_left, left, sizeof marked_left);
    }
}

static void score_group(World *world, uint32_t worker, size_t first, int count) {
    Colony *colony = &world->colonies[worker];
    Batch *batch = world->batch;
    uint32_t left[LANES], sizes[LANES];
    enum Outcome outcomes[LANES];
    Ants ants;
    for (int lane = 0; lane < LANES; lane++) ants.states[lane] = ASLEEP, ants.poses[lane] = world->start;
    for (int lane = 0; lane < count; lane++) {
        outcomes[lane] = read_flow(&colony->flow, batch->texts[first + (size_t)lane]);
        sizes[lane] = colony->flow.count;
        if (outcomes[lane] == SCORED) ants.states[lane] = compile_reflexes(&colony->flow, &colony->reflexes[lane]);
        if (outcomes[lane] == UNSCORED || !ants.states[lane]) {
            world->team->stop(world->team, STOP_MEMORY);
            return;
        }
    }
    if (!run_ants(world, worker, &ants, count, left)) return;
    for (int lane = 0; lane < count; lane++) {
        double *row = batch->scores + (first + (size_t)lane) * (EXTRAS + world->base.extras);
        if ((batch->outcomes[first + (size_t)lane] = (uint8_t)outcomes[lane]) != SCORED) continue;
        row[FITNESS] = left[lane], row[SIZE] = sizes[lane];
        for (uint32_t at = 0; at < world->base.extras; at++) row[EXTRAS + at] = colony->cells[world->pellets[at]].lanes[lane];
    }
}

static void score_groups(void *context, uint32_t worker, size_t begin, size_t end) {
    for (; begin < end; begin += LANES) score_group(context, worker, begin, end - begin < LANES ? (int)(end - begin) : LANES);
}

static void score_ants(Evaluator *self, Batch *batch, Team *team) {
    World *world = (World *)self;
    world->batch = batch, world->team = team;
    team->share(team, batch->count, LANES, score_groups, world);
}

static void close_world(Evaluator *self) {
    World *world = (World *)self;
    for (uint32_t worker = 0; world->colonies && worker < world->threads; worker++) {
        free(world->colonies[worker].flow.memory.bytes);
        for (int lane = 0; lane < LANES; lane++) free(world->colonies[worker].reflexes[lane].bytes);
    }
    arena_free(world->arena);
}

/* Headings are east, south, west and north, on a torus. */
static uint32_t pose_of(uint32_t rows, uint32_t columns, uint32_t row, uint32_t column, uint32_t heading) {
    if (heading % 2) row = heading == 1 ? (row + 1 == rows ? 0 : row + 1) : (row ? row : rows) - 1;
    else column = heading == 0 ? (column + 1 == columns ? 0 : column + 1) : (column ? column : columns) - 1;
    return (row * columns + column) * POSES_PER_CELL + heading * POSES_PER_HEADING;
}

static void *open_ant(const uint8_t *food, uint32_t rows, uint32_t columns, uint32_t start, uint64_t steps, uint32_t threads, bool cases) {
    Arena arena = {0};
    World *world = arena_take(&arena, 1, sizeof(World));
    if (!world) return NULL;
    uint32_t area = rows * columns;
    *world = (World){.base = {score_ants, close_world, 0}, .arena = arena, .threads = threads, .steps = steps};
    ARENA_ARRAY(&world->arena, world->poses, (size_t)area * POSES_PER_CELL);
    ARENA_ARRAY(&world->arena, world->pellets, area);
    if (ARENA_ARRAY(&world->arena, world->colonies, threads))
        for (uint32_t worker = 0; worker < threads; worker++) ARENA_ARRAY(&world->arena, world->colonies[worker].cells, area);
    if (world->arena.failed) return close_world(&world->base), NULL;

    for (uint32_t cell = 0; cell < area; cell++) {
        if (food[cell]) world->pellets[world->pellet_count++] = cell;
        for (uint32_t heading = 0, row = cell / columns, column = cell % columns; heading < 4; heading++) {
            uint32_t pose = pose_of(rows, columns, row, column, heading), *next = world->poses + pose;
            next[LEFT] = pose_of(rows, columns, row, column, (heading + 3) % 4);
            next[RIGHT] = pose_of(rows, columns, row, column, (heading + 1) % 4);
            next[STAY] = pose;
            world->poses[cell * POSES_PER_CELL + heading * POSES_PER_HEADING + MOVE] = pose;
        }
    }
    world->start = pose_of(rows, columns, start / columns, start % columns, 0);
    world->base.extras = cases ? world->pellet_count : 0;
    return world;
}

/* Writes the cells that the ant moves to in its first `steps` steps, and returns how many. */
static uint32_t trace_ant(void *evaluator, const char *text, size_t length, uint32_t steps, uint32_t *path) {
    World *world = evaluator;
    Colony *colony = world->colonies;
    Ants ant = {{NULL}, {world->start}};
    uint32_t moves = 0, left = world->pellet_count;
    if (read_flow(&colony->flow, (Text){text, length}) == SCORED) ant.states[0] = compile_reflexes(&colony->flow, colony->reflexes);
    lay_trail(world, colony->cells);
    while (ant.states[0] && left && steps--) {
        size_t ahead = ant.poses[0] / POSES_PER_CELL;
        uint8_t food = colony->cells[ahead].lanes[0];
        if (ant.states[0][food].action == MOVE) path[moves++] = (uint32_t)ahead, left -= food;
        take_step(world->poses, colony->cells, &ant, 0);
    }
    return moves;
}
