#pragma once

#include <stdexcept>

namespace sparsefit {

/// Bad data, a bad file or a broken environment: exit code 1. The message gives place, cause and remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A bad flag or config: exit code 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace sparsefit
