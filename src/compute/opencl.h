// The inside of a device: OpenCL's functions, which are loaded on demand, and what has been made with them.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "compute/device.h"

// clang-format off
#define OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clReleaseContext) \
    X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFinish) X(clCreateBuffer) X(clReleaseMemObject) \
    X(clEnqueueFillBuffer) X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clCreateProgramWithSource) \
    X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel) \
    X(clSetKernelArg) X(clEnqueueNDRangeKernel) X(clEnqueueCopyBuffer) X(clEnqueueMapBuffer) \
    X(clEnqueueUnmapMemObject) X(clFlush)
// clang-format on

typedef struct OpenCl {
#define OPENCL_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    OPENCL_FUNCTIONS(OPENCL_FIELD)
} OpenCl;

typedef struct Compiled {
    const char *source, *name; // the second is NULL for the program itself
    cl_program program;
    cl_kernel kernel;
} Compiled;

enum { STAGE_BYTES = 16 << 20 };

struct Device {
    OpenCl cl;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_mem pinned;
    char *stage;                         // that buffer, as the host sees it
    size_t staged;                       // bytes of it that may still be on their way
    double memory, largest_buffer, used; // bytes
    double needed, largest_needed;       // at most, so far or as foreseen
    DeviceNeed foreseen;
    bool divides_exactly;
    ARRAY(Compiled) compiled;
    DeviceTally tally;
};

struct Buffer {
    Context *ctx;
    cl_mem memory;
    size_t count, size; // of elements, and of each
    void *twin;
    Buffer *next; // in its stock
};

static inline bool is_usable(const Buffer *buffer) {
    return buffer && context_running(buffer->ctx);
}

// Once one has not fitted, buffers are only counted.
static inline bool has_memory(const Buffer *buffer) {
    return is_usable(buffer) && buffer->memory;
}

// False, after recording why, for anything but success.
bool opencl_check(Context *ctx, cl_int code, const char *action);
// Refuses the run if not. It is asked at a launch or a fetch, when a solver has asked for all its buffers.
bool device_has_room(Context *ctx);
