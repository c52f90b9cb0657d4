// Finding, listing and opening OpenCL devices.
#include <math.h>
#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "compute/cluster.h"
#include "compute/opencl.h"

#define ADVICE "install the GPU's OpenCL driver, or the package pocl-opencl-icd to try it on the processor"
enum { MOST_DEVICES = 64 };

typedef struct Census {
    OpenCl cl;
    cl_device_id ids[MOST_DEVICES];
    cl_uint count;
    char absence[300]; // why there is none
} Census;

static void take_census(Census *census) {
    static const Import functions[] = {
#define OPENCL_IMPORT(name) {#name, offsetof(OpenCl, name)},
        OPENCL_FUNCTIONS(OPENCL_IMPORT)};
    *census = (Census){.absence = "no driver offers one"};
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint count = 0;
    if (!system_import("libOpenCL.so.1", functions, COUNT_OF(functions), &census->cl, census->absence,
                       sizeof census->absence) ||
        census->cl.clGetPlatformIDs(MOST_DEVICES, platforms, &count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0, found; p < count && p < MOST_DEVICES && census->count < MOST_DEVICES; p++) {
        cl_uint room = MOST_DEVICES - census->count;
        if (census->cl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, census->ids + census->count, &found) ==
            CL_SUCCESS)
            census->count += found < room ? found : room;
    }
}

typedef struct Facts {
    char name[128];
    cl_device_type type;
    cl_uint units;
    cl_ulong memory, largest_buffer;
    cl_device_fp_config singles, doubles;
    size_t largest_group;
} Facts;

static Facts facts_of(const Census *census, cl_uint number) {
    Facts facts = {0};
#define ASK(query, field) census->cl.clGetDeviceInfo(census->ids[number], query, sizeof facts.field, &facts.field, NULL)
    ASK(CL_DEVICE_NAME, name), ASK(CL_DEVICE_TYPE, type), ASK(CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(CL_DEVICE_GLOBAL_MEM_SIZE, memory), ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_buffer);
    ASK(CL_DEVICE_SINGLE_FP_CONFIG, singles), ASK(CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group);
    text_make_printable(facts.name);
    return facts;
}

// NULL if it lacks nothing.
static const char *lack_of(const Facts *facts) {
    return !facts->doubles ? "double precision" : facts->largest_group < GROUP ? "work groups of 256" : NULL;
}

// GPUs come first, and then the one with most memory.
static cl_uint likely_fastest(const Census *census) {
    cl_uint best = 0;
    double most = -1;
    for (cl_uint k = 0; k < census->count; k++) {
        Facts facts = facts_of(census, k);
        double merit = lack_of(&facts) ? 0 : (double)facts.memory * (facts.type & CL_DEVICE_TYPE_GPU ? 1e6 : 1);
        if (merit > most)
            best = k, most = merit;
    }
    return best;
}

// The ranks on a machine take its devices in turn: those of the default's type that lack nothing.
static cl_uint default_for_rank(const Census *census, const Cluster *cluster) {
    cl_uint best = likely_fastest(census), peers[MOST_DEVICES], count = 0;
    if (!cluster || cluster->machine_size == 1)
        return best;
    cl_device_type type = facts_of(census, best).type & CL_DEVICE_TYPE_GPU;
    for (cl_uint k = 0; k < census->count; k++) {
        Facts facts = facts_of(census, k);
        if (!lack_of(&facts) && (facts.type & CL_DEVICE_TYPE_GPU) == type)
            peers[count++] = k;
    }
    return count ? peers[(cl_uint)cluster->machine_rank % count] : best;
}

