// Compiling a device's kernels, and launching them.
#include <string.h>

#include "compute/opencl.h"

static const Compiled *find_compiled(const Device *device, const char *source, const char *name) {
    for (const Compiled *c = device->compiled.items; c < device->compiled.items + device->compiled.count; c++)
        if (c->source == source && (name && c->name ? strcmp(c->name, name) == 0 : c->name == name))
            return c;
    return NULL;
}

static void blame_compiler(Context *ctx, cl_program program) {
    Device *device = ctx->device;
    size_t size = 0;
    device->cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = NEW(ctx, char, size + 1);
    if (log &&
        device->cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL) == CL_SUCCESS)
        context_record(ctx, STATUS_FAILED,
                       "--device opencl: the driver of %s refuses our kernels (%.700s); please report this, and use "
                       "--device cpu",
                       device->tally.name, log);
    free(log);
}

// With exact division and roots, and no fused operations, most kernels give the processor's very bits.
static cl_program program_of(Context *ctx, const char *source) {
    Device *device = ctx->device;
    const Compiled *known = find_compiled(device, source, NULL);
    if (known || !ARRAY_RESERVE(ctx, &device->compiled, device->compiled.count + 1))
        return known ? known->program : NULL;
    cl_int code;
    cl_program program = device->cl.clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (!opencl_check(ctx, code, "load kernels"))
        return NULL;
    const char *options =
        device->divides_exactly ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt" : "-cl-std=CL1.2 -w";
    if ((code = device->cl.clBuildProgram(program, 1, &device->id, options, NULL, NULL)) == CL_BUILD_PROGRAM_FAILURE)
        blame_compiler(ctx, program);
    if (opencl_check(ctx, code, "compile kernels"))
        return (device->compiled.items[device->compiled.count++] = (Compiled){source, NULL, program}).program;
    device->cl.clReleaseProgram(program);
    return NULL;
}

static cl_kernel kernel_of(Context *ctx, const char *source, const char *name) {
    Device *device = ctx->device;
    const Compiled *known = find_compiled(device, source, name);
    cl_program program = known ? NULL : program_of(ctx, source);
    if (!program || !ARRAY_RESERVE(ctx, &device->compiled, device->compiled.count + 1))
        return known ? known->kernel : NULL;
    cl_int code;
    cl_kernel kernel = device->cl.clCreateKernel(program, name, &code);
    if (!opencl_check(ctx, code, "find a kernel"))
        return NULL;
    device->compiled.items[device->compiled.count++] = (Compiled){source, name, program, kernel};
    return kernel;
}

static size_t groups_along(Range range, int axis) {
    return (range.items[axis] + range.group[axis] - 1) / range.group[axis];
}

size_t range_groups(Range range) {
    return groups_along(range, 0) * groups_along(range, 1) * groups_along(range, 2);
}

void device_launch(Context *ctx, const char *source, const char *name, Range range, const Argument *arguments,
                   size_t count) {
    Device *device = ctx->device;
    cl_kernel kernel =
        context_running(ctx) && range_groups(range) && device_has_room(ctx) ? kernel_of(ctx, source, name) : NULL;
    if (!kernel)
        return;
    cl_int code = CL_SUCCESS;
    for (cl_uint k = 0; code == CL_SUCCESS && k < count; k++)
        code = arguments[k].size ? device->cl.clSetKernelArg(kernel, k, arguments[k].size, arguments[k].value)
                                 : device->cl.clSetKernelArg(kernel, k, sizeof(cl_mem),
                                                             &((const Buffer *)arguments[k].value)->memory);
    size_t items[3];
    for (int axis = 0; axis < 3; axis++)
        items[axis] = groups_along(range, axis) * range.group[axis];
    if (code == CL_SUCCESS)
        code = device->cl.clEnqueueNDRangeKernel(device->queue, kernel, 3, NULL, items, range.group, 0, NULL, NULL);
    device->tally.launches++;
    opencl_check(ctx, code, "launch a kernel");
}
