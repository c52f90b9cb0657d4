// A device's memory, and transfers to and from it.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "compute/opencl.h"

DECLARE_SOURCE(picks_cl);

static bool is_usable(const Buffer *buffer) {
    return buffer && context_running(buffer->ctx);
}

// Once one has not fitted, buffers are only counted.
static bool has_memory(const Buffer *buffer) {
    return is_usable(buffer) && buffer->memory;
}

static size_t bytes_of(const Buffer *buffer) {
    return (buffer->count ? buffer->count : 1) * buffer->size;
}

static void release(Buffer *buffer) {
    if (buffer->memory)
        buffer->ctx->device->cl.clReleaseMemObject(buffer->memory);
    buffer->ctx->device->used -= (double)bytes_of(buffer);
    buffer->memory = NULL;
}

static void note_need(Device *device, double bytes, double largest) {
    device->needed = fmax(device->needed, bytes), device->largest_needed = fmax(device->largest_needed, largest);
}

// Over 1 if the device is too small.
static double fullness(const Device *device) {
    return fmax(device->needed / device->memory, device->largest_needed / device->largest_buffer);
}

bool device_has_room(Context *ctx) {
    const Device *device = ctx->device;
    const DeviceNeed *need = &device->foreseen;
    double excess = fullness(device);
    if (excess <= 1)
        return true;
    char remedy[160];
    if (need->option)
        snprintf(remedy, sizeof remedy, "give --%s %.3gm or more", need->option,
                 1.1 * need->size * pow(excess, 1.0 / need->dimensions));
    else
        snprintf(remedy, sizeof remedy, "a job of %.2g%% of this size would fit, so lower --quality or crop the input",
                 90 / excess);
    bool is_one = device->needed <= device->memory;
    return bad_input(ctx, "--device opencl: this needs %.0f MB%s, and %s may take %.0f MB; %s, or use --device cpu",
                     ceil((is_one ? device->largest_needed : device->needed) / 1e6), is_one ? " in one piece" : "",
                     device->tally.name, floor((is_one ? device->largest_buffer : device->memory) / 1e6), remedy);
}

bool device_admit(Context *ctx, DeviceNeed need) {
    if (!ctx->device)
        return true;
    ctx->device->foreseen = need;
    note_need(ctx->device, need.bytes, need.largest_share * need.bytes);
    return device_has_room(ctx);
}

static void allocate(Buffer *buffer) {
    Context *ctx = buffer->ctx;
    Device *device = ctx->device;
    double bytes = fmax((double)buffer->count, 1) * (double)buffer->size;
    note_need(device, device->used += bytes, bytes);
    if (fullness(device) > 1)
        return;
    cl_int code;
    buffer->memory = device->cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes_of(buffer), NULL, &code);
    if (opencl_check(ctx, code, "make a buffer"))
        device->tally.peak = fmax(device->tally.peak, device->used);
}

static Buffer *add_buffer(Stock *stock, const void *twin, size_t count, size_t size) {
    Buffer *buffer = context_running(stock->ctx) ? NEW(stock->ctx, Buffer, 1) : NULL;
    if (!buffer)
        return NULL;
    *buffer = (Buffer){stock->ctx, NULL, count, size, (void *)twin, stock->first};
    allocate(stock->first = buffer);
    return buffer;
}

Buffer *buffer_new(Stock *stock, size_t count, size_t size) {
    Buffer *buffer = add_buffer(stock, NULL, count, size);
    buffer_clear(buffer);
    return buffer;
}

Buffer *buffer_twin(Stock *stock, const void *array, size_t count, size_t size) {
    Buffer *buffer = add_buffer(stock, array, count, size);
    buffer_write(buffer, 0, count, array);
    return buffer;
}

static void grow(Buffer *buffer, size_t count) {
    buffer->memory = NULL, buffer->count = count + count / 4;
    allocate(buffer);
    buffer_clear(buffer);
}

void buffer_fit(Buffer *buffer, size_t count) {
    if (!is_usable(buffer) || count <= buffer->count)
        return;
    release(buffer);
    grow(buffer, count);
}

void buffer_follow(Buffer *buffer, const void *array, size_t count) {
    if (!is_usable(buffer))
        return;
    buffer->twin = (void *)array;
    if (count <= buffer->count)
        return;
    Buffer old = *buffer;
    grow(buffer, count);
    Device *device = buffer->ctx->device;
    if (has_memory(buffer))
        opencl_check(buffer->ctx,
                     device->cl.clEnqueueCopyBuffer(device->queue, old.memory, buffer->memory, 0, 0, bytes_of(&old), 0,
                                                    NULL, NULL),
                     "copy a buffer");
    release(&old);
}

void buffer_clear(Buffer *buffer) {
    if (!has_memory(buffer))
        return;
    Device *device = buffer->ctx->device;
    opencl_check(buffer->ctx,
                 device->cl.clEnqueueFillBuffer(device->queue, buffer->memory, &(uint32_t){0}, buffer->size % 4 ? 1 : 4,
                                                0, bytes_of(buffer), 0, NULL, NULL),
                 "clear a buffer");
}

void stock_free(Stock *stock) {
    for (Buffer *buffer; (buffer = stock->first);) {
        stock->first = buffer->next;
        release(buffer);
        free(buffer);
    }
}

void buffer_write(Buffer *buffer, size_t first, size_t count, const void *from) {
    if (!has_memory(buffer) || !count)
        return;
    Device *device = buffer->ctx->device;
    device->tally.transfers++, device->tally.sent += (double)(count * buffer->size);
    opencl_check(buffer->ctx,
                 device->cl.clEnqueueWriteBuffer(device->queue, buffer->memory, CL_TRUE, first * buffer->size,
                                                 count * buffer->size, from, 0, NULL, NULL),
                 "send data");
}

void buffer_read(Buffer *buffer, size_t first, size_t count, void *to) {
    if (!is_usable(buffer) || !count || !device_has_room(buffer->ctx))
        return;
    Device *device = buffer->ctx->device;
    device->tally.transfers++, device->tally.fetched += (double)(count * buffer->size);
    opencl_check(buffer->ctx,
                 device->cl.clEnqueueReadBuffer(device->queue, buffer->memory, CL_TRUE, first * buffer->size,
                                                count * buffer->size, to, 0, NULL, NULL),
                 "fetch data");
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

static void move_on_host(const Picks *picks, Buffer *const *buffers, size_t count, bool packs) {
    char *packed = (char *)picks->words.items;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0, size = buffers[k]->size; i < picks->indices.count; i++, packed += size) {
            char *element = (char *)buffers[k]->twin + picks->indices.items[i] * size;
            memcpy(packs ? packed : element, packs ? element : packed, size);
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
