#pragma once

#include <functional>
#include <memory>

#include "io/table/column_names.hpp"
#include "runtime/buffer.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {

constexpr std::string_view kUsualDelimiters = ",;\t|";

/// A row of totals may have a note or two below it.
constexpr std::size_t kLastRows = 3;

/// Some rows of a column as their source has them.
struct SourceColumn {
  enum class Type : std::uint8_t { strings, numbers, times };
  Type type = Type::strings;
  Buffer<std::string_view> strings;  ///< valid UTF-8, without padding or NULs; empty for a missing cell
  Buffer<double> values;             ///< numbers, or seconds since 1970; NaN for a missing cell
};

struct SourceBatch {
  std::vector<SourceColumn> columns;  ///< those that were asked for
  Buffer<std::uint32_t> lines;        ///< per row, counted from first_line
  std::uint64_t first_line = 0;       ///< known only once the batch is consumed
  std::uint64_t bytes_before = 0, bytes = 0;
  std::size_t slot = 0;  ///< below window_slots(), and not shared with another batch in flight
  /// Each of the last kLastRows rows comes alone, once those before it have been consumed, unless the source answers
  /// rows as they arrive.
  bool is_last_row = false;

  [[nodiscard]] std::size_t rows() const { return lines.size(); }
};

/// A table that is read once. To read it again, open it again.
class Source {
 public:
  using Handler = std::function<void(SourceBatch&)>;
  struct Job {
    std::span<const std::size_t> places;  ///< of the columns to read
    Handler prepare;                      ///< sees each batch on any thread, and may throw RowFault
    Handler consume;                      ///< then sees them in order
    bool looks_for_totals = true;
    /// A batch that this turns down by its bytes is consumed without rows.
    std::function<bool(const SourceBatch&)> is_wanted = {};
  };

  virtual ~Source() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual const ColumnNames& names() const = 0;
  /// For messages, such as "file:line".
  [[nodiscard]] virtual std::string place_of(std::uint64_t line) const = 0;
  [[nodiscard]] virtual std::string place_of_names() const { return name(); }
  /// What parts the cells; 0 if nothing does.
  [[nodiscard]] virtual char delimiter() const { return 0; }
  /// Whether its columns have types, and the role that one's type gives it, if any.
  [[nodiscard]] virtual bool is_typed() const { return false; }
  [[nodiscard]] virtual std::optional<Role> role_of(std::size_t /*place*/) const { return std::nullopt; }
  /// Shows the first rows, up to any fault. They will be read again.
  virtual void peek(std::span<const std::size_t> places, const Handler& take) = 0;
  virtual void read(const Job& job) = 0;

  /// Throws InputError if there is no such column. `asker` ends the words "there is no column X".
  [[nodiscard]] std::size_t column_named(const std::string& column, std::string_view asker) const;
};

/// What a reader knows of the names before it opens a table.
struct Expected {
  std::vector<std::string> names;  ///< that the header must have
  const Encoding* model = nullptr;
};

/// Tables that are read one after another.
struct Sources {
  std::size_t count = 0;
  std::function<std::unique_ptr<Source>(std::size_t index, const Expected&)> open;
  bool is_in_memory = false;
};

}  // namespace sparsefit
