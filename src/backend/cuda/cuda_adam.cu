#include "backend/cuda/cuda_adam.cuh"

#include <algorithm>
#include <cub/warp/warp_reduce.cuh>
#include <numeric>

#include "backend/adam/gradient_exchange.hpp"
#include "backend/cuda/batch_grouping.cuh"
#include "backend/cuda/block_sum.cuh"
#include "runtime/cluster.hpp"

namespace sparsefit::gpu {
namespace {

struct Batch {
  const std::uint64_t* rows;
  const std::uint64_t* starts;  ///< of each row's entries, counted over the epoch
  std::size_t count;
};

template <class L>
__global__ void differentiate(L loss, RowFacts at, Batch batch, double* margins) {
  const std::size_t position = thread_index();
  if (position >= batch.count) return;
  const std::size_t row = batch.rows[position];
  double* own = margins + position * at.outputs;
  if constexpr (ScalarLoss<L>) {
    own[0] = at.weights[row] * loss.at(own[0], at.targets[row]).slope;
  } else {
    loss.differentiate(own, at.outputs, at.label(row), at.weights[row], own);
  }
}

/// A warp copies a row.
template <class Values>
__global__ void list_entries(SparseView matrix, Values source, Batch batch, std::uint32_t* columns,
                             std::uint32_t* positions, double* values) {
  const std::size_t position = thread_index() / kWarp;
  if (position >= batch.count) return;
  const std::uint64_t* offsets = matrix.offsets + batch.rows[position];
  const std::uint64_t first = batch.starts[position] - batch.starts[0];
  for (std::uint64_t at = threadIdx.x % kWarp; at < offsets[1] - offsets[0]; at += kWarp) {
    columns[first + at] = matrix.indices[offsets[0] + at];
    positions[first + at] = static_cast<std::uint32_t>(position);
    values[first + at] = source[offsets[0] + at];
  }
}

/// The entries grouped by feature. A piece is the part of a feature's run that lies in one warp's 32 places.
struct Runs {
  const std::uint32_t* columns;
  const std::uint32_t* entries;
  std::size_t size;
  std::size_t outputs;
  double* sums;  ///< places × outputs; meaningful at the start of a piece

  __device__ bool starts_at(std::size_t place) const { return place == 0 || columns[place] != columns[place - 1]; }
};

__global__ void sum_pieces(Runs runs, const std::uint32_t* positions, const double* values, const double* derivative) {
  using Reduce = cub::WarpReduce<double>;
  __shared__ typename Reduce::TempStorage storage[kBlock / kWarp];
  const std::size_t place = thread_index();
  const bool active = place < runs.size;
  const bool is_head = !active || place % kWarp == 0 || runs.starts_at(place);
  const std::uint32_t entry = active ? runs.entries[place] : 0;
  for (std::size_t k = 0; k < runs.outputs; ++k) {
    const double term = active ? values[entry] * derivative[positions[entry] * runs.outputs + k] : 0;
    const double sum = Reduce(storage[threadIdx.x / kWarp]).HeadSegmentedSum(term, is_head);
    if (active && is_head) runs.sums[place * runs.outputs + k] = sum;
    __syncwarp();
  }
}

struct Update {
  AdamSettings::Rule rule;
  AdamStep step;
  const double* decay;
  const double* scale;
  double* weights;
  double* moments;

