// The bed: granular matter at rest, as a height field with as many levels as the scene has.
//
// Columns stand on a square lattice that is fixed in the world. Still triangles cut a column into *stacks*: boxes that
// no triangle enters. So whatever a stack holds can be put anywhere in it without passing through a wall.
#pragma once

#include "solvers/granular/bed_physics.h"
#include "solvers/rigid/obstacles.h"

typedef struct SandBed {
    float cell;          // m; 0 while there are no stacks
    ARRAY(Stack) stacks; // those of a column follow each other, lowest first
} SandBed;

// Finds a bed's columns. It is scratch space, and follows from the bed.
typedef struct BedIndex {
    SandBed *bed;
    const Obstacles *obstacles;
    Indices slots; // a hash table of each column's first stack
    size_t columns;
    ARRAY(Around) around; // of each stack
    Barriers barriers;
} BedIndex;

bool bed_index_open(Context *ctx, BedIndex *index, SandBed *bed, const Obstacles *obstacles);
void bed_index_close(BedIndex *index);
// Whether its columns are still those of the obstacles. False on failure too.
bool bed_fits(Context *ctx, BedIndex *index);

// The first stack of the column that holds a point, or NO_INDEX.
uint32_t bed_column(const BedIndex *index, Vec3 point);
// Makes that column if need be. NO_INDEX on failure.
uint32_t bed_make_column(Context *ctx, BedIndex *index, Vec3 point);
// Makes the eight columns round a stack.
bool bed_surround(Context *ctx, BedIndex *index, uint32_t stack);
// The stack that answers for a point: the one that holds it or, close to a wall, one that it can see. Or NO_INDEX.
uint32_t bed_host(const BedIndex *index, Vec3 point);

#define EACH_STACK(bed, s, column) EACH_IN_COLUMN ((bed)->stacks.items, s, column)

static inline Vec2 stack_centre(const SandBed *bed, const Stack *stack) {
    return vec2(((float)stack->x + 0.5f) * bed->cell, ((float)stack->y + 0.5f) * bed->cell);
}

static inline Box stack_box(const SandBed *bed, const Stack *stack, float low, float high, float margin) {
    Vec2 centre = stack_centre(bed, stack), half = vec2(bed->cell / 2 + margin, bed->cell / 2 + margin);
    return (Box){at_height(sub2(centre, half), low), at_height(add2(centre, half), high)};
}

// The lowest level between `low` and `high` at which a moving barrier comes within `margin` of a stack's sides, or
// infinity. `scratch` belongs to the thread.
float bed_lowest_intruder(Context *ctx, const BedIndex *index, const Stack *stack, float low, float high, float margin,
                          Barriers *scratch);

enum { BED_STACK_BYTES = 2000 }; // while it is meshed
