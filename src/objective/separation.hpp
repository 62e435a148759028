#pragma once

#include "core/observer.hpp"
#include "objective/objective.hpp"

namespace sparsefit {

/// Whether every row's own class wins at the point. Then, without a penalty, no finite optimum exists.
bool separates_classes(Objective& objective, const Point& point);

/// Without a penalty, a feature that occurs with one sign in one class only has no finite best weight.
void warn_of_one_class_features(const Objective& objective, Observer& observer);

}  // namespace sparsefit
