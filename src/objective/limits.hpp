#pragma once

namespace sparsefit {

// Magnitudes whose squares stay well inside the range of a double. The slack admits 1e±150 times a small factor.
constexpr double kHugeValue = 1e151;
constexpr double kTinyValue = 1e-151;

/// Within this factor of 1, data counts as scaled and Adam runs on it as it is.
constexpr double kOrdinaryScale = 32;

}  // namespace sparsefit
