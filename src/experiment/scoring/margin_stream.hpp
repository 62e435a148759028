#pragma once

#include <functional>
#include <span>

#include "io/rows/row_stream.hpp"
#include "model/model.hpp"

namespace sparsefit {

using MarginHandler = std::function<void(const Window&, std::span<const double> margins)>;

/// Streams data through a model in bounded memory, as stream_rows does, with rows × outputs margins x·w + b.
/// Features that the model lacks count as 0, and one note says how many entries that was.
void stream_margins(const Model& model, const std::vector<std::string>& paths, const ReadOptions& options,
                    Observer& observer, const MarginHandler& prepare, const MarginHandler& consume);

}  // namespace sparsefit
