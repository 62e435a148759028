#pragma once

#include "fit/plan/plan.hpp"
#include "objective/problem/problem.hpp"

namespace sparsefit {

/// All but whether a GPU is there.
Facts gather_facts(const Problem& problem, const FitOptions& options, const Company& company = {});

/// Gathers the facts, plans, and logs the reasons. Asking for a GPU is slow, so it happens only if the plan wants one.
Plan survey_and_plan(const Problem& problem, const FitOptions& options, const Company& company = {});

}  // namespace sparsefit
