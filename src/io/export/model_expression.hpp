#pragma once

#include <functional>

#include "model/model.hpp"
#include "terms/expressions/expression.hpp"

namespace sparsefit {

/// Throws InputError with the format's name and the cause.
[[noreturn]] void refuse_format(std::string_view format, std::string_view cause);

/// A table's features and offset. Throws InputError, naming the format and the column, for a term without an
/// expression.
Expression express_table(const Encoding& encoding, std::string_view format);

/// The same for any model. One that has no table gets a column per feature, in which a missing number is 0.
Expression express_model(const Model& model, const std::function<std::string(std::uint64_t id)>& column_of,
                         std::string_view format);

}  // namespace sparsefit
