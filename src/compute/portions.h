// The arrays of a store that ranks may divide, as those who write it see them.
#pragma once

#include "compute/records.h"

// A list holds only its rank's run. A plane has no `count` or `capacity`: it has room for all, with the run in place.
typedef struct Portion {
    Records records;
    Share *share;
    const int32_t *columns; // of a plane, which is divided by rows
} Portion;

enum { MOST_PORTIONS = 12 };
typedef struct Portions {
    Context *ctx; // whose ranks hold them
    Portion items[MOST_PORTIONS];
    size_t count;
} Portions;

// The one whose pointer is at that address, or NULL. `portions` may be NULL too.
const Portion *portions_find(const Portions *portions, const void *home);
bool portions_are_divided(const Portions *portions);

// Makes this rank's share an even one of so many records, and gives the room that they take. The run starts `*skipped`
// records into that.
size_t portion_plan(const Portions *portions, const Portion *portion, size_t total, size_t *skipped);

// Keeps only this rank's rows of planes of so many cells, which are whole or are divided already.
void portions_divide_planes(const Portions *portions, size_t cells);

// While the others serve, the leader may fetch one byte of every record at a time. It must dismiss them afterward.
bool portions_serve(const Portions *portions);
bool portions_fetch(const Portions *portions, const Portion *portion, size_t offset, uint8_t *plane);
bool portions_dismiss(const Portions *portions);

// Makes the store whole for an audience. `was` gets what `portions_part` needs to undo that.
bool portions_join(const Portions *portions, Audience audience, Share was[MOST_PORTIONS]);
void portions_part(const Portions *portions, const Share was[MOST_PORTIONS]);
