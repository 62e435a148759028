#include "python/model_fields.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "base/error.hpp"
#include "io/model/covariance_file.hpp"
#include "io/model/encoding_file.hpp"
#include "io/text/json.hpp"

namespace sparsefit::python {
namespace {

template <class T>
Buffer<T> copy_of(const nb::handle& array) {
  return Buffer<T>(span_of(nb::cast<Vector<T>>(array)));
}

void take_weights(const nb::dict& fields, Model& model) {
  const auto starts = copy_of<std::uint64_t>(fields["starts"]);
  const auto ids = copy_of<std::uint64_t>(fields["ids"]);
  const auto values = copy_of<double>(fields["values"]);
  const auto null_ids = copy_of<std::uint64_t>(fields["null_ids"]);
  const auto null_values = copy_of<double>(fields["null_values"]);
  const std::size_t outputs = model.outputs();
  if (starts.size() != outputs + 1) throw InputError("coef_ and intercept_ differ in their outputs. Fit again.");
  Buffer<std::uint64_t>& features = model.features;
  features.append(ids);
  features.append(null_ids);
  std::ranges::stable_sort(features);
  features.resize(static_cast<std::size_t>(std::unique(features.begin(), features.end()) - features.begin()));
  const auto position = [&](std::uint64_t id) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(features, id) - features.begin());
  };
  const bool is_single = model.scheme == Scheme::single;
  if (is_single) model.weights = Buffer<double>::zeros(features.size() * outputs);
  model.sparse_weights.resize(is_single ? 0 : outputs);
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::uint64_t entry = starts[k]; entry < starts[k + 1]; ++entry) {
      if (is_single) {
        model.weights[position(ids[entry]) * outputs + k] = values[entry];
      } else {
        model.sparse_weights[k].positions.push_back(position(ids[entry]));
        model.sparse_weights[k].values.push_back(values[entry]);
      }
    }
  }
  if (!null_ids.empty()) model.null_weights = Buffer<double>::zeros(features.size());
  for (std::size_t at = 0; at < null_ids.size(); ++at) model.null_weights[position(null_ids[at])] = null_values[at];
}

}  // namespace

nb::dict fields_of(const Model& model) {
  auto starts = Buffer<std::uint64_t>::zeros(model.outputs() + 2);
  model.for_each_weight([&](std::size_t, std::size_t output, double) { ++starts[output + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<std::uint64_t> ids(starts.end()[-1]);
  Buffer<double> values(ids.size());
  model.for_each_weight([&](std::size_t position, std::size_t output, double weight) {
    const std::uint64_t entry = starts[output + 1]++;
    ids[entry] = model.features[position];
    values[entry] = weight;
  });
  starts.resize(model.outputs() + 1);
  nb::dict fields;
  fields["loss"] = traits_of(model.loss).name;
  fields["parameter"] = traits_of(model.loss).parameter_value;
  fields["has_shares"] = traits_of(model.loss).has_shares;
  fields["scheme"] = name_of(model.scheme);
  fields["classes"] = model.classes;
  fields["positive_class"] = model.positive_class;
  fields["has_offsets"] = model.has_offsets;
  fields["width"] = model.trained_ids.empty() ? 0 : std::min(model.trained_ids.last, UINT64_MAX - 1) + 1;
  fields["training"] = model.training;
  fields["table"] = model.encoding ? encoding_to_text(*model.encoding) : "";
  fields["covariance"] = model.covariance ? covariance_to_text(*model.covariance) : "";
  fields["intercept"] = to_numpy(Buffer<double>(model.intercept));
  fields["starts"] = to_numpy(std::move(starts));
  fields["ids"] = to_numpy(std::move(ids));
  fields["values"] = to_numpy(std::move(values));
  fields["null_ids"] = to_numpy(Buffer<std::uint64_t>(std::span(model.features).first(model.null_weights.size())));
  fields["null_values"] = to_numpy(Buffer<double>(std::span(model.null_weights)));
  return fields;
}

nb::dict outcome_of(const Fit& fit) {
  nb::list history;
  for (const HistoryEntry& entry : fit.history)
    history.append(nb::make_tuple(entry.iteration, entry.seconds, entry.objective, entry.gap));
  nb::dict fields;
  fields["model"] = fields_of(fit.model);
  fields["advice"] = fit.succeeded() ? "" : fit.advice;
  fields["gap"] = fit.gap;
  fields["certified"] = fit.certified;
  fields["iterations"] = fit.iterations;
  fields["history"] = history;
  return fields;
}

Model model_from(const nb::dict& fields) {
  Model model;
  for (const Scheme scheme : {Scheme::one_against_rest, Scheme::multilabel}) {
    if (nb::cast<std::string>(fields["scheme"]) == name_of(scheme)) model.scheme = scheme;
  }
  model.classes = nb::cast<std::vector<std::string>>(fields["classes"]);
  const std::size_t classes = model.scheme == Scheme::single ? model.classes.size() : 2;
  model.loss = with_parameter(loss_named(nb::cast<std::string>(fields["loss"]), classes).value(),
                              nb::cast<double>(fields["parameter"]));
  // A pickle may lack the fields that have defaults.
  if (fields.contains("has_shares") && nb::cast<bool>(fields["has_shares"])) model.loss = Logistic{.has_shares = true};
  model.positive_class = nb::cast<std::size_t>(fields["positive_class"]);
  model.has_offsets = nb::cast<bool>(fields["has_offsets"]);
  model.training = nb::cast<std::string>(fields["training"]);
  model.encoding = encoding_from_text(nb::cast<std::string>(fields["table"]));
  const std::string covariance = fields.contains("covariance") ? nb::cast<std::string>(fields["covariance"]) : "";
  if (!covariance.empty()) model.covariance = covariance_from_json(parse_json(covariance));
  model.intercept = nb::cast<std::vector<double>>(fields["intercept"]);
  take_weights(fields, model);
  return model;
}

}  // namespace sparsefit::python
