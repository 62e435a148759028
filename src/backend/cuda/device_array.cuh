#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <span>
#include <string>

#include "backend/device_sizes.hpp"
#include "base/error.hpp"
#include "base/portable.hpp"

namespace sparsefit::gpu {

/// The runtime keeps an error until it is asked for it, and the next launch would then seem to have failed.
inline void forget_error() { static_cast<void>(cudaGetLastError()); }

inline void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  forget_error();
  throw InputError(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(result) + ".");
}

template <class T>
void to_device(std::span<const T> values, T* target) {
  if (values.empty()) return;
  check(cudaMemcpy(target, values.data(), values.size_bytes(), cudaMemcpyHostToDevice), "copy to the device");
}

/// Waits for all earlier work.
template <class T>
void to_host(const T* source, std::span<T> values) {
  if (values.empty()) return;
  check(cudaMemcpy(values.data(), source, values.size_bytes(), cudaMemcpyDeviceToHost),
        "run a kernel or return its result");
}

template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(std::size_t size) : size_(size) {
    void* start = nullptr;
    if (size > 0) check(cudaMalloc(&start, size * sizeof(T)), "allocate device memory");
    start_.reset(static_cast<T*>(start));
  }
  explicit DeviceArray(std::span<const T> values) : DeviceArray(values.size()) { to_device(values, data()); }

  void clear() { check(cudaMemsetAsync(data(), 0, size_ * sizeof(T)), "clear device memory"); }
  [[nodiscard]] T* data() const { return start_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Free {
    // A failure here repeats an earlier error, which has been thrown.
    void operator()(T* start) const {
      if (cudaFree(start) != cudaSuccess) forget_error();
    }
  };
  std::unique_ptr<T, Free> start_;
  std::size_t size_ = 0;
};

constexpr unsigned kWarp = 32;

__device__ inline std::size_t thread_index() { return std::size_t{blockIdx.x} * kBlock + threadIdx.x; }

template <class... Parameters, class... Arguments>
void launch_blocks(void (*kernel)(Parameters...), dim3 blocks, const Arguments&... arguments) {
  if (blocks.x == 0 || blocks.y == 0) return;
  kernel<<<blocks, kBlock>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

/// Runs at least `threads` threads, in whole blocks.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t threads, const Arguments&... arguments) {
  launch_blocks(kernel, static_cast<unsigned>(divide_up<std::size_t>(threads, kBlock)), arguments...);
}

}  // namespace sparsefit::gpu
