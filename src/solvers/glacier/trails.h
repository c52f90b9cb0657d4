// What the ice draws out along its flow: moraines, bands of clean and dirty ice, and streams. Each adds to a canvas's
// texels.
#pragma once

#include "solvers/glacier/canvas.h"
#include "solvers/glacier/features.h"

// Layers of debris: n of them hide 1 - exp(-n) of the ice.
bool trails_draw_moraines(Context *ctx, const Features *features, const Canvas *canvas, float *layers);
// Shades about 0, mostly within 1.
void trails_draw_bands(Context *ctx, const Features *features, const Canvas *canvas, float *shades);
// Meltwater beyond the ice: gravel from about 0.1, and channels from about 4.
void trails_draw_outwash(Context *ctx, const Features *features, const Canvas *canvas, float *wash);
