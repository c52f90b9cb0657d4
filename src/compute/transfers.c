// Transfers to and from a device. All pass through pinned memory, which a GPU reads and writes several times as fast.
#include <string.h>

#include "compute/opencl.h"
#include "compute/parallel.h"

DECLARE_SOURCE(picks_cl);

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

// It does not wait: one part is on its way while the next is copied.
void buffer_write(Buffer *buffer, size_t first, size_t count, const void *from) {
    if (!has_memory(buffer) || !count)
        return;
    Context *ctx = buffer->ctx;
    Device *device = ctx->device;
    const size_t bytes = count * buffer->size;
    device->tally.transfers++, device->tally.sent += (double)bytes;
    cl_int code = CL_SUCCESS;
    for (size_t done = 0, part; code == CL_SUCCESS && done < bytes; done += part) {
        part = least(bytes - done, STAGE_BYTES / 4);
        if (device->staged + part > STAGE_BYTES)
            code = device->cl.clFinish(device->queue), device->staged = 0;
        char *staged = device->stage + device->staged;
        parallel_copy(ctx, staged, (const char *)from + done, part);
        device->staged += (part + 63) / 64 * 64;
        if (code == CL_SUCCESS)
            code = device->cl.clEnqueueWriteBuffer(device->queue, buffer->memory, CL_FALSE, first * buffer->size + done,
                                                   part, staged, 0, NULL, NULL);
        if (code == CL_SUCCESS && done + part < bytes)
            code = device->cl.clFlush(device->queue);
    }
    opencl_check(ctx, code, "send data");
}

// The queue keeps its order, so what was staged has left before this comes.
void buffer_read(Buffer *buffer, size_t first, size_t count, void *to) {
    if (!is_usable(buffer) || !count || !device_has_room(buffer->ctx))
        return;
    Context *ctx = buffer->ctx;
    Device *device = ctx->device;
    const size_t bytes = count * buffer->size;
    device->tally.transfers++, device->tally.fetched += (double)bytes;
    for (size_t done = 0, part; done < bytes; done += part) {
        part = least(bytes - done, STAGE_BYTES);
        if (!opencl_check(ctx,
                          device->cl.clEnqueueReadBuffer(device->queue, buffer->memory, CL_TRUE,
                                                         first * buffer->size + done, part, device->stage, 0, NULL,
                                                         NULL),
                          "fetch data"))
            return;
        device->staged = 0;
        parallel_copy(ctx, (char *)to + done, device->stage, part);
    }
}

void buffers_send(Buffer *const *buffers, size_t count) {
    for (size_t k = 0; k < count && buffers[k]; k++)
        buffer_write(buffers[k], 0, buffers[k]->count, buffers[k]->twin);
}

void buffers_fetch(Buffer *const *buffers, size_t count) {
    for (size_t k = 0; k < count && buffers[k]; k++)
        buffer_read(buffers[k], 0, buffers[k]->count, buffers[k]->twin);
}

void picks_renew(Stock *stock, Picks *picks) {
    if (!picks->listed)
        picks->listed = buffer_new(stock, 0, sizeof(uint32_t)), picks->packed = buffer_new(stock, 0, sizeof(uint32_t));
    buffer_fit(picks->listed, picks->indices.count);
    buffer_write(picks->listed, 0, picks->indices.count, picks->indices.items);
}

// False if there is nothing to do.
static bool make_room(Picks *picks, Buffer *const *buffers, size_t count) {
    if (!is_usable(picks->packed) || !picks->indices.count)
        return false;
    size_t words = 0;
    for (size_t k = 0; k < count; k++)
        words += picks->indices.count * buffers[k]->size / sizeof(uint32_t);
    buffer_fit(picks->packed, picks->words.count = words);
    return ARRAY_RESERVE(picks->packed->ctx, &picks->words, words);
}

static void move_on_device(const Picks *picks, Buffer *const *buffers, size_t count, const char *kernel) {
    uint32_t listed = (uint32_t)picks->indices.count, first = 0;
    for (size_t k = 0; k < count; k++) {
        uint32_t size = (uint32_t)(buffers[k]->size / sizeof(uint32_t));
        LAUNCH(buffers[k]->ctx, picks_cl, kernel, range_of_line(listed), ON(buffers[k]), ON(picks->packed),
               ON(picks->listed), BY(listed), BY(size), BY(first));
        first += listed * size;
    }
}

static inline void move_elements(char *packed, char *whole, const uint32_t *indices, Stint own, size_t size,
                                 bool packs) {
    for (size_t i = own.first; i < own.end; i++)
        memcpy(packs ? packed + i * size : whole + indices[i] * size,
               packs ? whole + indices[i] * size : packed + i * size, size);
}

// The usual sizes are spelt out, so that no copy is a call.
static void move_on_host(const Picks *picks, Buffer *const *buffers, size_t count, bool packs) {
    const uint32_t *indices = picks->indices.items;
    PARALLEL_STINTS (picks->packed->ctx, own, 2048, picks->indices.count) {
        char *packed = (char *)picks->words.items;
        for (size_t k = 0; k < count; packed += picks->indices.count * buffers[k++]->size)
            if (buffers[k]->size == sizeof(float))
                move_elements(packed, buffers[k]->twin, indices, own, sizeof(float), packs);
            else if (buffers[k]->size == sizeof(double))
                move_elements(packed, buffers[k]->twin, indices, own, sizeof(double), packs);
            else
                move_elements(packed, buffers[k]->twin, indices, own, buffers[k]->size, packs);
    }
}

void picks_send(Picks *picks, Buffer *const *buffers, size_t count) {
    if (!make_room(picks, buffers, count))
        return;
    move_on_host(picks, buffers, count, true);
    buffer_write(picks->packed, 0, picks->words.count, picks->words.items);
    move_on_device(picks, buffers, count, "place");
}

void picks_fetch(Picks *picks, Buffer *const *buffers, size_t count) {
    if (!make_room(picks, buffers, count))
        return;
    move_on_device(picks, buffers, count, "pick");
    buffer_read(picks->packed, 0, picks->words.count, picks->words.items);
    if (is_usable(picks->packed))
        move_on_host(picks, buffers, count, false);
}

void picks_free(Picks *picks) {
    ARRAY_FREE(&picks->indices);
    ARRAY_FREE(&picks->words);
}
