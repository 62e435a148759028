#pragma once

#include "analysis/paths/path_engine.hpp"

namespace sparsefit {

/// All that the choice of an engine may depend on, beside the options. There is no clock and no thread count here.
struct PathFacts {
  double rows = 0;
  double features = 0;
  double nonzeros = 0;
  double outputs = 1;
  double folds = 1;
  double points = 1;       ///< of the path as it starts
  double spare_bytes = 0;  ///< of the memory, beside the data
  bool has_l1 = false;     ///< at some point
  bool has_l2 = false;
  bool is_loose = false;  ///< see PathJob
  /// A fold is one fit of data in this process's memory, with one penalty for all terms at every point, and no prior.
  /// The options name no solver, GPU or time limit.
  bool is_plain = false;
};

/// For a path that starts with these penalties.
PathFacts gather_path_facts(const PathJob& job, std::span<const PenaltyOptions> penalties);

/// The engine with the least cost, in the unit of kSparseEntryCost.
EngineId choose_engine(const PathFacts& facts, const FitOptions& options);

/// The job's engine, for a path that starts with these penalties. Throws std::logic_error if the job names one that
/// cannot take it.
std::unique_ptr<PathEngine> make_engine(const PathJob& job, std::span<const PenaltyOptions> penalties);

}  // namespace sparsefit
