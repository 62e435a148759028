#pragma once

namespace sparsefit {

// Magnitudes whose squares stay well inside the range of a double.
constexpr double kHugeValue = 1e150;
constexpr double kTinyValue = 1e-150;

/// The log-odds at which a probability rounds to 1.
constexpr double kCertainMargin = 40;

/// Within this factor of 1, data counts as scaled and Adam runs on it as it is.
constexpr double kOrdinaryScale = 32;

}  // namespace sparsefit
