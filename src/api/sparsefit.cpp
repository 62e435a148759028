#include "api/sparsefit.hpp"

#include <fmt/format.h>

#include "additive/additive_trainer.hpp"
#include "api/argument_checks.hpp"
#include "api/arrays/array_checks.hpp"
#include "api/arrays/borrowed_data.hpp"
#include "io/model/model_file.hpp"
#include "model/predictor.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

Fit fit(const Context& context, const Examples& examples, const FitOptions& options, const Model* start) {
  check_options(options);
  if (context.cluster.size() > 1)
    throw UsageError("examples in memory cannot be shared among ranks. Use sparsefit-mpi.");
  if (start != nullptr) check_model(*start);
  Fit result;
  context.threads.run([&] {
    const Dataset data = borrow(examples, traits_of(options.loss).is_classifier());
    const auto trainer = make_additive_trainer(context, data, options);
    if (const std::string why = start == nullptr ? "" : why_unlike(*start, trainer->shape()); !why.empty())
      throw InputError(why + ". Leave out the starting model.");
    result = trainer->fit(options, {start});
  });
  return result;
}

void predict(const Context& context, const Model& model, const SparseView& x, std::span<double> out, Prediction kind,
             std::span<const double> offsets) {
  check_model(model);
  const std::size_t outputs = model.outputs();
  if (out.size() != x.rows * outputs)
    throw UsageError(fmt::format("the predictions need room for {} numbers, not {}.", x.rows * outputs, out.size()));
  context.threads.run([&] {
    survey_matrix(x);
    count_entries(x);
  });
  check_per_row(offsets, x.rows, "offset");
  if (model.has_offsets && offsets.size() != x.rows)
    throw UsageError("the model was trained with offsets. Give one per row; zeros leave them out.");
  Buffer<std::uint32_t> positions(x.columns, static_cast<std::uint32_t>(model.features.size()));
  for (std::uint32_t at = 0; at < model.features.size(); ++at) {
    if (model.features[at] < x.columns) positions[model.features[at]] = at;
  }
  context.threads.run([&] {
    Predictor(model, positions).margins(SparseView{x.rows, x.columns, x.offsets, x.indices, x.values, x.type}, out);
  });
  add_offsets(offsets, out);
  if (kind == Prediction::expected) model.predict_in_place(out);
}

void save(const Model& model, const std::string& path) {
  check_model(model);
  OutputFile file(path);
  write_model(model, file);
  file.commit();
}

Model load(const std::string& path) { return read_model(path); }

std::string name_of(const Model& model, std::uint64_t feature) {
  return model.encoding ? model.encoding->name_of(feature) : "";
}

}  // namespace sparsefit
