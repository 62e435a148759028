#include "io/feature_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"

namespace sparsefit {
namespace {

std::optional<std::uint64_t> leading_id(std::string_view line) {
  const std::size_t blank = line.find_first_of(" \t");
  return blank == std::string_view::npos ? std::nullopt : parse_id(line.substr(0, blank));
}

}  // namespace

FeatureNames::FeatureNames(const std::string& path) : given_(!path.empty()) {
  if (!given_) return;
  std::string text = read_text(path, std::size_t{4} << 30);
  std::vector<std::string> lines = split(text, text.find('\n') == std::string::npos ? '\r' : '\n');
  for (std::string& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
  }
  const bool has_ids =
      std::ranges::all_of(lines, [](const std::string& line) { return line.empty() || leading_id(line); });
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string& line = lines[index];
    if (line.empty()) continue;
    const std::uint64_t id = has_ids ? leading_id(line).value_or(0) : index + 1;
    const bool is_new = names_.emplace(id, has_ids ? line.substr(line.find_first_of(" \t") + 1) : line).second;
    if (is_new && is_utf8(line)) continue;
    throw InputError(fmt::format("{}:{}:1: {}: {}.", display_name(path), index + 1, quote(line),
                                 is_new ? "not UTF-8. Save the file as UTF-8" : "the id has a name already. Keep one"));
  }
}

std::string FeatureNames::operator[](std::uint64_t id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second;
}

void FeatureNames::warn_of_unnamed(std::span<const std::uint64_t> ids, Observer& observer) const {
  const auto unnamed = std::ranges::count_if(ids, [&](std::uint64_t id) { return !names_.contains(id); });
  if (!given_ || unnamed == 0) return;
  const bool may_be_shifted = ids[0] == 0 && !names_.contains(0);
  observer.warn(
      fmt::format("--feature-names has no name for {}{}", counted(static_cast<std::uint64_t>(unnamed), "feature"),
                  may_be_shifted ? ", among them id 0. A plain list starts at id 1, so write lines of ID NAME" : ""));
}

}  // namespace sparsefit
