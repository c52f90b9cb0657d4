// A device's memory.
#include <math.h>
#include <stdio.h>

#include "compute/opencl.h"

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
