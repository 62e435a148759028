#include "fit/plan/method_choice.hpp"
#include "support/catch.hpp"
#include "support/fixtures.hpp"

namespace sparsefit::test {
namespace {

constexpr Penalty kRidgeOnly{0, 1e-4};

SystemChoice choice_for(const Shape& shape, const Penalty& penalty, std::uint64_t memory = 4'000'000'000,
                        bool is_on_host = true) {
  const Dataset data = random_dataset(shape);
  const Methods methods = choose_methods(Problem({}, data, {.memory = memory}), penalty);
  return (is_on_host ? methods : on_gpu(methods)).system;
}

const Shape kFewRows{100, 1000, 3000};
const Shape kLongRows{1500, 200, 1000};
const Shape kManyRareColumns{20'000, 5000, 10};
const Shape kOneHot{20'000, 3 + 12 + 3000, 3, ValueType::ones, 2, {3, 12, 3000}};

}  // namespace

TEST_CASE("few parameters get the dense system, under any penalty") {
  const SystemChoice choice = choice_for({2000, 10, 5}, GENERATE(kRidgeOnly, Penalty{1e-3, 0}, Penalty{}));
  CHECK(choice.id == SystemId::dense);
  CHECK(!choice.is_factored());
  CHECK(std::isfinite(choice.passes));
}

TEST_CASE("few rows get the row space, but only if every weight has an L2 penalty and no corner") {
  CHECK(choice_for(kFewRows, kRidgeOnly).id == SystemId::row_space);
  for (const Penalty& penalty : {Penalty{1e-3, 1e-4}, Penalty{}, Penalty{.l2 = 1e-4, .has_limits = true},
                                 Penalty{.l2 = 1e-4, .spares_features = true}})
    CHECK(choice_for(kFewRows, penalty).id != SystemId::row_space);
}

TEST_CASE("long rows get a block over all features, and floats only on the host") {
  const SystemChoice choice = choice_for(kLongRows, kRidgeOnly);
  CHECK(choice.id == SystemId::block);
  CHECK(choice.block_features == kLongRows.columns);
  CHECK(choice.has_float_rows);
  CHECK(!choice_for(kLongRows, kRidgeOnly, 4'000'000'000, false).has_float_rows);
}

TEST_CASE("many rare columns get a block over the commonest, at a cost that cannot be foreseen") {
  const SystemChoice choice = choice_for(kManyRareColumns, kRidgeOnly);
  CHECK(choice.id == SystemId::block);
  CHECK(choice.block_features > 10);
  CHECK(choice.block_features < kManyRareColumns.columns / 4);
  CHECK(std::isinf(choice.passes));
  CHECK(!choice.may_have_fields);
}

TEST_CASE("wide sparse data gets the diagonal") {
  const SystemChoice choice = choice_for({3000, 20'000, 10}, kRidgeOnly);
  CHECK(choice.id == SystemId::diagonal);
  CHECK(!choice.is_factored());
}

TEST_CASE("rows of one length may have fields") { CHECK(choice_for(kOneHot, kRidgeOnly).may_have_fields); }

TEST_CASE("without memory to spare, nothing is factored or copied") {
  for (const Shape& shape : {kFewRows, kLongRows, kManyRareColumns, kOneHot}) {
    const SystemChoice choice = choice_for(shape, kRidgeOnly, 1000);
    CHECK(!choice.is_factored());
    CHECK(!choice.has_float_rows);
  }
}

}  // namespace sparsefit::test
