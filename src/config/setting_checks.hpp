#pragma once

#include <span>

#include "config/settings.hpp"

namespace sparsefit {

/// Refuses combinations that no data could make valid. `operands` are the inputs of a command without "data".
void check_settings(const Settings& settings, std::span<const std::string> operands = {});

/// The part of that which depends on the loss, for when the data has settled auto.
void check_objective(const Settings& settings);

}  // namespace sparsefit
