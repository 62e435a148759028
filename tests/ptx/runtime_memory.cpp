// The runtime's device and memory calls. PTXSIM_MEMORY sets a card's bytes, and PTXSIM_DEVICES their number;
// PTXSIM_MISSING is "driver" or "device".
#include <cuda_runtime_api.h>

#include <bit>
#include <cstdlib>
#include <cstring>

#include "ptx/counters.hpp"
#include "ptx/device_memory.hpp"
#include "ptx/faults.hpp"

namespace ptx {
namespace {

std::size_t capacity() { return std::stoull(setting("PTXSIM_MEMORY", "4000000000")); }

char* on_host(const void* pointer, std::size_t bytes, bool is_device) {
  const auto address = std::bit_cast<Word>(pointer);
  if (is_device) return resolve(address, bytes);
  if ((address & kGlobal) != 0) fail("not a host pointer");
  return std::bit_cast<char*>(address);
}

}  // namespace
}  // namespace ptx

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  const std::string missing = ptx::setting("PTXSIM_MISSING", "");
  if (!missing.empty()) return ptx::failed(missing == "driver" ? cudaErrorInsufficientDriver : cudaErrorNoDevice);
  *count = std::stoi(ptx::setting("PTXSIM_DEVICES", "1"));
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* device) {
  *device = ptx::counters().device;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
  ptx::counters().device = device;
  return cudaSuccess;
}
const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorIllegalAddress) return "an illegal memory access was encountered";
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid configuration argument";
}
const char* cudaGetErrorName(cudaError_t error) { return cudaGetErrorString(error); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  if (ptx::errors().sticky != cudaSuccess) return ptx::failed(ptx::errors().sticky);
  *total = ptx::capacity();
  *free = *total - ptx::bytes_in_use();
  return cudaSuccess;
}
cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  if (ptx::errors().sticky != cudaSuccess) return ptx::failed(ptx::errors().sticky);
  if (ptx::is_spoiled("allocation", ++ptx::counters().allocations) || ptx::bytes_in_use() + bytes > ptx::capacity())
    return ptx::failed(cudaErrorMemoryAllocation);
  *pointer = std::bit_cast<void*>(ptx::allocate(bytes));
  ptx::counters().peak_bytes = std::max(ptx::counters().peak_bytes, ptx::bytes_in_use());
  return cudaSuccess;
}
cudaError_t cudaFree(void* pointer) {
  if (pointer != nullptr) ptx::release(std::bit_cast<ptx::Word>(pointer));
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDefault) ptx::fail("a copy must name its direction");
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  if (ptx::errors().sticky != cudaSuccess) return ptx::failed(ptx::errors().sticky);
  if (!to_device) {
    ++ptx::counters().waits;
    ptx::counters().downloaded_bytes += bytes;
  }
  if (!from_device) {
    ++ptx::counters().uploads;
    ptx::counters().uploaded_bytes += bytes;
  }
  if (bytes > 0) std::memmove(ptx::on_host(target, bytes, to_device), ptx::on_host(source, bytes, from_device), bytes);
  if (!from_device && ptx::is_spoiled("upload", ptx::counters().uploads))
    std::memset(ptx::on_host(target, bytes, true), 0, bytes);
  return cudaSuccess;
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  return cudaMemcpy(target, source, bytes, kind);
}
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t /*stream*/) {
  if (bytes > 0) std::memset(ptx::on_host(target, bytes, true), value, bytes);
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
  ++ptx::counters().waits;
  return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) { return cudaDeviceSynchronize(); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
