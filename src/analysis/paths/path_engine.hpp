#pragma once

#include <functional>
#include <memory>

#include "model/fit_summary.hpp"
#include "runtime/context.hpp"
#include "spec/options.hpp"

namespace sparsefit {

/// The rows of one fit of a search, and those that judge it. The two may overlap, and need not cover the data.
struct Fold {
  Buffer<double> weights;        ///< per row, in place of the data's; 0 for a row that the fit must not see
  Buffer<std::uint64_t> scored;  ///< rows in any order, which count with the data's own weights
};

/// Folds are made when they are needed, from any thread, since there may be as many as there are rows.
struct FoldList {
  std::size_t count = 0;
  std::function<Fold(std::size_t)> make;
};

/// One fold's fit at one penalty. Its functions may be called only during the visit.
struct FoldFit {
  std::size_t fold = 0;
  std::size_t point = 0;  ///< counted over all calls of follow()
  Status status = Status::converged;
  std::string advice = {};  ///< see FitSummary
  std::int64_t iterations = 0;
  std::size_t nonzero_weights = 0;  ///< the penalised ones that differ from the prior's; with a fit per label, all
  std::function<Model()> model = {};

  // The model tells these too. An engine gives them where it has a shorter way.
  /// Fills scored rows × outputs values of x·w + b + offset, in the user's units.
  std::function<void(std::span<double>)> margins = {};
  /// The scored rows' weighted mean loss; for the squared loss, their mean squared error.
  std::optional<double> loss = {};
  std::optional<double> gap = {};  ///< F − F* in the objective's units, unless the engine stops by a rule of its own
};

/// It gets each fit once, from any thread. Unless the job is loose, one fold's points come in order and one at a time.
using FoldVisitor = std::function<void(const FoldFit&)>;

enum class EngineId : std::uint8_t { fitters, gram, row_space, lanes };

/// The same fit on several folds and at several penalties. Each fold's problem is the one that the options pose for
/// the data with the fold's weights: C, --standardize and balanced classes all go by the fold's own rows.
struct PathJob {
  Context context;
  const Dataset& data;
  FitOptions options;  ///< but for the penalty
  FoldList folds;
  /// Nobody asked for `options.tol`. An engine may then stop by a rule of its own, if that leaves the best held-out
  /// loss within 0.1% of that of converged fits, and the others within 1%.
  bool is_loose = false;
  bool may_grow = false;                ///< follow() may be called again
  std::optional<EngineId> engine = {};  ///< empty to take the cheapest

  /// The data as the fold's fit sees it. The fold must outlive it.
  [[nodiscard]] Dataset data_of(const Fold& fold) const {
    Dataset own = data;
    own.weights = fold.weights;
    return own;
  }
};

/// Fits a job's folds along a path of penalties. The job must outlive it.
class PathEngine {
 public:
  virtual ~PathEngine() = default;
  /// Goes on from the last penalty to these, which mostly grow weaker. After a signal it returns early, and an
  /// unfinished fit gets no visit.
  virtual void follow(std::span<const PenaltyOptions> penalties, const FoldVisitor& visit) = 0;
};

}  // namespace sparsefit
