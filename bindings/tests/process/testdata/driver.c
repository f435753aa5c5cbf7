/*
 * A stand-in for libcuda.so.1 or, with -DHIP, for libamdhip64.so.6. It has two devices and no kernels.
 * The host cannot touch the device's addresses: the bytes are elsewhere, as on a real card.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef HIP
#define NAME(cuda, hip) hip
#else
#define NAME(cuda, hip) cuda
#endif

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, NOT_SUPPORTED = 801 };
enum { CONTEXT = 1, MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE_ORDINAL = 9 };
enum { DEVICE_TYPE = 2, DEVICE_SIZE = 1 << 20, OWNER = 1 };

static char *device_addresses;
static _Alignas(16) char device_bytes[DEVICE_SIZE];
static _Alignas(16) char managed_bytes[DEVICE_SIZE];
static _Thread_local uintptr_t current;
static _Thread_local int last_error;
static _Thread_local uintptr_t awaited_stream;

/* What the test asks. */

void *standin_allocate(void) {
    device_addresses = mmap(NULL, DEVICE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return device_addresses;
}

void *standin_bytes(void) {
    return device_bytes;
}

void *standin_managed(void) {
    return managed_bytes;
}

int standin_is_started(void) {
    return device_addresses != NULL;
}

int standin_thread_is_untouched(void) {
    return current == 0 && last_error == SUCCESS;
}

uintptr_t standin_awaited_stream(void) {
    return awaited_stream;
}

static int is_on_device(const char *address) {
    return standin_is_started() && address >= device_addresses && address < device_addresses + DEVICE_SIZE;
}

static int is_managed(const char *address) {
    return address >= managed_bytes && address < managed_bytes + DEVICE_SIZE;
}

static char *bytes_of(char *address) {
    return is_on_device(address) ? device_bytes + (address - device_addresses) : address;
}

/* What paso asks. */

int NAME(cuInit, hipInit)(void) {
    if (!standin_is_started()) {
        standin_allocate();
    }
    return SUCCESS;
}

int NAME(cuPointerGetAttribute, hipPointerGetAttribute)(unsigned *value, int which, char *address) {
#ifdef HIP
    hipInit();
#endif
    if (!is_on_device(address) && !is_managed(address)) {
        last_error = NAME(SUCCESS, INVALID_VALUE);
        return INVALID_VALUE;
    }
    *value = which == MEMORY_TYPE ? DEVICE_TYPE : which == DEVICE_ORDINAL ? OWNER : 0;
    if (which == IS_MANAGED) {
        *value = is_managed(address);
    }
    return SUCCESS;
}

int NAME(cuDeviceGetCount, hipGetDeviceCount)(int *count) {
    *count = 2;
    return SUCCESS;
}

int NAME(cuDeviceGet, hipDeviceGet)(int *device, int ordinal) {
    *device = ordinal;
    return SUCCESS;
}

int NAME(cuCtxSetCurrent, hipSetDevice)(uintptr_t next) {
    current = next;
    return SUCCESS;
}

int NAME(cuCtxGetCurrent, hipGetDevice)(NAME(uintptr_t, unsigned) * result) {
    *result = current;
    return SUCCESS;
}

int NAME(cuMemGetAddressRange_v2, hipMemGetAddressRange)(char **start, size_t *size, char *address) {
    *start = is_managed(address) ? managed_bytes : device_addresses;
    *size = DEVICE_SIZE;
    return is_on_device(address) || is_managed(address) ? SUCCESS : INVALID_VALUE;
}

int NAME(cuMemHostAlloc, hipHostMalloc)(void **memory, size_t size) {
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return SUCCESS;
}

int NAME(cuMemcpyAsync, hipMemcpyAsync)(char *to, char *from, size_t size) {
    memcpy(bytes_of(to), bytes_of(from), size);
    return current == OWNER ? SUCCESS : INVALID_VALUE;
}

int NAME(cuStreamSynchronize, hipStreamSynchronize)(uintptr_t stream) {
    awaited_stream = stream != 0 ? stream : awaited_stream;
    return SUCCESS;
}

static int copy_rows(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width, size_t height) {
    if (current != OWNER || to_pitch < width || from_pitch < width) {
        return INVALID_VALUE;
    }
    for (size_t row = 0; row < height; row++) {
        memcpy(bytes_of(to + row * to_pitch), bytes_of(from + row * from_pitch), width);
    }
    return SUCCESS;
}

#ifdef HIP
int hipMemcpy2D(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width, size_t height) {
    return copy_rows(to, to_pitch, from, from_pitch, width, height);
}
#else
struct side {
    size_t x, y;
    unsigned memory_type;
    char *host, *device, *array;
    size_t pitch;
};

struct rows {
    struct side from, to;
    size_t width, height;
};

static char *start_of(struct side side) {
    return side.host != NULL ? side.host : side.device;
}

int cuMemcpy2DUnaligned_v2(const struct rows *r) {
    return copy_rows(start_of(r->to), r->to.pitch, start_of(r->from), r->from.pitch, r->width, r->height);
}
#endif

#define RETURNS(status, cuda, hip)                                                                                     \
    int NAME(cuda, hip)(void) {                                                                                        \
        return status;                                                                                                 \
    }

#ifdef HIP
int hsa_system_get_info(void) {
    return standin_is_started() ? SUCCESS : NOT_INITIALIZED;
}

int hipPeekAtLastError(void) {
    return last_error;
}

int hipGetLastError(void) {
    int error = last_error;
    last_error = SUCCESS;
    return error;
}

int hipRuntimeGetVersion(int *version) {
    *version = 60300000;
    return SUCCESS;
}
#else
int cuPointerGetAttributes(unsigned count, const int *which, unsigned **values, char *address) {
    for (unsigned i = 0; i < count; i++) {
        cuPointerGetAttribute(values[i], which[i], address);
    }
    return standin_is_started() ? SUCCESS : NOT_INITIALIZED;
}

int cuDevicePrimaryCtxRetain(uintptr_t *context, int device) {
    *context = (uintptr_t)device;
    return SUCCESS;
}

RETURNS(NOT_SUPPORTED, cuCtxPushCurrent_v2, )
RETURNS(NOT_SUPPORTED, cuCtxPopCurrent_v2, )
#endif

RETURNS(SUCCESS, cuDeviceGetName, hipDeviceGetName)
RETURNS(SUCCESS, cuCtxSynchronize, hipDeviceSynchronize)
RETURNS(SUCCESS, cuGetErrorString, hipGetErrorString)
RETURNS(SUCCESS, cuMemFreeHost, hipHostFree)
RETURNS(SUCCESS, cuStreamCreate, hipStreamCreateWithFlags)
RETURNS(SUCCESS, cuStreamDestroy_v2, hipStreamDestroy)
RETURNS(SUCCESS, cuStreamQuery, hipStreamQuery)
RETURNS(NOT_SUPPORTED, cuMemAlloc_v2, hipMalloc)
RETURNS(NOT_SUPPORTED, cuMemFree_v2, hipFree)
RETURNS(NOT_SUPPORTED, cuMemAllocManaged, hipMallocManaged)
RETURNS(NOT_SUPPORTED, cuMemHostRegister_v2, hipHostRegister)
RETURNS(NOT_SUPPORTED, cuMemHostUnregister, hipHostUnregister)
RETURNS(NOT_SUPPORTED, cuMemsetD8Async, hipMemsetD8Async)
RETURNS(NOT_SUPPORTED, cuStreamWaitEvent, hipStreamWaitEvent)
RETURNS(NOT_SUPPORTED, cuEventCreate, hipEventCreateWithFlags)
RETURNS(NOT_SUPPORTED, cuEventDestroy_v2, hipEventDestroy)
RETURNS(NOT_SUPPORTED, cuEventRecord, hipEventRecord)
RETURNS(NOT_SUPPORTED, cuEventQuery, hipEventQuery)
RETURNS(NOT_SUPPORTED, cuEventSynchronize, hipEventSynchronize)
RETURNS(NOT_SUPPORTED, cuEventElapsedTime, hipEventElapsedTime)
RETURNS(NOT_SUPPORTED, cuModuleLoadDataEx, hipModuleLoadData)
RETURNS(NOT_SUPPORTED, cuModuleUnload, hipModuleUnload)
RETURNS(NOT_SUPPORTED, cuModuleGetFunction, hipModuleGetFunction)
RETURNS(NOT_SUPPORTED, cuLaunchKernel, hipModuleLaunchKernel)
RETURNS(NOT_SUPPORTED, cuIpcGetMemHandle, hipIpcGetMemHandle)
RETURNS(NOT_SUPPORTED, cuIpcOpenMemHandle_v2, hipIpcOpenMemHandle)
RETURNS(NOT_SUPPORTED, cuIpcCloseMemHandle, hipIpcCloseMemHandle)
