#include "io/model/model_export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/text/csv.hpp"

namespace sparsefit {
namespace {

void write_when_long(std::string& text, OutputFile& file) {
  if (text.size() < std::size_t{1} << 20) return;
  file.write(text);
  text.clear();
}

[[noreturn]] void refuse_export(std::string_view cause) {
  throw InputError(fmt::format("LIBLINEAR's format cannot hold this model: {}. Use ‹format› csv.", cause));
}

/// With two classes, LIBLINEAR predicts the first label for a positive margin.
std::vector<int> integer_labels(const Model& model) {
  std::vector<int> labels;
  for (const std::string& label : model.classes) {
    const double value = parse_number(label).value_or(NAN);
    if (!(value == std::floor(value) && std::fabs(value) <= INT32_MAX))
      refuse_export(fmt::format("the label {} is not a 32-bit integer", quote(label)));
    labels.push_back(static_cast<int>(value));
  }
  if (labels.size() == 2 && model.positive_class == 1) std::swap(labels[0], labels[1]);
  return labels;
}

/// Hands out the weights of one feature after another, with zeros for those that a sparse output lacks.
class WeightRows {
 public:
  explicit WeightRows(const Model& model) : model_(model), taken_(model.sparse_weights.size()), row_(taken_.size()) {}

  std::span<const double> next() {
    const std::size_t position = position_++;
    if (model_.scheme == Scheme::single) return {&model_.weights[position * model_.outputs()], model_.outputs()};
    for (std::size_t k = 0; k < row_.size(); ++k) {
      const auto& [positions, values] = model_.sparse_weights[k];
      row_[k] = taken_[k] < values.size() && positions[taken_[k]] == position ? values[taken_[k]++] : 0;
    }
    return row_;
  }

 private:
  const Model& model_;
  std::size_t position_ = 0;
  std::vector<std::size_t> taken_;
  std::vector<double> row_;
};

/// LIBLINEAR's predictions depend only on whether this is for probabilities, for classes or for values.
std::string_view solver_type(const LossTraits& loss) {
  if (!loss.is_classifier()) return loss.has_kink ? "L2R_L1LOSS_SVR_DUAL" : "L2R_L2LOSS_SVR";
  if (loss.gives_probabilities) return "L2R_LR";
  return loss.has_kink ? "L2R_L1LOSS_SVC_DUAL" : "L2R_L2LOSS_SVC";
}

}  // namespace

void export_liblinear(const Model& model, OutputFile& file) {
  const LossTraits loss = traits_of(model.loss);
  if (loss.has_log_link) refuse_export(fmt::format("it has no log link for the {} loss", loss.name));
  if (model.encoding) refuse_export("it has no columns of a table");
  if (model.has_offsets) refuse_export("it has no offsets");
  if (model.scheme == Scheme::multilabel) refuse_export("it has one label per row");
  const std::vector<int> labels = integer_labels(model);
  const std::size_t outputs = model.outputs();
  const std::uint64_t last = model.features.empty() ? 0 : model.features.end()[-1];
  if (!model.features.empty() && model.features[0] == 0)
    refuse_export("it has feature id 0, and LIBLINEAR's ids start at 1");
  if (last >= INT32_MAX / outputs) refuse_export(fmt::format("feature id {} is too large", last));

  std::string text =
      fmt::format("solver_type {}\nnr_class {}\n", solver_type(loss), std::max<std::size_t>(labels.size(), 2));
  if (model.is_classifier()) text += fmt::format("label {}\n", fmt::join(labels, " "));
  text += fmt::format("nr_feature {}\nbias 1\nw\n", last);
  const std::string zeros = fmt::format("{}\n", fmt::join(std::vector<int>(outputs), " "));
  std::size_t position = 0;
  WeightRows rows(model);
  for (std::uint64_t id = 1; id <= last; ++id) {
    if (model.features[position] == id) {
      text += fmt::format("{}\n", fmt::join(rows.next(), " "));
      ++position;
    } else {
      text += zeros;
    }
    write_when_long(text, file);
  }
  file.write(text + fmt::format("{}\n", fmt::join(model.intercept, " ")));
}

void export_csv(const Model& model, const FeatureNames& names, OutputFile& file, bool verbatim) {
  const std::size_t outputs = model.outputs();
  std::vector<std::string> cells{"feature"};
  if (names.given()) cells.emplace_back("name");
  for (std::size_t k = 0; k < outputs; ++k)
    cells.push_back(outputs == 1 && model.scheme == Scheme::single ? "weight" : model.classes[k]);
  std::string text = csv_line(cells, verbatim);
  const auto add_row = [&](const std::string& feature, const std::string& name, const double* weights) {
    cells = {feature};
    if (names.given()) cells.push_back(name);
    for (std::size_t k = 0; k < outputs; ++k) cells.push_back(fmt::format("{}", weights[k]));
    text += csv_line(cells, verbatim);
    write_when_long(text, file);
  };
  add_row("intercept", "", model.intercept.data());
  WeightRows rows(model);
  for (const std::uint64_t id : model.features) add_row(std::to_string(id), names[id], rows.next().data());
  file.write(text);
}

}  // namespace sparsefit
