/* The artificial ant. With its program as a table, a step is three loads and no branch. One ant would wait on each
 * load, so several walk in turn. Programs with the same table share a walk. */
#pragma once
#include "domains/ant/reflexes.h"
#include "engine/table.h"

enum { LANES = 8, STRIDE = 128 /* steps between looks at whether the ants are done */, MOST_WALKS_KEPT = 32768 };

/* A pose is 16 * the cell ahead + 4 * the heading, so `poses[pose + action]` is the next one. */
enum { POSES_PER_CELL = 16, POSES_PER_HEADING = 4 };

typedef union {
    uint8_t lanes[LANES];
    uint64_t all;
} Cell;

typedef struct {
    _Alignas(CACHE_LINE) Flow flow;
    Buffer scratch, tables;
    size_t tables_used;
    Cell *cells;
} Workspace;

typedef struct {
    uint64_t hash; /* of its table; 0 if the text is not a program */
    size_t table;  /* where that starts in its worker's tables */
    uint32_t worker;
} Program;

static const uint64_t NOT_WALKED = UINT64_MAX;

typedef struct {
    Evaluator base;
    Arena arena;
    uint32_t threads, pellet_count, start;
    uint64_t steps;
    uint32_t *poses, *pellets;
    Workspace *workspaces;
    Table walks;              /* from a table's hash to the pellets that it leaves */
    Buffer programs, walkers; /* of the batch: a Program for each text, and the indices of those that must walk */
    Batch *batch;
    Team *team;
} World;

static const Reflex ASLEEP[2] = {{0, STAY, 0}, {0, STAY, 1}};

typedef struct {
    const Reflex *states[LANES];
    size_t poses[LANES];
} Ants;

static inline void take_step(const uint32_t *poses, Cell *cells, Ants *ants, int lane) {
    uint8_t *food = &cells[ants->poses[lane] / POSES_PER_CELL].lanes[lane];
    const Reflex *reflex = ants->states[lane] + *food;
    ants->poses[lane] = poses[ants->poses[lane] + reflex->action];
    ants->states[lane] += reflex->next;
    *food = (uint8_t)reflex->food_left;
}

/* The lanes are written out so that the ants stay in registers: compilers do not reliably unroll a loop of them. */
static void walk(const uint32_t *poses, Cell *cells, Ants *ants, int count, uint64_t steps) {
    Ants now = *ants;
    for (; steps && count <= 2; steps--) {
        take_step(poses, cells, &now, 0);
        take_step(poses, cells, &now, 1);
    }
    for (; steps; steps--) {
        take_step(poses, cells, &now, 0);
        take_step(poses, cells, &now, 1);
        take_step(poses, cells, &now, 2);
        take_step(poses, cells, &now, 3);
        take_step(poses, cells, &now, 4);
        take_step(poses, cells, &now, 5);
        take_step(poses, cells, &now, 6);
        take_step(poses, cells, &now, 7);
    }
    *ants = now;
}

static void lay_trail(const World *world, Cell *cells) {
    for (uint32_t at = 0; at < world->pellet_count; at++)
        cells[world->pellets[at]].all = 0x0101010101010101u;
}

static void count_pellets(const World *world, const Cell *cells, uint32_t *left) {
    memset(left, 0, LANES * sizeof *left);
    for (uint32_t at = 0; at < world->pellet_count;) {
        Cell sums = {.all = 0}; /* a byte for each lane, so 255 pellets at a time */
        const uint32_t end = at + UINT8_MAX < world->pellet_count ? at + UINT8_MAX : world->pellet_count;
        for (; at < end; at++)
            sums.all += cells[world->pellets[at]].all;
        for (int lane = 0; lane < LANES; lane++)
            left[lane] += sums.lanes[lane];
    }
}

/* A long budget ends early once every ant has eaten all or is back where it was with no more eaten.
 * The place to compare with moves on after twice as long each time, which finds a cycle of any length. */
