#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a model says, and how sure that is. A number that there is none of, or that would mislead, is NaN.
namespace sparsefit {

enum class ErrorKind : std::uint8_t { model, robust, cluster };
constexpr std::array<std::string_view, 3> kErrorKindNames{"model", "robust", "cluster"};

struct Effect {
  double estimate = NAN, error = NAN, low = NAN, high = NAN;
};

struct Coefficient : Effect {
  static constexpr std::size_t kNoTerm = SIZE_MAX;

  std::string name;            ///< "age", "city=Paris" or "intercept"
  std::uint64_t id = 0;        ///< of its feature
  std::size_t term = kNoTerm;  ///< its place in Summary::terms
  std::size_t output = 0;      ///< for softmax, the class that is compared with the first
  double p = NAN;
  double rows = NAN;  ///< for a level
  bool is_base = false;
  std::string_view reason;  ///< why a number is missing; static text
};

/// A curve at its knots, or a pair on its grid, in the order of their features. It is 0 on average.
struct ShapeEffects {
  std::size_t term = 0;  ///< of the model's encoding
  std::size_t output = 0;
  std::string name;
  bool is_pair = false;
  std::vector<std::string> places;  ///< for a curve, its knots as the table would have them
  std::vector<Effect> effects;
  std::string_view reason;
};

struct TermSummary {
  std::string name, kind;
  double edf = NAN;
  double p = NAN;  ///< of the hypothesis that it has no effect at all
  std::string_view reason;
};

struct Summary {
  std::string loss;
  std::string_view ratio_name;       ///< what e to an estimate is: "factor", "odds ratio" or nothing
  std::vector<std::string> classes;  ///< for softmax
  std::string positive_class;        ///< for two classes
  std::optional<double> theta;
  ErrorKind errors = ErrorKind::model;
  bool is_posterior = false;  ///< there is an L2 penalty
  double confidence = 0.95;
  std::string_view weights;  ///< "none", "repeats", "precisions" or "trials"
  std::uint64_t rows = 0;
  double observations = NAN, clusters = NAN, edf = NAN;
  double deviance = NAN, null_deviance = NAN, dispersion = NAN, pearson_dispersion = NAN, aic = NAN;
  bool is_own_data = true;
  std::string_view reason;  ///< why there are no errors at all
  std::vector<std::string> notes;
  std::vector<Coefficient> coefficients;  ///< by term, after the intercept
  std::vector<TermSummary> terms;
  std::vector<ShapeEffects> shapes;
  double read_seconds = 0, seconds = 0;
};

}  // namespace sparsefit
