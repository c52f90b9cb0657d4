// A layer for OpenCL's loader, named in OPENCL_LAYERS. At the end it prints the seconds that the device spent in each
// kernel, and those that the host spent in each of the slow calls.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct Account {
    char name[48];
    cl_kernel kernel; // NULL for a call
    double seconds, count;
} Account;

enum { MOST_ACCOUNTS = 256, MOST_PENDING = 4096 };
static cl_icd_dispatch layer;
static const cl_icd_dispatch *driver;
static Account accounts[MOST_ACCOUNTS];
static struct {
    cl_event event;
    Account *account;
} pending[MOST_PENDING];
static int pending_count;

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static Account *account_of(cl_kernel kernel, const char *name) {
    Account *account = accounts;
    while (account->count && account + 1 < accounts + MOST_ACCOUNTS &&
           (kernel ? account->kernel != kernel : strcmp(account->name, name) != 0))
        account++;
    if (account->count++)
        return account;
    snprintf(account->name, sizeof account->name, "%s", name);
    if ((account->kernel = kernel))
        driver->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof account->name, account->name, NULL);
    return account;
}

static void settle(void) {
    for (int k = 0; k < pending_count; k++) {
        cl_ulong start = 0, end = 0;
        driver->clWaitForEvents(1, &pending[k].event);
        driver->clGetEventProfilingInfo(pending[k].event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        driver->clGetEventProfilingInfo(pending[k].event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        driver->clReleaseEvent(pending[k].event);
        pending[k].account->seconds += 1e-9 * (double)(end - start);
    }
    pending_count = 0;
}

static cl_command_queue make_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                   cl_int *code) {
    return driver->clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, code);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *first, const size_t *items,
                     const size_t *group, cl_uint count, const cl_event *events, cl_event *unused) {
    (void)unused;
    if (pending_count == MOST_PENDING)
        settle();
    cl_int code = driver->clEnqueueNDRangeKernel(queue, kernel, axes, first, items, group, count, events,
                                                 &pending[pending_count].event);
    if (code == CL_SUCCESS)
        pending[pending_count++].account = account_of(kernel, "");
    return code;
}

// Waiting for kernels is not counted as the call's.
#define TIMED(type, name, parameters, arguments)                                                                       \
    static type timed_##name parameters {                                                                              \
        settle();                                                                                                      \
        double start = now();                                                                                          \
        type result = driver->name arguments;                                                                          \
        account_of(NULL, #name)->seconds += now() - start;                                                             \
        return result;                                                                                                 \
    }
TIMED(cl_int, clGetPlatformIDs, (cl_uint room, cl_platform_id *ids, cl_uint *count), (room, ids, count))
TIMED(cl_context, clCreateContext,
      (const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
       void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *code),
      (properties, count, ids, notify, data, code))
TIMED(cl_int, clReleaseContext, (cl_context context), (context))
TIMED(cl_int, clBuildProgram,
      (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
       void (*notify)(cl_program, void *), void *data),
      (program, count, ids, options, notify, data))
TIMED(cl_int, clEnqueueReadBuffer,
      (cl_command_queue queue, cl_mem memory, cl_bool waits, size_t first, size_t size, void *to, cl_uint count,
       const cl_event *events, cl_event *event),
      (queue, memory, waits, first, size, to, count, events, event))
TIMED(cl_int, clEnqueueWriteBuffer,
      (cl_command_queue queue, cl_mem memory, cl_bool waits, size_t first, size_t size, const void *from, cl_uint count,
       const cl_event *events, cl_event *event),
      (queue, memory, waits, first, size, from, count, events, event))
TIMED(cl_int, clFinish, (cl_command_queue queue), (queue))

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
                   const cl_icd_dispatch **layer_dispatch_ret) {
    driver = target_dispatch;
    layer = (cl_icd_dispatch){.clCreateCommandQueue = make_queue,
                              .clEnqueueNDRangeKernel = launch,
                              .clGetPlatformIDs = timed_clGetPlatformIDs,
                              .clCreateContext = timed_clCreateContext,
                              .clReleaseContext = timed_clReleaseContext,
                              .clBuildProgram = timed_clBuildProgram,
                              .clEnqueueReadBuffer = timed_clEnqueueReadBuffer,
                              .clEnqueueWriteBuffer = timed_clEnqueueWriteBuffer,
                              .clFinish = timed_clFinish};
    const cl_uint all = sizeof layer / sizeof layer.clFinish;
    *layer_dispatch_ret = &layer, *num_entries_ret = num_entries < all ? num_entries : all;
    return CL_SUCCESS;
}

__attribute__((destructor)) static void finish(void) {
    for (const Account *account = accounts; account < accounts + MOST_ACCOUNTS && account->count; account++)
        printf("%s %s %.6f %.0f\n", account->kernel ? "kernel" : "call", account->name, account->seconds,
               account->count);
}
