#pragma once

#include "model/model.hpp"

namespace sparsefit {

/// The classes of the fit of one label against the rest.
inline const std::vector<std::string> kAbsentAndPresent{"0", "1"};

/// One output of a model that has a fit per label, as a model of those two classes.
Model model_of_label(const Model& model, std::size_t output);

/// The reverse: fills the features, the weights and the intercepts of `joint`, and empties the parts.
void join_label_models(std::span<Model> parts, Model& joint);

/// The output of a class or a label.
std::optional<std::size_t> find_class(const Model& model, std::string_view label);

}  // namespace sparsefit
