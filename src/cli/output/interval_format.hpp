#pragma once

#include <fmt/format.h>

#include "config/settings.hpp"
#include "inference/intervals/margin_intervals.hpp"
#include "io/libsvm/row_parser.hpp"

namespace sparsefit {

/// Spells the two ends that --interval adds to a prediction: margins for --type margin, and else values or the positive
/// class's probabilities.
class IntervalFormat {
 public:
  IntervalFormat(const Model& model, const Settings& settings, bool is_csv)
      : model_(model),
        intervals_(model, *settings.interval),
        has_margins_(settings.type == "margin"),
        mark_(is_csv ? ',' : ' ') {}

  [[nodiscard]] Buffer<double> half_widths(const ParsedRows& rows) const {
    return intervals_.half_widths(rows.offsets, rows.ids, rows.values);
  }

  void append(double margin, double half_width, std::string& text) const {
    std::array ends{margin - half_width, margin + half_width};
    if (!has_margins_) model_.predict_in_place(ends);
    if (std::isinf(half_width)) ends.fill(NAN);
    fmt::format_to(std::back_inserter(text), "{0}{1}{0}{2}", mark_, ends[0], ends[1]);
  }

 private:
  const Model& model_;
  MarginIntervals intervals_;
  bool has_margins_;
  char mark_;
};

}  // namespace sparsefit