static bool run_ants(World *world, uint32_t worker, Ants *ants, int count, uint32_t *left) {
    Cell *cells = world->workspaces[worker].cells;
    uint64_t stride = 8 * (STRIDE + (uint64_t)world->pellet_count);
    uint32_t marked_left[LANES] = {0};
    uint32_t done = 0;
    Ants marked = *ants;
    lay_trail(world, cells);
    uint64_t steps = world->steps;
    for (uint64_t strides = 1;; strides++) {
        walk(world->poses, cells, ants, count, steps < stride ? steps : stride);
        count_pellets(world, cells, left);
        for (int lane = 0; lane < count; lane++) {
            bool again = left[lane] == marked_left[lane] && ants->poses[lane] == marked.poses[lane]
                         && ants->states[lane] == marked.states[lane];
            done |= (uint32_t)(again || !left[lane]) << lane;
        }
        if (steps <= stride || done == (1u << count) - 1) return true;
        if (world->team->stopped(world->team, worker)) return false;
        steps -= stride;
        if (!(strides & (strides - 1))) {
            marked = *ants;
            memcpy(marked_left, left, sizeof marked_left);
        }
    }
}

static inline double *row_of(const World *world, size_t index) {
    return world->batch->scores + index * (EXTRAS + world->base.extras);
}

static void compile_programs(void *context, uint32_t worker, size_t begin, size_t end) {
    World *world = context;
    Workspace *workspace = &world->workspaces[worker];
    for (size_t index = begin; index < end; index++) {
        Program *program = (Program *)world->programs.bytes + index;
        *program = (Program){0, workspace->tables_used, worker};
        enum Outcome outcome = read_flow(&workspace->flow, world->batch->texts[index]);
        if (outcome == MALFORMED) {
            world->batch->outcomes[index] = MALFORMED;
        } else if (outcome == SCORED
                   && compile_reflexes(&workspace->flow, &workspace->scratch, &workspace->tables,
                                       &workspace->tables_used)) {
            program->hash = hash_bytes((Reflex *)workspace->tables.bytes + program->table,
                                       (workspace->tables_used - program->table) * sizeof(Reflex));
            row_of(world, index)[SIZE] = workspace->flow.size;
        } else {
            world->team->stop(world->team, STOP_MEMORY);
        }
    }
}

static void walk_group(World *world, uint32_t worker, const size_t *walkers, int count) {
    const Program *programs = world->programs.bytes;
    uint32_t left[LANES];
    Ants ants;
    for (int lane = 0; lane < LANES; lane++) {
        ants.states[lane] = ASLEEP;
        ants.poses[lane] = world->start;
    }
    for (int lane = 0; lane < count; lane++) {
        const Program *program = &programs[walkers[lane]];
        ants.states[lane] = (Reflex *)world->workspaces[program->worker].tables.bytes + program->table;
    }
    if (!run_ants(world, worker, &ants, count, left)) return;
    for (int lane = 0; lane < count; lane++) {
        double *row = row_of(world, walkers[lane]);
        row[FITNESS] = left[lane];
        for (uint32_t at = 0; at < world->base.extras; at++)
            row[EXTRAS + at] = world->workspaces[worker].cells[world->pellets[at]].lanes[lane];
        world->batch->outcomes[walkers[lane]] = SCORED;
    }
}

static void walk_groups(void *context, uint32_t worker, size_t begin, size_t end) {
    World *world = context;
    for (; begin < end; begin += LANES)
        walk_group(world, worker, (size_t *)world->walkers.bytes + begin,
                   end - begin < LANES ? (int)(end - begin) : LANES);
}

/* The first program with each new table walks. So does every one, when each pellet is a case. */
static size_t choose_walkers(World *world) {
    const Program *programs = world->programs.bytes;
    size_t count = 0;
    for (size_t index = 0; index < world->batch->count; index++) {
        if (!programs[index].hash || (!world->base.extras && table_find(&world->walks, programs[index].hash))) continue;
        *table_insert(&world->walks, programs[index].hash) = NOT_WALKED;
        ((size_t *)world->walkers.bytes)[count++] = index;
    }
    return count;
}

static void share_walks(World *world) {
    const Program *programs = world->programs.bytes;
    for (size_t index = 0; index < world->batch->count; index++) {
        uint64_t *left = programs[index].hash ? table_find(&world->walks, programs[index].hash) : NULL;
        if (!left) continue;
        if (world->batch->outcomes[index] == SCORED) {
            *left = (uint64_t)row_of(world, index)[FITNESS];
        } else if (*left != NOT_WALKED && !world->base.extras) {
            row_of(world, index)[FITNESS] = (double)*left;
            world->batch->outcomes[index] = SCORED;
        }
    }
}

