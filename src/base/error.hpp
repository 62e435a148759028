#pragma once

#include <new>
#include <optional>
#include <stdexcept>
#include <string>

namespace sparsefit {

/// Bad data, a bad file or a broken environment: exit code 1. The message gives place, cause and remedy.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The program that read the output has ended.
struct ClosedPipe : InputError {
  using InputError::InputError;
};

/// A bad flag or config: exit code 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Abandons a long product or factorisation once the fit must end. The point stays usable.
struct CutShort : std::exception {};

template <class Work>
void unless_cut_short(const Work& work) {
  try {
    work();
  } catch (const CutShort&) {
    return;
  }
}

/// Runs one of several independent jobs, and returns why it failed, if it did.
template <class Job>
std::optional<std::string> failure_of(const Job& job) {
  try {
    job();
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace sparsefit
