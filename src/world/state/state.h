// State files: the whole world, in an archive.
#pragma once

#include "formats/archive.h"
#include "world/world.h"

// Raise it whenever fields change, keep reading the older ones, and add a sample to tests/states.
enum { STATE_VERSION = 1 };

bool state_is_file(const char *path);
// `divided` may be NULL; else the other ranks must be serving it.
bool state_write(Context *ctx, const World *world, const struct Portions *divided, const char *path);
// Fills a world that has no model yet. Free it even when this fails.
bool state_read(Context *ctx, const char *path, World *world);

// All that effects change: the stores, the clock and the ledger. Reading replaces them in a world that has its model.
void archive_matter(Archive *archive, World *world);
