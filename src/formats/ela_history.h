// Climate histories for glaciers: how the equilibrium line moves over the years.
#pragma once

#include "base/memory.h"

typedef struct ElaRow {
    double year, height;
} ElaRow;

// Years rise, and count from the first row. Heights are metres.
typedef struct ElaHistory {
    ARRAY(ElaRow) rows;
    bool is_relative; // the heights are changes, and not altitudes
} ElaHistory;

// Reads a table with a column of years, and one of the line's altitude, its change, or the change in temperature.
// Free the rows even when this fails.
bool ela_history_read(Context *ctx, const char *path, ElaHistory *history);
// The mean between two years, or the value at one. It runs straight between rows, and level beyond the ends.
double ela_history_mean(const ElaHistory *history, double from, double to);
