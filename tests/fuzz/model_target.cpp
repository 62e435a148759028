#include "experiment/scoring/margin_stream.hpp"
#include "fuzz/harness.hpp"
#include "io/model/model_export.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit::fuzz {

void try_input(std::string_view bytes) {
  const Model model = read_model(MemoryFile(bytes).path());
  require_finite(model);
  require(model.weights.size() == model.features.size() * model.outputs(), "each feature has a weight per output");
  Observer silent;
  const auto ignore = [](const Window&, std::span<const double>) {};
  stream_margins(model, {fixture("data.svm")}, {.start = RowStart::weighted_label}, silent, ignore, ignore);
  OutputFile nowhere("/dev/null");
  write_model(model, nowhere);
  export_csv(model, FeatureNames("", model, silent), nowhere);
  // LIBLINEAR's format has a line for every id up to the largest.
  if (model.features.empty() || model.features[model.features.size() - 1] < 1000) export_liblinear(model, nowhere);
}

}  // namespace sparsefit::fuzz
