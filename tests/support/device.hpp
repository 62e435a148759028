#pragma once

#include "backend/backend.hpp"

// The kernel tests are linked once per device, each time with a file that defines these.
namespace sparsefit::test {

/// False, after saying why, if the tests must be skipped.
bool prepare_device();
std::unique_ptr<Backend> make_backend(const TrainingRows& rows);
/// An interpreted device runs only the small cases.
bool device_is_fast();

}  // namespace sparsefit::test
