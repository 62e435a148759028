#pragma once

#include <map>
#include <mutex>

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// The finished fits of a job with a fit per label, as a checkpoint keeps them. docs/formats.md gives the layout.
class LabelRecords {
 public:
  /// `checkpoints` may be null. Fits that were made with another tolerance or other epochs are ignored.
  LabelRecords(Checkpoints* checkpoints, const FitOptions& options);

  /// The label's fit, if an earlier run finished it.
  [[nodiscard]] std::optional<Fit> find(std::size_t label) const;
  /// From any thread. Saves if that is due.
  void add(std::size_t label, const Fit& fit);
  void save();

 private:
  Checkpoints* checkpoints_;
  double effort_;
  std::map<double, std::span<const double>> resumed_;
  std::mutex mutex_;
  Buffer<double> numbers_;
};

}  // namespace sparsefit
