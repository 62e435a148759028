#pragma once

#include "api/reading/data_options.hpp"
#include "model/model.hpp"
#include "spec/search_options.hpp"

// A program can fill the library's structs with anything. These throw UsageError for what no data could make valid.
namespace sparsefit {

void check_options(const FitOptions& options);
void check_search_options(FitOptions options, const SearchOptions& search, bool has_validation);
/// An empty one becomes the loss's own.
std::string checked_metric(const std::string& metric, const Loss& loss, const Dataset& data);
void check_model(const Model& model);
/// Also throws InputError for a missing data file.
void check_data_options(const std::vector<std::string>& paths, const DataOptions& options);

}  // namespace sparsefit
