#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "backend/adam/adam_engine.hpp"
#include "backend/operations/operations.hpp"
#include "backend/vector.hpp"
#include "design/design.hpp"
#include "linalg/vector_kernels.hpp"
#include "runtime/buffer.hpp"
#include "runtime/cluster.hpp"
#include "spec/loss/loss.hpp"

namespace sparsefit {

/// What a back end computes on. The arrays are in host memory and outlive it.
struct TrainingRows {
  Design matrix;
  Loss loss;
  std::size_t outputs = 1;
  std::span<const double> targets;
  std::span<const double> weights;
  bool compensated_products = false;     ///< both matrix products carry their rounding errors
  Cluster* cluster = &Cluster::alone();  ///< the ranks that hold the other rows
  /// A margin is x·w + b minus this: the label for a quadratic loss, and otherwise minus the offset. Empty for zeros.
  std::span<const double> origins = {};

  [[nodiscard]] LossTraits traits() const { return traits_of(loss); }
  /// Weights are (columns + 1) × outputs; the last row holds the intercepts.
  [[nodiscard]] std::size_t parameter_count() const { return (matrix.columns + 1) * outputs; }
  [[nodiscard]] std::size_t margin_count() const { return matrix.rows * outputs; }
};

/// Whether a forward product is a point's margins (for a quadratic loss, its residuals) or a change of them.
enum class Product : std::uint8_t { margins, change };

/// The loss at `margins + step · direction`. Without a direction, `moved` is left alone.
struct LossRequest {
  ConstSpan margins;
  Span derivative;  ///< receives weight · ∂loss/∂margin
  ConstSpan direction = {};
  double step = 0;
  Span moved = {};
};

/// Weighted sums over the rows: the loss, and its first two derivatives along the direction.
struct LossSums {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

/// Array operations on one device. Every sum is compensated and made in a fixed order. Only the calls
/// that return numbers wait for the device.
class Backend {
 public:
  explicit Backend(const TrainingRows& rows) : rows_(rows) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] const TrainingRows& rows() const { return rows_; }
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// The rows' targets and weights on the device.
  [[nodiscard]] virtual RowFacts row_facts() const = 0;

  /// Uninitialised.
  virtual Vector allocate(std::size_t size) = 0;
  virtual Vector adopt(Buffer<double> values) = 0;
  virtual void upload(std::span<const double> values, Span target) = 0;
  /// The values in host memory: in place on the CPU, through `staging` otherwise.
  virtual std::span<const double> on_host(ConstSpan values, Buffer<double>& staging) = 0;

  /// out = X · weights + intercepts.
  virtual void forward(ConstSpan weights, Product product, Span out) = 0;
  /// gradient = [X 1]ᵀ · row_values.
  virtual void backward(ConstSpan row_values, Span gradient) = 0;
  /// The same with every entry of X squared, and without compensation.
  virtual void backward_squared(ConstSpan row_values, Span sums) = 0;
  /// weights = [X 1]ᵀ · curvature · [X 1] · weights; see ApplyCurvature. `change` is scratch for margins. If it
  /// `may_round`, single precision will do.
  virtual void apply_hessian(ConstSpan curvature, Span weights, Span change, bool /*may_round*/) {
    forward(weights, Product::change, change);
    run(ApplyCurvature{{row_facts()}, curvature.data(), change.data(), rows_.outputs, change.data()});
    backward(change, weights);
  }
  virtual LossSums loss(const LossRequest& request) = 0;
  /// sums[k] = Σᵢ factors[i] · table[i][k]. Empty factors count as 1.
  virtual void column_sums(ConstSpan factors, ConstSpan table, Span sums) = 0;
  virtual OperationSums run(const Operation& operation) = 0;
  virtual void dots(std::span<const DotPair> pairs, std::span<double> results) = 0;
  /// out = Σ factor · vector. `out` may be one of the vectors; no terms give zeros.
  virtual void combine(std::span<const Summand> terms, Span out) = 0;
  virtual std::unique_ptr<AdamEngine> adam(const AdamSettings& settings) = 0;

  Vector take_to_host(Vector values) {
    Buffer<double> staging;
    on_host(values, staging);
    return staging.empty() ? std::move(values) : Vector(std::move(staging));
  }
  void assign(Span out, std::initializer_list<Summand> terms) { combine(terms, out); }
  void copy(ConstSpan source, Span target) { assign(target, {{1, source}}); }
  double dot(ConstSpan left, ConstSpan right) {
    double result = 0;
    dots(std::array{DotPair{left, right}}, {&result, 1});
    return result;
  }

 private:
  TrainingRows rows_;
};

}  // namespace sparsefit
