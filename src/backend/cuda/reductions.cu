#include "backend/cuda/reductions.cuh"

#include <algorithm>

#include "backend/cuda/block_sum.cuh"
#include "backend/cuda/lanes.cuh"

namespace sparsefit::gpu {
namespace {

__device__ std::size_t grid_threads() { return std::size_t{gridDim.x} * kBlock; }

/// Block t joins the partial sums of result t. Results from `sums` on are maxima.
__global__ void join_partials(const CompensatedSum* partials, unsigned count, unsigned sums, double* results) {
  const Join join{blockIdx.x >= sums};
  CompensatedSum own;
  for (unsigned at = threadIdx.x; at < count; at += kBlock)
    own = join(own, partials[std::size_t{blockIdx.x} * count + at]);
  own = block_sum(own, join);
  if (threadIdx.x == 0) results[blockIdx.x] = own.value();
}

template <class Op>
__global__ void run_operation(Op operation, Extent extent, CompensatedSum* partials) {
  using Result = decltype(operation(0, 0));
  constexpr int kCount = Result::kCount;
  constexpr int kSums = Result::kSums;
  CompensatedSum own[kCount + 1];
  for (std::size_t i = thread_index(); i < extent.rows * extent.width; i += grid_threads()) {
    const Result terms = operation(extent.width == 1 ? i : i / extent.width, i);
    for (int t = 0; t < kSums; ++t) own[t].add(terms.value[t]);
    for (int t = kSums; t < kCount; ++t) own[t].high = larger(own[t].high, terms.value[t]);
  }
#pragma unroll
  for (int t = 0; t < kCount; ++t) {
    const CompensatedSum total = block_sum(own[t], {t >= kSums});
    if (threadIdx.x == 0) partials[t * gridDim.x + blockIdx.x] = total;
  }
}

/// The loss, its derivative and its slope and curvature along a direction, in one pass.
struct FusedLoss : RowOperation {
  const double* margins;
  const double* direction;
  double step;
  double* moved;
  double* derivative;

