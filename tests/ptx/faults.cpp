#include "ptx/faults.hpp"

#include <cstdlib>

namespace ptx {

std::string setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

bool is_spoiled(const char* kind, std::uint64_t count) {
  static const std::string rank = setting("PTXSIM_FAULTY_RANK", "");
  static const std::string fault =
      rank.empty() || rank == setting("OMPI_COMM_WORLD_RANK", "") ? setting("PTXSIM_FAULT", "") : "";
  return !fault.empty() && fault == kind + (':' + std::to_string(count));
}

Errors& errors() {
  static Errors all;
  return all;
}

}  // namespace ptx
