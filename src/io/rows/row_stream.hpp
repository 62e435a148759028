#pragma once

#include <functional>
#include <string>
#include <vector>

#include "design/paging.hpp"
#include "io/libsvm/row_parser.hpp"
#include "io/rows/window_pipeline.hpp"
#include "io/shards/shards.hpp"
#include "io/table/table_reading.hpp"
#include "runtime/cluster.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

struct ReadOptions {
  RowStart start = RowStart::label;
  bool regression = false;  ///< numeric labels are not classes, so their spellings are not kept
  bool is_prompt = false;   ///< rows that have arrived on a pipe are handled without waiting for more
  bool verbatim = false;    ///< cells that are copied to CSV get no guard against formulas
  bool keeps_rows = true;   ///< the rows will all be in memory, so a survey of tables may keep their cells
  bool is_for_fit = true;   ///< a table in memory is arranged by its terms
  std::uint64_t memory = UINT64_MAX;
  Cluster* cluster = &Cluster::alone();  ///< each of its ranks takes its share of the files
  StoragePlanner plan_storage = [](std::uint64_t, std::uint64_t) { return Storage(); };
  TableReading table = {};
  std::size_t window_bytes = std::size_t{1} << 18;  ///< text and parsed rows together stay near the L2 cache

  [[nodiscard]] bool is_shared() const { return cluster->size() > 1; }
};

/// Some whole lines of one file, parsed.
struct Window {
  ParsedRows rows;
  std::size_t slot = 0;  ///< below window_slots(), and not shared with another window in flight
  std::string file;
  std::uint64_t first_line = 0;    ///< known only once the window is consumed
  const FilePart* part = nullptr;  ///< set if lines count from the start of this part, not of the file

  /// "file:line" of a label, which is a row's unless they have lists.
  [[nodiscard]] std::string place(std::size_t row) const;
  /// The same without reading the lines before a part, for places that are kept just in case.
  [[nodiscard]] std::string cheap_place(std::size_t row) const;
};

using WindowHandler = std::function<void(const Window&)>;

/// For an array that only some windows have, and that then has `size` elements. The others' get the filler.
template <class Array, class T>
void append_optional(Array& all, std::size_t size, const Buffer<T>& last, T filler) {
  if (all.size() == 0 && last.empty()) return;
  while (all.size() + last.size() < size) all.push_back(filler);
  all.append(last);
}

/// Parses data files in parallel with bounded memory. `prepare` sees each window on any thread;
/// `consume` then sees them one at a time, in file order. The first fault in that order is thrown.
void stream_rows(const std::vector<std::string>& paths, const ReadOptions& options, Observer& observer,
                 const WindowHandler& prepare, const WindowHandler& consume);

}  // namespace sparsefit
