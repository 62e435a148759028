#include "backend/cpu/adam/cpu_adam.hpp"

#include "backend/cpu/arrays/loss_kernels.hpp"
#include "design/products/products.hpp"
#include "linalg/vector_kernels.hpp"
#include "runtime/cluster.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit::cpu {

CpuAdam::CpuAdam(const TrainingRows& rows, const AdamSettings& settings)
    : rows_(rows),
      settings_(settings),
      batch_work_((rows.matrix.nonzeros() / (rows.matrix.rows + 1) + 4) * settings.batch_size),
      group_size_(thread_count() == 1 ? 1
                                      : std::min<std::size_t>(divide_up(2 * kSmallestParallelWork, batch_work_), 512)),
      batches_(2 * group_size_),
      totals_(rows.outputs) {
  const std::size_t finders = std::clamp<std::size_t>(thread_count() - 1, 1, std::min<std::size_t>(group_size_, 3));
  while (finders_.size() < finders) finders_.emplace_back(rows.matrix.as_rows());
}

void CpuAdam::prepare(const AdamStep& step, PatternFinder& finder, Batch& batch) const {
  const auto rows = order_.subspan(step.first, step.count);
  finder.find(rows, settings_.strategy, batch.pattern);
  batch.targets.resize(rows.size());
  batch.weights.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    batch.targets[i] = rows_.targets[rows[i]];
    batch.weights[i] = rows_.weights[rows[i]];
  }
  batch.origins.clear();
  if (rows_.origins.empty()) return;
  double* origins = batch.origins.extend(rows.size() * rows_.outputs);
  for (const std::uint64_t row : rows) {
    for (std::size_t k = 0; k < rows_.outputs; ++k) *origins++ = rows_.origins[row * rows_.outputs + k];
  }
}

void CpuAdam::differentiate(const Batch& batch) {
  const std::size_t outputs = rows_.outputs;
  touched_weights_.resize(batch.pattern.columns.size() * outputs);
  double* touched = touched_weights_.data();
  const double* weights = settings_.weights.data();
  if (outputs == 1) {
    for (const std::uint32_t column : batch.pattern.columns) *touched++ = weights[column];
  } else {
    for (const std::uint32_t column : batch.pattern.columns)
      touched = std::copy_n(weights + column * outputs, outputs, touched);
  }
  derivative_.resize(batch.targets.size() * outputs);
  multiply(batch.pattern.matrix.view(), {.table = touched_weights_.data(),
                                         .width = outputs,
                                         .out = derivative_.data(),
                                         .bias = settings_.weights.last(outputs).data(),
                                         .subtract = batch.origins.empty() ? nullptr : batch.origins.data()});
  loss({batch.targets.size(), outputs, rows_.loss, batch.targets.data(), batch.weights.data()},
       {derivative_, derivative_});
  batch_backward(batch.pattern, derivative_.data(), outputs, sums_);
}

template <std::size_t Outputs>
void CpuAdam::update_features(const AdamStep& step, const GradientView& gradient, std::size_t begin,
                              std::size_t end) const {
  constexpr std::size_t kLookAhead = 24;
  const std::size_t outputs = Outputs > 0 ? Outputs : rows_.outputs;
  const AdamSettings::Rule move = settings_.rule();
  const double gain = step.gain;
  const double size = step.size;
  const std::uint32_t* columns = gradient.columns.data();
  const double* decays = settings_.decay.empty() ? nullptr : settings_.decay.data();
  const double* scales = settings_.scale.empty() ? nullptr : settings_.scale.data();
  double* __restrict weights = settings_.weights.data();
  double* __restrict moments = settings_.moments.data();
  for (std::size_t index = begin; index < end; ++index) {
    const std::size_t upcoming = columns[std::min(index + kLookAhead, end - 1)];
    __builtin_prefetch(moments + 2 * outputs * upcoming);
    __builtin_prefetch(weights + outputs * upcoming);
    if (decays != nullptr) __builtin_prefetch(decays + upcoming);
    const std::size_t column = columns[index];
    const double decay = decays == nullptr ? 0 : decays[column] * gradient.occurrences[index];
    const double scale = scales == nullptr ? 1 : scales[column];
    for (std::size_t k = 0, at = column * outputs; k < outputs; ++k, ++at) {
      move(scale * gain * (gradient.sums[index * outputs + k] + decay * weights[at]), scale * size, weights[at],
           moments + 2 * at);
    }
  }
}

void CpuAdam::take_step(const AdamStep& step, const Batch& batch) {
  differentiate(batch);
  last_ = &batch;
  linalg::column_sums({}, derivative_, totals_);
  GradientView gradient{batch.pattern.columns, batch.pattern.occurrences, sums_};
  RowSparseGradient joint;
  if (settings_.cluster->size() > 1) {
    joint = exchange_gradients(*settings_.cluster, gradient, totals_);
    gradient = {joint.columns, joint.occurrences, joint.sums};
  }
  const std::size_t touched = gradient.columns.size();
  parallel_pieces(touched, 8192, 2 * touched * rows_.outputs, [&](std::size_t begin, std::size_t end) {
    rows_.outputs == 1 ? update_features<1>(step, gradient, begin, end)
                       : update_features<0>(step, gradient, begin, end);
  });
  if (!settings_.intercept) return;
  for (std::size_t k = 0, at = rows_.matrix.columns * rows_.outputs; k < rows_.outputs; ++k, ++at) {
    settings_.rule()(step.gain * totals_[k], step.size, settings_.weights[at], &settings_.moments[2 * at]);
  }
}

void CpuAdam::run(std::span<const AdamStep> steps) {
  const auto batch_of = [&](std::size_t step) -> Batch& { return batches_[step % batches_.size()]; };
  for (std::size_t taken = 0, prepared = 0; taken < steps.size();) {
    const std::size_t goal = std::min(prepared + group_size_, steps.size());
    const auto work_on = [&](std::size_t task) {
      if (task == 0) {
        for (std::size_t step = taken; step < prepared; ++step) take_step(steps[step], batch_of(step));
        return;
      }
      for (std::size_t step = prepared + task - 1; step < goal; step += finders_.size()) {
        prepare(steps[step], finders_[task - 1], batch_of(step));
      }
    };
    parallel_tasks(1 + finders_.size(), prepared > taken ? (goal - prepared) * batch_work_ : 0, work_on);
    taken = std::exchange(prepared, goal);
  }
}

RowSparseGradient CpuAdam::gradient() {
  const BatchPattern& pattern = last_->pattern;
  return {{pattern.columns.begin(), pattern.columns.end()},
          {pattern.occurrences.begin(), pattern.occurrences.end()},
          {sums_.begin(), sums_.end()}};
}

}  // namespace sparsefit::cpu
