#include "backend/cuda/cuda_backend.hpp"

#include "backend/cuda/cuda_adam.cuh"
#include "backend/cuda/products.cuh"
#include "backend/cuda/reductions.cuh"
#include "base/text.hpp"

namespace sparsefit {
namespace {

using gpu::DeviceArray;

std::shared_ptr<gpu::DeviceMatrix> matrix_for(const TrainingRows& rows) {
  std::shared_ptr<void>& kept = rows.matrix.on_device();
  if (!kept) kept = std::make_shared<gpu::DeviceMatrix>(rows.matrix.as_rows());
  return std::static_pointer_cast<gpu::DeviceMatrix>(kept);
}

/// The ranks on one machine take its cards in turn. The choice holds for the calling thread.
cudaError_t choose_card(std::size_t rank_on_node) {
  int cards = 0;
  if (const cudaError_t result = cudaGetDeviceCount(&cards); result != cudaSuccess) return result;
  return cards == 0 ? cudaErrorNoDevice
                    : cudaSetDevice(static_cast<int>(rank_on_node % static_cast<std::size_t>(cards)));
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const TrainingRows& rows, const CudaTuning& tuning)
      : Backend(rows),
        tuning_(tuning),
        matrix_(matrix_for(rows)),
        targets_(rows.targets),
        weights_(rows.weights),
        origins_(rows.origins.data() == rows.targets.data() ? ConstSpan() : rows.origins),
        reductions_(rows.outputs, std::max(rows.parameter_count(), rows.margin_count())),
        transposed_(rows, *matrix_, tuning) {}

  [[nodiscard]] std::string_view name() const override { return "cuda"; }
  [[nodiscard]] RowFacts row_facts() const override {
    return {rows().matrix.rows, rows().outputs, rows().loss, targets_.data(), weights_.data(), origins()};
  }

  Vector allocate(std::size_t size) override {
    const auto owner = std::make_shared<DeviceArray<double>>(size);
    return {{owner->data(), size}, owner};
  }
  Vector adopt(Buffer<double> values) override {
    Vector vector = allocate(values.size());
    upload(values, vector);
    return vector;
  }
  void upload(std::span<const double> values, Span target) override { gpu::to_device(values, target.data()); }
  std::span<const double> on_host(ConstSpan values, Buffer<double>& staging) override {
    staging.resize(values.size());
    gpu::to_host<double>(values.data(), staging);
    return staging;
  }

  void forward(ConstSpan weights, Product kind, Span out) override {
    gpu::RowProduct product = row_product(kind);
    product.table = weights.data();
    product.bias = weights.last(rows().outputs).data();
    product.out = out.data();
    gpu::multiply(product);
  }
  void backward(ConstSpan row_values, Span gradient) override { multiply_transposed(row_values, false, gradient); }
  void backward_squared(ConstSpan row_values, Span sums) override { multiply_transposed(row_values, true, sums); }
  LossSums loss(const LossRequest& request) override { return reductions_.loss(row_facts(), request); }
  void column_sums(ConstSpan factors, ConstSpan table, Span sums) override {
    reductions_.column_sums(factors, table, sums);
  }
  OperationSums run(const Operation& operation) override { return reductions_.run(operation); }
  void dots(std::span<const DotPair> pairs, std::span<double> results) override { reductions_.dots(pairs, results); }
  void combine(std::span<const Summand> terms, Span out) override { gpu::combine(terms, out); }
  std::unique_ptr<AdamEngine> adam(const AdamSettings& settings) override {
    // Only the sparse rows tell which features a batch touches.
    if (matrix_->is_dense()) sparse_rows_ = gpu::DeviceRows(rows().matrix.as_rows());
    gpu::RowProduct forward = row_product(Product::margins);
    if (matrix_->is_dense()) forward.matrix = sparse_rows_.view;
    return gpu::make_adam(rows().matrix.as_rows(), forward, row_facts(), settings);
  }

 private:
  [[nodiscard]] const double* origins() const {
    if (rows().origins.empty()) return nullptr;
    return origins_.size() == 0 ? targets_.data() : origins_.data();
  }

  void multiply_transposed(ConstSpan row_values, bool squares, Span out) {
    transposed_.run(row_values.data(), squares, out.data());
    reductions_.column_sums({}, row_values, out.last(rows().outputs));
  }

  [[nodiscard]] gpu::RowProduct row_product(Product kind) const {
    const Design& host = rows().matrix;
    return {.matrix = matrix_->rows.view,
            .width = rows().outputs,
            .lanes = gpu::lanes_for(host.nonzeros() / std::max<std::size_t>(host.rows, 1), rows().outputs, tuning_),
            .compensated = rows().compensated_products,
            .subtract = kind == Product::margins ? origins() : nullptr};
  }

  CudaTuning tuning_;
  std::shared_ptr<gpu::DeviceMatrix> matrix_;
  gpu::DeviceRows sparse_rows_;
  DeviceArray<double> targets_, weights_;
  DeviceArray<double> origins_;  ///< empty if they are the targets
  gpu::Reductions reductions_;
  gpu::TransposedProduct transposed_;
};

__global__ void probe() {}

}  // namespace

bool cuda_is_built_in() { return true; }

std::string why_no_cuda(std::uint64_t bytes_needed, std::size_t rank_on_node) {
  cudaError_t result = choose_card(rank_on_node);
  cudaFuncAttributes attributes{};
  std::size_t free = 0;
  std::size_t total = 0;
  if (result == cudaSuccess)
    result = cudaFuncGetAttributes(&attributes, probe);  // fails on a card too old for the code
  if (result == cudaSuccess) result = cudaMemGetInfo(&free, &total);
  gpu::forget_error();
  if (result == cudaErrorInsufficientDriver) return "there is no NVIDIA driver, or it is too old for this build";
  if (result == cudaErrorNoDevice) return "there is no CUDA device";
  if (result != cudaSuccess) return std::string("the CUDA device is not usable: ") + cudaGetErrorString(result);
  if (free >= bytes_needed) return {};
  return "the GPU has too little memory: " + format_bytes(bytes_needed) + " needed, " + format_bytes(free) + " free";
}

std::unique_ptr<Backend> make_cuda_backend(const TrainingRows& rows, const CudaTuning& tuning) {
  gpu::check(choose_card(rows.cluster->rank_on_node()), "choose a device");
  return std::make_unique<CudaBackend>(rows, tuning);
}

}  // namespace sparsefit
