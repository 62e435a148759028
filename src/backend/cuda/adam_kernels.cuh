#pragma once

#include <cub/warp/warp_reduce.cuh>

#include "backend/cuda/block_sum.cuh"
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/products.cuh"

// For cuda_adam.cu alone. A step is three launches: differentiate, a sum of pieces, and move_weights.
namespace sparsefit::gpu {

struct Batch {
  const std::uint64_t* rows;
  std::size_t count;
};

/// From the weights to the loss's derivative. A group takes a row.
template <class L, class Values>
__global__ void differentiate(L loss, RowFacts at, RowProduct forward, Values values, Batch batch, LaneGroup group) {
  const bool active = group.item() < batch.count;
  const std::size_t row = active ? batch.rows[group.item()] : 0;
  double sum = 0;
  if (active) {
    const std::uint64_t end = forward.matrix.offsets[row + 1];
    for (std::uint64_t entry = forward.matrix.offsets[row] + group.lane(); entry < end; entry += group.size)
      sum += values[entry] * forward.table[forward.matrix.indices[entry]];
  }
  sum = group.sum(sum);
  if (!active || group.lane() != 0) return;
  const double margin = sum + (forward.bias[0] - (forward.subtract == nullptr ? 0 : forward.subtract[row]));
  forward.out[group.item()] = at.weights[row] * loss.at(margin, at.targets[row]).slope;
}

/// The same for softmax. A warp takes a row: each of its groups takes the classes of some entries.
template <class Values>
__global__ void differentiate_classes(RowFacts at, RowProduct forward, Values values, Batch batch, LaneGroup classes,
                                      LaneGroup warp) {
  if (warp.item() >= batch.count) return;
  const std::size_t row = batch.rows[warp.item()];
  const std::uint64_t begin = forward.matrix.offsets[row] + (warp.lane() >> classes.shift);
  const std::uint64_t end = forward.matrix.offsets[row + 1];
  double* margins = forward.out + warp.item() * at.outputs;
  for (std::size_t k = classes.lane(); k - classes.lane() < at.outputs; k += classes.size) {
    double sum = 0;
    for (std::uint64_t entry = begin; entry < end && k < at.outputs; entry += kWarp >> classes.shift)
      sum += values[entry] * forward.table[forward.matrix.indices[entry] * at.outputs + k];
    for (unsigned distance = kWarp / 2; distance >= classes.size; distance /= 2)
      sum += __shfl_xor_sync(~0U, sum, distance);
    if (warp.lane() >= classes.size || k >= at.outputs) continue;
    margins[k] = sum + (forward.bias[k] - (forward.subtract == nullptr ? 0 : forward.subtract[row * at.outputs + k]));
  }
  SoftmaxRow{warp, at.outputs, at.label(row), at.weights[row]}.differentiate(margins, margins);
}

/// Consecutive batches, whose entries are grouped together. The key of an entry is its step · features + its feature.
struct StepGroup {
  const std::uint64_t* rows;
  const std::uint64_t* starts;            ///< of each row's entries, counted over the epoch
  std::uint64_t ends[kMostGroupedSteps];  ///< of each batch, in `rows`
  std::size_t count;                      ///< of rows
};

/// A group of lanes copies a row.
template <class Values>
__global__ void list_entries(SparseView matrix, Values source, StepGroup steps, LaneGroup group, std::uint32_t* keys,
                             std::uint32_t* positions, double* values) {
  const std::size_t at = group.item();
  if (at >= steps.count) return;
  std::size_t step = 0;
  while (steps.ends[step] <= at) ++step;
  const auto position = static_cast<std::uint32_t>(at - (step == 0 ? 0 : steps.ends[step - 1]));
  const std::uint64_t* offsets = matrix.offsets + steps.rows[at];
  const std::uint64_t first = steps.starts[at] - steps.starts[0];
  for (std::uint64_t entry = group.lane(); entry < offsets[1] - offsets[0]; entry += group.size) {
    keys[first + entry] = static_cast<std::uint32_t>(step * matrix.columns + matrix.indices[offsets[0] + entry]);
    positions[first + entry] = position;
    values[first + entry] = source[offsets[0] + entry];
  }
}

/// One batch's entries, grouped by feature. A piece is the part of a feature's run that lies in one stretch of 32
/// places.
struct Runs {
  const std::uint32_t* keys;
  const std::uint32_t* entries;
  std::size_t size;
  std::uint32_t first_key;
  std::size_t outputs;
  const std::uint32_t* positions;  ///< per entry, as are the values
  const double* values;
  const double* derivative;
  double* sums;  ///< places × outputs; meaningful at the start of a piece

