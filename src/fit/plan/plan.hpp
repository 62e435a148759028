#pragma once

#include <string>
#include <vector>

#include "design/paging.hpp"
#include "objective/methods.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// Where a fit stands among others, as in cross-validation.
struct Company {
  bool has_siblings = false;  ///< other fits on the same data may run at the same time
  double penalty_jump = 1;    ///< the factor between this penalty and that of the weights it could start from
};

/// All that a plan may depend on. There is no clock and no thread count here, so plans repeat.
struct Facts {
  std::string name = {};  ///< of the data, for messages
  std::uint64_t rows = 0;
  std::uint64_t features = 0;
  std::uint64_t nonzeros = 0;
  std::uint64_t outputs = 1;
  std::uint64_t ranks = 1;
  std::uint64_t host_bytes = UINT64_MAX;
  bool is_paged = false;
  bool has_computed_columns = false;  ///< which only products see
  Penalty penalty = {};
  double stiffness = 0;            ///< see Problem::stiffness
  Methods methods = {};            ///< the cheapest on the CPU
  double block_passes = INFINITY;  ///< of factoring the Hessian of all weights that can move, if there is room
  std::string gpu_obstacle = {};   ///< why no GPU can take the fit; empty if one can, or if none was asked
  Company company = {};
};

struct Plan {
  std::vector<SolverId> solvers;  ///< each hands over to the next, warm, if it is slow or stuck
  Device device = Device::cpu;
  std::string solver_reason = {};  ///< empty if the options name the solver
  std::string device_reason = {};  ///< likewise
  bool starts_warm = true;         ///< from the weights of the last penalty, if there are any

  double most_passes = INFINITY;  ///< after so many, the last solver takes over
  Methods methods = {};
};

/// Throws InputError if the fit is impossible with these facts.
Plan make_plan(const Facts& facts, const FitOptions& options);

/// How to hold a mapped file within so many bytes of memory. This comes first, since the other facts take a pass.
Storage plan_storage(std::uint64_t file_bytes, std::uint64_t rows, std::uint64_t memory);

}  // namespace sparsefit
