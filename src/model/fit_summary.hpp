#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

enum class Status : std::uint8_t { converged, finished, limit, stalled, unbounded, interrupted };

constexpr std::string_view name_of(Status status) {
  return std::array{"converged", "finished", "limit", "stalled", "unbounded", "interrupted"}.at(
      static_cast<std::size_t>(status));
}

/// The L2 strength that was learnt for a term, or for one part of it.
struct LearntPenalty {
  std::size_t term = 0;  ///< among those of the model's table
  std::string part;      ///< such as "line", "bends" or "month"
  double penalty = 0;
  double edf = 0;  ///< the effective degrees of freedom
};

/// How a fit ended.
struct FitSummary {
  Status status = Status::limit;
  std::string advice;  ///< for a status other than converged or finished: what happened and what to try
  std::string solver;
  std::string device;
  double objective = 0;
  double gap = 0;  ///< F − F* as a share of F
  bool certified = false;
  bool is_exact = false;  ///< it converged because the objective itself is negligible
  std::int64_t iterations = 0;
  double passes = 0;
  std::vector<HistoryEntry> history;
  std::vector<LearntPenalty> penalties;

  [[nodiscard]] bool succeeded() const { return status == Status::converged || status == Status::finished; }
};

struct Fit : FitSummary {
  Model model;
};

}  // namespace sparsefit
