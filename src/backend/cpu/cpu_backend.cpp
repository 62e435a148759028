#include "backend/cpu/cpu_backend.hpp"

#include "backend/cpu/adam/cpu_adam.hpp"
#include "backend/cpu/arrays/loss_kernels.hpp"
#include "backend/cpu/arrays/operation_kernels.hpp"
#include "design/products/products.hpp"
#include "linalg/vector_kernels.hpp"

namespace sparsefit {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const TrainingRows& rows)
      : Backend(rows), products_(rows.matrix, rows.outputs, rows.compensated_products) {}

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
    products_.forward(weights.data(), weights.last(rows().outputs).data(),
                      product == Product::margins ? rows().origins.data() : nullptr, out.data());
  }
  void backward(ConstSpan row_values, Span gradient) override {
    products_.backward(row_values.data(), false, gradient.data());
    linalg::column_sums({}, row_values, gradient.last(rows().outputs));
  }
  void backward_squared(ConstSpan row_values, Span sums) override {
    products_.backward(row_values.data(), true, sums.data());
    linalg::column_sums({}, row_values, sums.last(rows().outputs));
  }
  void apply_hessian(ConstSpan curvature, Span weights, Span change, bool may_round) override {
    const RowFacts all = row_facts();
    const auto bend = [&](std::size_t begin, std::size_t end) {
      const RowFacts part{end - begin, all.outputs, all.loss, all.targets + begin, all.weights + begin};
      double* own = change.data() + begin * all.outputs;
      cpu::run(ApplyCurvature{{part}, curvature.data() + begin * all.outputs, own, all.outputs, own});
    };
    products_.there_and_back(weights.data(), weights.last(all.outputs).data(), bend, may_round, change.data());
    linalg::column_sums({}, change, weights.last(all.outputs));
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
  Products products_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const TrainingRows& rows) { return std::make_unique<CpuBackend>(rows); }

}  // namespace sparsefit
