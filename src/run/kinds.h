// Telling outputs apart by their extensions.
#pragma once

#include "base/text.h"
#include "run/land.h"
#include "run/models.h"

static inline bool is_model(const char *path) {
    return model_can_write(text_extension(path));
}
static inline bool is_picture(const char *path) {
    return render_can_write(text_extension(path));
}

static inline bool is_volume(const char *path) {
    return text_equal_nocase(text_extension(path), "vdb");
}

static inline bool is_table(const char *path) {
    return text_equal_nocase(text_extension(path), "csv");
}

static inline bool any_output(const Job *job, bool (*test)(const char *path)) {
    for (size_t i = 0; i < job->outputs.count; i++)
        if (test(job->outputs.items[i]))
            return true;
    return false;
}

static inline bool is_map(const char *path) {
    return rasters_can_write(&(Task){.kind = TASK_EFFECT}, text_extension(path));
}
