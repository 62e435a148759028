#pragma once

#include <functional>
#include <span>

#include "api/reading/data_options.hpp"
#include "io/rows/row_stream.hpp"
#include "model/model.hpp"

namespace sparsefit {

/// What a model makes of a window's rows, offsets included.
struct WindowMargins {
  Buffer<double> margins;       ///< rows × outputs
  Buffer<double> null_margins;  ///< per row; see Scorer
  Buffer<double> offsets;       ///< per row; empty if all are 0
  /// Per entry of the rows, its place among the model's features, or their number.
  Buffer<std::uint32_t> columns;

  [[nodiscard]] double offset(std::size_t row) const { return offsets.empty() ? 0 : offsets[row]; }
};
/// Predictions answer rows as they arrive, and need no target in a table.
enum class Purpose : std::uint8_t { predicting, scoring };

using MarginHandler = std::function<void(const Window&, const WindowMargins&)>;

/// Streams data through a model, as stream_rows does, with the options' offsets and ways of reading. Features that
/// the model lacks count as 0, and one note says how many entries that was.
void stream_margins(const Model& model, const std::vector<std::string>& paths, const DataOptions& options,
                    Purpose purpose, Observer& observer, const MarginHandler& prepare, const MarginHandler& consume);

}  // namespace sparsefit
