// The white body of a fall, as a volume.
#include "export/water/parts.h"

#include "export/plume.h"
#include "geometry/bricks.h"
#include "solvers/sources/source.h"

// The box of all but a few strays, on a lattice that is fixed in the world so that films do not shimmer.
static Box usual_bounds(const Splashes *spray, float cell) {
    enum { BINS = 512 };
    Box all = box_empty();
    float ends[2][3];
    for (size_t i = 0; i < spray->count; i++)
        all = box_with(all, spray->items[i].position);
    for (int axis = 0; axis < 3; axis++) {
        size_t bins[BINS] = {0}, sum = 0;
        float low = component(all.low, axis), width = (component(all.high, axis) - low) / BINS + 1e-9f;
        for (size_t i = 0; i < spray->count; i++)
            bins[(int)minf((component(spray->items[i].position, axis) - low) / width, BINS - 1)]++;
        ends[0][axis] = ends[1][axis] = low;
        for (int k = 0; k < BINS && sum < spray->count - spray->count / 500; sum += bins[k++]) {
            ends[0][axis] = sum <= spray->count / 500 ? low + width * (float)k : ends[0][axis];
            ends[1][axis] = low + width * (float)(k + 1);
        }
        ends[0][axis] = cell * (floorf(ends[0][axis] / cell) - 4), ends[1][axis] += 4 * cell;
    }
    return (Box){{ends[0][0], ends[0][1], ends[0][2]}, {ends[1][0], ends[1][1], ends[1][2]}};
}

static void deposit(const Volume *volume, Vec3 at, float extinction) {
    int x = cell_of(at.x), y = cell_of(at.y), z = cell_of(at.z);
    const int *size = volume->size;
    if (x < 0 || y < 0 || z < 0 || x + 1 >= size[0] || y + 1 >= size[1] || z + 1 >= size[2])
        return;
    Vec3 t = sub3(at, vec3((float)x, (float)y, (float)z));
    for (int k = 0; k < 8; k++)
        volume->extinction[((size_t)(z + (k >> 2)) * size[1] + y + (k >> 1 & 1)) * size[0] + x + (k & 1)] +=
            extinction * (k & 1 ? t.x : 1 - t.x) * (k & 2 ? t.y : 1 - t.y) * (k & 4 ? t.z : 1 - t.z);
}

// Each particle is drawn out behind it, as the eye or a shutter sees it.
bool mist_add_torrent(Context *ctx, const Showing *showing, const Splashes *spray, float share) {
    static const float CELLS[] = {5, 8, 12}, MOST_CELLS[] = {2e6f, 8e6f, 3e7f}; // by quality; the first to a puff
    const float exposure = 0.014f * showing->world->waters.plan.streak;
    float cell = showing->world->waters.mist.size / (2 * CELLS[showing->quality]);
    Box box = usual_bounds(spray, cell);
    for (Vec3 size = box_size(box); size.x * size.y * size.z > MOST_CELLS[showing->quality] * cell * square(cell);)
        cell *= 1.26f, size = box_size(box = usual_bounds(spray, cell));
    Volume volume;
    if (!cloud_add(ctx, &showing->world->model.scene, box, cell, spray_colour(&showing->world->waters.plan), &volume))
        return false;
    for (const Splash *s = spray->items; s < spray->items + spray->count; s++) {
        Vec3 at = sub3(scale3(sub3(s->position, box.low), 1 / cell), vec3(0.5f, 0.5f, 0.5f));
        Vec3 trail = scale3(s->velocity, -minf(exposure, s->age) / cell);
        float stops = ceilf(minf(length3(trail), 24) + 0.01f), radius = (float)cbrt(s->volume / sphere_volume(1));
        for (int k = 0; k < (int)stops; k++)
            deposit(&volume, along3(at, trail, (float)k / stops),
                    share * PI_F * square(radius / cell) / (cell * stops));
    }
    return true;
}
