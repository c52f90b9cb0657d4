// The fields of the glaciers.
#include "world/state/parts.h"

void archive_glacier(Archive *a, World *world) {
    archive_relief(a, world, &world->glacier.bed);
}
