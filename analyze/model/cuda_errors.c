#include "analyze/model/cuda_errors.h"

static const int sticky_errors[] = {
    214, /* uncorrectable ECC error */
    220, /* uncorrectable NVLink error */
    226, /* contained error */
    700, /* illegal address */
    702, /* launch timeout */
    710, /* device-side assert */
    714, /* hardware stack error */
    715, /* illegal instruction */
    716, /* misaligned address */
    717, /* invalid address space */
    718, /* invalid program counter */
    719, /* launch failure */
    721, /* tensor memory leak */
};

bool call_is_cuda(const struct call *call)
{
    return call->site->api == API_RUNTIME || call->site->api == API_DRIVER;
}

bool call_returned_cuda_error(const struct call *call, enum cuda_error error)
{
    return call_is_cuda(call) && call->finished && call->payload->result == (int)error;
}

bool call_found_no_gpu(const struct call *call)
{
    return call_returned_cuda_error(call, CUDA_NO_DEVICE) ||
           call_returned_cuda_error(call, CUDA_STUB_LIBRARY) ||
           call_returned_cuda_error(call, CUDA_INSUFFICIENT_DRIVER);
}

bool call_returned_sticky_error(const struct call *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sticky_errors); i++) {
        if (call_returned_cuda_error(call, (enum cuda_error)sticky_errors[i])) {
            return true;
        }
    }
    return false;
}

const char *cuda_start_advice(int result)
{
    if (result == CUDA_SYSTEM_NOT_READY) {
        return "on a node with NVSwitch, see that nvidia-fabricmanager runs and has the driver's version";
    }
    if (result == CUDA_DRIVER_MISMATCH || result == CUDA_COMPAT_UNSUPPORTED) {
        return "use the libcuda whose version is in /proc/driver/nvidia/version; after an update, reboot";
    }
    return "see whether nvidia-smi works in the same job or container, and whether /dev/nvidia-uvm is there";
}
