#include "fit/fitter/label_records.hpp"

#include <array>

namespace sparsefit {
namespace {

/// A record starts with these. Each weight follows as the two halves of its id and its value.
enum RecordField : std::uint8_t {
  kLabel,
  kEffort,
  kSolver,
  kObjective,
  kGap,
  kCertified,
  kIntercept,
  kWeights,
  kFields
};
constexpr std::size_t kPerWeight = 3;
constexpr double kHalfRange = 0x1p32;

std::uint64_t whole(double number) { return static_cast<std::uint64_t>(std::clamp(number, 0.0, kHalfRange - 1)); }

}  // namespace

LabelRecords::LabelRecords(Checkpoints* checkpoints, const FitOptions& options)
    : checkpoints_(checkpoints),
      effort_(options.solver == SolverId::adam ? static_cast<double>(options.adam.epochs) : options.tol) {
  if (checkpoints == nullptr || checkpoints->resumed() == nullptr) return;
  for (ConstSpan rest = checkpoints->resumed()->weights; rest.size() >= kFields;) {
    const std::size_t size = kFields + kPerWeight * whole(rest[kWeights]);
    if (size > rest.size()) break;
    if (rest[kEffort] == effort_ && resumed_.emplace(rest[kLabel], rest.first(size)).second)
      numbers_.append(rest.first(size));
    rest = rest.subspan(size);
  }
}

std::optional<Fit> LabelRecords::find(std::size_t label) const {
  const auto found = resumed_.find(static_cast<double>(label));
  if (found == resumed_.end()) return std::nullopt;
  const ConstSpan record = found->second;
  Fit fit;
  fit.solver = kSolverNames[whole(record[kSolver]) % kSolverNames.size()];
  fit.status = fit.solver == "adam" ? Status::finished : Status::converged;
  fit.objective = record[kObjective];
  fit.gap = record[kGap];
  fit.certified = record[kCertified] != 0;
  fit.model.intercept = {record[kIntercept]};
  for (std::size_t at = kFields; at < record.size(); at += kPerWeight) {
    const std::uint64_t id = whole(record[at]) << 32 | whole(record[at + 1]);
    if (!fit.model.features.empty() && id <= fit.model.features.end()[-1]) return std::nullopt;
    fit.model.features.push_back(id);
    fit.model.weights.push_back(record[at + 2]);
  }
  return fit;
}

void LabelRecords::add(std::size_t label, const Fit& fit) {
  if (checkpoints_ == nullptr || !fit.succeeded()) return;
  const std::scoped_lock lock(mutex_);
  const Model& model = fit.model;
  numbers_.append(std::array<double, kFields>{static_cast<double>(label), effort_,
                                              static_cast<double>(solver_named(fit.solver).value_or(SolverId::gd)),
                                              fit.objective, fit.gap, fit.certified ? 1.0 : 0.0, model.intercept[0],
                                              static_cast<double>(model.features.size())});
  for (std::size_t at = 0; at < model.features.size(); ++at) {
    const std::uint64_t id = model.features[at];
    numbers_.append(std::array{static_cast<double>(id >> 32), static_cast<double>(id & UINT32_MAX), model.weights[at]});
  }
  if (checkpoints_->is_due()) save();
}

void LabelRecords::save() {
  if (checkpoints_ == nullptr) return;
  Snapshot state;
  state.weights.append(numbers_);
  checkpoints_->save(std::move(state));
}

}  // namespace sparsefit
