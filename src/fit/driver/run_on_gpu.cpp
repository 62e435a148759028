#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cuda/cuda_backend.hpp"
#include "base/error.hpp"
#include "fit/driver/fit_run.hpp"
#include "fit/plan/method_choice.hpp"
#include "fit/plan/survey.hpp"

namespace sparsefit {
namespace {

/// Rounding may part the two devices' objectives by these shares of F and of F₀.
constexpr double kValueShare = 1e-9;
constexpr double kNullShare = 1e-13;
/// A gap that is so many times the claimed one is not explained by rounding.
constexpr double kWidestMiss = 10;
/// Copies to the host may take one in so many seconds.
constexpr double kSecondsPerCopy = 20;

Buffer<double> copy_of(ConstSpan values) { return Buffer<double>(values); }

/// After an error a GPU's memory is lost, so this keeps a recent state on the host. It also serves the user's
/// checkpoints.
class SafetyCopies final : public Checkpoints {
 public:
  explicit SafetyCopies(const FitRequest& request)
      : users_(request.checkpoints), cluster_(request.problem.context().cluster) {}

  [[nodiscard]] const Snapshot* resumed() const override {
    if (is_carrying_on) return latest && !latest->moments.empty() ? &*latest : nullptr;
    return users_ == nullptr ? nullptr : users_->resumed();
  }
  bool is_due() override {
    const bool for_user = users_ != nullptr && users_->is_due();
    is_own_ = !for_user && !is_carrying_on && cluster_.any(since_copy_.seconds() >= kSecondsPerCopy * copy_seconds_);
    since_asked_ = {};
    return for_user || is_own_;
  }
  void save(Snapshot state) override {
    copy_seconds_ = since_asked_.seconds();
    if (users_ != nullptr && !std::exchange(is_own_, false))
      users_->save({state.epoch, state.best_epoch, state.best_score, copy_of(state.weights), copy_of(state.moments),
                    copy_of(state.best_weights)});
    if (!is_carrying_on) latest = std::move(state);
    since_copy_ = {};
  }

  std::optional<Snapshot> latest;
  bool is_carrying_on = false;

 private:
  Checkpoints* users_;
  Cluster& cluster_;
  bool is_own_ = false;
  double copy_seconds_ = 0;
  Stopwatch since_copy_, since_asked_;
};

/// The fit's objective on the CPU, at some weights.
class Referee {
 public:
  Referee(const FitRequest& request, ConstSpan weights)
      : request_{.problem = request.problem,
                 .options = request.options,
                 .clock = request.clock,
                 .null_weights = request.null_weights,
                 .listener = &Observer::silent()},
        backend_(make_cpu_backend(request.problem.rows())),
        run_(request_, choose_methods(request.problem, request.problem.penalty(request.options)), *backend_) {
    backend_->upload(weights, run_.point.weights);
    run_.objective.evaluate_weights(run_.point);
  }

  [[nodiscard]] bool beats_null_model() const { return everywhere(run_.point.value() < run_.stopping.null_value()); }

  [[nodiscard]] bool agrees_with(double objective) const {
    const double value = run_.point.value();
    const double room = kValueShare * value + kNullShare * request_.problem.targets().null_value;
    return everywhere(std::fabs(objective / request_.problem.value_unit() - value) <= room);
  }

  /// Gives the result the CPU's objective and gap. Returns how many times the GPU's claim that gap is, or 0 if that has
  /// no bearing.
  double measure_gap(FitResult& result) {
    const bool has_converged = result.status == Status::converged;
    if (!has_converged && !result.certified) return 0;
    const Gap gap = run_.stopping.of_point(run_.point, has_converged);
    const double value = run_.point.value();
    const double miss = gap.size / (run_.stopping.target(value) + (has_converged ? 0 : result.gap * value));
    const double passes = result.passes;
    static_cast<FitSummary&>(run_.result) = result;
    result = run_.finish(gap);
    result.passes += passes;
    return has_converged || miss > kWidestMiss ? miss : 0;
  }

 private:
  [[nodiscard]] bool everywhere(bool holds) const { return !run_.objective.cluster().any(!holds); }

