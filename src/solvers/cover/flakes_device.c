// Launching the kernel of flakes.cl.
#include "solvers/cover/flakes_device.h"

DECLARE_SOURCE(flakes_cl);

bool flake_device_open(Context *ctx, const Flight *flight, FlakeDevice *d) {
    *d = (FlakeDevice){{ctx}};
    d->scene = ray_tree_send(&d->stock, rays_scene(flight->scene));
    d->lying = flight->lying_snow ? ray_tree_send(&d->stock, rays_scene(flight->lying_snow)) : d->scene;
    d->starts = buffer_new(&d->stock, 0, sizeof(FlakeStart)), d->flakes = buffer_new(&d->stock, 0, sizeof(Flake));
    return context_running(ctx);
}

bool flake_device_rise(FlakeDevice *d, const Flight *flight, const FlakeStart *starts, uint32_t count, Flake *flakes) {
    const uint32_t has_lying = flight->lying_snow != NULL;
    buffer_fit(d->starts, count), buffer_fit(d->flakes, count);
    buffer_write(d->starts, 0, count, starts);
    LAUNCH(d->stock.ctx, flakes_cl, "rise", range_of_line(count), ON_TREE(d->scene), ON_TREE(d->lying), BY(has_lying),
           BY(flight->top), BY(flight->drift), BY(flight->flutter), BY(flight->first_leg), BY(flight->leg_growth),
           BY(flight->rebound), ON(d->starts), ON(d->flakes), BY(count));
    buffer_read(d->flakes, 0, count, flakes);
    return context_running(d->stock.ctx);
}
