// An OpenCL device, its buffers and the launching of kernels. Solvers use it when their context has one.
//
// A failure is recorded in the context, and all later calls then do nothing, so a run of calls needs one check. Work is
// queued, and only a fetch waits for it.
#pragma once

#include "base/memory.h"

typedef struct Device Device;
typedef struct Buffer Buffer;

// `number` is as in the list, or negative for the likely fastest. NULL on failure.
Device *device_open(Context *ctx, int number);
void device_close(Device *device);
bool devices_list(Context *ctx, Bytes *text);

typedef struct DeviceTally {
    char name[128];
    double launches, transfers;
    double sent, fetched, peak; // bytes
} DeviceTally;

const DeviceTally *device_tally(const Device *device);

// What a run will take of a device, and the option that decides it.
typedef struct DeviceNeed {
    const char *option;
    double size;          // its present value, m
    int dimensions;       // the need falls as this power of it
    double bytes;         // that particles take by the end; 0 for a grid, whose buffers tell before its first launch
    double largest_share; // of those, in one buffer
} DeviceNeed;

// Refuses a run that the device cannot hold, with a size that would fit. True without a device.
bool device_admit(Context *ctx, DeviceNeed need);

// Buffers that are freed together.
typedef struct Stock {
    Context *ctx;
    Buffer *first;
} Stock;

// Zeroed. NULL on failure, which the calls below accept.
Buffer *buffer_new(Stock *stock, size_t count, size_t size);
// A copy of an array of the host's, which sending and fetching keep in step with it.
Buffer *buffer_twin(Stock *stock, const void *array, size_t count, size_t size);
#define BUFFER_TWIN(stock, array, count) buffer_twin(stock, array, count, sizeof *(array))
// Makes it hold at least so many elements, with some to spare. If it grows, it is zeroed.
void buffer_fit(Buffer *buffer, size_t count);
// For a twin whose array has moved or grown. It keeps what it holds, and has room to spare, so do not send it whole.
void buffer_follow(Buffer *buffer, const void *array, size_t count);
void buffer_clear(Buffer *buffer);
void stock_free(Stock *stock);

// In elements.
void buffer_write(Buffer *buffer, size_t first, size_t count, const void *from);
void buffer_read(Buffer *buffer, size_t first, size_t count, void *to);
// Whole twins, as in `SEND(depth, level)`.
void buffers_send(Buffer *const *buffers, size_t count);
void buffers_fetch(Buffer *const *buffers, size_t count);
#define BUFFERS(...) (Buffer *[]){__VA_ARGS__}, COUNT_OF(((Buffer *[]){__VA_ARGS__}))
#define SEND(...) buffers_send(BUFFERS(__VA_ARGS__))
#define FETCH(...) buffers_fetch(BUFFERS(__VA_ARGS__))

// Some elements of several twins, in one transfer. Elements are whole words, and none that is fetched is listed twice.
typedef struct Picks {
    Indices indices;
    Buffer *listed, *packed;
    Indices words;
} Picks;

void picks_renew(Stock *stock, Picks *picks); // after the indices have changed
void picks_send(Picks *picks, Buffer *const *buffers, size_t count);
void picks_fetch(Picks *picks, Buffer *const *buffers, size_t count);
void picks_free(Picks *picks);

// The items along each axis, which are rounded up to whole groups; so kernels must check their bounds.
typedef struct Range {
    size_t items[3], group[3];
} Range;

enum { GROUP = 256 }; // items, as in compute/groups.cl
static inline Range range_of_line(size_t count) {
    return (Range){{count, 1, 1}, {GROUP, 1, 1}};
}
static inline Range range_of_plane(size_t columns, size_t rows) {
    return (Range){{columns, rows, 1}, {32, GROUP / 32, 1}};
}
size_t range_groups(Range range);

typedef struct Argument {
    const void *value;
    size_t size; // 0 for a Buffer
} Argument;
#define ON(buffer) ((Argument){buffer, 0})
#define BY(value) ((Argument){&(value), sizeof(value)})

// The build embeds each FOLDER/NAME.cl, with all that it includes, as NAME_cl. It is compiled at its first launch.
#define DECLARE_SOURCE(name) extern const char name[] // NOLINT(bugprone-macro-parentheses)
void device_launch(Context *ctx, const char *source, const char *name, Range range, const Argument *arguments,
                   size_t count);
#define LAUNCH(ctx, source, kernel, range, ...)                                                                        \
    device_launch(ctx, source, kernel, range, (Argument[]){__VA_ARGS__}, COUNT_OF(((Argument[]){__VA_ARGS__})))
