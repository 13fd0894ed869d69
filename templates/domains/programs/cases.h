/* The cases of a problem, laid out in groups that run in lockstep. */
#pragma once
#include "domains/programs/lanes.h"

typedef struct {
    uint32_t *numbers; /* of the cases, in order */
    uint32_t count;
    uint32_t width;   /* the cases in a group */
    uint32_t columns; /* the values in a case */
    Lanes *values;    /* by group, and then by column */
} CaseGroups;

typedef struct {
    const uint32_t *numbers;
    uint32_t count;
    Mask lanes;
    const Lanes *columns;
} CaseGroup;

static inline uint32_t group_count(const CaseGroups *groups) {
    return (groups->count + groups->width - 1) / groups->width;
}

static inline CaseGroup group_at(const CaseGroups *groups, uint32_t number) {
    uint32_t first = number * groups->width, left = groups->count - first;
    uint32_t count = left < groups->width ? left : groups->width;
    Mask lanes = UINT64_MAX >> (LANES - count);
    return (CaseGroup){groups->numbers + first, count, lanes, groups->values + (size_t)number * groups->columns};
}

/* Makes room for all the cases, which are tuples of one length. */
static inline CaseGroups new_case_groups(Arena *arena, const List *cases, uint32_t width) {
    CaseGroups groups = {.count = (uint32_t)cases->length, .width = width};
    groups.columns = (uint32_t)cases->items[0].as.list->length;
    ARENA_ARRAY(arena, groups.numbers, groups.count);
    ARENA_ARRAY(arena, groups.values, (size_t)group_count(&groups) * groups.columns);
    return groups;
}

/* Fills in the values of the cases that `groups` numbers. */
static void lay_out_cases(CaseGroups *groups, const List *cases) {
    for (uint32_t number = 0; number < group_count(groups); number++) {
        CaseGroup group = group_at(groups, number);
        for (uint32_t column = 0; column < groups->columns; column++) {
            Lanes *lanes = &groups->values[(size_t)number * groups->columns + column];
            for (uint32_t lane = 0; lane < group.count; lane++)
                write_lane(lanes, lane, cases->items[group.numbers[lane]].as.list->items[column]);
            classify(lanes, group.lanes);
        }
    }
}
