#include "fit/plan/plan.hpp"
#include "base/error.hpp"
#include "support/catch.hpp"

namespace sparsefit::test {
namespace {

using enum SolverId;

struct Case {
  const char* name;
  Facts facts;
  FitOptions options;
  std::vector<SolverId> solvers;
  Device device = Device::cpu;
};

constexpr Penalty kL1{1e-4, 0};
constexpr Penalty kL2{0, 1e-4};
constexpr std::uint64_t kMany = 1'000'000;
constexpr std::uint64_t kHuge = 1'000'000'000;

}  // namespace

TEST_CASE("the planner's table") {
  // clang-format off
  const std::vector<Case> cases{
      {"L1", {.rows = kMany, .penalty = kL1}, {}, {cd, lbfgs}},
      {"L1, paged", {.rows = kMany, .is_paged = true, .penalty = kL1}, {}, {lbfgs, prox}},
      {"L1, ranks", {.rows = kMany, .ranks = 2, .penalty = kL1}, {}, {lbfgs, prox}},
      {"no penalty", {.rows = kMany, .stiffness = INFINITY}, {}, {newton}},
      {"few features", {.rows = kMany, .penalty = kL2, .stiffness = 1, .methods = {{SystemId::dense}}}, {}, {newton}},
      {"very strong", {.rows = 1000, .penalty = kL2, .stiffness = 0.01, .methods = {{SystemId::dense}}}, {}, {lbfgs, newton}},
      {"very strong, squared", {.rows = 1000, .penalty = kL2, .stiffness = 0.01, .methods = {{SystemId::dense}}},
       {.loss = Squared()}, {newton}},
      {"few rows", {.rows = 200, .features = 5000, .penalty = kL2, .stiffness = 9, .methods = {{SystemId::row_space}}}, {}, {newton}},
      {"one block", {.rows = kMany, .features = 800, .penalty = kL2, .stiffness = 1, .methods = {{SystemId::block, 800}}}, {},
       {newton}},
      {"wide", {.rows = kMany, .features = kMany, .penalty = kL2, .stiffness = 100}, {}, {dual_cd, newton}},
      {"tall and firm", {.rows = kMany, .features = 5000, .penalty = kL2, .stiffness = 1}, {}, {dual_cd, newton}},
      {"tall and weak", {.rows = kMany, .features = 5000, .penalty = kL2, .stiffness = 100}, {}, {newton}},
      {"fields", {.rows = kMany, .features = 5000, .penalty = kL2, .stiffness = 5, .methods = {{.may_have_fields = true}}}, {},
       {newton}},
      {"tall fields, firm", {.rows = kMany, .features = 5000, .penalty = kL2, .stiffness = 0.1, .methods = {{.may_have_fields = true}}},
       {}, {newton}},
      {"L2, ranks", {.rows = kMany, .ranks = 2, .penalty = kL2, .stiffness = 1}, {}, {lbfgs, newton}},
      {"wide, two ranks", {.rows = kMany, .features = kMany, .ranks = 2, .penalty = kL2, .stiffness = 1}, {}, {dual_cd, newton}},
      {"wide, many ranks", {.rows = kMany, .features = kMany, .ranks = 8, .penalty = kL2, .stiffness = 1}, {}, {lbfgs, newton}},
      {"limits", {.rows = kMany, .penalty = {.l2 = 1e-4, .has_limits = true}}, {}, {cd, lbfgs}},
      {"counts", {.rows = kMany, .features = kMany, .penalty = kL2, .stiffness = 1}, {.loss = Poisson()}, {newton}},
      {"kink, wide", {.rows = kMany, .features = kMany, .penalty = kL2, .stiffness = 1}, {.loss = Hinge()}, {dual_cd}},
      {"kink, L1", {.rows = kMany, .penalty = kL1, .block_passes = 500}, {.loss = Hinge()}, {interior}},
      {"kink, narrow", {.rows = kMany, .penalty = kL2, .stiffness = 9, .block_passes = 5}, {.loss = Quantile()}, {interior}},
      {"kink, between", {.rows = kMany, .penalty = kL2, .stiffness = 9, .block_passes = 500}, {.loss = Hinge()},
       {dual_cd, interior}},
      {"named", {.rows = kMany, .penalty = kL2}, {.solver = gd}, {gd}},
      {"huge", {.rows = kMany, .nonzeros = kHuge, .penalty = kL2, .stiffness = 1}, {}, {newton}, Device::cuda},
      {"huge, L1", {.rows = kMany, .nonzeros = kHuge, .penalty = kL1}, {}, {lbfgs, prox}, Device::cuda},
      {"huge, no GPU", {.rows = kMany, .nonzeros = kHuge, .penalty = kL1, .gpu_obstacle = "none"}, {}, {cd, lbfgs}},
      {"huge, named cd", {.rows = kMany, .nonzeros = kHuge, .penalty = kL1}, {.solver = cd}, {cd}},
      {"huge, in folds", {.rows = kMany, .nonzeros = kHuge, .penalty = kL1, .company = {true}}, {}, {cd, lbfgs}},
      {"small batches", {.rows = kMany, .nonzeros = kHuge}, {.solver = adam, .adam = {.batch_size = 4}}, {adam}},
      {"GPU by request", {.rows = 10, .penalty = kL1}, {.device = Device::cuda}, {lbfgs, prox}, Device::cuda},
  };
  // clang-format on
  for (const Case& one : cases) {
    CAPTURE(one.name);
    const Plan plan = make_plan(one.facts, one.options);
    CHECK(plan.solvers == one.solvers);
    CHECK(plan.device == one.device);
    CHECK(plan.solver_reason.empty() == one.options.solver.has_value());
    CHECK(plan.device_reason.empty() == one.options.device.has_value());
  }
}

TEST_CASE("the planner refuses what cannot run") {
  CHECK_THROWS_AS(make_plan({.is_paged = true}, {.solver = cd}), InputError);
  CHECK_THROWS_AS(make_plan({.features = kMany, .penalty = kL1}, {.loss = Hinge()}), InputError);
  CHECK_THROWS_AS(make_plan({.gpu_obstacle = "none"}, {.device = Device::cuda}), InputError);
  CHECK_THROWS_AS(make_plan({.features = kMany, .outputs = 100, .host_bytes = kHuge}, {}), InputError);
}

TEST_CASE("along a path, dual-cd starts warm only from nearby, and Adam never") {
  CHECK(make_plan({.company = {true, 1.5}}, {.solver = dual_cd}).starts_warm);
  CHECK(!make_plan({.company = {true, 3}}, {.solver = dual_cd}).starts_warm);
  CHECK(make_plan({.company = {true, 3}}, {.solver = cd}).starts_warm);
  CHECK(!make_plan({}, {.solver = adam}).starts_warm);
}

TEST_CASE("a file is paged when it does not fit beside a fit's arrays") {
  CHECK(plan_storage(kMany, 1000, kHuge).paged_bytes == 0);
  CHECK(plan_storage(kHuge, 1000, kHuge).paged_bytes == kHuge / 4);
  CHECK(plan_storage(kMany, kHuge / 50, kHuge).least_spilled > 0);
}

}  // namespace sparsefit::test
