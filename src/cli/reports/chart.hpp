#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sparsefit {

struct Axis {
  std::string label;
  bool is_log = false;
};

struct Series {
  struct Point {
    double x, y;
    double error = 0;  ///< half the height of a band
  };
  std::string name;
  std::vector<Point> points;
  bool is_scatter = false;
};

struct Chart {
  std::string title;
  Axis x, y;
  std::vector<Series> series = {};
  std::optional<double> marked_x = {};
  std::vector<Series::Point> guide = {};  ///< the ends of a dashed line to compare with
};

std::string escape_html(std::string_view text);

/// A <figure> with inline SVG and a legend. Points that an axis cannot show are left out.
std::string draw_chart(const Chart& chart);

}  // namespace sparsefit
