#include "base/option_marks.hpp"

namespace sparsefit {

constexpr std::string_view kOpeningMark = "‹";
constexpr std::string_view kClosingMark = "›";

std::string marked(std::string_view key) { return std::string(kOpeningMark).append(key).append(kClosingMark); }

std::string spell_options(std::string_view message, const std::function<std::string(std::string_view key)>& spell) {
  std::string text;
  for (std::size_t end = 0; (end = message.find(kClosingMark)) != std::string_view::npos;) {
    const std::size_t start = message.rfind(kOpeningMark, end);
    const std::string name = start > end ? "" : spell(message.substr(0, end).substr(start + kOpeningMark.size()));
    text.append(message.substr(0, name.empty() ? end + kClosingMark.size() : start)).append(name);
    message.remove_prefix(end + kClosingMark.size());
  }
  return text.append(message);
}

}  // namespace sparsefit