  template <class L>
  __device__ Terms<3> operator()(const L& loss, std::size_t row, std::size_t /*same*/) const {
    if constexpr (ScalarLoss<L>) {
      const double weight = at.weights[row];
      const double change = direction == nullptr ? 0 : direction[row];
      const Taylor found =
          loss.at(direction == nullptr ? margins[row] : moved[row] = margins[row] + step * change, at.targets[row]);
      derivative[row] = weight * found.slope;
      return {{weight * found.value, weight * found.slope * change, weight * found.curvature * change * change}};
    } else {
      return {};  // see softmax_loss
    }
  }
};

__device__ SoftmaxRow softmax_row(const RowFacts& at, std::size_t row, LaneGroup group) {
  return row < at.rows ? SoftmaxRow{group, at.outputs, at.label(row), at.weights[row]} : SoftmaxRow{group, 0, 0, 0};
}

__global__ void softmax_loss(FusedLoss job, LaneGroup group, CompensatedSum* partials) {
  CompensatedSum own[3];
  for (std::size_t first_row = 0; first_row < job.at.rows; first_row += grid_threads() >> group.shift) {
    const SoftmaxRow row = softmax_row(job.at, first_row + group.item(), group);
    const std::size_t first = (first_row + group.item()) * row.classes;
    const bool moves = job.direction != nullptr;
    if (moves)
      row.for_own_classes(
          [&](std::size_t k) { job.moved[first + k] = job.margins[first + k] + job.step * job.direction[first + k]; });
    const double value =
        row.weight * row.differentiate((moves ? job.moved : job.margins) + first, job.derivative + first);
    own[0].add(group.lane() == 0 ? value : 0);
    if (!moves) continue;
    const double base = row.of_label(job.direction + first);
    double slope = 0;
    double square = 0;
    row.for_own_classes([&](std::size_t k) {
      const double relative = job.direction[first + k] - base;
      slope += job.derivative[first + k] * relative;
      square += job.derivative[first + k] * relative * relative;
    });
    slope = group.sum(slope);
    square = group.sum(square);
    if (group.lane() != 0 || row.weight == 0) continue;
    own[1].add(slope);
    own[2].add(square - slope * (slope / row.weight));
  }
#pragma unroll
  for (int t = 0; t < 3; ++t) {
    const CompensatedSum total = block_sum(own[t]);
    if (threadIdx.x == 0) partials[t * gridDim.x + blockIdx.x] = total;
  }
}

__global__ void softmax_curvature(ApplyCurvature job, LaneGroup group) {
  const SoftmaxRow row = softmax_row(job.at, group.item(), group);
  const std::size_t first = group.item() * row.classes;
  row.apply_curvature(job.curvature + first, job.change + (job.change_stride == 0 ? 0 : first), job.out + first);
}

struct Pairs {
  const double* left[kMostOperands];
  const double* right[kMostOperands];
};

/// blockIdx.y is the pair.
__global__ void dot_partials(Pairs pairs, std::size_t size, CompensatedSum* partials) {
  const double* left = pairs.left[blockIdx.y];
  const double* right = pairs.right[blockIdx.y];
  CompensatedSum own;
  for (std::size_t i = thread_index(); i < size; i += grid_threads()) own.add(left[i] * right[i]);
  own = block_sum(own);
  if (threadIdx.x == 0) partials[blockIdx.y * gridDim.x + blockIdx.x] = own;
}

/// blockIdx.x is the column, so that neighbouring blocks share cache lines; blockIdx.y is the part.
__global__ void column_partials(const double* factors, const double* table, std::size_t rows,
                                CompensatedSum* partials) {
  CompensatedSum own;
  for (std::size_t row = blockIdx.y * kBlock + threadIdx.x; row < rows; row += gridDim.y * kBlock) {
    own.add((factors == nullptr ? 1 : factors[row]) * table[row * gridDim.x + blockIdx.x]);
  }
  own = block_sum(own);
  if (threadIdx.x == 0) partials[blockIdx.x * gridDim.y + blockIdx.y] = own;
}

struct Combination {
  double factor[kMostOperands];
  const double* vector[kMostOperands];
  unsigned count;
};

__global__ void combine_vectors(Combination terms, double* out, std::size_t size) {
  const std::size_t i = thread_index();
  if (i >= size) return;
  double sum = 0;
  for (unsigned t = 0; t < terms.count; ++t) sum = fma(terms.factor[t], terms.vector[t][i], sum);
  out[i] = sum;
}

}  // namespace

Reductions::Reductions(std::size_t outputs, std::size_t longest)
    : most_blocks_(reduction_blocks(longest)),
      partials_(kMostOperands * most_blocks_ + outputs),
      results_(kMostOperands) {}

OperationSums Reductions::join(unsigned blocks, unsigned results, unsigned sums) {
  launch_blocks(join_partials, results, partials_.data(), blocks, sums, results_.data());
  OperationSums joined{};
  to_host(results_.data(), std::span(joined.data(), results));
  return joined;
}

template <class Op>
OperationSums Reductions::run_typed(const Op& operation) {
  using Result = decltype(operation(0, 0));
  const Extent extent = operation.extent();
  const unsigned blocks = blocks_for(extent.rows * extent.width);
  launch_blocks(run_operation<Op>, blocks, operation, extent, partials_.data());
  return join(blocks, Result::kCount, Result::kSums);
}

OperationSums Reductions::run(const Operation& operation) {
  if (const auto* job = std::get_if<ApplyCurvature>(&operation); job != nullptr && job->at.outputs > 1) {
    const LaneGroup group = LaneGroup::for_classes(job->at.outputs);
    launch(softmax_curvature, job->at.rows * group.size, *job, group);
    return {};
  }
  return std::visit(
      [&](const auto& typed) { return with_formulas(typed, [&](const auto& bound) { return run_typed(bound); }); },
      operation);
}

LossSums Reductions::loss(const RowFacts& rows, const LossRequest& request) {
  const double* direction = request.direction.empty() ? nullptr : request.direction.data();
  const FusedLoss job{{rows},       request.margins.data(), direction,
                      request.step, request.moved.data(),   request.derivative.data()};
  OperationSums sums{};
  if (rows.outputs > 1) {
    const unsigned blocks = blocks_for(rows.rows * rows.outputs);
    launch_blocks(softmax_loss, blocks, job, LaneGroup::for_classes(rows.outputs), partials_.data());
    sums = join(blocks, 3, 3);
  } else {
    sums = with_formulas(job, [&](const auto& bound) { return run_typed(bound); });
  }
  return {sums[0], sums[1], sums[2]};
}

void Reductions::dots(std::span<const DotPair> pairs, std::span<double> results) {
  Pairs operands{};
  const auto count = static_cast<unsigned>(pairs.size());
  for (unsigned at = 0; at < count; ++at) {
    operands.left[at] = pairs[at].left.data();
    operands.right[at] = pairs[at].right.data();
  }
  const std::size_t size = pairs.front().left.size();
  const unsigned blocks = blocks_for(size);
  launch_blocks(dot_partials, {blocks, count}, operands, size, partials_.data());
  launch_blocks(join_partials, count, partials_.data(), blocks, count, results_.data());
  to_host(results_.data(), results);
}

void Reductions::column_sums(ConstSpan factors, ConstSpan table, Span sums) {
  const auto width = static_cast<unsigned>(sums.size());
  const std::size_t rows = table.size() / width;
  const unsigned parts = std::min(blocks_for(rows), static_cast<unsigned>(partials_.size() / width));
  launch_blocks(column_partials, {width, parts}, factors.empty() ? nullptr : factors.data(), table.data(), rows,
                partials_.data());
  launch_blocks(join_partials, width, partials_.data(), parts, width, sums.data());
}

void combine(std::span<const Summand> terms, Span out) {
  Combination operands{};
  for (const Summand& term : terms) {
    operands.factor[operands.count] = term.factor;
    operands.vector[operands.count++] = term.vector.data();
  }
  launch(combine_vectors, out.size(), operands, out.data(), out.size());
}

}  // namespace sparsefit::gpu
