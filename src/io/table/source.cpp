#include "io/table/source.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {

std::size_t Source::column_named(const std::string& column, std::string_view asker) const {
  if (const auto place = names().find(column)) return *place;
  throw InputError(fmt::format("{}: there is no column {}{}. {}", place_of_names(), quote(column), asker,
                               names().advise_on(column)));
}

}  // namespace sparsefit