  FitRequest request_;
  std::unique_ptr<Backend> backend_;
  FitRun run_;
};

/// Xᵀ X v, for a fixed v with uneven entries.
Vector probe_products(Backend& backend) {
  Buffer<double> values(backend.rows().parameter_count());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 + static_cast<double>(i * 37 % 101) / 101;
  Vector weights = backend.adopt(std::move(values));
  Vector margins = backend.allocate(backend.rows().margin_count());
  backend.forward(weights, Product::change, margins);
  backend.backward(margins, weights);
  return backend.take_to_host(std::move(weights));
}

/// A fit without a gap, as Adam's, would not show a wrong matrix by its objective alone.
void check_products(Backend& gpu) {
  const Vector found = probe_products(gpu);
  const Vector expected = probe_products(*make_cpu_backend(gpu.rows()));
  double size = 0;
  for (const double value : expected) size = larger(size, std::fabs(value));
  const auto is_near = [&](double a, double b) { return std::fabs(a - b) <= kValueShare * size; };
  if (std::isfinite(size) && !std::ranges::equal(found, expected, is_near))
    throw InputError("the CPU does not confirm the GPU's products.");
}

/// The result, or why there is none.
std::variant<FitResult, std::string> attempt(const FitRequest& request, const Plan& plan) {
  Cluster& cluster = request.problem.context().cluster;
  std::variant<FitResult, std::string> outcome;
  cluster.watch_for_failures();
  try {
    const auto backend = make_cuda_backend(request.problem.rows());
    check_products(*backend);
    outcome = run_plan(request, plan, *backend);
  } catch (const InputError& error) {  // if the GPU is not its cause, the CPU will meet it too
    outcome = error.what();
  } catch (const RankFailed&) {
    outcome = std::string();
  }
  if (!cluster.end_watch(outcome.index() == 1)) return outcome;
  const std::string* own = std::get_if<std::string>(&outcome);
  for (std::string& cause : cluster.gather(own == nullptr ? "" : *own)) {
    if (!cause.empty()) return std::move(cause);
  }
  return "the ranks' GPUs disagree.";
}

/// Whether all ranks hold the same finite weights.
bool is_shared(const std::optional<Snapshot>& state, Cluster& cluster) {
  const double sum = state ? std::accumulate(state->weights.begin(), state->weights.end(), 0.0) : NAN;
  return !cluster.any(!std::isfinite(sum)) && cluster.largest(sum) == -cluster.largest(-sum);
}

FitResult carry_on(FitRequest request, SafetyCopies& copies) {
  const Problem& problem = request.problem;
  if (is_shared(copies.latest, problem.context().cluster) &&
      Referee(request, copies.latest->weights).beats_null_model()) {
    copies.is_carrying_on = true;
    request.checkpoints = &copies;
    request.start = copies.latest->weights;
  }
  FitOptions on_cpu = request.options;
  on_cpu.device = Device::cpu;
  return run_plan(request, survey_and_plan(problem, on_cpu, {}));
}

}  // namespace

FitResult run_on_gpu(const FitRequest& request, const Plan& plan) {
  const bool insists = request.options.device.has_value();
  SafetyCopies copies(request);
  FitRequest guarded = request;
  if (!insists) guarded.checkpoints = &copies;
  auto outcome = attempt(guarded, plan);
  if (auto* result = std::get_if<FitResult>(&outcome)) {
    Referee referee(request, result->weights);
    const bool agrees = referee.agrees_with(result->objective);
    double miss = 0;
    if (agrees) unless_cut_short([&] { miss = referee.measure_gap(*result); });
    // Only the CPU's word that no more can be gained counts.
    const bool gave_up = !insists && (result->status == Status::stalled || result->status == Status::unbounded);
    if (agrees && miss <= 1 && !gave_up) return std::move(*result);
    // Adam's result depends on its whole path, so none of a doubtful one is kept.
    copies.latest.reset();
    if (plan.solvers[0] != SolverId::adam) copies.latest.emplace().weights = copy_of(result->weights);
    if (agrees && miss <= kWidestMiss) return carry_on(request, copies);
    outcome = fmt::format("the CPU does not confirm the GPU's {}.", agrees ? "gap" : "objective");
  }
  request.problem.rows().matrix.on_device().reset();
  const std::string& cause = std::get<std::string>(outcome);
  if (insists) throw InputError(cause + " Try ‹device› cpu.");
  request.observer().warn(cause + " The CPU carries on.");
  return carry_on(request, copies);
}

}  // namespace sparsefit
