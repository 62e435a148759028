#include "data/dataset.hpp"

#include "base/text.hpp"

namespace sparsefit {

std::string Dataset::describe(std::size_t column) const {
  const std::uint64_t id = features.ids[column];
  const std::string own_name = name_of_feature ? name_of_feature(id) : "";
  return own_name.empty() ? std::to_string(id) : quote(own_name);
}

}  // namespace sparsefit
