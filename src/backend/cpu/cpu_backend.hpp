#pragma once

#include "backend/backend.hpp"

namespace sparsefit {

std::unique_ptr<Backend> make_cpu_backend(const TrainingRows& rows);

}  // namespace sparsefit
