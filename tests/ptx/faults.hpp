#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

// PTXSIM_FAULT=KIND:N spoils the Nth call of a kind. A `launch` breaks the context, so that all later calls fail; an
// `allocation` just fails; and an `upload` silently delivers zeros. With PTXSIM_FAULTY_RANK, only that rank has it.
namespace ptx {

std::string setting(const char* name, const char* fallback);
bool is_spoiled(const char* kind, std::uint64_t count);

struct Errors {
  cudaError_t last = cudaSuccess;
  cudaError_t sticky = cudaSuccess;
};
Errors& errors();

/// Every failed call goes through this, as the runtime keeps its error for cudaGetLastError.
inline cudaError_t failed(cudaError_t error) { return errors().last = error; }

}  // namespace ptx
