#include "api/prediction/margin_stream.hpp"
#include "fuzz/harness.hpp"
#include "io/export/sql_export.hpp"
#include "io/model/model_export.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit::fuzz {

void try_input(std::string_view bytes) {
  const Model model = read_model(MemoryFile(bytes).path());
  require_finite(model);
  model.for_each_weight([&](std::size_t position, std::size_t output, double) {
    require(position < model.features.size() && output < model.outputs(), "each weight has a feature and an output");
  });
  Observer silent;
  const DataOptions options{.weighted = true, .no_offsets = model.has_offsets};
  const auto ignore = [](const Window&, const WindowMargins&) {};
  stream_margins(model, {fixture("data.svm")}, options, Purpose::scoring, silent, ignore, ignore);
  OutputFile nowhere("/dev/null");
  write_model(model, nowhere);
  export_csv(model, FeatureNames("", model, silent), nowhere);
  // LIBLINEAR's format has a line for every id up to the largest.
  if (model.features.empty() || model.features[model.features.size() - 1] < 1000) export_liblinear(model, nowhere);
  nowhere.write(export_sql(model, {}));
}

}  // namespace sparsefit::fuzz
