#include "backend/cpu/cpu_backend.hpp"

#include "backend/cpu/adam/cpu_adam.hpp"
#include "backend/cpu/arrays/loss_kernels.hpp"
#include "backend/cpu/arrays/operation_kernels.hpp"
#include "backend/cpu/fit_products.hpp"
#include "linalg/vector_kernels.hpp"

namespace sparsefit {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const TrainingRows& rows) : Backend(rows), products_(rows) {}

  [[nodiscard]] std::string_view name() const override { return "cpu"; }
  [[nodiscard]] RowFacts row_facts() const override {
    return {rows().matrix.rows,    rows().outputs,        rows().loss,
            rows().targets.data(), rows().weights.data(), rows().origins.data()};
  }

  Vector allocate(std::size_t size) override { return adopt(Buffer<double>::in(rows().matrix.spill, size)); }
  Vector adopt(Buffer<double> values) override { return Vector(std::move(values)); }
  void upload(std::span<const double> values, Span target) override { copy(values, target); }
  std::span<const double> on_host(ConstSpan values, Buffer<double>& /*staging*/) override { return values; }

  void forward(ConstSpan weights, Product product, Span out) override {
    products_.forward({.matrix = rows().matrix,
                       .table = weights.data(),
                       .width = rows().outputs,
                       .out = out.data(),
                       .bias = weights.last(rows().outputs).data(),
                       .subtract = product == Product::margins ? rows().origins.data() : nullptr,
                       .compensated = rows().compensated_products});
  }
  void backward(ConstSpan row_values, Span gradient) override {
    products_.backward(row_values.data(), false, gradient.data());
    linalg::column_sums({}, row_values, gradient.last(rows().outputs));
  }
  void backward_squared(ConstSpan row_values, Span sums) override {
    products_.backward(row_values.data(), true, sums.data());
    linalg::column_sums({}, row_values, sums.last(rows().outputs));
  }
  LossSums loss(const LossRequest& request) override { return cpu::loss(row_facts(), request); }
  void column_sums(ConstSpan factors, ConstSpan table, Span sums) override {
    linalg::column_sums(factors, table, sums);
  }
  OperationSums run(const Operation& operation) override { return cpu::run(operation); }
  void dots(std::span<const DotPair> pairs, std::span<double> results) override { linalg::dots(pairs, results); }
  void combine(std::span<const Summand> terms, Span out) override { linalg::combine(terms, out); }
  std::unique_ptr<AdamEngine> adam(const AdamSettings& settings) override {
    return std::make_unique<cpu::CpuAdam>(rows(), settings);
  }

 private:
  cpu::FitProducts products_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const TrainingRows& rows) { return std::make_unique<CpuBackend>(rows); }

}  // namespace sparsefit
