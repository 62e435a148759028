#include "io/table/column_names.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/words.hpp"

namespace sparsefit {

std::string name_key(std::string_view name) { return folded(trimmed(name)); }

bool lists_column(std::span<const std::string> pieces, const std::string& name) {
  return std::ranges::count(ColumnNames({name}).rejoin(pieces), name_key(name), name_key) > 0;
}

ColumnNames::ColumnNames(std::vector<std::string> names, std::string advice)
    : names_(std::move(names)), advice_(std::move(advice)) {
  for (std::size_t at = 0; at < names_.size(); ++at) {
    names_[at] = composed(names_[at]);
    if (!names_[at].empty() && !exact_.emplace(names_[at], at).second) repeated_ = names_[at];
  }
}

std::optional<std::size_t> ColumnNames::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  if (folded_.empty()) {
    for (const auto& [own, place] : exact_) folded_.emplace(folded(own), place);
  }
  const std::string key = name_key(name);
  return folded_.count(key) == 1 ? std::optional(folded_.find(key)->second) : std::nullopt;
}

std::vector<std::string> ColumnNames::rejoin(std::span<const std::string> pieces) const {
  constexpr std::size_t kMostPieces = 10;
  std::vector<std::string> names;
  while (!pieces.empty()) {
    std::string joined = names.emplace_back(pieces[0]);
    std::size_t taken = 1;
    for (std::size_t count = 2; count <= std::min(pieces.size(), kMostPieces); ++count) {
      joined.append(1, ',').append(pieces[count - 1]);
      if (!find(joined)) continue;
      names.back() = joined;
      taken = count;
    }
    pieces = pieces.subspan(taken);
  }
  return names;
}

void ColumnNames::check(std::string_view place) const {
  if (names_.size() > kMostColumns)
    throw InputError(fmt::format("{}: more than the limit of {}. Write such data as libsvm text.", place,
                                 counted(kMostColumns, "column")));
  if (!repeated_.empty())
    throw InputError(fmt::format("{}: two columns are named {}. Rename one.{}", place, quote(repeated_), advice_));
}

std::string ColumnNames::listing() const {
  constexpr std::size_t kMostListed = 50;
  std::string text;
  std::size_t count = 0;
  for (const std::string& name : names_) {
    if (!name.empty() && count++ < kMostListed) text += (text.empty() ? "" : ", ") + printable(name.substr(0, 100));
  }
  return count > kMostListed ? fmt::format("{} and {} more", text, count - kMostListed) : text;
}

std::string ColumnNames::advise_on(const std::string& name) const {
  if (exact_.empty()) return "The file has no header line. Check that it is complete.";
  const std::vector<std::string_view> candidates(names_.begin(), names_.end());
  const auto near = nearest(name, candidates);
  return fmt::format("{}The columns are {}.{}", near ? "Did you mean " + quote(*near) + "? " : "", listing(), advice_);
}

}  // namespace sparsefit
