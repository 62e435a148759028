#pragma once

#include "backend/operations/operations.hpp"

namespace sparsefit::cpu {

OperationSums run(const Operation& operation);

}  // namespace sparsefit::cpu
