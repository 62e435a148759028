#pragma once

#include "backend/operations.hpp"

namespace sparsefit::cpu {

OperationSums run(const Operation& operation);

}  // namespace sparsefit::cpu
