#include "backend/cuda/cuda_adam.cuh"

#include <algorithm>

#include "backend/adam/gradient_exchange.hpp"
#include "backend/cuda/adam_kernels.cuh"
#include "backend/cuda/batch_grouping.cuh"
#include "runtime/cluster.hpp"

namespace sparsefit::gpu {
namespace {

/// Copies to the device, into an array that grows when it must.
template <class T>
const T* upload(const std::vector<T>& values, DeviceArray<T>& array) {
  if (array.size() < values.size()) array = DeviceArray<T>(2 * values.size());
  to_device<T>(values, array.data());
  return array.data();
}

class CudaAdam final : public AdamEngine {
 public:
  CudaAdam(const SparseView& host_matrix, const RowProduct& forward, const RowFacts& rows, const AdamSettings& settings)
      : host_matrix_(host_matrix),
        forward_(forward),
        rows_(rows),
        settings_(settings),
        shape_(host_matrix, settings.batch_size, settings.strategy),
        order_(rows.rows),
        starts_(rows.rows + 1),
        keys_(shape_.grouping.entries),
        positions_(keys_.size()),
        values_(keys_.size()),
        sums_(shape_.step_entries * rows.outputs),
        derivative_(settings.batch_size * rows.outputs),
        grouping_(shape_.grouping) {
    forward_.table = settings.weights.data();
    forward_.bias = settings.weights.last(rows.outputs).data();
    forward_.out = derivative_.data();
  }

  void begin_epoch(std::span<const std::uint64_t> order) override {
    host_starts_.assign(1, 0);
    for (const std::uint64_t row : order) {
      host_starts_.push_back(host_starts_.back() + host_matrix_.offsets[row + 1] - host_matrix_.offsets[row]);
    }
    to_device(order, order_.data());
    to_device<std::uint64_t>(host_starts_, starts_.data());
  }

  void run(std::span<const AdamStep> steps) override {
    while (!steps.empty()) {
      const auto together = steps.first(std::min(steps.size(), shape_.steps));
      group_entries(together);
      for (std::size_t at = 0; at < together.size(); ++at) take_step(together, at);
      steps = steps.subspan(together.size());
    }
  }

  RowSparseGradient gradient() override {
    std::vector<std::uint32_t> keys(runs_.size);
    std::vector<double> sums(runs_.size * rows_.outputs);
    to_host<std::uint32_t>(runs_.keys, keys);
    to_host<double>(sums_.data(), sums);
    RowSparseGradient result;
    for (std::size_t place = 0; place < runs_.size; ++place) {
      if (place == 0 || keys[place] != keys[place - 1]) {
        result.columns.push_back(keys[place] - runs_.first_key);
        result.occurrences.push_back(0);
        std::copy_n(&sums[place * rows_.outputs], rows_.outputs, std::back_inserter(result.sums));
      }
      ++result.occurrences.back();
    }
    return result;
  }

 private:
  void group_entries(std::span<const AdamStep> steps) {
    const std::size_t first = steps[0].first;
    StepGroup group{order_.data() + first, starts_.data() + first, {}, 0};
    for (std::size_t at = 0; at < steps.size(); ++at)
      group.count = group.ends[at] = steps[at].first + steps[at].count - first;
    const LaneGroup lanes(
        lanes_for(host_matrix_.nonzeros() / std::max<std::size_t>(host_matrix_.rows, 1), 1, {.entries_per_lane = 1}));
    forward_.matrix.with_values([&](auto values) {
      launch(list_entries<decltype(values)>, group.count * lanes.size, forward_.matrix, values, group, lanes,
             keys_.data(), positions_.data(), values_.data());
    });
    grouping_.group({keys_.data(), positions_.data(),
                     static_cast<std::uint32_t>(host_starts_[first + group.count] - host_starts_[first])});
  }

  template <class L, class Values>
  void find_derivative(const L& loss, Values values, Batch batch) {
    if constexpr (ScalarLoss<L>) {
      launch(differentiate<L, Values>, batch.count * forward_.lanes, loss, rows_, forward_, values, batch,
             LaneGroup(forward_.lanes));
    } else {
      launch(differentiate_classes<Values>, batch.count * kWarp, rows_, forward_, values, batch,
             LaneGroup::for_classes(rows_.outputs), LaneGroup(kWarp));
    }
  }

