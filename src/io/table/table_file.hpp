#pragma once

#include <functional>

#include "io/rows/row_stream.hpp"
#include "io/stream/line_windows.hpp"
#include "io/table/records.hpp"
#include "io/table/table_header.hpp"

namespace sparsefit {

/// Some whole records of a table. `rows` is its handler's to fill.
struct TableWindow : Window {
  Buffer<char> text;
  std::uint64_t bytes_before = 0;  ///< among the file's records
  std::uint64_t lines = 0;
  std::optional<TextFault> fault;
};

/// A table that is read once, from its header on.
class TableFile {
 public:
  using Handler = std::function<void(TableWindow&)>;
  using RowHandler = std::function<void(const Cells&, std::uint64_t line)>;

  /// The header is the line with the `wanted` names.
  TableFile(const std::string& path, std::span<const std::string> wanted, const ReadOptions& options,
            const StreamCopy* copy);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const TableHeader& header() const { return header_; }
  /// Throws InputError if there is no such column. `asker` ends the words "there is no column X".
  [[nodiscard]] std::size_t place_of(const std::string& column, std::string_view asker) const;

  /// Calls `take` on the rows that came with the header, up to any fault. They will be read again.
  void peek(const RowHandler& take) const;
  /// `prepare` sees each window on any thread, and may throw TextFault. `consume` then sees them in order.
  void read(const Handler& prepare, const Handler& consume);
  /// For `prepare`. Lines count from the window's start.
  void for_each_row(std::span<char> text, const RowHandler& take) const;

  // For run_windows.
  TableWindow* fill();
  [[nodiscard]] bool exhausted() const { return windows_.exhausted() && pending_.empty(); }
  bool would_wait() { return windows_.would_wait(); }

 private:
  [[noreturn]] void fail(std::uint64_t line, std::string_view message) const;
  void read_header(std::span<const std::string> wanted, char delimiter);

  std::string name_;
  LineWindows windows_;
  TableHeader header_;
  std::size_t least_cells_ = 0;  ///< a row may lack the nameless columns at the end
  std::string pending_;          ///< whole lines that no window has had yet
  std::vector<TableWindow> slots_ = std::vector<TableWindow>(window_slots());
  std::size_t filled_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t line_ = 1;
  bool failed_ = false;
};

}  // namespace sparsefit
