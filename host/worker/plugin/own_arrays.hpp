// Arrays in a plugin's own memory, on their way into the host's buffers. The device is idle after
// each call. Failures are thrown as CaseFailure.
#pragma once

#include "worker/buffers/buffers.hpp"

namespace gpuhost::worker {

device::Memory& memory_of(const gpuhost_array& array, device::Device& device);

// `buffer` is one of `buffers`, or a reference. Unless the array is a launch's result, it is also
// what an in-out is restored to.
void store_array(CaseMemory& case_memory, Buffer& buffer, const gpuhost_array& array,
                 bool is_result);

// `array` has the type and the shape of `like`. It is left alone if it lies in a lent buffer.
void poison_array(device::Device& device, const Buffers& buffers, const Buffer& like,
                  const gpuhost_array& array);

}  // namespace gpuhost::worker
