#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sparsefit {

/// A table's header is among its first so many lines.
constexpr std::size_t kMostTitleLines = 100;

class TableHeader {
 public:
  TableHeader() = default;
  explicit TableHeader(std::vector<std::string> names);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The column with this name or, failing that, the only one that differs from it just in letter case or Unicode form.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
  /// A name that two columns have, if there is one.
  [[nodiscard]] const std::string& repeated() const { return repeated_; }
  /// What to say of a name that was not found.
  [[nodiscard]] std::string advise_on(const std::string& name) const;

  char delimiter = ',';
  std::uint64_t line = 0;  ///< from 0
  std::size_t end = 0;     ///< in the text where it was found
  std::size_t matches = 0;

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> exact_;
  std::multimap<std::string, std::size_t> folded_;
  std::string repeated_;
};

/// The first record of these whole lines that has the most of the wanted names, under the given delimiter or any usual
/// one. If none has any, it is the first that is as wide as the widest.
TableHeader find_header(std::string_view text, std::span<const std::string> wanted, char delimiter);

/// For text that failed as libsvm data: a sentence that lists its columns, if it looks like a table.
std::string advise_on_table(std::string_view text);

}  // namespace sparsefit
