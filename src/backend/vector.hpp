#pragma once

#include <memory>
#include <span>

#include "linalg/vector_kernels.hpp"
#include "runtime/buffer.hpp"

namespace sparsefit {

/// Doubles owned on a back end's device. Converts to Span and ConstSpan.
class Vector {
 public:
  Vector() = default;
  Vector(Span values, std::shared_ptr<void> owner) : values_(values), owner_(std::move(owner)) {}
  /// In host memory.
  explicit Vector(Buffer<double> values)
      : values_(values), owner_(std::make_shared<Buffer<double>>(std::move(values))) {}
  Vector(Vector&&) = default;
  Vector& operator=(Vector&&) = default;
  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;
  ~Vector() = default;

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] double* data() { return values_.data(); }
  [[nodiscard]] const double* data() const { return values_.data(); }
  [[nodiscard]] double* begin() { return data(); }
  [[nodiscard]] double* end() { return data() + size(); }
  [[nodiscard]] const double* begin() const { return data(); }
  [[nodiscard]] const double* end() const { return data() + size(); }

 private:
  Span values_;
  std::shared_ptr<void> owner_;
};

}  // namespace sparsefit
