#include "fit/plan/device_choice.hpp"

#include <fmt/format.h>

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cuda/cuda_backend.hpp"
#include "base/error.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

// Estimates, not measurements. Starting CUDA, uploading and transposing take about half a second, in which a few
// CPU cores do this many multiply-add pairs; and a dozen launches take as long as a batch of this size does on a CPU.
constexpr double kLeastGpuWork = 2e9;
constexpr double kLeastGpuBatch = 2e4;

/// Why the work is too small for a GPU; empty if it is not.
std::string why_too_small(const Problem& problem, const Options& options, double passes) {
  const auto per_pass =
      static_cast<double>(problem.data().total_nonzeros * problem.outputs()) / static_cast<double>(cluster().size());
  if (passes == 0) return "the solver runs on the CPU";
  if (per_pass * passes < kLeastGpuWork) return "the problem is too small to repay starting a GPU";
  const double batch_share =
      smaller(static_cast<double>(options.batch_size) / static_cast<double>(problem.data().total_rows), 1);
  if (options.solver == "adam" && cluster().size() > 1) return "every step would wait for copies to and from a GPU";
  if (options.solver == "adam" && per_pass * batch_share < kLeastGpuBatch) return "the batches are too small for a GPU";
  return {};
}

}  // namespace

std::uint64_t device_bytes_needed(const Problem& problem, const Options& options) {
  const TrainingRows& rows = problem.rows();
  const std::uint64_t nonzeros = rows.matrix.nonzeros();
  const std::uint64_t both_matrices =
      2 * nonzeros * (4 + bytes_per_value(rows.matrix.type)) + nonzeros / 16 * (1 + rows.outputs);
  const bool keeps_history = options.solver == "lbfgs" || options.solver == "auto";
  const std::uint64_t vectors = (keeps_history ? 70 : 30) * rows.parameter_count() + 24 * rows.margin_count();
  const std::uint64_t batches =
      divide_up<std::uint64_t>(problem.data().total_rows, static_cast<std::uint64_t>(options.batch_size));
  const std::uint64_t batch =
      options.solver == "adam" ? std::min(nonzeros, 4 * nonzeros / batches) * (64 + 8 * rows.outputs) : 0;
  constexpr std::uint64_t kWorkspace = 4'000'000;
  return both_matrices + sizeof(double) * vectors + batch + kWorkspace;
}

std::unique_ptr<Backend> choose_backend(const Problem& problem, const Options& options, double gpu_passes,
                                        Observer& observer) {
  if (options.device == "cpu") return make_cpu_backend(problem.rows());
  const bool insists = options.device == "cuda";
  std::string obstacle = insists ? "" : why_too_small(problem, options, gpu_passes);
  if (obstacle.empty() && problem.rows().matrix.rows > UINT32_MAX) obstacle = "a GPU takes at most 4 billion rows";
  if (obstacle.empty() && problem.rows().matrix.paged != 0) obstacle = "the data is larger than memory";
  if (obstacle.empty()) obstacle = why_no_cuda(device_bytes_needed(problem, options));
  // The ranks repeat the same vector arithmetic, so they must round alike.
  if (cluster().any(!obstacle.empty()) && obstacle.empty()) obstacle = "another rank has no usable GPU";
  if (obstacle.empty()) {
    if (!insists) observer.note("device: cuda, because the problem is large");
    return make_cuda_backend(problem.rows());
  }
  if (insists) throw InputError(fmt::format("--device cuda: {}. Use --device cpu or auto.", obstacle));
  observer.note("device: cpu, because " + obstacle);
  return make_cpu_backend(problem.rows());
}

}  // namespace sparsefit