  __device__ bool starts_at(std::size_t place) const { return place == 0 || keys[place] != keys[place - 1]; }
  __device__ double term(std::size_t place, std::size_t k) const {
    return values[entries[place]] * derivative[positions[entries[place]] * outputs + k];
  }
};

/// For one output: a lane per place.
__global__ void sum_pieces(Runs runs) {
  using Reduce = cub::WarpReduce<double>;
  __shared__ typename Reduce::TempStorage storage[kBlock / kWarp];
  const std::size_t place = thread_index();
  const bool active = place < runs.size;
  const bool is_head = !active || place % kWarp == 0 || runs.starts_at(place);
  const double sum = Reduce(storage[threadIdx.x / kWarp]).HeadSegmentedSum(active ? runs.term(place, 0) : 0, is_head);
  if (active && is_head) runs.sums[place] = sum;
}

/// For several: a lane per stretch and class.
__global__ void sum_pieces_of_classes(Runs runs) {
  const std::size_t k = thread_index() % runs.outputs;
  const std::size_t first = thread_index() / runs.outputs * kWarp;
  double sum = 0;
  for (std::size_t end = first + kWarp < runs.size ? first + kWarp : runs.size; end > first; --end) {
    sum += runs.term(end - 1, k);
    if (end - 1 > first && !runs.starts_at(end - 1)) continue;
    runs.sums[(end - 1) * runs.outputs + k] = sum;
    sum = 0;
  }
}

struct Update {
  AdamSettings::Rule rule;
  AdamStep step;
  const double* decay;
  const double* scale;
  double* weights;
  double* moments;
  std::size_t first_intercept;

  __device__ void move(std::size_t column, std::size_t at, double sum, std::size_t occurrences) const {
    const double pull = decay == nullptr ? 0 : decay[column] * static_cast<double>(occurrences);
    const double unit = scale == nullptr ? 1 : scale[column];
    rule(unit * step.gain * (sum + pull * weights[at]), unit * step.size, weights[at], moments + 2 * at);
  }
  __device__ void move_intercept(std::size_t k, double sum) const {
    rule(step.gain * sum, step.size, weights[first_intercept + k], moments + 2 * (first_intercept + k));
  }
};

/// The first blocks take an intercept each. In the others, the thread at the start of a run adds its pieces in order
/// and leaves the total there. It also moves the weight, unless other ranks have yet to add theirs.
__global__ void move_weights(Runs runs, Update update, unsigned intercepts, bool moves) {
  if (blockIdx.x < intercepts) {
    CompensatedSum own;
    for (std::size_t row = threadIdx.x; row < update.step.count; row += kBlock)
      own.add(runs.derivative[row * intercepts + blockIdx.x]);
    own = block_sum(own);
    if (threadIdx.x == 0) update.move_intercept(blockIdx.x, own.value());
    return;
  }
  const std::size_t item = thread_index() - std::size_t{intercepts} * kBlock;
  const std::size_t place = item / runs.outputs;
  if (place >= runs.size || !runs.starts_at(place)) return;
  const std::size_t k = item - place * runs.outputs;
  const std::uint32_t key = runs.keys[place];
  double sum = runs.sums[item];
  std::size_t end = place;
  for (std::size_t next = place / kWarp * kWarp + kWarp; next < runs.size && runs.keys[next] == key; next += kWarp) {
    sum += runs.sums[next * runs.outputs + k];
    end = next;
  }
  while (end < runs.size && runs.keys[end] == key) ++end;
  runs.sums[item] = sum;
  const std::size_t column = key - runs.first_key;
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

__global__ void move_jointly(JointGradient gradient, Update update) {
  const std::size_t item = thread_index();
  if (item >= gradient.size * gradient.outputs + gradient.intercepts) return;
  const std::size_t index = item / gradient.outputs;
  const std::size_t k = item - index * gradient.outputs;
  if (index == gradient.size) return update.move_intercept(k, gradient.sums[item]);
  const std::size_t column = gradient.columns[index];
  update.move(column, column * gradient.outputs + k, gradient.sums[item], gradient.occurrences[index]);
}

}  // namespace sparsefit::gpu
