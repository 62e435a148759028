#include "backend/cpu/cpu_backend.hpp"
#include "support/device.hpp"

namespace sparsefit::test {

bool prepare_device() { return true; }
std::unique_ptr<Backend> make_backend(const TrainingRows& rows) { return make_cpu_backend(rows); }
bool device_is_fast() { return true; }

}  // namespace sparsefit::test