  void take_step(std::span<const AdamStep> together, std::size_t at) {
    const AdamStep& step = together[at];
    const std::size_t outputs = rows_.outputs;
    const Batch batch{order_.data() + step.first, step.count};
    forward_.matrix.with_values(
        [&](auto values) { std::visit([&](const auto& loss) { find_derivative(loss, values, batch); }, rows_.loss); });

    const std::uint64_t before = host_starts_[step.first] - host_starts_[together[0].first];
    runs_ = {.keys = grouping_.columns() + before,
             .entries = grouping_.entries() + before,
             .size = host_starts_[step.first + step.count] - host_starts_[step.first],
             .first_key = static_cast<std::uint32_t>(at * host_matrix_.columns),
             .outputs = outputs,
             .positions = positions_.data(),
             .values = values_.data(),
             .derivative = derivative_.data(),
             .sums = sums_.data()};
    outputs == 1 ? launch(sum_pieces, runs_.size, runs_)
                 : launch(sum_pieces_of_classes, divide_up<std::size_t>(runs_.size, kWarp) * outputs, runs_);

    const auto or_null = [](ConstSpan values) { return values.empty() ? nullptr : values.data(); };
    const Update update{settings_.rule(),
                        step,
                        or_null(settings_.decay),
                        or_null(settings_.scale),
                        settings_.weights.data(),
                        settings_.moments.data(),
                        host_matrix_.columns * outputs};
    const bool is_alone = settings_.cluster->size() == 1;
    const auto intercepts = static_cast<unsigned>(is_alone && settings_.intercept ? outputs : 0);
    launch(move_weights, std::size_t{intercepts} * kBlock + runs_.size * outputs, runs_, update, intercepts, is_alone);
    if (!is_alone) update_with_other_ranks(update);
  }

  /// The touched features' sums travel through host memory.
  void update_with_other_ranks(const Update& update) {
    const std::size_t outputs = rows_.outputs;
    std::vector<double> derivative(update.step.count * outputs);
    to_host<double>(derivative_.data(), derivative);
    std::vector<CompensatedSum> sums(outputs);
    for (std::size_t i = 0; i < derivative.size(); ++i) sums[i % outputs].add(derivative[i]);
    std::vector<double> totals;
    for (const CompensatedSum& sum : sums) totals.push_back(sum.value());

    const RowSparseGradient own = gradient();
    RowSparseGradient joint = exchange_gradients(*settings_.cluster, {own.columns, own.occurrences, own.sums}, totals);
    joint.sums.insert(joint.sums.end(), totals.begin(), totals.end());
    const JointGradient on_device{upload(joint.columns, joint_columns_),
                                  upload(joint.occurrences, joint_occurrences_),
                                  upload(joint.sums, joint_sums_),
                                  joint.columns.size(),
                                  outputs,
                                  settings_.intercept ? outputs : 0};
    launch(move_jointly, joint.sums.size(), on_device, update);
  }

  SparseView host_matrix_;
  RowProduct forward_;
  RowFacts rows_;
  AdamSettings settings_;
  std::vector<std::uint64_t> host_starts_;
  AdamShape shape_;
  Runs runs_{};  ///< of the last batch
  DeviceArray<std::uint64_t> order_, starts_;
  DeviceArray<std::uint32_t> keys_, positions_;
  DeviceArray<double> values_, sums_, derivative_;
  BatchGrouping grouping_;
  DeviceArray<std::uint32_t> joint_columns_, joint_occurrences_;
  DeviceArray<double> joint_sums_;
};

}  // namespace

std::unique_ptr<AdamEngine> make_adam(const SparseView& host_matrix, const RowProduct& forward, const RowFacts& rows,
                                      const AdamSettings& settings) {
  return std::make_unique<CudaAdam>(host_matrix, forward, rows, settings);
}

}  // namespace sparsefit::gpu
