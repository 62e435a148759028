#pragma once

#include <string_view>

// What stands in the place of a number that would mislead. Each starts with a word or two that scripts may look for.
namespace sparsefit::reasons {

constexpr std::string_view kBase = "base level";
constexpr std::string_view kLasso = "lasso: the L1 penalty has chosen the features, which no error allows for";
constexpr std::string_view kNoCurvature = "no likelihood: the loss has no curvature that measures evidence";
constexpr std::string_view kOtherData = "other data: these are not the rows that the model was fitted to";
constexpr std::string_view kNotOptimal = "not the optimum: the fit stopped short, or had limits that were not passed";
constexpr std::string_view kUnsupported =
    "limit or prior: errors are not given for softmax with limits, or updated curves";
constexpr std::string_view kNoFreedom = "no degrees of freedom: the weights are as many as the rows";
constexpr std::string_view kSeparated = "separated: it predicts some rows without fail, so its best weight is infinite";
constexpr std::string_view kAliased = "aliased: other features can stand in for it";
constexpr std::string_view kConstant = "aliased: it is the same in every row";
constexpr std::string_view kAtLimit = "at a limit: the estimate could only have erred to one side";
constexpr std::string_view kOneCluster = "one cluster: its rows, or its base level's, are all in the same cluster";
constexpr std::string_view kOneRow = "one row: a single residual, its own or its base level's, shows no noise";
constexpr std::string_view kFewClusters = "few clusters: there are no more clusters than weights to test";
constexpr std::string_view kManyLevels = "many levels: over 500 can be tested together only with model errors";
constexpr std::string_view kPrior = "prior: the weights are drawn to the prior's, and not to 0";

}  // namespace sparsefit::reasons
