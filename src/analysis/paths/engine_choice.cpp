#include "analysis/paths/engine_choice.hpp"

#include "additive/additive_trainer.hpp"
#include "analysis/gram/gram_engine.hpp"
#include "analysis/gram/row_space_engine.hpp"
#include "analysis/lanes/lane_engine.hpp"
#include "analysis/paths/fold_fitter.hpp"
#include "runtime/memory_limit.hpp"

namespace sparsefit {
namespace {

struct EngineKind {
  EngineId id;
  /// INFINITY for a job that it cannot take.
  double (*cost)(const PathFacts&, const FitOptions&);
  /// Null if it finds that the data does not suit it.
  std::unique_ptr<PathEngine> (*make)(const PathJob&);
};

constexpr std::array kEngines{
    EngineKind{EngineId::fitters, fitter_cost, make_fitter_engine},
    EngineKind{EngineId::gram, gram_engine_cost, make_gram_engine},
    EngineKind{EngineId::row_space, row_space_engine_cost, make_row_space_engine},
    EngineKind{EngineId::lanes, lane_cost, make_lane_engine},
};

/// Those that can take the job, from the cheapest on.
std::vector<EngineKind> rank_engines(const PathFacts& facts, const FitOptions& options) {
  const auto cost = [&](const EngineKind& kind) { return kind.cost(facts, options); };
  std::vector kinds(kEngines.begin(), kEngines.end());
  std::erase_if(kinds, [&](const EngineKind& kind) { return std::isinf(cost(kind)); });
  std::ranges::stable_sort(kinds, {}, cost);
  return kinds;
}

}  // namespace

PathFacts gather_path_facts(const PathJob& job, std::span<const PenaltyOptions> penalties) {
  const Dataset& data = job.data;
  const FitOptions& options = job.options;
  const Model shape = shape_of(data, options);
  const auto memory = static_cast<double>(options.memory ? *options.memory : memory_limit(""));
  const auto is_penalised = [](const PenaltyOptions& penalty) {
    return (penalty.has_l1() || penalty.has_l2()) && penalty.terms.empty();
  };
  return {.rows = static_cast<double>(data.total_rows),
          .features = static_cast<double>(data.matrix.columns),
          .nonzeros = static_cast<double>(data.total_nonzeros),
          .outputs = shape.classes.size() > 2 ? static_cast<double>(shape.classes.size()) : 1,
          .folds = static_cast<double>(job.folds.count),
          .points = static_cast<double>(penalties.size()),
          .spare_bytes = larger(memory - static_cast<double>(data.matrix.bytes()), 0) / 2,
          .has_l1 = std::ranges::any_of(penalties, &PenaltyOptions::has_l1),
          .has_l2 = std::ranges::any_of(penalties, &PenaltyOptions::has_l2),
          .is_loose = job.is_loose,
          .is_plain = shape.scheme == Scheme::single && data.matrix.paged == 0 && job.context.cluster.size() == 1 &&
                      std::ranges::all_of(penalties, is_penalised) && !options.rules.prior && !options.solver &&
                      options.device != Device::cuda && !options.max_seconds && !is_additive(options)};
}

EngineId choose_engine(const PathFacts& facts, const FitOptions& options) { return rank_engines(facts, options)[0].id; }

std::unique_ptr<PathEngine> make_engine(const PathJob& job, std::span<const PenaltyOptions> penalties) {
  for (const EngineKind& kind : rank_engines(gather_path_facts(job, penalties), job.options)) {
    if (auto engine = job.engine.value_or(kind.id) == kind.id ? kind.make(job) : nullptr) return engine;
  }
  throw std::logic_error("the engine that was asked for cannot take this job");
}

}  // namespace sparsefit