  __device__ void move(std::size_t column, std::size_t at, double sum, std::size_t occurrences) const {
    const double pull = decay == nullptr ? 0 : decay[column] * static_cast<double>(occurrences);
    const double unit = scale == nullptr ? 1 : scale[column];
    rule(unit * step.gain * (sum + pull * weights[at]), unit * step.size, weights[at], moments + 2 * at);
  }
};

/// The thread at the start of a run adds its pieces in order and leaves the total there. It also moves the weight,
/// unless other ranks have yet to add theirs.
__global__ void update_features(Runs runs, Update update, bool moves) {
  const std::size_t item = thread_index();
  const std::size_t place = item / runs.outputs;
  if (place >= runs.size || !runs.starts_at(place)) return;
  const std::size_t k = item - place * runs.outputs;
  const std::uint32_t column = runs.columns[place];
  double sum = runs.sums[item];
  std::size_t end = place;
  for (std::size_t next = place / kWarp * kWarp + kWarp; next < runs.size && runs.columns[next] == column;
       next += kWarp) {
    sum += runs.sums[next * runs.outputs + k];
    end = next;
  }
  while (end < runs.size && runs.columns[end] == column) ++end;
  runs.sums[item] = sum;
  if (moves) update.move(column, column * runs.outputs + k, sum, end - place);
}

/// A row-sparse gradient on the device, with the intercepts' sums after the features'.
struct JointGradient {
  const std::uint32_t* columns;
  const std::uint32_t* occurrences;
  const double* sums;
  std::size_t size;
  std::size_t outputs;
  std::size_t intercepts;  ///< `outputs`, or 0 if they stay
};

__global__ void update_jointly(JointGradient gradient, std::size_t first_intercept, Update update) {
  const std::size_t item = thread_index();
  if (item >= gradient.size * gradient.outputs + gradient.intercepts) return;
  const std::size_t index = item / gradient.outputs;
  const std::size_t k = item - index * gradient.outputs;
  if (index < gradient.size) {
    const std::size_t column = gradient.columns[index];
    return update.move(column, column * gradient.outputs + k, gradient.sums[item], gradient.occurrences[index]);
  }
  const std::size_t at = first_intercept + k;
  update.rule(update.step.gain * gradient.sums[item], update.step.size, update.weights[at], update.moments + 2 * at);
}

/// Copies to the device, into an array that grows when it must.
template <class T>
const T* upload(const std::vector<T>& values, DeviceArray<T>& array) {
  if (array.size() < values.size()) array = DeviceArray<T>(2 * values.size());
  to_device<T>(values, array.data());
  return array.data();
}

/// A block per output.
__global__ void update_intercepts(const double* derivative, std::size_t first_weight, Update update) {
  CompensatedSum own;
  for (std::size_t row = threadIdx.x; row < update.step.count; row += kBlock)
    own.add(derivative[row * gridDim.x + blockIdx.x]);
  own = block_sum(own);
  const std::size_t at = first_weight + blockIdx.x;
  if (threadIdx.x == 0)
    update.rule(update.step.gain * own.value(), update.step.size, update.weights[at], update.moments + 2 * at);
}

/// The entries of the fullest batch that any order could give.
std::size_t most_entries(const SparseView& matrix, std::size_t batch_size) {
  std::vector<std::uint64_t> lengths(matrix.rows);
  for (std::size_t row = 0; row < matrix.rows; ++row) lengths[row] = matrix.offsets[row + 1] - matrix.offsets[row];
  const auto cut = lengths.begin() + static_cast<std::ptrdiff_t>(std::min(batch_size, matrix.rows));
  std::nth_element(lengths.begin(), cut, lengths.end(), std::greater<>());
  const std::uint64_t most = std::accumulate(lengths.begin(), cut, std::uint64_t{0});
  check_batch_entries(most);
  return most;
}

class CudaAdam final : public AdamEngine {
 public:
  CudaAdam(const SparseView& host_matrix, const RowProduct& forward, const RowFacts& rows, const AdamSettings& settings)
      : host_matrix_(host_matrix),
        forward_(forward),
        rows_(rows),
        settings_(settings),
        order_(rows.rows),
        starts_(rows.rows + 1),
        columns_(most_entries(host_matrix, settings.batch_size)),
        positions_(columns_.size()),
        values_(columns_.size()),
        sums_(columns_.size() * rows.outputs),
        derivative_(settings.batch_size * rows.outputs),
        grouping_(host_matrix.columns, settings.batch_size, columns_.size(), settings.strategy) {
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
    for (const AdamStep& step : steps) take_step(step);
  }

  RowSparseGradient gradient() override {
    std::vector<std::uint32_t> columns(size_);
    std::vector<double> sums(size_ * rows_.outputs);
    to_host<std::uint32_t>(grouping_.columns(), columns);
    to_host<double>(sums_.data(), sums);
    RowSparseGradient result;
    for (std::size_t place = 0; place < size_; ++place) {
      if (place == 0 || columns[place] != columns[place - 1]) {
        result.columns.push_back(columns[place]);
        result.occurrences.push_back(0);
        std::copy_n(&sums[place * rows_.outputs], rows_.outputs, std::back_inserter(result.sums));
      }
      ++result.occurrences.back();
    }
    return result;
  }

 private:
  void take_step(const AdamStep& step) {
    const Batch batch{order_.data() + step.first, starts_.data() + step.first, step.count};
    size_ = host_starts_[step.first + step.count] - host_starts_[step.first];
    forward_.matrix.rows = step.count;
    forward_.order = batch.rows;
    multiply(forward_);
    std::visit(
        [&]<class L>(const L& loss) { launch(differentiate<L>, step.count, loss, rows_, batch, derivative_.data()); },
        rows_.loss);

    forward_.matrix.with_values([&](auto values) {
      launch(list_entries<decltype(values)>, step.count * kWarp, forward_.matrix, values, batch, columns_.data(),
             positions_.data(), values_.data());
    });
    grouping_.group({columns_.data(), positions_.data(), static_cast<std::uint32_t>(size_)});
    const Runs runs{grouping_.columns(), grouping_.entries(), size_, rows_.outputs, sums_.data()};
    launch(sum_pieces, size_, runs, positions_.data(), values_.data(), derivative_.data());

    const auto or_null = [](ConstSpan values) { return values.empty() ? nullptr : values.data(); };
    const Update update{settings_.rule(),         step,
                        or_null(settings_.decay), or_null(settings_.scale),
                        settings_.weights.data(), settings_.moments.data()};
    const bool is_alone = settings_.cluster->size() == 1;
    launch(update_features, size_ * rows_.outputs, runs, update, is_alone);
    if (!is_alone) return update_with_other_ranks(update);
    if (!settings_.intercept) return;
    launch_blocks(update_intercepts, static_cast<unsigned>(rows_.outputs), derivative_.data(),
                  host_matrix_.columns * rows_.outputs, update);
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
    launch(update_jointly, joint.sums.size(), on_device, host_matrix_.columns * outputs, update);
  }

  SparseView host_matrix_;
  RowProduct forward_;
  RowFacts rows_;
  AdamSettings settings_;
  std::vector<std::uint64_t> host_starts_;
  std::size_t size_ = 0;  ///< the entries of the last batch
  DeviceArray<std::uint64_t> order_, starts_;
  DeviceArray<std::uint32_t> columns_, positions_;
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