bool devices_list(Context *ctx, Bytes *text) {
    Census census;
    take_census(&census);
    bool ok = bytes_print(ctx, text, "cpu       %d cores, %.1f GB\n", system_cores(), system_memory() / 1e9);
    for (cl_uint k = 0; ok && k < census.count; k++) {
        Facts facts = facts_of(&census, k);
        const char *lack = lack_of(&facts);
        ok = bytes_print(ctx, text, "opencl %-2u %s: %s, %u units, %.1f GB%s%s\n", k, facts.name,
                         facts.type & CL_DEVICE_TYPE_GPU   ? "GPU"
                         : facts.type & CL_DEVICE_TYPE_CPU ? "processor"
                                                           : "accelerator",
                         facts.units, (double)facts.memory / 1e9,
                         lack                           ? "; it lacks "
                         : k == likely_fastest(&census) ? "; the default"
                                                        : "",
                         lack ? lack : "");
    }
    return ok && (census.count || bytes_print(ctx, text, "No OpenCL device (%s); " ADVICE "\n", census.absence));
}

static bool choose(Context *ctx, const Census *census, int number, cl_uint *chosen) {
    if (!census->count)
        return bad_input(ctx, "--device opencl: there is no device (%s); " ADVICE, census->absence);
    if (number >= (int)census->count)
        return bad_input(ctx, "--device-number %d: the last is %u; `sastrugi list --devices` shows them", number,
                         census->count - 1);
    Facts facts = facts_of(census, *chosen = number < 0 ? default_for_rank(census, ctx->cluster) : (cl_uint)number);
    return !lack_of(&facts) ||
           bad_input(ctx, "--device opencl: %s lacks %s; choose another --device-number, or --device cpu", facts.name,
                     lack_of(&facts));
}

Device *device_open(Context *ctx, int number) {
    Census census;
    cl_uint chosen;
    take_census(&census);
    Device *device = choose(ctx, &census, number, &chosen) ? NEW(ctx, Device, 1) : NULL;
    if (!device)
        return NULL;
    Facts facts = facts_of(&census, chosen);
    *device = (Device){census.cl, census.ids[chosen], .memory = fmin((double)facts.memory, ctx->memory_limit),
                       .largest_buffer = (double)facts.largest_buffer,
                       .divides_exactly = facts.singles & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT};
    memcpy(device->tally.name, facts.name, sizeof facts.name);
    cl_int code;
    if ((device->context = census.cl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &code)))
        device->queue = census.cl.clCreateCommandQueue(device->context, device->id, 0, &code);
    if (device->queue)
        device->pinned = census.cl.clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, STAGE_BYTES, NULL, &code);
    if (device->pinned)
        device->stage = census.cl.clEnqueueMapBuffer(device->queue, device->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                     0, STAGE_BYTES, 0, NULL, NULL, &code);
    if (opencl_check(ctx, code, "open"))
        return device;
    device_close(device);
    return NULL;
}

void device_close(Device *device) {
    if (!device)
        return;
    if (device->stage)
        device->cl.clEnqueueUnmapMemObject(device->queue, device->pinned, device->stage, 0, NULL, NULL);
    if (device->queue)
        device->cl.clFinish(device->queue), device->cl.clReleaseCommandQueue(device->queue);
    if (device->pinned)
        device->cl.clReleaseMemObject(device->pinned);
    for (size_t k = device->compiled.count; k-- > 0;) {
        const Compiled *compiled = &device->compiled.items[k];
        (void)(compiled->name ? device->cl.clReleaseKernel(compiled->kernel)
                              : device->cl.clReleaseProgram(compiled->program));
    }
    if (device->context)
        device->cl.clReleaseContext(device->context);
    ARRAY_FREE(&device->compiled);
    free(device);
}

const DeviceTally *device_tally(const Device *device) {
    return &device->tally;
}

bool opencl_check(Context *ctx, cl_int code, const char *action) {
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY)
        return run_failed(ctx,
                          "--device opencl: the device has too little free memory; close other programs that use it, "
                          "lower --quality, or use --device cpu");
    return code == CL_SUCCESS ||
           run_failed(ctx, "--device opencl: cannot %s (OpenCL error %d); update the driver, or use --device cpu",
                      action, (int)code);
}
