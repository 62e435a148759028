// The private entry points through which code from nvcc 13.0 registers and launches its kernels.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "ptx/counters.hpp"
#include "ptx/faults.hpp"
#include "ptx/grid.hpp"

namespace ptx {
namespace {

struct Registered {
  std::string name;
  const char* module_text;
  std::optional<Kernel> kernel;
};

struct Configuration {
  dim3 grid, block;
  std::size_t dynamic_bytes;
  void* stream;
};

std::map<const void*, Registered>& registry() {
  static std::map<const void*, Registered> kernels;
  return kernels;
}

const char* running = "host";
Configuration pushed;
int architecture = 0;

template <class T>
T field_at(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

/// A fat binary is a 16-byte header, then entries that start with their kind (1 is PTX), header size and payload size.
const char* find_ptx(const char* fat_binary) {
  const char* end = fat_binary + 16 + field_at<Word>(fat_binary + 8);
  for (const char* entry = fat_binary + 16; entry < end;) {
    const char* payload = entry + field_at<std::uint32_t>(entry + 4);
    const auto size = field_at<Word>(entry + 8);
    const void* text = *entry == 1 ? memmem(payload, size, ".version ", 9) : nullptr;
    if (text != nullptr) return static_cast<const char*>(text);
    entry = payload + size;
  }
  fail("no uncompressed PTX; build with --no-compress for a virtual architecture");
}

}  // namespace

void fail(const std::string& message) {
  std::fprintf(stderr, "PTX interpreter: %s [%.200s]\n", message.c_str(), running);
  std::_Exit(70);
}

}  // namespace ptx

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

const void* __cudaRegisterFatBinary(const char** wrapper) {
  const char* text = ptx::find_ptx(wrapper[1]);
  ptx::architecture = std::stoi(std::string(std::strstr(text, ".target sm_") + 11, 3));
  return text;
}
void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}
void __cudaRegisterVar(...) {}
char __cudaInitModule(void** /*module*/) { return 1; }
void __cudaRegisterFunction(const char* module, const void* stub, char* /*device_name*/, const char* name, ...) {
  ptx::registry()[stub] = {name, module, std::nullopt};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t dynamic_bytes, void* stream) {
  ptx::pushed = {grid, block, dynamic_bytes, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* dynamic_bytes, void** stream) {
  *grid = ptx::pushed.grid;
  *block = ptx::pushed.block;
  *dynamic_bytes = ptx::pushed.dynamic_bytes;
  *stream = ptx::pushed.stream;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(void** kernel, const void* stub) {
  *kernel = &ptx::registry().at(stub);
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(void* handle, dim3 grid, dim3 block, void** arguments, size_t dynamic_bytes,
                               cudaStream_t /*stream*/) {
  auto& [name, module_text, kernel] = *static_cast<ptx::Registered*>(handle);
  ptx::running = name.c_str();
  if (dynamic_bytes != 0) ptx::fail("dynamic shared memory is unsupported");
  const ptx::Kernel& parsed = kernel ? *kernel : kernel.emplace(ptx::parse_kernel(module_text, name));
  const ptx::Dimensions blocks{grid.x, grid.y, grid.z};
  const ptx::Dimensions threads{block.x, block.y, block.z};
  if (threads.count() == 0 || threads.count() > parsed.most_threads || blocks.count() == 0 || blocks.x > INT32_MAX ||
      blocks.y > UINT16_MAX || blocks.z > UINT16_MAX) {
    return ptx::failed(cudaErrorInvalidConfiguration);
  }
  if (ptx::errors().sticky != cudaSuccess) return ptx::failed(ptx::errors().sticky);
  if (ptx::is_spoiled("launch", ++ptx::counters().launches)) {
    ptx::errors().sticky = cudaErrorIllegalAddress;  // which only a later call reports
    return cudaSuccess;
  }
  if (std::getenv("PTXSIM_TRACE") != nullptr)
    std::fprintf(stderr, "launch %.150s <<<%u, %u>>>\n", ptx::running, grid.x, block.x);
  ptx::run_grid(parsed, blocks, threads, arguments);
  ptx::running = "host";
  return cudaSuccess;
}

cudaError_t cudaPeekAtLastError() { return ptx::errors().last; }
cudaError_t cudaGetLastError() { return std::exchange(ptx::errors().last, cudaSuccess); }

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*stub*/) {
  *attributes = {};
  attributes->ptxVersion = attributes->binaryVersion = ptx::architecture;
  attributes->maxThreadsPerBlock = 1024;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* /*stub*/, int /*threads*/,
                                                                   size_t /*bytes*/, unsigned /*flags*/) {
  *blocks = 2;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount: *value = 2; break;
    case cudaDevAttrMaxGridDimX: *value = INT32_MAX; break;
    case cudaDevAttrComputeCapabilityMajor: *value = ptx::architecture / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = ptx::architecture % 10; break;
    default: ptx::fail("unsupported device attribute " + std::to_string(attribute));
  }
  return cudaSuccess;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
