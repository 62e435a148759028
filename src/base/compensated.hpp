#pragma once

#include <cmath>

#include "base/portable.hpp"

namespace sparsefit {

/// A sum that carries its own rounding error, so it is as accurate as one made in twice the precision
/// (Ogita, Rump and Oishi 2005). Fast-math would optimise the error terms away.
struct CompensatedSum {
  double high = 0;
  double low = 0;

  SPARSEFIT_FORMULA void add(double term) {
    const double sum = high + term;
    const double absorbed = sum - high;
    low += (high - (sum - absorbed)) + (term - absorbed);
    high = sum;
  }
  SPARSEFIT_FORMULA void add(const CompensatedSum& other) {
    add(other.high);
    low += other.low;
  }
  SPARSEFIT_FORMULA void add_product(double a, double b) {
    const double product = a * b;
    add(product);
    low += fma(a, b, -product);
  }
  [[nodiscard]] SPARSEFIT_FORMULA double value() const { return high + low; }
};

/// The same interface without compensation, for kernels templated on their accumulator.
struct PlainSum {
  double high = 0;

  SPARSEFIT_FORMULA void add(double term) { high += term; }
  SPARSEFIT_FORMULA void add(const PlainSum& other) { high += other.high; }
  SPARSEFIT_FORMULA void add_product(double a, double b) { high += a * b; }
  [[nodiscard]] SPARSEFIT_FORMULA double value() const { return high; }
};

}  // namespace sparsefit
