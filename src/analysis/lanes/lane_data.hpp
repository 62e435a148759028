#pragma once

#include "analysis/lanes/lane_path.hpp"
#include "analysis/paths/path_engine.hpp"

namespace sparsefit {

/// A job's data in floats of about the size 1, and the way back to the user's units.
class LaneData {
 public:
  /// Null if floats cannot hold it. The job must outlive it.
  static std::unique_ptr<LaneData> make(const PathJob& job);
  explicit LaneData(const PathJob& job) : job_(job) {}

  [[nodiscard]] const PathJob& job() const { return job_; }
  [[nodiscard]] const LaneProblem& problem() const { return problem_; }
  /// For a path with L1 alone; see fold_twins.hpp.
  void choose_among_twins();
  [[nodiscard]] bool has_chosen_twins() const { return has_chosen_twins_; }
  /// The L1 and L2 factors for a fold whose rows weigh so much.
  [[nodiscard]] std::pair<float, float> factors(const PenaltyOptions& penalty, double total_weight) const;

  // Of one lane's fit.
  void write_margins(const LanePath& path, std::size_t lane, std::span<const std::uint64_t> rows,
                     std::span<double> margins) const;
  /// With the data's row weights, and in the lanes' units.
  [[nodiscard]] double summed_loss(const LanePath& path, std::size_t lane, std::span<const std::uint64_t> rows) const;
  [[nodiscard]] Model model(const LanePath& path, std::size_t lane) const;

 private:
  bool take_labels();

  const PathJob& job_;
  LaneProblem problem_;
  Model shape_;
  // For a quadratic loss, a label is its offset + shift + scale · the lanes' label.
  double shift_ = 0;
  double scale_ = 1;
  bool has_chosen_twins_ = false;
};

}  // namespace sparsefit