static void score_ants(Evaluator *self, Batch *batch, Team *team) {
    World *world = (World *)self;
    world->batch = batch;
    world->team = team;
    for (uint32_t worker = 0; worker < world->threads; worker++)
        world->workspaces[worker].tables_used = 0;
    if (world->walks.count > MOST_WALKS_KEPT) table_clear(&world->walks);
    if (!table_reserve(&world->walks, batch->count) || !buffer_reserve(&world->programs, batch->count * sizeof(Program))
        || !buffer_reserve(&world->walkers, batch->count * sizeof(size_t))) {
        team->stop(team, STOP_MEMORY);
        return;
    }
    team->share(team, batch->count, LANES, compile_programs, world);
    if (team->stopped(team, 0)) return;
    team->share(team, choose_walkers(world), LANES, walk_groups, world);
    share_walks(world);
}

static void close_world(Evaluator *self) {
    World *world = (World *)self;
    for (Workspace *workspace = world->workspaces; workspace && workspace < world->workspaces + world->threads;
         workspace++) {
        free_flow(&workspace->flow);
        free(workspace->scratch.bytes);
        free(workspace->tables.bytes);
    }
    table_free(world->walks);
    free(world->programs.bytes);
    free(world->walkers.bytes);
    arena_free(world->arena);
}

/* Headings are east, south, west and north, on a torus. */
static uint32_t pose_of(uint32_t rows, uint32_t columns, uint32_t row, uint32_t column, uint32_t heading) {
    if (heading % 2)
        row = heading == 1 ? (row + 1 == rows ? 0 : row + 1) : (row ? row : rows) - 1;
    else
        column = heading == 0 ? (column + 1 == columns ? 0 : column + 1) : (column ? column : columns) - 1;
    return (row * columns + column) * POSES_PER_CELL + heading * POSES_PER_HEADING;
}

static void *open_ant(const uint8_t *food, uint32_t rows, uint32_t columns, uint32_t start, uint64_t steps,
                      uint32_t threads, bool cases) {
    Arena arena = {0};
    World *world = arena_take(&arena, 1, sizeof(World));
    if (!world) return NULL;
    uint32_t area = rows * columns;
    *world = (World){
        .base = {score_ants, close_world, 0}, .arena = arena, .threads = threads, .steps = steps, .walks = table_of(1)};
    ARENA_ARRAY(&world->arena, world->poses, (size_t)area * POSES_PER_CELL);
    ARENA_ARRAY(&world->arena, world->pellets, area);
    if (ARENA_ARRAY(&world->arena, world->workspaces, threads))
        for (uint32_t worker = 0; worker < threads; worker++)
            ARENA_ARRAY(&world->arena, world->workspaces[worker].cells, area);
    if (world->arena.failed) {
        close_world(&world->base);
        return NULL;
    }

    for (uint32_t cell = 0; cell < area; cell++) {
        if (food[cell]) world->pellets[world->pellet_count++] = cell;
        const uint32_t row = cell / columns;
        const uint32_t column = cell % columns;
        for (uint32_t heading = 0; heading < 4; heading++) {
            const uint32_t pose = pose_of(rows, columns, row, column, heading);
            uint32_t *next = world->poses + pose;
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
    Workspace *workspace = world->workspaces;
    Ants ant = {{NULL}, {world->start}};
    uint32_t moves = 0;
    uint32_t left = world->pellet_count;
    if (read_flow(&workspace->flow, (Text){text, length}) == SCORED
        && compile_reflexes(&workspace->flow, &workspace->scratch, &workspace->tables, &(size_t){0}))
        ant.states[0] = workspace->tables.bytes;
    lay_trail(world, workspace->cells);
    while (ant.states[0] && left && steps--) {
        size_t ahead = ant.poses[0] / POSES_PER_CELL;
        uint8_t food = workspace->cells[ahead].lanes[0];
        if (ant.states[0][food].action == MOVE) {
            path[moves++] = (uint32_t)ahead;
            left -= food;
        }
        take_step(world->poses, workspace->cells, &ant, 0);
    }
    return moves;
}
