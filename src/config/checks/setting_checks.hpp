#pragma once

#include <span>

#include "config/settings.hpp"
#include "fit/plan/catalogue.hpp"
#include "runtime/context.hpp"

namespace sparsefit {

/// Refuses combinations that no data could make valid. `operands` are the inputs of a command without "data".
void check_settings(const Settings& settings, std::span<const std::string> operands = {});

/// The part of that which depends on the loss, for when the data has settled auto.
void check_objective(const Settings& settings);

Demands demands_of(const Settings& settings, std::size_t ranks = 1);

/// Refuses a solver that cannot run with the settings, and warns of options that it ignores. Reads no data.
void check_solver(const Context& context, const Settings& settings);

/// Warns of the given options that none of these solvers uses.
void warn_of_ignored_options(const Settings& settings, std::span<const std::string> solvers, Observer& observer);

}  // namespace sparsefit
